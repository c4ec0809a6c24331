{{- /*
An upgrade keeps what the cluster has. Where lookup cannot see the cluster, immutable makes
Kubernetes refuse a new key, which would lock out every user.
*/}}
{{- if not .Values.existingSecret }}
{{- range $suffix, $key := dict "token" "admin-token" "key" "secret.key" }}
{{- $present := lookup "v1" "Secret" $.Release.Namespace (print (include "reel.name" $) "-" $suffix) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "reel.metadata" (list $ $suffix) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
immutable: true
data:
  {{ $key }}: {{ dig "data" $key (randAlphaNum 48 | b64enc) $present | quote }}
{{- end }}
{{- end }}
