package query_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func linkedWorld(t *testing.T, routes string, floors []graph.Polygon, links ...graph.Link) *pathWorld {
	t.Helper()
	return newPathWorld(t, testlevel.BuildMesh(t, 4, &graph.Mesh{Polygons: floors, Links: links}), routes)
}

func TestPathTakesACheapLink(t *testing.T) {
	link := graph.Link{From: testlevel.At(5, 0, 1), To: testlevel.At(95, 0, 1), Kind: graph.Custom, Cost: 1}
	w := linkedWorld(t, "  walking: {links: []}\n", []graph.Polygon{testlevel.Rect(0, 100, 0, 2, 0)}, link)
	ends := between(10, 1, 90, 1)
	for _, q := range append(bothWays(ends), ends) {
		a := w.path(q, msg.PathComplete)
		wantNear(t, "the cost", a.Cost, 11, 1e-9)
		wantNear(t, "the length", a.Length, 100, 1e-9)
		if want := []msg.PathLink{{Segment: 1, Kind: "custom", From: *spot(5, 1), To: *spot(95, 1)}}; !reflect.DeepEqual(a.Links, want) {
			t.Errorf("the links are %v, want %v", a.Links, want)
		}
		for _, q.Links = range [][]string{{"none"}, {"drop", "leap"}} {
			wantNear(t, "the cost without the link", w.path(q, msg.PathComplete).Cost, 80, 1e-9)
		}
	}
	wantNear(t, "the cost on foot", w.path(byRoute(ends, "walking"), msg.PathComplete).Cost, 80, 1e-9)
	wantNear(t, "the cost back", w.path(between(90, 1, 10, 1), msg.PathComplete).Cost, 80, 1e-9)
}

func TestPathOverGeneratedLinks(t *testing.T) {
	for name, c := range map[string]struct {
		height, gap, climb float64
		down, up           string // the kinds of link, or nothing if there is no way
	}{
		"a 3 m ledge": {3, 1.2, 1, "drop", ""},
		"a low ledge": {1.2, 1.2, 1.5, "drop", "climb"},
		"a 6 m ledge": {6, 1.2, 1, "", ""},
		"a 2 m gap":   {0, 2, 1, "leap", "leap"},
	} {
		t.Run(name, func(t *testing.T) {
			floors := []graph.Polygon{testlevel.Rect(0, 10, 0, 10, c.height), testlevel.Rect(10+c.gap, 20, 0, 10, 0)}
			l := testlevel.BuildMesh(t, 4, &graph.Mesh{Polygons: floors, Geometry: testlevel.Floor(floors...)})
			o := links.Defaults(l)
			o.Climb = c.climb
			l, err := links.Generate(l, o)
			if err != nil {
				t.Fatal(err)
			}
			w, top, bottom := newPathWorld(t, l, ""), msg.Point{2, c.height, 5}, msg.Point{18, 0, 5}
			for i, kind := range []string{c.down, c.up} {
				q := []msg.PathQuery{{From: &top, To: bottom}, {From: &bottom, To: top}}[i]
				if kind == "" {
					w.path(q, msg.PathPartial)
					continue
				}
				a := w.path(q, msg.PathComplete)
				if len(a.Links) != 1 || a.Links[0].Kind != kind {
					t.Fatalf("the links are %v, want one %s", a.Links, kind)
				}
				if from, to := a.Points[a.Links[0].Segment], a.Points[a.Links[0].Segment+1]; min(from[0], to[0]) > 10 || max(from[0], to[0]) < 10+c.gap {
					t.Errorf("segment %d of %v is not the jump", a.Links[0].Segment, a.Points)
				}
				q.Links = []string{"custom"}
				w.path(q, msg.PathPartial)
			}
		})
	}
}

