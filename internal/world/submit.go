package world

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Submit takes an update in. If it is to be answered at once, Submit returns
// the reply, whose Tick the caller lowers to one that is committed. If not, it
// returns nil, and a later Finish gives the reply, addressed to to.
func (w *World) Submit(u *msg.Update, to string, now time.Time) *msg.UpdateReply {
	reply := w.reply()
	if reply.Error = batch.Check(u); reply.Error != nil {
		return &reply
	}
	writer := xxhash.Sum64String(u.Owner)
	inSession := w.sessions.hear(writer, u.Session, now)
	switch {
	case u.Op == msg.OpHello:
		reply.Session, reply.Error = w.sessions.open(writer, w.newSessionID(), now)
		reply.OwnerTimeoutMS = w.options.OwnerTimeout.Milliseconds()
	case !inSession && (batch.NeedsSession(u) || u.Op == msg.OpBye || u.Op == msg.OpPing && u.Session != 0):
		reply.Error = msg.Errorf(msg.CodeUnknownOwner, "the session has ended and its agents are gone; say hello and send them again")
	case u.Op == msg.OpPing:
	case u.Op != msg.OpBye && (u.Tick > w.head.Tick || u.Tick+ordering.Horizon < w.head.Tick):
		reply.Error = msg.Errorf(msg.CodeStale, "the update was made at tick %d, which is not among the last %d; make it again", u.Tick, ordering.Horizon)
	case batch.ChangesGround(u.Op) && u.Tick < w.gates.next.Floor:
		reply.Error = msg.Errorf(msg.CodeStale, "the update was made at tick %d, and very much has been removed since; make it again", u.Tick)
	case batch.ChangesGround(u.Op) && w.gates.tombstones.Len() >= tombstoneLimit:
		reply.Error = msg.Errorf(msg.CodeOverloaded, "over %d gates, obstacles and patches were removed in the last %d ticks; send fewer", tombstoneLimit, minTombstoneTicks)
	case len(w.waiting) >= maxWaitingUpdates || w.rowsHeld+u.Len()+batch.GroundLen(u) > maxWaitingRows:
		reply.Error = msg.Errorf(msg.CodeOverloaded, "too many updates are waiting for a tick; send fewer, or add propagators")
	default:
		w.takeIn(u, writer, w.newUnacked(to, u.Op), now)
		return nil
	}
	return &reply
}

func (w *World) takeIn(u *msg.Update, writer uint64, b *unacked, now time.Time) {
	by := ordering.Author{Writer: writer, Seq: u.Seq, Tick: u.Tick}
	nowMS := max(w.head.TimeMS, now.UnixMilli())
	b.tell = u.TellHeld
	w.settleMovers()
	switch {
	case u.Op == msg.OpOrders:
		w.giveOrders(u, by, b)
	case u.Op == msg.OpBye:
		b.ground = len(w.gates.owned[writer]) > 0
		w.sessions.close(writer)
		b.slots = w.removeOrphans()
	case batch.ChangesGround(u.Op):
		b.ground = true
		w.changeEntries(u, by, b, nowMS)
	default:
		w.changeAgents(u, by, b, nowMS)
	}
	w.waiting = append(w.waiting, b)
	w.rowsHeld += b.rows()
}
