{{- range $role := list "coordinator" "propagator" "pathfinder" }}
{{- $values := get $.Values $role }}
{{- $component := list $ $role }}
{{- if $.Values.disruptionBudgets.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kehai.labels" $component | nindent 6 }}
{{- end }}
{{- if dig "autoscaling" "enabled" false $values }}
{{- if gt (int $values.replicas) (int $values.autoscaling.maxReplicas) }}
{{- fail (printf "%s.replicas is over %s.autoscaling.maxReplicas: raise that too, or disable autoscaling" $role $role) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    {{- if dig "persistence" "enabled" false $values }}
    kind: StatefulSet
    name: {{ include "kehai.statefulSetName" $ }}
    {{- else }}
    kind: Deployment
    name: {{ include "kehai.name" $ }}-{{ $role }}
    {{- end }}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
  {{- if eq $role "coordinator" }}
  {{- /* Each one that comes or goes moves partitions, and a new one's cache is cold. */}}
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 60
      policies: [{type: Pods, value: 2, periodSeconds: 60}]
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
  {{- end }}
{{- end }}
{{- end }}
