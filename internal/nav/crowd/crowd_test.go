package crowd_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/nav/crowd/crowdtest"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

var person = crowd.Body{Radius: 0.5, Speed: 3.5, Acceleration: 8}

func at(x, z float64) graph.Vec { return graph.Vec{X: x, Z: z} }

func box(x0, x1, z0, z1 float64) graph.Box {
	return graph.Box{Min: tl.At(x0, -1, z0), Max: tl.At(x1, 3, z1)}
}

func on(t *testing.T, floors ...graph.Polygon) *crowdtest.Run {
	return crowdtest.NewRun(tl.Build(t, 4, floors...))
}

func send(r *crowdtest.Run, from, to graph.Vec, b crowd.Body) *crowdtest.Mover {
	m := r.Add(from, b)
	r.Send(m, to)
	return m
}

func arrived(t *testing.T, movers ...*crowdtest.Mover) {
	t.Helper()
	for _, m := range movers {
		if m.Events[crowd.Arrived] != 1 || m.At.Dist(m.Goal) > 0.01 {
			t.Errorf("mover %d is at %.2f, for %.2f, with events %v", m.ID, m.At, m.Goal, m.Events)
		}
	}
}

// still fails the test if anything moves or happens in the next seconds.
func still(t *testing.T, r *crowdtest.Run) {
	t.Helper()
	for range 20 {
		if moved, events := r.Crowd.Step(0.1, r.Others, 1); len(moved)+len(events) > 0 {
			t.Fatalf("%d moved, with events %v", len(moved), events)
		}
	}
}

func closest(r *crowdtest.Run) float64 {
	least := math.Inf(1)
	for i, a := range r.Movers {
		for _, b := range r.Movers[:i] {
			least = min(least, a.At.Dist(b.At))
		}
	}
	return least
}

func TestAloneItKeepsToItsPathAndItsAcceleration(t *testing.T) {
	r := on(t, tl.Rect(0, 10, 0, 2, 0), tl.Ramp(10, 20, 0, 2, 0, 4), tl.Rect(20, 22, 0, 12, 4))
	m := send(r, at(1, 1), tl.At(21, 4, 11), person)
	for speed := 0.0; r.Seconds() < 11; {
		r.Step()
		v := r.Crowd.Pose(m.Slot).Velocity.XZ()
		if v.Len() > min(speed+0.8, 3.5)+1e-9 && m.At.DistXZ(at(20, 2)) > 0.7 {
			t.Fatalf("it went from %.2f to %.2f m/s at %.2f", speed, v.Len(), m.At)
		}
		speed = v.Len()
	}
	arrived(t, m)
	sound(t, r)
	still(t, r)
	if facing := r.Crowd.Pose(m.Slot).Bearing; math.Abs(facing-90) > 8 {
		t.Errorf("it faces %.2f", facing)
	}
}

func TestTwoSwap(t *testing.T) {
	r, slow := on(t, tl.Rect(0, 20, 0, 10, 0)), crowd.Body{Radius: 0.5, Speed: 2, Acceleration: 8}
	a, b := send(r, at(2, 5), at(18, 5), slow), send(r, at(18, 5), at(2, 5), slow)
	r.Run(10)
	if arrived(t, a, b); r.Closest < 0.999 {
		t.Errorf("they came within %.3f", r.Closest)
	}
}

func TestFiveEachWayInACorridor(t *testing.T) {
	for _, width := range []float64{1.5, 0.9} {
		r := on(t, tl.Rect(0, 20, 0, width, 0))
		for i := range 5 {
			x := 0.5 + 1.2*float64(i)
			send(r, at(x, width/2), at(x+14, width/2), person)
			send(r, at(20-x, width/2), at(6-x, width/2), person)
		}
		r.Run(60)
		if r.Events[crowd.Arrived] != 10 || r.OffMesh > 0 {
			t.Errorf("width %g: %d arrived, with %d steps off the mesh", width, r.Events[crowd.Arrived], r.OffMesh)
		}
	}
}

