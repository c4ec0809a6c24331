{{- if .Values.shell.enabled }}
{{- $self := list . "shell" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reel.metadata" $self | nindent 2 }}
spec:
  # A second pod would wait for the first one's GPU.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "reel.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reel.selector" $self | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 1
      {{- include "reel.storeUser" (list . .Values.shell (list "sleep" "infinity")) | nindent 6 }}
{{- end }}
