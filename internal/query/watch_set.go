package query

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// MemberBytes is about the memory that an agent in a watch takes.
	MemberBytes = 32
	// Watchers move little in a tick, so they are put in order of place only once in this many passes.
	passesPerSort = 64
	// stripMetres is the width of the strips that they are then visited along.
	stripMetres = 32
	// A Step asks whether to stop after about as much work as looking at that many agents.
	workPerCheck = 1024
	formulaWork  = 128
	watchWork    = 4
)

// A WatchSet is a copy of one client's watches, with what that client has been told of them. It looks
// at them in passes, one for each tick that it is given, and reports what differs. So it may be given
// any ticks in any order. It does no I/O, and is not safe for concurrent use.
type WatchSet struct {
	// MaxMembers is the most agents that may be in all the watches together.
	MaxMembers int

	answerer       *Answerer
	byID           map[msg.WatchID]*watch
	order          []*watch // with those dropped since the pass began
	bytes, members int

	snapshot *snapshot.Snapshot // the pass's
	next     int                // in order
	finished bool               // the pass has reached the end, though watches may have been added since
	unsorted int                // passes until the next sort
	ground   uint64             // counts the changes of level and config between passes

	events  []msg.Event // of the Step under way
	spare   []msg.Event
	spans   []span
	room    int // the bytes left for them
	work    int
	lookout lookout
}

// A watch is one of a WatchSet's.
type watch struct {
	msg.Watch
	members  []member // in order of id; a formula that is above has one
	fault    msg.Code
	wrong    *msg.Error // what checkWatch said
	dropped  bool
	at       graph.Vec // where it last looked from
	lookedMS int64     // and the world time of that
	// digest covers all that the last look depended on. It is 0 if the next must be made in any case.
	digest uint64
}

type member struct {
	id msg.AgentID
	// hiddenMS is the world time of the first look that missed it, or inSight.
	hiddenMS int64
}

const inSight = math.MinInt64

// NewWatchSet returns a set with no watches.
func (a *Answerer) NewWatchSet() *WatchSet {
	return &WatchSet{MaxMembers: msg.MaxWatchedAgents, answerer: a, byID: map[msg.WatchID]*watch{}, finished: true, unsorted: 2}
}

// Len returns the number of watches.
func (set *WatchSet) Len() int { return len(set.byID) }

// Members returns the number of agents in them.
func (set *WatchSet) Members() int { return set.members }

// Bytes returns about the memory that the set takes.
func (set *WatchSet) Bytes() int { return set.bytes + MemberBytes*set.members }

// Change applies a request's changes. After an error the set is of no more use.
func (set *WatchSet) Change(request *msg.EventsRequest) *msg.Error {
	for _, id := range request.Drop {
		set.drop(id)
	}
	// All that are replaced go first, so that the limits hold whatever the order of those that grow and shrink.
	replaced := make([][]member, len(request.Set))
	for i := range request.Set {
		replaced[i] = set.drop(request.Set[i].ID)
	}
	for i := range request.Set {
		if err := set.add(&request.Set[i], replaced[i]); err != nil {
			return err
		}
	}
	// A client's watches are within the limits, but a part of its changes may add before the rest removes.
	if len(set.byID) > 2*msg.MaxWatches || set.bytes > 2*msg.MaxTotalWatchBytes || set.members > 2*msg.MaxWatchedAgents ||
		!request.More && (len(set.byID) > msg.MaxWatches || set.bytes > msg.MaxTotalWatchBytes) {
		return msg.Errorf(msg.CodeLimit, "a group may have %d watches, of %d MiB in all, with %d agents in them",
			msg.MaxWatches, msg.MaxTotalWatchBytes>>20, msg.MaxWatchedAgents)
	}
	if len(request.Set) > len(set.byID)/8 {
		set.unsorted = min(set.unsorted, 2) // the first pass finds where they are
	}
	if len(set.order) > 2*len(set.byID) {
		set.compact()
	}
	return nil
}

