//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	paraders    = 24
	paradeSpeed = 4
	paradeTicks = 20 // a second, in plainWorld
)

// A parade is movers in lanes of their own, who are sent from end to end by a route, so that they need paths.
// It checks each frame that it reads.
type parade struct {
	t        *testing.T
	world    *client.Client
	frame    msg.Frame
	at       map[msg.AgentID]msg.Point
	tag      uint32
	arrivals map[msg.AgentID]int // under that tag
}

func (p *parade) goal(id msg.AgentID) msg.Point {
	return msg.Point{float64(id), 0, 2 + 8*float64(p.tag%2)}
}

func (p *parade) startOrders() func() (msg.Ack, error) {
	p.tag, p.arrivals = p.tag+1, map[msg.AgentID]int{}
	var orders []msg.Order
	for id := msg.AgentID(1); id <= paraders; id++ {
		orders = append(orders, msg.Order{ID: id, To: p.goal(id), Route: "wary", Speed: paradeSpeed, Tag: p.tag})
	}
	return p.world.StartOrder(p.t.Context(), orders)
}

// watch reads frames until done.
func (p *parade) watch(what string, done func() bool) {
	p.t.Helper()
	for first := p.frame.Tick; !done(); {
		before := p.frame.Tick
		if err := p.world.WaitFrame(p.t.Context(), msg.FrameQuery{}, &p.frame); err != nil || p.frame.Missed || first > 0 && p.frame.Tick > first+60*paradeTicks {
			p.t.Fatalf("%s: %v, at %+v, with %d arrivals", what, err, p.frame.Bookmark, len(p.arrivals))
		}
		for _, m := range p.frame.Movers {
			was := p.at[m.ID]
			if p.at[m.ID] = m.At; before > 0 && math.Hypot(m.At[0]-was[0], m.At[2]-was[2]) > 1.5*paradeSpeed/paradeTicks*float64(p.frame.Tick-before) {
				p.t.Fatalf("%s: from tick %d to %d, mover %d leapt from %v to %v", what, before, p.frame.Tick, m.ID, was, m.At)
			}
		}
		for _, e := range p.frame.Events {
			if p.arrivals[e.Agent]++; e.Kind != msg.MoveArrived || e.Tag != p.tag || p.arrivals[e.Agent] > 1 || math.Abs(e.At[2]-p.goal(e.Agent)[2]) > 0.5 {
				p.t.Fatalf("%s: event %+v, under order %d", what, e, p.tag)
			}
		}
	}
}

func (p *parade) underWay() bool { return math.Abs(p.at[1][2]-6) < 3 || p.arrived() }

func (p *parade) arrived() bool { return len(p.arrivals) == paraders }

func TestMoversOutliveTheirServers(t *testing.T) {
	t.Parallel()
	file, _ := writeWorld(t, plainWorld+"routes: {wary: {avoid: threat(all) / 100}}\n", smallLevel(t))
	f := startFleet(t, file, 1)
	leader, standby := f.Coordinator, testenv.Must(f.Service(t.Context(), "standby", "coordinator", "--config", file))(t)
	p := &parade{t: t, world: connect(t, f.NATSURL(), "test"), at: map[msg.AgentID]msg.Point{}}
	var agents []msg.Agent
	for id := msg.AgentID(1); id <= paraders; id++ {
		agents = append(agents, msg.Agent{ID: id, At: p.goal(id), Faction: "red", Profile: "soldier"})
		p.at[id] = p.goal(id)
	}
	accepted(p.world.Upsert(t.Context(), agents))(t)

	accepted(p.startOrders()())(t)
	p.watch("with no fault", p.underWay)
	leader.Kill()
	p.watch("with the leader killed in mid-walk", p.arrived)

	testenv.Check(t, errors.Join(leader.Restart(), leader.AwaitReady(t.Context())))
	accepted(p.startOrders()())(t)
	standby.Kill()
	p.watch("with the leader killed as the orders were acknowledged", p.arrived)

	// They are another client's now, and it has never given them an order.
	accepted(p.startOrders()())(t)
	p.watch("before a claim", p.underWay)
	for i := range agents {
		agents[i].At = p.at[agents[i].ID]
	}
	p.world, p.frame = connect(t, f.NATSURL(), "test"), msg.Frame{}
	tick := accepted(p.world.Claim(t.Context(), agents))(t)
	testenv.Check(t, p.world.PollFrame(t.Context(), msg.FrameQuery{Fresh: msg.Fresh{MinTick: tick}}, &p.frame))
	for _, m := range p.frame.Movers {
		if p.at[m.ID] = m.At; m.State == msg.MoverArrived {
			p.arrivals[m.ID] = 1
		}
	}
	p.watch("after a claim", p.arrived)

	finder := f.Pathfinders[0]
	finder.Kill()
	accepted(p.startOrders()())(t)
	awaitProblem(t, p.world, msg.ProblemPathsHeld, fmt.Sprint(paraders, " movers have waited"))
	testenv.Check(t, errors.Join(finder.Restart(), finder.AwaitReady(t.Context())))
	p.watch("after a time with no pathfinder", p.arrived)
	awaitProblem(t, p.world, msg.ProblemPathsHeld, "")
}
