package query_test

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// gapWorld has floors that end at x = 10 and start at x = 12, with generated leaps at z = 1 and z = 3.
func gapWorld(t *testing.T, routes string) *pathWorld {
	l := testlevel.Build(t, 4, testlevel.Rect(0, 10, 0, 4, 0), testlevel.Rect(12, 30, 0, 4, 0))
	return newPathWorld(t, testenv.Must(links.Generate(l, links.Defaults(l)))(t), routes)
}

func (w *pathWorld) hole(x0, x1, z0, z1 float64) {
	w.t.Helper()
	testenv.Check(w.t, msg.FirstError(w.SetPatches(w.t.Context(), []msg.PatchChange{{Name: "hole", Min: spot(x0, z0), Max: spot(x1, z1)}})))
}

func (w *pathWorld) links(q msg.LinksQuery) msg.LinksAnswer {
	w.t.Helper()
	return testenv.Must(w.Links(w.t.Context(), []msg.LinksQuery{q}))(w.t)[0]
}

func TestLinksThatCameAndWent(t *testing.T) {
	w := gapWorld(t, "  guard: {passes: [door]}\n")
	counts := func(q msg.LinksQuery) [2]int { a := w.links(q); return [2]int{len(a.Came), len(a.Went)} }
	first, file := w.links(msg.LinksQuery{}), w.links(msg.LinksQuery{All: true}).Came
	testenv.Equal(t, [3]int{len(first.Came), len(first.Went), len(file)}, [3]int{0, 0, 2})

	w.gate("crate", true, 8.5, 9, 1.8, 2.2) // which cuts the cell that both links start in
	testenv.Equal(t, w.links(msg.LinksQuery{Version: first.Version}).Unchanged, true)

	w.hole(20, 22, 0, 4)
	w.gate("door", true, 10.9, 11.1, -1, 2)
	now := w.links(msg.LinksQuery{Version: first.Version})
	testenv.Equal(t, now.Went, file[:1])
	if len(now.Came) != 2 || now.Unchanged || now.Came[0].ID != msg.NoLinkID || !now.Came[0].TwoWay || now.Came[0].Kind != "leap" {
		t.Errorf("the answer is %+v", now)
	}
	testenv.Equal(t, counts(msg.LinksQuery{Version: now.Version}), [2]int{0, 0})
	testenv.Equal(t, counts(msg.LinksQuery{Route: "guard"}), [2]int{2, 0})
	testenv.Equal(t, counts(msg.LinksQuery{All: true}), [2]int{3, 0})
	testenv.Equal(t, counts(msg.LinksQuery{Min: spot(21, 2), Max: spot(30, 4)}), [2]int{1, 0})

	for cause, q := range map[string]msg.LinksQuery{
		"only one of min and max": {Min: spot(0, 0)},
		"no greater than max":     {Min: spot(1, 0), Max: spot(0, 0)},
		"sentry":                  {Route: "sentry"},
	} {
		testenv.ErrorHas(t, w.links(q).Error, cause)
	}
}

// wantGone checks that a path's one link can no longer be followed or finished.
func (w *pathWorld) wantGone(a msg.PathAnswer, route string) {
	w.t.Helper()
	link := a.Links[0]
	along := w.path(byRoute(msg.PathQuery{Along: &msg.Waypoints{Points: a.Points, Links: a.Links}}, route), msg.PathPartial)
	testenv.Equal(w.t, len(along.Links), 0)
	midway := spot((link.From[0]+link.To[0])/2, link.From[2])
	switch rest := w.answer(byRoute(msg.PathQuery{From: midway, To: *spot(29, 1), OnLink: &link}, route)); {
	case rest.Error != nil:
		testenv.ErrorHas(w.t, rest.Error, "no such link")
	case rest.Status != msg.PathPartial || len(rest.Links) > 0:
		w.t.Errorf("from mid-jump the path is %+v", rest)
	}
}

func TestAPathKnowsARegeneratedLinkByItsEnds(t *testing.T) {
	w := gapWorld(t, "")
	w.hole(20, 22, 0, 4)
	a := w.path(between(29, 1, 14, 1), msg.PathComplete)
	if len(a.Links) != 1 || a.Links[0].ID != msg.NoLinkID {
		t.Fatalf("the links are %v", a.Links)
	}
	w.gate("crate", true, 23, 24, 2.5, 3)
	testenv.Equal(t, w.path(msg.PathQuery{Along: &msg.Waypoints{Points: a.Points, Links: a.Links}}, msg.PathComplete).Links, a.Links)
	for _, onLink := range []*msg.PathLink{&a.Links[0], nil} {
		rest := w.path(msg.PathQuery{From: &msg.Point{21, 0.3, 1}, To: *spot(14, 1), OnLink: onLink}, msg.PathComplete)
		testenv.Equal(t, rest.Points[1], a.Links[0].To)
	}

	// The gap moves, and has other leaps.
	w.hole(20.5, 22.5, 0, 4)
	w.path(between(29, 1, 14, 1), msg.PathComplete)
	w.wantGone(a, "")
}

func TestAPathNeverTakesAnotherLinkForOneThatWent(t *testing.T) {
	for _, change := range []func(*pathWorld){
		func(w *pathWorld) { w.hole(12, 18, 0, 2) },
		func(w *pathWorld) { w.gate("crate", true, 12, 13, 0.5, 1.5) },
	} {
		w := gapWorld(t, "")
		a := w.path(between(1, 1, 29, 1), msg.PathComplete)
		change(w)
		w.path(between(1, 1, 29, 1), msg.PathComplete)
		w.wantGone(a, "")
	}
}

func TestAKeyedLinkIsFoundOnlyWithItsKey(t *testing.T) {
	w := gapWorld(t, "  guard: {passes: [door]}\n")
	w.hole(20, 22, 0, 4)
	w.gate("door", true, 20.9, 21.1, -1, 5)
	w.path(between(14, 1, 29, 1), msg.PathPartial)
	a := w.path(byRoute(between(14, 1, 29, 1), "guard"), msg.PathComplete)
	w.path(byRoute(msg.PathQuery{Along: &msg.Waypoints{Points: a.Points, Links: a.Links}}, "guard"), msg.PathComplete)
	w.path(byRoute(msg.PathQuery{From: spot(20.5, 1), To: *spot(29, 1), OnLink: &a.Links[0]}, "guard"), msg.PathComplete)
	w.wantGone(a, "")
}
