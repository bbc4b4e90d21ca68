package query_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func eachSpacing(t *testing.T, test func(t *testing.T, spacing float64)) {
	for _, spacing := range []float64{0.5, 4} {
		t.Run(fmt.Sprint("spacing=", spacing), func(t *testing.T) { test(t, spacing) })
	}
}

func TestPathCrossesATJunctionAnywhere(t *testing.T) {
	eachSpacing(t, func(t *testing.T, spacing float64) {
		for _, o := range []float64{0, 1e6} {
			w := floorsWorld(t, spacing, testlevel.Rect(o, o+4, o, o+4, 0), testlevel.Rect(o+4, o+8, o, o+2, 0), testlevel.Rect(o+4, o+8, o+2, o+4, 0))
			for _, q := range append(bothWays(between(o+1, o+1, o+7, o+1)), between(o+1, o+1, o+7, o+1)) {
				a := w.path(q, msg.PathComplete)
				if wantNear(t, "the length", a.Length, 6, 1e-6); len(a.Points) != 2 {
					t.Errorf("the path is %v, want a straight line", a.Points)
				}
			}
		}
	})
}

func TestPathNeedsJoinedEdges(t *testing.T) {
	for name, c := range map[string]struct {
		x, z, y float64
		want    msg.PathStatus
	}{
		"a hair apart": {4.000001, 0, 0, msg.PathComplete},
		"0.3 apart":    {4.3, 0, 0, msg.PathPartial},
		"at a corner":  {4, 4, 0, msg.PathPartial},
		"3 higher":     {4, 0, 3, msg.PathPartial},
		"right above":  {0, 0, 3, msg.PathPartial},
	} {
		t.Run(name, func(t *testing.T) {
			w := floorsWorld(t, 4, testlevel.Rect(0, 4, 0, 4, 0), testlevel.Rect(c.x, c.x+4, c.z, c.z+4, c.y))
			w.path(msg.PathQuery{From: &msg.Point{1, 0, 1}, To: msg.Point{c.x + 3, c.y, c.z + 3}}, c.want)
			w.path(msg.PathQuery{To: msg.Point{1, 0, 1}, From: &msg.Point{c.x + 3, c.y, c.z + 3}}, c.want)
		})
	}
}

func TestPathSnapsItsEnds(t *testing.T) {
	w := floorsWorld(t, 4, testlevel.Rect(0, 10, 0, 10, 0), testlevel.Rect(0, 10, 0, 10, 3))
	if a := w.path(between(0, 0, 10, 10), msg.PathComplete); a.Snapped || len(a.Points) != 2 {
		t.Errorf("corner to corner: %+v", a)
	}
	if a := w.path(between(-0.2, 5, 5, 5), msg.PathComplete); !a.Snapped || a.Points[0] != (msg.Point{0, 0, 5}) {
		t.Errorf("from just outside: %+v", a)
	}
	if a := w.path(msg.PathQuery{From: &msg.Point{1, 2, 1}, To: msg.Point{5, 0, 5}}, msg.PathComplete); a.Points[0][1] != 0 {
		t.Errorf("a start between floors snaps to %v", a.Points[0])
	}
	for _, q := range []msg.PathQuery{between(-50, 5, 5, 5), between(5, 5, 60, 5)} {
		if a := w.path(q, msg.PathOffMesh); a.Points == nil || len(a.Points) > 0 {
			t.Errorf("off the mesh, the points are %#v", a.Points)
		}
	}
	if a := w.path(between(3, 3, 3, 3), msg.PathComplete); len(a.Points) != 1 || a.Cost != 0 {
		t.Errorf("going nowhere: %+v", a)
	}
}

func TestPathIsFiniteOnOddFaces(t *testing.T) {
	at := testlevel.At
	w := floorsWorld(t, 4, testlevel.Rect(-4, 0, 0, 2, 0), testlevel.Rect(-4, 0, 0, 2, 0),
		graph.Polygon{Corners: []graph.Vec{at(0, 0, 0), at(1, 0, 0), at(2, 0, 0)}},
		graph.Polygon{Corners: []graph.Vec{at(0, 0, 0), at(8, 0, 0), at(8, 0, 8), at(6, 0, 8), at(6, 0, 2), at(0, 0, 2)}})
	wantNear(t, "the length", w.path(between(-3, 1, 7, 7), msg.PathComplete).Length, math.Hypot(9, 1)+math.Hypot(1, 5), 1e-9)
}

func TestPartialPathEndsAtTheClosestPoint(t *testing.T) {
	eachSpacing(t, func(t *testing.T, spacing float64) {
		w := floorsWorld(t, spacing, testlevel.Rect(0, 4, 0, 4, 0), testlevel.Rect(6, 10, 0, 4, 0))
		for _, q := range append(bothWays(between(1, 2, 9, 2)), between(1, 2, 9, 2)) {
			// Knowing this takes no search, and so no budget.
			q.Budget = 1000
			wantEnd(t, w.path(q, msg.PathPartial), msg.Point{4, 0, 2})
		}
	})
}

