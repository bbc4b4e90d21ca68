package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestSnapCases(t *testing.T) {
	l := tl.Build(t, 4, tl.Rect(0, 4, 0, 4, 0), tl.Rect(0, 4, 0, 4, 3))
	for _, c := range []struct{ p, want graph.Vec }{
		{tl.At(1, 2, 1), tl.At(1, 0, 1)},
		{tl.At(1, 2.5, 1), tl.At(1, 3, 1)},
		{tl.At(4, 0, 4), tl.At(4, 0, 4)},
		{tl.At(4.2, 0, 1), tl.At(4, 0, 1)},
	} {
		if s, ok := l.Snap(c.p, l.DefaultReach()); !ok || s.Pos != c.want {
			t.Errorf("%v snapped to %v, %v; want %v", c.p, s, ok, c.want)
		}
	}
	for _, p := range []graph.Vec{tl.At(54, 0, 1), tl.At(1, 7.1, 1), tl.At(5.5, 0, 5.5), tl.At(math.NaN(), 0, 1), tl.At(1, math.NaN(), 1), tl.At(1, 0, math.Inf(1))} {
		if c, n := l.Locate(p, l.DefaultReach(), 0); c != graph.NoCell || n != graph.NoNode {
			t.Errorf("%v is in cell %d, want it off the mesh", p, c)
		}
	}
}

func TestHeightFollowsDetail(t *testing.T) {
	hill := tl.Rect(0, 8, 0, 8, 0)
	for i, a := range hill.Corners {
		hill.Detail = append(hill.Detail, [3]graph.Vec{a, hill.Corners[(i+1)%4], tl.At(4, 2, 4)})
	}
	l := tl.Build(t, 3, hill)
	if got := tl.Snap(t, l, 2, 1, 4).Pos; got.Dist(tl.At(2, 1, 4)) > 1e-9 {
		t.Errorf("halfway up the hill is %v", got)
	}
}

// slowSnap weighs every cell.
func slowSnap(l *graph.Level, p graph.Vec, r graph.Reach) graph.Spot {
	best, bestScore := graph.Spot{Cell: graph.NoCell}, math.Inf(1)
	for c := range graph.CellID(l.NumCells()) {
		s := l.ClosestIn(c, p)
		across, rise := s.Pos.DistXZ(p), s.Pos.Y-p.Y
		if across > r.Side || math.Abs(rise) > r.Vertical {
			continue
		}
		rise = max(3*rise, -rise)
		if score := float64(across*across) + float64(rise*rise); score < bestScore {
			best, bestScore = s, score
		}
	}
	return best
}

// awkwardPoint returns a point on, near or off the mesh, often at a corner, on an edge or between two nodes.
func awkwardPoint(l *graph.Level, rng *rand.Rand) (graph.Vec, graph.CellID) {
	s := tl.RandomSpot(l, rng)
	edges := l.Edges(s.Cell)
	i := rng.IntN(len(edges))
	a, b := edges[i], edges[(i+1)%len(edges)]
	p := []graph.Vec{s.Pos, s.Pos, a.A, a.A.Lerp(b.A, rng.Float64()), l.NodePos(a.Node).Lerp(l.NodePos(b.Node), 0.5)}[rng.IntN(5)]
	jitter := func() float64 { return rng.NormFloat64() * []float64{0, 1e-4, 0.005, 0.3, 2}[rng.IntN(5)] * l.Metre() }
	return p.Add(tl.At(jitter(), jitter(), jitter())), s.Cell
}

func checkSnaps(t *testing.T, l *graph.Level, seed uint64, count int) {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 0))
	for range count {
		p, near := awkwardPoint(l, rng)
		r := []graph.Reach{l.DefaultReach(), l.DefaultReach(), {Side: 0.1, Vertical: 0.2}, {Side: 9, Vertical: 30}}[rng.IntN(4)]
		want, wantNode := slowSnap(l, p, r), graph.NoNode
		if want.Cell != graph.NoCell {
			wantNode = l.NearestNode(want)
		}
		if got, ok := l.Snap(p, r); got != want || ok != (want.Cell != graph.NoCell) {
			t.Fatalf("seed %d: %v within %v snapped to %v, want %v", seed, p, r, got, want)
		}
		for _, hint := range []graph.CellID{near, want.Cell, graph.NoCell, graph.CellID(rng.IntN(2 * l.NumCells()))} {
			if c, n := l.Locate(p, r, hint); c != want.Cell || n != wantNode {
				t.Fatalf("seed %d: %v with hint %d is at cell %d node %d, want %d and %d", seed, p, hint, c, n, want.Cell, wantNode)
			}
		}
	}
}

// patchwork has floors that overlap, nearly meet and stand at many heights.
func patchwork(seed uint64) *graph.Mesh {
	rng := rand.New(rand.NewPCG(seed, 0))
	m := &graph.Mesh{}
	for range 40 {
		x, z := float64(rng.IntN(8)*3)+0.004*float64(rng.IntN(3)), float64(rng.IntN(16))*1.5
		m.Polygons = append(m.Polygons, tl.Rect(x, x+3, z, z+3, []float64{0, 0, 0, 0.3, 3}[rng.IntN(5)]))
	}
	return m
}

func TestSnapAndLocateEqualBruteForce(t *testing.T) {
	for seed := range uint64(6) {
		spacing := []float64{2.5, 4, 50}[seed%3]
		checkSnaps(t, tl.BuildMesh(t, spacing, tl.Random(seed)), seed, 600)
		checkSnaps(t, tl.BuildMesh(t, spacing, patchwork(seed)), seed, 1500)
		checkSnaps(t, tl.BuildMesh(t, spacing, tl.Realistic(seed)), seed, 600)
	}
	checkSnaps(t, tl.Build(t, 1, tJunction(1e6)...), 0, 1000)
}

