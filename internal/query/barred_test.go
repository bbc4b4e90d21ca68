package query_test

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var twoFloors = []graph.Polygon{testlevel.Rect(0, 10, 0, 12, 0), testlevel.Rect(13, 20, 0, 12, 0)}

func leapAt(z float64) graph.Link {
	return graph.Link{From: testlevel.At(10, 0, z), To: testlevel.At(13, 0, z), Kind: graph.Leap}
}

func along(a msg.PathAnswer) msg.PathQuery {
	return msg.PathQuery{Along: &msg.Waypoints{Points: a.Points, Links: a.Links}}
}

func TestGateAcrossALinkStopsEverything(t *testing.T) {
	const world = "world: w\nfactions: {red: {}}\nprofiles: {soldier: {threat: {range: 20, links: true}}}\n"
	// The cheap link carries influence to a gate that is far out of the agent's range.
	for name, c := range map[string]struct{ gap, cost float64 }{"a leap": {3, 0}, "a shortcut": {200, 1}} {
		t.Run(name, func(t *testing.T) {
			far := 10 + c.gap
			a := newArena(t, world, testlevel.BuildMesh(t, 1, &graph.Mesh{
				Polygons: []graph.Polygon{testlevel.Rect(0, 10, 0, 4, 0), testlevel.Rect(far, far+7, 0, 4, 0)},
				Links:    []graph.Link{{From: testlevel.At(10, 0, 2), To: testlevel.At(far, 0, 2), Kind: graph.Leap, Cost: c.cost}},
			}))
			a.put(unit(1, "red", "soldier", 8, 2))
			beyond := spot(far+2, 2)
			for _, shut := range []bool{false, true, false} {
				door := msg.GateChange{Name: "door", Shut: shut, Min: spot(10+c.gap/2, 0), Max: &msg.Point{10 + c.gap/2, 3, 4}}
				if ack, err := a.SetGates(t.Context(), []msg.GateChange{door}); err != nil || len(ack.Errors)+len(ack.Warnings) > 0 {
					t.Errorf("setting the gate: %v, %+v", err, ack)
				}
				for _, formula := range []string{"threat(red)", "threat(me)", "interest(20)"} {
					if got := a.sample(agent(1), formula, beyond); (got == 0) != shut {
						t.Errorf("shut is %v, and %s beyond the gate is %v", shut, formula, got)
					}
				}
				q := msg.BestQuery{Asker: agent(1), Formula: "ring(t, 0, 2)", Radius: 20}
				q.Points = map[string]msg.Point{"t": *beyond}
				best := a.best(q)
				if (best.Status == msg.BestNone) != shut {
					t.Errorf("shut is %v, and the best spots are %v", shut, best.Spots)
				}
			}
		})
	}
}

func TestALinkIsKnownByItsEnds(t *testing.T) {
	old := linkedWorld(t, "", twoFloors, leapAt(2), leapAt(10))
	planned := old.path(between(1, 2, 19, 2), msg.PathComplete)
	midJump := between(11, 2, 19, 2)
	midJump.OnLink = &planned.Links[0]
	rest := old.path(midJump, msg.PathComplete)

	// A client may drop the keys that it does not know.
	bare := func(a msg.PathAnswer) msg.PathAnswer {
		a.Links = []msg.PathLink{{Segment: a.Links[0].Segment, Kind: a.Links[0].Kind, ID: a.Links[0].ID}}
		return a
	}
	bareJump := midJump
	bareJump.OnLink = &bare(planned).Links[0]
	old.path(bareJump, msg.PathComplete)
	old.path(along(bare(rest)), msg.PathComplete)

	elsewhere := leapAt(2)
	elsewhere.To.Z = 9
	for name, links := range map[string][]graph.Link{"no links": nil, "another link": {leapAt(10)}, "the next link": {leapAt(4)}, "another landing": {elsewhere}} {
		t.Run(name, func(t *testing.T) {
			w := linkedWorld(t, "", twoFloors, links...)
			for _, a := range []msg.PathAnswer{planned, bare(planned), rest, bare(rest)} {
				got := w.path(along(a), msg.PathPartial)
				if wantEnd(t, got, a.Points[a.Links[0].Segment]); len(got.Links) > 0 {
					t.Errorf("the path takes %v", got.Links)
				}
			}
			wantRefusal(t, w.answer(midJump).Error, msg.CodeInvalid, "on_link")
			if name != "another landing" {
				wantRefusal(t, w.answer(bareJump).Error, msg.CodeInvalid, "on_link")
			}
		})
	}

	renumbered := linkedWorld(t, "", twoFloors, leapAt(10), leapAt(2))
	for _, q := range []msg.PathQuery{along(planned), along(bare(planned)), along(rest), midJump} {
		if a := renumbered.path(q, msg.PathComplete); a.Links[0].ID != 1 || a.Points[a.Links[0].Segment+1] != *spot(13, 2) {
			t.Errorf("with the links renumbered the path is %v by %v", a.Points, a.Links)
		}
	}
}

func TestGateBarsOnlyTheRestOfAJump(t *testing.T) {
	w := linkedWorld(t, "", twoFloors, leapAt(2))
	jump := w.path(between(1, 2, 19, 2), msg.PathComplete).Links[0]
	w.gate("shutter", true, 11.4, 11.6, 0, 4)
	for _, q := range []msg.PathQuery{{OnLink: &jump}, {}} {
		q.From, q.To = &msg.Point{11, 0.5, 2}, *spot(19, 2)
		wantEnd(t, w.path(q, msg.PathPartial), *q.From)
		q.From = &msg.Point{12, 0.5, 2}
		w.path(along(w.path(q, msg.PathComplete)), msg.PathComplete)
	}
}

func TestAlongFindsNoCrackBesideAGate(t *testing.T) {
	w := floorsWorld(t, 4, testlevel.Rect(0, 20, 0, 4, 0))
	w.gate("left", true, 9.9, 10.1, 0, 2)
	w.gate("right", true, 9.9, 10.1, 2, 4)
	for _, z := range []float64{0, 2, 4} {
		w.path(along(msg.PathAnswer{Points: []msg.Point{{1, 0, z}, {19, 0, z}}}), msg.PathPartial)
	}
}

func TestAlongKeepsToItsRoute(t *testing.T) {
	water := testlevel.Rect(4, 6, 0, 12, 0)
	water.Area = 1
	mesh := &graph.Mesh{
		Areas: []string{"ground", "water"}, Links: []graph.Link{leapAt(2)},
		Polygons: []graph.Polygon{testlevel.Rect(0, 4, 0, 12, 0), water, testlevel.Rect(6, 10, 0, 12, 0), twoFloors[1]},
	}
	w := newPathWorld(t, testlevel.BuildMesh(t, 4, mesh), "  dry: {exclude: [water]}\n  walking: {links: []}\n")
	q := along(w.path(between(1, 2, 19, 2), msg.PathComplete))
	w.path(byRoute(q, "dry"), msg.PathPartial)
	w.path(byRoute(q, "walking"), msg.PathPartial)
	wading := w.path(byRoute(between(5.5, 2, 19, 2), "dry"), msg.PathComplete)
	w.path(byRoute(along(wading), "dry"), msg.PathComplete)
}
