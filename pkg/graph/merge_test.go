package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func checkArea(t *testing.T, l *graph.Level, want float64) {
	t.Helper()
	checkStructure(t, l)
	if math.Abs(l.GroundArea()-want) > 1e-6 {
		t.Errorf("the area is %g, want %g", l.GroundArea(), want)
	}
}

// checkWalk walks straight from one point to another, which must be on the ground that it reaches.
func checkWalk(t *testing.T, l *graph.Level, from, to graph.Vec) {
	t.Helper()
	if end, clear := l.Ray(tl.Snap(t, l, from.X, from.Y, from.Z), to, 0); !clear || end.Pos.Dist(to) > 1e-6 {
		t.Errorf("the walk from %v to %v ends at %v", from, to, end.Pos)
	}
}

func TestFacesThatTouchThemselves(t *testing.T) {
	for name, c := range map[string]struct {
		face graph.Polygon
		area float64
	}{
		"at a corner":         {face(0, 0, 4, 0, 4, 4, 8, 4, 8, 8, 4, 8, 4, 4, 0, 4), 32},
		"with opposite loops": {face(0, 0, 4, 0, 4, 4, 4, 8, 8, 8, 8, 4, 4, 4, 0, 4), 32},
		"on an edge":          {face(0, 0, 8, 0, 8, 4, 4, 0, 0, 4), 16},
		"round a hole":        {face(0, 0, 3, 0, 2, 2, 4, 2, 3, 0, 6, 0, 6, 6, 0, 6), 34},
		"along a spike":       {face(0, 0, 4, 0, 4, 2, 9, 2, 4, 2, 4, 4, 0, 4), 16},
	} {
		t.Run(name, func(t *testing.T) {
			corners := c.face.Corners
			for range 2 {
				for first := range corners {
					checkArea(t, tl.Build(t, 3, graph.Polygon{Corners: slices.Concat(corners[first:], corners[:first])}), c.area)
				}
				slices.Reverse(corners)
			}
		})
	}
}

func windsRound(corners []graph.Vec, p graph.Vec) bool {
	winding := 0
	for i, a := range corners {
		if b := corners[(i+1)%len(corners)]; a.Z <= p.Z && b.Z > p.Z && side(a, b, p) > 0 {
			winding++
		} else if a.Z > p.Z && b.Z <= p.Z && side(a, b, p) < 0 {
			winding--
		}
	}
	return winding != 0
}

// Corners on a small lattice make faces that touch, cross and overlap in every way.
func TestTangledFacesAreCoveredOnceAndJoined(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 3))
		faces := []graph.Polygon{tl.Rect(4, 6, 4, 6, 0)}
		for range 1 + seed%4 {
			var xz []float64
			for range 2 * (3 + rng.IntN(6)) {
				xz = append(xz, float64(2*rng.IntN(6)))
			}
			faces = append(faces, face(xz...))
		}
		l := tl.Build(t, 3, faces...)
		checkStructure(t, l)
		covering := func(p graph.Vec) (cells int, sure bool) {
			for c := range graph.CellID(l.NumCells()) {
				edges, depth := l.Edges(c), math.Inf(1)
				for i, e := range edges {
					depth = min(depth, side(e.A, edges[(i+1)%len(edges)].A, p))
				}
				if math.Abs(depth) < 0.012 {
					return 0, false
				}
				if depth > 0 {
					cells++
				}
			}
			return cells, true
		}
		for range 100 {
			p, want := tl.At(10*rng.Float64(), 0, 10*rng.Float64()), 0
			if slices.ContainsFunc(faces, func(f graph.Polygon) bool { return windsRound(f.Corners, p) }) {
				want = 1
			}
			if got, sure := covering(p); sure && got != want {
				t.Fatalf("seed %d: %d cells cover %v, want %d", seed, got, p, want)
			}
		}
		// With a floor under it all, the only walls are those of that floor.
		l = tl.Build(t, 3, append(faces, tl.Rect(-1, 11, -1, 11, -0.1))...)
		if math.Abs(l.GroundArea()-144) > 0.05 || l.NumComponents() != 1 {
			t.Fatalf("seed %d: an area of %g in %d components, want 144 in 1", seed, l.GroundArea(), l.NumComponents())
		}
		for c := range graph.CellID(l.NumCells()) {
			edges := l.Edges(c)
			for i, e := range edges {
				p := l.NodePos(e.Node)
				if length := e.A.DistXZ(edges[(i+1)%len(edges)].A); e.Across == graph.NoCell && length > 0.05 && max(math.Abs(p.X-5), math.Abs(p.Z-5)) < 5.99 {
					t.Errorf("seed %d: a wall %g long at %v", seed, length, p)
				}
			}
		}
	}
}

