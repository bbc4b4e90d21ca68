package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func box(x0, x1, z0, z1, y0, y1 float64) graph.Box {
	return graph.Box{Min: tl.At(x0, y0, z0), Max: tl.At(x1, y1, z1)}
}

func TestASolidClosesItsShapeOnItsStorey(t *testing.T) {
	base := tl.Build(t, 2, tl.Rect(0, 8, 0, 2, 0), tl.Rect(0, 8, 0, 2, 5))
	for name, c := range map[string]struct {
		box  graph.Box
		area float64
	}{
		"inside a cell":         {box(2.5, 3, 0, 2, 0, 3), 1},
		"exactly a cell":        {box(2, 4, 0, 2, 0, 3), 4},
		"a sheet, on an edge":   {box(4, 4, 0, 2, 0, 3), 0.04},
		"flat on the floor":     {box(2, 4, 0, 2, 0, 0), 4},
		"just off the ground":   {box(2, 4, 0, 2, 0.2, 3), 4},
		"up to the floor above": {box(2, 4, 0, 2, 0, 5), 4},
		"between the floors":    {box(2, 4, 0, 2, 2, 4), 0},
		"both floors":           {box(2, 4, 0, 2, -1, 9), 8},
		"of any size":           {box(2, 4, -1e9, 1e9, -1e9, 1e9), 8},
	} {
		l := tl.WithBoxes(t, base, c.box)
		_, clear := l.Ray(tl.Snap(t, l, 1, 0, 1), tl.At(7, 0, 1), 0)
		if closed := 32 - l.GroundArea(); math.Abs(closed-c.area) > 1e-6 || clear != (c.area == 0) || base.TouchesGround(tl.Solid(c.box)) == clear {
			t.Errorf("%s: it closes %g and the ray is clear: %v; want %g", name, closed, clear, c.area)
		}
	}
}

func TestASolidOnARampClosesUpToItsTop(t *testing.T) {
	l := tl.WithBoxes(t, tl.Build(t, 4, tl.Ramp(0, 20, 0, 4, 0, 10)), box(0, 20, 0, 4, 3, 5))
	// It closes the heights from a step below it, 2.5, to 4.99.
	if closed := 80 - l.GroundArea(); math.Abs(closed-4*2*2.49) > 1e-6 {
		t.Errorf("it closes %g", closed)
	}
}

func TestKeysOpenOnlyTheirOwnSolids(t *testing.T) {
	door, crate := tl.Solid(box(5, 6, 0, 4, 0, 3)), tl.Solid(box(5.2, 5.8, 0, 2, 0, 1))
	door.Keys = 1
	l := tl.Apply(t, tl.Build(t, 4, tl.Rect(0, 12, 0, 4, 0)), graph.Edit{Add: []graph.Solid{door, crate}})
	for _, c := range []struct {
		keys  graph.Keys
		z, to float64
	}{{0, 3, 5}, {2, 3, 5}, {1, 3, 11}, {1, 1, 5.2}, {graph.MasterKey, 1, 11}} {
		if end, _ := l.Ray(tl.Snap(t, l, 1, 0, c.z), tl.At(11, 0, c.z), c.keys); math.Abs(end.Pos.X-c.to) > 1e-9 {
			t.Errorf("%+v: the ray ends at %v", c, end.Pos)
		}
		if l.Bars(tl.At(1, 0, c.z), tl.At(11, 0, c.z), c.keys) != (c.to < 11) {
			t.Errorf("%+v: Bars disagrees with the ray", c)
		}
	}
}

