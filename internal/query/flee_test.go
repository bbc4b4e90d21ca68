package query_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	flee       = "invert(normalize(threat(enemies))) * interest(20)"
	fleeRadius = 20
	fleeing    = 1000 // agents that ask, in batches of fleeBatch
	fleeBatch  = 50
)

// BenchmarkFlee compares a flee query, in the crowd scene, with the walking
// search that it has to make. It varies the number of agents, and then the size
// of an open level. Each figure is the sum of every batch's fastest time.
func BenchmarkFlee(b *testing.B) {
	scene, err := os.ReadFile(testenv.Scene(b, "crowd.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	mesh, err := formats.Read(testenv.Corpus(b, "detour/aurora_t128.mset.gz"), formats.Options{})
	if err != nil {
		b.Fatal(err)
	}
	aurora := testlevel.BuildMesh(b, 8, mesh)
	for _, agents := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("aurora/agents=", agents), func(b *testing.B) { benchmarkFlee(b, string(scene), aurora, agents, math.Inf(1)) })
	}
	for _, c := range []struct{ side, askers float64 }{{800, 800}, {3200, 800}, {3200, 3200}} {
		b.Run(fmt.Sprint("open/side=", c.side, "/askers=", c.askers), func(b *testing.B) {
			l := testlevel.Build(b, 8, testlevel.Rect(0, c.side, 0, c.side, 0))
			benchmarkFlee(b, string(scene), l, int(c.side*c.side/100), c.askers)
		})
	}
}

// benchmarkFlee takes its askers from a square of that side at the origin.
func benchmarkFlee(b *testing.B, scene string, l *graph.Level, count int, side float64) {
	a, rng, box := newArena(b, scene, l), rand.New(rand.NewPCG(1, 1)), l.Bounds()
	var agents []msg.Agent
	var starts []graph.Spot
	var qs []msg.BestQuery
	for len(agents) < count {
		// Points that fall on the mesh are spread evenly by area.
		p := testlevel.At(box.Min.X+rng.Float64()*(box.Max.X-box.Min.X), box.Min.Y, box.Min.Z+rng.Float64()*(box.Max.Z-box.Min.Z))
		if at, ok := l.Snap(p, graph.Reach{Side: 0.01, Vertical: box.Max.Y - box.Min.Y + 1}); ok {
			id := msg.AgentID(len(agents))
			agents = append(agents, msg.Agent{ID: id, Faction: []string{"red", "blue"}[id%2], Profile: "soldier", At: l.Up().Out(at.Pos)})
			if len(qs) < fleeing && max(p.X, p.Z) < side {
				starts, qs = append(starts, at), append(qs, msg.BestQuery{Asker: agent(id), Formula: flee, Radius: fleeRadius})
			}
		}
	}
	a.put(agents...)
	answerer, s, walker := query.New(query.Options{Workers: 1}), a.Snapshot(), influence.NewWalker(l)

	walks, flees := slices.Repeat([]time.Duration{time.Hour}, fleeing/fleeBatch), slices.Repeat([]time.Duration{time.Hour}, fleeing/fleeBatch)
	for b.Loop() {
		for i := range walks {
			began := time.Now()
			for _, start := range starts[i*fleeBatch:][:fleeBatch] {
				walker.Walk(start, fleeRadius, influence.Filter{})
			}
			walks[i] = min(walks[i], time.Since(began))
		}
		for i := range flees {
			began := time.Now()
			answers := answerer.Best(b.Context(), s, a.clock, qs[i*fleeBatch:][:fleeBatch])
			flees[i] = min(flees[i], time.Since(began))
			if j := slices.IndexFunc(answers, func(a msg.BestAnswer) bool { return a.Error != nil }); j >= 0 {
				b.Fatal(answers[j].Error)
			}
		}
	}
	each := func(batches []time.Duration) (nanoseconds float64) {
		for _, d := range batches {
			nanoseconds += float64(d) / fleeing
		}
		return nanoseconds
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each(walks), "ns/walk")
	b.ReportMetric(each(flees), "ns/flee")
	b.ReportMetric(each(flees)/each(walks), "flee/walk")
}
