package world_test

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/movers"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A march is a stage with a pathfinder, and one reader of everyone's frames.
type march struct {
	*stage
	answerer *query.Answerer
	frame    msg.Frame
	movers   map[msg.AgentID]msg.Mover
	events   []msg.MoveEvent
}

func newMarch(s *stage) *march {
	return &march{stage: s, answerer: query.New(query.Options{Workers: 1}), movers: map[msg.AgentID]msg.Mover{}}
}

func goTo(id msg.AgentID, x float64) msg.Order { return msg.Order{ID: id, To: msg.Point{x, 0, 2}} }

func (s *stage) orders(owner string, seq uint64, orders ...msg.Order) *msg.Update {
	u, _ := batch.PackOrders(orders, 0)
	u.Owner, u.Seq, u.Tick = owner, seq, s.last.Tick
	return &u
}

func (m *march) answers(b *movers.PathBatch) []msg.PathAnswer {
	if b == nil {
		return nil
	}
	return m.answerer.Path(context.Background(), m.last, m.now, b.Queries)
}

// step makes a tick in which movers step, with or without the maps that it needs, and reads its frame.
func (m *march) step(maps bool) []world.Reply {
	m.Helper()
	m.now = m.now.Add(100 * time.Millisecond)
	m.world.RenewSessions(m.now)
	for m.world.BeginStep(m.now); maps && m.cache.Missing(mapcache.Urgent) > 0; m.world.Advance() {
		m.supply(mapcache.Urgent)
	}
	replies := m.finish()
	m.read()
	return replies
}

func (m *march) read() {
	m.Helper()
	r, err := m.last.ReadFrame(msg.View{Everyone: true}, "", m.frame.Bookmark)
	if err != nil || r.Missed {
		m.Fatalf("the frame of tick %d has missed events, or fails: %v", m.last.Tick, err)
	}
	r.Fill(&m.frame)
	for _, row := range m.frame.Movers {
		m.movers[row.ID] = row
	}
	m.events = append(m.events, m.frame.Events...)
}

// walk takes steps, and answers paths before each.
func (m *march) walk(steps int, maps bool) {
	m.Helper()
	for range steps {
		b := m.world.AskPaths(world.PathsPerTick)
		m.world.AnswerPaths(b, m.answers(b))
		m.step(maps)
	}
}

func (m *march) want(id msg.AgentID, state msg.MoverState, low, high float64) {
	m.Helper()
	if got := m.movers[id]; got.State != state || got.At[0] < low || got.At[0] > high {
		m.Fatalf("in tick %d mover %d is %v at x = %v, want %v at %v to %v", m.last.Tick, id, got.State, got.At[0], state, low, high)
	}
}

func (m *march) kinds() (kinds []msg.MoveKind) {
	for _, e := range m.events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

func (s *stage) order(slot int) (msg.Order, bool) { return s.last.PublicOrder(slot) }

func (s *stage) wantOrder(slot int, want msg.Order) {
	s.Helper()
	if got, _ := s.order(slot); !reflect.DeepEqual(got, want) {
		s.Fatalf("the order is %+v, want %+v", got, want)
	}
}

func TestBadOrdersAreRefusedAlone(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10), soldier(2, 500)))
	s.send(s.update("b", msg.OpUpsert, 1, soldier(3, 10)))
	ack := s.send(s.orders("a", 2,
		goTo(9, 1), goTo(3, 1), msg.Order{ID: 1, Route: "nope"}, msg.Order{ID: 1, Kind: msg.OrderFollow, Target: 9},
		msg.Order{ID: 1, Radius: 17}, msg.Order{ID: 1, Speed: 1001}, goTo(1, 20), goTo(2, 20),
	), msg.CodeUnknownAgent, msg.CodeNotOwner, msg.CodeUnknownName, msg.CodeUnknownAgent, msg.CodeInvalid, msg.CodeInvalid)
	if s.wantOrder(0, goTo(1, 20)); len(ack.Warnings) != 1 || ack.Warnings[0].Row != 7 || ack.Warnings[0].Code != msg.CodeOffMesh {
		t.Errorf("the warnings are %+v", ack.Warnings)
	}
	testenv.Equal(t, s.last.Movers.Count(), 2)
}

