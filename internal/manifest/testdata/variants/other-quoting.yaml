# the north gate
---
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: north-login
stringData:
  username: watcher
  password: 0123
---
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: CameraRecorderPipeline
metadata:
  name: north
  labels:
    place: Café entrance
spec:
  camera:
    address: 127.0.0.1
    port: 8554
    path: /live/main
    secret: north-login
    audio: yes
  pravega:
    stream: north
    retentionPolicy:
      retentionPolicyType: daysAndBytes
      retentionDays: "7.5"
      retentionBytes: 2 GB
  state: running  
---