func TestPathStopsAtItsBudget(t *testing.T) {
	var stairs []graph.Polygon
	for i := 0.0; i < 500; i++ {
		stairs = append(stairs, testlevel.Rect(4*i, 4*i+5, 4*i, 4*i+1, 0), testlevel.Rect(4*i+4, 4*i+5, 4*i+1, 4*i+4, 0))
	}
	w := floorsWorld(t, 4, stairs...)
	for _, q := range []msg.PathQuery{between(0.5, 0.5, 2000.5, 1999), avoiding(between(0.5, 0.5, 2000.5, 1999), "1")} {
		whole := w.path(q, msg.PathComplete)
		if len(whole.Points) < 1000 {
			t.Errorf("the path has only %d points", len(whole.Points))
		}
		q.Budget = 100
		if a := w.path(q, msg.PathOverBudget); a.Length < 10 || a.Length > whole.Length/5 {
			t.Errorf("over budget, the path is %g long, of %g", a.Length, whole.Length)
		}
	}
}

func TestPathRefractsBetweenAreas(t *testing.T) {
	eachSpacing(t, func(t *testing.T, spacing float64) {
		mud := testlevel.Rect(10, 20, 0, 10, 0)
		mud.Area = 1
		mesh := &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 10, 0, 10, 0), mud}, Areas: []string{"ground", "mud"}}
		w := newPathWorld(t, testlevel.BuildMesh(t, spacing, mesh), "  wading: {areas: {mud: 10}}\n")
		a := w.path(byRoute(between(0, 0, 20, 10), "wading"), msg.PathComplete)
		wantNear(t, "the cost", a.Cost, 113.9, 0.3)
		i := slices.IndexFunc(finePoints(a), func(p msg.Point) bool { return p[0] >= 10 })
		wantNear(t, "the crossing", finePoints(a)[i][2], 9.3, 0.2)
	})
}

func triangulated(size float64, n int) []graph.Polygon {
	var triangles []graph.Polygon
	for i := range n * n {
		step := size / float64(n)
		x, z := float64(i%n)*step, float64(i/n)*step
		c := testlevel.Rect(x, x+step, z, z+step, 0).Corners
		triangles = append(triangles, graph.Polygon{Corners: c[:3]}, graph.Polygon{Corners: []graph.Vec{c[0], c[2], c[3]}})
	}
	return triangles
}

func TestPathIsIndependentOfTessellation(t *testing.T) {
	for _, size := range []float64{20, 40} {
		if testing.Short() && size > 20 {
			break
		}
		var worlds [2]*pathWorld
		for i, n := range []int{1, 10} {
			worlds[i] = floorsWorld(t, 0.5, triangulated(size, n)...)
			worlds[i].put(1, "blue", "turret", msg.Point{size / 2, 0, size/2 + 1})
		}
		for _, ends := range []msg.PathQuery{between(1, size/2, size-1, size/2), between(1, 2, size-2, size-3), between(size/2-6, size/2, size-1, size/2+3)} {
			for _, q := range append(bothWays(ends), avoiding(ends, "threat(enemies)"), avoiding(ends, "2*threat(enemies)")) {
				few, many := worlds[0].path(q, msg.PathComplete), worlds[1].path(q, msg.PathComplete)
				what := fmt.Sprintf("on %g square from %v by %q%q, the ", size, *q.From, q.Avoid, q.Route)
				wantNear(t, what+"cost", many.Cost, few.Cost, 0.01*few.Cost)
				if size == 20 && q.From[2] == 2 && q.Avoid == "threat(enemies)" {
					continue // Through this threat and round it cost the same, within 0.3%.
				}
				wantNear(t, what+"length", many.Length, few.Length, 0.01*few.Length)
				// A path that only grazes the threat has too little exposure to compare by share.
				wantNear(t, what+"exposure", many.Exposure, few.Exposure, max(0.03*few.Exposure, 0.006*few.Cost))
			}
		}
	}
}

func TestPathBendsRoundAThreatInOnePolygon(t *testing.T) {
	for _, c := range []struct {
		size, spacing, clear float64
		profile              string
	}{{100, 4, 8, "turret"}, {50, 1, 9, "turret"}, {24, 4, 3.5, "pin"}, {16, 4, 3.5, "pin"}, {48, 4, 3.5, "pin"}} {
		w, middle := floorsWorld(t, c.spacing, testlevel.Rect(0, c.size, 0, c.size, 0)), c.size/2
		w.put(1, "blue", c.profile, msg.Point{middle, 0, middle})
		for _, q := range append(bothWays(between(1, middle, c.size-1, middle)), bothWays(between(1, 1, c.size-1, c.size-1))...) {
			a := w.path(q, msg.PathComplete)
			if pass := closestPass(a, msg.Point{middle, 0, middle}); pass < c.clear || a.Length > 1.4*pathGap(*q.From, q.To) {
				t.Errorf("%+v: %v passes %g from the threat, and is %g long", c, a.Points, pass, a.Length)
			}
		}
	}
}

