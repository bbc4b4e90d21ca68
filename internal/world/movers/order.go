package movers

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Why an order is refused.
var (
	errNoAgent  = msg.Errorf(msg.CodeUnknownAgent, "there is no such agent; add it before giving it an order")
	errNoTarget = msg.Errorf(msg.CodeUnknownAgent, "there is no such agent to follow")
	errBody     = msg.Errorf(msg.CodeInvalid, "the radius must be at most %d m, and the speed at most %d m a second", config.MaxRadiusMetres, config.MaxSpeedMetres)
	errPatrols  = msg.Errorf(msg.CodeLimit, "the world's different patrols have %d points in all, which is the limit; let movers share patrols", MaxPatrolPoints)
)

// Give gives an agent an order that batch.ReadOrder has checked, unless it has a newer one. The route must
// be the config's. guess may be any number, and tick is the first that could hold the order. It returns the agent's slot.
func (s *Set) Give(given *msg.Order, route snapshot.RouteID, by ordering.Author, tick msg.Tick, guess int32) (int32, *msg.Error) {
	slot, known := s.table.Find(given.ID, guess)
	if !known || !s.table.Newest(slot).State.Live() {
		return agents.NoSlot, errNoAgent
	}
	if record := s.table.Newest(slot); record.State == snapshot.Owned && record.Writer != by.Writer {
		return agents.NoSlot, agents.ErrNotOwner
	}
	m := s.at(slot)
	verdict := ordering.Newer
	if m != nil {
		verdict = by.Against(m.Version)
	}
	switch verdict {
	case ordering.Superseded:
		return slot, nil
	case ordering.Concurrent:
		return agents.NoSlot, ordering.ErrConflict
	}
	order, err := s.read(given, route)
	if verdict == ordering.Repeated && (m.Removed || err == errNoTarget && m.Target == given.Target) {
		return slot, nil // a retry of an order that has since ended
	} else if err != nil {
		return agents.NoSlot, err
	}
	if m == nil {
		m = s.add(slot)
	}
	m.Version = by.After(m.Version, tick)
	s.change(m)
	s.obey(m, &order)
	return slot, nil
}

// OffMesh reports whether a slot has a mover that has found no ground to stand on.
func (s *Set) OffMesh(slot int32) bool {
	m := s.at(slot)
	if m == nil || m.State == msg.MoverReleased || m.body != noBody {
		return false
	}
	return !m.postponed || !s.table.Waits(slot) && s.table.Newest(slot).Node == graph.NoNode
}

// read makes an order what the world keeps.
func (s *Set) read(given *msg.Order, route snapshot.RouteID) (o snapshot.Order, err *msg.Error) {
	if given.Radius > config.MaxRadiusMetres*s.metre || given.Speed > config.MaxSpeedMetres*s.metre {
		return o, errBody
	}
	o = snapshot.Order{
		Kind: given.Kind, Within: float32(given.Within), Speed: float32(given.Speed), Radius: float32(given.Radius), Route: route, Tag: given.Tag,
	}
	switch given.Kind {
	case msg.OrderGo:
		o.To = fix(given.To)
	case msg.OrderFollow:
		if slot, known := s.table.Find(given.Target, agents.NoSlot); !known || !s.table.Newest(slot).State.Live() {
			return o, errNoTarget
		}
		o.Target = given.Target
	case msg.OrderPatrol:
		if o.Patrol = s.patrols.read(given.Points); o.Patrol == nil {
			return o, errPatrols
		}
	case msg.OrderStop, msg.OrderRelease:
	}
	return o, nil
}

func fix(p msg.Point) [3]int64 {
	return [3]int64{geom.Thousandths(p[0]), geom.Thousandths(p[1]), geom.Thousandths(p[2])}
}

// obey replaces a mover's order, and restarts no more than the difference calls for.
func (s *Set) obey(m *mover, o *snapshot.Order) {
	was := m.Order
	m.Removed = false
	s.adoptOrder(m, o)
	if o.Kind == msg.OrderRelease {
		s.release(m)
		return
	}
	profile := s.table.Newest(m.slot).Profile
	if m.body == noBody {
		if s.postpone(m, &was) {
			return
		}
		s.embody(m, s.position(m), profile)
	} else if o.Speed != was.Speed || o.Radius != was.Radius || o.Route != was.Route {
		s.crowd.SetBody(m.body, s.bodyOf(m, profile))
	}
	same, told := o.SameGoal(&was), len(s.events)
	switch {
	case o.Kind == msg.OrderStop:
		s.halt(m)
		s.setState(m, msg.MoverStopped, msg.CauseNone)
	case same && o.Within == was.Within && o.Route == was.Route && m.State != msg.MoverStopped:
	default:
		if !same {
			m.Leg = 0
		}
		if o.Route != was.Route {
			s.cancel(m)
		}
		s.setOut(m)
	}
	// A game that waits for an event with the new tag must get one.
	if o.Tag != was.Tag && len(s.events) == told && m.State == msg.MoverArrived {
		s.tell(m, msg.MoveArrived, msg.CauseNone)
	} else if o.Tag != was.Tag && len(s.events) == told && m.State == msg.MoverBlocked {
		s.tell(m, msg.MoveBlocked, m.Cause)
	}
}

// adoptOrder makes an order a mover's own, and looks up what it names.
func (s *Set) adoptOrder(m *mover, o *snapshot.Order) {
	s.prepare()
	held := m.patrol
	m.Order, m.way, m.patrol = *o, s.routes[o.Route], s.patrols.hold(o.Patrol)
	if s.patrols.drop(held); m.patrol != nil {
		m.Patrol = m.patrol.points
	} else {
		m.Leg = 0
	}
	s.active.set(m, o.Kind != msg.OrderRelease)
	s.followers.set(m, o.Kind == msg.OrderFollow)
}

func (s *Set) release(m *mover) {
	s.cancel(m)
	s.disembody(m)
	if s.setState(m, msg.MoverReleased, msg.CauseNone); s.Len() == 0 {
		s.admitNewcomers() // to be rid of them, since there will be no step
	}
}
