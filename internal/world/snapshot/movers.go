package snapshot

import (
	"iter"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The columns that are indexed by an agent's slot.
const (
	moverLead     = 0 // x, y and z
	moverTurn     = 3
	moverVelocity = 4 // x, y and z
	moverChanged  = 7

	moverState = 8

	moverKind       = 9 // and the rest of Mover.orderWords
	moverTo         = moverKind + 1
	moverWriter     = moverKind + 10
	numMoverColumns = moverState + moverWords
)

var moverColumnNames = [numMoverColumns]string{
	"lead_x", "lead_y", "lead_z", "turn", "velocity_x", "velocity_y", "velocity_z", "changed",
	"state",
	"kind", "to_x", "to_y", "to_z", "target", "within", "speed", "radius", "route", "tag", "writer", "seq", "since",
}

// Movers holds a tick's orders, how far each has got, and the latest events. It is all columns, which
// are empty until the first order, so it is stored and replicated as layers are. Paths are not in it.
type Movers struct {
	columns [numMoverColumns]column.Column // as long as the agents', or shorter
	// patrols has, for each patrol, its number of points and then the points. A mover's target is where that begins.
	patrols column.Column
	// flights has the number of movers on links, and then flightWords for each.
	flights column.Column
	events  column.Column // see move_events.go
}

// IsMoverColumn reports whether the column of that name belongs to Movers. Those may have any length.
func IsMoverColumn(name string) bool { return strings.HasPrefix(name, "mover:") }

// Slots returns a number that every mover's slot is below.
func (m *Movers) Slots() int { return len(m.columns[moverState]) << column.ChunkShift }

// Count returns the number of movers, in a pass over them.
func (m *Movers) Count() (n int) {
	for slot := range m.Slots() {
		if p, ok := m.progress(slot); ok && p.State != msg.MoverReleased {
			n++
		}
	}
	return n
}

func (m *Movers) progress(slot int) (Progress, bool) {
	if slot >= m.Slots() {
		return Progress{}, false
	}
	word := m.columns[moverState].At(slot)
	return progressOf(word), word != 0
}

// Saved returns the mover in an agent's slot, if the agent has had an order.
func (m *Movers) Saved(slot int) (mover Mover, ok bool) {
	if mover.Progress, ok = m.progress(slot); !ok {
		return Mover{}, false
	}
	var words [moverWords - 1]int64
	for i := range words {
		words[i] = m.columns[moverKind+i].At(slot)
	}
	if at := mover.setOrderWords(&words); mover.Kind == msg.OrderPatrol {
		mover.Patrol = make([][3]int64, m.patrols.At(at))
		for i := range mover.Patrol {
			mover.Patrol[i] = triple(m.patrols, at+1+3*i)
		}
	}
	return mover, true
}

func triple(c column.Column, at int) [3]int64 { return [3]int64{c.At(at), c.At(at + 1), c.At(at + 2)} }

// Motion returns that of a slot which has a mover.
func (m *Movers) Motion(slot int) Motion {
	c := &m.columns
	return Motion{
		Lead:     [3]int64{c[moverLead].At(slot), c[moverLead+1].At(slot), c[moverLead+2].At(slot)},
		Velocity: [3]int64{c[moverVelocity].At(slot), c[moverVelocity+1].At(slot), c[moverVelocity+2].At(slot)},
		Turn:     c[moverTurn].At(slot), Changed: msg.Tick(c[moverChanged].At(slot)),
	}
}

// Changed reports whether Saved may give anything else for a slot of one chunk than it does in another tick.
func (m *Movers) Changed(other *Movers, chunk int) bool {
	hash := func(c column.Column) uint64 {
		if chunk >= len(c) {
			return 0
		}
		return c[chunk].Hash()
	}
	for col := moverState; col < numMoverColumns; col++ {
		if hash(m.columns[col]) != hash(other.columns[col]) {
			return true
		}
	}
	return hash(m.columns[moverKind]) != 0 && !slices.Equal(m.patrols, other.patrols)
}

// A Flight is a link that a mover is crossing. Its ends are in mesh axes.
type Flight struct {
	Slot             int32
	From, To         graph.Vec
	Kind             graph.LinkKind
	Elapsed, Seconds float64
}

const flightWords = 10

// Flights yields the links that movers are on.
func (m *Movers) Flights() iter.Seq[Flight] {
	return func(yield func(Flight) bool) {
		c := m.flights
		if len(c) == 0 {
			return
		}
		for i := range int(c.At(0)) {
			at := 1 + i*flightWords
			if !yield(Flight{
				Slot: int32(c.At(at)), From: geom.Unfix(triple(c, at+1)), To: geom.Unfix(triple(c, at+4)), Kind: graph.LinkKind(c.At(at + 7)),
				Elapsed: float64(c.At(at+8)) / 1000, Seconds: float64(c.At(at+9)) / 1000,
			}) {
				return
			}
		}
	}
}

// The methods below are for the maker of a tick, on its own copy of the last tick's Movers.

// SetFlights replaces the flights.
func (m *Movers) SetFlights(flights []Flight) {
	if len(flights) == 0 {
		m.flights = nil
		return
	}
	words := append(make([]int64, 0, 1+flightWords*len(flights)), int64(len(flights)))
	for i := range flights {
		f := &flights[i]
		from, to := geom.Fix(f.From), geom.Fix(f.To)
		words = append(words, int64(f.Slot), from[0], from[1], from[2], to[0], to[1], to[2], int64(f.Kind),
			geom.Thousandths(f.Elapsed), max(geom.Thousandths(f.Seconds), 1))
	}
	m.flights = m.flights.Rewritten(words, 0)
}

// AppendPatrol appends a patrol to the words that SetPatrols takes.
func AppendPatrol(words []int64, points [][3]int64) []int64 {
	words = append(words, int64(len(points)))
	for _, point := range points {
		words = append(words, point[:]...)
	}
	return words
}

// SetPatrols replaces the patrols, of which the first same words are as they were.
func (m *Movers) SetPatrols(words []int64, same int) { m.patrols = m.patrols.Rewritten(words, same) }

// Resize gives the columns of slots that many chunks. It must come before MoverRows.Begin.
func (m *Movers) Resize(chunks int) {
	for i, col := range m.columns {
		m.columns[i] = col.Resized(chunks)
	}
}

// PublicOrder returns the order of the agent in a slot, if it is a mover. A route that the world file has lost reads as "?".
func (s *Snapshot) PublicOrder(slot int) (msg.Order, bool) {
	m, ok := s.Movers.Saved(slot)
	if !ok || m.State == msg.MoverReleased {
		return msg.Order{}, false
	}
	o := msg.Order{
		ID: s.Agents.Record(slot).ID, Kind: m.Kind, To: PointOf(m.To), Target: m.Target,
		Within: float64(m.Within), Speed: float64(m.Speed), Radius: float64(m.Radius), Tag: m.Tag,
	}
	for _, p := range m.Patrol {
		o.Points = append(o.Points, PointOf(p))
	}
	if m.Route != 0 {
		o.Route = "?"
	}
	for _, r := range s.Config.Routes {
		if RouteNamed(r.Name) == m.Route {
			o.Route = r.Name
		}
	}
	return o, true
}
