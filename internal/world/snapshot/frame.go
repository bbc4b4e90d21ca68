package snapshot

import (
	"iter"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// recentTicks is how long a tombstone is kept, and so how long a frame can tell that a mover was removed.
const recentTicks = 300

// A FrameReader reads what a tick has to tell one client of its movers. It keeps nothing of the
// client, so any replica can answer, and asking again gives the same.
type FrameReader struct {
	// Bookmark and Missed are those of the msg.Frame.
	Bookmark msg.Bookmark
	Missed   bool

	s      *Snapshot
	view   msg.View
	writer uint64
	box    graph.Box // in mesh axes, if the view has one

	whole      bool     // every mover of the view is listed
	after      msg.Tick // otherwise, those that changed after this tick
	firstEvent uint64
	eventsFrom msg.Tick
}

// ReadFrame returns the reader of the frame that follows a bookmark, for the client of that name.
func (s *Snapshot) ReadFrame(view msg.View, owner string, since msg.Bookmark) (*FrameReader, *msg.Error) {
	r := &FrameReader{s: s, view: view, writer: xxhash.Sum64String(owner), after: since.Tick}
	if err := r.readBox(); err != nil {
		return nil, err
	}
	first, end := s.Movers.eventSpan()
	r.Bookmark, r.firstEvent = msg.Bookmark{Lineage: s.Lineage, Tick: s.Tick, Event: end}, first
	r.whole = view.All || view.Min != nil
	switch {
	case since == msg.Bookmark{}:
		if r.whole = true; view.Everyone {
			r.eventsFrom = s.Tick - min(s.Tick, recentTicks)
		}
	case since.Lineage == s.Lineage && since.Tick > s.Tick:
		return nil, msg.Errorf(msg.CodeNotReady, "the frame before was of tick %d, but the newest tick is %d", since.Tick, s.Tick)
	case since.Lineage != s.Lineage || since.Event > end:
		r.Missed, r.whole, r.firstEvent = true, true, end // any of those kept may have been told
	default:
		r.Missed = since.Event < first || view.Everyone && !r.whole && since.Tick+recentTicks < s.Tick
		r.whole, r.firstEvent = r.whole || r.Missed, max(first, since.Event)
	}
	return r, nil
}

func (r *FrameReader) readBox() *msg.Error {
	low, high := r.view.Min, r.view.Max
	if (low == nil) != (high == nil) {
		return msg.Errorf(msg.CodeInvalid, "a view's box needs both min and max")
	}
	if low == nil {
		return nil
	}
	for i, axis := range "xyz" {
		if !(low[i] <= high[i]) {
			return msg.Errorf(msg.CodeInvalid, "the view's min is not below its max in %c (%g and %g)", axis, low[i], high[i])
		}
	}
	up := r.s.Config.Level.Up()
	r.box = graph.Box{Min: up.In(*low), Max: up.In(*high)}
	return nil
}

func (r *FrameReader) inView(p graph.Vec) bool {
	return r.view.Min == nil || r.box.Overlaps(graph.Box{Min: p, Max: p})
}

// Movers yields the frame's movers from a slot on, each with its slot. Each is good until the next.
func (r *FrameReader) Movers(from int) iter.Seq2[int, *msg.Mover] {
	return func(yield func(int, *msg.Mover) bool) {
		var row msg.Mover
		movers := &r.s.Movers
		for slot := max(from, 0); slot < movers.Slots(); slot++ {
			if movers.columns[moverState][slot>>column.ChunkShift] == column.Zeros {
				slot |= column.ChunkLen - 1
			} else if r.read(slot, &row) && !yield(slot, &row) {
				return
			}
		}
	}
}

// read fills in the row of a slot, if the frame has one.
func (r *FrameReader) read(slot int, row *msg.Mover) bool {
	chunk, i := slot>>column.ChunkShift, slot&(column.ChunkLen-1)
	mover := func(col int) int64 { return r.s.Movers.columns[col][chunk].At(i) }
	agent := func(col int) int64 { return r.s.Agents.columns[col][chunk].At(i) }
	word := mover(moverState)
	if word == 0 || !r.whole && msg.Tick(mover(moverChanged)) <= r.after {
		return false
	}
	p := progressOf(word)
	if r.whole && p.State == msg.MoverReleased || p.Removed && !r.view.Everyone {
		return false
	}
	if !r.view.Everyone {
		writer := agent(colWriter)
		if State(agent(colState)) != Owned {
			writer = mover(moverWriter)
		}
		if uint64(writer) != r.writer {
			return false
		}
	}
	up := r.s.Config.Level.Up()
	row.ID, row.State = msg.AgentID(agent(colID)), p.Shown()
	if p.Removed {
		row.At = PointOf([3]int64{mover(moverTo), mover(moverTo + 1), mover(moverTo + 2)})
		row.Velocity, row.Facing = [3]float32{}, 0
		return true
	}
	at := geom.Unfix([3]int64{agent(colX) + mover(moverLead), agent(colY) + mover(moverLead+1), agent(colZ) + mover(moverLead+2)})
	if !r.inView(at) {
		return false
	}
	v := up.Out(geom.Unfix([3]int64{mover(moverVelocity), mover(moverVelocity + 1), mover(moverVelocity + 2)}))
	row.At, row.Velocity = up.Out(at), [3]float32{float32(v[0]), float32(v[1]), float32(v[2])}
	row.Facing = float32(agent(colFacing)+mover(moverTurn)) / 100
	return true
}

// Events yields the frame's events from a number on, each with its number. Each is good until the next.
func (r *FrameReader) Events(from uint64) iter.Seq2[uint64, *msg.MoveEvent] {
	return func(yield func(uint64, *msg.MoveEvent) bool) {
		var e MoveEvent
		up := r.s.Config.Level.Up()
		for n := max(from, r.firstEvent); n < r.Bookmark.Event; n++ {
			r.s.Movers.event(n, &e)
			if (r.view.Everyone || e.Writer == r.writer) && e.Tick >= r.eventsFrom && r.inView(up.In(e.At)) && !yield(n, &e.MoveEvent) {
				return
			}
		}
	}
}

// Fill makes f the whole frame, but for its age, in the memory that it has.
func (r *FrameReader) Fill(f *msg.Frame) {
	f.Bookmark, f.Missed, f.Movers, f.Events = r.Bookmark, r.Missed, f.Movers[:0], f.Events[:0]
	for _, row := range r.Movers(0) {
		f.Movers = append(f.Movers, *row)
	}
	for _, e := range r.Events(0) {
		f.Events = append(f.Events, *e)
	}
}
