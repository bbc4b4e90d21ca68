package graph_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func face(xz ...float64) graph.Polygon {
	var p graph.Polygon
	for pair := range slices.Chunk(xz, 2) {
		p.Corners = append(p.Corners, tl.At(pair[0], 0, pair[1]))
	}
	return p
}

func tJunction(o float64) []graph.Polygon {
	return []graph.Polygon{tl.Rect(o, o+4, o, o+4, 0), tl.Rect(o+4, o+8, o, o+2, 0), tl.Rect(o+4, o+8, o+2, o+4, 0)}
}

// checkStructure holds a level to what the documentation of Edge promises.
func checkStructure(t *testing.T, l *graph.Level) {
	t.Helper()
	slack := 0.03 * l.Metre()
	for c := range graph.CellID(l.NumCells()) {
		edges := l.Edges(c)
		if b := l.CellBounds(c); max(b.Max.X-b.Min.X, b.Max.Z-b.Min.Z) > l.Spacing()+0.1001*l.Metre() {
			t.Fatalf("cell %d is wider than the spacing: %v", c, b)
		}
		for i, e := range edges {
			b, next := edges[(i+1)%len(edges)].A, edges[(i+2)%len(edges)].A
			if e.A.DistXZ(b) == 0 || side(e.A, b, next) < -1e-5*l.Metre() {
				t.Fatalf("cell %d is not convex at edge %d: %v", c, i, edges)
			}
			if d := l.NodePos(e.Node).DistXZ(e.A.Lerp(b, 0.5)); !(d <= slack) {
				t.Fatalf("node %d is %g from the middle of its edge", e.Node, d)
			}
			if want := [2]graph.CellID{min(c, e.Across), max(c, e.Across)}; l.NodeCells(e.Node) != want {
				t.Fatalf("node %d has cells %v, want %v", e.Node, l.NodeCells(e.Node), want)
			}
		}
	}
}

// side returns how far p is to the left of a-b.
func side(a, b, p graph.Vec) float64 {
	return ((b.X-a.X)*(p.Z-a.Z) - (b.Z-a.Z)*(p.X-a.X)) / a.DistXZ(b)
}

func TestJoining(t *testing.T) {
	square := tl.Rect(0, 4, 0, 4, 0)
	for name, c := range map[string]struct {
		floors     []graph.Polygon
		components int
	}{
		"T-junction":           {tJunction(0), 1},
		"far from the origin":  {tJunction(1e6), 1},
		"a micron apart":       {[]graph.Polygon{square, tl.Rect(4.000001, 8, 0, 4, 0)}, 1},
		"8 mm apart, offset":   {[]graph.Polygon{square, tl.Rect(4.008, 8, 3.1, 7, 0)}, 1},
		"8 mm into each other": {[]graph.Polygon{square, tl.Rect(3.992, 8, 3.1, 7, 0)}, 1},
		"0.3 apart":            {[]graph.Polygon{square, tl.Rect(4.3, 8, 0, 4, 0)}, 2},
		"at one corner":        {[]graph.Polygon{square, tl.Rect(4, 8, 4, 8, 0)}, 2},
		"a step higher":        {[]graph.Polygon{square, tl.Rect(4, 8, 0, 4, 0.5)}, 1},
		"3 m higher":           {[]graph.Polygon{square, tl.Rect(4, 8, 0, 4, 3)}, 2},
		"one above the other":  {[]graph.Polygon{square, tl.Rect(0, 4, 0, 4, 3)}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			for _, spacing := range []float64{0.5, 1.7, 4, 100} {
				l := tl.Build(t, spacing, c.floors...)
				checkStructure(t, l)
				if l.NumComponents() != c.components {
					t.Errorf("spacing %g: %d components, want %d", spacing, l.NumComponents(), c.components)
				}
			}
		})
	}
}

func TestRampJoinsOnlyWhereItIsLow(t *testing.T) {
	l := tl.Build(t, 100, tl.Rect(0, 10, 0, 4, 0), tl.Ramp(0, 10, 4, 8, 0, 5))
	for x, want := range map[float64]bool{0.9: true, 1.1: false, 9: false} {
		if _, clear := l.Ray(tl.Snap(t, l, x, 0, 1), tl.At(x, 0, 6), 0); clear != want {
			t.Errorf("stepping onto the ramp at x = %g: %v, want %v", x, clear, want)
		}
	}
}

