package inprocess

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func crowdScene(b *testing.B) *config.Config {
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
	return cfg
}

func crowdAt(cfg *config.Config, walkers *wander.Walkers, agents []msg.Agent) []msg.Agent {
	walkers.Step(0.5)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: cfg.Level.Up().Out(walkers.Spot(i).Pos), Faction: cfg.Factions[i%2].Name, Profile: "soldier"}
	}
	return agents
}

// BenchmarkTick is a whole tick of the crowd scene with no transport: packing,
// ordering, snapping, reducing and publishing, with nearly every map cached.
func BenchmarkTick(b *testing.B) {
	cfg := crowdScene(b)
	// Shuffled agents are sent in another order than they first came in, as after much coming and going.
	for _, c := range []struct {
		agents   int
		shuffled bool
	}{{25_000, false}, {100_000, false}, {100_000, true}, {1_000_000, false}} {
		b.Run(fmt.Sprintf("agents=%d/shuffled=%t", c.agents, c.shuffled), func(b *testing.B) {
			n := c.agents
			// The same few frames are played back and forth, so that their maps are cached.
			walkers, frames := wander.New(wander.Everywhere(cfg.Level), n, 1), make([][]msg.Agent, 4)
			w := New(cfg, time.Now)
			defer w.Close()
			send := func(frame int) {
				if ack, err := w.Upsert(b.Context(), frames[frame]); err != nil || ack.Accepted != n {
					b.Fatal(err, ack.Accepted)
				}
			}
			for f := range frames {
				frames[f] = crowdAt(cfg, walkers, make([]msg.Agent, n))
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

// BenchmarkChanges is a tick in which 100,000 agents walk on and five crates come or go, among others
// that stand. It includes the maps that this takes, which in a cluster are the propagators' work.
func BenchmarkChanges(b *testing.B) {
	const agents, changes = 100_000, 5
	cfg := crowdScene(b)
	for _, standing := range []int{200, 4000} {
		b.Run(fmt.Sprintf("standing=%d", standing), func(b *testing.B) {
			w, rng := New(cfg, time.Now), rand.New(rand.NewPCG(1, 1))
			defer w.Close()
			crates := make([]msg.ObstacleChange, standing)
			place := func(i int) msg.ObstacleChange {
				at := testlevel.RandomSpot(cfg.Level, rng).Pos
				return msg.ObstacleChange{Name: fmt.Sprint("crate", i), Min: &msg.Point{at.X, at.Y, at.Z}, Max: &msg.Point{at.X + 1.5, at.Y + 2, at.Z + 1.5}}
			}
			for i := range crates {
				crates[i] = place(i)
			}
			testenv.Must(w.SetObstacles(b.Context(), crates))(b)
			walkers, crowd, made := wander.New(wander.Everywhere(cfg.Level), agents, 1), make([]msg.Agent, agents), 0
			tick := func() {
				u := msg.Update{Op: msg.OpObstacles, Owner: owner, Seq: w.seq + 1, Tick: w.world.Tick()}
				for range changes {
					if made++; made%2 == 0 {
						u.Obstacles = append(u.Obstacles, place(standing+made/2))
					} else {
						u.Obstacles = append(u.Obstacles, msg.ObstacleChange{Name: fmt.Sprint("crate", made/2), Remove: true})
					}
				}
				w.seq++
				w.world.Submit(&u, "", time.Now())
				testenv.Must(w.Upsert(b.Context(), crowd))(b)
			}
			for range 60 { // until the crowd has covered most of the level
				crowdAt(cfg, walkers, crowd)
				tick()
			}
			w.cache.TakeMisses()
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				crowdAt(cfg, walkers, crowd)
				b.StartTimer()
				tick()
			}
			b.ReportMetric(float64(w.cache.TakeMisses())/float64(b.N), "maps/op")
			b.ReportMetric(float64(w.cache.Bytes()>>20), "cache-MB")
		})
	}
}
