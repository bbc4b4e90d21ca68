package local

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/config"
	"github.com/kehai-mesh/kehai/internal/crowd"
	"github.com/kehai-mesh/kehai/internal/importer"
	"github.com/kehai-mesh/kehai/internal/testenv"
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
	for _, n := range []int{25_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(n, " agents"), func(b *testing.B) {
			// The same few frames are played back and forth, so that their maps are cached.
			walkers, frames := crowd.New(crowd.Everywhere(level), n, 1), make([][]msg.Agent, 4)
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
				send(f)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				send([...]int{2, 1, 0, 1, 2, 3}[i%6])
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/agent")
		})
	}
}
