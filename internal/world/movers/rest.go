package movers

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Busy reports whether any mover is on its way, or waits for a path or for the crowd.
func (s *Set) Busy() bool {
	return s.Waiting() > 0 || slices.ContainsFunc(s.active.movers, func(m *mover) bool {
		return m.State == msg.MoverWalking || m.Cause == msg.CauseCrowd || m.OnLink || m.Kind == msg.OrderPatrol && m.State != msg.MoverBlocked
	})
}
