{{- define "kehai.worldFile" -}}
{{- if .Values.worldFile -}}
{{- .Values.worldFile -}}
{{- else if eq .Values.level.source "demo" -}}
{{- .Files.Get "files/town.yaml" -}}
{{- else -}}
{{- fail "your own level needs its world file: add --set-file worldFile=FILE" -}}
{{- end -}}
{{- end -}}

{{/* The name that a world file gives. Takes (list TEXT VALUE), where VALUE is where the text came from. */}}
{{- define "kehai.nameIn" -}}
{{- $file := first . | fromYaml }}{{ $value := last . -}}
{{- with $file.Error -}}
{{- fail (printf "%s must be the file's text, as --set-file %s=FILE gives it, and valid YAML: %s" $value $value .) -}}
{{- end -}}
{{- if not (and (kindIs "string" $file.world) (regexMatch "^[A-Za-z0-9_-]{1,64}$" (toString $file.world))) -}}
{{- fail (print $value " needs a line such as `world: harbor`: 1 to 64 letters, digits, _ or -, in quotes if it reads as a number") -}}
{{- end -}}
{{- $file.world -}}
{{- end -}}

{{/* The name of the first world. */}}
{{- define "kehai.world" -}}
{{- include "kehai.nameIn" (list (include "kehai.worldFile" .) "worldFile") -}}
{{- end -}}

{{/*
Every world as JSON, the first first. Each has:
  name
  suffix        what ends the names of its NATS users
  file          its key in the ConfigMap
  level, value  its level's values, and where those are
  volume, dir   the volume that has its level, and where that is mounted
  path          its level's file
  shares        whether a world before it has the same volume
*/}}
{{- define "kehai.worlds" -}}
{{- $first := include "kehai.world" . -}}
{{- $worlds := list (dict "name" $first "suffix" "" "file" "world.yaml" "level" .Values.level "value" "level") -}}
{{- range $name, $more := .Values.moreWorlds -}}
{{- if $more -}}
{{- $value := print "moreWorlds." $name -}}
{{- $named := include "kehai.nameIn" (list $more.file (print $value ".file")) -}}
{{- if ne $named $name -}}
{{- fail (printf "%s.file is of the world %s: make the key and its `world:` line the same" $value $named) -}}
{{- else if eq $name $first -}}
{{- fail (printf "%s is the world of worldFile already: give each world its own name" $value) -}}
{{- end -}}
{{- $world := dict "name" $name "suffix" (print "-" $name) "file" (print "world-" $name ".yaml") "level" $.Values.level "value" "level" -}}
{{- with $more.level -}}
{{- $_ := set $world "level" (merge (deepCopy .) (dict "path" "level.kehai")) -}}
{{- $_ := set $world "value" (print $value ".level") -}}
{{- end -}}
{{- $worlds = append $worlds $world -}}
{{- end -}}
{{- end -}}
{{- /* A pod that names one claim in two volumes may never start. */ -}}
{{- $places := dict -}}
{{- range $i, $world := $worlds -}}
{{- $level := $world.level -}}
{{- $place := ternary $level.volume $level (eq $level.source "volume") | toJson -}}
{{- $_ := set $world "shares" (hasKey $places $place) -}}
{{- if not $world.shares }}{{ $_ := set $places $place $i }}{{ end -}}
{{- $n := get $places $place -}}
{{- $_ := set $world "volume" (ternary "level" (print "level-" $n) (eq $n 0)) -}}
{{- $_ := set $world "dir" (ternary "/mnt/level" (print "/mnt/more/" $n) (eq $n 0)) -}}
{{- $file := get (dict "demo" "town.kehai" "volume" $level.path) $level.source | default "level.kehai" -}}
{{- $_ := set $world "path" (print $world.dir "/" $file | clean) -}}
{{- end -}}
{{- toJson $worlds -}}
{{- end -}}

{{/*
Refuses caches that leave too little memory. Each world has one, and the instances share one more.
A lone world may count only its own, since it need have no instances; then this prints a warning.
*/}}
{{- define "kehai.checkCaches" -}}
{{- $worlds := include "kehai.worlds" . | fromJsonArray | len -}}
{{- $cache := int64 .Values.coordinator.cacheMB -}}
{{- $limit := include "kehai.memoryMiB" .Values.coordinator.resources | int64 -}}
{{- $caches := add1 $worlds -}}
{{- if gt (mul 2 $caches $cache) $limit -}}
{{- $fault := printf "%d times coordinator.cacheMB is over half of coordinator.resources.limits.memory (each world has a cache, and the instances share one more): lower the one to %d, or raise the other to %dMi" $caches (div $limit (mul 2 $caches)) (mul 2 $caches $cache) -}}
{{- if or (gt $worlds 1) (gt (mul 2 $cache) $limit) }}{{ fail $fault }}{{ end -}}
{{- $fault -}}
{{- end -}}
{{- end -}}

{{/*
The example configuration of NATS, without its comments and its address. The services may use every
world's subjects, and each world has a game and a reader of its own.
*/}}
{{- define "kehai.natsConfig" -}}
{{- $example := regexReplaceAll "(?m)^(#|listen:).*\n" (.Files.Get "files/nats.conf") "" | trim -}}
{{- $blocks := regexFind "(?s)GAME = .*\n\n" $example -}}
{{- $users := regexFind "(?m)(^ +\\{user: (game|reader),.*\n)+" $example -}}
{{- $subjects := list }}{{ $allBlocks := "" }}{{ $allUsers := "" -}}
{{- range $i, $world := include "kehai.worlds" . | fromJsonArray -}}
{{- $number := ternary "" (print "_" $i) (eq $i 0) -}}
{{- $subjects = append $subjects (printf "kehai.%s.>" $world.name | quote) -}}
{{- $own := regexReplaceAll "GAME|READER" $blocks (print "${0}" $number) -}}
{{- $allBlocks = print $allBlocks (replace "kehai.harbor." (print "kehai." $world.name ".") $own) -}}
{{- $own = regexReplaceAll "GAME|READER" $users (print "${0}" $number) -}}
{{- $allUsers = print $allUsers (regexReplaceAll "user: (game|reader)" $own (print "${0}" $world.suffix)) -}}
{{- end -}}
{{- $example | replace "\"kehai.harbor.>\"" (join ", " $subjects) | replace $blocks $allBlocks | replace $users $allUsers -}}
{{- end -}}
