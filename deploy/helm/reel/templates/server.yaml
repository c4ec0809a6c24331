{{- $self := list . "server" }}
{{- $server := .Values.server }}
{{- $several := gt (int $server.replicas) 1 }}
{{- if and $several (not .Values.pravega.uri) }}
{{- fail "server.replicas above 1 needs pravega.uri: a volume serves one node" }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "reel.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $server.replicas }}
  serviceName: {{ include "reel.name" . }}
  # An upgrade still replaces one pod at a time.
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {{- include "reel.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reel.selector" $self | nindent 8 }}
      annotations: {{ toJson $server.podAnnotations }}
    spec:
      {{- include "reel.pod" (list . $server) | nindent 6 }}
      automountServiceAccountToken: false
      # To hand the cameras over, and then to store what is buffered.
      terminationGracePeriodSeconds: 60
      {{- if .Values.pravega.uri }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "reel.selector" $self | nindent 14 }}
      {{- end }}
      containers:
        - name: reel
          {{- include "reel.container" (list . $server) | nindent 10 }}
          command: [reel, serve]
          {{- include "reel.storeVariables" . | nindent 10 }}
            {{- include "reel.tokenVariable" . | nindent 12 }}
            {{- $env := dict "REEL_LISTEN" ":3030" "REEL_RTSP_LISTEN" ":8555" "REEL_STATE_DIR" "/var/lib/reel" "REEL_KEY_FILE" "/etc/reel/key/secret.key" }}
            {{- if $server.tlsSecret }}
            {{- $env = merge $env (dict "REEL_TLS_CERT" "/etc/reel/tls/tls.crt" "REEL_TLS_KEY" "/etc/reel/tls/tls.key") }}
            {{- end }}
            {{- range $name, $value := mergeOverwrite $env $server.env }}
            - {name: {{ quote $name }}, value: {{ include "reel.text" $value | replace "$" "$$" | quote }}}
            {{- end }}
          ports:
            - {name: http, containerPort: 3030}
            - {name: rtsp, containerPort: 8555}
          {{- $ask := dict "path" "/ishealthy" "port" "http" "scheme" (empty $server.tlsSecret | ternary "HTTP" "HTTPS") | toJson }}
          startupProbe: {httpGet: {{ $ask }}, periodSeconds: 2, failureThreshold: 300}
          readinessProbe: {httpGet: {{ $ask }}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {{ $ask }}, timeoutSeconds: 10, failureThreshold: 6}
          volumeMounts:
            {{- include "reel.storeMounts" . | nindent 12 }}
            - {name: data, mountPath: /var/lib/reel}
            - {name: key, mountPath: /etc/reel/key, readOnly: true}
            {{- if $server.tlsSecret }}
            - {name: tls, mountPath: /etc/reel/tls, readOnly: true}
            {{- end }}
      volumes:
        {{- include "reel.storeVolumes" . | nindent 8 }}
        {{- if .Values.pravega.uri }}
        - {name: data, emptyDir: {}}
        {{- end }}
        - name: key
          secret:
            secretName: {{ .Values.existingSecret | default (print (include "reel.name" .) "-key") | quote }}
            items: [{key: secret.key, path: secret.key}]
        {{- with $server.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
{{- if $several }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "reel.metadata" $self | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "reel.selector" $self | nindent 6 }}
{{- end }}
