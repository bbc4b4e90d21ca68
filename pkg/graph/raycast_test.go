package graph_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestRayCases(t *testing.T) {
	ell := []graph.Polygon{tl.Rect(0, 8, 0, 4, 0), tl.Rect(0, 4, 4, 8, 0)}
	pinch := []graph.Polygon{tl.Rect(0, 4, 0, 4, 0), tl.Rect(4, 8, 4, 8, 0)}
	crack := []graph.Polygon{tl.Rect(0, 4, 0, 4, 0), tl.Rect(4.008, 8, 0.005, 4, 0)}
	for name, c := range map[string]struct {
		floors        []graph.Polygon
		from, to, end graph.Vec
	}{
		"over a T-junction":   {tJunction(0), tl.At(1, 0, 1), tl.At(7, 0, 1), tl.At(7, 0, 1)},
		"along a T-junction":  {tJunction(0), tl.At(0, 0, 2), tl.At(8, 0, 2), tl.At(8, 0, 2)},
		"far from the origin": {tJunction(1e6), tl.At(1e6+1, 0, 1e6+1), tl.At(1e6+7, 0, 1e6+3), tl.At(1e6+7, 0, 1e6+3)},
		"grazing a corner":    {ell, tl.At(7, 0, 1), tl.At(1, 0, 7), tl.At(1, 0, 7)},
		"from a corner":       {ell, tl.At(4, 0, 4), tl.At(4, 0, 8), tl.At(4, 0, 8)},
		"onto a wall's line":  {ell, tl.At(0, 0, 4), tl.At(8, 0, 4), tl.At(8, 0, 4)},
		"into a corner":       {ell, tl.At(1, 0, 1), tl.At(7, 0, 7), tl.At(4, 0, 4)},
		"into a wall":         {ell, tl.At(6, 0, 1), tl.At(6, 0, 7), tl.At(6, 0, 4)},
		"out from a wall":     {ell, tl.At(8, 0, 1), tl.At(9, 0, 1), tl.At(8, 0, 1)},
		"nowhere":             {ell, tl.At(2, 0, 2), tl.At(2, 0, 2), tl.At(2, 0, 2)},
		"through a pinch":     {pinch, tl.At(1, 0, 1), tl.At(7, 0, 7), tl.At(4, 0, 4)},
		"over a crack":        {crack, tl.At(1, 0, 0), tl.At(7, 0, 0.006), tl.At(7, 0, 0.006)},
	} {
		for _, spacing := range []float64{0.5, 1.3, 4, 100} {
			l := tl.Build(t, spacing, c.floors...)
			end, clear := l.Ray(tl.Snap(t, l, c.from.X, 0, c.from.Z), c.to, 0)
			if end.Pos.Dist(c.end) > 1e-6 || clear != (c.to == c.end) {
				t.Errorf("%s at spacing %g: ended at %v, clear %v; want %v", name, spacing, end.Pos, clear, c.end)
			}
		}
	}
}

// slowRay returns the share of a segment that is covered, from its start, by the open cells of a
// level with one storey. Unlike a ray it slips between cells that touch at a corner.
func slowRay(l *graph.Level, from, to graph.Vec) float64 {
	var spans [][2]float64
	for c := range l.Cells() {
		enter, leave := 0.0, 1.0
		edges := l.Edges(c)
		for i, e := range edges {
			end := edges[(i+1)%len(edges)].A
			s0, s1 := side(e.A, end, from)+1e-9, side(e.A, end, to)+1e-9
			switch {
			case s0 < 0 && s1 < 0:
				leave = -1
			case s0 < 0:
				enter = max(enter, s0/(s0-s1))
			case s1 < 0:
				leave = min(leave, s0/(s0-s1))
			}
		}
		if enter <= leave {
			spans = append(spans, [2]float64{enter, leave})
		}
	}
	slices.SortFunc(spans, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	reached := 0.0
	for _, span := range spans {
		if span[0] <= reached {
			reached = max(reached, span[1])
		}
	}
	return reached
}

func TestRaysEqualBruteForce(t *testing.T) {
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 0))
		// In the maze, rays join corners and nodes, so most of them graze something.
		maze := seed%2 == 1
		mesh, gates := tl.Random(seed), []graph.Box{{Min: tl.At(15, 0, 15), Max: tl.At(18, 2, 22)}}
		if maze {
			mesh, gates = tl.Maze(seed, 3, 3), nil
		}
		l := tl.BuildMesh(t, []float64{1, 1.5, 2, 4}[seed/2], mesh)
		l = tl.WithBoxes(t, l, gates...)
		pick := func() graph.Spot {
			s := tl.RandomSpot(l, rng)
			if e := l.Edges(s.Cell); maze {
				s.Pos = []graph.Vec{e[rng.IntN(len(e))].A, l.NodePos(e[rng.IntN(len(e))].Node)}[rng.IntN(2)]
			}
			return s
		}
		for range 500 {
			from, to := pick(), pick().Pos
			want := slowRay(l, from.Pos, to)
			end, clear := l.Ray(from, to, 0)
			if clear != (want == 1) || end.Pos.DistXZ(from.Pos.Lerp(to, want)) > 1e-3 {
				t.Fatalf("seed %d: %v to %v ended at %v, clear %v; want share %g", seed, from, to, end, clear, want)
			}
			var cast graph.Raycast
			if !clear {
				for cast.StartHeading(l, from, to.Sub(from.Pos).Scale(1/from.Pos.DistXZ(to)), 0); cast.Next(); {
				}
				if stop, clear := cast.End(); clear || stop.Pos.DistXZ(end.Pos) > 1e-3 {
					t.Fatalf("seed %d: the heading from %v to %v ended at %v, want %v", seed, from, to, stop, end)
				}
			}
			cast.Start(l, from, to, 0)
			before := 0.0
			for more := from.Pos.DistXZ(to) > 0; more; more = cast.Next() {
				c, share := cast.Cell(), min(cast.Distance()/from.Pos.DistXZ(to), 1)
				mid := from.Pos.Lerp(to, (before+share)/2)
				if share < before || l.Closed(c) != 0 || l.ClosestIn(c, mid).Pos.DistXZ(mid) > 1e-3 {
					t.Fatalf("seed %d: %v to %v does not cross cell %d up to %g", seed, from, to, c, share)
				}
				before = share
			}
		}
	}
}

