package query_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/protocol/watching"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (a *arena) watch(watches ...msg.Watch) {
	a.tb.Helper()
	if ack, err := a.Watch(a.tb.Context(), watches); err != nil || ack.Refused > 0 {
		a.tb.Fatal(err, ack.Errors)
	}
}

func (a *arena) poll() msg.Events { return testenv.Must(a.PollEvents(a.tb.Context()))(a.tb) }

// wantEvents polls, and expects events written as "enter 2" or "fault unknown_agent".
func (a *arena) wantEvents(want ...string) {
	a.tb.Helper()
	var got []string
	for _, e := range a.poll().Events {
		if e.Tick != a.Snapshot().Tick {
			a.tb.Errorf("%+v is not of tick %d", e, a.Snapshot().Tick)
		}
		if e.Error != nil {
			got = append(got, fmt.Sprint(e.Kind, " ", e.Error.Code))
		} else {
			got = append(got, fmt.Sprint(e.Kind, " ", uint64(e.Agent)))
		}
	}
	if !slices.Equal(got, want) {
		a.tb.Fatalf("got %q, want %q", got, want)
	}
}

func intruder(id msg.AgentID, x, z float64) msg.Agent { return unit(id, "blue", "soldier", x, z) }

func TestAWatchHasHysteresis(t *testing.T) {
	a := openFloor(t, 30)
	a.watch(msg.Watch{ID: 1, Asker: agent(1), Who: "enemies", Radius: 10, Visible: true})
	a.wantEvents("fault unknown_agent")
	a.put(unit(1, "red", "soldier", 5, 5), unit(3, "green", "soldier", 6, 5), intruder(2, 15.5, 5))
	a.wantEvents("clear 0")
	for _, step := range []struct {
		x    float64
		want []string
	}{{15, []string{"enter 2"}}, {15.9, nil}, {14, nil}, {16.1, []string{"leave 2"}}, {15.1, nil}, {12, []string{"enter 2"}}} {
		a.put(intruder(2, step.x, 5))
		a.wantEvents(step.want...)
	}
	a.shut("door", msg.Point{8, 0, 0}, msg.Point{9, 3, 8})
	a.wantEvents()
	a.clock = a.clock.Add(400 * time.Millisecond)
	a.wantEvents()
	a.clock = a.clock.Add(100 * time.Millisecond)
	a.wantEvents("leave 2")
	a.put(intruder(2, 7, 5), intruder(4, 5, 7))
	a.wantEvents("enter 2", "enter 4")
	a.remove(4)
	a.wantEvents("leave 4")
	a.remove(1)
	a.wantEvents("leave 2", "fault unknown_agent")
}

func TestReplacingAndRemovingWatches(t *testing.T) {
	a := openFloor(t, 30)
	a.put(intruder(2, 8, 5), intruder(3, 12, 5))
	at := spot(5, 5)
	a.watch(msg.Watch{ID: 1, At: at, Radius: 5})
	at[0] = 25 // the watch has its own copy
	a.wantEvents("enter 2")
	a.watch(msg.Watch{ID: 1, At: spot(10, 5), Radius: 5})
	a.wantEvents("enter 3")
	a.watch(msg.Watch{ID: 1, At: spot(10, 5), Formula: "threat(blue)", Above: 0.5})
	a.wantEvents("leave 2", "leave 3", "enter 0")
	testenv.Check(t, a.Unwatch(t.Context(), []msg.WatchID{1, 99}))
	a.wantEvents("leave 0")
	a.put(intruder(2, 10, 5))
	a.wantEvents()
}

