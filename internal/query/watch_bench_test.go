package query_test

import (
	"math"
	"os"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// BenchmarkWatches looks at 20,000 watches among 100,000 agents that walk at 5 m/s. The index of agents is built beforehand.
func BenchmarkWatches(b *testing.B) {
	const agents, watches, ticks = 100_000, 20_000, 8
	level := testenv.Must(importer.Import(testenv.Corpus(b, "detour/aurora_t128.mset.gz"), importer.Options{Spacing: 8}))(b)
	scene := testenv.Must(os.ReadFile(testenv.Scene(b, "crowd.yaml")))(b)
	a, walkers := newArena(b, string(scene), level), wander.New(wander.Everywhere(level), agents, 1)
	crowd := make([]msg.Agent, agents)
	var frames []*snapshot.Snapshot
	for range ticks {
		for i := range crowd {
			crowd[i] = msg.Agent{ID: msg.AgentID(i), Faction: []string{"red", "blue"}[i%2], Profile: "soldier", At: level.Up().Out(walkers.Spot(i).Pos)}
		}
		a.clock = a.clock.Add(100 * time.Millisecond)
		a.put(crowd...)
		a.Snapshot().Places()
		frames = append(frames, a.Snapshot())
		walkers.Step(0.5)
	}
	for _, c := range []struct {
		name  string
		watch msg.Watch
	}{
		{"range", msg.Watch{Who: "enemies", Radius: 10}},
		{"sight", msg.Watch{Who: "enemies", Radius: 10, Visible: true}},
		{"formula", msg.Watch{Formula: "threat(enemies)", Above: 60}},
	} {
		b.Run(c.name, func(b *testing.B) {
			set := watchSet(b, a, watches, func(i int) msg.Watch {
				c.watch.Asker = agent(msg.AgentID(i * agents / watches))
				return c.watch
			})
			set.Step(frames[1], math.MaxInt, never)
			set.Step(frames[0], math.MaxInt, never)
			events, at, way := 0, 0, 1
			for b.Loop() { // to and fro
				if at += way; at == 0 || at == ticks-1 {
					way = -way
				}
				events += len(set.Step(frames[at], math.MaxInt, never))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*watches), "ns/watch")
			b.ReportMetric(float64(events)/float64(b.N), "events/tick")
			b.ReportMetric(float64(set.Members())/watches, "members/watch")
		})
	}
}
