package crowd_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/nav/crowd/crowdtest"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// sound fails a test whose run broke a rule that always holds.
func sound(t *testing.T, r *crowdtest.Run) {
	t.Helper()
	if r.Leaps > 0 || r.OffMesh > 0 || r.Overlap() > 0.01 {
		t.Errorf("%d leaps, %d steps off the mesh, overlap %.4f", r.Leaps, r.OffMesh, r.Overlap())
	}
}

// bench/crowd plays twenty seeds.
func TestScenes(t *testing.T) {
	for _, s := range crowdtest.Scenes {
		t.Run(s.Name, func(t *testing.T) {
			if testing.Short() && s.Name != "two-way" {
				t.Skip("one scene is enough")
			}
			level := testenv.Must(s.Level())(t)
			r, movers := s.Play(level, 1, nil), len(s.Trips(1))
			if sound(t, r); len(r.Trips) < movers || r.TimeFor(0.95, movers) > s.Limit {
				t.Errorf("%d of %d arrived, and 95%% took %.1f s of %.1f", len(r.Trips), movers, r.TimeFor(0.95, movers), s.Limit)
			}
			if r.Events[crowd.Squeezed] == 0 && r.Closest < 0.8-1e-6 {
				t.Errorf("two came within %.3f of touching, and nobody said so", r.Closest)
			}
		})
	}
}

func soak(t *testing.T, l *graph.Level, movers int, seconds float64) {
	s := crowdtest.NewSoak(l, movers, 1)
	for s.Seconds() < seconds {
		s.Step()
	}
	t.Logf("%d mover-steps overlap, %d of them in the air", s.Overlaps, s.InAir)
	if s.InAir > s.MoverSteps/100 {
		t.Error("too many overlap in the air")
	}
	s.Overlaps -= s.InAir
	if sound(t, s.Run); s.LongestWait >= 60 || len(s.Trips) < movers {
		t.Errorf("%d trips were made, and one mover waited %.1f s", len(s.Trips), s.LongestWait)
	}
}

// bench/crowd runs these for ten minutes.
func TestRealLevels(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for _, name := range []string{"dungeon", "nav_test"} {
		t.Run(name, func(t *testing.T) {
			options := importer.Options{Geometry: testenv.Corpus(t, "levels/"+name+".obj"), Links: &importer.LinkOptions{}}
			soak(t, testenv.Must(importer.Import(testenv.Corpus(t, "detour/"+name+".mset"), options))(t), 300, 120)
		})
	}
}

func linkedLevel(tb testing.TB, seed uint64) *graph.Level {
	l := tl.BuildMesh(tb, 4, tl.Realistic(seed))
	return testenv.Must(links.Generate(l, links.Defaults(l)))(tb)
}

func TestMadeUpLevels(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	t.Run("maze", func(t *testing.T) { soak(t, tl.BuildMesh(t, 4, tl.Maze(1, 6, 6)), 60, 120) })
	t.Run("hills", func(t *testing.T) { soak(t, linkedLevel(t, 1), 150, 60) })
	t.Run("holes", func(t *testing.T) { soak(t, tl.BuildMesh(t, 4, tl.Random(3)), 100, 60) })
}

func TestTakingTurnsWhereTwoCannotPass(t *testing.T) {
	rooms := []graph.Polygon{tl.Rect(0, 20, 0, 20, 0), tl.Rect(30, 50, 0, 20, 0)}
	for name, passage := range map[string][]graph.Polygon{
		"door":     {tl.Rect(20, 24.8, 0, 20, 0), tl.Rect(24.8, 25.2, 9.9, 10.1, 0), tl.Rect(25.2, 30, 0, 20, 0)},
		"corridor": {tl.Rect(20, 30, 9.9, 10.1, 0)},
		"bends":    {tl.Rect(20, 25, 8, 8.3, 0), tl.Rect(25, 25.3, 8, 12.3, 0), tl.Rect(25.3, 30, 12, 12.3, 0)},
	} {
		t.Run(name, func(t *testing.T) {
			r := crowdtest.NewRun(tl.Build(t, 4, slices.Concat(rooms, passage)...))
			r.Leave = 1
			for i := range 20 {
				x, z := float64(i%4)*1.2, 7+float64(i/4)*1.2
				r.Send(r.Add(at(10+x, z), crowdtest.Body), at(42+x, z))
				r.Send(r.Add(at(36+x, z), crowdtest.Body), at(2+x, z))
			}
			for len(r.Movers) > 0 && r.Seconds() < 120 {
				r.Step()
			}
			if len(r.Movers) > 0 || r.Leaps+r.OffMesh > 0 || r.Overlap() > 0.02 || r.Events[crowd.Squeezed] > 0 && name != "bends" {
				t.Errorf("%d are left after %.0f s, and %d squeezed through", len(r.Movers), r.Seconds(), r.Events[crowd.Squeezed])
			}
		})
	}
}

