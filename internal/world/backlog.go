package world

import "slices"

// maxBacklog bounds a backlog. Past it, newer changes count as being as old as the last that fitted.
const maxBacklog = 1024

// A backlog has the beginning of each tick since the oldest change that still waits.
type backlog []beginning

type beginning struct {
	arrival arrival // of the last change made before the tick
	timeMS  int64
}

func (b *backlog) begin(last arrival, timeMS int64) {
	if n := len(*b); n == maxBacklog {
		(*b)[n-1].arrival = last
		return
	}
	*b = append(*b, beginning{last, timeMS})
}

// since returns when the first tick that should have held a change began, or 0 if none has.
func (b *backlog) since(oldest arrival) (timeMS int64) {
	*b = slices.DeleteFunc(*b, func(t beginning) bool { return oldest == 0 || t.arrival < oldest })
	if len(*b) == 0 {
		return 0
	}
	return (*b)[0].timeMS
}

// oldestRow returns the earliest change to an agent that has not been applied, or 0.
func (w *World) oldestRow() arrival {
	t := &w.table
	oldest := t.pendingSince
	for _, row := range t.staged {
		b, i := t.at(row.slot)
		oldest = earlier(oldest, b.staged[i])
	}
	return oldest
}

// oldestGate is oldestRow for the gates.
func (w *World) oldestGate() arrival {
	if w.change == nil {
		return w.gates.since
	}
	return earlier(w.gates.since, w.change.since)
}

// WaitsFor says, for people, what the maps that hold updates up are for.
func (w *World) WaitsFor() string {
	switch {
	case w.change == nil:
		return "agents on new ground"
	case w.change.rebuilt == nil:
		return "a change of gates"
	case w.Switching():
		return "the last step of a reload"
	default:
		return "summing the layers again after an upgrade"
	}
}