func TestFastRoundACorner(t *testing.T) {
	for _, acceleration := range []float64{8, 1e4} {
		r := on(t, tl.Rect(0, 10, 0, 2, 0), tl.Rect(8, 10, 2, 10, 0))
		m := send(r, at(1, 1), at(9, 9), crowd.Body{Radius: 0.5, Speed: 50, Acceleration: acceleration})
		for range 40 {
			from := m.At
			if r.Step(); m.At.X < from.X || m.At.Z < from.Z {
				t.Fatalf("it turned back from %.2f to %.2f", from, m.At)
			}
		}
		arrived(t, m)
		sound(t, r)
	}
}

func TestStoreysDoNotMeet(t *testing.T) {
	r := on(t, tl.Rect(0, 20, 0, 10, 0), tl.Rect(0, 20, 0, 10, 3))
	a, b := send(r, at(2, 5), at(18, 5), person), send(r, tl.At(18, 3, 5), tl.At(2, 3, 5), person)
	for range 60 {
		if r.Step(); a.At.Z != 5 || b.At.Z != 5 {
			t.Fatalf("they swerved to %v and %v", a.At, b.At)
		}
	}
	arrived(t, a, b)
}

func TestAHeapSpreads(t *testing.T) {
	for _, c := range []struct{ movers, seconds int }{{10, 3}, {300, 30}} {
		r := on(t, tl.Rect(0, 60, 0, 60, 0))
		for range c.movers {
			r.Add(at(30, 30), person)
		}
		if r.Run(float64(c.seconds)); !(closest(r) >= 0.95) || r.Leaps > 0 {
			t.Errorf("%d movers: two are %.3f apart, after %d leaps", c.movers, closest(r), r.Leaps)
		}
		r.Run(2)
		still(t, r)
	}
}

// Fifty of these bodies, packed as tightly as can be, reach 3.6 m from their middle.
func TestManyComeToRestRoundOnePoint(t *testing.T) {
	for _, c := range []struct {
		movers, abreast int
		goal            graph.Vec
		within, off     float64 // of the furthest, and of their middle
	}{
		{2, 2, at(40, 20), 1.2, 0.6}, {7, 1, at(40, 20), 2.2, 1}, {50, 10, at(40, 20), 5, 0.5}, {50, 2, at(40, 20), 5, 0.5}, {50, 7, at(40, 30), 5, 0.5},
		{50, 10, at(40, 0), 7.5, 3}, {50, 10, at(60, 40), 10, 5.5}, // by a wall, and in a corner
		{200, 10, at(40, 20), 9.5, 1},
	} {
		if testing.Short() && c.movers > 50 {
			continue
		}
		r := on(t, tl.Rect(0, 60, 0, 40, 0))
		for i := range c.movers {
			send(r, at(2+1.3*float64(i/c.abreast), 14+1.3*float64(i%c.abreast)), c.goal, person)
		}
		for r.Events[crowd.Arrived] < c.movers && r.Seconds() < 60 {
			r.Step()
		}
		r.Run(5)
		still(t, r)
		furthest, middle := 0.0, graph.Vec{}
		for _, m := range r.Movers {
			furthest, middle = max(furthest, m.At.Dist(m.Goal)), middle.Add(m.At.Scale(1/float64(c.movers)))
		}
		if r.Events[crowd.Arrived] != c.movers || r.Events[crowd.Blocked] > 0 || furthest > c.within || middle.Dist(c.goal) > c.off || closest(r) < 0.95 {
			t.Errorf("%+v: the furthest is %.1f off and the middle %.1f; two are %.3f apart; events %v", c, furthest, middle.Dist(c.goal), closest(r), r.Events)
		}
	}
}

