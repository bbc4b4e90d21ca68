{{/* What every pod's spec has. Takes $, or (dict "Values" .Values "writes" true) for a pod that writes to a claim. */}}
{{- define "kehai.podDefaults" -}}
automountServiceAccountToken: false
{{- /* A Service named kehai-nats would otherwise set KEHAI_NATS_* variables. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  {{- with .Values.runAsUser }}
  runAsUser: {{ int . }}
  runAsGroup: {{ int . }}
  {{- if $.writes }}
  fsGroup: {{ int . }}
  fsGroupChangePolicy: OnRootMismatch
  {{- end }}
  {{- end }}
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- end -}}

{{/* What every container has. Takes its resources. */}}
{{- define "kehai.containerDefaults" -}}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources:
  {{- toYaml . | nindent 2 }}
{{- end -}}

{{/* The memory limit in MiB. Takes resources. */}}
{{- define "kehai.memoryMiB" -}}
{{- mul (regexFind "^[0-9]+" .limits.memory) (ternary 1024 1 (hasSuffix "Gi" .limits.memory)) -}}
{{- end -}}

{{/* Takes resources. */}}
{{- define "kehai.goMemLimit" -}}
{{- div (mul (include "kehai.memoryMiB" .) 85) 100 }}MiB
{{- end -}}

{{/*
Variables that name the servers and give their credentials.
Takes (list $ SERVER KEY): nats or redis, and the key of the password in the
release's own Secret, for a server that runs here.
*/}}
{{- define "kehai.serverEnv" -}}
{{- $root := index . 0 }}{{ $server := index . 1 }}{{ $key := index . 2 -}}
{{- $prefix := print "KEHAI_" (upper $server) -}}
{{- $url := (get $root.Values $server).url -}}
{{- $credentials := (get $root.Values $server).credentials -}}
{{- if not $url -}}
{{- if compact (values $credentials) -}}
{{- fail (printf "%s.credentials are for your own server: give %s.url too" $server $server) -}}
{{- end -}}
{{- $url = printf "%s://%s-%s:%d" $server (include "kehai.name" $root) $server (ternary 4222 6379 (eq $server "nats")) -}}
{{- $credentials = dict "password" (dict "secret" (include "kehai.passwordsSecret" $root) "key" $key) -}}
{{- end -}}
- {name: {{ $prefix }}, value: {{ quote $url }}}
{{- if and (eq $server "nats") (not $root.Values.nats.url) }}
- {name: KEHAI_NATS_USER, value: {{ trimPrefix "nats-" $key }}}
{{- end }}
{{- range $what, $from := $credentials }}
{{- if $from }}
- name: {{ $prefix }}_{{ snakecase $what | upper }}
  {{- if has $what (list "creds" "ca" "cert" "key") }}
  value: /mnt/credentials/{{ $server }}-{{ $what }}
  {{- else }}
  valueFrom:
    secretKeyRef: {name: {{ quote $from.secret }}, key: {{ quote $from.key }}}
  {{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The credentials that are files, as a projected volume's sources. Takes (list $ SERVER...). */}}
{{- define "kehai.credentialFiles" -}}
{{- range $server := rest . }}
{{- range $what, $from := pick (get (first $).Values $server).credentials "creds" "ca" "cert" "key" }}
{{- if $from }}
- secret:
    name: {{ quote $from.secret }}
    items: [{key: {{ quote $from.key }}, path: {{ $server }}-{{ $what }}}]
{{- end }}
{{- end }}
{{- end }}
{{- end -}}