func TestRaysOnARealisticMesh(t *testing.T) {
	for seed := range uint64(3) {
		mesh, rng := tl.Realistic(seed), rand.New(rand.NewPCG(seed, 0))
		checkRaysStayOnTheMesh(t, tl.BuildMesh(t, 3, mesh))
		// slowRay needs one storey, so only the hills stay: they are what is low and has detail.
		mesh.Polygons = slices.DeleteFunc(mesh.Polygons, func(p graph.Polygon) bool { return p.Detail == nil || p.Corners[0].Y > 2 })
		l := tl.BuildMesh(t, 3, mesh)
		for range 300 {
			from, to := tl.RandomSpot(l, rng), tl.RandomSpot(l, rng).Pos
			want := slowRay(l, from.Pos, to)
			if end, clear := l.Ray(from, to, 0); clear != (want == 1) || end.Pos.DistXZ(from.Pos.Lerp(to, want)) > 1e-3 {
				t.Fatalf("seed %d: %v to %v ended at %v, clear %v; want share %g", seed, from, to, end, clear, want)
			}
		}
	}
}

func TestHitEqualsBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	point := func(scale float64) graph.Vec { return tl.At(rng.Float64(), rng.Float64(), rng.Float64()).Scale(scale) }
	var triangles [][3]graph.Vec
	for range 500 {
		p := point(30)
		triangles = append(triangles, [3]graph.Vec{p, p.Add(point(5)), p.Add(point(5))})
	}
	l := tl.Build(t, 4, tl.Rect(0, 1, 0, 1, 0)).WithGeometry(triangles)
	hits := 0
	for i := range 1000 {
		a, b := point(30), point(30)
		if i%3 == 0 {
			b.X, b.Z = a.X, a.Z
		}
		want := 1.0
		for _, tri := range triangles {
			n := tri[1].Sub(tri[0]).Cross(tri[2].Sub(tri[0]))
			at := n.Dot(tri[0].Sub(a)) / n.Dot(b.Sub(a))
			inside := at > 0
			for k := range tri {
				inside = inside && tri[(k+1)%3].Sub(tri[k]).Cross(a.Lerp(b, at).Sub(tri[k])).Dot(n) >= 0
			}
			if inside {
				want = min(want, at)
			}
		}
		got, hit := l.Hit(a, b)
		if math.Abs(got-want) > 1e-9 || hit != (want < 1) || l.Sees(a, b) == hit {
			t.Fatalf("%v to %v: hit %v at %g, want %g", a, b, hit, got, want)
		}
		if hit {
			hits++
		}
	}
	if hits < 100 || hits > 900 {
		t.Errorf("%d of 1000 rays hit, so the scene tests little", hits)
	}
}

func TestNoRaySlipsThroughASeam(t *testing.T) {
	l := tl.Build(t, 4, tl.Rect(0, 1, 0, 1, 0)).WithGeometry(tl.Wall(5, 0, 5, 3, 0, 3))
	for i := 1; i < 300; i++ {
		onDiagonal, eye := tl.At(5, float64(i)/100, float64(i)/100), tl.At(0.1, 1.6, 0.7)
		if l.Sees(eye, eye.Lerp(onDiagonal, 2)) {
			t.Fatalf("saw through %v", onDiagonal)
		}
	}
}
