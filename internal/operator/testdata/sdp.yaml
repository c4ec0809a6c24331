# As written for the Streaming Data Platform. The test fills in the camera's port.
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: north-login
  labels: {sdp.dellemc.com/type: camera}
data: {username: d2F0Y2hlcg==, password: aHVudGVyMi1zZXNhbWU=}
---
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: CameraRecorderPipeline
metadata:
  name: north
spec:
  camera:
    address: 127.0.0.1
    port: "8554"
    path: /cam/realmonitor
    secret: north-login
  pravega:
    stream: north
    retentionPolicy:
      retentionPolicyType: days
      retentionDays: 2.5
      retentionBytes: 0
  state: Running
---
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: GStreamerPipeline
metadata:
  name: copy
spec:
  image: "{runtime: gstreamer-1.18.4}"
  livenessProbe:
    enabled: false
  env:
    - name: ENTRYPOINT
      value: >
        gst-launch-1.0 -v pravegasrc stream=yard/north start-mode=latest
        ! pravegasink stream=yard/north-copy sync=false
    - name: GST_DEBUG
      value: WARN,pravegasrc:INFO
  resources:
    requests: {cpu: "0.1", memory: 200Mi}
    limits: {cpu: "1.0", memory: 1Gi}
  state: Running
