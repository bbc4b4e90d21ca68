# Each target needs the labels `world` and `role`, which the chart's
# ServiceMonitor adds. A process of several worlds has a `world` label of its
# own on most metrics, which must win: scrape with honor_labels.
# docs/deploy.md says what to do about each alert.
groups:
  - name: kehai
    rules:
      - alert: KehaiNotTicking
        expr: |
          count by (namespace, world) (up{role=~"coordinator|propagator|pathfinder"} or kehai_build_info)
          unless sum by (namespace, world) (rate(kehai_ticks_total[1m])) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.world }} commits no ticks."
      - alert: KehaiNoPathfinders
        expr: |
          sum by (namespace, world) (kehai_pathfinders) == 0
          and sum by (namespace, world) (kehai_leader) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.world }} has no pathfinder, so no query is answered."
      - alert: KehaiNoPropagators
        expr: |
          sum by (namespace, world) (kehai_propagators) == 0
          and sum by (namespace, world) (kehai_leader) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.world }} has no propagator, so agents on new ground wait."
      - alert: KehaiUpdatesHeld
        expr: sum by (namespace, world) (kehai_problem{code="updates_held"}) > 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.world }} ticks, but holds updates up; kehai status says why."
      - alert: KehaiStateLost
        expr: sum by (namespace, world) (kehai_state_lost) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.world }} may have lost ownerless agents and changes to gates."
      - alert: KehaiProblem
        expr: sum by (namespace, world, code) (kehai_problem{code!~"updates_held|world_file_refused"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A service of {{ $labels.world }} reports {{ $labels.code }}; kehai status says more."
      - alert: KehaiNoStandby
        expr: sum by (namespace, world) (kehai_ready{role="coordinator"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.world }} has only one ready coordinator."
      - alert: KehaiLeaderFlapping
        expr: sum by (namespace, world) (increase(kehai_terms_total[15m])) > 4
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.world }} keeps changing its leader."
      - alert: KehaiTicksLate
        expr: |
          sum by (namespace, world) (rate(kehai_late_ticks_total[5m]))
          / sum by (namespace, world) (rate(kehai_ticks_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the ticks of {{ $labels.world }} are late."
      - alert: KehaiInstanceTicksLate
        expr: |
          sum by (namespace, world) (rate(kehai_instance_late_ticks_total[5m]))
          / sum by (namespace, world) (rate(kehai_instance_ticks_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the ticks of the instances of {{ $labels.world }} are late."
      - alert: KehaiPartitionsUnled
        expr: sum by (namespace, world) (kehai_partitions_unled) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} of the 64 partitions of {{ $labels.world }} have no leader, so their instances stand still."
      - alert: KehaiPartitionsUneven
        expr: |
          max by (namespace, world) (kehai_partitions)
          > ceil(64 / sum by (namespace, world) (kehai_ready{role="coordinator"}))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "One coordinator leads {{ $value }} of the 64 partitions of {{ $labels.world }}, which is over its share."
      - alert: KehaiInstancesNearLimit
        expr: sum by (namespace, world) (kehai_instances) > 50000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.world }} has {{ $value }} instances, and refuses new ones at about 60,000."
      - alert: KehaiUpdatesWaiting
        expr: sum by (namespace, world) (kehai_rows_waiting) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Updates to {{ $labels.world }} keep waiting for their maps."
      - alert: KehaiUpdatesOverloaded
        expr: sum by (namespace, world) (rate(kehai_update_errors_total{code="overloaded"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The leader of {{ $labels.world }} refuses updates as overloaded."
      - alert: KehaiQueriesOverloaded
        expr: |
          sum by (namespace, world) (rate(kehai_query_errors_total{code="overloaded"}[2m]))
          + sum by (namespace, world) (rate(kehai_requests_expired_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The pathfinders of {{ $labels.world }} refuse queries, or answer too late."
      - alert: KehaiAnswersStale
        expr: |
          kehai_snapshot_age_seconds{role="pathfinder"} > 5
          and on (namespace, world) sum by (namespace, world) (rate(kehai_ticks_total[1m])) > 0
          unless on (namespace, world) kehai_problem{code="updates_held"} > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers from a tick that is {{ $value | humanizeDuration }} old."
      - alert: KehaiRedisLostTicks
        expr: sum by (namespace, world) (increase(kehai_redis_rewrites_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Redis lost ticks of {{ $labels.world }}, and the leader wrote them again."
      - alert: KehaiWorldFileRefused
        expr: sum by (namespace, world) (kehai_problem{code="world_file_refused"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.world }} refused its new world file, and runs on the one before."
      - alert: KehaiMemoryHigh
        expr: |
          process_resident_memory_bytes{role=~"coordinator|propagator|pathfinder"}
          > 0.95 * go_gc_gomemlimit_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.world }} is at its GOMEMLIMIT."
