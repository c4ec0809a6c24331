# Finds and tracks objects in one camera's video, and writes them to NAME-events. For several
# cameras on one model, list them all in the command. docs/detection.md explains it.
#
#   reel apply -n yard -f detector.yaml
#   reel start -n yard pipeline/detector CAMERA=gate
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: GStreamerPipeline
metadata:
  name: detector
spec:
  state: Stopped
  env:
  - name: ENTRYPOINT
    value: reel detect ${PRAVEGA_SCOPE}/${CAMERA}
  - {name: REEL_MODEL, value: onnx-community/rtdetr_r18vd}
  # Where the system does not find ONNX Runtime:
  # - {name: ONNXRUNTIME_LIBRARY, value: /opt/onnxruntime/lib/libonnxruntime.so.1}
  livenessProbe:
    enabled: true
    # The first start fetches the model.
    initialDelaySeconds: 900
