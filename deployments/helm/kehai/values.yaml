# One release runs one or more worlds, and their instances. These values run the demo's
# town on a small NATS and Redis of its own; values-production.yaml uses yours.

# Build the image yourself: none is published.
image:
  repository: kehai
  tag: dev
  digest: ""  # sha256:..., in place of the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The world file's text: --set-file worldFile=harbor.yaml. Empty means the
# demo's. A change is picked up without a restart. Its `level:` is not used.
worldFile: ""

level:
  source: demo  # demo, url, image or volume
  url: ""       # for url, with the file's sha256
  sha256: ""
  image: ""     # for image: one built FROM Kehai's, with the level at `path`
  volume: {}    # for volume: such as {persistentVolumeClaim: {claimName: levels}}
  path: level.kehai  # from the root of that image or volume

# More worlds in the same pods, each under the name in its file. Each has `file`,
# as in --set-file moreWorlds.moor.file=moor.yaml, and a `level` like the one above,
# whose source is url, image or volume. With no `level` it has the first world's.
moreWorlds: {}

nats:
  # Yours, without a password in it. Empty runs one here.
  url: ""
  # For yours: any of user, password, token, creds, ca, cert and key, each as
  # {secret: NAME, key: KEY}.
  credentials: {}
  # For the one here.
  image: nats:2.15-alpine
  serviceType: ClusterIP
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 256Mi}

redis:
  # Yours, without a password in it. Empty runs one here.
  url: ""
  # For yours: any of user, password, sentinelPassword, ca, cert and key, each
  # as {secret: NAME, key: KEY}.
  credentials: {}
  # For the one here.
  image: redis:7.4-alpine
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 256Mi}

# A Secret with the passwords of the NATS and Redis here: nats-service,
# nats-game, nats-reader and redis, and nats-game-NAME and nats-reader-NAME for
# each of moreWorlds. Empty makes one, and keeps it on upgrades.
passwordsSecret: ""

# Each role may also have `env` (more KEHAI_* variables), `nodeSelector`,
# `tolerations` and `affinity`. Give memory limits in Mi or Gi: GOMEMLIMIT is
# 85% of them. There are no CPU limits, since throttling makes ticks late.
coordinator:
  # They share the instances. One leads each world, and the rest stand by for it.
  replicas: 2  # with autoscaling, the fewest
  # Only for instances: more coordinators don't make one world faster.
  autoscaling: {enabled: false, maxReplicas: 8, cpuPercent: 60}
  # For agent maps. Each world has this much, and so do all instances together.
  # Keep the sum within half of the memory limit.
  cacheMB: 256
  # A volume for each, which keeps ownerless agents and gates through a restart
  # of everything. Without it they last only while Redis or a coordinator does.
  persistence:
    enabled: true
    size: 1Gi
    storageClass: ""  # empty: the cluster's default
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 1Gi}

propagator:
  replicas: 2  # with autoscaling, the fewest
  autoscaling: {enabled: true, maxReplicas: 8, cpuPercent: 70}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 256Mi}

pathfinder:
  replicas: 2  # with autoscaling, the fewest
  autoscaling: {enabled: true, maxReplicas: 8, cpuPercent: 60}
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 512Mi}

logLevel: info
pprof: false  # serve /debug/pprof/ beside the metrics
priorityClassName: ""
# The user that every container runs as. Null leaves the choice to a platform
# that assigns one.
runAsUser: 65532

# A drain takes one pod of a role at a time.
disruptionBudgets: {enabled: true}

# Each role's pods prefer different nodes and zones. DoNotSchedule insists.
spreading:
  enabled: true
  topologyKeys: [kubernetes.io/hostname, topology.kubernetes.io/zone]
  whenUnsatisfiable: ScheduleAnyway

networkPolicies:
  enabled: true
  # Who, besides this release, may reach the NATS here: your game servers.
  clientsFrom:
    - podSelector: {}
  # Who may reach /metrics.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # More egress rules for Kehai's pods. DNS and the ports of the URLs above are open already.
  extraEgress: []

monitoring:
  # The first two need the Prometheus Operator, and the last Grafana's sidecar.
  serviceMonitor: {enabled: false, interval: 15s}
  # The rules and the dashboard cover every world: enable them in one release.
  rules: {enabled: false}
  dashboard: {enabled: false}
  labels: {}  # on all three, for whatever selects them

# The Job that `helm test` runs. It adds agents to the world while it lasts.
loadTest:
  enabled: true
  world: ""  # empty: the first
  scenario: crowd
  npcs: 2000
  # For the scenario `instances`: how many, the agents in each, and how long each lasts.
  instances: {count: 50, npcs: 30, lifetime: 1m}
  qps: 200
  warmup: 5s
  duration: 30s
  extraArgs: []  # such as [--max, late_percent=1]
  deadlineSeconds: 900
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 512Mi}
