package query_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func naming(name string, x, z float64) msg.Asker {
	return msg.Asker{Faction: "red", Points: map[string]msg.Point{name: *spot(x, z)}}
}

func TestDistanceIsTheWalk(t *testing.T) {
	l, rng := yard(t), rand.New(rand.NewPCG(3, 3))
	a, walker := newArena(t, skirmish, l), influence.NewWalker(l)
	for range 60 {
		from, to := testlevel.RandomSpot(l, rng), testlevel.RandomSpot(l, rng)
		want, home := walker.Distance(from, to, 100, influence.Filter{}), naming("home", from.Pos.X, from.Pos.Z)
		a.wantSample(home, "distance(home)", spot(to.Pos.X, to.Pos.Z), want, 1e-6)
		a.wantSample(home, "clamp(distance(home), 5, 15)", spot(to.Pos.X, to.Pos.Z), min(max(want, 5), 15), 1e-6)
	}
	home := naming("home", 9, 13)
	for n, got := range a.field("distance(home)", home) {
		if p := l.NodePos(graph.NodeID(n)); n%97 == 0 {
			a.wantSample(home, "distance(home)", spot(p.X, p.Z), got, 0.03)
		}
	}
	explained := testenv.Must(a.Explain(t.Context(), []msg.ExplainQuery{{SampleQuery: msg.SampleQuery{Asker: home, Formula: "distance(home) < 3", At: spot(13, 13)}}}))(t)[0]
	if want := 2 + 2*math.Hypot(1, 7); explained.Value != 0 || math.Abs(explained.Terms[0].Value-want) > 0.03 {
		t.Errorf("round the wall: %+v, want a term of %v", explained, want)
	}
	a.shut("door", msg.Point{20, 0, -1}, msg.Point{20.2, 3, 29})
	a.wantSample(home, "distance(home)", spot(30, 13), 1000, 0)
}

func TestAreaUnderfoot(t *testing.T) {
	pond := testlevel.Rect(10, 14, 0, 12, 0)
	pond.Area = 1
	mesh := &graph.Mesh{Areas: []string{"0", "water"}, Polygons: []graph.Polygon{
		testlevel.Rect(0, 10, 0, 20, 0), pond, testlevel.Rect(10, 14, 12, 20, 0), testlevel.Rect(14, 24, 0, 20, 0),
	}}
	const world = "factions: {red: {}}\nmaps: {wet: 2 * area(water)}\nroutes: {dry: {avoid: 50 * area(water)}, drier: {avoid: 25 * wet}}"
	a := newArena(t, world, testlevel.BuildMesh(t, 0, mesh))
	for x, wet := range map[float64]float64{3: 0, 9.99: 0, 10.01: 1, 13.99: 1, 14.01: 0} {
		a.wantSample(red, "area(water)", spot(x, 3), wet, 0)
		a.wantSample(red, "area(0)", spot(x, 3), 1-wet, 0)
		a.wantSample(red, "wet", spot(x, 3), 2*wet, 0)
	}
	for _, q := range []msg.PathQuery{{Avoid: "50 * area(water)"}, {Route: "dry"}, {Route: "drier"}, {Avoid: "50 * (distance(p) < 7)", Asker: naming("p", 12, 5)}} {
		q.From, q.To = spot(2, 3), *spot(22, 3)
		if path := testenv.Must(a.Path(t.Context(), []msg.PathQuery{q}))(t)[0]; path.Status != msg.PathComplete || path.Length < 26 || path.Length > 40 {
			t.Errorf("%+v does not go round the pond: %+v", q, path)
		}
	}
}
