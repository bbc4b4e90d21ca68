package cases

import (
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A walk is a scene with movers of radius 0.5 and a clock. It knows of them only what frames have told.
type walk struct {
	*scene
	level  *graph.Level
	now    time.Time
	last   msg.Frame
	movers map[msg.AgentID]msg.Mover
	events []msg.MoveEvent
}

func (s *scene) walk(worldFile string, m *graph.Mesh) *walk {
	w := &walk{scene: s, level: s.build(m), now: time.Unix(1e9, 0), movers: map[msg.AgentID]msg.Mover{}}
	s.Engine = testenv.Must(engine.New(w.worldFile(worldFile), w.level, engine.Options{Now: func() time.Time { return w.now }}))(s.t)
	s.t.Cleanup(func() { testenv.Check(s.t, s.Close()) })
	return w
}

func (w *walk) worldFile(more string) []byte {
	return []byte(w.metres(`world: cases
factions: {red: {enemies: [blue]}, blue: {}}
profiles: {npc: {}, mine: {threat: {range: %v}}}
bodies: {npc: {radius: %v}, mine: {radius: 0}}
`, 6, 0.5) + more)
}

func (w *walk) spawn(id msg.AgentID, at msg.Point) {
	w.t.Helper()
	w.accepted(w.Put(w.t.Context(), []msg.Agent{{ID: id, At: at, Faction: "red", Profile: "npc"}}))
}

// order takes lengths in metres.
func (w *walk) order(orders ...msg.Order) {
	w.t.Helper()
	orders = slices.Clone(orders)
	for i := range orders {
		orders[i].Speed *= w.metre
		orders[i].Within *= w.metre
	}
	w.accepted(w.Order(w.t.Context(), orders))
	w.poll()
}

// send spawns a mover, and sends it to a point.
func (w *walk) send(id msg.AgentID, x0, z0, x1, z1, speed float64) {
	w.t.Helper()
	w.spawn(id, w.at(x0, z0))
	w.order(msg.Order{ID: id, To: w.at(x1, z1), Speed: speed})
}

func (w *walk) poll() {
	w.t.Helper()
	testenv.Check(w.t, w.PollFrame(w.t.Context(), msg.FrameQuery{}, &w.last))
	for _, m := range w.last.Movers {
		w.movers[m.ID] = m
	}
	w.events = append(w.events, w.last.Events...)
}

// run takes steps for some seconds, and calls each after every one.
func (w *walk) run(seconds float64, each ...func()) {
	w.t.Helper()
	for range int(math.Round(seconds * 10)) {
		w.now = w.now.Add(100 * time.Millisecond)
		w.poll()
		for _, check := range each {
			if check(); w.t.Failed() {
				w.t.FailNow()
			}
		}
	}
}

// until takes steps until every mover is in a state, which must be within some seconds.
func (w *walk) until(state msg.MoverState, seconds float64, each ...func()) {
	w.t.Helper()
	for steps := 0.0; ; steps++ {
		w.run(0.1, each...)
		var late []msg.Mover
		for _, m := range w.movers {
			if m.State != state {
				late = append(late, m)
			}
		}
		if len(late) == 0 {
			return
		} else if steps >= seconds*10 {
			x, z := w.plan(late[0].At)
			w.t.Fatalf("after %v s, %d movers are not %v; %d is %v at (%.2f,%.2f)", seconds, len(late), state, late[0].ID, late[0].State, x, z)
		}
	}
}

func (w *walk) where(id msg.AgentID) (x, z float64) { return w.plan(w.movers[id].At) }

func (w *walk) distance(a, b msg.Point) float64 { return w.up.In(a).Dist(w.up.In(b)) / w.metre }

func (w *walk) wantAt(id msg.AgentID, x, z, within float64) {
	w.t.Helper()
	if gotX, gotZ := w.where(id); !(math.Hypot(gotX-x, gotZ-z) <= within) {
		w.t.Errorf("mover %d is %v at (%.3f,%.3f), want within %v of (%v,%v)", id, w.movers[id].State, gotX, gotZ, within, x, z)
	}
}

// told returns a mover's events so far, in words.
func (w *walk) told(id msg.AgentID) (words []string) {
	for _, e := range w.events {
		if e.Agent == id && e.Cause != msg.CauseNone {
			words = append(words, e.Kind.String()+" "+e.Cause.String())
		} else if e.Agent == id {
			words = append(words, e.Kind.String())
		}
	}
	return words
}

func (w *walk) wantTold(id msg.AgentID, want ...string) {
	w.t.Helper()
	if got := w.told(id); !slices.Equal(got, want) {
		w.t.Errorf("mover %d has told %q, want %q", id, got, want)
	}
}

func (w *walk) apart() { w.apartBy(0.95) }

func (w *walk) apartBy(least float64) {
	for _, a := range w.movers {
		for _, b := range w.movers {
			if d := w.distance(a.At, b.At); a.ID < b.ID && !(d >= least) {
				w.t.Errorf("movers %d and %d are %.3f apart in tick %d", a.ID, b.ID, d, w.last.Tick)
			}
		}
	}
}

func (w *walk) onMesh() {
	for _, m := range w.movers {
		if _, ok := w.level.Snap(w.up.In(m.At), graph.Reach{Side: 0.002 * w.metre, Vertical: 0.02 * w.metre}); !ok && m.State != msg.MoverOnLink {
			x, z := w.plan(m.At)
			w.t.Errorf("mover %d is off the mesh, at (%.4f,%.4f)", m.ID, x, z)
		}
	}
}

func (w *walk) still() {
	if len(w.last.Movers)+len(w.last.Events) > 0 {
		w.t.Errorf("tick %d has %d movers that changed and %d events, want none: %+v", w.last.Tick, len(w.last.Movers), len(w.last.Events), w.last)
	}
}
