# Made from the Helm chart by: go test ./deployments -run TestGenerated -update
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kehai-coordinator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: coordinator
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [coordinator]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports: [{protocol: TCP, port: 8080}]
  egress:
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}, {protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [nats]}
      ports: [{protocol: TCP, port: 4222}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [redis]}
      ports: [{protocol: TCP, port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kehai-propagator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: propagator
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [propagator]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports: [{protocol: TCP, port: 8080}]
  egress:
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}, {protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [nats]}
      ports: [{protocol: TCP, port: 4222}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [redis]}
      ports: [{protocol: TCP, port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kehai-pathfinder
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: pathfinder
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [pathfinder]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports: [{protocol: TCP, port: 8080}]
  egress:
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}, {protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [nats]}
      ports: [{protocol: TCP, port: 4222}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [redis]}
      ports: [{protocol: TCP, port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kehai-load
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: load
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [load]}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}, {protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [nats]}
      ports: [{protocol: TCP, port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kehai-nats
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: nats
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [nats]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [coordinator, propagator, pathfinder, load]}
        - podSelector: {}
      ports: [{protocol: TCP, port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kehai-redis
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [redis]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [coordinator, propagator, pathfinder]}
      ports: [{protocol: TCP, port: 6379}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kehai-coordinator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: coordinator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: coordinator
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kehai-propagator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: propagator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: propagator
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kehai-pathfinder
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: pathfinder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: pathfinder
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kehai-nats
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: nats
data:
  nats.conf: |
    SERVICE = {
      publish: ["kehai.town.>"]
      subscribe: ["kehai.town.>"]
    }

    GAME = {
      publish: [
        "kehai.town.update", "kehai.town.status", "kehai.town.query.*", "kehai.town.instances"
        "kehai.town.in.*.*.update", "kehai.town.in.*.*.status", "kehai.town.in.*.*.query.*"
      ]
      subscribe: ["kehai.town.reply.>", "kehai.town.ticks", "kehai.town.in.*.*.ticks"]
    }

    READER = {
      publish: ["kehai.town.status", "kehai.town.query.*", "kehai.town.in.*.*.status", "kehai.town.in.*.*.query.*"]
      subscribe: ["kehai.town.reply.>", "kehai.town.ticks", "kehai.town.in.*.*.ticks"]
    }

    authorization {
      users = [
        {user: service, password: $SERVICE_PASSWORD, permissions: $SERVICE}
        {user: game, password: $GAME_PASSWORD, permissions: $GAME}
        {user: reader, password: $READER_PASSWORD, permissions: $READER}
      ]
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kehai-world
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: world
data:
  world.yaml: |
    # Two armies in a walled town. Lengths are in metres.
    world: town
    level: town.kehai
    tick_rate: 10

    factions:
      red: {enemies: [blue]}
      blue: {enemies: [red]}

    profiles:
      soldier:
        proximity: {range: 8}
        threat: {range: 18, curve: {power: 2}}
      tank:
        proximity: {range: 10}
        # A doughnut: the gun needs a line of fire, and is of little use close up.
        threat: {range: 40, spread: sight, curve: {points: [[0, 0], [0.5, 1], [1, 0]]}}
      guard:
        proximity: {range: 8}
        vision: {range: 25, spread: sight, curve: flat, anchor: exact, cone: 100}
      # Give a blast a short life. Its fire lingers after it has gone.
      blast:
        fire: {range: 10, spread: radial, curve: {power: 2}}
        threat: {range: 18, curve: {power: 2}}

    bodies:
      blast: {radius: 0}

    kinds:
      fire: {half_life: 3s}

    maps:
      # High where both sides can strike: the front line.
      tension: threat(allies) * threat(enemies)

    routes:
      careful:
        avoid: 4 * min(2, threat(enemies)) + 2 * min(1, vision(enemies)) + 8 * min(1, fire(all))
        areas: {water: 3}
      direct:
        areas: {water: 2}
      # For tanks, which neither jump nor climb.
      tracked:
        areas: {water: 3}
        links: []

    gates:
      blue_gate: {min: [256, 0, 114], max: [258, 3, 126]}
      courtyard_south: {min: [200, 0, 66], max: [212, 3, 68]}
      courtyard_west: {min: [174, 0, 36], max: [176, 3, 44]}
      great_bridge: {min: [149, 0, 112], max: [151, 3, 128]}
      red_gate: {min: [42, 0, 114], max: [44, 3, 126]}
---
apiVersion: v1
kind: Service
metadata:
  name: kehai-nats
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: nats
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: nats
  ports:
    - {name: nats, port: 4222, targetPort: nats}
---
apiVersion: v1
kind: Service
metadata:
  name: kehai-redis
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: redis
spec:
  selector:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: redis
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: v1
kind: Service
metadata:
  name: kehai-coordinator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: coordinator
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: coordinator
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: kehai-propagator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: propagator
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: propagator
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: kehai-pathfinder
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: pathfinder
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: pathfinder
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kehai-nats
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: nats
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: nats
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kehai
        app.kubernetes.io/instance: "kehai"
        app.kubernetes.io/component: nats
      annotations:
        checksum/config: 0432886e86f404241caeef6a02ddcdc08ec31a70ad0bf42d4333f711f7d178de
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: "nats:2.15-alpine"
          command: [nats-server, --config, /mnt/nats/nats.conf, --addr, 0.0.0.0, --port, "4222", --http_port, "8222"]
          env:
            - {name: GOMEMLIMIT, value: 217MiB}
            - {name: GOGC, value: "400"}
            - name: SERVICE_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: nats-service}
            - name: GAME_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: nats-game}
            - name: READER_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: nats-reader}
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
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 256Mi
      volumes:
        - name: config
          configMap: {name: kehai-nats}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kehai-redis
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: redis
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kehai
        app.kubernetes.io/instance: "kehai"
        app.kubernetes.io/component: redis
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: "redis:7.4-alpine"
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
                secretKeyRef: {name: "kehai-passwords", key: redis}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 10
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 256Mi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kehai-propagator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: propagator
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 5
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: propagator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kehai
        app.kubernetes.io/instance: "kehai"
        app.kubernetes.io/component: propagator
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
              app.kubernetes.io/component: propagator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
              app.kubernetes.io/component: propagator
      containers:
        - name: propagator
          image: "kehai:dev"
          imagePullPolicy: IfNotPresent
          command: [propagator-worker]
          env:
            - {name: GOMEMLIMIT, value: "217MiB"}
            - {name: KEHAI_DRAIN_DELAY, value: "1s"}
            - {name: KEHAI_HTTP, value: "0.0.0.0:8080"}
            - {name: KEHAI_LOG_LEVEL, value: "info"}
            - {name: KEHAI_PPROF, value: "false"}
            - {name: KEHAI_WORLD, value: "town"}
            - {name: KEHAI_NATS, value: "nats://kehai-nats:4222"}
            - {name: KEHAI_NATS_USER, value: service}
            - name: KEHAI_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "nats-service"}
            - {name: KEHAI_REDIS, value: "redis://kehai-redis:6379"}
            - name: KEHAI_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "redis"}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 250m
              memory: 256Mi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kehai-pathfinder
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: pathfinder
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 5
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: pathfinder
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kehai
        app.kubernetes.io/instance: "kehai"
        app.kubernetes.io/component: pathfinder
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
              app.kubernetes.io/component: pathfinder
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
              app.kubernetes.io/component: pathfinder
      containers:
        - name: pathfinder
          image: "kehai:dev"
          imagePullPolicy: IfNotPresent
          command: [pathfinder-worker]
          env:
            - {name: GOMEMLIMIT, value: "435MiB"}
            - {name: KEHAI_DRAIN_DELAY, value: "1s"}
            - {name: KEHAI_HTTP, value: "0.0.0.0:8080"}
            - {name: KEHAI_LOG_LEVEL, value: "info"}
            - {name: KEHAI_PPROF, value: "false"}
            - {name: KEHAI_WORLD, value: "town"}
            - {name: KEHAI_NATS, value: "nats://kehai-nats:4222"}
            - {name: KEHAI_NATS_USER, value: service}
            - name: KEHAI_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "nats-service"}
            - {name: KEHAI_REDIS, value: "redis://kehai-redis:6379"}
            - name: KEHAI_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "redis"}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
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
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kehai-propagator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: propagator
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: kehai-propagator
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kehai-pathfinder
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: pathfinder
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: kehai-pathfinder
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kehai-coordinator
  labels:
    app.kubernetes.io/name: kehai
    app.kubernetes.io/instance: "kehai"
    app.kubernetes.io/component: coordinator
