# Build it from deploy/container/Dockerfile. The tag is by default the chart's appVersion.
image:
  repository: reel
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Without a uri, Reel is one node that records to a volume.
pravega:
  uri: ""
  # Secrets, needed under the same names in each namespace that runs pipelines.
  credentialsSecret: "" # its keys are variables, such as pravega_client_auth_username
  keycloakSecret: "" # keycloak.json
  caSecret: "" # ca.crt

# Not used with Pravega. The claim outlives the release.
persistence:
  size: 100Gi
  storageClass: ""
  existingClaim: ""

# A Secret with admin-token and secret.key, in place of generated ones. Set it if the chart is
# rendered without a cluster, as by Argo CD or helm template.
existingSecret: ""

server:
  # More than one needs Pravega.
  replicas: 1
  # Any variable of reel serve, such as REEL_WHEN_FULL: overwrite.
  env: {}
  # A kubernetes.io/tls Secret for RELEASE.NAMESPACE.svc, with ca.crt if its issuer is private.
  tlsSecret: ""
  resources:
    requests: {cpu: 250m, memory: 512Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

service:
  type: ClusterIP
  annotations: {}

ingress:
  # There is an Ingress if there is a host.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

operator:
  enabled: true
  # By default the release's own. They must exist.
  namespaces: []
  # Lets it see that one of them is deleted, and remove its cameras. Turn it off if you may not create ClusterRoles.
  clusterRole: true
  resources:
    requests: {cpu: 20m, memory: 64Mi}

# For the pods of all GStreamerPipelines.
pipelines:
  # For one that gives none.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []

simulator:
  # Simulated cameras, which are recorded in the operator's first namespace.
  cameras: 0

# A pod to run GStreamer in by hand, with the store at hand.
shell:
  enabled: false
  # By default Reel's. For DeepStream, give Reel's image built on it, and a GPU in the limits.
  image: ""
  resources: {}
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []

# For every pod. They meet the Pod Security Standard "restricted".
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
