package viewer

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	whole, west, east = rect{-100, -20, 100, 20}, rect{-100, -20, -60, 20}, rect{60, -20, 100, 20}

	balance = reading{Formula: "threat(enemies) - threat(allies)", Faction: "red"}
)

func openYard(t *testing.T, agents ...msg.Agent) (*yard, *page) {
	t.Parallel()
	y := newYard(t)
	y.put(agents...)
	return y, openPage(t, serve(t, y.options()))
}

func TestOnlyWhatIsInViewAndChangedIsSent(t *testing.T) {
	y, p := openYard(t, soldier(1, "red", -80, 0, 5), soldier(math.MaxUint64, "blue", 80, 0, 0))
	f := p.ask(subscription{reading: balance, View: &west, Agents: true})
	p.wantHeat(y, balance.Formula, west)
	if p.hottest() != 0 || f.Heat.High < 0.9 || f.Heat.Low > -0.9 {
		t.Errorf("the east's heat must be in the legend (%+v) but not sent (%v)", f.Heat, p.hottest())
	}
	if ids := array[uint64](f, "ids"); !slices.Equal(ids, []uint64{1}) || f.Agents != 2 {
		t.Errorf("got agents %v of %d", ids, f.Agents)
	}

	tick := y.put(soldier(math.MaxUint64, "blue", 85, 0, 0))
	if f = p.next(); f.Tick != tick || len(f.Sections) > 0 || f.World != nil || f.Gates != nil {
		t.Errorf("a move out of view sent %+v", f.header)
	}

	moved := soldier(1, "red", -75, 0, -3)
	moved.Facing = 90
	y.put(moved)
	f = p.next()
	p.wantHeat(y, balance.Formula, west)
	place := array[uint16](f, "places")
	for axis, want := range moved.At {
		if got := f.ShownAgents.Min[axis] + float64(place[axis])/math.MaxUint16*f.ShownAgents.Size[axis]; math.Abs(got-want) > 0.01 {
			t.Errorf("axis %d of the agent is %v, want %v", axis, got, want)
		}
	}
	if _, resent := f.Sections["ids"]; resent || place[3] != 1<<14 {
		t.Errorf("ids sent again: %v; facing %d", resent, place[3])
	}

	f = p.ask(subscription{reading: balance, View: &east, Agents: true})
	p.wantHeat(y, balance.Formula, whole)
	if ids := array[uint64](f, "ids"); !slices.Equal(ids, []uint64{math.MaxUint64}) {
		t.Errorf("got agents %v", ids)
	}

	y.publish(y.world.SetGates(t.Context(), []msg.GateChange{{Name: "door", Shut: true}}))
	if f = p.next(); len(f.Gates) != 1 || !f.Gates[0].Shut {
		t.Errorf("got gates %v", f.Gates)
	}
}

func TestPageFollowsTheGround(t *testing.T) {
	y, p := openYard(t, soldier(1, "blue", -30, 0, 0), soldier(2, "red", 0, 0, 5), soldier(3, "blue", 32, 0, -5))
	all := len(p.ask(subscription{reading: balance}).Chunks)
	rng, crates := rand.New(rand.NewPCG(1, 0)), map[string]float64{}
	for step := range 30 {
		name, x, z := fmt.Sprint("crate", rng.IntN(5)), float64(rng.IntN(80)-40), float64(rng.IntN(16)-8)
		change := msg.ObstacleChange{Name: name, Min: &msg.Point{x - 2, 0, z - 1}, Max: &msg.Point{x + 2, 2, z + 1}, Yaw: 20}
		if crates[name] = x; step%4 == 3 {
			change = msg.ObstacleChange{Name: name, Remove: true}
			delete(crates, name)
		}
		y.publish(y.world.SetObstacles(t.Context(), []msg.ObstacleChange{change}))
		if f := p.next(); f.Scene != nil || len(f.Chunks) >= all {
			t.Fatalf("step %d sent %d of the %d chunks", step, len(f.Chunks), all)
		}
		p.wantHeat(y, balance.Formula, whole)
		var shown []float64
		for _, box := range p.boxes {
			shown = append(shown, float64(box[0]))
		}
		slices.Sort(shown)
		testenv.Equal(t, shown, slices.Sorted(maps.Values(crates)))
	}

	// A pier that reaches into squares which had no ground.
	pier := msg.PatchChange{Name: "pier", Vertices: []float64{0, 0, 20, 4, 0, 20, 4, 0, 150, 0, 0, 150}, Polygons: [][]uint32{{0, 1, 2, 3}}}
	y.put(soldier(4, "blue", 2, 0, 145))
	for _, change := range []msg.PatchChange{pier, {Name: "pier", Remove: true}} {
		y.publish(y.world.SetPatches(t.Context(), []msg.PatchChange{change}))
		p.next()
		p.wantHeat(y, balance.Formula, rect{-100, -20, 100, 150})
	}
}

