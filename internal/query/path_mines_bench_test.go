package query_test

import (
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// BenchmarkPathAmongShortRanges finds the paths scene's paths by a route, among agents spread at random.
func BenchmarkPathAmongShortRanges(b *testing.B) {
	level := testenv.Must(importer.Import(testenv.Corpus(b, "detour/aurora_t128.mset.gz"), importer.Options{Spacing: 8}))(b)
	for _, scene := range []struct {
		name, emission string
		agents         int
	}{
		{"no mines", "range: 0.5, curve: flat", 0}, {"1000 mines", "range: 0.5, curve: flat", 1000},
		{"1000 brutes", "range: 3", 1000}, {"1000 soldiers", "range: 15", 1000}, {"50000 soldiers", "range: 15", 50_000},
	} {
		b.Run(scene.name, func(b *testing.B) {
			a := newArena(b, "world: w\nfactions: {blue: {}}\nroutes: {careful: {avoid: 9 * threat(all)}}\nprofiles: {p: {threat: {"+scene.emission+"}}}", level)
			rng, agents := rand.New(rand.NewPCG(1, 1)), make([]msg.Agent, scene.agents)
			for i := range agents {
				agents[i] = msg.Agent{ID: msg.AgentID(i + 1), Faction: "blue", Profile: "p", At: level.Up().Out(testlevel.RandomSpot(level, rng).Pos)}
			}
			a.put(agents...)
			for _, set := range [][2]string{{"far", "queries.csv"}, {"near", "near.queries.csv"}} {
				rows := testenv.Must(csvfile.Queries(testenv.Corpus(b, "detour/aurora_t128."+set[1]), nil))(b)
				b.Run(set[0], func(b *testing.B) {
					ask := func(row *csvfile.Query) { a.onePath(msg.PathQuery{From: &row.From, To: row.To, Route: "careful"}) }
					ask(&rows[0])
					for i := 0; b.Loop(); i++ {
						ask(&rows[i%len(rows)])
					}
				})
			}
		})
	}
}
