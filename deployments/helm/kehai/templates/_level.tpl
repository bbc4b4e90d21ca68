{{/* How the world file and the level reach the pods that read them: the coordinators and the load test. */}}

{{- define "kehai.levelPath" -}}
{{- if eq .Values.level.source "demo" -}}
/mnt/level/town.kehai
{{- else if eq .Values.level.source "volume" -}}
{{ print "/mnt/level/" .Values.level.path | clean }}
{{- else -}}
/mnt/level/level.kehai
{{- end -}}
{{- end -}}

{{/* Takes (list $ RESOURCES). */}}
{{- define "kehai.levelInit" -}}
{{- $root := first . }}{{ $level := $root.Values.level -}}
{{- range $source := list "url" "image" "volume" -}}
{{- if and (eq $level.source "demo") (get $level $source) -}}
{{- fail (printf "level.%s is given but level.source is demo: set level.source=%s" $source $source) -}}
{{- end -}}
{{- end -}}
{{- if ne $level.source "volume" -}}
initContainers:
  - name: level
    {{- if eq $level.source "image" }}
    image: {{ required "give level.image" $level.image | quote }}
    {{- else }}
    image: {{ include "kehai.image" $root | quote }}
    {{- end }}
    imagePullPolicy: {{ $root.Values.image.pullPolicy }}
    {{- if eq $level.source "demo" }}
    command: [kehai, demo, --export, /mnt/level]
    {{- else }}
    command:
      - kehai
      - fetch
      {{- if eq $level.source "url" }}
      - {{ required "give level.url" $level.url | quote }}
      - --sha256={{ required "give level.sha256, as sha256sum prints it" $level.sha256 }}
      {{- else }}
      - {{ print "/" $level.path | clean | quote }}
      {{- end }}
      - --output={{ include "kehai.levelPath" $root }}
    {{- end }}
    volumeMounts:
      - {name: level, mountPath: /mnt/level}
    {{- include "kehai.containerDefaults" (last .) | nindent 4 }}
{{- end -}}
{{- end -}}

{{/* The whole ConfigMap is mounted: a subPath would never see a change. */}}
{{- define "kehai.worldMounts" -}}
- {name: world, mountPath: /mnt/world, readOnly: true}
- {name: level, mountPath: /mnt/level, readOnly: true}
{{- end -}}

{{- define "kehai.worldVolumes" -}}
- name: world
  configMap: {name: {{ include "kehai.name" . }}-world}
- name: level
  {{- if ne .Values.level.source "volume" }}
  emptyDir: {}
  {{- else if .Values.level.volume }}
  {{- $volume := deepCopy .Values.level.volume }}
  {{- /* Or else fsGroup would change the group and mode of every file in it. */}}
  {{- range pick $volume "persistentVolumeClaim" "csi" }}{{ $_ := set . "readOnly" true }}{{ end }}
  {{- toYaml $volume | nindent 2 }}
  {{- else }}
  {{- fail "give level.volume, such as {persistentVolumeClaim: {claimName: levels}}" }}
  {{- end }}
{{- end -}}