func TestChasersKeepPaceAndThenRest(t *testing.T) {
	r := on(t, tl.Rect(0, 80, 0, 40, 0))
	for i := range 12 {
		r.Add(at(2+1.3*float64(i%3), 18+1.3*float64(i/3)), person)
	}
	target := crowd.Other{Pos: at(12, 20), Velocity: geom.Vec2{X: 2}, Radius: 0.5}
	for step := range 350 {
		if step == 200 {
			target.Velocity = geom.Vec2{}
			if n := r.Events[crowd.Arrived]; n > 0 {
				t.Errorf("%d arrivals at a target that moves", n)
			}
		}
		target.Pos = target.Pos.Add(target.Velocity.At(0).Scale(0.1))
		r.Others = []crowd.Other{target}
		for _, m := range r.Movers {
			if m.Goal = target.Pos; !r.Crowd.Chase(m.Slot, target.Pos, 2) {
				t.Fatalf("step %d: mover %d cannot chase from %.2f", step, m.ID, m.At)
			}
		}
		before := r.Movers[0].At
		if r.Step(); step > 320 && r.Movers[0].At != before {
			t.Fatalf("step %d: it still moves", step)
		}
	}
	still(t, r)
	for _, m := range r.Movers {
		if d := m.At.Dist(target.Pos); d < 0.98 || d > 3.2 || r.Crowd.State(m.Slot) != crowd.Resting {
			t.Errorf("mover %d is %.2f from the target", m.ID, d)
		}
	}
	if closest(r) < 0.95 {
		t.Errorf("two are %.3f apart", closest(r))
	}
}

func TestChaseNeedsClearGround(t *testing.T) {
	r := on(t, tl.Rect(0, 10, 0, 10, 0), tl.Rect(12, 100, 0, 10, 0), tl.Rect(0, 10, 0, 10, 4))
	m := r.Add(at(2, 5), person)
	for _, goal := range []graph.Vec{at(14, 5), tl.At(8, 4, 5), at(90, 5), at(math.NaN(), 5)} {
		if r.Crowd.Chase(m.Slot, goal, 1) || r.Crowd.State(m.Slot) != crowd.Resting {
			t.Errorf("it chases %v", goal)
		}
	}
}

func TestANewPathAtEveryStepRestartsNothing(t *testing.T) {
	floors := []graph.Polygon{tl.Rect(0, 30, 0, 6, 4), tl.Ramp(30, 40, 0, 6, 4, 0), tl.Rect(40, 46, 0, 14, 0), tl.Rect(0, 40, 8, 14, 0), tl.Rect(0, 28, 0, 8, 0)}
	var seconds [2]float64
	for again := range seconds {
		r := on(t, floors...)
		r.Leave = 1
		var stale []crowd.Path
		for i := range 20 {
			m := send(r, tl.At(2+1.2*float64(i%5), 4, 1+1.2*float64(i/5)), at(4, 3), person)
			stale = append(stale, r.PathTo(m, m.Goal))
		}
		for len(r.Movers) > 0 && r.Seconds() < 60 {
			for _, m := range r.Movers[:again*len(r.Movers)] {
				r.Crowd.Follow(m.Slot, stale[m.ID-1])
			}
			r.Step()
		}
		sound(t, r)
		seconds[again] = r.Seconds()
	}
	if seconds[0] >= 50 || seconds[1] > 1.2*seconds[0] {
		t.Errorf("they took %.1f s, and %.1f s when given their first paths again and again", seconds[0], seconds[1])
	}
}

func TestTheFastOvertakeAndTheIdleMakeWay(t *testing.T) {
	r := on(t, tl.Rect(0, 60, 0, 3, 0))
	send(r, at(6, 1.5), at(50, 1.5), crowd.Body{Radius: 0.5, Speed: 0.5, Acceleration: 8})
	for i := range 8 {
		r.Add(at(30+float64(i/4), float64(i%4)), person)
	}
	fast := send(r, at(1, 1.5), at(55, 1.5), person)
	r.Run(21)
	arrived(t, fast)
	sound(t, r)
}

func TestOthersAreGoneRoundAndNeverThrough(t *testing.T) {
	r := on(t, tl.Rect(0, 30, 0, 20, 0))
	for z := 8.0; z <= 12; z++ {
		r.Others = append(r.Others, crowd.Other{Pos: at(15, z), Radius: 0.5})
	}
	r.Others = append(r.Others, crowd.Other{Pos: at(math.NaN(), 3), Radius: 1}, crowd.Other{Pos: at(5, 10), Radius: math.Inf(1)})
	m := send(r, at(2, 10.4), at(28, 10.4), person)
	for range 130 {
		r.Step()
		if slices.ContainsFunc(r.Others, func(o crowd.Other) bool { return o.Radius < 1 && o.Pos.Dist(m.At) < 0.999 }) {
			t.Fatalf("it is in one at %.2f", m.At)
		}
	}
	arrived(t, m)
}

