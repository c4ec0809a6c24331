# Numbers may be quoted or bare, so their fields have no type. reel-operator checks the values, and reports in the status.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gstreamerpipelines.gstreamer.dellemc.com
spec:
  group: gstreamer.dellemc.com
  scope: Namespaced
  names:
    kind: GStreamerPipeline
    singular: gstreamerpipeline
    plural: gstreamerpipelines
    shortNames: [gstpipeline, gstpipelines]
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
          description: A command that runs as a StatefulSet of the same name, with the store's variables set.
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 52 && !self.metadata.name.contains('.')
              message: the name goes to a StatefulSet, so it may have at most 52 characters and no dot
          properties:
            spec:
              type: object
              properties:
                arguments:
                  description: Values for the command's ${NAME}s that env does not have.
                  type: object
                  additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                restartPolicy:
                  description: Always (the default), or OnFailure for a command that runs once, as a Job.
                  type: string
                  enum: ["", Always, OnFailure]
                state:
                  description: Running (the default) or Stopped.
                  type: string
                  pattern: '^(?i)(Running|Stopped)?$'
                env:
                  description: ENTRYPOINT is the command, split at white space. An image of your own may do without.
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
                  description: If enabled, the command is restarted when its /ishealthy fails, by default on port 8080.
                  type: object
                  properties:
                    enabled: {x-kubernetes-preserve-unknown-fields: true}
                    port: {x-kubernetes-int-or-string: true}
                    initialDelaySeconds: {x-kubernetes-preserve-unknown-fields: true}
                    periodSeconds: {x-kubernetes-preserve-unknown-fields: true}
                    timeoutSeconds: {x-kubernetes-preserve-unknown-fields: true}
                    failureThreshold: {x-kubernetes-int-or-string: true}
                image:
                  description: 'By default, or as "{runtime: gstreamer-VERSION}", the image of Reel itself.'
                  type: string
                pullPolicy:
                  type: string
                  enum: ["", Always, IfNotPresent, Never]
                replicas:
                  description: By default 1, and only 1 for a pipeline that writes a stream.
                  x-kubernetes-int-or-string: true
                resources:
                  description: The container's requests and limits.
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
