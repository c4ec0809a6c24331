# Detects and tracks objects in a live H.264 recording with DeepStream's sample model, and
# writes one message a frame to NAME-events. docs/deepstream.md explains it.
#
#   reel apply -n yard -f pipeline.yaml
#   reel start -n yard pipeline/deepstream CAMERA=gate WIDTH=1920 HEIGHT=1080
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: GStreamerPipeline
metadata:
  name: deepstream
spec:
  state: Stopped
  resources:
    limits: {nvidia.com/gpu: 1}
  env:
  - {name: DEEPSTREAM, value: /opt/nvidia/deepstream/deepstream}
  # After make install, this is /usr/local.
  - {name: REEL, value: /usr}
  - name: ENTRYPOINT
    value: >
      gst-launch-1.0
      pravegasrc stream=${PRAVEGA_SCOPE}/${CAMERA} start-mode=latest
      ! qtdemux ! h264parse
      ! nvv4l2decoder ! queue ! mux.sink_0
      nvstreammux name=mux batch-size=1 width=${WIDTH} height=${HEIGHT} live-source=true batched-push-timeout=40000
      ! nvinfer config-file-path=${DEEPSTREAM}/samples/configs/deepstream-app/config_infer_primary.txt batch-size=1
      ! nvtracker ll-lib-file=${DEEPSTREAM}/lib/libnvds_nvmultiobjecttracker.so
      ! nvmsgconv config=${REEL}/share/reel/examples/deepstream/msgconv.txt payload-type=1 msg2p-newapi=true frame-interval=1
      ! nvmsgbroker proto-lib=${REEL}/lib/reel/libnvds_pravega_proto.so config=${REEL}/share/reel/examples/deepstream/broker.txt
      topic=${PRAVEGA_SCOPE}/${CAMERA}-events sync=false