spec:
  serviceName: kehai-coordinator
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
  replicas: 2
  minReadySeconds: 5
  selector:
    matchLabels:
      app.kubernetes.io/name: kehai
      app.kubernetes.io/instance: "kehai"
      app.kubernetes.io/component: coordinator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kehai
        app.kubernetes.io/instance: "kehai"
        app.kubernetes.io/component: coordinator
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
              app.kubernetes.io/component: coordinator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kehai
              app.kubernetes.io/instance: "kehai"
              app.kubernetes.io/component: coordinator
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
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 1Gi
      containers:
        - name: coordinator
          image: "kehai:dev"
          imagePullPolicy: IfNotPresent
          command: [coordinator]
          env:
            - {name: GOMEMLIMIT, value: "870MiB"}
            - {name: KEHAI_CACHE_MB, value: "256"}
            - {name: KEHAI_CONFIG, value: "/mnt/world/world.yaml"}
            - {name: KEHAI_DRAIN_DELAY, value: "1s"}
            - {name: KEHAI_HTTP, value: "0.0.0.0:8080"}
            - {name: KEHAI_LEVEL, value: "/mnt/level/town.kehai"}
            - {name: KEHAI_LOG_LEVEL, value: "info"}
            - {name: KEHAI_PPROF, value: "false"}
            - {name: KEHAI_STATE_DIR, value: "/mnt/state"}
            - {name: KEHAI_WORLD, value: "town"}
            - {name: KEHAI_NATS, value: "nats://kehai-nats:4222"}
            - {name: KEHAI_NATS_USER, value: service}
            - name: KEHAI_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "nats-service"}
            - {name: KEHAI_REDIS, value: "redis://kehai-redis:6379"}
            - name: KEHAI_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "kehai-passwords", key: "redis"}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 1Gi
          volumeMounts:
            - {name: world, mountPath: /mnt/world, readOnly: true}
            - {name: level, mountPath: /mnt/level, readOnly: true}
            - {name: state, mountPath: /mnt/state}
      volumes:
        - name: world
          configMap: {name: kehai-world}
        - name: level
          emptyDir: {}
