package links

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func box(x0, x1, y0, y1, z0, z1 float64) graph.Box {
	return graph.Box{Min: tl.At(x0, y0, z0), Max: tl.At(x1, y1, z1)}
}

func apply(tb testing.TB, l *graph.Level, edit graph.Edit) *graph.Level {
	tb.Helper()
	return testenv.Must(Apply(l, edit))(tb)
}

func withSolid(tb testing.TB, l *graph.Level, b graph.Box, keys graph.Keys) *graph.Level {
	tb.Helper()
	s := tl.Solid(b)
	s.Keys = keys
	return apply(tb, l, graph.Edit{Add: []graph.Solid{s}})
}

func withPatch(tb testing.TB, l *graph.Level, b graph.Box, floors ...graph.Polygon) *graph.Level {
	tb.Helper()
	return apply(tb, l, graph.Edit{AddPatches: []*graph.Patch{tl.Patch(tb, l, "patch", b, floors...)}})
}

// arcsOf returns the arcs that some keys open, without their cells, in an order that is the same on every level.
func arcsOf(l *graph.Level, keys graph.Keys) []graph.Arc {
	arcs := l.AppendArcsOver(nil, l.Bounds().Grown(1, 1), keys)
	for i := range arcs {
		arcs[i].From.Cell, arcs[i].To.Cell = 0, 0
	}
	return arcs
}

// bridge has two banks 20 apart, and between them a bridge 4 wide with a deck 0.8 thick and rails.
// A depth that is not 0 puts a floor that far under it.
func (s style) bridge(t *testing.T, spacing, depth float64) *graph.Level {
	m := &graph.Mesh{Polygons: []graph.Polygon{
		tl.Rect(0, 10-s.margin, 0, 12, 0), tl.Rect(10-s.margin, 30+s.margin, 4+s.margin, 8-s.margin, 0), tl.Rect(30+s.margin, 40, 0, 12, 0),
	}}
	if s.knownMargin {
		m.AgentRadius = s.margin
	}
	if s.geometry {
		m.Geometry = slices.Concat(slab(0, 10, -9, 0, 0, 12), slab(10, 30, -0.8, 0, 4, 8), slab(30, 40, -9, 0, 0, 12),
			slab(10, 30, 0, 1, 3.9, 4), slab(10, 30, 0, 1, 8, 8.1))
	}
	if depth > 0 {
		m.Polygons = append(m.Polygons, tl.Rect(11, 29, 0, 12, -depth))
	}
	return generate(t, tl.BuildMesh(t, spacing, m), nil)
}

func newArcs(l *graph.Level) []graph.Arc {
	return slices.DeleteFunc(arcsOf(l, 0), func(a graph.Arc) bool { return a.Link != graph.NoLink })
}

func TestABrokenBridgeGetsItsLeaps(t *testing.T) {
	for name, s := range styles {
		for _, spacing := range []float64{1, 1.5, 4} {
			whole := s.bridge(t, spacing, 0)
			z0, z1 := 4+s.margin, 8-s.margin
			for how, broken := range map[string]*graph.Level{
				"a hole":  withPatch(t, whole, box(15, 17.5, 0, 0, 3, 9)),
				"a patch": withPatch(t, whole, box(12, 20, 0, 0, 3, 9), tl.Rect(12, 15, z0, z1, 0), tl.Rect(17.5, 20, z0, z1, 0)),
			} {
				leaps := newArcs(broken)
				if n := len(leaps) / 2; n < 1 || n > 2 {
					t.Errorf("%s, spacing %g, %s: the new arcs are %v", name, spacing, how, leaps)
				}
				for i, a := range leaps {
					if a.Kind != graph.Leap || math.Abs(math.Abs(a.From.Pos.X-16.25)-1.3) > 1e-9 || math.Abs(a.From.Pos.X+a.To.Pos.X-32.5) > 1e-9 {
						t.Errorf("%s, spacing %g, %s: %v does not leap the gap", name, spacing, how, a)
					}
					if slices.ContainsFunc(leaps[:i], func(b graph.Arc) bool { return a.From.Pos.Dist(b.From.Pos) < 1.4 }) {
						t.Errorf("%s, spacing %g, %s: %v is made twice", name, spacing, how, a)
					}
				}
				// Something else stays, so that the level is not just its base again.
				mended := apply(t, withSolid(t, broken, box(1, 2, 0, 1, 5, 6), 0), graph.Edit{RemovePatches: []string{"patch"}})
				testenv.Equal(t, arcsOf(mended, 0), arcsOf(whole, 0))
			}
			if arcs := newArcs(withPatch(t, whole, box(15, 20, 0, 0, 3, 9))); len(arcs) > 0 {
				t.Errorf("%s, spacing %g: a gap of 5 has %v", name, spacing, arcs)
			}
		}
	}
}

