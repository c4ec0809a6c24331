{{/* What every pod has. Takes (list $ SECTION), a section of the values that may say where it runs. */}}
{{- define "reel.pod" -}}
{{- $values := (first .).Values -}}
{{- /* A Service named camera would set CAMERA_PORT. */ -}}
enableServiceLinks: false
securityContext: {{ toJson $values.podSecurityContext }}
{{- range $field, $value := pick (last .) "runtimeClassName" "nodeSelector" "tolerations" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What every container has. Takes (list $ SECTION), which may have an image and resources. */}}
{{- define "reel.container" -}}
{{- $values := (first .).Values -}}
image: {{ (last .).image | default (include "reel.image" (first .)) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
securityContext: {{ toJson $values.securityContext }}
resources: {{ toJson ((last .).resources | default dict) }}
{{- end }}

{{- define "reel.tokenVariable" -}}
- name: REEL_TOKEN
  valueFrom:
    secretKeyRef: {name: {{ include "reel.tokenSecret" . | quote }}, key: admin-token}
{{- end }}

{{/* The rest is what a container needs to use the store. This part ends inside env. */}}
{{- define "reel.storeVariables" -}}
{{- with .Values.pravega -}}
{{- with .credentialsSecret -}}
envFrom:
  - secretRef: {name: {{ quote . }}}
{{ end -}}
env:
  - {name: PRAVEGA_CONTROLLER_URI, value: {{ .uri | default "file:///var/lib/reel/store" | quote }}}
  {{- if .keycloakSecret }}
  - {name: KEYCLOAK_SERVICE_ACCOUNT_FILE, value: /etc/reel/keycloak/keycloak.json}
  {{- end }}
  {{- if .caSecret }}
  - {name: pravega_client_tls_cert_path, value: /etc/reel/pravega/ca.crt}
  {{- end }}
{{- end }}
  - {name: HOME, value: /tmp}
{{- end }}

{{- define "reel.storeMounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if .Values.pravega.keycloakSecret }}
- {name: keycloak, mountPath: /etc/reel/keycloak, readOnly: true}
{{- end }}
{{- if .Values.pravega.caSecret }}
- {name: pravega-ca, mountPath: /etc/reel/pravega, readOnly: true}
{{- end }}
{{- end }}

{{- define "reel.storeVolumes" -}}
- {name: tmp, emptyDir: {}}
{{- with .Values.pravega.keycloakSecret }}
- {name: keycloak, secret: {secretName: {{ quote . }}}}
{{- end }}
{{- with .Values.pravega.caSecret }}
- {name: pravega-ca, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
{{- end }}
{{- if not .Values.pravega.uri }}
- name: data
  persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default (include "reel.name" .) | quote }}}
{{- end }}
{{- end }}

{{/* The pod of a pipeline or the shell: it has the store, and neither Reel's key nor its token. Takes (list $ SECTION COMMAND). */}}
{{- define "reel.storeUser" -}}
{{- $root := first . -}}
{{ include "reel.pod" (initial .) }}
automountServiceAccountToken: false
{{- if not $root.Values.pravega.uri }}
{{- /* Processes share a folder through one kernel. */}}
affinity:
  podAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {{- include "reel.selector" (list $root "server") | nindent 12 }}
{{- end }}
containers:
  - name: main
    {{- include "reel.container" (initial .) | nindent 4 }}
    command: {{ toJson (last .) }}
    {{- include "reel.storeVariables" $root | nindent 4 }}
    volumeMounts:
      {{- include "reel.storeMounts" $root | nindent 6 }}
      {{- if not $root.Values.pravega.uri }}
      - {name: data, mountPath: /var/lib/reel/store, subPath: store}
      {{- end }}
volumes: {{- include "reel.storeVolumes" $root | nindent 2 }}
{{- end }}