func TestSlowPageSkipsTicks(t *testing.T) {
	y, p := openYard(t, soldier(1, "blue", 0, 0, 0))
	p.ask(subscription{reading: balance})
	var last msg.Tick
	for i := range 50 {
		last = y.put(soldier(1, "blue", float64(i), 0, 0))
	}
	if f := p.next(); f.Tick != last {
		t.Errorf("the frame after a stall is of tick %d, want %d", f.Tick, last)
	}
	p.wantHeat(y, balance.Formula, whole)
}

func TestPauseHoldsATickThatCanStillBeAsked(t *testing.T) {
	y, p := openYard(t, soldier(1, "blue", 0, 0, 0))
	held := p.ask(subscription{reading: balance}).Tick
	last := y.put(soldier(1, "blue", 50, 0, 0))
	f := p.ask(subscription{reading: balance, Paused: true, Queries: queries{Explain: &msg.Point{1, 0, 0}}})
	if explain := f.Answers.Explain; f.Tick != held || explain.Value < 0.7 || explain.Terms[0].Agents[0].ID != 1 {
		t.Errorf("paused at %d, got tick %d and %+v", held, f.Tick, explain)
	}
	if f = p.next(); f.Tick != held || f.Answers != nil {
		t.Errorf("still paused, got %+v", f.header)
	}
	if f = p.ask(subscription{reading: balance}); f.Tick != last {
		t.Errorf("resumed at tick %d, want %d", f.Tick, last)
	}
}

func TestBadFormulaKeepsTheLastGoodOne(t *testing.T) {
	y, p := openYard(t, soldier(1, "blue", 0, 0, 0))
	p.ask(subscription{reading: balance})
	y.put(soldier(1, "blue", 30, 0, 0))
	heat := p.ask(subscription{reading: reading{Formula: "1 + thret(all)", Faction: "red"}}).Heat
	if heat.Formula != balance.Formula || !strings.Contains(heat.Error, "column 5") || !strings.Contains(heat.Error, "threat") {
		t.Errorf("got %+v", heat)
	}
	p.wantHeat(y, balance.Formula, whole)
	if heat = p.ask(subscription{}).Heat; *heat != (heatInfo{}) || p.hottest() != 0 {
		t.Errorf("no formula gave %+v", heat)
	}
}

func TestBothPathsArePricedAlike(t *testing.T) {
	_, p := openYard(t, soldier(1, "blue", 0, 0, 0))
	// Straight through a cone 20 m wide and 1 high is 10, and both avoid 20 times that.
	shown := reading{Formula: "20 * threat(blue)", Faction: "red"}
	for _, route := range []string{"careful", ""} {
		a := p.ask(subscription{reading: shown, Queries: queries{Paths: &pathQuery{msg.Point{-40, 0, 0}, msg.Point{40, 0, 0}, route}}}).Answers
		direct, careful := a.Direct, a.Careful
		if math.Abs(direct.Length-80) > 0.01 || math.Abs(direct.Exposure-200) > 25 {
			t.Errorf("route %q: the direct path is %+v", route, direct)
		}
		if careful.Status != msg.PathComplete || careful.Length < 81 || careful.Exposure > direct.Exposure/10 {
			t.Errorf("route %q: the careful path is %+v", route, careful)
		}
	}
}

func TestAgentHasItsOwnMapAndSpots(t *testing.T) {
	y, p := openYard(t, soldier(1, "red", 0, 0, 0), soldier(2, "blue", 4, 0, 0))
	q := subscription{
		reading: reading{Formula: "threat(me)", Faction: "blue", Agent: new(msg.AgentID(1))},
		Queries: queries{Best: &bestQuery{Formula: "threat(enemies)", Radius: 15, Lowest: true}},
	}
	f := p.ask(q)
	p.wantHeat(y, "threat(red)", whole)
	if f.Selected.Faction != "red" || !slices.Equal(f.Selected.Kinds, []string{"threat"}) {
		t.Errorf("selected %+v", f.Selected)
	}
	if spots := f.Answers.Best.Spots; len(spots) != shownSpots || spots[0].Score != 0 || spots[0].At[0] >= 0 {
		t.Errorf("it should run west, but got %+v", spots)
	}

	y.publish(y.world.Remove(t.Context(), []msg.AgentID{1}))
	q.Formula = "threat(allies)"
	if f = p.ask(q); f.Selected != nil || f.Answers.Best != nil || f.Heat.Error != "" {
		t.Errorf("the agent has left, but got %+v", f.header)
	}
	p.wantHeat(y, "threat(blue)", whole)
}

func TestPageFollowsReloads(t *testing.T) {
	y, p := openYard(t, soldier(1, "blue", 0, 0, 0))
	p.ask(subscription{reading: balance, Agents: true})

	y.load(strings.ReplaceAll(yardWorld, "threat", "menace"), y.latest.Get().Config.Level)
	f := p.next()
	if f.Scene != nil || !slices.Equal(f.World.Kinds, []string{"menace"}) || f.Heat.Error == "" || p.hottest() != 0 || f.ShownAgents.Shown != 0 {
		t.Errorf("after a new world file: %+v", f.header)
	}

	y.load(yardWorld, testlevel.Build(t, 4, testlevel.Rect(-95, 95, -19, 19, 0)))
	y.put(soldier(1, "blue", 0, 0, 0))
	if f = p.next(); f.Scene == nil || f.World == nil || len(f.Gates) != 1 || f.ShownAgents.Shown != 1 {
		t.Fatalf("after a new level: %+v", f.header)
	}
	p.wantHeat(y, balance.Formula, whole)
}

