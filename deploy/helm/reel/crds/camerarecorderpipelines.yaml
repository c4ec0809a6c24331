# Numbers may be quoted or bare, so their fields have no type. reel-operator checks the values, and reports in the status.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: camerarecorderpipelines.gstreamer.dellemc.com
spec:
  group: gstreamer.dellemc.com
  scope: Namespaced
  names:
    kind: CameraRecorderPipeline
    singular: camerarecorderpipeline
    plural: camerarecorderpipelines
    shortNames: [camera, cameras]
    categories: [reel]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.phase}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Streams, type: string, jsonPath: .status.streams}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          description: A camera that Reel records, in the scope that is named as the namespace.
          properties:
            spec:
              type: object
              required: [camera]
              properties:
                camera:
                  type: object
                  properties:
                    url:
                      description: An rtsp:// or rtsps:// URL, instead of address, port and path.
                      type: string
                    address:
                      description: A host name or an IP address.
                      type: string
                    port:
                      description: By default 554.
                      x-kubernetes-int-or-string: true
                    path: {type: string}
                    subPath:
                      description: The path of the camera's small stream, which is recorded as STREAM-sub.
                      type: string
                    secret:
                      description: A Secret in this namespace, with username and password.
                      type: string
                    audio:
                      description: True records sound.
                      x-kubernetes-preserve-unknown-fields: true
                pravega:
                  description: Where the video goes, on either kind of store.
                  type: object
                  properties:
                    stream:
                      description: The recording. By default the camera's name.
                      type: string
                    retentionPolicy:
                      type: object
                      properties:
                        retentionPolicyType:
                          description: none (the default), days, bytes or daysAndBytes.
                          type: string
                        retentionDays:
                          description: It may have a fraction.
                          x-kubernetes-preserve-unknown-fields: true
                        retentionBytes:
                          description: Bytes, or with a unit such as 500MB or 2Gi.
                          x-kubernetes-preserve-unknown-fields: true
                state:
                  description: Running (the default) or Stopped.
                  type: string
                  pattern: '^(?i)(Running|Stopped)?$'
                env:
                  description: The recorder's variables, such as LOG_LEVEL.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      value: {x-kubernetes-preserve-unknown-fields: true}
                      valueFrom:
                        type: object
                        required: [secretKeyRef]
                        properties:
                          secretKeyRef:
                            type: object
                            required: [name, key]
                            properties:
                              name: {type: string}
                              key: {type: string}
                livenessProbe:
                  description: Not used. Reel reconnects a camera by itself.
                  type: object
                  properties:
                    enabled: {x-kubernetes-preserve-unknown-fields: true}
                    port: {x-kubernetes-int-or-string: true}
                    initialDelaySeconds: {x-kubernetes-preserve-unknown-fields: true}
                    periodSeconds: {x-kubernetes-preserve-unknown-fields: true}
                    timeoutSeconds: {x-kubernetes-preserve-unknown-fields: true}
                    failureThreshold: {x-kubernetes-int-or-string: true}
                image:
                  description: Not used. A camera runs in Reel's own pod.
                  type: string
                pullPolicy:
                  type: string
                  enum: ["", Always, IfNotPresent, Never]
                replicas:
                  description: It must be 1.
                  x-kubernetes-int-or-string: true
                resources:
                  description: Not used.
                  type: object
                  properties:
                    requests:
                      type: object
                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                    limits:
                      type: object
                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                phase:
                  description: How the version in force is doing. Pending, Running, Completed, Stopped, Failed or Unknown.
                  type: string
                message:
                  description: What is wrong, or what it waits for.
                  type: string
                streams:
                  description: The recordings that the spec names.
                  type: string
                observedGeneration: {type: integer, format: int64}
                conditions:
                  description: Ready is true when the present spec is in force and at work.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