func TestOthersByAWallAreGoneRoundOnTheOpenSide(t *testing.T) {
	for _, z := range []float64{0.1, 0.4, 0.8} {
		r := on(t, tl.Rect(0, 30, 0, 6, 0))
		r.Others = []crowd.Other{{Pos: at(15, z), Radius: 0.5}, {Pos: at(14.6, z+1), Radius: 0.5}}
		m := send(r, at(2, 0), at(28, 0), person)
		r.Run(15)
		arrived(t, m)
	}
}

func TestAPocketOfOthersIsLeft(t *testing.T) {
	for _, speed := range []float64{1.5, 3.5, 7} {
		r := on(t, tl.Rect(0, 50, 0, 40, 0))
		for i := range 8 {
			along := float64(i)
			for _, p := range []graph.Vec{at(25, 16.5+along), at(24-along, 16), at(24-along, 24)} {
				r.Others = append(r.Others, crowd.Other{Pos: p, Radius: 0.5})
			}
		}
		m := send(r, at(2, 20.2), at(45, 20), crowd.Body{Radius: 0.5, Speed: speed, Acceleration: 8})
		r.Run(30 + 80/speed)
		arrived(t, m)
	}
}

// Rocks lie at random, often touching, but never wall off the level.
func TestNobodyStaysAmongOthers(t *testing.T) {
	l := tl.Build(t, 4, tl.Rect(0, 20, 0, 16, 0), tl.Rect(20, 40, 4, 16, 0), tl.Rect(26, 40, 16, 30, 0))
	for seed := range testenv.Seeds(40) {
		r, rng := crowdtest.NewRun(l), rand.New(rand.NewPCG(seed, 3))
		for range 6 {
			p, radius := tl.RandomSpot(l, rng).Pos, 0.3+0.5*rng.Float64()
			for range 4 {
				if p = p.Add(at(rng.Float64()-0.5, rng.Float64()-0.5).Scale(2)); p.X > 8 && p.Z < 22 && math.Abs(p.Z-10) > 1.5 && math.Abs(p.X-33) > 1.5 {
					r.Others = append(r.Others, crowd.Other{Pos: p, Radius: radius})
				}
			}
		}
		r.Leave = 1
		for i := range 4 {
			body := crowd.Body{Radius: 0.2 + 0.3*rng.Float64(), Speed: 2 + 4*rng.Float64(), Acceleration: 8}
			ends := [2]graph.Vec{at(1+float64(i), 16*rng.Float64()), at(26+14*rng.Float64(), 26+float64(i))}
			send(r, ends[i%2], ends[1-i%2], body)
		}
		for len(r.Movers) > 0 && r.Seconds() < 90 {
			r.Step()
		}
		for _, m := range r.Movers {
			t.Errorf("seed %d: mover %d is still at %.2f, with events %v", seed, m.ID, m.At, m.Events)
		}
	}
}

func TestALinkIsTakenBesideOthersOnItsEnds(t *testing.T) {
	r := crowdtest.NewRun(ledges(t))
	r.Others = []crowd.Other{{Pos: tl.At(9.9, 3, 5), Radius: 1}, {Pos: at(11.5, 5), Radius: 1}}
	m := send(r, tl.At(2, 3, 5), at(20, 5), crowd.Body{Radius: 0.2, Speed: 3.5, Acceleration: 8})
	r.Run(15)
	arrived(t, m)
}

func TestStairsAreNotLeapt(t *testing.T) {
	mesh := &graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, 4, 0, 2, 0), tl.Ramp(4, 4.5, 0, 2, 0, 1), tl.Rect(4.5, 6, 0, 2, 1), tl.Rect(6, 9, 0, 2, 1.4), tl.Rect(7, 9, 2, 5, 1.8)}}
	for _, speed := range []float64{0.5, 1.5, 6} {
		r := crowdtest.NewRun(tl.BuildMesh(t, 4, mesh))
		m := send(r, at(1, 1), tl.At(7.5, 1.8, 4), crowd.Body{Radius: 0.5, Speed: speed, Acceleration: 8})
		r.Run(3 + 12/speed)
		arrived(t, m)
		r.Send(m, at(1, 1))
		if r.Run(3 + 12/speed); r.Leaps > 0 || m.At.Dist(m.Goal) > 0.01 {
			t.Errorf("at %v m/s it ends at %.2f, after %d leaps", speed, m.At, r.Leaps)
		}
	}
}