// drop returns the members of the watch, if there is one.
func (set *WatchSet) drop(id msg.WatchID) []member {
	w := set.byID[id]
	if w == nil {
		return nil
	}
	members := w.members
	set.bytes, set.members = set.bytes-w.Bytes(), set.members-len(members)
	*w = watch{dropped: true}
	delete(set.byID, id)
	return members
}

// add adds a watch. Those of its members that were in the one that it replaces go on lingering.
func (set *WatchSet) add(state *msg.WatchState, replaced []member) *msg.Error {
	if n := len(state.Inside); n%8 != 0 || n > 8*msg.MaxWatchCount || state.Formula != "" && n > 8 {
		return msg.Errorf(msg.CodeInvalid, "watch %d: inside has %d bytes; give 8 for each agent that is in it", state.ID, n)
	}
	if len(state.Fault) > msg.MaxNameBytes {
		return msg.Errorf(msg.CodeInvalid, "watch %d: fault is not an error's code", state.ID)
	}
	w := &watch{Watch: state.Watch, fault: state.Fault, wrong: checkWatch(&state.Watch)}
	for packed := range slices.Chunk(state.Inside, 8) {
		m := member{msg.AgentID(binary.LittleEndian.Uint64(packed)), inSight}
		if n := len(w.members); n > 0 && w.members[n-1].id >= m.id {
			return msg.Errorf(msg.CodeInvalid, "watch %d: the ids of inside must ascend", state.ID)
		}
		if i, was := findMember(replaced, m.id); was {
			m = replaced[i]
		}
		w.members = append(w.members, m)
	}
	set.drop(w.ID)
	set.byID[w.ID], set.order = w, append(set.order, w)
	set.bytes, set.members = set.bytes+w.Bytes(), set.members+len(w.members)
	return nil
}

func (set *WatchSet) compact() {
	isDropped := func(w *watch) bool { return w.dropped }
	waiting := len(slices.DeleteFunc(slices.Clone(set.order[set.next:]), isDropped))
	set.order = slices.DeleteFunc(set.order, isDropped)
	set.next = len(set.order) - waiting
}

// Snapshot returns the tick of the latest pass, or nil.
func (set *WatchSet) Snapshot() *snapshot.Snapshot { return set.snapshot }

// Current reports whether every watch has been looked at in that tick.
func (set *WatchSet) Current() bool { return set.snapshot != nil && set.next == len(set.order) }

// Step goes on with the pass, or if that has finished begins one on latest. It stops early once its
// events take room bytes on the wire, or stop says so. They are in order of watch, and last until the next Step.
func (set *WatchSet) Step(latest *snapshot.Snapshot, room int, stop func() bool) []msg.Event {
	if set.finished && latest != set.snapshot {
		set.begin(latest)
	}
	w := set.answerer.acquire(set.snapshot)
	defer w.release()
	if kept := 64 + 2*len(set.byID); cap(set.events) > max(kept, 4*len(set.events)) { // after a burst
		set.events, set.spare, set.spans = nil, nil, nil
	}
	set.events, set.spans, set.room, set.work = set.events[:0], set.spans[:0], room, 0
	for set.next < len(set.order) && set.room > 0 {
		if next := set.order[set.next]; !next.dropped {
			start := len(set.events)
			if set.look(w, next); len(set.events) > start {
				set.spans = append(set.spans, span{next.ID, int32(start), int32(len(set.events))})
			}
		}
		set.next++
		if set.work += watchWork; set.work >= workPerCheck {
			if set.work = 0; stop() {
				break
			}
		}
	}
	set.finished = set.finished || set.Current()
	set.lookout.release()
	set.sortEvents()
	return set.events
}

// A span is the events of one watch in a Step.
type span struct {
	watch      msg.WatchID
	start, end int32
}

