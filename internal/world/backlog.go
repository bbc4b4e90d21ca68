package world

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
)

// maxBacklog bounds a backlog. Past it, newer changes count as being as old as the last that fitted.
const maxBacklog = 1024

// A backlog has the beginning of each tick since the oldest change that still waits.
type backlog []beginning

type beginning struct {
	arrival ordering.Arrival // of the last change made before the tick
	timeMS  int64
}

func (b *backlog) begin(last ordering.Arrival, timeMS int64) {
	if n := len(*b); n == maxBacklog {
		(*b)[n-1].arrival = last
		return
	}
	*b = append(*b, beginning{last, timeMS})
}

// since returns when the first tick that should have held a change began, or 0 if none has.
func (b *backlog) since(oldest ordering.Arrival) (timeMS int64) {
	*b = slices.DeleteFunc(*b, func(t beginning) bool { return oldest == 0 || t.arrival < oldest })
	if len(*b) == 0 {
		return 0
	}
	return (*b)[0].timeMS
}

// oldestGate returns the earliest change of ground that has not been applied and waits for no bake, or 0.
func (w *World) oldestGate() ordering.Arrival {
	if w.change == nil {
		return w.gates.since
	}
	return ordering.Earlier(w.gates.since, w.change.since)
}

// WaitsFor says, for people, what the maps that hold updates up are for.
func (w *World) WaitsFor() string {
	switch {
	case w.head.Kernel != influence.Version:
		return "summing the layers again after an upgrade"
	case w.Switching():
		return "the last step of a reload"
	case w.change != nil:
		return "a change of gates, obstacles or patches"
	default:
		return "agents on new ground"
	}
}
