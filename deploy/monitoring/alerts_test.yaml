# promtool test rules alerts_test.yaml. A check without exp_alerts expects silence.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: a restart passes, and an outage does not
  interval: 1m
  input_series:
  - {series: 'up{job="reel",instance="a"}', values: 1 0 1 0 0 0}
  alert_rule_test:
  - {alertname: ReelDown, eval_time: 1m}
  - alertname: ReelDown
    eval_time: 5m
    exp_alerts:
    - exp_labels: {job: reel, instance: a, severity: critical}
      exp_annotations: {summary: "Prometheus cannot scrape Reel a"}

- name: a lost store is one alert, not one for each camera
  interval: 1m
  input_series:
  - {series: 'reel_store_up{job="reel",instance="a"}', values: 1 0x9}
  - {series: 'reel_camera_up{job="reel",instance="a",scope="yard",camera="gate"}', values: 1 0x9}
  alert_rule_test:
  - {alertname: ReelStoreDown, eval_time: 1m}
  - alertname: ReelStoreDown
    eval_time: 5m
    exp_alerts:
    - exp_labels: {job: reel, instance: a, severity: critical}
      exp_annotations: {summary: "a cannot reach its store, and its cameras' buffers last a few minutes"}
  - {alertname: ReelCameraDown, eval_time: 5m}

- name: a full disk
  interval: 1m
  input_series:
  - {series: 'reel_disk_full{job="reel",instance="a"}', values: 0 1}
  alert_rule_test:
  - {alertname: ReelDiskFull, eval_time: 0m}
  - alertname: ReelDiskFull
    eval_time: 1m
    exp_alerts:
    - exp_labels: {job: reel, instance: a, severity: critical}
      exp_annotations: {summary: "Recording on a is paused, as the disk is full"}

- name: a disk that fills in a day, one that takes weeks, and one that is kept at its floor
  interval: 1m
  input_series:
  - {series: 'reel_disk_free_bytes{job="reel",instance="a"}', values: 100000-60x130}
  - {series: 'reel_disk_floor_bytes{job="reel",instance="a"}', values: 1000x130}
  - {series: 'reel_disk_free_bytes{job="reel",instance="slow"}', values: 100000-3x130}
  - {series: 'reel_disk_floor_bytes{job="reel",instance="slow"}', values: 1000x130}
  - {series: 'reel_disk_free_bytes{job="reel",instance="overwriting"}', values: 1250-1x130}
  - {series: 'reel_disk_floor_bytes{job="reel",instance="overwriting"}', values: 1000x130}
  alert_rule_test:
  - alertname: ReelDiskFilling
    eval_time: 2h
    exp_alerts:
    - exp_labels: {job: reel, instance: a, severity: warning}
      exp_annotations: {summary: "The disk of a will be full within two days"}

- name: a camera stays down while it moves between nodes
  interval: 1m
  input_series:
  - {series: 'reel_store_up{job="reel",instance="a"}', values: 1x9}
  - {series: 'reel_camera_up{job="reel",instance="a",scope="yard",camera="gate"}', values: 1 0 0 stale}
  - {series: 'reel_camera_up{job="reel",instance="b",scope="yard",camera="gate"}', values: _ _ _ 0 0 1}
  alert_rule_test:
  - {alertname: ReelCameraDown, eval_time: 2m}
  - alertname: ReelCameraDown
    eval_time: 3m
    exp_alerts:
    - exp_labels: {job: reel, scope: yard, camera: gate, severity: critical}
      exp_annotations: {summary: "Camera yard/gate is not being recorded"}
  - {alertname: ReelCameraDown, eval_time: 5m}

- name: the first dropped video counts, for ten minutes
  interval: 1m
  input_series:
  - {series: 'reel_camera_lost_frames_total{job="reel",instance="a",scope="yard",camera="gate",cause="buffer overflow"}', values: _x15 30x30}
  alert_rule_test:
  - {alertname: ReelVideoDropped, eval_time: 14m}
  - alertname: ReelVideoDropped
    eval_time: 16m
    exp_alerts:
    - exp_labels: {job: reel, scope: yard, camera: gate, severity: critical}
      exp_annotations: {summary: "Video of yard/gate was received, but could not be stored"}
  - {alertname: ReelVideoDropped, eval_time: 30m}

