{{- if not .Values.redis.url }}
{{- $component := list . "redis" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  replicas: 1
  {{- /* Two at once would give two leaders a lease. */}}
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "kehai.labels" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kehai.labels" $component | nindent 8 }}
    spec:
      {{- include "kehai.podDefaults" . | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          {{- /* It keeps nothing on disk: the leader writes the world again after a restart. */}}
          command: [redis-server]
          args:
            - --bind
            - 0.0.0.0
            - --port
            - "6379"
            - --save
            - ""
            - --appendonly
            - "no"
            - --maxmemory-policy
            - noeviction
            - --requirepass
            - $(PASSWORD)
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "kehai.passwordsSecret" . | quote }}, key: redis}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 10
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          {{- include "kehai.containerDefaults" .Values.redis.resources | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  selector:
    {{- include "kehai.labels" $component | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
{{- end }}
