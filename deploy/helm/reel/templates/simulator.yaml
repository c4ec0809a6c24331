{{- if .Values.simulator.cameras }}
{{- if not .Values.operator.enabled }}
{{- fail "simulator.cameras needs operator.enabled" }}
{{- end }}
{{- $self := list . "simulator" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reel.metadata" $self | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "reel.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reel.selector" $self | nindent 8 }}
    spec:
      {{- include "reel.pod" (list . dict) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: simulator
          {{- include "reel.container" (list . dict) | nindent 10 }}
          command: [reel, simulate]
          env:
            - {name: CAMERA_LISTEN, value: ":8554"}
          ports:
            - {name: rtsp, containerPort: 8554}
---
apiVersion: v1
kind: Service
metadata: {{- include "reel.metadata" $self | nindent 2 }}
spec:
  selector: {{- include "reel.selector" $self | nindent 4 }}
  ports:
    - {name: rtsp, port: 8554, targetPort: rtsp}
{{- range until (int .Values.simulator.cameras) }}
---
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: CameraRecorderPipeline
metadata:
  name: simulated-{{ add1 . }}
  namespace: {{ include "reel.namespaces" $ | splitList "," | first | quote }}
spec:
  camera:
    url: rtsp://{{ include "reel.name" $ }}-simulator.{{ $.Release.Namespace }}.svc:8554/cam/realmonitor?camera={{ add1 . }}
  pravega:
    retentionPolicy: {retentionPolicyType: bytes, retentionBytes: 100MB}
{{- end }}
{{- end }}