func TestPageWaitsForTheFirstTick(t *testing.T) {
	var latest snapshot.Latest
	p := openPage(t, serve(t, Options{Worlds: fixed{&latest}}))
	if f := p.ask(subscription{Paused: true}); !f.Waiting {
		t.Errorf("got %+v", f.header)
	}
	latest.Set(newYard(t).latest.Get())
	if f := p.next(); f.Waiting || f.Scene == nil {
		t.Errorf("got %+v", f.header)
	}
}

func TestZUpCentimetresFarFromTheOrigin(t *testing.T) {
	const far = 5e7
	y := &yard{tb: t}
	mesh := &graph.Mesh{Up: graph.UpZ, Metre: 100, Polygons: []graph.Polygon{testlevel.Rect(far, far+4000, 1000, 3000, 700)}}
	y.load("factions: {red: {}}\nprofiles: {soldier: {threat: {range: 1000}}}", testlevel.BuildMesh(t, 200, mesh))
	agent := soldier(1, "red", far+3000, 1500, 700)
	y.put(agent)
	f := openPage(t, serve(t, y.options())).ask(subscription{
		reading: reading{Formula: "threat(me)", Agent: &agent.ID}, Agents: true, View: &rect{9, -6, 11, -4}, Queries: queries{Explain: &agent.At},
	})
	if s := f.Scene; s.Up != "z" || s.Origin != [3]float64{far + 2000, 700, 2000} || s.Half != [3]float64{20, 0, 10} || s.Spacing != 2 {
		t.Errorf("the scene is %+v", s)
	}
	var vertices []float32
	for _, c := range f.Chunks {
		vertices = append(vertices, array[float32](f, fmt.Sprint(c.ID, ".vertices"))...)
	}
	if slices.Min(vertices) != -20 || slices.Max(vertices) != 20 {
		t.Errorf("the vertices span %v to %v", slices.Min(vertices), slices.Max(vertices))
	}
	if f.ShownAgents.Shown != 1 || f.Selected.At != agent.At || f.Answers.Explain.Value < 0.7 {
		t.Errorf("got %+v, %+v and %+v", f.ShownAgents, f.Selected, f.Answers.Explain)
	}
}

func TestOddSubscriptionsAreAnswered(t *testing.T) {
	_, p := openYard(t, soldier(1, "red", 0, 0, 0))
	huge := msg.Point{1e300, 0, 0}
	for _, view := range []rect{{}, {5, 5, -5, -5}, {-1e308, -1e308, 1e308, 1e308}, {1e9, 1e9, 2e9, 2e9}} {
		p.ask(subscription{View: &view, Agents: true, reading: reading{Formula: "1e30 ^ 9 * threat(all)"}})
	}
	f := p.ask(subscription{
		reading: reading{Formula: strings.Repeat("(", 5000), Faction: "<b>", Agent: new(msg.AgentID(1))},
		Queries: queries{Explain: &huge, Paths: &pathQuery{To: huge, Route: "none"}, Best: &bestQuery{Formula: "1", Radius: 1e12}},
	})
	if a := f.Answers; f.Heat.Error == "" || a.Explain.Error == nil || a.Direct.Error == nil || a.Careful.Error == nil || a.Best.Error == nil {
		t.Errorf("something was not refused: %+v %+v", f.Heat, a)
	}
}

func TestBadMessagesEndOnlyTheirConnection(t *testing.T) {
	url := serve(t, newYard(t).options())
	good := openPage(t, url)
	for text, want := range map[string]websocket.StatusCode{
		`{"subscription": 7}`:                  websocket.StatusInvalidFramePayloadData,
		strings.Repeat(" ", maxMessageBytes+1): websocket.StatusMessageTooBig,
	} {
		p := openPage(t, url)
		testenv.Check(t, p.conn.Write(p.ctx, websocket.MessageText, []byte(text)))
		if _, _, err := p.conn.Read(p.ctx); websocket.CloseStatus(err) != want {
			t.Errorf("%.20q: got %v, want %v", text, err, want)
		}
	}
	good.next()
}

func TestPagesAreBounded(t *testing.T) {
	y := &yard{tb: t}
	y.load("world: bare", testlevel.Build(t, 4, testlevel.Rect(0, 4, 0, 4, 0)))
	url := serve(t, y.options())
	var last *page
	for range maxPages {
		last = openPage(t, url)
		last.next()
	}
	admit := func() error {
		p := openPage(t, url)
		testenv.Check(t, wsjson.Write(p.ctx, p.conn, message{Drawn: true}))
		kind, data, err := p.conn.Read(p.ctx)
		if kind == websocket.MessageText {
			return errors.New(string(data))
		}
		return err
	}
	testenv.ErrorHas(t, admit(), "Too many viewers")
	testenv.Check(t, last.conn.CloseNow())
	testenv.Eventually(t, admit)
}