func TestSnapStepsOutOnTheNearSide(t *testing.T) {
	// There is a room just behind the wall at x = 0, and a storey just below.
	base := tl.Build(t, 4, tl.Rect(0, 12, 0, 8, 0), tl.Rect(-5, -0.1, 0, 8, 0), tl.Rect(0, 12, 0, 8, -2))
	l := tl.WithBoxes(t, base, box(0, 1.8, 0, 8, 0, 2), box(5, 12, 0, 8, 0, 2))
	for from, want := range map[float64]float64{0.1: 1.8, 5.5: 5} {
		if got := tl.Snap(t, l, from, 0, 3).Pos; got.Dist(tl.At(want, 0, 3)) > 1e-9 || !l.Inside(tl.At(from, 0, 3)) || l.Inside(got) {
			t.Errorf("from x = %g it snaps to %v", from, got)
		}
	}
	if spot, ok := l.Snap(tl.At(9, 0, 3), l.DefaultReach()); ok {
		t.Errorf("from 4 m inside it snaps to %v", spot)
	}
}

func TestSightMeetsASolidAtItsOwnSize(t *testing.T) {
	fence, smoke := tl.Solid(box(4, 5, 0, 8, 0, 3)), tl.Solid(box(14, 15, 0, 8, 0, 3))
	fence.Blocks, smoke.Blocks = graph.BlocksWalk, graph.BlocksSight
	base := tl.BuildMesh(t, 4, &graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, 30, 0, 8, 0)}, AgentRadius: 0.5})
	l := tl.Apply(t, base, graph.Edit{Add: []graph.Solid{fence, smoke, tl.Solid(box(24, 25, 0, 4, 0, 3)), tl.Solid(box(24, 25, 4, 6, 0, 3))}})
	for name, c := range map[string]struct {
		a, b graph.Vec
		sees bool
	}{
		"through a fence":            {tl.At(1, 1, 2), tl.At(9, 1, 2), true},
		"through smoke":              {tl.At(11, 1, 2), tl.At(19, 1, 2), false},
		"over smoke":                 {tl.At(11, 4, 2), tl.At(19, 4, 2), true},
		"within the margin":          {tl.At(21, 1, 6.1), tl.At(29, 1, 6.1), true},
		"along the seam of two":      {tl.At(21, 1, 4), tl.At(29, 1, 4), false},
		"along the face of those":    {tl.At(24, 1, 1), tl.At(24, 1, 5), true},
		"from one face to the other": {tl.At(24, 1, 1), tl.At(25, 1, 1), false},
	} {
		if l.Sees(c.a, c.b) != c.sees {
			t.Errorf("%s: sees is not %v", name, c.sees)
		}
	}
	if _, clear := l.Ray(tl.Snap(t, l, 11, 0, 2), tl.At(19, 0, 2), 0); !clear {
		t.Error("smoke stops feet")
	}
}

func TestAPatchReplacesAndJoins(t *testing.T) {
	base := tl.Build(t, 4, tl.Rect(0, 10, 0, 8, 0), tl.Rect(20, 30, 0, 8, 0.3), tl.Rect(0, 30, 0, 8, -4))
	bridge := tl.Patch(t, base, "bridge", box(9, 20, 3, 5, 0, 0), tl.Rect(9, 20, 3, 5, 0))
	pier := tl.Patch(t, base, "pier", box(-50, 0, 0, 1, 0, 0), tl.Rect(-50, 0, 0, 1, 0))
	l := tl.Apply(t, base, graph.Edit{AddPatches: []*graph.Patch{bridge, pier}})
	if added := l.GroundArea() - base.GroundArea(); math.Abs(added-70) > 1e-9 || l.NumComponents() != 2 || l.Bounds().Min.X != -50 {
		t.Errorf("the patches add %g and leave %d components, in %v", added, l.NumComponents(), l.Bounds())
	}
	crosses := func(l *graph.Level) bool {
		_, clear := l.Ray(tl.Snap(t, l, 1, 0, 4), tl.At(29, 0, 4), 0)
		return clear
	}
	under, over := tl.Patch(t, base, "a hole", box(14, 15, 0, 8, 0, 0)), tl.Patch(t, base, "hole", box(14, 15, 0, 8, 0, 0))
	if !crosses(l) || !crosses(tl.Apply(t, l, graph.Edit{AddPatches: []*graph.Patch{under}})) || crosses(tl.Apply(t, l, graph.Edit{AddPatches: []*graph.Patch{over}})) {
		t.Error("the bridge must join both sides, and only a patch with a later name may break it")
	}
}

