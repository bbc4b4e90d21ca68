{{/*
How the world files and the levels reach the pods that read them: the coordinators and the load test.
WORLDS are some of those of kehai.worlds.
*/}}

{{/* Takes (list $ WORLDS RESOURCES). */}}
{{- define "kehai.levelInit" -}}
{{- $containers := "" -}}
{{- range $world := index . 1 -}}
{{- range $source := list "url" "image" "volume" -}}
{{- if and (eq $world.level.source "demo") (get $world.level $source) -}}
{{- fail (printf "level.%s is given but level.source is demo: set level.source=%s" $source $source) -}}
{{- end -}}
{{- end -}}
{{- if not (or $world.shares (eq $world.level.source "volume")) -}}
{{- $containers = print $containers (include "kehai.levelContainer" (list (first $) $world (last $)) | nindent 2) -}}
{{- end -}}
{{- end -}}
{{- with $containers }}initContainers:{{ . }}{{ end -}}
{{- end -}}

{{/* Takes (list $ WORLD RESOURCES). */}}
{{- define "kehai.levelContainer" -}}
{{- $root := first . }}{{ $world := index . 1 }}{{ $level := $world.level -}}
- name: {{ $world.volume }}
  {{- if eq $level.source "image" }}
  image: {{ required (printf "give %s.image" $world.value) $level.image | quote }}
  {{- else }}
  image: {{ include "kehai.image" $root | quote }}
  {{- end }}
  imagePullPolicy: {{ $root.Values.image.pullPolicy }}
  {{- if eq $level.source "demo" }}
  command: [kehai, demo, --export, {{ $world.dir }}]
  {{- else }}
  command:
    - kehai
    - fetch
    {{- if eq $level.source "url" }}
    - {{ required (printf "give %s.url" $world.value) $level.url | quote }}
    - --sha256={{ required (printf "give %s.sha256, as sha256sum prints it" $world.value) $level.sha256 }}
    {{- else }}
    - {{ print "/" $level.path | clean | quote }}
    {{- end }}
    - --output={{ $world.path }}
  {{- end }}
  volumeMounts:
    - {name: {{ $world.volume }}, mountPath: {{ $world.dir }}}
  {{- include "kehai.containerDefaults" (last .) | nindent 2 }}
{{- end -}}

{{/* Takes WORLDS. The whole ConfigMap is mounted: a subPath would never see a change. */}}
{{- define "kehai.worldMounts" -}}
- {name: world, mountPath: /mnt/world, readOnly: true}
{{- range . }}
{{- if not .shares }}
- {name: {{ .volume }}, mountPath: {{ .dir }}, readOnly: true}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes (list $ WORLDS). */}}
{{- define "kehai.worldVolumes" -}}
- name: world
  configMap: {name: {{ include "kehai.name" (first .) }}-world}
{{- range last . }}
{{- if not .shares }}
- name: {{ .volume }}
  {{- if ne .level.source "volume" }}
  emptyDir: {}
  {{- else if .level.volume }}
  {{- $volume := deepCopy .level.volume }}
  {{- /* Or else fsGroup would change the group and mode of every file in it. */}}
  {{- range pick $volume "persistentVolumeClaim" "csi" }}{{ $_ := set . "readOnly" true }}{{ end }}
  {{- toYaml $volume | nindent 2 }}
  {{- else }}
  {{- fail (printf "give %s.volume, such as {persistentVolumeClaim: {claimName: levels}}" .value) }}
  {{- end }}
{{- end }}
{{- end }}
{{- end -}}