func TestAWatchThatIsFullSaysSo(t *testing.T) {
	a := openFloor(t, 30)
	var crowd []msg.Agent
	for i := range msg.DefaultWatchCount + 1 {
		crowd = append(crowd, intruder(msg.AgentID(1000-i), 5+float64(i)/100, 5))
	}
	a.put(crowd...)
	a.watch(msg.Watch{ID: 1, At: spot(5, 5), Radius: 5})
	events := a.poll().Events
	testenv.Equal(t, len(events), msg.DefaultWatchCount+1)
	wantRefusal(t, events[len(events)-1].Error, msg.CodeLimit, "give it a count")
	a.remove(1000)
	a.wantEvents("leave 1000", "enter 744", "clear 0")

	set := a.Answerer().NewWatchSet()
	set.MaxMembers = 2
	testenv.Equal(t, set.Change(&msg.EventsRequest{Set: []msg.WatchState{{Watch: msg.Watch{At: spot(5, 5), Radius: 5}}}}), nil)
	events = set.Step(a.Snapshot(), math.MaxInt, never)
	testenv.Equal(t, len(events), 3)
	wantRefusal(t, events[2].Error, msg.CodeOverloaded, "too many agents")
}

func never() bool { return false }

func TestBadWatchesAreRefused(t *testing.T) {
	a, at := openFloor(t, 10), spot(5, 5)
	for want, w := range map[string]msg.Watch{
		"no place":            {Radius: 1},
		"radius is 0":         {At: at},
		"radius is NaN":       {At: at, Radius: math.NaN()},
		"the limit is":        {Asker: agent(1), Radius: 1e9},
		"each coordinate":     {Asker: agent(1), At: spot(math.Inf(1), 0), Radius: 1},
		"bleu":                {Asker: agent(1), Radius: 1, Who: "bleu"},
		"give a faction":      {At: at, Radius: 1, Who: "enemies"},
		"needs a facing":      {At: at, Radius: 1, Cone: 90},
		"cone is 400":         {Asker: agent(1), Radius: 1, Cone: 400},
		"margin is -1":        {At: at, Radius: 1, Margin: new(-1.0)},
		"than the radius":     {At: at, Radius: 1, Margin: new(2.0)},
		"linger_ms is -1":     {At: at, Radius: 1, LingerMS: new(-1.0)},
		"count is 2000":       {At: at, Radius: 1, Count: 2000},
		"two watches":         {At: at, Radius: 1, Formula: "1"},
		"needs a formula":     {At: at, Radius: 1, Above: 1},
		"above is NaN":        {At: at, Formula: "1", Above: math.NaN()},
		"column 1":            {Asker: agent(1), Formula: "thret(all)"},
		"depends on who asks": {At: at, Formula: "threat(enemies)"},
		"counts as":           {At: at, Formula: strings.Repeat(" ", msg.MaxWatchBytes)},
	} {
		ack := testenv.Must(a.Watch(t.Context(), []msg.Watch{w}))(t)
		if ack.Refused != 1 || !strings.Contains(ack.Errors[0].Message, want) {
			t.Errorf("%s: got %+v", want, ack)
		}
	}
	a.wantEvents()
	many := make([]msg.Watch, msg.MaxWatches+1)
	for i := range many {
		many[i] = msg.Watch{ID: msg.WatchID(i), At: at, Radius: 1}
	}
	if ack := testenv.Must(a.Watch(t.Context(), many))(t); ack.Refused != 1 || ack.Errors[0].Code != msg.CodeLimit {
		t.Errorf("one watch too many: %+v", ack)
	}
}

// A melee is agents that come, go and wander in a small world, and random watches on them.
type melee struct {
	*arena
	rng      *rand.Rand
	watches  map[msg.WatchID]msg.Watch
	lookedMS int64 // the world time of the last poll
}

const meleeAgents = 40

func newMelee(t *testing.T, seed uint64) *melee {
	mesh := testlevel.Maze(seed, 5, 5)
	if seed%2 == 1 {
		mesh = testlevel.Realistic(seed)
	}
	m := &melee{newArena(t, skirmish, testlevel.BuildMesh(t, 2, mesh)), rand.New(rand.NewPCG(seed, 1)), map[msg.WatchID]msg.Watch{}, 0}
	for id := range msg.WatchID(30) {
		m.watches[id] = m.randomWatch(id)
	}
	return m
}