func TestBlockedByAnOtherInADoor(t *testing.T) {
	r := on(t, tl.Rect(0, 10, 0, 10, 0), tl.Rect(10, 12, 4.8, 5.2, 0), tl.Rect(12, 30, 0, 10, 0))
	r.Others = []crowd.Other{{Pos: at(10.5, 5), Radius: 0.5}}
	for i := range 6 {
		send(r, at(2, 2+1.2*float64(i)), at(25, 2+1.2*float64(i)), person)
	}
	r.Run(90)
	if r.Events[crowd.Blocked]-r.Events[crowd.Unblocked] != 6 || r.Events[crowd.Squeezed] > 0 || r.Events[crowd.WantsPath] > 3 {
		t.Errorf("events: %v", r.Events)
	}
	r.Others = nil
	r.Run(15)
	if arrived(t, r.Movers...); r.Events[crowd.Blocked] != r.Events[crowd.Unblocked] {
		t.Errorf("events: %v", r.Events)
	}
}

func TestOneAtRestMakesWayForAnOther(t *testing.T) {
	r := on(t, tl.Rect(0, 30, 0, 20, 0))
	m := r.Add(at(15, 10), person)
	for step := range 100 {
		o := crowd.Other{Pos: at(5+0.2*float64(step), 10), Velocity: geom.Vec2{X: 2}, Radius: 0.5}
		r.Others = []crowd.Other{o}
		if r.Step(); m.At.Dist(o.Pos) < 0.9 || m.At.Dist(at(15, 10)) > 2.5 {
			t.Fatalf("it is at %.2f, and the other at %.2f", m.At, o.Pos)
		}
	}
}

func TestOneThatMadeWayGoesBackToItsPost(t *testing.T) {
	r := on(t, tl.Rect(0, 30, 0, 0.9, 0), tl.Rect(14, 17, 0.9, 3, 0))
	guard := send(r, at(15, 2), at(15, 0.45), person)
	r.Run(2)
	passer := send(r, at(2, 0.4), at(28, 0.4), person)
	r.Run(15)
	arrived(t, guard, passer)
	still(t, r)
}

func TestSqueezingIsTheLastResortAndIsTold(t *testing.T) {
	r := on(t, tl.Rect(0, 10, 0, 0.2, 0))
	for x := 5.0; x <= 10; x++ {
		r.Add(at(x, 0.1), person)
	}
	send(r, at(1, 0.1), at(10, 0.1), person)
	for r.Events[crowd.Squeezed] == 0 && r.Seconds() < 40 {
		if r.Step(); r.Closest < 0.799 {
			t.Fatalf("they overlap unannounced after %.1f s", r.Seconds())
		}
	}
	if r.Run(30); r.Events[crowd.Squeezed] == 0 || r.Events[crowd.Arrived] != 1 {
		t.Errorf("events: %v", r.Events)
	}
}

func TestAForcedMove(t *testing.T) {
	r := on(t, tl.Rect(0, 40, 0, 4, 0), tl.Rect(36, 40, 4, 8, 0), tl.Rect(0, 40, 8, 12, 0))
	m := send(r, at(2, 2), at(30, 2), person)
	r.Run(2)
	r.Crowd.Place(m.Slot, r.Snap(at(3, 3.5)))
	if r.Run(1); r.Events[crowd.WantsPath] != 0 || m.At.X < 4 {
		t.Errorf("knocked back, it is at %.2f with events %v", m.At, m.Events)
	}
	r.Crowd.Place(m.Slot, r.Snap(at(20, 10)))
	if r.Run(12); r.Events[crowd.WantsPath] != 1 {
		t.Errorf("behind a wall, its events are %v", m.Events)
	}
	arrived(t, m)
}

