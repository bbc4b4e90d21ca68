package route

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestACorridorGivesItsCornersInTurn(t *testing.T) {
	// A U-shaped hall, and a leap from its far end to a platform.
	l := testlevel.Build(t, 2, testlevel.Rect(0, 10, 0, 2, 0), testlevel.Rect(8, 10, 2, 8, 0),
		testlevel.Rect(0, 10, 8, 10, 0), testlevel.Rect(-8, -3, 8, 10, 0))
	l, err := l.WithLinks([]graph.Link{{From: testlevel.At(1, 0, 9), To: testlevel.At(-4, 0, 9), Kind: graph.Leap, Cost: 5}})
	if err != nil {
		t.Fatal(err)
	}
	w := New(l).Terrain(l, Rules{Links: graph.AllLinks}).Plain()
	from, to := testlevel.Snap(t, l, 1, 0, 1), testlevel.Snap(t, l, -7, 0, 9)

	var s Searcher
	var c, back Corridor
	s.FindCorridor(&c, w, from, to)
	s.FindCorridor(&back, w, to, from)
	s.LookUp(w, Query{From: to, Goals: []graph.Spot{from}})
	if c.Status != Complete || back.Status != Partial {
		t.Fatalf("the statuses are %d there and %d back", c.Status, back.Status)
	}

	want := []graph.Vec{{X: 8, Z: 2}, {X: 8, Z: 8}, {X: 1, Z: 9}, {X: -4, Z: 9}, {X: -7, Z: 9}}
	for passed := range len(want) + 2 {
		next := want[min(passed, len(want)):min(passed+2, len(want))]
		got := c.AppendCorners(nil, 2)
		if !slices.EqualFunc(got, next, func(c Corner, p graph.Vec) bool { return c.Pos.Dist(p) < 1e-3 && (c.Link != nil) == (p.X == -4) }) {
			t.Fatalf("after %d corners the next are %v, want %v", passed, got, next)
		}
		c.Advance()
	}
}

func TestCornersAreWalkableAndEndWhereThePathDoes(t *testing.T) {
	eachScene(t, 40, func(t *testing.T, sc *scene) {
		w := sc.terrain.Weigh(sc.field(), nil, nil)
		var s Searcher
		var c Corridor
		for range 12 {
			from, to := sc.openSpot(), sc.openSpot()
			s.FindCorridor(&c, w, from, to)
			p := s.LookUp(w, Query{From: from, Goals: []graph.Spot{to}})
			at, length, links := from.Pos, 0.0, 0
			for _, corner := range c.AppendCorners(nil, math.MaxInt) {
				if corner.Link != nil {
					if links++; corner.Link.From.Pos != at || corner.Link.To.Pos != corner.Pos {
						t.Fatalf("%v to %v: %v does not lead from %v to %v", from, to, corner.Link, at, corner.Pos)
					}
				} else if cost, _, onMesh := sc.Walk(at, corner.Pos); !onMesh || math.IsInf(cost, 1) {
					t.Fatalf("%v to %v: the line from %v to %v leaves the open ground", from, to, at, corner.Pos)
				}
				at, length = corner.Pos, length+at.Dist(corner.Pos)
			}
			if c.Status != p.Status || links != len(p.Links) || at.Dist(p.Points[len(p.Points)-1]) > 1e-3 {
				t.Fatalf("%v to %v: the corridor ends at %v after %d links with status %d, but the path is %+v", from, to, at, links, c.Status, p)
			}
			// Where all ground costs the same, smoothing only adds short cuts past small obstacles.
			if sc.Avoid == nil && sc.AreaCosts == nil && length > 1.1*p.Length+1 {
				t.Errorf("%v to %v: the corners are %g long, and the path %g", from, to, length, p.Length)
			}
		}
	})
}