func TestABrokenBridgeHasTheLeapsOfAnImport(t *testing.T) {
	for _, width := range []float64{1.6, 2, 4, 7, 12} {
		for _, spacing := range []float64{0.25, 1, 4} {
			// It lies along the border of two tiles.
			deck := func(x0, x1 float64) graph.Polygon { return tl.Rect(x0, x1, -width/2, width/2, 0) }
			broken := withPatch(t, generate(t, tl.Build(t, spacing, deck(10, 22)), nil), box(15, 17, 0, 0, -9, 9))
			imported := generate(t, tl.Build(t, spacing, deck(10, 15), deck(17, 22)), nil)
			got, want := arcsOf(broken, 0), arcsOf(imported, 0)
			missing := func(w graph.Arc) bool {
				return !slices.ContainsFunc(got, func(a graph.Arc) bool { return a.From.Pos.Dist(w.From.Pos)+a.To.Pos.Dist(w.To.Pos) < 1e-3 })
			}
			if len(got) != len(want) || slices.ContainsFunc(want, missing) {
				t.Errorf("width %g, spacing %g: got %v, want %v", width, spacing, got, want)
			}
		}
	}
}

func TestTheSettingsAreThoseOfTheImport(t *testing.T) {
	l := generate(t, styles["eroded"].bridge(t, 4, 0), func(o *Options) { o.Leap = 6 })
	loaded := testenv.Must(graph.Decode(l.Encode()))(t)
	testenv.Equal(t, kindsOf(withPatch(t, loaded, box(15, 22, 0, 0, 3, 9))), "leap")
	testenv.Equal(t, len(newArcs(withPatch(t, loaded, box(15, 22, 0, 0, 3, 9)))) > 0, true)
	testenv.Equal(t, len(newArcs(withPatch(t, loaded, box(15, 22.4, 0, 0, 3, 9)))), 0)
}

func TestOneCanDropWhereADeckWas(t *testing.T) {
	for name, s := range styles {
		arcs := newArcs(withPatch(t, s.bridge(t, 4, 4), box(15, 25, 0, 0, 3, 9)))
		for _, x := range []float64{14.95, 25.05} {
			if !slices.ContainsFunc(arcs, func(a graph.Arc) bool { return a.Kind == graph.Drop && a.From.Pos.X == x && a.To.Pos.Y == -4 }) {
				t.Errorf("%s: no drop from x = %g among %v", name, x, arcs)
			}
		}
	}
}

func TestALeapPassesWhereAnArchWas(t *testing.T) {
	floors := []graph.Polygon{tl.Rect(0, 10, 0, 3, 0), tl.Ramp(10, 11.4, 0, 3, 0, 1.2), tl.Ramp(11.4, 12.8, 0, 3, 1.2, 0), tl.Rect(12.8, 20, 0, 3, 0)}
	l := generate(t, tl.BuildMesh(t, 4, &graph.Mesh{Polygons: floors, Geometry: tl.Floor(floors...)}), nil)
	testenv.Equal(t, kindsOf(withPatch(t, l, box(10, 12.8, 0, 1.2, -1, 4))), "leap")
}

