package movers

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var rowsPool = sync.Pool{New: func() any { return new(snapshot.MoverRows) }}

func (c *chunk) isDirty() bool { return c != nil && c.dirty != 0 }

// Publish returns the movers of a tick whose agents have been published, as what follows prev.
func (s *Set) Publish(prev *snapshot.Movers, head *snapshot.Head, workers int) snapshot.Movers {
	next := *prev
	if s.patrols.compact() {
		for _, m := range s.active.movers {
			if m.patrol != nil {
				s.change(m, snapshot.OrderPart)
			}
		}
	}
	s.patrols.publish(&next)
	if slices.ContainsFunc(s.chunks, (*chunk).isDirty) {
		next.Resize(len(s.chunks))
		parallel.For(workers, len(s.chunks), func(_, n int) {
			if c := s.chunks[n]; c.isDirty() {
				s.pack(&next, n, c, head.Tick)
			}
		})
	}
	next.SetFlights(s.flights())
	next.AddEvents(s.events, head)
	s.events = s.events[:0]
	return next
}

func (s *Set) pack(to *snapshot.Movers, n int, c *chunk, tick msg.Tick) {
	rows, parts := rowsPool.Get().(*snapshot.MoverRows), c.dirty
	defer rowsPool.Put(rows)
	rows.Clear(parts)
	c.dirty = 0
	for i, m := range &c.movers {
		if m == nil {
			continue
		}
		m.motion.Lead, m.motion.Turn = [3]int64{}, 0
		if s.table.Waits(m.slot) {
			// Its record will catch up with no word to the mover.
			c.dirty |= snapshot.MotionPart
			if !s.table.Lead(m.slot, &m.motion) {
				c.dirty = snapshot.AllParts // the tick lacks its agent
				continue
			}
		}
		if parts&snapshot.MotionPart != 0 {
			if m.touched {
				m.motion.Changed, m.touched = tick, false
			}
			rows.SetMotion(i, &m.motion)
		}
		if parts&snapshot.ProgressPart != 0 {
			rows.SetProgress(i, m.Progress)
		}
		if parts&snapshot.OrderPart != 0 {
			offset := 0
			if m.patrol != nil {
				offset = m.patrol.offset
			}
			rows.SetOrder(i, &m.Mover, offset)
		}
	}
	to.Pack(n, rows, parts)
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
