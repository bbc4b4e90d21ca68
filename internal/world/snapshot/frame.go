package snapshot

import (
	"iter"

	"github.com/cespare/xxhash/v2"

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
		for slot := max(from, 0); slot < r.s.Movers.Slots(); {
			chunk, end := r.chunk(slot>>column.ChunkShift), (slot>>column.ChunkShift+1)<<column.ChunkShift
			if chunk.movers[moverState] == column.Zeros {
				slot = end
			}
			for ; slot < end; slot++ {
				if r.read(&chunk, slot&(column.ChunkLen-1), &row) && !yield(slot, &row) {
					return
				}
			}
		}
	}
}

// A frameChunk has the chunks that some rows of a frame are read from.
type frameChunk struct {
	movers                             [numMoverColumns]*column.Chunk
	id, state, writer, x, y, z, facing *column.Chunk
	leads                              bool // some mover is ahead of its record
	up                                 graph.Axis
}

func (r *FrameReader) chunk(n int) (c frameChunk) {
	for col := range c.movers {
		c.movers[col] = r.s.Movers.columns[col][n]
		c.leads = c.leads || col < moverVelocity && c.movers[col] != column.Zeros
	}
	if agents := &r.s.Agents.columns; c.movers[moverState] != column.Zeros {
		c.id, c.state, c.writer = agents[colID][n], agents[colState][n], agents[colWriter][n]
		c.x, c.y, c.z, c.facing = agents[colX][n], agents[colY][n], agents[colZ][n], agents[colFacing][n]
	}
	c.up = r.s.Config.Level.Up()
	return c
}

// read fills in row i of a chunk, if the frame has it.
func (r *FrameReader) read(c *frameChunk, i int, row *msg.Mover) bool {
	m := &c.movers
	word := m[moverState].At(i)
	if word == 0 || !r.whole && msg.Tick(m[moverChanged].At(i)) <= r.after {
		return false
	}
	p := progressOf(word)
	if r.whole && p.State == msg.MoverReleased || p.Removed && !r.view.Everyone {
		return false
	}
	if !r.view.Everyone {
		writer := c.writer
		if State(c.state.At(i)) != Owned {
			writer = m[moverWriter]
		}
		if uint64(writer.At(i)) != r.writer {
			return false
		}
	}
	row.ID, row.State = msg.AgentID(c.id.At(i)), p.Shown()
	if p.Removed {
		row.At = PointOf([3]int64{m[moverTo].At(i), m[moverTo+1].At(i), m[moverTo+2].At(i)})
		row.Velocity, row.Facing = [3]float32{}, 0
		return true
	}
	x, y, z, facing := c.x.At(i), c.y.At(i), c.z.At(i), c.facing.At(i)
	if c.leads {
		x, y, z, facing = x+m[moverLead].At(i), y+m[moverLead+1].At(i), z+m[moverLead+2].At(i), facing+m[moverTurn].At(i)
	}
	// Arrays would go through memory, so the coordinates are kept apart.
	at := graph.Vec{X: float64(x) / 1000, Y: float64(y) / 1000, Z: float64(z) / 1000}
	if r.view.Min != nil && !r.inView(at) {
		return false
	}
	v := graph.Vec{X: float64(m[moverVelocity].At(i)) / 1000, Y: float64(m[moverVelocity+1].At(i)) / 1000, Z: float64(m[moverVelocity+2].At(i)) / 1000}
	if c.up == graph.UpZ {
		at.Y, at.Z, v.Y, v.Z = at.Z, at.Y, v.Z, v.Y
	}
	row.At[0], row.At[1], row.At[2] = at.X, at.Y, at.Z
	row.Velocity[0], row.Velocity[1], row.Velocity[2] = float32(v.X), float32(v.Y), float32(v.Z)
	row.Facing = float32(facing) / 100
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
	for n := range r.s.Movers.columns[moverState] {
		chunk := r.chunk(n)
		for i := 0; i < column.ChunkLen && chunk.id != nil; i++ {
			// A row is read in place, since copying one that has just been written is slow.
			last := len(f.Movers)
			if f.Movers = append(f.Movers, msg.Mover{}); !r.read(&chunk, i, &f.Movers[last]) {
				f.Movers = f.Movers[:last]
			}
		}
	}
	for _, e := range r.Events(0) {
		f.Events = append(f.Events, *e)
	}
}
