package inprocess

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// BenchmarkTick is a whole tick of the crowd scene with no transport: packing,
// ordering, snapping, reducing and publishing, with nearly every map cached.
func BenchmarkTick(b *testing.B) {
	level, err := importer.Import(testenv.Corpus(b, "detour/aurora_t128.mset.gz"), importer.Options{Spacing: 8})
	if err != nil {
		b.Fatal(err)
	}
	scene, err := os.ReadFile(testenv.Scene(b, "crowd.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	cfg, err := config.Parse("crowd.yaml", scene, level)
	if err != nil {
		b.Fatal(err)
	}
	// Shuffled agents are sent in another order than they first came in, as after much coming and going.
	for _, c := range []struct {
		agents   int
		shuffled bool
	}{{25_000, false}, {100_000, false}, {100_000, true}, {1_000_000, false}} {
		b.Run(fmt.Sprintf("agents=%d/shuffled=%t", c.agents, c.shuffled), func(b *testing.B) {
			n := c.agents
			// The same few frames are played back and forth, so that their maps are cached.
			walkers, frames := wander.New(wander.Everywhere(level), n, 1), make([][]msg.Agent, 4)
			w := New(cfg, time.Now)
			defer w.Close()
			send := func(frame int) {
				if ack, err := w.Upsert(b.Context(), frames[frame]); err != nil || ack.Accepted != n {
					b.Fatal(err, ack.Accepted)
				}
			}
			for f := range frames {
				walkers.Step(0.5)
				frames[f] = make([]msg.Agent, n)
				for i := range n {
					frames[f][i] = msg.Agent{ID: msg.AgentID(i), At: level.Up().Out(walkers.Spot(i).Pos), Faction: cfg.Factions[i%2].Name, Profile: "soldier"}
				}
				if send(f); c.shuffled {
					rand.New(rand.NewPCG(1, 1)).Shuffle(n, func(i, j int) { frames[f][i], frames[f][j] = frames[f][j], frames[f][i] })
				}
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				send([...]int{2, 1, 0, 1, 2, 3}[i%6])
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/agent")
		})
	}
}
