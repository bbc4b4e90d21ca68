# Over the production values, what neither they nor the defaults try.
image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
imagePullSecrets: [{name: pull}]
level:
  source: volume
  volume: {persistentVolumeClaim: {claimName: levels}}
  path: maps/harbor.kehai
moreWorlds:
  Moor_2:
    file: "world: Moor_2"
    level: {source: volume, volume: {persistentVolumeClaim: {claimName: levels}}, path: maps/moor.kehai}
  world:
    file: "world: world"
    level: {source: url, url: "http://example.com:8000/a", sha256: "0000000000000000000000000000000000000000000000000000000000000000"}
  yard:
    file: "world: yard"
    level: {source: image, image: example.com/yard:v1}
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
  cacheMB: 256
  autoscaling: {enabled: true}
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
loadTest: {enabled: true, world: Moor_2, scenario: movers, npcs: 1000000, extraArgs: [--max, late_percent=1]}
