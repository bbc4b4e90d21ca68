//go:build unix

package world_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A cpuClock adds up the processor time of all threads, which a busy machine disturbs less than the time of day.
type cpuClock struct{ nanos float64 }

func (c *cpuClock) time(work func()) {
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	work()
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	c.nanos += float64(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// crowdScene returns the crowd scene's world file, with more lines, on a level of the corpus.
func crowdScene(b *testing.B, navmesh string, spacing float64, more string) *config.Config {
	level := testenv.Must(importer.Import(testenv.Corpus(b, navmesh), importer.Options{Spacing: spacing}))(b)
	scene := testenv.Must(os.ReadFile(testenv.Scene(b, "crowd.yaml")))(b)
	return testenv.Must(config.Parse("crowd.yaml", append(scene, more...), level))(b)
}

// A replay plays a few frames of a walking crowd back and forth, so that their maps are soon cached.
type replay struct {
	*world.World
	complete func()
	frames   [][]msg.Update
	played   int
	seq      uint64
	now      time.Time
}

func newReplay(cfg *config.Config, agents int, shuffled bool) *replay {
	const frames, batchRows = 6, 1 << 14
	empty, cores := snapshot.New(cfg), runtime.GOMAXPROCS(0)
	r := &replay{now: time.Unix(1_800_000_000, 0), frames: make([][]msg.Update, frames)}
	r.World = world.Resume(empty, empty.Head, mapcache.New(mapcache.DefaultBytes), r.now, world.Options{Workers: cores})
	pool := mapcache.NewPool(cores)
	r.complete = func() { r.Complete(pool) }
	walkers, crowd := wander.New(wander.Everywhere(cfg.Level), agents, 1), make([]msg.Agent, agents)
	for f := range r.frames {
		walkers.Step(0.5)
		for i := range crowd {
			crowd[i] = msg.Agent{ID: msg.AgentID(i), At: cfg.Level.Up().Out(walkers.Spot(i).Pos), Faction: cfg.Factions[i%2].Name, Profile: "soldier"}
		}
		if shuffled && f > 0 {
			rand.New(rand.NewPCG(1, 1)).Shuffle(agents, func(i, j int) { crowd[i], crowd[j] = crowd[j], crowd[i] })
		}
		for first := 0; first < agents; first += batchRows {
			u, _ := batch.Pack(crowd[first:min(first+batchRows, agents)], 0)
			u.Op, u.Owner = msg.OpPut, "game"
			r.frames[f] = append(r.frames[f], u)
		}
	}
	return r
}

func (r *replay) submit() {
	last := len(r.frames) - 1
	turn := r.played % (2 * last)
	frame := r.frames[min(turn, 2*last-turn)]
	for i := range frame {
		r.seq++
		frame[i].Seq, frame[i].Tick = r.seq, r.Tick()
		r.Submit(&frame[i], "", r.now)
	}
	r.played, r.now = r.played+1, r.now.Add(100*time.Millisecond)
}

func (r *replay) tick() {
	r.submit()
	r.BeginStep(r.now)
	r.complete()
	r.Finish(r.now)
}

func (r *replay) warm() {
	for range len(r.frames) {
		r.tick()
	}
	runtime.GC()
}

// BenchmarkCrowd gives the leader's CPU for an update of the crowd scene, stage by stage, with no transport.
// Shuffled agents are sent in another order than they first came in, as after much coming and going.
func BenchmarkCrowd(b *testing.B) {
	cfg := crowdScene(b, "detour/aurora_t128.mset.gz", 8, "")
	for _, agents := range []int{100_000, 500_000, 1_000_000} {
		for _, shuffled := range []bool{false, true} {
			b.Run(fmt.Sprintf("agents=%d/shuffled=%t", agents, shuffled), func(b *testing.B) {
				timeStages(b, newReplay(cfg, agents, shuffled), agents)
			})
		}
	}
}

func timeStages(b *testing.B, r *replay, agents int) {
	r.warm()
	var intake, snap, reduce cpuClock
	for b.Loop() {
		intake.time(r.submit)
		snap.time(func() { r.BeginStep(r.now) })
		reduce.time(func() { r.Finish(r.now) })
	}
	updates := float64(b.N * agents)
	b.ReportMetric(intake.nanos/updates, "intake-ns")
	b.ReportMetric(snap.nanos/updates, "snap-ns")
	b.ReportMetric(reduce.nanos/updates, "reduce-ns")
	b.ReportMetric((intake.nanos+snap.nanos+reduce.nanos)/updates, "cpu-ns/update")
}

// BenchmarkColdStart places 100,000 agents with no map cached. In a cluster the maps are the propagators' work.
func BenchmarkColdStart(b *testing.B) {
	cfg := crowdScene(b, "detour/aurora_t128.mset.gz", 8, "")
	var clock cpuClock
	for b.Loop() {
		clock.time(newReplay(cfg, 100_000, false).tick)
	}
	b.ReportMetric(clock.nanos/1e9/float64(b.N), "cpu-s")
}

const namedMaps = "maps:\n  danger: 1 + normalize(threat(enemies))\n"

// BenchmarkSmallTick is a whole tick of 30 walking agents.
func BenchmarkSmallTick(b *testing.B) {
	for _, c := range []struct{ name, navmesh, more string }{
		{"dungeon", "detour/dungeon.mset", ""}, {"dungeon with maps", "detour/dungeon.mset", namedMaps}, {"aurora", "detour/aurora_t128.mset.gz", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newReplay(crowdScene(b, c.navmesh, 0, c.more), 30, false)
			r.warm()
			b.ReportAllocs()
			var clock cpuClock
			clock.time(func() {
				for b.Loop() {
					r.tick()
				}
			})
			b.ReportMetric(clock.nanos/1000/float64(b.N), "cpu-us/tick")
		})
	}
}

// BenchmarkEmptyWorld makes a world on aurora, with its first tick.
func BenchmarkEmptyWorld(b *testing.B) {
	for name, more := range map[string]string{"plain": "", "with maps": namedMaps} {
		b.Run(name, func(b *testing.B) {
			cfg := crowdScene(b, "detour/aurora_t128.mset.gz", 8, more)
			var clock cpuClock
			b.ReportAllocs()
			clock.time(func() {
				for b.Loop() {
					emptyWorld(cfg, mapcache.New(mapcache.DefaultBytes))
				}
			})
			b.ReportMetric(clock.nanos/1000/float64(b.N), "cpu-us/world")
		})
	}
}