func TestAPatchLeavesWallsStanding(t *testing.T) {
	l := generate(t, styles["eroded"].twoFloors(t, 0, 0.2, 8, slab(10, 10.2, 0, 3, -1, 9)...), nil)
	for _, edge := range []float64{9.4, 9.3, 8.5} {
		again := withPatch(t, l, box(4, 16, -5, 5, 0, 8), tl.Rect(4, edge, 0, 8, 0), tl.Rect(10.8, 16, 0, 8, 0))
		testenv.Equal(t, kindsOf(again), "")
	}
}

func TestNewGroundHasLinks(t *testing.T) {
	for name, s := range styles {
		l := generate(t, s.twoFloors(t, 0, 9, 8), nil)
		margin := l.AgentRadius()
		// Both gaps are as wide as a leap can be, from lip to lip.
		raft := withPatch(t, l, box(13, 16, 0, 0, 0, 8), tl.Rect(13+margin, 16-margin, 0, 8, 0))
		if got := len(newArcs(raft)); got != 16 {
			t.Errorf("%s: a raft has %d arcs, want four leaps on each side", name, got)
		}
		testenv.Equal(t, kindsOf(withPatch(t, l, box(1, 5, 3, 3, 2, 6), tl.Rect(1, 5, 2, 6, 3))), "drop")
	}
}

func TestAPatchRemovesTheLinksThatItEnds(t *testing.T) {
	for name, s := range styles {
		l := generate(t, s.twoFloors(t, 0, 2, 8), nil)
		filled := withPatch(t, l, box(8, 14, 0, 0, 0, 8), tl.Rect(8, 14, 0, 8, 0))
		same := withPatch(t, l, box(8, 14, 0, 0, 0, 8), tl.Rect(8, 10-s.margin, 0, 8, 0), tl.Rect(12+s.margin, 14, 0, 8, 0))
		if kindsOf(filled) != "" || !slices.Equal(arcsOf(same, 0), arcsOf(l, 0)) {
			t.Errorf("%s: with the gap filled the arcs are %v, and with the same ground %v", name, arcsOf(filled, 0), arcsOf(same, 0))
		}
	}
}

func TestAWallOnALandingRemovesTheDrop(t *testing.T) {
	for name, s := range styles {
		l := generate(t, s.twoFloors(t, 3, 0, 8), nil)
		drops, wall := arcsOf(l, 0), tl.Solid(box(10, 12, 0, 2, 0, 8))
		walled := apply(t, withSolid(t, l, box(23, 24, 0, 1, 1, 2), 0), graph.Edit{Add: []graph.Solid{wall}})
		if len(drops) != 4 || kindsOf(walled) != "" {
			t.Errorf("%s: %d drops, and with the wall %v", name, len(drops), arcsOf(walled, 0))
		}
		testenv.Equal(t, arcsOf(apply(t, walled, graph.Edit{Remove: []graph.Solid{wall}}), 0), drops)
		testenv.Equal(t, arcsOf(withSolid(t, l, box(10, 12, 0, 1, 2.8, 3.2), 0), 0), slices.Delete(slices.Clone(drops), 1, 2))

		// The straight line passes under this awning, and the agent would not.
		testenv.Equal(t, kindsOf(withSolid(t, l, box(10.9, 12, 4.5, 4.6, 0, 8), 0)), "")
		curtain := graph.Solid{Shape: wall.Shape, Blocks: graph.BlocksSight}
		testenv.Equal(t, arcsOf(apply(t, l, graph.Edit{Add: []graph.Solid{curtain}}), 0), drops)
	}
}

func TestNothingLeapsADoor(t *testing.T) {
	l := generate(t, tl.Build(t, 4, tl.Rect(0, 20, 0, 4, 0)), nil)
	for _, height := range []float64{0.1, 1, 3} {
		door := withSolid(t, l, box(9.9, 10.1, 0, height, 0, 4), 0)
		testenv.Equal(t, arcsOf(door, graph.MasterKey), []graph.Arc(nil))
		testenv.Equal(t, arcsOf(withPatch(t, door, box(9, 11, 0, 0, 0, 4)), graph.MasterKey), []graph.Arc(nil))
		testenv.Equal(t, arcsOf(withPatch(t, door, box(10.1, 11, 0, 0, 0, 4)), graph.MasterKey), []graph.Arc(nil))
	}
}

