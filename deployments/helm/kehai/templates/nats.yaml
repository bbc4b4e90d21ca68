{{- if not .Values.nats.url }}
{{- $component := list . "nats" }}
{{- $config := include "kehai.natsConfig" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
data:
  {{- dict "nats.conf" (print $config "\n") | toYaml | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  replicas: 1
  {{- /* Two at once would split the world. */}}
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "kehai.labels" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kehai.labels" $component | nindent 8 }}
      annotations:
        checksum/config: {{ sha256sum $config }}
    spec:
      {{- include "kehai.podDefaults" . | nindent 6 }}
      containers:
        - name: nats
          image: {{ quote .Values.nats.image }}
          command: [nats-server, --config, /mnt/nats/nats.conf, --addr, 0.0.0.0, --port, "4222", --http_port, "8222"]
          env:
            - {name: GOMEMLIMIT, value: {{ include "kehai.goMemLimit" .Values.nats.resources }}}
            {{- /* Its heap is small, and at the default it would collect after every few updates. */}}
            - {name: GOGC, value: "400"}
            {{- $users := list (list "SERVICE" "service") }}
            {{- range $i, $world := include "kehai.worlds" . | fromJsonArray }}
            {{- range list "game" "reader" }}
            {{- $users = append $users (list (print (upper .) (ternary "" (print "_" $i) (eq $i 0))) (print . $world.suffix)) }}
            {{- end }}
            {{- end }}
            {{- range $users }}
            - name: {{ first . }}_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "kehai.passwordsSecret" $ | quote }}, key: nats-{{ last . }}}
            {{- end }}
          ports:
            - {name: nats, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /mnt/nats, readOnly: true}
          {{- include "kehai.containerDefaults" .Values.nats.resources | nindent 10 }}
      volumes:
        - name: config
          configMap: {name: {{ include "kehai.name" . }}-nats}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kehai.metadata" $component | nindent 2 }}
spec:
  type: {{ .Values.nats.serviceType }}
  selector:
    {{- include "kehai.labels" $component | nindent 4 }}
  ports:
    - {name: nats, port: 4222, targetPort: nats}
{{- end }}