func TestCostAndExposureAreIntegralsOfSample(t *testing.T) {
	w := floorsWorld(t, 2, testlevel.Ramp(0, 40, 0, 12, 0, 8))
	w.put(1, "blue", "turret", msg.Point{20, 4, 5})
	for _, q := range bothWays(msg.PathQuery{Asker: msg.Asker{Faction: "red"}, From: &msg.Point{1, 0.2, 6}, To: msg.Point{39, 7.8, 3}}) {
		a := w.path(q, msg.PathComplete)
		var samples []msg.SampleQuery
		for _, p := range finePoints(a) {
			samples = append(samples, msg.SampleQuery{Asker: q.Asker, Formula: "9 * threat(enemies)", At: &p})
		}
		values, err := w.Sample(t.Context(), samples)
		if err != nil {
			t.Fatal(err)
		}
		exposure := 0.0
		for _, v := range values {
			exposure += v.Value * a.Length / float64(len(values))
		}
		wantNear(t, "the exposure", a.Exposure, exposure, 0.01*exposure)
		wantNear(t, "the cost", a.Cost, a.Length+a.Exposure, 1e-9)
	}
}

func TestPathPrefersAnAttractiveLane(t *testing.T) {
	w := floorsWorld(t, 1, testlevel.Rect(0, 60, 0, 20, 0))
	for i := range 13 {
		w.put(msg.AgentID(i+1), "blue", "pin", msg.Point{5 * float64(i), 0, 20})
	}
	a := w.path(avoiding(between(1, 5, 59, 5), "-5 * (threat(enemies) > 0)"), msg.PathComplete)
	if closestPass(a, msg.Point{30, 0, 18}) > 3 || !(a.Cost > 0 && a.Cost < 30) || a.Exposure > -200 {
		t.Errorf("the path is %v, with cost %g and exposure %g", a.Points, a.Cost, a.Exposure)
	}
}