// somewhere is to a thousandth, as agents' places are.
func (m *melee) somewhere() msg.Point {
	return m.level.Up().Out(influence.Pose{Pos: geom.Fix(testlevel.RandomSpot(m.level, m.rng).Pos)}.Vec())
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (m *melee) randomWatch(id msg.WatchID) msg.Watch {
	rng := m.rng
	w := msg.Watch{ID: id, Asker: agent(msg.AgentID(rng.IntN(meleeAgents))), Margin: oneOf(rng, nil, new(0.0), new(0.5))}
	if rng.IntN(4) == 0 {
		w.At, w.Asker = new(m.somewhere()), msg.Asker{Faction: "blue", Facings: map[string]float64{"me": 720*rng.Float64() - 360}}
	}
	if rng.IntN(4) == 0 {
		w.Formula, w.Above = "threat(enemies) - 0.2", 2*rng.Float64()-0.2
		return w
	}
	w.Radius, w.Who, w.Visible = 2+10*rng.Float64(), oneOf(rng, "", "enemies", "allies", "green"), rng.IntN(3) > 0
	w.Cone, w.Count, w.LingerMS = oneOf(rng, 0, 0, 120.0), oneOf(rng, 0, 0, 2), oneOf(rng, nil, new(0.0), new(200.0))
	return w
}

func (m *melee) stir() {
	rng := m.rng
	m.clock = m.clock.Add(100 * time.Millisecond)
	var moved []msg.Agent
	for range oneOf(rng, 0, 2, meleeAgents) {
		id := msg.AgentID(rng.IntN(meleeAgents))
		next := msg.Agent{ID: id, At: m.somewhere(), Faction: oneOf(rng, "red", "blue", "green"), Profile: "soldier", Facing: 360 * rng.Float64()}
		if was, ok := m.Snapshot().Agents.Find(id); ok && rng.IntN(8) > 0 {
			next.Faction = m.Snapshot().Config.Factions[was.Faction].Name
			next.At = m.level.Up().Out(was.Vec().Add(graph.Vec{X: rng.Float64() - 0.5, Z: rng.Float64() - 0.5}.Scale(float64(rng.IntN(3)))))
		}
		moved = append(moved, next)
	}
	m.put(moved...)
	switch at := m.somewhere(); rng.IntN(8) {
	case 0:
		m.remove(msg.AgentID(rng.IntN(meleeAgents)))
	case 1:
		m.shut("door", msg.Point{at[0] - 2, at[1], at[2]}, msg.Point{at[0] + 2, at[1] + 3, at[2] + 0.3})
	}
}

// slowLook returns who is in a watch, given who was, each with the time since which it has been hidden, or 0.
func (m *melee) slowLook(w msg.Watch, was map[msg.AgentID]int64) map[msg.AgentID]int64 {
	s, now := m.Snapshot(), map[msg.AgentID]int64{}
	or := func(p *float64, otherwise float64) float64 { return *cmp.Or(p, &otherwise) }
	if w.Formula != "" {
		answer := testenv.Must(m.Sample(m.tb.Context(), []msg.SampleQuery{{Asker: w.Asker, Formula: w.Formula, At: w.At}}))(m.tb)[0]
		if answer.Error == nil && (answer.Value > w.Above || len(was) > 0 && answer.Value > w.Above-or(w.Margin, math.Abs(w.Above)/10)) {
			now[0] = 0
		}
		return now
	}
	var at graph.Vec
	faction, _ := s.Config.Faction(w.Faction)
	facing := w.Facings["me"]
	if w.At != nil {
		at = m.level.Up().In(*w.At)
	} else if me, ok := s.Agents.Find(*w.Agent); ok {
		at, faction, facing = me.Vec(), int(me.Faction), me.Degrees()
	} else {
		return now
	}
	notices := func(p graph.Vec) bool {
		eye, onMesh := s.Level.Snap(at, s.Config.Reach)
		if !onMesh {
			eye.Pos = at
		}
		off := math.Remainder(math.Atan2(p.Z-at.Z, p.X-at.X)*180/math.Pi-facing, 360)
		sees := func(p graph.Vec) bool { return influence.Sees(s.Level, eye, influence.DefaultEye, p) }
		switch ground, snaps := s.Level.SnapWith(p, s.Config.Reach, graph.MasterKey); {
		case w.Cone != 0 && math.Abs(off) > w.Cone/2:
			return false
		case !w.Visible:
			return true
		case s.Level.HasGeometry():
			return sees(p)
		default:
			return onMesh && (sees(p) || snaps && sees(ground.Pos))
		}
	}
	others := slices.SortedFunc(s.Agents.All(), func(a, b snapshot.Record) int { return cmp.Compare(a.Vec().Dist(at), b.Vec().Dist(at)) })
	others = slices.DeleteFunc(others, func(r snapshot.Record) bool {
		return w.Agent != nil && r.ID == *w.Agent || !isWho(s.Config, w.Who, faction, int(r.Faction))
	})
	every := int64(or(w.LingerMS, 500) / 2)
	spell := func(ms int64) int64 { return (ms + 97*int64(w.ID)) / every }
	trusts := w.Visible && len(was) > 4 && every > 0 && spell(s.TimeMS) == spell(m.lookedMS)
	for _, r := range others {
		since, inside := was[r.ID]
		switch since = cmp.Or(since, s.TimeMS); {
		case !inside || r.Vec().Dist(at) > w.Radius+or(w.Margin, w.Radius/10):
		case trusts && was[r.ID] == 0, notices(r.Vec()):
			now[r.ID] = 0
		case float64(s.TimeMS-since) < or(w.LingerMS, 500):
			now[r.ID] = since
		}
	}
	for _, r := range others {
		if _, inside := now[r.ID]; !inside && (w.Count == 0 || len(now) < w.Count) && r.Vec().Dist(at) <= w.Radius && notices(r.Vec()) {
			now[r.ID] = 0
		}
	}
	return now
}

func isWho(cfg *config.Config, who string, asker, faction int) bool {
	switch who {
	case "enemies":
		return slices.Contains(cfg.Factions[asker].Enemies, faction)
	case "allies":
		return slices.Contains(cfg.Factions[asker].Allies, faction)
	}
	return who == "" || cfg.Factions[faction].Name == who
}

// A mirror is who is in each watch, as a game that reads the events has it.
type mirror map[msg.WatchID]map[msg.AgentID]int64

func (m mirror) read(t *testing.T, events []msg.Event) {
	t.Helper()
	for _, e := range events {
		if m[e.Watch] == nil {
			m[e.Watch] = map[msg.AgentID]int64{}
		}
		switch _, inside := m[e.Watch][e.Agent]; {
		case e.Kind == msg.EventEnter && !inside:
			m[e.Watch][e.Agent] = 0
		case e.Kind == msg.EventLeave && inside:
			delete(m[e.Watch], e.Agent)
		case e.Kind == msg.EventEnter || e.Kind == msg.EventLeave:
			t.Fatalf("%+v is out of turn", e)
		}
	}
}

func (m mirror) of(id msg.WatchID) []msg.AgentID { return slices.Sorted(maps.Keys(m[id])) }

func TestWatchesAgreeWithASlowLook(t *testing.T) {
	total := 0
	for seed := range max(testenv.Seeds(3), 2) {
		m, got, want := newMelee(t, seed), mirror{}, mirror{}
		m.watch(slices.Collect(maps.Values(m.watches))...)
		for step := range 100 {
			if m.stir(); m.rng.IntN(5) == 0 {
				continue
			}
			events := m.poll().Events
			got.read(t, events)
			total += len(events)
			for id, w := range m.watches {
				if want[id] = m.slowLook(w, want[id]); !slices.Equal(got.of(id), want.of(id)) {
					t.Fatalf("seed %d, step %d: %+v has %v, want %v", seed, step, w, got.of(id), want.of(id))
				}
			}
			m.lookedMS = m.Snapshot().TimeMS
		}
	}
	if total < 1000 {
		t.Errorf("only %d events were checked", total)
	}
}

// The ledger and its copy are driven as the SDK and a pathfinder drive them, in very small messages.
func TestWatchesCatchUpAfterAnyLoss(t *testing.T) {
	for seed := range testenv.Seeds(3) {
		m, got := newMelee(t, seed), mirror{}
		var ledger watching.Ledger
		add := func(w msg.Watch) { m.watches[w.ID] = w; ledger.Add([]msg.Watch{w}, make([]msg.WatchAnswer, 1)) }
		for _, id := range slices.Sorted(maps.Keys(m.watches)) {
			add(m.watches[id])
		}
		set := m.Answerer().NewWatchSet()
		ask := func(s *snapshot.Snapshot) (reply msg.EventsReply) {
			changes := ledger.Changes(2000)
			testenv.Equal(t, set.Change(&changes), nil)
			if !changes.More {
				watching.PackEvents(&reply, set.Step(s, 100, never))
				reply.Tick, reply.Current = set.Snapshot().Tick, set.Current()
			}
			return reply
		}
		apply := func(reply msg.EventsReply) bool {
			ledger.Apply(reply.Tick, testenv.Must(watching.AppendEvents(nil, &reply))(t))
			return reply.Current
		}
		old := m.Snapshot()
		for step := range 400 {
			if step%4 == 0 {
				m.stir()
			}
			reply := ask(oneOf(m.rng, m.Snapshot(), m.Snapshot(), m.Snapshot(), old)) // another lineage may go back
			id := msg.WatchID(m.rng.IntN(30))
			switch m.rng.IntN(20) { // while the reply is on its way
			case 0:
				set, old = m.Answerer().NewWatchSet(), m.Snapshot()
				ledger.Restart()
				continue
			case 1:
				ledger.Remove(id)
				delete(m.watches, id)
			case 2:
				ledger.Remove(id)
				add(m.randomWatch(id))
			case 3:
				add(m.randomWatch(id))
			}
			if apply(reply); m.rng.IntN(3) == 0 {
				got.read(t, ledger.Take())
			}
		}
		for range 3 { // to finish the pass, to look, and to let all linger
			for m.clock = m.clock.Add(time.Second); !apply(ask(m.Snapshot())); {
			}
		}
		got.read(t, ledger.Take())
		for id := range msg.WatchID(30) {
			want := mirror{}
			if w, ok := m.watches[id]; ok {
				w.LingerMS = new(0.0)
				want[id] = m.slowLook(w, got[id])
			}
			if !slices.Equal(got.of(id), want.of(id)) {
				t.Errorf("seed %d: %+v has %v, want %v", seed, m.watches[id], got.of(id), want.of(id))
			}
		}
	}
}

func TestAQuietPassAllocatesNothingForEachWatch(t *testing.T) {
	a := openFloor(t, 30)
	a.put(unit(1, "red", "soldier", 5, 5), intruder(2, 8, 5))
	first := a.Snapshot()
	a.put(intruder(2, 9, 5))
	ticks := []*snapshot.Snapshot{first, a.Snapshot()}
	set := watchSet(t, a, 500, func(int) msg.Watch { return msg.Watch{Asker: agent(1), Who: "enemies", Radius: 10, Visible: true} })
	allocs := testing.AllocsPerRun(10, func() {
		slices.Reverse(ticks)
		set.Step(ticks[0], math.MaxInt, never)
	})
	if allocs > 10 {
		t.Errorf("%v allocations for 500 watches", allocs)
	}
}

func watchSet(tb testing.TB, a *arena, n int, watch func(int) msg.Watch) *query.WatchSet {
	var request msg.EventsRequest
	for i := range n {
		request.Set = append(request.Set, msg.WatchState{Watch: watch(i)})
		request.Set[i].ID = msg.WatchID(i)
	}
	set := a.Answerer().NewWatchSet()
	if err := set.Change(&request); err != nil {
		tb.Fatal(err)
	}
	return set
}
