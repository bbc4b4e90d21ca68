{{- $_ := include "kehai.checkCaches" . }}
{{- $worlds := include "kehai.worlds" . | fromJsonArray }}
{{- $names := list }}
{{- range $worlds }}{{ $names = append $names .name }}{{ end }}
{{- $files := include "kehai.credentialFiles" (list . "nats" "redis") | trim }}
{{- range $role := list "coordinator" "propagator" "pathfinder" }}
{{- $values := get $.Values $role }}
{{- $component := list $ $role }}
{{- $coordinator := eq $role "coordinator" }}
{{- $stateful := and $coordinator $values.persistence.enabled }}
{{- /* A coordinator ignores KEHAI_WORLD, but with it a renamed world restarts every role. */}}
{{- $env := dict "KEHAI_WORLD" (join "," $names) "KEHAI_HTTP" "0.0.0.0:8080" "KEHAI_DRAIN_DELAY" "1s" }}
{{- $env = merge $env (dict "KEHAI_LOG_LEVEL" $.Values.logLevel "KEHAI_PPROF" (toString $.Values.pprof)) }}
{{- $_ := set $env "GOMEMLIMIT" (include "kehai.goMemLimit" $values.resources) }}
{{- if $coordinator }}
{{- $_ := set $env "KEHAI_CACHE_MB" $values.cacheMB }}
{{- if not (rest $worlds) }}
{{- $env = merge $env (dict "KEHAI_CONFIG" "/mnt/world/world.yaml" "KEHAI_LEVEL" (first $worlds).path) }}
{{- end }}
{{- end }}
---
apiVersion: apps/v1
{{- if $stateful }}
{{- $_ := set $env "KEHAI_STATE_DIR" "/mnt/state" }}
kind: StatefulSet
metadata:
  name: {{ include "kehai.statefulSetName" $ }}
  labels:
    {{- include "kehai.labels" $component | nindent 4 }}
spec:
  serviceName: {{ include "kehai.name" $ }}-coordinator
  {{- /* After a restart of everything, any of them may have the latest state. */}}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $values.persistence.size }}}
{{- else }}
kind: Deployment
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
{{- end }}
  {{- if not (dig "autoscaling" "enabled" false $values) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  minReadySeconds: 5
  selector:
    matchLabels:
      {{- include "kehai.labels" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kehai.labels" $component | nindent 8 }}
    spec:
      {{- include "kehai.podDefaults" (dict "Values" $.Values "writes" $stateful) | nindent 6 }}
      terminationGracePeriodSeconds: 30
      {{- with pick $values "nodeSelector" "tolerations" "affinity" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      {{- if $.Values.spreading.enabled }}
      topologySpreadConstraints:
        {{- range $.Values.spreading.topologyKeys }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: {{ $.Values.spreading.whenUnsatisfiable }}
          {{- if not $stateful }}
          matchLabelKeys: [pod-template-hash]
          {{- end }}
          labelSelector:
            matchLabels:
              {{- include "kehai.labels" $component | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- if $coordinator }}
      {{- with include "kehai.levelInit" (list $ $worlds $values.resources) }}
      {{- . | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: {{ $role }}
          image: {{ include "kehai.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [{{ ternary $role (print $role "-worker") $coordinator }}]
          {{- if and $coordinator (rest $worlds) }}
          args:
            {{- range $worlds }}
            - --config=/mnt/world/{{ .file }}
            - {{ print "--level=" .path | quote }}
            {{- end }}
          {{- end }}
          env:
            {{- range $name, $value := mergeOverwrite $env ($values.env | default dict) }}
            {{- /* toJson keeps a large number from becoming 2e+06. */}}
            - {name: {{ $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}}
            {{- end }}
            {{- include "kehai.serverEnv" (list $ "nats" "nats-service") | nindent 12 }}
            {{- include "kehai.serverEnv" (list $ "redis" "redis") | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          {{- include "kehai.containerDefaults" $values.resources | nindent 10 }}
          {{- if or $coordinator $files }}
          volumeMounts:
            {{- if $coordinator }}
            {{- include "kehai.worldMounts" $worlds | nindent 12 }}
            {{- end }}
            {{- if $stateful }}
            - {name: state, mountPath: /mnt/state}
            {{- end }}
            {{- if $files }}
            - {name: credentials, mountPath: /mnt/credentials, readOnly: true}
            {{- end }}
      volumes:
        {{- if $coordinator }}
        {{- include "kehai.worldVolumes" (list $ $worlds) | nindent 8 }}
        {{- end }}
        {{- if $files }}
        - name: credentials
          projected:
            sources:
              {{- $files | nindent 14 }}
        {{- end }}
          {{- end }}
---
{{- /* Only for finding the metrics, of unready pods too. All other traffic goes through NATS. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "kehai.labels" $component | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
