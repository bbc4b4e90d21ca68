{{/* Selects some of the release's pods. Takes (list $ COMPONENT...). */}}
{{- define "kehai.podSelector" -}}
podSelector:
  matchLabels:
    {{- include "kehai.releaseLabels" (first .) | nindent 4 }}
  matchExpressions:
    - {key: app.kubernetes.io/component, operator: In, values: [{{ rest . | join ", " }}]}
{{- end -}}

{{/*
An egress rule for some ports, and for that of each host in a URL, written or
implied. Takes (list URL PORT...). Commas part the hosts, or whole URLs.
*/}}
{{- define "kehai.urlEgress" -}}
{{- $ports := rest . -}}
{{- $implied := dict "http" 80 "https" 443 "ws" 80 "wss" 443 "redis+sentinel" 26379 "rediss+sentinel" 26379 -}}
{{- $scheme := "" -}}
{{- range splitList "," (first .) -}}
{{- $parts := splitList "://" (trim .) -}}
{{- if rest $parts }}{{ $scheme = first $parts }}{{ end -}}
{{- $written := last $parts | regexFind "^[^/]*" | regexFind ":[0-9]+$" | trimPrefix ":" | atoi -}}
{{- with $written | default (get $implied $scheme) }}{{ $ports = append $ports . }}{{ end -}}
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
