package sim

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A heldMover is an agent of a tick that has had an order.
type heldMover struct {
	snapshot.Mover
	record snapshot.Record
}

func moversOf(s *snapshot.Snapshot) map[msg.AgentID]heldMover {
	movers := map[msg.AgentID]heldMover{}
	for slot := range s.Movers.Slots() {
		if m, ok := s.Movers.Saved(slot); ok {
			r := s.Agents.Record(slot)
			movers[r.ID] = heldMover{m, r}
		}
	}
	return movers
}

// wholeFrame returns every mover of a tick, and all the events that it keeps.
func wholeFrame(s *snapshot.Snapshot) (f msg.Frame) {
	reader, _ := s.ReadFrame(msg.View{Everyone: true}, "", msg.Bookmark{}) // nothing in that can be refused
	reader.Fill(&f)
	return f
}

func rowsOf(s *snapshot.Snapshot) map[msg.AgentID]msg.Mover {
	rows := map[msg.AgentID]msg.Mover{}
	for _, m := range wholeFrame(s).Movers {
		rows[m.ID] = m
	}
	return rows
}

// checkMovers checks that each mover of a new tick has an order that was given and is no older than
// its last, and that it has taken no more than a step, whoever led the tick before.
func (s *sim) checkMovers(t *committed) {
	if s.commander == nil {
		return
	}
	t.events = slices.DeleteFunc(wholeFrame(t.Snapshot).Events, func(e msg.MoveEvent) bool { return e.Tick != t.Tick })
	if t.parent == nil {
		return
	}
	movers, before := moversOf(t.Snapshot), moversOf(t.parent.Snapshot)
	rows, rowsBefore := rowsOf(t.Snapshot), rowsOf(t.parent.Snapshot)
	for i := range numMovers {
		id := msg.AgentID(firstMover + i)
		m, has := movers[id]
		was, had := before[id]
		if had && m.Seq < was.Seq {
			s.fail(Ordered, "in tick %d mover %d goes from order %d to order %d", t.Tick, id, was.Seq, m.Seq)
		}
		if !has {
			continue
		}
		if sent := s.commander.orders[m.Seq]; sent.ID != id || sent.Kind != m.Kind || sent.Tag != m.Tag || sent.To != snapshot.PointOf(m.To) || len(sent.Points) != len(m.Patrol) {
			s.fail(SameLayers, "mover %d has %+v, and was sent %+v", id, m.Mover, sent)
		}
		row, listed := rows[id]
		rowBefore, wasListed := rowsBefore[id]
		if listed && wasListed {
			s.checkStep(t, was.record.Seq, &rowBefore, &row)
		}
	}
}

// checkStep checks one mover's step. seq is that of the last update whose influence the tick before had.
func (s *sim) checkStep(t *committed, seq uint64, was, is *msg.Mover) {
	up := t.Level.Up()
	from, to := up.In(was.At), up.In(is.At)
	step := 1.5 * moverSpeed / t.Config.TickRate
	if from == to || s.commander.mayHavePut(is, seq, step+t.Config.Reach.Side) {
		return
	}
	if t.Leader != t.parent.Leader {
		s.count("mover walks on under a new leader")
	}
	// One that new ground has left no place for is put on the nearest.
	if spot, ok := t.Level.Snap(from, t.Config.Reach); !ok || spot.Pos.Dist(from) > 0.01 {
		s.count("mover steps out of a solid")
		return
	}
	if from.Dist(to) > step {
		s.fail(NoLeaps, "in tick %d mover %d goes from %v to %v", t.Tick, is.ID, was.At, is.At)
	}
}
