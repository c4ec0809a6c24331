{{- $self := list . "server" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "reel.metadata" $self | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "reel.selector" $self | nindent 4 }}
  ports:
    - {name: http, port: 3030, targetPort: http}
    - {name: rtsp, port: 8555, targetPort: rtsp}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "reel.metadata" $self | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  # Without a Secret, the controller uses its default certificate.
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "reel.name" $ }}, port: {name: http}}
{{- end }}
{{- end }}