func TestTheGroundChanges(t *testing.T) {
	r := on(t, tl.Rect(0, 40, 0, 20, 0))
	base := r.Level
	caught, walker, far := r.Add(at(19, 10), person), send(r, at(2, 12), at(38, 12), person), r.Add(at(2, 2), person)
	r.Run(1)
	r.SetLevel(tl.WithBoxes(t, base, box(18, 24, 6, 16)))
	r.Run(15)
	if caught.At.Dist(at(18, 10)) > 0.01 || caught.Events[crowd.SteppedOut] != 1 || r.Leaps > 0 || far.At != at(2, 2) {
		t.Errorf("the one in the box is at %.2f with events %v, after %d leaps", caught.At, caught.Events, r.Leaps)
	}
	if arrived(t, walker); walker.Events[crowd.WantsPath] != 1 {
		t.Errorf("the walker's events are %v", walker.Events)
	}

	r.SetLevel(tl.WithBoxes(t, base, box(-1, 41, -1, 21)))
	if r.Run(1); r.Events[crowd.Stranded] != 3 || r.Crowd.Spot(far.Slot).Cell != graph.NoCell {
		t.Errorf("with no ground, the events are %v", r.Events)
	}
	r.Crowd.SetLevel(tl.Build(t, 3, tl.Rect(0, 40, 0, 20, 0.5)))
	if r.Crowd.Step(0.1, nil, 1); r.Crowd.Spot(far.Slot).Pos != tl.At(2, 0.5, 2) {
		t.Errorf("on a new level, it is at %v", r.Crowd.Spot(far.Slot))
	}
}

func TestThoseAtRestAreShovedAndNotWalkedInto(t *testing.T) {
	for name, disturb := range map[string]func(r *crowdtest.Run){
		"a wall lands on them": func(r *crowdtest.Run) { r.SetLevel(tl.WithBoxes(t, r.Level, box(18.6, 21.2, 3, 9))) },
		"some are left pressed in a corner": func(r *crowdtest.Run) {
			for i := range 36 {
				r.Add(at(0.82*float64(i/6)+0.2*float64(i%2), 0.8*float64(i%6)), person)
			}
		},
	} {
		r := on(t, tl.Rect(0, 50, 0, 12, 0))
		for i := range 88 {
			r.Add(at(16+1.05*float64(i/11), 0.5+1.05*float64(i%11)), person)
		}
		disturb(r)
		least := 1.0
		for range 150 {
			r.Step()
			least = min(least, closest(r))
		}
		if least < 0.75 || r.Leaps > 0 || slices.ContainsFunc(r.Movers, func(m *crowdtest.Mover) bool { return !r.Level.Allows(r.Crowd.Spot(m.Slot).Cell, graph.Filter{}) }) {
			t.Errorf("when %s, two come within %.2f, there are %d leaps, or one stays inside", name, least, r.Leaps)
		}
	}
}

func TestClearanceKeysAndExcludedAreas(t *testing.T) {
	water := tl.Rect(0, 30, 6, 10, 0)
	water.Area = 1
	l := tl.Build(t, 4, tl.Rect(0, 30, 0, 6, 0), water)
	gate := tl.Solid(box(14, 15, -1, 11))
	gate.Keys = 1
	r, dry := crowdtest.NewRun(tl.Apply(t, l, graph.Edit{Add: []graph.Solid{gate}})), graph.AreaSetOf([]graph.AreaID{1})
	body := crowd.Body{Radius: 1, Speed: 3, Acceleration: 8, Clearance: 1, Filter: graph.Filter{Keys: 1, Exclude: &dry}}
	for _, z := range []float64{1.5, 4.5} {
		send(r, at(2, z), at(28, z), body)
		send(r, at(28, z), at(2, z), body)
	}
	for range 300 {
		r.Step()
		for _, m := range r.Movers {
			if m.At.Z < 0.999 || m.At.Z > 5.001 {
				t.Fatalf("mover %d is at %.3f", m.ID, m.At)
			}
		}
	}
	if sound(t, r); r.Events[crowd.Arrived] != 4 {
		t.Errorf("events: %v", r.Events)
	}
}

func ledges(t *testing.T) *graph.Level {
	l := tl.Build(t, 4, tl.Rect(0, 10, 0, 10, 3), tl.Rect(11, 30, 0, 10, 0))
	return testenv.Must(l.WithLinks([]graph.Link{{From: tl.At(9.9, 3, 5), To: at(11.5, 5), Kind: graph.Drop, TwoWay: true}}))(t)
}