func TestOverlappingFloorsAreOne(t *testing.T) {
	for name, c := range map[string]struct {
		other graph.Polygon
		area  float64
		to    graph.Vec
	}{
		"at one height":   {tl.Rect(4.9, 9, 0, 4, 0), 36, tl.At(8, 0, 2)},
		"a step higher":   {tl.Rect(4, 9, 0, 4, 0.4), 36, tl.At(8, 0.4, 2)},
		"a step lower":    {tl.Rect(4, 9, 1, 3, -0.4), 28, tl.At(8, -0.4, 2)},
		"inside":          {tl.Rect(2, 4, 1, 3, 0.2), 20, tl.At(3, 0.2, 2)},
		"another storey":  {tl.Rect(2, 9, 0, 4, 2), 48, tl.At(4, 0, 2)},
		"a ramp from it":  {tl.Ramp(2, 10, 1, 3, 0, 4), 36 - 2*1.002, tl.At(8, 3, 2)},
		"a ramp up in it": {tl.Ramp(1.5, 9.5, 1, 3, -0.25, 3.75), 35 - 2*1.002, tl.At(8, 3, 2)},
	} {
		t.Run(name, func(t *testing.T) {
			floors := []graph.Polygon{tl.Rect(0, 5, 0, 4, 0), c.other}
			for _, spacing := range []float64{1, 4} {
				l := tl.Build(t, spacing, floors...)
				checkArea(t, l, c.area)
				checkWalk(t, l, tl.At(1, 0, 2), c.to)
				checkWalk(t, l, c.to, tl.At(1, 0, 2))
				slices.Reverse(floors)
			}
		})
	}
}

func TestStairsOnAFloorLeadUp(t *testing.T) {
	for _, nosing := range []float64{0, 0.1} {
		floors := []graph.Polygon{tl.Rect(0, 10, 0, 4, 0)}
		for i := range 5 {
			floors = append(floors, tl.Rect(float64(2+i)-nosing, float64(3+i), 1, 3, float64(i+1)*0.375))
		}
		for range 2 {
			checkWalk(t, tl.Build(t, 4, floors...), tl.At(1, 0, 2), tl.At(6.5, 1.875, 2))
			slices.Reverse(floors)
		}
	}
}

func TestOverlappingFloorsKeepTheirAreasAndLayers(t *testing.T) {
	mud, wide := tl.Rect(2, 4, 0, 4, 0), tl.Rect(6, 12, 0, 4, 0)
	mud.Area, wide.Area = 1, 2
	l := tl.BuildMesh(t, 4, &graph.Mesh{
		Polygons:     []graph.Polygon{tl.Rect(0, 8, 0, 4, 0), mud, wide},
		AreaDefaults: []graph.AreaDefaults{graph.PlainArea, {Cost: 5, Layers: 1}, {Cost: 2, Layers: 2}},
	})
	checkArea(t, l, 48)
	for x, want := range map[float64]graph.AreaDefaults{1: graph.PlainArea, 3: {Cost: 5, Layers: 1}, 7: {Cost: 1, Layers: 3}, 9: {Cost: 2, Layers: 2}} {
		testenv.Equal(t, l.AreaDefaults(l.CellArea(tl.Snap(t, l, x, 0, 2).Cell)), want)
	}
}

func TestGapsAreBridgedOrCounted(t *testing.T) {
	for name, c := range map[string]struct {
		other          graph.Polygon
		region         int
		within, margin float64
		joined, warned bool
	}{
		"by default":           {other: tl.Rect(4.2, 8, 0, 4, 0), warned: true},
		"wide":                 {other: tl.Rect(4.3, 8, 0, 4, 0)},
		"on another storey":    {other: tl.Rect(4.2, 8, 0, 4, 2), within: 0.25},
		"within the option":    {other: tl.Rect(4.2, 8, 1, 9, 0), within: 0.2, joined: true},
		"beyond the option":    {other: tl.Rect(4.2, 8, 0, 4, 0), within: 0.1, warned: true},
		"askew":                {other: face(4, 0, 8, 0, 8, 4, 4.2, 4), within: 0.25, joined: true},
		"between regions":      {other: tl.Rect(4.2, 8, 0, 4, 0), region: 2, margin: 0.25, joined: true},
		"in one region":        {other: tl.Rect(4.2, 8, 0, 4, 0), region: 1, margin: 0.25, warned: true},
		"the margin, in space": {other: tl.Rect(4.2, 8, 0, 4, 0.2), region: 2, margin: 0.25, warned: true},
	} {
		t.Run(name, func(t *testing.T) {
			m := graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, 4, 0, 4, 0), c.other}, RegionMargin: c.margin}
			m.Polygons[0].Region, m.Polygons[1].Region = 1, c.region
			warnings := ""
			l := testenv.Must(graph.Build(&m, graph.Options{Spacing: 1, JoinWithin: c.within, Warn: func(w string) { warnings += w }}))(t)
			checkStructure(t, l)
			testenv.Equal(t, l.NumComponents() == 1, c.joined)
			if c.joined {
				checkWalk(t, l, tl.At(1, 0, 2), tl.At(7, 0, 3))
			}
			if strings.HasPrefix(warnings, "1 of the gaps") != c.warned || (warnings != "") != c.warned {
				t.Errorf("warned %q", warnings)
			}
		})
	}
}
