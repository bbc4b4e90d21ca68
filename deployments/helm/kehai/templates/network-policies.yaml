{{- if .Values.networkPolicies.enabled }}
{{- $policies := .Values.networkPolicies }}
{{- $roles := list "coordinator" "propagator" "pathfinder" }}
{{- $clients := ternary (append $roles "load") $roles .Values.loadTest.enabled }}
{{- range $name := $clients }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "kehai.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- include "kehai.podSelector" (list $ $name) | nindent 2 }}
  policyTypes: [Ingress, Egress]
  {{- /* An empty `from` would let everyone in. */}}
  {{- if and (has $name $roles) $policies.metricsFrom }}
  ingress:
    - from:
        {{- toYaml $policies.metricsFrom | nindent 8 }}
      ports: [{protocol: TCP, port: 8080}]
  {{- end }}
  egress:
    {{- /* A policy sees the port of the DNS server's pod, which on OpenShift is 5353. */}}
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}, {protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]
    {{- include "kehai.serverEgress" (list $ "nats" 4222) | nindent 4 }}
    {{- if has $name $roles }}
    {{- include "kehai.serverEgress" (list $ "redis" 6379) | nindent 4 }}
    {{- end }}
    {{- if has $name (list "coordinator" "load") }}
    {{- range include "kehai.worlds" $ | fromJsonArray }}
    {{- if and (eq .level.source "url") .level.url (not .shares) }}
    {{- include "kehai.urlEgress" (list (regexFind "^https?://[^/?#]*" .level.url) (ternary 443 80 (hasPrefix "https" .level.url))) | nindent 4 }}
    {{- end }}
    {{- end }}
    {{- end }}
    {{- with $policies.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- range $server, $port := dict "nats" 4222 "redis" 6379 }}
{{- if not (get $.Values $server).url }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "kehai.metadata" (list $ $server) | nindent 2 }}
spec:
  {{- include "kehai.podSelector" (list $ $server) | nindent 2 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - {{ include "kehai.podSelector" (prepend (ternary $clients $roles (eq $server "nats")) $) | indent 10 | trim }}
        {{- if and (eq $server "nats") $policies.clientsFrom }}
        {{- toYaml $policies.clientsFrom | nindent 8 }}
        {{- end }}
      ports: [{protocol: TCP, port: {{ $port }}}]
{{- end }}
{{- end }}
{{- end }}