func TestPathsAtOnceKeepTheirOwnFormulas(t *testing.T) {
	w := floorsWorld(t, 2, testlevel.Rect(0, 60, 0, 60, 0))
	w.put(1, "blue", "turret", msg.Point{30, 0, 31})
	w.put(2, "red", "turret", msg.Point{45, 0, 28})
	ends := between(1, 30, 59, 30)
	queries := append(bothWays(ends), ends, avoiding(ends, "9 * threat(allies)"), avoiding(ends, "-threat(all)"))
	var want []msg.PathAnswer
	for _, q := range queries {
		want = append(want, w.path(q, msg.PathComplete))
	}
	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			answers, err := w.Path(t.Context(), slices.Repeat(queries, 10))
			for i, a := range answers {
				if alone := want[i%len(want)]; !reflect.DeepEqual(a.Points, alone.Points) || a.Cost != alone.Cost {
					t.Errorf("query %d gives %v, but alone %v", i, a.Points, alone.Points)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	askers.Wait()
}

func TestPathStopsWithinADistance(t *testing.T) {
	w := floorsWorld(t, 4, testlevel.Rect(0, 40, 0, 4, 0), testlevel.Rect(43, 50, 0, 4, 0))
	for _, c := range []struct {
		goal, within, end float64
		want              msg.PathStatus
	}{{30, 5, 25, msg.PathComplete}, {3, 5, 1, msg.PathComplete}, {45, 8, 37, msg.PathComplete}, {45, 4, 40, msg.PathPartial}} {
		q := between(1, 2, c.goal, 2)
		q.Within = c.within
		a := w.path(avoiding(q, "1"), c.want)
		wantEnd(t, a, msg.Point{c.end, 0, 2})
		wantNear(t, "the cost", a.Cost, 2*(c.end-1), 1e-6)
	}
}

func TestPathTakesTheCheapestGoal(t *testing.T) {
	w := floorsWorld(t, 2, testlevel.Rect(0, 80, 0, 4, 0), testlevel.Rect(0, 80, 7, 9, 0))
	q := between(40, 2, 40, 8)
	q.Or = []msg.Point{{500, 0, 0}, {10, 0, 2}, {60, 0, 2}}
	if a := w.path(q, msg.PathComplete); a.Goal != 3 {
		t.Errorf("the nearest goal is 3, not %d", a.Goal)
	}
	w.put(1, "blue", "turret", msg.Point{52, 0, 2})
	for _, q := range bothWays(q) {
		if a := w.path(q, msg.PathComplete); a.Goal != 2 {
			t.Errorf("the safest goal is 2, not %d", a.Goal)
		}
	}
	q.To, q.Or = msg.Point{10, 0, 9}, []msg.Point{{70, 0, 7}}
	wantEnd(t, w.path(q, msg.PathPartial), msg.Point{70, 0, 4})
}

func TestPathFollowsTheGroundOnRequest(t *testing.T) {
	w := floorsWorld(t, 4, testlevel.Ramp(0, 10, 0, 4, 0, 5), testlevel.Ramp(10, 20, 0, 4, 5, 0))
	q := between(0, 2, 20, 2)
	wantNear(t, "the length through the hill", w.path(q, msg.PathComplete).Length, 20, 1e-9)
	q.Ground = true
	a := w.path(q, msg.PathComplete)
	if wantNear(t, "the length over it", a.Length, 2*math.Hypot(10, 5), 1e-6); len(a.Points) != 3 {
		t.Errorf("the path is %v, want one waypoint on the ridge", a.Points)
	}
}

func TestBestGivesThePathToItsSpot(t *testing.T) {
	w := floorsWorld(t, 2, testlevel.Rect(0, 40, 0, 40, 0))
	w.put(1, "blue", "turret", msg.Point{20, 0, 20})
	q := msg.BestQuery{Asker: msg.Asker{Faction: "red"}, At: &msg.Point{18, 0, 20}, Formula: "threat(enemies)", Lowest: true, Radius: 15, Path: true, Route: "careful"}
	answers, err := w.Best(t.Context(), []msg.BestQuery{q})
	if err != nil || answers[0].Path == nil {
		t.Fatal(answers, err)
	}
	got := *answers[0].Path
	want := w.path(byRoute(msg.PathQuery{Asker: q.Asker, From: q.At, To: answers[0].Spots[0].At}, "careful"), msg.PathComplete)
	if got.Micros = want.Micros; !reflect.DeepEqual(got, want) || got.Exposure == 0 {
		t.Errorf("best's path is %+v, want %+v", got, want)
	}
}

func TestBadPathQueriesAreRefused(t *testing.T) {
	w := floorsWorld(t, 4, testlevel.Rect(0, 10, 0, 10, 0))
	for _, c := range []struct {
		change func(*msg.PathQuery)
		code   msg.Code
		says   string
	}{
		{func(q *msg.PathQuery) { q.Route = "careul" }, msg.CodeUnknownName, `"careful"`},
		{func(q *msg.PathQuery) { q.Route, q.Avoid = "careful", "1" }, msg.CodeInvalid, "both"},
		{func(q *msg.PathQuery) { q.Route, q.Faction = "careful", "" }, msg.CodeInvalid, "give a faction"},
		{func(q *msg.PathQuery) { q.Avoid = "1 +" }, msg.CodeBadFormula, "column"},
		{func(q *msg.PathQuery) { q.From = nil }, msg.CodeInvalid, "from"},
		{func(q *msg.PathQuery) { q.To[0] = math.NaN() }, msg.CodeInvalid, "to is"},
		{func(q *msg.PathQuery) { q.Within = math.NaN() }, msg.CodeInvalid, "within"},
		{func(q *msg.PathQuery) { q.Budget = -1 }, msg.CodeInvalid, "budget"},
		{func(q *msg.PathQuery) { q.Or = make([]msg.Point, msg.MaxGoals) }, msg.CodeLimit, "goals"},
		{func(q *msg.PathQuery) { q.Links = []string{"dorp"} }, msg.CodeUnknownName, `"drop"`},
		{func(q *msg.PathQuery) { q.OnLink = &msg.PathLink{ID: 3} }, msg.CodeInvalid, "link 3"},
		{func(q *msg.PathQuery) { q.Along = &msg.Waypoints{} }, msg.CodeInvalid, "no points"},
		{func(q *msg.PathQuery) {
			q.Along = &msg.Waypoints{Points: make([]msg.Point, 2), Links: []msg.PathLink{{Segment: 1}}}
		}, msg.CodeInvalid, "segment 1"},
	} {
		q := between(1, 1, 9, 9)
		c.change(&q)
		if a := w.answer(q); a.Error == nil || a.Error.Code != c.code || !strings.Contains(a.Error.Message, c.says) {
			t.Errorf("%+v gives %v, want %s with %q", q, a.Error, c.code, c.says)
		}
	}
	for _, formula := range []string{"1e30", "-1e30", "1e30 * threat(enemies)"} {
		w.path(avoiding(between(1, 1, 9, 9), formula), msg.PathComplete)
	}
}
