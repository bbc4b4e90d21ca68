package influence

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

var (
	at   = testlevel.At
	rect = testlevel.Rect
)

func randomStart(l *graph.Level, rng *rand.Rand) graph.Spot {
	spot := testlevel.RandomSpot(l, rng)
	switch e := l.Edges(spot.Cell)[0]; rng.IntN(4) {
	case 0, 1:
		spot.Pos = l.NodePos(e.Node)
	case 2:
		spot.Pos = e.A
	}
	return spot
}

func (r Reached) to(n graph.NodeID) float64 {
	if i, ok := slices.BinarySearch(r.Nodes, n); ok {
		return float64(r.Distances[i])
	}
	return math.Inf(1)
}

func TestWalkIsTheGeodesic(t *testing.T) {
	for seed := range testenv.Seeds(24) {
		rng := rand.New(rand.NewPCG(seed, 7))
		mesh, allowed := testlevel.Random(seed), 0.0
		if seed%3 == 0 {
			mesh = testlevel.Maze(seed, 6, 6)
		} else if seed%2 == 1 {
			allowed = 0.2 // on hills, a leg that grazes a corner is shorter than one that touches it
		}
		l := testlevel.BuildMesh(t, []float64{1, 1.7, 3, 8}[rng.IntN(4)], mesh)
		checkGeodesic(t, l, seed, rng, allowed)
	}
}

func TestWalkIsTheGeodesicOnAMeshLikeRecasts(t *testing.T) {
	for seed := range testenv.Seeds(2) {
		l := testlevel.BuildMesh(t, []float64{1.7, 3, 1, 8}[seed%4], testlevel.Realistic(seed))
		checkGeodesic(t, l, seed, rand.New(rand.NewPCG(seed, 7)), 0.2)
	}
}

// checkGeodesic compares a few random walks, some with solids, patches and links, with the slow oracle.
func checkGeodesic(t *testing.T, l *graph.Level, seed uint64, rng *rand.Rand, allowed float64) {
	const limit = 25
	p := NewWalker(l)
	allowed += 2 * p.tolerance // a walk may cut a corner by the width of a seam
	for round := range 3 {
		var ground Filter
		if round > 0 {
			ground = Filter{Links: graph.AllLinks}
			for range 4 {
				l = testlevel.Apply(t, l, testlevel.RandomEdit(t, l, rng))
			}
			if p.SetLevel(l); l.Bounds().Min.Y < l.Bounds().Max.Y {
				allowed = max(allowed, 0.2) // a patch may be a ramp
			}
		}
		from := randomStart(l, rng)
		exact := newGeodesic(l, from, limit+1, ground)
		check := func(to graph.Vec, got, want float64) {
			if math.Abs(min(got, limit)-min(want, limit)) > allowed {
				t.Fatalf("seed %d, round %d, spacing %v: from %v to %v is %.4f, want %.4f", seed, round, l.Spacing(), from, to, got, want)
			}
		}
		reached := p.Walk(from, limit, ground)
		for n := range graph.NodeID(l.NumNodes()) {
			check(l.NodePos(n), reached.to(n), exact.toNode(n, limit+1))
		}
		spots := make([]graph.Spot, 10)
		for i := range spots {
			spots[i] = testlevel.RandomSpot(l, rng)
		}
		for i, got := range p.AppendDistances(nil, from, spots, limit, ground) {
			check(spots[i].Pos, got, exact.to(spots[i], limit+1))
		}
		// A short range is measured from the point that reads it at first, and then from its source.
		source, reader := []Source{{Emission: &Emission{Range: limit, Links: ground.Links}, From: from}}, NewPropagator(l)
		reader.KeepWalks(true)
		for _, spot := range spots {
			check(spot.Pos, limit*(1-reader.AppendWeights(nil, spot, source)[0]), exact.to(spot, limit+1))
		}
	}
}

