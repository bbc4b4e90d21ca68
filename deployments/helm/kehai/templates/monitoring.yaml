{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "kehai.monitoringMetadata" (list . "metrics") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "kehai.releaseLabels" . | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [coordinator, propagator, pathfinder]}
  endpoints:
    - port: http
      interval: {{ $monitoring.serviceMonitor.interval }}
      {{- /* A process of several worlds says which each metric is of. The first world's name goes on the rest. */}}
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: world, replacement: {{ include "kehai.world" . | quote }}}
        - {action: replace, targetLabel: role, sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component]}
{{- end }}
{{- if $monitoring.rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kehai.monitoringMetadata" (list . "alerts") | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kehai.monitoringMetadata" (list . "dashboard") | nindent 2 }}
    {{- if not (hasKey $monitoring.labels "grafana_dashboard") }}
    grafana_dashboard: "1"
    {{- end }}
data:
  {{- dict "kehai.json" (.Files.Get "files/dashboard.json") | toYaml | nindent 2 }}
{{- end }}
