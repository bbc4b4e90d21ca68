package watching

import "github.com/kehai-mesh/kehai/pkg/msg"

// maxBacklog is how many unread events are kept as they came.
const maxBacklog = 1 << 16

// Unread reports whether Take would return any events.
func (l *Ledger) Unread() bool { return len(l.backlog) > 0 }

// Take returns the unread events, which are then the caller's.
func (l *Ledger) Take() []msg.Event {
	events := l.backlog
	l.backlog, l.kept = nil, 0
	return events
}

// coalesce cuts a long backlog down to its net effect, so that its length follows the number of
// agents in watches and not the time that the reader takes.
func (l *Ledger) coalesce() {
	if len(l.backlog) <= max(maxBacklog, 2*l.kept) {
		return
	}
	type subject struct {
		watch msg.WatchID
		agent msg.AgentID
		fault bool
	}
	subjectOf := func(e *msg.Event) subject {
		return subject{e.Watch, e.Agent, e.Kind == msg.EventFault || e.Kind == msg.EventClear}
	}
	net := map[subject]int{} // the index of the event that stands for all of a subject's
	for i := range l.backlog {
		s := subjectOf(&l.backlog[i])
		if _, open := net[s]; open && !s.fault {
			delete(net, s) // enters and leaves take turns, so this undoes that
		} else if !s.fault || l.entries[s.watch] != nil {
			net[s] = i
		}
	}
	kept := l.backlog[:0]
	for i, e := range l.backlog {
		if last, ok := net[subjectOf(&e)]; ok && last == i {
			kept = append(kept, e)
		}
	}
	l.backlog, l.kept = kept, len(kept)
}
