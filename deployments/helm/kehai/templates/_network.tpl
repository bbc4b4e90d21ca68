{{/* Selects some of the release's pods. Takes (list $ COMPONENT...). */}}
{{- define "kehai.podSelector" -}}
podSelector:
  matchLabels:
    {{- include "kehai.releaseLabels" (first .) | nindent 4 }}
  matchExpressions:
    - {key: app.kubernetes.io/component, operator: In, values: [{{ rest . | join ", " }}]}
{{- end -}}

{{/* An egress rule for the ports that a URL names, and some more. Takes (list URL PORT...). */}}
{{- define "kehai.urlEgress" -}}
{{- $ports := rest . -}}
{{- range regexFindAll ":[0-9]{1,5}([,/?]|$)" (first .) -1 -}}
{{- $ports = append $ports (regexFind "[0-9]+" . | atoi) -}}
{{- end -}}
- ports:
    {{- range uniq $ports }}
    - {protocol: TCP, port: {{ . }}}
    {{- end }}
{{- end -}}

{{/* An egress rule for a server, here or elsewhere. Takes (list $ SERVER USUAL-PORT). */}}
{{- define "kehai.serverEgress" -}}
{{- $root := index . 0 }}{{ $server := index . 1 }}{{ $port := index . 2 -}}
{{- with (get $root.Values $server).url -}}
{{- include "kehai.urlEgress" (list . $port) -}}
{{- else -}}
- to:
    - {{ include "kehai.podSelector" (list $root $server) | indent 6 | trim }}
  ports: [{protocol: TCP, port: {{ $port }}}]
{{- end -}}
{{- end -}}
