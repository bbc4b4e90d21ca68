package query_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const pathWorldFile = `
world: paths
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  turret:
    threat: {range: 10, spread: radial}
  pin:
    threat: {range: 5, spread: radial}
routes:
  careful: {avoid: "9 * threat(enemies)"}
  scaled: {avoid: "9 * normalize(threat(blue))"}
`

// A pathWorld is a world whose clock moves only when a test moves it.
type pathWorld struct {
	*inprocess.World
	t   *testing.T
	now time.Time
}

// newPathWorld runs pathWorldFile, with any more routes, on a level.
func newPathWorld(t *testing.T, l *graph.Level, routes string) *pathWorld {
	t.Helper()
	cfg, err := config.Parse("paths.yaml", []byte(pathWorldFile+routes), l)
	if err != nil {
		t.Fatal(err)
	}
	w := &pathWorld{t: t, now: time.Unix(1e9, 0)}
	w.World = inprocess.New(cfg, func() time.Time { return w.now })
	t.Cleanup(func() { w.Close() })
	return w
}

func floorsWorld(t *testing.T, spacing float64, polygons ...graph.Polygon) *pathWorld {
	t.Helper()
	return newPathWorld(t, testlevel.Build(t, spacing, polygons...), "")
}

func (w *pathWorld) put(id msg.AgentID, faction, profile string, at msg.Point) {
	w.t.Helper()
	ack, err := w.Put(w.t.Context(), []msg.Agent{{ID: id, At: at, Faction: faction, Profile: profile}})
	if err != nil || ack.Refused > 0 {
		w.t.Fatalf("putting agent %d: %v %v", id, ack.Errors, err)
	}
}

// gate shuts or opens a gate, 3 high, over [x0,x1] x [z0,z1].
func (w *pathWorld) gate(name string, shut bool, x0, x1, z0, z1 float64) {
	w.t.Helper()
	change := msg.GateChange{Name: name, Shut: shut, Min: &msg.Point{x0, 0, z0}, Max: &msg.Point{x1, 3, z1}}
	if ack, err := w.SetGates(w.t.Context(), []msg.GateChange{change}); err != nil || ack.Refused > 0 {
		w.t.Fatalf("setting gate %s: %v %v", name, ack.Errors, err)
	}
}

func (w *pathWorld) answer(q msg.PathQuery) msg.PathAnswer {
	w.t.Helper()
	answers, err := w.Path(w.t.Context(), []msg.PathQuery{q})
	if err != nil {
		w.t.Fatal(err)
	}
	return answers[0]
}

// path asks a query, and fails the test unless the answer has the given status.
func (w *pathWorld) path(q msg.PathQuery, status msg.PathStatus) msg.PathAnswer {
	w.t.Helper()
	a := w.answer(q)
	if a.Error != nil || a.Status != status {
		w.t.Fatalf("the answer is %q, %v, along %v; want %q", a.Status, a.Error, a.Points, status)
	}
	if sum := a.Length + a.Cost + a.Exposure; math.IsNaN(sum) || math.IsInf(sum, 0) {
		w.t.Fatalf("the answer is not finite: %+v", a)
	}
	return a
}

// between returns a query by faction red from (x0, z0) to (x1, z1), at height 0.
func between(x0, z0, x1, z1 float64) msg.PathQuery {
	return msg.PathQuery{Asker: msg.Asker{Faction: "red"}, From: &msg.Point{x0, 0, z0}, To: msg.Point{x1, 0, z1}}
}

func avoiding(q msg.PathQuery, formula string) msg.PathQuery {
	q.Avoid = formula
	return q
}

func byRoute(q msg.PathQuery, route string) msg.PathQuery {
	q.Route = route
	return q
}

// bothWays returns a query by the route careful, and the same with that route's formula ad hoc.
func bothWays(q msg.PathQuery) []msg.PathQuery {
	return []msg.PathQuery{byRoute(q, "careful"), avoiding(q, "9 * threat(enemies)")}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %g, want %g within %g", what, got, want, tolerance)
	}
}

func pathGap(a, b msg.Point) float64 { return graph.UpY.In(a).Dist(graph.UpY.In(b)) }

func wantEnd(t *testing.T, a msg.PathAnswer, want msg.Point) {
	t.Helper()
	if pathGap(a.Points[len(a.Points)-1], want) > 1e-6 {
		t.Errorf("the path is %v, want it to end at %v", a.Points, want)
	}
}

// finePoints returns points every few centimetres along a path.
func finePoints(a msg.PathAnswer) []msg.Point {
	var points []msg.Point
	for i := 1; i < len(a.Points); i++ {
		from, to := graph.UpY.In(a.Points[i-1]), graph.UpY.In(a.Points[i])
		steps := math.Ceil(from.Dist(to) / 0.05)
		for k := 0.5; k < steps; k++ {
			points = append(points, graph.UpY.Out(from.Lerp(to, k/steps)))
		}
	}
	return points
}

func closestPass(a msg.PathAnswer, p msg.Point) float64 {
	closest := math.Inf(1)
	for _, q := range finePoints(a) {
		closest = min(closest, pathGap(p, q))
	}
	return closest
}

func entersBox(a msg.PathAnswer, x0, x1, z0, z1 float64) bool {
	return slices.ContainsFunc(finePoints(a), func(p msg.Point) bool { return p[0] > x0 && p[0] < x1 && p[2] > z0 && p[2] < z1 })
}
