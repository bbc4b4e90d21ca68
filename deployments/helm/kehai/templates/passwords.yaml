{{- if and (not .Values.passwordsSecret) (not (and .Values.nats.url .Values.redis.url)) }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "kehai.passwordsSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "kehai.metadata" (list . "passwords") | nindent 2 }}
data:
  {{- range list "nats-service" "nats-game" "nats-reader" "redis" }}
  {{- /* NATS would read a leading digit as a number. */}}
  {{ . }}: {{ get $kept . | default (print "k" (randAlphaNum 31) | b64enc) }}
  {{- end }}
{{- end }}
