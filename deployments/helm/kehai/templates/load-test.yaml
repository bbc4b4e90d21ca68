{{- if .Values.loadTest.enabled }}
{{- $component := list . "load" }}
{{- $values := .Values.loadTest }}
{{- $files := include "kehai.credentialFiles" (list . "nats") | trim }}
{{- $worlds := list }}
{{- range include "kehai.worlds" . | fromJsonArray }}
{{- if eq .name ($values.world | default (include "kehai.world" $)) }}{{ $worlds = list (set . "shares" false) }}{{ end }}
{{- end }}
{{- if not $worlds }}{{ fail (printf "loadTest.world is %s: give the name of one of the release's worlds" $values.world) }}{{ end }}
{{- $world := first $worlds }}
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
      {{- with include "kehai.levelInit" (list . $worlds $values.resources) }}
      {{- . | nindent 6 }}
      {{- end }}
      containers:
        - name: load
          image: {{ include "kehai.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [kehai, load]
          args:
            - --config=/mnt/world/{{ $world.file }}
            - {{ print "--level=" $world.path | quote }}
            - --scenario={{ $values.scenario }}
            {{- if eq $values.scenario "instances" }}
            - --instances={{ int $values.instances.count }}
            - --npcs={{ int $values.instances.npcs }}
            - --lifetime={{ $values.instances.lifetime }}
            {{- else }}
            - --npcs={{ int $values.npcs }}
            {{- end }}
            - --qps={{ int $values.qps }}
            - --warmup={{ $values.warmup }}
            - --duration={{ $values.duration }}
            - --verify
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: GOMEMLIMIT, value: {{ include "kehai.goMemLimit" $values.resources }}}
            {{- include "kehai.serverEnv" (list . "nats" (print "nats-game" $world.suffix)) | nindent 12 }}
          {{- include "kehai.containerDefaults" $values.resources | nindent 10 }}
          volumeMounts:
            {{- include "kehai.worldMounts" $worlds | nindent 12 }}
            {{- if $files }}
            - {name: credentials, mountPath: /mnt/credentials, readOnly: true}
            {{- end }}
      volumes:
        {{- include "kehai.worldVolumes" (list . $worlds) | nindent 8 }}
        {{- if $files }}
        - name: credentials
          projected:
            sources:
              {{- $files | nindent 14 }}
        {{- end }}
{{- end }}