func TestBadEditsAreRefused(t *testing.T) {
	l := tl.Build(t, 4, tl.Rect(0, 10, 0, 8, 0))
	crate := tl.Solid(box(1, 2, 1, 2, 0, 1))
	for want, edit := range map[string]graph.Edit{
		"no greater":    {Add: []graph.Solid{tl.Solid(box(2, 1, 1, 2, 0, 1))}},
		"numbers":       {Add: []graph.Solid{tl.Solid(box(math.NaN(), 1, 1, 2, 0, 1))}},
		"a solid that":  {Remove: []graph.Solid{crate}},
		"a patch, ":     {RemovePatches: []string{"bridge"}},
		"other ground":  {Add: []graph.Solid{crate}, Numbering: graph.Numbering{}},
		"which is not ": {Add: []graph.Solid{crate}, Numbering: graph.Numbering{{}: make([]uint32, len(tl.WithBoxes(t, l, crate.Box).NumberingFrom(l)[graph.Tile{}]))}},
	} {
		if _, err := l.Apply(edit, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	floor := []graph.Polygon{tl.Rect(0, 4, 0, 4, 0)}
	for want, source := range map[string][]byte{
		"outside its bounds": graph.EncodePatch(graph.NavmeshPatch, &graph.Mesh{Polygons: floor}, graph.Shape{Box: box(0, 3, 0, 4, 0, 0)}),
		`no area called "x"`: graph.EncodePatch(graph.NavmeshPatch, &graph.Mesh{Polygons: floor, Areas: []string{"x"}}, graph.Shape{Box: box(0, 4, 0, 4, 0, 0)}),
		"the limit is":       graph.EncodePatch(graph.NavmeshPatch, &graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, 1e6, 0, 1e6, 0)}}, graph.Shape{Box: box(0, 1e6, 0, 1e6, 0, 0)}),
	} {
		if _, err := l.NewPatch("p", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	l, rng := tl.BuildMesh(f, 4, tl.Random(1)), rand.New(rand.NewPCG(1, 1))
	for range 8 {
		f.Add(tl.RandomPatch(f, l, rng).Source())
	}
	l = tl.WithBoxes(f, l, box(5, 20, 5, 6, -5, 5))
	f.Fuzz(func(t *testing.T, source []byte) {
		if p, err := l.NewPatch("p", source); err == nil {
			patched := tl.Apply(t, l, graph.Edit{AddPatches: []*graph.Patch{p}})
			checkSameGround(t, "with the patch removed", tl.Apply(t, patched, graph.Edit{RemovePatches: []string{"p"}}), l)
		}
	})
}

func TestMatchFindsTheCornerThatDiffers(t *testing.T) {
	floors := []graph.Polygon{tl.Rect(0, 100, 0, 100, 0)}
	crate := box(50, 51, 50, 51, 0, 1)
	old := tl.WithBoxes(t, tl.Build(t, 4, floors...), crate)
	next := tl.WithBoxes(t, tl.Build(t, 4, append(floors, tl.Rect(-70, 0, 0, 3, 0))...), crate)
	m := graph.Match(old, next)
	if len(m.Differs) == 0 || slices.ContainsFunc(m.Differs, func(b graph.Box) bool { return b.Max.X > 4.1 || b.Max.Z > 4.1 }) {
		t.Errorf("they differ in %v", m.Differs)
	}
	for n := range old.Nodes() {
		p := old.NodePos(n)
		if twin := m.ToNew[n]; twin == graph.NoNode && max(p.X, p.Z) > 4 || twin != graph.NoNode && (next.NodePos(twin) != p || m.ToOld[twin] != n) {
			t.Fatalf("the node at %v is matched with %d", p, twin)
		}
	}
}