func TestOrdersApplyInSequence(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	s.send(s.update("a", msg.OpUpsert, 1, soldier(2, 10)))
	s.send(s.orders("a", 3, msg.Order{ID: 2, Kind: msg.OrderRelease}))
	first, late := s.orders("a", 2, goTo(1, 20), goTo(2, 20)), s.orders("a", 4, goTo(1, 40))
	s.send(s.orders("a", 3, goTo(1, 30)))
	s.takeOver()
	s.send(first)
	s.wantOrder(1, msg.Order{})
	s.wantOrder(0, goTo(1, 30))

	// A removal ends the order even if the agent is back within the tick, and one from before it stays dead.
	s.submit(s.update("a", msg.OpRemove, 5, soldier(1, 0)))
	s.send(s.update("a", msg.OpUpsert, 6, soldier(1, 10)))
	s.takeOver()
	s.send(late)
	s.wantOrder(0, msg.Order{})
}

func TestAnOrderIsAcknowledgedWithItsAgent(t *testing.T) {
	m := newMarch(newStage(t, world.Options{}))
	m.submit(m.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	m.submit(m.orders("a", 2, goTo(1, 20)))
	if replies := m.step(false); len(replies)+len(m.movers) > 0 {
		t.Fatalf("before the agent is in a tick, there are replies %v and movers %v", replies, m.movers)
	}
	testenv.Equal(t, len(m.step(true)), 2)
	m.wantOrder(0, goTo(1, 20))
	m.want(1, msg.MoverWalking, 10, 11)

	// One that comes in mid-tick is in that tick, and waits for no maps.
	m.walk(20, false)
	m.world.BeginStep(m.now)
	m.submit(m.orders("a", 3, goTo(1, 30)))
	testenv.Equal(t, len(m.finish()), 1)
	m.wantOrder(0, goTo(1, 30))
}

func TestAnOrderFollowsItsAgentThroughAClaim(t *testing.T) {
	m := newMarch(newStage(t, world.Options{}))
	spawn := m.update("a", msg.OpUpsert, 1, soldier(1, 10))
	m.send(spawn)
	m.send(m.orders("a", 2, goTo(1, 30)))
	m.walk(10, true)
	m.send(spawn) // a retry
	seen := m.movers[1].At[0]
	m.walk(3, true)
	now := m.movers[1].At[0]
	m.send(m.update("b", msg.OpClaim, 1, soldier(1, seen)))
	m.send(m.orders("a", 3, goTo(1, 5)), msg.CodeNotOwner)
	m.read()
	m.want(1, msg.MoverWalking, max(now, 13), now)

	m.walk(60, true)
	for owner, want := range map[string]int{"a": 0, "b": 1} {
		var f msg.Frame
		r, _ := m.last.ReadFrame(msg.View{}, owner, msg.Bookmark{})
		if r.Fill(&f); len(f.Movers) != want || len(f.Events) != want {
			t.Errorf("%s's frame is %+v", owner, f)
		}
	}
	m.send(m.update("b", msg.OpBye, 2))
	m.read()
	m.want(1, msg.MoverReleased, 30, 30)
	for range ordering.Horizon + 2 {
		m.starve()
	}
	if _, ok := m.last.Movers.Saved(0); ok {
		t.Error("the mover has outlived its tombstone")
	}
}

func TestMoversWalkOnWhileTheirMapsWait(t *testing.T) {
	m := newMarch(newStage(t, world.Options{}))
	m.send(m.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	m.send(m.orders("a", 2, goTo(1, 90)))
	m.walk(40, false)
	m.want(1, msg.MoverWalking, 23, 24)
	if agent := m.last.PublicAgents()[0]; agent.At[0] > 12 || m.last.HeldSinceMS == 0 {
		t.Fatalf("with no maps, the agent is at %v and the tick has been held since %d", agent.At, m.last.HeldSinceMS)
	}
	at := m.movers[1].At[0]
	m.takeOver()
	m.walk(1, true)
	m.want(1, msg.MoverWalking, at+0.3, at+0.36)
	testenv.Equal(t, m.last.PublicAgents()[0].At, m.movers[1].At)
}

func TestANewLeaderInEveryTickRepeatsNoEventAndMakesNoJump(t *testing.T) {
	level := testlevel.BuildMesh(t, 2, &graph.Mesh{
		Polygons: []graph.Polygon{testlevel.Rect(0, 10, 0, 4, 3), testlevel.Rect(14, 40, 0, 4, 0)},
		Links:    []graph.Link{{From: testlevel.At(9.8, 3, 2), To: testlevel.At(14.2, 0, 2), Kind: graph.Drop}},
	})
	m := newMarch(newStageOn(t, level, strings.Split(worldFile, "gates")[0], world.Options{}))
	high := soldier(1, 5)
	high.At[1] = 3
	m.send(m.update("a", msg.OpUpsert, 1, high, soldier(2, 30)))
	m.send(m.orders("a", 2, goTo(1, 20), msg.Order{ID: 2, To: high.At, Radius: 0.1}))
	m.read()
	for range 100 {
		was := m.movers[1].At
		m.takeOver()
		m.walk(1, true)
		if d := graph.UpY.In(was).Dist(graph.UpY.In(m.movers[1].At)); d > 0.525 {
			t.Fatalf("in tick %d it jumped %v", m.last.Tick, d)
		}
	}
	m.want(1, msg.MoverArrived, 19.9, 20.1)
	m.want(2, msg.MoverBlocked, 14, 15)
	testenv.Equal(t, slices.Sorted(slices.Values(m.kinds())), []msg.MoveKind{msg.MoveArrived, msg.MoveBlocked, msg.MoveLinkBegun, msg.MoveLinkEnded})
}

func TestPathsComeWithinABudgetAndSurviveLostAnswers(t *testing.T) {
	m := newMarch(newStage(t, world.Options{}))
	m.unchecked = true
	var agents []msg.Agent
	var orders []msg.Order
	for i := range 20 {
		agents, orders = append(agents, soldier(msg.AgentID(i), float64(1+i))), append(orders, goTo(msg.AgentID(i), float64(60+2*i)))
	}
	m.send(m.update("a", msg.OpUpsert, 1, agents...))
	m.send(m.orders("a", 2, orders...))
	testenv.Equal(t, m.world.MoverStats().Waiting, 20)

	lost, short, stale := m.world.AskPaths(5), m.world.AskPaths(10), m.world.AskPaths(10)
	testenv.Equal(t, []int{len(lost.Queries), len(short.Queries), len(stale.Queries)}, []int{5, 10, 5})
	m.world.AnswerPaths(short, m.answers(short)[:4])
	m.send(m.orders("a", 3, msg.Order{ID: 19, Kind: msg.OrderStop}))
	m.world.AnswerPaths(stale, m.answers(stale))
	testenv.Equal(t, m.world.MoverStats().Waiting, 11)
	m.walk(10, true)
	m.want(0, msg.MoverWaiting, 0, 2)
	testenv.Equal(t, m.movers[19].State, msg.MoverStopped)
	m.walk(45, true)
	testenv.Equal(t, m.movers[0].State, msg.MoverWalking)
	testenv.Equal(t, m.world.MoverStats().Waiting, 0)
}

func TestAMoverThatIsSentOnInEveryTickGetsPathsThatComeLate(t *testing.T) {
	m := newMarch(newStage(t, world.Options{}))
	m.send(m.update("a", msg.OpUpsert, 1, soldier(1, 1)))
	var out []*movers.PathBatch
	for i := range 60 {
		m.submit(m.orders("a", uint64(2+i), goTo(1, 70+0.3*float64(i))))
		if out = append(out, m.world.AskPaths(10)); len(out) > 3 {
			m.world.AnswerPaths(out[0], m.answers(out[0]))
			out = out[1:]
		}
		m.step(true)
	}
	m.want(1, msg.MoverWalking, 19.5, 22)
}

func TestSavedOrdersAreRestored(t *testing.T) {
	m := newMarch(newStage(t, world.Options{}))
	patrol := msg.Order{ID: 1, Kind: msg.OrderPatrol, Points: []msg.Point{{20, 0, 2}, {24.5, 0, 1}}, Speed: 2, Tag: 5}
	m.send(m.update("a", msg.OpPut, 1, soldier(1, 20)))
	m.send(m.orders("a", 2, patrol))
	m.walk(5, true)
	mover, _ := m.last.Movers.Saved(0)
	data := snapshot.AppendMover(nil, &mover)
	for n := range len(data) {
		if _, _, err := snapshot.ReadMover(data[:n]); err == nil {
			t.Fatalf("%d of %d bytes were read", n, len(data))
		}
	}
	mover, _, err := snapshot.ReadMover(data)
	testenv.Check(t, err)
	cfg := m.last.Config
	m.last = testenv.Must(world.Restore(&world.SavedState{
		Head: m.last.Head, Factions: cfg.Names().Factions, Profiles: cfg.ProfileNames(),
		Agents: slices.Collect(m.last.Agents.All()), Movers: map[msg.AgentID]snapshot.Mover{1: mover},
	}, cfg, 1))(t)
	m.wantOrder(0, patrol)
	m.takeOver()
	m.frame, m.events = msg.Frame{}, nil
	m.walk(30, true)
	if len(m.events) != 1 || m.events[0].At != patrol.Points[1] || m.events[0].Tag != 5 {
		t.Errorf("the events are %+v", m.events)
	}
}

// Whatever happens, each tick's orders are those last given, a reader's picture equals a whole frame,
// and the number of cores changes nothing.
func TestAnyHistoryOfOrders(t *testing.T) {
	run := func(seed uint64, workers int) *march {
		m := newMarch(newStage(t, world.Options{Workers: workers}))
		rng, given, live := rand.New(rand.NewPCG(seed, 1)), map[msg.AgentID]msg.Order{}, map[msg.AgentID]bool{}
		point := func() msg.Point { return msg.Point{float64(rng.IntN(400)) / 8, 0, float64(rng.IntN(32)) / 8} }
		for seq := uint64(1); seq < 600; seq++ {
			id, target := msg.AgentID(rng.IntN(12)), msg.AgentID(rng.IntN(12))
			switch k := rng.IntN(20); {
			case k < 4 || !live[id]:
				m.submit(m.update("a", msg.OpUpsert, seq, soldier(id, float64(rng.IntN(56)-6))))
				live[id] = true
			case k == 4:
				m.submit(m.update("a", msg.OpRemove, seq, soldier(id, 0)))
				delete(live, id)
				delete(given, id)
			case k == 5:
				m.submit(m.gates("a", seq, msg.GateChange{Name: "door", Shut: rng.IntN(2) == 0}))
			default:
				o := msg.Order{ID: id, Kind: msg.OrderKind(rng.IntN(5)), Tag: uint32(seq)}
				switch {
				case o.Kind == msg.OrderFollow && live[target] && target != id:
					o.Target = target
				case o.Kind == msg.OrderPatrol:
					for range 2 + rng.IntN(200) {
						o.Points = append(o.Points, point())
					}
				case o.Kind <= msg.OrderFollow:
					o.Kind, o.To = msg.OrderGo, point()
				}
				m.submit(m.orders("a", seq, o))
				if given[id] = o; o.Kind == msg.OrderRelease {
					delete(given, id)
				}
			}
			if m.unchecked = seq%50 != 0; rng.IntN(2) == 0 {
				m.walk(1, rng.IntN(3) > 0)
				m.checkPicture()
			} else if rng.IntN(4) == 0 {
				m.walk(2, true)
				m.checkOrders(given)
				if rng.IntN(4) == 0 {
					m.takeOver()
				}
			}
		}
		return m
	}
	for seed := range uint64(3) {
		if one, many := run(seed, 1), run(seed, 4); !reflect.DeepEqual(one.movers, many.movers) || !slices.Equal(one.events, many.events) {
			t.Errorf("seed %d: one core and four differ", seed)
		}
	}
}

func (m *march) checkPicture() {
	m.Helper()
	r, _ := m.last.ReadFrame(msg.View{Everyone: true, All: true}, "", m.frame.Bookmark)
	for _, row := range r.Movers(0) {
		if m.movers[row.ID] != *row {
			m.Fatalf("tick %d has %+v, and frames have told %+v", m.last.Tick, *row, m.movers[row.ID])
		}
	}
}

func (m *march) checkOrders(given map[msg.AgentID]msg.Order) {
	m.Helper()
	got := map[msg.AgentID]msg.Order{}
	for slot := range m.last.Movers.Slots() {
		if o, ok := m.order(slot); ok {
			got[o.ID] = o
		}
	}
	testenv.Equal(m.T, got, given)
}
