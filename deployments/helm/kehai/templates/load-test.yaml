{{- if .Values.loadTest.enabled }}
{{- $component := list . "load" }}
{{- $values := .Values.loadTest }}
{{- $files := include "kehai.credentialFiles" (list . "nats") | trim }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ int $values.deadlineSeconds }}
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        {{- include "kehai.labels" $component | nindent 8 }}
    spec:
      {{- include "kehai.podDefaults" . | nindent 6 }}
      restartPolicy: Never
      {{- with include "kehai.levelInit" (list . $values.resources) }}
      {{- . | nindent 6 }}
      {{- end }}
      containers:
        - name: load
          image: {{ include "kehai.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [kehai, load]
          args:
            - --config=/mnt/world/world.yaml
            - {{ print "--level=" (include "kehai.levelPath" .) | quote }}
            - --scenario={{ $values.scenario }}
            - --npcs={{ int $values.npcs }}
            - --qps={{ int $values.qps }}
            - --warmup={{ $values.warmup }}
            - --duration={{ $values.duration }}
            - --verify
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: GOMEMLIMIT, value: {{ include "kehai.goMemLimit" $values.resources }}}
            {{- include "kehai.serverEnv" (list . "nats" "nats-game") | nindent 12 }}
          {{- include "kehai.containerDefaults" $values.resources | nindent 10 }}
          volumeMounts:
            {{- include "kehai.worldMounts" . | nindent 12 }}
            {{- if $files }}
            - {name: credentials, mountPath: /mnt/credentials, readOnly: true}
            {{- end }}
      volumes:
        {{- include "kehai.worldVolumes" . | nindent 8 }}
        {{- if $files }}
        - name: credentials
          projected:
            sources:
              {{- $files | nindent 14 }}
        {{- end }}
{{- end }}
