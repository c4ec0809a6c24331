# Prometheus rules for Reel. They expect its scrape job to be named reel.
groups:
- name: reel
  rules:
  - alert: ReelDown
    expr: up{job="reel"} == 0 or absent(up{job="reel"})
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: "Prometheus cannot scrape Reel {{ $labels.instance }}"

  - alert: ReelStoreDown
    expr: reel_store_up == 0
    for: 30s
    labels: {severity: critical}
    annotations:
      summary: "{{ $labels.instance }} cannot reach its store, and its cameras' buffers last a few minutes"

  - alert: ReelDiskFull
    expr: reel_disk_full == 1
    labels: {severity: critical}
    annotations:
      summary: "Recording on {{ $labels.instance }} is paused, as the disk is full"

  # A disk that --when-full=overwrite keeps at its floor is not filling.
  - alert: ReelDiskFilling
    expr: >
      predict_linear(reel_disk_free_bytes[6h], 2 * 86400) < reel_disk_floor_bytes
      and reel_disk_free_bytes > 2 * reel_disk_floor_bytes
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: "The disk of {{ $labels.instance }} will be full within two days"

  # Without the instance, a camera stays one alert when it moves to another node.
  - alert: ReelCameraDown
    expr: max by (job, scope, camera) (reel_camera_up) == 0 unless on (job) max by (job) (reel_store_up) == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: "Camera {{ $labels.scope }}/{{ $labels.camera }} is not being recorded"

  # A cause has no series until its first loss, which increase() alone would miss.
  - alert: ReelVideoDropped
    expr: >
      count by (job, scope, camera) (
        increase(reel_camera_lost_frames_total{cause=~"buffer overflow|store failure"}[10m]) > 0
        or (reel_camera_lost_frames_total{cause=~"buffer overflow|store failure"} unless reel_camera_lost_frames_total offset 10m)
      )
    labels: {severity: critical}
    annotations:
      summary: "Video of {{ $labels.scope }}/{{ $labels.camera }} was received, but could not be stored"

  - alert: ReelCameraLossy
    expr: >
      sum by (job, scope, camera) (rate(reel_camera_lost_frames_total{cause!~"buffer overflow|store failure"}[10m]))
      > 0.01 * sum by (job, scope, camera) (rate(reel_camera_frames_total[10m]))
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "Over 1% of the frames of {{ $labels.scope }}/{{ $labels.camera }} arrive damaged or not at all"

  - alert: ReelCameraFlapping
    expr: sum by (job, scope, camera, stream) (increase(reel_camera_connections_total[30m])) > 5
    labels: {severity: warning}
    annotations:
      summary: "Camera {{ $labels.scope }}/{{ $labels.camera }} keeps reconnecting"

  # One that crashes soon after each start is up much of the time.
  - alert: ReelPipelineFailing
    expr: >
      count by (job, scope, pipeline) (reel_pipeline_up == 0 or increase(reel_pipeline_restarts_total[15m]) > 3)
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "Pipeline {{ $labels.scope }}/{{ $labels.pipeline }} is down, or keeps restarting"

  - alert: ReelNodeDown
    expr: max by (job) (reel_nodes{state="down"}) > 0
    for: 1m
    labels: {severity: warning}
    annotations:
      summary: "A node has stopped answering, and the others have its cameras"

  - alert: ReelNoLeader
    expr: max by (job) (reel_node_leader) == 0 unless on (job) max by (job) (reel_store_up) == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: "No node leads, so new cameras and those of a failed node are not taken up"

  - alert: ReelClockSkew
    expr: max by (job) (abs(reel_node_clock_offset_seconds)) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "The nodes' clocks differ by {{ $value }} s, which misdates video"
