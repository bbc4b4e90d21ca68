// Package watching is the client's half of watches, which the SDK and the engine share. It does no I/O.
package watching

import (
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Ledger holds a client's watches, what it has been told of them, and the events that it has not
// read. Whoever looks at the watches holds only a copy, which Restart and Changes make again. The
// zero value is empty. It is not safe for concurrent use.
type Ledger struct {
	entries map[msg.WatchID]*entry
	bytes   int
	changed map[msg.WatchID]struct{} // since the copy was last told
	tick    msg.Tick                 // of the latest events
	backlog []msg.Event
	kept    int // the backlog's length when it was last coalesced
}

type entry struct {
	watch  msg.Watch
	inside []msg.AgentID // ascending
	fault  msg.Code
	// copied is false until Changes has listed it. Events of its id till then are those of a watch that was removed.
	copied bool
}

// Queries returns the queries that check watches.
func Queries(watches []msg.Watch) []msg.WatchQuery {
	queries := make([]msg.WatchQuery, len(watches))
	for i := range watches {
		queries[i].Watch = watches[i]
	}
	return queries
}

// Len returns the number of watches.
func (l *Ledger) Len() int { return len(l.entries) }

// Add adds or replaces those of the watches that passed their checks, and for which there is room.
func (l *Ledger) Add(watches []msg.Watch, checks []msg.WatchAnswer) msg.Ack {
	ack := msg.Ack{Errors: []msg.RowError{}}
	for row := range watches {
		ack.Tick = max(ack.Tick, checks[row].Tick)
		err := checks[row].Error
		if err == nil {
			err = l.add(&watches[row])
		}
		if err != nil {
			ack.Errors = append(ack.Errors, msg.RowError{Row: row, Code: err.Code, Message: err.Message})
		}
	}
	ack.Accepted, ack.Refused = len(watches)-len(ack.Errors), len(ack.Errors)
	return ack
}

func (l *Ledger) add(w *msg.Watch) *msg.Error {
	e, growth := l.entries[w.ID], w.Bytes()
	if e != nil {
		growth -= e.watch.Bytes()
	}
	if e == nil && len(l.entries) >= msg.MaxWatches || l.bytes+growth > msg.MaxTotalWatchBytes {
		return msg.Errorf(msg.CodeLimit, "a client may have %d watches, of %d MiB in all; remove some, or share them among clients",
			msg.MaxWatches, msg.MaxTotalWatchBytes>>20)
	}
	if l.entries == nil {
		l.entries, l.changed = map[msg.WatchID]*entry{}, map[msg.WatchID]struct{}{}
	}
	if e != nil && (e.watch.Formula == "") != (w.Formula == "") {
		l.Remove(w.ID)
		e, growth = nil, w.Bytes()
	}
	if e == nil {
		e = new(entry)
		l.entries[w.ID] = e
	}
	e.watch, l.changed[w.ID] = clone(*w), struct{}{}
	l.bytes += growth
	return nil
}

// clone returns a watch that shares no memory with the caller's.
func clone(w msg.Watch) msg.Watch {
	w.Agent, w.At, w.Margin, w.LingerMS = copyOf(w.Agent), copyOf(w.At), copyOf(w.Margin), copyOf(w.LingerMS)
	w.Points, w.Agents, w.Facings = maps.Clone(w.Points), maps.Clone(w.Agents), maps.Clone(w.Facings)
	return w
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// Remove removes watches, and has all who are in them leave.
func (l *Ledger) Remove(ids ...msg.WatchID) {
	for _, id := range ids {
		e := l.entries[id]
		if e == nil {
			continue
		}
		for _, agent := range e.inside {
			l.backlog = append(l.backlog, msg.Event{Kind: msg.EventLeave, Watch: id, Tick: l.tick, Agent: agent})
		}
		delete(l.entries, id)
		l.changed[id] = struct{}{}
		l.bytes -= e.watch.Bytes()
	}
	l.coalesce()
}

// Restart makes Changes list every watch, for a copy that has none.
func (l *Ledger) Restart() {
	clear(l.changed)
	for id := range l.entries {
		l.changed[id] = struct{}{}
	}
}

// Changed reports whether Changes has anything to list.
func (l *Ledger) Changed() bool { return len(l.changed) > 0 }

// Changes returns a request with the changes that the copy lacks, until they pass that many bytes.
// Every event from before the copy takes them must have been applied.
func (l *Ledger) Changes(bytes int) msg.EventsRequest {
	request := msg.EventsRequest{V: msg.Version, MinTick: l.tick}
	for id := range l.changed {
		if request.More = bytes <= 0; request.More {
			break
		}
		delete(l.changed, id)
		if e := l.entries[id]; e != nil {
			e.copied = true
			request.Set = append(request.Set, msg.WatchState{Watch: e.watch, Inside: packIDs(e.inside), Fault: e.fault})
			bytes -= e.watch.Bytes() + 8*len(e.inside)
		} else {
			request.Drop = append(request.Drop, id)
			bytes -= 9
		}
	}
	return request
}

// Apply takes in the copy's events of one tick.
func (l *Ledger) Apply(tick msg.Tick, events []msg.Event) {
	l.tick, l.backlog = tick, slices.Grow(l.backlog, len(events))
	var e *entry
	for i := range events {
		if i == 0 || events[i].Watch != events[i-1].Watch {
			e = l.entries[events[i].Watch]
		}
		if e != nil && e.copied && e.apply(&events[i]) {
			l.backlog = append(l.backlog, events[i])
		}
	}
	l.coalesce()
}

// apply reports whether the event is news.
func (e *entry) apply(event *msg.Event) bool {
	at, inside := slices.BinarySearch(e.inside, event.Agent)
	switch {
	case event.Kind == msg.EventEnter && !inside:
		e.inside = slices.Insert(e.inside, at, event.Agent)
	case event.Kind == msg.EventLeave && inside:
		e.inside = slices.Delete(e.inside, at, at+1)
	case event.Kind == msg.EventFault:
		e.fault = event.Error.Code
	case event.Kind == msg.EventClear:
		e.fault = ""
	default:
		return false
	}
	return true
}
