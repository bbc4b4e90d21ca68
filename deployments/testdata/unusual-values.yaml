# Over the production values, what neither they nor the defaults try.
image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
imagePullSecrets: [{name: pull}]
level:
  source: volume
  volume: {persistentVolumeClaim: {claimName: levels}}
  path: maps/harbor.kehai
nats:
  url: nats://a.example.com:4333,nats://b.example.com:4444
  credentials:
    user: null
    password: null
    creds: {secret: nats, key: service.creds}
redis:
  url: redis+sentinel://a.example.com:26379/main
  credentials:
    sentinelPassword: {secret: redis, key: sentinel}
coordinator:
  persistence: {size: 20Gi, storageClass: fast}
  env: {KEHAI_MAX_AGENTS: 4000000, KEHAI_DRAIN_DELAY: 5s}
  nodeSelector: {pool: fast}
  tolerations: [{key: fast, operator: Exists}]
propagator:
  autoscaling: {enabled: false}
runAsUser: null
pprof: true
networkPolicies:
  metricsFrom: []
  extraEgress: [{ports: [{port: 6380}]}]
monitoring:
  labels: {release: prometheus}
loadTest: {enabled: true, npcs: 1000000, extraArgs: [--max, late_percent=1]}