func TestAKeyedGateKeepsItsLinks(t *testing.T) {
	broken := withPatch(t, generate(t, tl.Build(t, 4, tl.Rect(0, 20, 0, 4, 0)), nil), box(9, 11, 0, 0, 0, 4))
	for _, l := range []*graph.Level{broken, generate(t, styles["hand-made"].twoFloors(t, 0, 2, 4), nil)} {
		for _, b := range []graph.Box{box(10.4, 10.6, 0, 3, -1, 5), box(8, 10, 0, 3, -1, 5)} {
			gated := withSolid(t, l, b, 2)
			want := arcsOf(l, 0)
			for i := range want {
				want[i].Closed = 2 | graph.MasterKey
			}
			testenv.Equal(t, len(want), 4)
			testenv.Equal(t, arcsOf(gated, 2), want)
			testenv.Equal(t, len(arcsOf(gated, 1)), 0)
		}
	}
}

func TestAShutDoorMakesALeapWorthHaving(t *testing.T) {
	// A slot whose sides meet at z = 0. The leap nearest to there saves too little until a wall is built.
	l := generate(t, tl.Build(t, 4, tl.Rect(0, 11, -5, 0, 0), tl.Rect(0, 5, 0, 2, 0), tl.Rect(6, 11, 0, 2, 0)), nil)
	testenv.Equal(t, kindsOf(l), "")
	testenv.Equal(t, kindsOf(withSolid(t, l, box(1, 2, 0, 2, -2, -1), 0)), "")
	testenv.Equal(t, len(newArcs(withSolid(t, l, box(5.4, 5.6, 0, 2, -5, 0), 0))), 2)
}

func TestAddedLinksStay(t *testing.T) {
	ladder := graph.Link{From: tl.At(14, 0, 6), To: tl.At(18.5, 0, 6), Kind: graph.Custom}
	l := generate(t, testenv.Must(styles["eroded"].bridge(t, 4, 0).WithLinks([]graph.Link{ladder}))(t), nil)
	testenv.Equal(t, kindsOf(withPatch(t, l, box(15, 17.5, 0, 0, 3, 9))), "custom leap")
}

// The file was written by a release that stored no settings: kehai import ledge.obj --links, of two floors 3 apart in height.
func TestALevelWithoutSettingsOnlyLosesLinks(t *testing.T) {
	l := testenv.Must(graph.Load("testdata/no-settings.kehai"))(t)
	testenv.ErrorHas(t, Check(l), "not the settings", "--links")
	drops := arcsOf(l, 0)
	testenv.Equal(t, len(drops), 4)
	testenv.Equal(t, arcsOf(withSolid(t, l, box(10, 12, 0, 2, 0, 4), 0), 0), drops[2:])
	testenv.Equal(t, arcsOf(withPatch(t, l, box(10, 12, 0, 0, 0, 4)), 0), drops[2:])
	testenv.Equal(t, arcsOf(withPatch(t, l, box(15, 17, 0, 0, 0, 8)), 0), drops)

	redone := generate(t, l, nil)
	testenv.Check(t, Check(redone))
	testenv.Equal(t, redone.Links(), l.Links())
	testenv.Check(t, Check(tl.Build(t, 4, tl.Rect(0, 4, 0, 4, 0))))
}

func TestSettingsAreChecked(t *testing.T) {
	l := generate(t, styles["hand-made"].twoFloors(t, 3, 0, 8), nil)
	good := l.Attachment(settingsAttachment)
	for want, data := range map[string][]byte{
		"version 2":       append([]byte{2}, good[1:]...),
		"have 20 bytes":   good[:20],
		"have 62 bytes":   append(slices.Clone(good), 0),
		"the drop is NaN": slices.Concat(good[:1], slices.Repeat([]byte{0xff}, 8), good[9:]),
	} {
		damaged := l.WithAttachment(settingsAttachment, data)
		testenv.ErrorHas(t, Check(damaged), want, "--links")
		testenv.Equal(t, arcsOf(withPatch(t, damaged, box(15, 17, 0, 0, 0, 8)), 0), arcsOf(l, 0))
	}
}