func TestFaultyFaces(t *testing.T) {
	square := tl.Rect(0, 4, 0, 4, 0)
	for name, c := range map[string]struct {
		faces   []graph.Polygon
		area    float64
		warning string
	}{
		"on one line":   {[]graph.Polygon{square, face(0, 0, 1, 1, 2, 2)}, 16, "no area on the ground; the first is face 2"},
		"two corners":   {[]graph.Polygon{face(0, 0, 1, 1), {}, square}, 16, "dropped 2"},
		"twice":         {[]graph.Polygon{square, face(4, 4, 4, 0.0001, 0, 0, 0, 4)}, 16, "repeating"},
		"crossed":       {[]graph.Polygon{square, face(4, 0, 8, 4, 8, 0, 4, 4), tl.Rect(3, 8, -1, 0, 0), tl.Rect(8, 9, -1, 4, 0)}, 34, ""},
		"concave":       {[]graph.Polygon{face(0, 0, 6, 0, 6, 6, 4, 6, 4, 2, 2, 2, 2, 6, 0, 6)}, 28, ""},
		"clockwise":     {[]graph.Polygon{face(0, 0, 0, 4, 2, 2, 4, 4, 4, 0)}, 12, ""},
		"keyhole":       {[]graph.Polygon{face(0, 0, 6, 0, 6, 6, 0, 6, 0, 0, 2, 2, 2, 4, 4, 4, 4, 2, 2, 2)}, 32, ""},
		"corner repeat": {[]graph.Polygon{face(0, 0, 4, 0, 4, 0, 4, 4, 0, 4, 0, 0)}, 16, ""},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := ""
			l, err := graph.Build(&graph.Mesh{Polygons: c.faces}, graph.Options{Warn: func(w string) { warnings += w }})
			if err != nil {
				t.Fatal(err)
			}
			checkStructure(t, l)
			if math.Abs(l.GroundArea()-c.area) > 1e-9 || l.NumComponents() != 1 {
				t.Errorf("area %g in %d components, want %g in 1", l.GroundArea(), l.NumComponents(), c.area)
			}
			if !strings.Contains(warnings, c.warning) || (c.warning == "") != (warnings == "") {
				t.Errorf("warned %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	floor := []graph.Polygon{tl.Rect(0, 10, 0, 10, 0)}
	sideways := []graph.Polygon{{Corners: []graph.Vec{tl.At(0, 0, 0), tl.At(9, 0, 0), tl.At(9, 9, 0), tl.At(0, 9, 0)}}}
	var room []graph.Polygon
	for _, triangle := range tl.Block(graph.Box{Max: tl.At(20, 3, 20)}) {
		room = append(room, graph.Polygon{Corners: triangle[:]})
	}
	var heap []graph.Polygon
	for i := range 3000 {
		x := float64(i % 2)
		heap = append(heap, tl.Rect(x, x+1, 0.002*float64(i), 9+x/2, 0))
	}
	for want, c := range map[string]struct {
		mesh    graph.Mesh
		spacing float64
	}{
		"--up z":             {mesh: graph.Mesh{Polygons: sideways}},
		"--up y":             {mesh: graph.Mesh{Polygons: sideways, Up: graph.UpZ}},
		"--geometry":         {mesh: graph.Mesh{Polygons: room}},
		"overlap each other": {mesh: graph.Mesh{Polygons: heap}},
		"no face":            {},
		"--spacing":          {mesh: graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, 1e8, 0, 1e8, 0)}}},
		"a spacing of -1":    {graph.Mesh{Polygons: floor}, -1},
		"a spacing of NaN":   {graph.Mesh{Polygons: floor}, math.NaN()},
		"face 1 has":         {mesh: graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, math.NaN(), 0, 1, 0)}}},
		"link 1: its cost":   {mesh: graph.Mesh{Polygons: floor, Links: []graph.Link{{Cost: -1}}}},
	} {
		if _, err := graph.Build(&c.mesh, graph.Options{Spacing: c.spacing}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestGridLinesNearCornersMakeNoSlivers(t *testing.T) {
	l := tl.Build(t, 4, tl.Rect(-0.001, 8.02, 0.001, 4.00001, 0))
	if l.NumCells() != 2 {
		t.Errorf("%d cells, want 2", l.NumCells())
	}
}

func TestCuttingKeepsAreaAndComponents(t *testing.T) {
	for seed := range uint64(12) {
		mesh := tl.Random(seed)
		if seed%3 == 0 {
			mesh = tl.Realistic(seed)
		}
		whole := tl.BuildMesh(t, 1000, mesh)
		cut := tl.BuildMesh(t, 0.7+float64(seed)/3, mesh)
		checkStructure(t, cut)
		if math.Abs(whole.GroundArea()-cut.GroundArea()) > 1e-6 || whole.NumComponents() != cut.NumComponents() {
			t.Errorf("seed %d: area %g in %d components became %g in %d", seed,
				whole.GroundArea(), whole.NumComponents(), cut.GroundArea(), cut.NumComponents())
		}
	}
}

func TestNodesFollowACurve(t *testing.T) {
	l := tl.Build(t, 1, tl.Rect(0, 64, 0, 64, 0))
	for n := graph.NodeID(1); int(n) < l.NumNodes(); n++ {
		if d := l.NodePos(n - 1).Dist(l.NodePos(n)); d > 3 {
			t.Fatalf("nodes %d and %d are %g apart", n-1, n, d)
		}
	}
}

func TestLinksBecomeArcs(t *testing.T) {
	bare := tl.Build(t, 4, tl.Rect(0, 4, 0, 4, 1), tl.Rect(5, 9, 0, 4, 0)).WithAttachment("order", []byte{1})
	ledge := graph.Link{From: tl.At(3, 1.2, 2), To: tl.At(6, 1.2, 2), Kind: graph.Drop, TwoWay: true, Generated: true}
	l, err := bare.WithLinks([]graph.Link{ledge})
	if err != nil {
		t.Fatal(err)
	}
	top, bottom := tl.Snap(t, l, 3, 1, 2), tl.Snap(t, l, 6, 0, 2)
	for _, want := range []graph.Arc{
		{Kind: graph.Drop, From: top, To: bottom, Cost: 6},
		{Kind: graph.Climb, Back: true, From: bottom, To: top, Cost: 6},
	} {
		if got := l.ArcsFrom(want.From.Cell); len(got) != 1 || got[0] != want {
			t.Errorf("arcs %v, want %v", got, want)
		}
	}
	if l.NumComponents() != 1 || bare.NumComponents() != 2 || l.Attachment("order") != nil || l.Hash() == bare.Hash() {
		t.Error("the links should join the new level only, change its hash and drop its attachments")
	}
	ledge.To.X = 50
	if _, err := bare.WithLinks([]graph.Link{ledge}); err == nil || !strings.Contains(err.Error(), "link 1: its end") {
		t.Errorf("a link off the mesh gave %v", err)
	}
}