// Bodies of all sizes, others and obstacles come and go, in two crowds that differ in their slots and workers.
func TestResultsDependOnNeitherWorkersNorSlots(t *testing.T) {
	base, steps := linkedLevel(t, 2), 80
	if testing.Short() {
		steps = 20
	}
	play := func(workers int, scramble bool) (trace []string) {
		r, rng := crowdtest.NewRun(base), rand.New(rand.NewPCG(1, 2))
		if r.Workers = workers; scramble {
			var slots []crowd.Slot
			for id := range uint64(1500) {
				slots = append(slots, r.Crowd.Add(1e6+id, tl.Snap(t, base, 1, 0, 1), crowdtest.Body))
			}
			for _, i := range rand.New(rand.NewPCG(3, 4)).Perm(len(slots)) {
				r.Crowd.Remove(slots[i])
			}
		}
		for range 1100 {
			body := crowd.Body{Radius: 0.2 + rng.Float64()*0.3, Speed: 1 + rng.Float64()*6, Acceleration: 8}
			if rng.IntN(100) == 0 {
				body.Radius = 2
			}
			r.Send(r.Add(tl.RandomSpot(base, rng).Pos, body), tl.RandomSpot(base, rng).Pos)
		}
		for step := range steps {
			r.Others = []crowd.Other{{Pos: at(float64(step)*0.2, 20), Radius: 0.5}}
			if step%20 == 10 {
				r.SetLevel(tl.Apply(t, base, graph.Edit{Add: []graph.Solid{tl.RandomSolid(base, rng)}}))
			}
			r.Step()
		}
		for _, m := range r.Movers {
			trace = append(trace, fmt.Sprint(m.ID, m.At, *r.Crowd.Pose(m.Slot), m.Events))
		}
		return trace
	}
	want, got := play(1, false), play(4, true)
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("got %s, want %s", got[i], want[i])
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	scene := crowdtest.Scenes[3]
	r := crowdtest.NewRun(testenv.Must(scene.Level())(t))
	for _, trip := range scene.Trips(1) {
		r.Send(r.Add(trip.From, crowdtest.Body), trip.To)
	}
	r.Run(10)
	others := []crowd.Other{{Pos: at(25, 20), Radius: 0.5}}
	if n := testing.AllocsPerRun(50, func() { r.Crowd.Step(0.1, others, 1) }); n > 0 {
		t.Errorf("%v allocations a step", n)
	}
}

// BenchmarkStep has bodies cross an open floor at random, with some square metres for each.
func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name    string
		movers  int
		side    float64
		resting bool
	}{{"dense", 5000, 120, false}, {"sparse", 5000, 1200, false}, {"sparse", 100_000, 1400, false}, {"resting", 100_000, 1400, true}} {
		b.Run(fmt.Sprint(c.name, "/", c.movers), func(b *testing.B) {
			l, rng := tl.Build(b, 8, tl.Rect(0, c.side, 0, c.side, 0)), rand.New(rand.NewPCG(1, 2))
			bodies := crowd.New(l)
			anywhere := func() graph.Vec { return at(rng.Float64()*c.side, rng.Float64()*c.side) }
			send := func(s crowd.Slot) {
				bodies.Follow(s, crowd.Path{Points: []graph.Vec{bodies.Spot(s).Pos, anywhere()}})
			}
			for id := range uint64(c.movers) {
				p := anywhere()
				if s := bodies.Add(id, tl.Snap(b, l, p.X, 0, p.Z), crowdtest.Body); !c.resting || id == 0 {
					send(s)
				}
			}
			for range 10 {
				bodies.Step(0.1, nil, 1)
			}
			for b.Loop() {
				_, events := bodies.Step(0.1, nil, 1)
				for _, e := range events {
					if e.Kind == crowd.Arrived {
						send(e.Slot)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.movers), "ns/mover")
		})
	}
}

func BenchmarkScenes(b *testing.B) {
	for _, s := range crowdtest.Scenes {
		b.Run(s.Name, func(b *testing.B) {
			level, start := testenv.Must(s.Level())(b), time.Now()
			var nanos, steps float64
			for b.Loop() {
				r := crowdtest.NewRun(level)
				r.Clock = func() float64 { return float64(time.Since(start)) }
				r.Play(s.Trips(1), crowdtest.SceneSteps, nil)
				nanos, steps = nanos+r.Clocked, steps+float64(r.MoverSteps)
			}
			b.ReportMetric(nanos/steps, "ns/mover")
		})
	}
}