- name: a camera that loses 2%, and one that loses 0.5%
  interval: 1m
  input_series:
  - {series: 'reel_camera_frames_total{job="reel",instance="a",scope="yard",camera="gate"}', values: 0+1800x30}
  - {series: 'reel_camera_lost_frames_total{job="reel",instance="a",scope="yard",camera="gate",cause="packet loss"}', values: 0+36x30}
  - {series: 'reel_camera_frames_total{job="reel",instance="a",scope="yard",camera="ramp"}', values: 0+1800x30}
  - {series: 'reel_camera_lost_frames_total{job="reel",instance="a",scope="yard",camera="ramp",cause="packet loss"}', values: 0+9x30}
  alert_rule_test:
  - alertname: ReelCameraLossy
    eval_time: 20m
    exp_alerts:
    - exp_labels: {job: reel, scope: yard, camera: gate, severity: warning}
      exp_annotations: {summary: "Over 1% of the frames of yard/gate arrive damaged or not at all"}
  - {alertname: ReelVideoDropped, eval_time: 20m}

- name: a camera that reconnects every minute
  interval: 1m
  input_series:
  - {series: 'reel_camera_connections_total{job="reel",instance="a",scope="yard",camera="gate",stream="yard/gate"}', values: 1+1x30}
  alert_rule_test:
  - {alertname: ReelCameraFlapping, eval_time: 2m}
  - alertname: ReelCameraFlapping
    eval_time: 10m
    exp_alerts:
    - exp_labels: {job: reel, scope: yard, camera: gate, stream: yard/gate, severity: warning}
      exp_annotations: {summary: "Camera yard/gate keeps reconnecting"}

- name: a pipeline that is up at each scrape, and restarts in between
  interval: 1m
  input_series:
  - {series: 'reel_pipeline_up{job="reel",instance="a",scope="yard",pipeline="copy"}', values: 1x20}
  - {series: 'reel_pipeline_restarts_total{job="reel",instance="a",scope="yard",pipeline="copy"}', values: 0+1x20}
  alert_rule_test:
  - {alertname: ReelPipelineFailing, eval_time: 3m}
  - alertname: ReelPipelineFailing
    eval_time: 15m
    exp_alerts:
    - exp_labels: {job: reel, scope: yard, pipeline: copy, severity: warning}
      exp_annotations: {summary: "Pipeline yard/copy is down, or keeps restarting"}

- name: two nodes tell of the same trouble
  interval: 1m
  input_series:
  - {series: 'reel_nodes{job="reel",instance="a",state="down"}', values: 0 1x9}
  - {series: 'reel_nodes{job="reel",instance="b",state="down"}', values: 0 1x9}
  - {series: 'reel_node_clock_offset_seconds{job="reel",instance="a",node="b"}', values: 0 30x9}
  - {series: 'reel_node_clock_offset_seconds{job="reel",instance="b",node="a"}', values: 0 -30x9}
  alert_rule_test:
  - {alertname: ReelNodeDown, eval_time: 0m}
  - alertname: ReelNodeDown
    eval_time: 3m
    exp_alerts:
    - exp_labels: {job: reel, severity: warning}
      exp_annotations: {summary: "A node has stopped answering, and the others have its cameras"}
  - {alertname: ReelClockSkew, eval_time: 3m}
  - alertname: ReelClockSkew
    eval_time: 7m
    exp_alerts:
    - exp_labels: {job: reel, severity: warning}
      exp_annotations: {summary: "The nodes' clocks differ by 30 s, which misdates video"}

- name: the lead passes on, then lapses, and then the store is lost
  interval: 1m
  input_series:
  - {series: 'reel_node_leader{job="reel",instance="a"}', values: 1 0x14}
  - {series: 'reel_node_leader{job="reel",instance="b"}', values: 0 0 1 1 1 0x10}
  - {series: 'reel_store_up{job="reel",instance="b"}', values: 1x9 0x5}
  alert_rule_test:
  - {alertname: ReelNoLeader, eval_time: 4m}
  - alertname: ReelNoLeader
    eval_time: 8m
    exp_alerts:
    - exp_labels: {job: reel, severity: critical}
      exp_annotations: {summary: "No node leads, so new cameras and those of a failed node are not taken up"}
  - {alertname: ReelNoLeader, eval_time: 12m}
