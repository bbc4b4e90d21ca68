package route_test

import (
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func corpusLevel(b *testing.B, name string) *graph.Level {
	b.Helper()
	l, err := importer.Import(testenv.Corpus(b, "detour/"+name+".mset.gz"), importer.Options{})
	if err != nil {
		b.Fatal(err)
	}
	return l
}

// pathBetween finds a plain path between two points, if both are on the ground.
func pathBetween(s *route.Searcher, t *route.Terrain, l *graph.Level, a, b graph.Vec) {
	from, fromOK := l.Snap(a, l.DefaultReach())
	to, toOK := l.Snap(b, l.DefaultReach())
	if w := t.Plain(); fromOK && toOK {
		s.LookUp(w, route.Query{From: from, Goals: []graph.Spot{to}})
	}
}

// BenchmarkCrate times a crate from the change to the first path, carving included. The last hundred stay.
func BenchmarkCrate(b *testing.B) {
	for _, name := range []string{"aurora", "aurora_x4"} {
		b.Run(name, func(b *testing.B) {
			base := corpusLevel(b, name)
			for _, body := range []struct {
				name   string
				radius float64
			}{{"plain", 0}, {"radius", 0.6}} {
				b.Run(body.name, func(b *testing.B) {
					rng, router, rules := rand.New(rand.NewPCG(1, 2)), route.New(base), route.Rules{Links: graph.AllLinks, Radius: body.radius}
					router.Terrain(base, rules).Plain()
					var s route.Searcher
					var crates []graph.Solid
					l := base
					b.ReportAllocs()
					for b.Loop() {
						var edit graph.Edit
						at := testlevel.RandomSpot(base, rng).Pos
						if len(crates) > 100 {
							edit.Remove, crates = crates[:1], crates[1:]
						} else {
							crates = append(crates, testlevel.Solid(graph.Box{Min: at, Max: at.Add(testlevel.At(1, 1, 1))}))
							edit.Add = crates[len(crates)-1:]
						}
						l = testlevel.Apply(b, l, edit)
						pathBetween(&s, router.Terrain(l, rules), l, at.Sub(testlevel.At(1, 0, 0)), testlevel.RandomSpot(base, rng).Pos)
					}
				})
			}
		})
	}
}

// BenchmarkFirstPath times the first path on a level that has just been loaded.
func BenchmarkFirstPath(b *testing.B) {
	base, rng := corpusLevel(b, "aurora"), rand.New(rand.NewPCG(1, 2))
	links := make([]graph.Link, 10_000)
	for i := range links {
		links[i] = graph.Link{From: testlevel.RandomSpot(base, rng).Pos, To: testlevel.RandomSpot(base, rng).Pos, Kind: graph.Custom, TwoWay: i%2 == 0}
	}
	linked, err := base.WithLinks(links)
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name   string
		level  *graph.Level
		radius float64
	}{{"plain", base, 0}, {"radius", base, 0.6}, {"long links", route.Prepare(linked), 0}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				terrain := route.New(c.level).Terrain(c.level, route.Rules{Links: graph.AllLinks, Radius: c.radius})
				pathBetween(new(route.Searcher), terrain, c.level, testlevel.RandomSpot(base, rng).Pos, testlevel.RandomSpot(base, rng).Pos)
			}
		})
	}
}

// BenchmarkWeigh times re-weighting after the field has changed everywhere, and in one place.
func BenchmarkWeigh(b *testing.B) {
	l := corpusLevel(b, "aurora")
	terrain := route.New(l).Terrain(l, route.Rules{})
	for name, nodes := range map[string]int{"everywhere": l.NumNodes(), "nearby": 512} {
		b.Run(name, func(b *testing.B) {
			rng, field := rand.New(rand.NewPCG(1, 2)), unbounded{make(routetest.Values, l.NumNodes())}
			w := terrain.Weigh(field, nil, nil)
			b.ReportAllocs()
			for b.Loop() {
				first := rng.IntN(l.NumNodes() - nodes + 1)
				for n := range nodes {
					field.Values[first+n] = rng.Float64()
				}
				w = terrain.Weigh(field, w, []route.Span{{First: graph.NodeID(first), End: graph.NodeID(first + nodes)}})
			}
		})
	}
}

// unbounded is a field that does not look for its lowest value.
type unbounded struct{ routetest.Values }

func (unbounded) Lowest() float64 { return 0 }