func TestALink(t *testing.T) {
	r := crowdtest.NewRun(ledges(t))
	m := send(r, tl.At(2, 3, 5), at(20, 5), person)
	for r.Crowd.State(m.Slot) != crowd.Flying {
		r.Step()
	}
	r.Run(0.3)
	f := r.Crowd.Flight(m.Slot)
	if f.Kind != graph.Drop || f.From.Dist(tl.At(9.9, 3, 5)) > 0.04 || f.To != at(11.5, 5) || f.Seconds < 0.78 || f.Seconds > 1.2 {
		t.Errorf("its flight is %+v", f)
	}

	// Another crowd takes over in mid-air.
	next := crowd.New(r.Level)
	s := next.Add(m.ID, r.Snap(f.To), person)
	next.Resume(s, r.Crowd.Pose(m.Slot).Velocity, &f)
	next.Follow(s, r.PathTo(m, m.Goal))
	for range 50 {
		r.Step()
		if next.Step(0.1, nil, 1); next.Spot(s).Pos.Dist(m.At) > 1e-9 {
			t.Fatalf("resumed, it is at %v and not %v", next.Spot(s).Pos, m.At)
		}
	}
	if arrived(t, m); m.Events[crowd.LinkBegun] != 1 || m.Events[crowd.LinkEnded] != 1 {
		t.Errorf("events: %v", m.Events)
	}
	sound(t, r)
}

func TestALinkThatIsShutIsNotTaken(t *testing.T) {
	r := crowdtest.NewRun(ledges(t))
	m := send(r, tl.At(2, 3, 5), at(20, 5), person)
	r.SetLevel(tl.WithBoxes(t, r.Level, graph.Box{Min: tl.At(10.4, -1, 0), Max: tl.At(10.6, 6, 10)}))
	if r.Run(6); m.Events[crowd.LinkBegun] != 0 || m.Events[crowd.WantsPath] == 0 {
		t.Errorf("events: %v", m.Events)
	}
}

// Those who pass in mid-air can overlap for a moment.
func TestCrowdsShareALinkBothWays(t *testing.T) {
	r := crowdtest.NewRun(ledges(t))
	r.Leave = 1
	for i := range 15 {
		x, z := 1+1.2*float64(i/5), 2+1.2*float64(i%5)
		send(r, tl.At(x+3, 3, z), at(x+24, z), person)
		send(r, at(x+15, z), tl.At(x, 3, z), person)
	}
	if r.Run(60); len(r.Movers) > 0 || r.Leaps+r.OffMesh > 0 || r.Overlap() > 0.06 {
		t.Errorf("%d are left; %d leaps, %d steps off the mesh, overlap %.3f", len(r.Movers), r.Leaps, r.OffMesh, r.Overlap())
	}
}

func TestTheUnitAndTheStepDoNotMatter(t *testing.T) {
	for _, c := range []struct{ metre, seconds float64 }{{100, 0.1}, {1, 1.0 / 60}, {1, 0.25}, {1, 0.5}} {
		k := c.metre
		l := tl.BuildMesh(t, 4*k, &graph.Mesh{Metre: k, Polygons: []graph.Polygon{tl.Rect(0, 40*k, 0, 5*k, 0)}})
		bodies := crowd.New(l)
		for i := range 40 {
			from := at(float64(1+i/8+i%2*33)*k, (1+float64(i/2%4))*k)
			s := bodies.Add(uint64(i), tl.Snap(t, l, from.X, 0, from.Z), crowd.Body{Radius: 0.4 * k, Speed: 3.5 * k, Acceleration: 8 * k})
			bodies.Follow(s, crowd.Path{Points: []graph.Vec{from, at(40*k-from.X, from.Z)}})
		}
		var events [crowd.Stranded + 1]int
		for range int(40 / c.seconds) {
			_, told := bodies.Step(c.seconds, nil, 1)
			for _, e := range told {
				events[e.Kind]++
			}
		}
		if events[crowd.Arrived] != 40 || events[crowd.Squeezed] > 0 {
			t.Errorf("%+v: events %v", c, events)
		}
	}
}
