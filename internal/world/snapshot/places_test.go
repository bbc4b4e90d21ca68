package snapshot

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// crowd returns a square floor with agents wherever at says. Every tenth slot holds a tombstone.
func crowd(tb testing.TB, side float64, slots int, at func() graph.Vec) *Snapshot {
	s := &Snapshot{Level: testlevel.Build(tb, side/4, testlevel.Rect(-side/2, side/2, -side/2, side/2, 0))}
	s.Agents = s.Agents.Resized(column.Chunks(slots))
	rows := make([]Rows, column.Chunks(slots))
	for i := range rows {
		rows[i] = rows[i].Grown(column.ChunkLen)
	}
	for slot := range slots {
		r := Record{Traits: Traits{ID: msg.AgentID(slot + 1), Strength: int32(slot), Faction: uint8(slot % 3), Profile: uint8(slot % 5), State: Tombstone}}
		r.Pos, r.Node, r.Facing = geom.Fix(at()), graph.NodeID(slot-1), uint16(slot%36000)
		if slot%10 != 9 {
			r.State = Owned
			s.Agents.Count++
		}
		rows[slot/column.ChunkLen].Set(int32(slot%column.ChunkLen), &r)
	}
	for i := range rows {
		s.Agents.Pack(i, &rows[i], true)
	}
	s.Agents.Seal(new(Agents))
	return s
}

func inCube(rng *rand.Rand, side float64) graph.Vec {
	return graph.Vec{X: rng.Float64() - 0.5, Y: (rng.Float64() - 0.5) / 10, Z: rng.Float64() - 0.5}.Scale(side)
}

func TestPlacesAgreeWithALookAtEveryAgent(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 0))
		side := []float64{30, 300, 5000}[seed%3]
		at := func() graph.Vec { return inCube(rng, []float64{20, side, side, 3 * side, 2e9}[rng.IntN(5)]) }
		s := crowd(t, side, []int{0, 1, 40, 2500}[seed%4], at)
		for range 100 {
			centre, radius := at(), []float64{0, 3, 20, side, 3e9, math.Inf(1)}[rng.IntN(6)]*(0.5+rng.Float64())
			if all := s.Places().All(); len(all) > 0 && rng.IntN(2) == 0 {
				centre, radius = all[rng.IntN(len(all))].Vec(), radius+0.001
			}
			height, box := []float64{radius, 1, math.Inf(1)}[rng.IntN(3)], graph.Box{Min: centre, Max: centre}.Grown(radius, 0)
			var near, within []Place
			for r := range s.Agents.All() {
				p, v := r.Place(), r.Vec()
				if v.DistXZ(centre) <= radius && math.Abs(v.Y-centre.Y) <= height {
					near = append(near, p)
				}
				if max(math.Abs(v.X-centre.X), math.Abs(v.Z-centre.Z)) <= radius+0.0005 {
					within = append(within, p)
				}
			}
			same := func(got []*Place, want []Place) bool {
				slices.SortFunc(got, func(a, b *Place) int { return int(a.ID) - int(b.ID) })
				return slices.EqualFunc(got, want, func(a *Place, b Place) bool { return *a == b })
			}
			if !same(slices.Collect(s.Places().Near(centre, radius, height)), near) || !same(slices.Collect(s.Places().Within(box)), within) {
				t.Fatalf("seed %d: wrong agents within %v and %v of %v", seed, radius, height, centre)
			}
		}
	}
}

func TestAVisitCostsWhatIsNear(t *testing.T) {
	parked := []graph.Vec{{X: 1 << 20 * 1.024}, {X: -1 << 20 * 1.024}, {Y: -1000}}
	s := crowd(t, 100, 3000, func() graph.Vec { parked = append(parked[1:], parked[0]); return parked[0] })
	seen := 0
	allocs := testing.AllocsPerRun(10, func() {
		for run := range s.Places().Runs(graph.Vec{}, 20, 20) {
			seen += len(run)
		}
		for range s.Places().Near(graph.Vec{}, 20, 20) {
			seen++
		}
	})
	if seen != 0 || allocs != 0 {
		t.Errorf("looked at %d agents that are far away, with %v allocations", seen, allocs)
	}
	next := *s
	next.Agents = s.Agents.Resized(column.Chunks(3000))
	if next.Agents.Seal(&s.Agents); next.Places() != s.Places() {
		t.Error("a tick in which nobody changed has an index of its own")
	}
}

func BenchmarkBuildPlaces(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 0))
	s := crowd(b, 1000, 111_111, func() graph.Vec { return inCube(rng, 1000) })
	b.ReportAllocs()
	for b.Loop() {
		new(Places).build(&s.Agents, s.Level)
	}
}
