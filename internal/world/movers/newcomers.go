package movers

import (
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// bodiesPerStep is the most agents that become bodies between one step and the next. That takes a snap and
// fresh memory, so a whole crowd at once would make a tick late. The rest have their orders, and wait.
const bodiesPerStep = 4096

// newcomers are the movers that wait for bodies, first come first served.
type newcomers struct {
	queue    []*mover
	admitted int // since the last step
}

// postpone reports whether a mover that has no body, and has been given an order in place of was, must wait for one.
func (s *Set) postpone(m *mover, was *snapshot.Order) bool {
	if q := &s.newcomers; !m.postponed {
		if was.Kind != msg.OrderRelease {
			return false // it has been off the mesh
		}
		if len(q.queue) == 0 && q.admitted < bodiesPerStep {
			q.admitted++
			return false
		}
		m.postponed, q.queue = true, append(q.queue, m)
	}
	if m.Kind == msg.OrderStop {
		s.setState(m, msg.MoverStopped, msg.CauseNone)
	} else {
		s.setState(m, msg.MoverWaiting, msg.CauseNone)
	}
	return true
}

// admitNewcomers starts on their orders as many as a step may.
func (s *Set) admitNewcomers() {
	q := &s.newcomers
	if len(q.queue) > 0 && s.Len() > 0 {
		s.crowd.Grow(len(q.queue))
	}
	for ; len(q.queue) > 0 && q.admitted < bodiesPerStep; q.queue = q.queue[1:] {
		m := q.queue[0]
		q.queue[0] = nil
		if m.postponed = false; m.State == msg.MoverReleased {
			continue
		}
		if q.admitted++; m.body == noBody {
			s.embody(m, s.position(m), s.table.Newest(m.slot).Profile)
		}
		if m.State == msg.MoverWaiting {
			s.setOut(m)
		}
	}
	q.admitted = 0
}
