{{- if .Values.operator.enabled }}
{{- $name := print (include "reel.name" .) "-operator" }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "reel.metadata" (list . "operator") | nindent 2 }}
{{- if .Values.operator.clusterRole }}
{{- /* A Role would be deleted with its namespace, and then could not tell that from being forbidden. */}}
{{- $wide := print $name ":" .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ quote $wide }}}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: {{ include "reel.namespaces" . | splitList "," | toJson }}
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ quote $wide }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $wide }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
{{- range include "reel.namespaces" . | splitList "," }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}, namespace: {{ quote . }}}
rules:
  - apiGroups: [gstreamer.dellemc.com]
    resources: [camerarecorderpipelines, gstreamerpipelines]
    verbs: [list, watch]
  - apiGroups: [gstreamer.dellemc.com]
    resources: [camerarecorderpipelines/status, gstreamerpipelines/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets, pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch, create, delete]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [reel-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