// A ramp beside a floor joins it only at its foot. The rest of their shared
// side is a wall with no thickness, which a walk must turn right round.
func TestWalkRoundsAWallOfNoThickness(t *testing.T) {
	l := testlevel.Build(t, 1, rect(-4, 0, 0, 8, 0), rect(0, 10, 0, 4, 0), testlevel.Ramp(0, 10, 4, 8, 0, 8))
	p := NewWalker(l)
	for _, z := range []float64{1, 3.95, 4} {
		from := testlevel.Snap(t, l, 7.5, 0, z)
		exact := newGeodesic(l, from, 100, Filter{})
		reached := p.Walk(from, 100, Filter{})
		if len(reached.Nodes) != l.NumNodes() {
			t.Fatalf("from z = %v, reached %d of %d nodes", z, len(reached.Nodes), l.NumNodes())
		}
		top := testlevel.Snap(t, l, 7.5, 6, 5)
		// The walk turns halfway up the step where the ramp leaves the floor, and the oracle at its top.
		got, back, want := p.Distance(from, top, 100, Filter{}), p.Distance(top, from, 100, Filter{}), exact.to(top, 100)
		if got < want || got > want+l.Climb()/2 || math.Abs(got-back) > 1e-6 || got < 14 {
			t.Errorf("from z = %v, up the ramp is %.3f and down it %.3f, want %.3f", z, got, back, want)
		}
	}
}

// The grid can cut a wall so near its corner that the first piece is too short
// to have a direction of its own.
func TestWalkRoundsACornerBesideAGridLine(t *testing.T) {
	l := testlevel.Build(t, 16, rect(0, 40, 0, 15.93, 0), rect(0, 10, 15.93, 40, 0))
	reached := NewWalker(l).Walk(testlevel.Snap(t, l, 14, 0, 2), 100, Filter{})
	if len(reached.Nodes) != l.NumNodes() {
		t.Errorf("reached %d of %d nodes", len(reached.Nodes), l.NumNodes())
	}
}

// Tiles that miss each other by a few millimetres must not cast shadows.
func TestWalkCrossesSeams(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var tiles []graph.Polygon
	for i := range 10 {
		x, shift := float64(3*i), rng.Float64()
		for j := range 10 {
			z := float64(3*j) + shift
			tiles = append(tiles, rect(x+0.004*rng.Float64(), x+3-0.004*rng.Float64(), z+0.004*rng.Float64(), z+3-0.004*rng.Float64(), 0))
		}
	}
	l := testlevel.Build(t, 0.7, tiles...)
	p := NewWalker(l)
	for range testenv.Seeds(120) {
		from := randomStart(l, rng)
		reached := p.Walk(from, 60, Filter{})
		for n := range graph.NodeID(l.NumNodes()) {
			to := l.NodePos(n)
			if inner := func(v graph.Vec) bool { return v.Z > 1 && v.Z < 30 }; !inner(to) || !inner(from.Pos) {
				continue
			}
			if got, want := reached.to(n), from.Pos.Dist(to); math.Abs(got-want) > 0.03 {
				t.Fatalf("from %v to %v is %.3f, want %.3f", from, to, got, want)
			}
		}
	}
}

func TestHasClearance(t *testing.T) {
	l := testlevel.Build(t, 0.5, rect(0, 10, 0, 10, 0), rect(0, 10, 0, 10, 3))
	l = testlevel.WithBoxes(t, l, graph.Box{Min: at(8, 0, 0), Max: at(10, 1, 10)})
	p := NewWalker(l)
	for n := range l.Nodes() {
		v, east := l.NodePos(n), 10.0
		if v.Y == 0 {
			east = 8
		}
		room := min(v.X, east-v.X, v.Z, 10-v.Z)
		for _, clearance := range []float64{0, 0.5, 1.3} {
			if got, want := p.HasClearance(graph.Spot{Pos: v, Cell: l.NodeCells(n)[0]}, clearance, Filter{}), room > 0 && room >= clearance; got != want {
				t.Fatalf("HasClearance(%v, %v) = %v", v, clearance, got)
			}
		}
	}
}
