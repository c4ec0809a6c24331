{{- if .Values.operator.enabled }}
{{- $self := list . "operator" }}
{{- $pod := include "reel.storeUser" (list . .Values.pipelines (list)) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "reel.metadata" $self | nindent 2 }}
data:
  pod.yaml: |
    spec: {{- $pod | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reel.metadata" $self | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "reel.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reel.selector" $self | nindent 8 }}
      # The template is read only at the start.
      annotations: {checksum/pod: {{ sha256sum $pod | quote }}}
    spec:
      {{- include "reel.pod" (list . .Values.operator) | nindent 6 }}
      serviceAccountName: {{ include "reel.name" . }}-operator
      containers:
        - name: operator
          {{- include "reel.container" (list . .Values.operator) | nindent 10 }}
          command: [reel-operator]
          env:
            - {name: REEL_NAMESPACES, value: {{ include "reel.namespaces" . | quote }}}
            - {name: REEL_SERVER, value: {{ include "reel.url" . | quote }}}
            - {name: REEL_POD_TEMPLATE, value: /etc/reel/operator/pod.yaml}
            {{- include "reel.tokenVariable" . | nindent 12 }}
            {{- if .Values.server.tlsSecret }}
            - {name: SSL_CERT_FILE, value: /etc/reel/tls/ca.crt}
            {{- end }}
          volumeMounts:
            - {name: template, mountPath: /etc/reel/operator, readOnly: true}
            {{- if .Values.server.tlsSecret }}
            - {name: tls, mountPath: /etc/reel/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: template, configMap: {name: {{ include "reel.name" . }}-operator}}
        {{- with .Values.server.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}, optional: true, items: [{key: ca.crt, path: ca.crt}]}}
        {{- end }}
{{- end }}