// sortEvents puts the events in order of watch, which unlike that of the visits does not depend on history.
func (set *WatchSet) sortEvents() {
	slices.SortFunc(set.spans, func(a, b span) int { return branchless.OneIf(a.watch > b.watch) - branchless.OneIf(a.watch < b.watch) })
	sorted := set.spare[:0]
	for _, s := range set.spans {
		sorted = append(sorted, set.events[s.start:s.end]...)
		if own := sorted[len(sorted)-int(s.end-s.start):]; len(own) > 1 {
			slices.SortFunc(own, func(a, b msg.Event) int {
				return cmp.Or(eventRank(a.Kind)-eventRank(b.Kind), cmp.Compare(a.Agent, b.Agent))
			})
		}
	}
	set.events, set.spare = sorted, set.events
}

// eventRank has leaves come first, so that a watch never seems to hold more than its count.
func eventRank(kind msg.EventKind) int {
	switch kind {
	case msg.EventLeave:
		return 0
	case msg.EventEnter:
		return 1
	}
	return 2
}

func (set *WatchSet) begin(s *snapshot.Snapshot) {
	if old := set.snapshot; old == nil || old.Level != s.Level || old.Config != s.Config {
		set.ground++
	}
	set.snapshot, set.next, set.finished = s, 0, false
	if set.unsorted--; set.unsorted > 0 {
		return
	}
	set.unsorted = passesPerSort
	set.order = slices.DeleteFunc(set.order, func(w *watch) bool { return w.dropped })
	perStrip := 1 / (stripMetres * s.Level.Metre())
	slices.SortFunc(set.order, func(a, b *watch) int {
		return cmp.Or(cmp.Compare(math.Floor(a.at.Z*perStrip), math.Floor(b.at.Z*perStrip)), cmp.Compare(a.at.X, b.at.X))
	})
}

// look reports how one watch differs in the pass's tick from what its client has been told.
func (set *WatchSet) look(w *scratch, q *watch) {
	err := q.wrong
	switch {
	case err != nil:
		set.empty(q, 0)
	case q.Formula != "":
		err = set.lookAtValue(w, q)
	default:
		err = set.lookAround(w, q)
	}
	switch {
	case err != nil && err.Code != q.fault:
		const faultBytes = 64
		set.report(msg.EventFault, q, 0, 0)
		set.events[len(set.events)-1].Error, q.fault = err, err.Code
		set.room -= faultBytes + len(err.Message)
	case err == nil && q.fault != "":
		set.report(msg.EventClear, q, 0, 0)
		q.fault = ""
	}
}

func (set *WatchSet) lookAtValue(w *scratch, q *watch) *msg.Error {
	set.work += formulaWork
	value, err := readWatch(w, &q.Watch)
	switch {
	case err != nil:
		set.empty(q, 0)
		return err
	case len(q.members) == 0 && value > q.Above:
		q.members = append(q.members, member{hiddenMS: inSight})
		set.members++
		set.report(msg.EventEnter, q, 0, value)
	case !(value > q.Above-q.margin(math.Abs(q.Above))):
		set.empty(q, value)
	}
	q.at = w.asker.me
	return nil
}

// margin returns the watch's hysteresis about a bound of that size.
func (q *watch) margin(size float64) float64 {
	if q.Margin != nil {
		return *q.Margin
	}
	return float64(msg.DefaultMarginShare * size)
}

// empty has all of a watch's members leave.
func (set *WatchSet) empty(q *watch, value float64) {
	for _, m := range q.members {
		set.report(msg.EventLeave, q, m.id, value)
	}
	set.members -= len(q.members)
	q.members, q.digest = nil, 0
}

func (set *WatchSet) report(kind msg.EventKind, q *watch, agent msg.AgentID, value float64) {
	const eventBytes = 25
	set.events = append(set.events, msg.Event{Kind: kind, Watch: q.ID, Tick: set.snapshot.Tick, Agent: agent, Value: value})
	set.room -= eventBytes
}
