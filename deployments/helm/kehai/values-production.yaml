# A start for a large world on your own NATS and Redis. Copy it and fill in what
# is empty; the chart refuses to install until you have. Add the world file with
# --set-file worldFile=FILE.

image:
  repository: ""
  tag: ""

level:
  source: url
  url: ""
  sha256: ""

nats:
  url: tls://nats.nats.svc:4222
  credentials:
    user: {secret: kehai-nats, key: user}
    password: {secret: kehai-nats, key: password}
    ca: {secret: kehai-nats, key: ca.crt}

redis:
  url: rediss://redis.redis.svc:6379
  credentials:
    password: {secret: kehai-redis, key: password}
    ca: {secret: kehai-redis, key: ca.crt}

coordinator:
  cacheMB: 1024  # once for the world, and once for its instances
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {memory: 4Gi}

propagator:
  autoscaling: {maxReplicas: 16}
  resources:
    requests: {cpu: 1, memory: 1Gi}
    limits: {memory: 1Gi}

pathfinder:
  replicas: 3
  autoscaling: {maxReplicas: 16}
  resources:
    requests: {cpu: 1, memory: 2Gi}
    limits: {memory: 2Gi}

monitoring:
  serviceMonitor: {enabled: true}
  rules: {enabled: true}
  dashboard: {enabled: true}

# Its agents would mix with your game's. Enable it in a release that has no players.
loadTest:
  enabled: false
  npcs: 50000
  qps: 1000
  resources:
    requests: {cpu: 1, memory: 2Gi}
    limits: {memory: 2Gi}
