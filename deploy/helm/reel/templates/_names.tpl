{{/* Short enough for a StatefulSet's name, and for the suffixes below. */}}
{{- define "reel.name" -}}
{{ contains "reel" .Release.Name | ternary .Release.Name (print .Release.Name "-reel") | replace "." "-" | trunc 50 | trimSuffix "-" }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "reel.selector" -}}
app.kubernetes.io/name: reel
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ COMPONENT). The server's objects have no suffix. */}}
{{- define "reel.metadata" -}}
name: {{ include "reel.name" (first .) }}{{ if ne (last .) "server" }}-{{ last . }}{{ end }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "reel.selector" . | nindent 2 }}
{{- end }}

{{- define "reel.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion | include "reel.text" }}
{{- end }}

{{/* Helm reads a bare number as a float, and would print 2147483648 as 2.147483648e+09. */}}
{{- define "reel.text" -}}
{{ kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{- define "reel.url" -}}
http{{ if .Values.server.tlsSecret }}s{{ end }}://{{ include "reel.name" . }}.{{ .Release.Namespace }}.svc:3030
{{- end }}

{{/* Joined by commas. */}}
{{- define "reel.namespaces" -}}
{{ .Values.operator.namespaces | default (list .Release.Namespace) | join "," }}
{{- end }}

{{- define "reel.tokenSecret" -}}
{{ .Values.existingSecret | default (print (include "reel.name" .) "-token") }}
{{- end }}