func TestLocateAllEqualsLocate(t *testing.T) { testenv.EachProcessor(t, checkLocateAll) }

func checkLocateAll(t *testing.T) {
	for seed := range uint64(6) {
		l, rng := tl.BuildMesh(t, 3, []*graph.Mesh{tl.Random(seed), patchwork(seed), tl.Realistic(seed)}[seed/2]), rand.New(rand.NewPCG(seed, 0))
		const count = 3000
		points, cells, nodes := make([]graph.Vec, count), make([]graph.CellID, count), make([]graph.NodeID, count)
		for i := range points {
			if points[i], cells[i] = awkwardPoint(l, rng); i%3 == 0 { // a short step
				from := tl.RandomSpot(l, rng)
				points[i], cells[i] = from.Pos.Add(tl.At(rng.Float64()-0.5, rng.Float64()*float64(i%2), rng.Float64()-0.5)), from.Cell
			}
		}
		cells[0], cells[1] = graph.NoCell, graph.CellID(l.NumCells())
		l.LocateAll(points, l.DefaultReach(), cells, nodes, nil)
		for i, p := range points {
			if c, n := l.Locate(p, l.DefaultReach(), graph.NoCell); c != cells[i] || n != nodes[i] {
				t.Fatalf("seed %d: %v is at cell %d node %d, want %d and %d", seed, p, cells[i], nodes[i], c, n)
			}
		}
	}
}

func TestClosestInIsClosest(t *testing.T) {
	l, rng := tl.BuildMesh(t, 3, tl.Realistic(1)), rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		p, c := awkwardPoint(l, rng)
		q, edges := l.ClosestIn(c, p).Pos, l.Edges(c)
		for i, e := range edges {
			// The nearest point of a convex set is in it, and has all of it behind as seen from p.
			behind := (p.X-q.X)*(e.A.X-q.X) + (p.Z-q.Z)*(e.A.Z-q.Z)
			if side(e.A, edges[(i+1)%len(edges)].A, q) < -1e-8 || behind > 1e-8 {
				t.Fatalf("%v is not the nearest point to %v of %v", q, p, edges)
			}
		}
	}
}

func TestWeights(t *testing.T) {
	l, rng := tl.BuildMesh(t, 3, tl.Random(2)), rand.New(rand.NewPCG(2, 0))
	mix := func(s graph.Spot) (p graph.Vec) {
		total := 0.0
		for _, w := range l.AppendWeights(nil, s) {
			if !(w.Share >= 0) {
				t.Fatalf("at %v node %d has share %g", s, w.Node, w.Share)
			}
			p, total = p.Add(l.NodePos(w.Node).Scale(w.Share)), total+w.Share
		}
		if math.Abs(total-1) > 1e-12 {
			t.Fatalf("the shares at %v add up to %g", s, total)
		}
		return p
	}
	for range 2000 {
		s := tl.RandomSpot(l, rng)
		ring := graph.Spot{Pos: mix(s), Cell: s.Cell} // a mix of nodes, so within their ring
		if got := mix(ring); got.DistXZ(ring.Pos) > 1e-6 {
			t.Fatalf("position interpolates to %v at %v", got, ring)
		}
		n := l.NearestNode(s)
		if got := mix(graph.Spot{Pos: l.NodePos(n), Cell: s.Cell}); got != l.NodePos(n) {
			t.Fatalf("position interpolates to %v at node %v", got, l.NodePos(n))
		}
	}
}

func TestRangeQueriesEqualBruteForce(t *testing.T) {
	l, rng := tl.BuildMesh(t, 2, tl.Realistic(3)), rand.New(rand.NewPCG(3, 0))
	for range 100 {
		centre, radius := tl.RandomSpot(l, rng).Pos, 12*rng.Float64()
		var nodes []graph.NodeID
		for n := range graph.NodeID(l.NumNodes()) {
			if l.NodePos(n).Dist(centre) <= radius {
				nodes = append(nodes, n)
			}
		}
		box := graph.Box{Min: centre, Max: centre.Add(tl.At(radius, 1, radius))}
		var cells []graph.CellID
		for c := range graph.CellID(l.NumCells()) {
			if l.CellBounds(c).Overlaps(box) {
				cells = append(cells, c)
			}
		}
		if !slices.Equal(l.AppendNodesWithin(nil, centre, radius), nodes) || !slices.Equal(l.AppendCellsIn(nil, box), cells) {
			t.Fatalf("wrong nodes or cells within %g of %v", radius, centre)
		}
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	l := tl.BuildMesh(t, 2, tl.Maze(1, 6, 6))
	from, to := tl.Snap(t, l, 0, 0, 0), tl.At(20, 1, 20)
	weights, nodes := make([]graph.Weight, 0, 16), make([]graph.NodeID, 0, 999)
	if n := testing.AllocsPerRun(10, func() {
		l.Locate(tl.At(1.2, 0, 1.3), l.DefaultReach(), from.Cell)
		l.LocateAll([]graph.Vec{to}, l.DefaultReach(), []graph.CellID{from.Cell}, nodes[:1], nil)
		l.Snap(tl.At(-1, 0, 1), l.DefaultReach())
		l.Ray(from, to, 0)
		l.AppendWeights(weights, from)
		l.AppendNodesWithin(nodes, to, 5)
		l.Sees(from.Pos, to)
	}); n != 0 {
		t.Errorf("%g allocations", n)
	}
}
