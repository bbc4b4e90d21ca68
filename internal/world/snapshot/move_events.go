package snapshot

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A world numbers its events from 0, and keeps the latest in a ring of pages. A page is one chunk:
// pageEvents events, and then a few words about itself. So a tick rewrites only the pages that it adds to.
const (
	eventWords = 10
	pageEvents = 102

	pageNumber = eventWords * pageEvents // plus one, so that 0 is no page
	pageCount  = pageNumber + 1
	pageTimeMS = pageNumber + 2 // of its last event

	// The ring doubles sooner than drop a page younger than keepEventsMS, until it has maxEventPages.
	keepEventsMS  = 60_000
	maxEventPages = 2048
)

// A MoveEvent is an event, and the client whose mover it happened to.
type MoveEvent struct {
	msg.MoveEvent
	Writer uint64
}

// eventSpan returns the number of the first event that is kept, and that of the next to happen.
func (m *Movers) eventSpan() (first, end uint64) {
	first = math.MaxUint64
	for _, page := range m.events {
		if number := uint64(page.At(pageNumber)); number > 0 {
			begins := (number - 1) * pageEvents
			first, end = min(first, begins), max(end, begins+uint64(page.At(pageCount)))
		}
	}
	return min(first, end), end
}

// event reads one that is kept.
func (m *Movers) event(n uint64, e *MoveEvent) {
	page, at := m.events[n/pageEvents%uint64(len(m.events))], int(n%pageEvents)*eventWords
	point := func(at int) msg.Point { return PointOf([3]int64{page.At(at), page.At(at + 1), page.At(at + 2)}) }
	what, detail := uint64(page.At(at+2)), uint64(page.At(at+3))
	e.Agent, e.Writer = msg.AgentID(page.At(at)), uint64(page.At(at+1))
	e.Kind, e.Cause, e.Tick = msg.MoveKind(what&15), msg.MoveCause(what>>4&15), msg.Tick(what>>8)
	e.Tag, e.Seconds = uint32(detail), math.Float32frombits(uint32(detail>>32))
	e.At, e.To = point(at+4), point(at+7)
}

func (e *MoveEvent) words(tick msg.Tick) [eventWords]int64 {
	words := [eventWords]int64{
		int64(e.Agent), int64(e.Writer), int64(e.Kind) | int64(e.Cause)<<4 | int64(tick)<<8, int64(e.Tag) | int64(math.Float32bits(e.Seconds))<<32,
	}
	for axis := range 3 {
		words[4+axis], words[7+axis] = geom.Thousandths(e.At[axis]), geom.Thousandths(e.To[axis])
	}
	return words
}

// AddEvents appends the events of the tick that is being made.
func (m *Movers) AddEvents(events []MoveEvent, head *Head) {
	if len(events) == 0 {
		return
	}
	_, n := m.eventSpan()
	m.events = slices.Clone(m.events)
	var words [column.ChunkLen]int64
	for len(events) > 0 {
		number, count := int(n/pageEvents), int(n%pageEvents)
		if count == 0 {
			m.makeRoom(number, head.TimeMS)
			clear(words[:])
		} else {
			m.events[number%len(m.events)].Unpack(&words)
		}
		for ; count < pageEvents && len(events) > 0; count, n, events = count+1, n+1, events[1:] {
			*(*[eventWords]int64)(words[count*eventWords:]) = events[0].words(head.Tick)
		}
		words[pageNumber], words[pageCount], words[pageTimeMS] = int64(number+1), int64(count), head.TimeMS
		m.events[number%len(m.events)] = column.Pack(&words, nil)
	}
}

// makeRoom doubles the ring if a new page would take the place of one that is still wanted.
func (m *Movers) makeRoom(number int, nowMS int64) {
	if n := len(m.events); n > 0 {
		if old := m.events[number%n]; n >= maxEventPages || old == column.Zeros || nowMS-old.At(pageTimeMS) > keepEventsMS {
			return
		}
	}
	ring := column.Column(nil).Resized(max(2*len(m.events), 2))
	for _, page := range m.events {
		if page != column.Zeros {
			ring[int(page.At(pageNumber)-1)%len(ring)] = page
		}
	}
	m.events = ring
}
