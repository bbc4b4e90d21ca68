{{- if and (not .Values.passwordsSecret) (not (and .Values.nats.url .Values.redis.url)) }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "kehai.passwordsSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "kehai.metadata" (list . "passwords") | nindent 2 }}
data:
  {{- $keys := list "nats-service" "redis" }}
  {{- range include "kehai.worlds" . | fromJsonArray }}
  {{- $keys = concat $keys (list (print "nats-game" .suffix) (print "nats-reader" .suffix)) }}
  {{- end }}
  {{- range $keys }}
  {{- /* NATS would read a leading digit as a number. */}}
  {{ . }}: {{ get $kept . | default (print "k" (randAlphaNum 31) | b64enc) }}
  {{- end }}
{{- end }}
