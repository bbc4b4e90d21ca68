package movers

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var rowsPool = sync.Pool{New: func() any { return new(snapshot.MoverRows) }}

func (c *chunk) isDirty() bool { return c != nil && (c.moved || c.changed != rowSet{}) }

// Publish returns the movers of a tick whose agents have been published, as what follows prev.
func (s *Set) Publish(prev *snapshot.Movers, head *snapshot.Head, workers int) snapshot.Movers {
	if len(s.chunks) == 0 {
		return *prev
	}
	next := *prev
	if s.patrols.compact() {
		for _, m := range s.active.movers {
			if m.patrol != nil {
				s.change(m)
			}
		}
	}
	s.patrols.publish(&next)
	if slices.ContainsFunc(s.chunks, (*chunk).isDirty) {
		next.Resize(len(s.chunks))
		parallel.For(workers, len(s.chunks), func(_, n int) {
			if s.chunks[n].isDirty() {
				s.pack(&next, n, head.Tick)
			}
		})
	}
	next.SetFlights(s.flights())
	next.AddEvents(s.events, head)
	s.events = s.events[:0]
	return next
}

// pack stores what has changed in one chunk.
func (s *Set) pack(to *snapshot.Movers, n int, tick msg.Tick) {
	c, first, rows := s.chunks[n], int32(n<<column.ChunkShift), rowsPool.Get().(*snapshot.MoverRows)
	defer rowsPool.Put(rows)
	rows.Begin(to, n)
	defer rows.End()
	for i := range c.changed.drain {
		m, offset := c.movers[i], 0
		if m != nil && s.table.Waits(m.slot) && !s.table.Lead(m.slot, &snapshot.Motion{}) {
			s.change(m) // the tick lacks its agent
			m = nil
		}
		if m == nil {
			rows.SetNone(i)
			continue
		} else if m.patrol != nil {
			offset = m.patrol.offset
		}
		rows.SetMover(i, &m.Mover, offset)
	}
	if !c.moved {
		return
	}
	c.moved = false
	rows.ClearMotions()
	for i := range c.motions {
		m := &c.motions[i]
		if !m.present {
			continue
		}
		if slot := first + int32(i); s.table.Waits(slot) {
			c.moved = true // its record will catch up with no word to the mover
			var ahead snapshot.Motion
			if !s.table.Lead(slot, &ahead) {
				s.change(c.movers[i])
				continue
			}
			rows.SetLead(i, &ahead)
		}
		if m.touched {
			m.changed, m.touched = tick, false
		}
		rows.SetMotion(i, &m.velocity, m.changed)
	}
}

func (s *Set) flights() []snapshot.Flight {
	s.fliers = slices.DeleteFunc(s.fliers, func(m *mover) bool {
		m.flier = m.OnLink
		return !m.flier
	})
	flights := make([]snapshot.Flight, len(s.fliers))
	for i, m := range s.fliers {
		f := s.crowd.Flight(m.body)
		flights[i] = snapshot.Flight{Slot: m.slot, From: f.From, To: f.To, Kind: f.Kind, Elapsed: f.Elapsed, Seconds: f.Seconds}
	}
	return flights
}
