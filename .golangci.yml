version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    forbidigo:
      forbid: [{pattern: ^time\.(Now|Since|Until|After|Sleep|NewTimer|NewTicker)$, msg: take the time as an argument}]
    # Imports point one way; docs/architecture.md has the order. Each rule lists what of Kehai its files may import.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          deny: &kehai [{pkg: github.com/kehai-mesh/kehai, desc: imports point down the table in docs/architecture.md}]
          allow:
            - github.com/kehai-mesh/kehai/internal/base/hugepage
            - github.com/kehai-mesh/kehai/pkg/msg
        msg:
          files: ["**/pkg/msg/**", "!$test"]
          list-mode: lax
          deny: *kehai
        geom:
          files: ["**/internal/geom/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
        graph:
          files: ["**/pkg/graph/**", "**/internal/nav/build/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/internal/nav/build
        input:
          files: ["**/internal/input/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
        sdk:
          files: ["**/internal/protocol/**", "**/pkg/client/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/protocol
        nav:
          files: ["**/internal/nav/**", "**/pkg/bake/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
            - github.com/kehai-mesh/kehai/internal/nav
            - github.com/kehai-mesh/kehai/internal/influence
        kernels:
          files: ["**/internal/influence/**", "**/internal/formula/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
        world:
          files: ["**/internal/world/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/internal/protocol/batch
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
            - github.com/kehai-mesh/kehai/internal/nav/crowd
            - github.com/kehai-mesh/kehai/internal/nav/bake
            - github.com/kehai-mesh/kehai/internal/nav/links
            - github.com/kehai-mesh/kehai/internal/nav/route
            - github.com/kehai-mesh/kehai/internal/influence
            - github.com/kehai-mesh/kehai/internal/formula
            - github.com/kehai-mesh/kehai/internal/world
        query:
          files: ["**/internal/query/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
            - github.com/kehai-mesh/kehai/internal/protocol/frames
            - github.com/kehai-mesh/kehai/internal/nav/probe
            - github.com/kehai-mesh/kehai/internal/nav/route
            - github.com/kehai-mesh/kehai/internal/influence
            - github.com/kehai-mesh/kehai/internal/formula
            - github.com/kehai-mesh/kehai/internal/world
            - github.com/kehai-mesh/kehai/internal/query
        engine:
          files: ["**/internal/inprocess/**", "**/pkg/engine/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
            - github.com/kehai-mesh/kehai/internal/nav/route
            - github.com/kehai-mesh/kehai/internal/influence
            - github.com/kehai-mesh/kehai/internal/formula
            - github.com/kehai-mesh/kehai/internal/world
            - github.com/kehai-mesh/kehai/internal/query
            - github.com/kehai-mesh/kehai/internal/protocol/batch
            - github.com/kehai-mesh/kehai/internal/protocol/watching
            - github.com/kehai-mesh/kehai/internal/inprocess
        libkehai:
          files: ["**/internal/libkehai/**", "**/sdk/c/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/pkg
            - github.com/kehai-mesh/kehai/internal/protocol/batch
            - github.com/kehai-mesh/kehai/internal/libkehai
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          list-mode: lax
          deny: *kehai
          allow:
            - github.com/kehai-mesh/kehai/internal/base
            - github.com/kehai-mesh/kehai/internal/geom
            - github.com/kehai-mesh/kehai/pkg/graph
            - github.com/kehai-mesh/kehai/pkg/msg
            - github.com/kehai-mesh/kehai/internal/input
            - github.com/kehai-mesh/kehai/internal/nav/route
            - github.com/kehai-mesh/kehai/internal/influence
            - github.com/kehai-mesh/kehai/internal/formula
            - github.com/kehai-mesh/kehai/internal/world
            - github.com/kehai-mesh/kehai/internal/query
            - github.com/kehai-mesh/kehai/internal/protocol
            - github.com/kehai-mesh/kehai/internal/cluster
        no-io:
          files: ["**/internal/world/**", "**/internal/query/**", "**/coordinator/core/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: net$, desc: decisions do no I/O}
            - {pkg: github.com/nats-io, desc: decisions do no I/O}
            - {pkg: github.com/redis, desc: decisions do no I/O}
        demo:
          files: ["**/internal/tools/demo/**", "!**/demo/demo.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/kehai-mesh/kehai, desc: the battle shows what the public API can do}]
          allow:
            - github.com/kehai-mesh/kehai/pkg
            - github.com/kehai-mesh/kehai/internal/tools/demo/town
        tools:
          files: ["**/internal/tools/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/kehai-mesh/kehai/internal/testing, desc: only the oracle is shipped}]
          allow: [github.com/kehai-mesh/kehai/internal/testing/oracle]
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path-except: ^internal/(world|cluster/coordinator/core)/
      # float64(a*b) keeps arm64 from fusing a multiply and an add.
      - linters: [unconvert]
        source: 'float(32|64)\('
    paths:
      - node_modules
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
