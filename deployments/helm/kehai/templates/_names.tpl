{{/*
What every object's name starts with. It leaves room for "-coordinator". Unlike
a release's name, a Service's starts with a letter and has no dots.
*/}}
{{- define "kehai.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if regexMatch "^[0-9]" $name -}}
{{- $name = print "kehai-" $name -}}
{{- else if not (contains "kehai" $name) -}}
{{- $name = print $name "-kehai" -}}
{{- end -}}
{{- if gt (len $name) 50 -}}
{{- $name = print (trunc 42 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* The name of the coordinators' StatefulSet. Over 52 characters, the label of its pods' revision would be too long. */}}
{{- define "kehai.statefulSetName" -}}
{{- $name := include "kehai.name" . -}}
{{- ternary (print (trunc 32 $name) (sha256sum $name | trunc 8)) $name (gt (len $name) 40) }}-coordinator
{{- end -}}

{{/* The labels of the whole release. */}}
{{- define "kehai.releaseLabels" -}}
app.kubernetes.io/name: kehai
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The labels of one component. Takes (list $ COMPONENT). */}}
{{- define "kehai.labels" -}}
{{ include "kehai.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* The name and labels of a component's object. Takes (list $ COMPONENT). */}}
{{- define "kehai.metadata" -}}
name: {{ include "kehai.name" (first .) }}-{{ last . }}
labels:
  {{- include "kehai.labels" . | nindent 2 }}
{{- end -}}

{{/* The same, for what Prometheus and Grafana look for. */}}
{{- define "kehai.monitoringMetadata" -}}
{{ include "kehai.metadata" . }}
{{- with (first .).Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "kehai.image" -}}
{{- with .Values.image -}}
{{- if .digest -}}
{{ .repository }}@{{ .digest }}
{{- else -}}
{{ .repository }}:{{ required "give image.tag or image.digest" .tag }}
{{- end -}}
{{- end -}}
{{- end -}}

{{- define "kehai.passwordsSecret" -}}
{{- .Values.passwordsSecret | default (print (include "kehai.name" .) "-passwords") -}}
{{- end -}}
