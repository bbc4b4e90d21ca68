package sim

import (
	"fmt"
	"sync"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/testing/testbake"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A scene is the configs that a run moves between: three world files on each
// of two small levels. Runs share it, and none changes it.
type scene struct {
	configs []*config.Config
	baked   bool
}

var (
	slowScene = sync.OnceValue(func() *scene { return newScene(4, false) })
	// bakedScene takes geometry patches.
	bakedScene = sync.OnceValue(func() *scene { return newScene(4, true) })
	// fastScene ticks fast enough for a run to pass ordering.Horizon several times.
	fastScene = sync.OnceValue(func() *scene { return newScene(60, false) })
)

// The second file numbers the factions differently, changes a range, moves the
// door and makes a kind fade. The third drops a profile and the route.
var worldFiles = []string{`
factions: {blue: {enemies: [red]}, red: {enemies: [blue]}}
profiles:
  soldier: {threat: {range: 7}}
  guard: {threat: {range: 7}, vision: {range: 6, spread: sight, anchor: exact, cone: 120}}
  blast: {threat: {range: 5, spread: radial}}
routes:
  careful: {avoid: threat(enemies)}
gates:
  door: {min: [9, 0, 4], max: [11, 3, 8]}
`, `
factions: {amber: {}, blue: {enemies: [red]}, red: {enemies: [blue]}}
profiles:
  soldier: {threat: {range: 9}}
  guard: {threat: {range: 7}, vision: {range: 6, spread: sight, anchor: exact, cone: 120}}
  blast: {threat: {range: 5, spread: radial}}
kinds:
  vision: {half_life: 2s}
maps:
  danger: threat(enemies)
routes:
  careful: {avoid: 2 * danger}
gates:
  door: {min: [13, 0, 0], max: [15, 3, 12], shut: true}
`, `
factions: {blue: {enemies: [red]}, red: {enemies: [blue]}}
profiles:
  soldier: {threat: {range: 7}}
  guard: {vision: {range: 6, spread: sight, anchor: exact, cone: 120}}
gates:
  door: {min: [9, 0, 4], max: [11, 3, 8]}
`}

func newScene(tickRate int, baked bool) *scene {
	sc := &scene{baked: baked}
	for _, width := range []float64{20, 24} {
		// Two rooms and the passage between them.
		mesh := graph.Mesh{Polygons: []graph.Polygon{floor(0, 8, 0, 12), floor(8, 12, 4, 8), floor(12, width, 0, 12)}}
		level, err := graph.Build(&mesh, graph.Options{Spacing: 4})
		if baked {
			settings := bake.Defaults(1)
			settings.Radius, settings.Voxel = 0, 0.5
			level, err = testbake.Level(settings, graph.UpY, testlevel.Floor(mesh.Polygons...))
		}
		if err != nil {
			panic(err)
		}
		for _, file := range worldFiles {
			cfg, err := config.Parse("sim.yaml", fmt.Appendf(nil, "world: sim\ntick_rate: %d%s", tickRate, file), level)
			if err != nil {
				panic(err)
			}
			sc.configs = append(sc.configs, cfg)
		}
	}
	return sc
}

func floor(x0, x1, z0, z1 float64) graph.Polygon {
	return graph.Polygon{Corners: []graph.Vec{{X: x0, Z: z0}, {X: x1, Z: z0}, {X: x1, Z: z1}, {X: x0, Z: z1}}}
}

// level returns the level with that hash.
func (sc *scene) level(hash string) *graph.Level {
	for _, cfg := range sc.configs {
		if cfg.Level.Hash() == hash {
			return cfg.Level
		}
	}
	panic("no level " + hash)
}
