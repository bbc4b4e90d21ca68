# Made from the Helm chart by: go test ./deployments -run TestGenerated -update
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kehai-load
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: load
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kehai
        app.kubernetes.io/instance: "kehai"
        app.kubernetes.io/component: load
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      restartPolicy: Never
      initContainers:
        - name: level
          image: "kehai:dev"
          imagePullPolicy: IfNotPresent
          command: [kehai, demo, --export, /mnt/level]
          volumeMounts:
            - {name: level, mountPath: /mnt/level}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 250m
              memory: 512Mi
      containers:
        - name: load
          image: "kehai:dev"
          imagePullPolicy: IfNotPresent
          command: [kehai, load]
          args:
            - --config=/mnt/world/world.yaml
            - "--level=/mnt/level/town.kehai"
            - --scenario=crowd
            - --npcs=2000
            - --qps=200
            - --warmup=5s
            - --duration=30s
            - --verify
          env:
            - {name: GOMEMLIMIT, value: 435MiB}
            - {name: KEHAI_NATS, value: "nats://kehai-nats:4222"}
            - {name: KEHAI_NATS_USER, value: game}
            - name: KEHAI_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "nats-game"}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 250m
              memory: 512Mi
          volumeMounts:
            - {name: world, mountPath: /mnt/world, readOnly: true}
            - {name: level, mountPath: /mnt/level, readOnly: true}
      volumes:
        - name: world
          configMap: {name: kehai-world}
        - name: level
          emptyDir: {}