func TestPathInMidJumpGoesOnFromTheLanding(t *testing.T) {
	link := graph.Link{From: testlevel.At(10, 0, 2), To: testlevel.At(13, 0, 2), Kind: graph.Leap, TwoWay: true, Cost: 6}
	w := linkedWorld(t, "", []graph.Polygon{testlevel.Rect(0, 10, 0, 4, 0), testlevel.Rect(13, 20, 0, 4, 0)}, link)
	jump := w.path(between(19, 2, 1, 2), msg.PathComplete).Links[0]

	// The target has turned up behind the NPC, who must land before jumping back.
	q := msg.PathQuery{From: &msg.Point{12, 0, 2}, To: msg.Point{19, 0, 2}, OnLink: &jump}
	a := w.path(q, msg.PathComplete)
	wantLinks := []msg.PathLink{
		{Segment: 0, Kind: "leap", Back: true, From: *spot(13, 2), To: *spot(10, 2)},
		{Segment: 1, Kind: "leap", From: *spot(10, 2), To: *spot(13, 2)},
	}
	if want := []msg.Point{{12, 0, 2}, {10, 0, 2}, {13, 0, 2}, {19, 0, 2}}; !reflect.DeepEqual(a.Points, want) || !reflect.DeepEqual(a.Links, wantLinks) || a.Snapped {
		t.Errorf("the path is %+v, want %v", a, want)
	}
	wantNear(t, "the cost", a.Cost, 4+6+6, 1e-9)

	// A start in the air over a link needs no telling, though the take-off is closer.
	a = w.path(msg.PathQuery{From: &msg.Point{11, 0.8, 2}, To: msg.Point{19, 0, 2}}, msg.PathComplete)
	if want := []msg.Point{{11, 0.8, 2}, {13, 0, 2}, {19, 0, 2}}; !reflect.DeepEqual(a.Points, want) {
		t.Errorf("the path is %v, want %v", a.Points, want)
	}
}

func TestPathGoesRoundAGateInsideOnePolygon(t *testing.T) {
	eachSpacing(t, func(t *testing.T, spacing float64) {
		w := floorsWorld(t, spacing, testlevel.Rect(0, 20, 0, 20, 0))
		ends := between(1, 2, 19, 2)
		for _, q := range append(bothWays(ends), ends) {
			w.gate("wall", true, 8, 12, 0, 16)
			wantNear(t, "the way round", w.path(q, msg.PathComplete).Length, 2*math.Hypot(7, 14)+4, 1e-6)
			w.gate("gap", true, 8, 12, 16, 20)
			wantEnd(t, w.path(q, msg.PathPartial), msg.Point{8, 0, 2})
			w.gate("wall", false, 8, 12, 0, 16)
			w.gate("gap", false, 8, 12, 16, 20)
			wantNear(t, "the way through", w.path(q, msg.PathComplete).Length, 18, 1e-9)
		}
	})
}

func TestPathBesideAShutDoor(t *testing.T) {
	w := floorsWorld(t, 4, testlevel.Rect(0, 20, 0, 4, 0))
	w.gate("door", true, 9.9, 10.1, 0, 4)
	// The door blocks the cell from 8 to 12, but only the door itself is in anyone's way.
	for _, c := range []struct {
		from, to float64
		want     msg.PathStatus
	}{
		{9.5, 1, msg.PathComplete}, {1, 9.5, msg.PathComplete}, {8.5, 9.5, msg.PathComplete}, {9.95, 1, msg.PathComplete},
		{10.5, 19, msg.PathComplete}, {9.5, 19, msg.PathPartial}, {9.5, 10.5, msg.PathPartial}, {1, 10.5, msg.PathPartial}, {9.95, 19, msg.PathPartial},
	} {
		a := w.path(between(c.from, 2, c.to, 2), c.want)
		if entersBox(a, 10, 10.1, 0, 4) {
			t.Errorf("%v goes through the door", a.Points)
		}
		if c.want == msg.PathComplete {
			wantNear(t, "the length", a.Length, math.Abs(c.to-c.from), 1e-6)
		}
	}
}

