apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kehai.metadata" (list . "world") | nindent 2 }}
data:
  {{- dict "world.yaml" (print (include "kehai.worldFile" . | trimSuffix "\n") "\n") | toYaml | nindent 2 }}
  {{- range include "kehai.worlds" . | fromJsonArray | rest }}
  {{- dict .file (print ((get $.Values.moreWorlds .name).file | trimSuffix "\n") "\n") | toYaml | nindent 2 }}
  {{- end }}
