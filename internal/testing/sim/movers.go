package sim

import (
	"maps"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/protocol/frames"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The movers' ids come after the crowd's.
const (
	firstMover = firstInCrowd + crowdSize
	numMovers  = 6
	moverSpeed = 6
)

// A commander is a client that puts a few agents and gives them orders, without waiting for
// answers. Now and then it moves one by force. It reads frames from the pathfinder throughout.
type commander struct {
	*client
	seq    uint64
	orders map[uint64]msg.Order // by the sequence number that gave each, which is also its tag
	puts   map[uint64][]msg.Agent

	frame msg.Frame
	seen  map[msg.AgentID]msg.Mover // what its frames add up to
	asked int                       // frames; only the answer to the last counts
}

func (s *sim) newCommander() *commander {
	c := &commander{
		client: &client{process: s.newProcess("commander")},
		orders: map[uint64]msg.Order{}, puts: map[uint64][]msg.Agent{}, seen: map[msg.AgentID]msg.Mover{},
	}
	var agents []msg.Agent
	for i := range numMovers {
		agents = append(agents, c.drawMover(i))
	}
	c.put(agents, c.play)
	c.every(170*ms, c.askForFrame)
	return c
}

func (c *commander) drawPoint() msg.Point {
	return msg.Point{float64(c.sim.rng.IntN(80)) / 4, 0, float64(c.sim.rng.IntN(48)) / 4}
}

func (c *commander) drawMover(i int) msg.Agent {
	return msg.Agent{ID: msg.AgentID(firstMover + i), At: c.drawPoint(), Faction: pick(c.sim, "red", "blue"), Profile: "soldier"}
}

func (c *commander) put(agents []msg.Agent, then func()) {
	u, _ := batch.Pack(agents, 0)
	u.Op, c.puts[c.seq+1] = msg.OpPut, agents
	c.change(u, func(*msg.UpdateReply) { then() })
}

// mayHavePut reports whether an update after seq puts a mover within reach of where it is.
func (c *commander) mayHavePut(m *msg.Mover, seq uint64, reach float64) bool {
	for seq++; seq <= c.seq; seq++ {
		if slices.ContainsFunc(c.puts[seq], func(a msg.Agent) bool { return a.ID == m.ID && math.Hypot(a.At[0]-m.At[0], a.At[2]-m.At[2]) <= reach }) {
			return true
		}
	}
	return false
}

func (c *commander) play() {
	s := c.sim
	if s.healed {
		return
	}
	switch i := s.rng.IntN(numMovers); {
	case c.open >= 8:
	case s.chance(0.1):
		c.put([]msg.Agent{c.drawMover(i)}, func() {})
	default:
		c.order(c.drawOrder(i))
	}
	c.after(s.between(0, pick(s, 2*ms, 600*ms, 1500*ms)), c.play)
}

func (c *commander) drawOrder(i int) msg.Order {
	s := c.sim
	o := msg.Order{
		ID: msg.AgentID(firstMover + i), Speed: moverSpeed, Route: pick(s, "", "careful"), Tag: uint32(c.seq + 1),
		Kind: pick(s, msg.OrderGo, msg.OrderGo, msg.OrderGo, msg.OrderGo, msg.OrderFollow, msg.OrderPatrol, msg.OrderStop, msg.OrderRelease),
	}
	switch o.Kind {
	case msg.OrderGo:
		o.To = c.drawPoint()
	case msg.OrderFollow: // the clients' agents come, go and leap about
		o.Target, o.Within = msg.AgentID(pick(s, s.rng.IntN(probeID), firstMover+(i+1)%numMovers)), 2
	case msg.OrderPatrol:
		o.Points = []msg.Point{c.drawPoint(), c.drawPoint(), c.drawPoint()}
	}
	return o
}

func (c *commander) order(o msg.Order) {
	s := c.sim
	u, _ := batch.PackOrders([]msg.Order{o}, 0)
	c.orders[c.seq+1] = o
	s.note("%s orders %+v", c.id, o)
	c.change(u, func(reply *msg.UpdateReply) {
		if code := refusalsOf(reply, 1)[0]; code != "" {
			if s.count("order refused: " + string(code)); code != msg.CodeUnknownName && (code != msg.CodeUnknownAgent || o.Kind != msg.OrderFollow && !s.history.mayLose) {
				s.fail(NotSilent, "%+v is refused: %s", o, reply.Refused[0].Message)
			}
			return
		}
		s.count("order acknowledged")
		if held := moversOf(s.history.latest.Snapshot)[o.ID]; uint32(held.Seq) < o.Tag && !s.history.mayLose {
			s.fail(Acknowledged, "order %d of mover %d was acknowledged, and tick %d has order %d", o.Tag, o.ID, s.history.latest.Tick, held.Seq)
		}
	})
}

// change numbers an update, and sends it until it is acknowledged.
func (c *commander) change(u msg.Update, done func(*msg.UpdateReply)) {
	c.seq++
	c.open, u.Seq = c.open+1, c.seq
	var deliver func()
	deliver = func() {
		u.Tick = c.tick
		c.send(u, nil, nil, nil, func(reply msg.UpdateReply, _ int) {
			if codeOf(&reply) == msg.CodeStale {
				deliver()
				return
			}
			if c.open--; reply.Error != nil {
				c.sim.fail(NotSilent, "%s's update %d is refused whole: %v", c.id, u.Seq, reply.Error)
			}
			done(&reply)
		})
	}
	deliver()
}

// askForFrame asks for the frame after the one that it has. The request or the answer may be lost, late or repeated.
func (c *commander) askForFrame() {
	s, p := c.sim, c.sim.pathfinders[0]
	c.asked++
	number := c.asked
	q := msg.FramePageQuery{Owner: c.id, Since: c.frame.Bookmark, MaxBytes: pick(s, 1, 200, 1<<20)}
	s.nats.send(c.process, p.process, func() {
		if p.current == nil {
			return
		}
		q, tick := q, s.history.find(p.current)
		var pages []msg.FramePage
		for more := true; more; more = q.Page != nil {
			pages = append(pages, query.FramePage(p.current, p.clock(), q))
			q.Page = pages[len(pages)-1].Next
		}
		s.nats.send(p.process, c.process, func() {
			if number == c.asked && pages[0].Error == nil && q.Since == c.frame.Bookmark {
				c.readFrame(pages, tick)
			}
		})
	})
}

// readFrame checks that the frames so far add up to their tick, and that no event is lost or told twice.
func (c *commander) readFrame(pages []msg.FramePage, t *committed) {
	s, since := c.sim, c.frame.Bookmark
	c.frame = msg.Frame{Bookmark: pages[0].Bookmark, Missed: pages[0].Missed}
	for i := range pages {
		if err := frames.Append(&c.frame, &pages[i]); err != nil {
			s.fail(Frames, "page %d of tick %d: %v", i, t.Tick, err)
		}
	}
	if c.frame.Missed {
		if s.count("frame reports a loss"); !s.history.mayLose {
			s.fail(Frames, "the frame of tick %d says that events are lost", t.Tick)
		}
		clear(c.seen)
	}
	for _, m := range c.frame.Movers {
		if c.seen[m.ID] = m; m.State == msg.MoverReleased {
			delete(c.seen, m.ID)
		}
	}
	for _, e := range c.frame.Events {
		s.count("mover " + e.Kind.String())
	}
	if s.history.lostTail {
		c.frame.Bookmark = msg.Bookmark{} // the ticks that it has read may be gone, and nobody could tell
		clear(c.seen)
		return
	}
	if !maps.Equal(c.seen, rowsOf(t.Snapshot)) {
		s.fail(Frames, "the frames up to tick %d add up to %v, and it has %v", t.Tick, c.seen, rowsOf(t.Snapshot))
	}
	if since.Tick == 0 || c.frame.Missed {
		return
	}
	var want []msg.MoveEvent
	for earlier := t; earlier != nil && earlier.Tick > since.Tick; earlier = earlier.parent {
		want = append(slices.Clone(earlier.events), want...)
	}
	if !slices.Equal(c.frame.Events, want) {
		s.fail(Frames, "after tick %d, the frame of tick %d has the events %v, and those ticks had %v", since.Tick, t.Tick, c.frame.Events, want)
	}
}

// unsettled returns what is not yet as it should be once nothing happens.
func (c *commander) unsettled(t *committed) string {
	if c.open > 0 {
		return "orders have no answer"
	}
	if c.frame.Tick+msg.Tick(t.Config.TickRate) < t.Tick && !c.sim.history.lostTail {
		return "the frames are behind"
	}
	for _, m := range moversOf(t.Snapshot) {
		if m.State == msg.MoverWaiting || m.Kind == msg.OrderGo && m.State == msg.MoverWalking {
			return "a mover is still " + m.State.String()
		}
	}
	return ""
}