func TestGateBarsALinkThroughIt(t *testing.T) {
	link := graph.Link{From: testlevel.At(10, 0, 2), To: testlevel.At(13, 0, 2), Kind: graph.Leap}
	w := linkedWorld(t, "", []graph.Polygon{testlevel.Rect(0, 10, 0, 4, 0), testlevel.Rect(13, 20, 0, 4, 0)}, link)
	a := w.path(between(1, 2, 19, 2), msg.PathComplete)
	w.gate("shutter", true, 11, 12, 0, 4)
	w.path(between(1, 2, 19, 2), msg.PathPartial)
	w.path(msg.PathQuery{Along: &msg.Waypoints{Points: a.Points, Links: a.Links}}, msg.PathPartial)
}

func TestPathKeepsOutOfAnExcludedArea(t *testing.T) {
	water := testlevel.Rect(10, 14, 0, 8, 0)
	water.Area = 1
	mesh := &graph.Mesh{Areas: []string{"ground", "water"}, Polygons: []graph.Polygon{
		testlevel.Rect(0, 10, 0, 10, 0), water, testlevel.Rect(10, 14, 8, 10, 0), testlevel.Rect(14, 24, 0, 10, 0),
	}}
	w := newPathWorld(t, testlevel.BuildMesh(t, 4, mesh), "  dry: {exclude: [water]}\n")
	wantNear(t, "the way by the bridge", w.path(byRoute(between(2, 2, 22, 2), "dry"), msg.PathComplete).Length, 24, 1e-6)
	wantEnd(t, w.path(byRoute(between(2, 2, 11, 2), "dry"), msg.PathPartial), msg.Point{10, 0, 2})
	wantNear(t, "the way out of the water", w.path(byRoute(between(11, 2, 2, 2), "dry"), msg.PathComplete).Cost, 9, 1e-6)
}

func TestAlongRepricesAPath(t *testing.T) {
	w := newPathWorld(t, testlevel.BuildMesh(t, 1, testlevel.Maze(3, 8, 8)), "")
	w.put(1, "blue", "turret", msg.Point{12, 0, 12})
	q := byRoute(between(1, 1, 30, 30), "careful")
	q.Costs = true
	planned := w.path(q, msg.PathComplete)
	q.Along = &msg.Waypoints{Points: planned.Points}
	same := w.path(q, msg.PathComplete)
	if len(same.Costs) != len(planned.Points)-1 || !reflect.DeepEqual(same.Costs, planned.Costs) {
		t.Errorf("the segments cost %v, and when planned %v", same.Costs, planned.Costs)
	}
	wantNear(t, "the cost", same.Cost, planned.Cost, 0.02*planned.Cost)

	w.put(2, "blue", "turret", q.To)
	if dearer := w.path(q, msg.PathComplete); dearer.Cost < same.Cost+20 {
		t.Errorf("with a turret at the goal the path costs %g, and before %g", dearer.Cost, same.Cost)
	}
	w.gate("door", true, 28, 31, 28, 29.5)
	w.gate("side", true, 28, 29.5, 28, 31)
	w.path(q, msg.PathPartial)
}

func TestEndsInASolidAndInItsMargin(t *testing.T) {
	mesh := &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 40, 0, 20, 0)}, AgentRadius: 0.5}
	w := newPathWorld(t, testlevel.BuildMesh(t, 4, mesh), "")
	w.gate("house", true, 10, 20, 5, 15)
	wantEnd(t, w.path(between(1, 10, 14, 10), msg.PathPartial), msg.Point{9.5, 0, 10})
	margin := w.path(between(1, 10, 9.8, 10), msg.PathComplete)
	if wantEnd(t, margin, msg.Point{9.5, 0, 10}); !margin.Snapped {
		t.Error("a goal in the margin is not said to be snapped")
	}
	out := w.path(between(14, 10, 1, 10), msg.PathComplete)
	wantNear(t, "the way out", out.Length, 13, 1e-6)
	w.path(along(out), msg.PathComplete)
}
