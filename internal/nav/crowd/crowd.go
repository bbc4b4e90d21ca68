package crowd

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Crowd holds bodies on one level. It is not safe for concurrent use, but its getters are.
type Crowd struct {
	level   *graph.Level
	metre   float64
	storey  float64 // bodies that are this far apart in height do not meet
	now     float64 // seconds stepped so far
	seconds float64 // of the present step, or the last

	bodies
	grids      grids
	sparse     bool // most had few neighbours in the last step
	gatherings gatherings

	narrows    []narrows
	lightMarks []mark // of each narrows, by its index
	lights     grids
	surveys    []survey

	workers  []*worker
	inAir    []row
	active   []row
	work     func(worker, batch int) // stepBatch, kept so that a step allocates nothing
	moved    []Slot
	events   []Event
	telling  []row
	takeOffs []row
	landings []mark
	changed  []graph.CellID
	cellBits []uint64
}

// A mover is all of a body's own state. During a step only its own worker writes to it, and others
// read only goal, which no step changes.
type mover struct {
	at       graph.Spot
	velocity graph.Vec
	facing   geom.Vec2
	degrees  float64 // facing, as a Pose's Bearing
	Body
	slot     Slot
	events   uint16 // a bit for each EventKind that is yet to be told
	state    State
	changed  bool    // it belongs in the step's list of those that moved
	inSolid  bool    // it is walking out, to exit
	climbing bool    // it is going up or down the face of a step
	plain    rank    // what it has without a ticket or a green light
	pace     float64 // its speed, or one that it lately had and can take up again after a check
	swerve   float64 // its last sidestep, as a speed to the left
	sight    float64 // the share of its full range at which it looks for others
	intent
	progress
	course

	// Most steps read nothing from here on.
	id      uint64
	counted share
	exit    graph.Vec
	trapped float64 // the seconds that it has been on its way there
	flight  Flight
}

func (m *mover) tell(k EventKind) { m.events |= 1 << k }

// New returns an empty crowd.
func New(l *graph.Level) *Crowd {
	c := &Crowd{seconds: 0.1}
	c.workers, c.work = []*worker{{Crowd: c}}, c.stepBatch
	c.useLevel(l)
	return c
}

// metres returns a length in the level's unit.
func (c *Crowd) metres(length float64) float64 { return float64(length * c.metre) }

// edit wakes a body, and returns it with a worker that is ready for it.
func (c *Crowd) edit(s Slot) (*worker, *mover) {
	c.status[c.rows[s]] = edited
	return c.workers[0], c.mover(s)
}

// Add adds a body at rest on a spot of the crowd's level. Its id breaks ties, and is no other body's.
// It steps out of a closed cell, and may walk out of an area that its filter excludes.
func (c *Crowd) Add(id uint64, at graph.Spot, b Body) Slot {
	s := c.add(id, at.Cell)
	w, m := c.edit(s)
	*m = mover{Body: b, id: id, slot: s, sight: 1, degrees: -1, course: course{points: m.points[:0], links: m.links[:0]}}
	m.girth = 1
	w.standOn(m, at)
	return s
}

// Resume gives a body that has just been added the motion that it had in another crowd. With a flight,
// the spot that it was added on is the landing.
func (c *Crowd) Resume(s Slot, velocity graph.Vec, flight *Flight) {
	_, m := c.edit(s)
	if m.velocity, m.pace = velocity, velocity.XZ().Len(); m.pace > 0 {
		m.face(velocity.XZ().Unit())
	}
	if flight != nil && flight.Seconds > 0 {
		m.flight, m.state, m.inSolid, m.events = *flight, Flying, false, 0
		m.at.Pos = m.flight.at(c.metre)
	}
}

// Remove removes a body.
func (c *Crowd) Remove(s Slot) {
	m := c.mover(s)
	m.settled, m.Body = false, Body{}
	c.recount(m)
	c.remove(s)
}

// Len returns the number of bodies.
func (c *Crowd) Len() int { return len(c.movers) }

// SetBody changes what a body is like.
func (c *Crowd) SetBody(s Slot, b Body) {
	if c.mover(s).Body == b {
		return
	}
	w, m := c.edit(s)
	keys := m.Filter.Keys
	if m.Body = b; keys != b.Filter.Keys && m.state != Flying {
		w.standOn(m, m.at)
	}
}

// Place moves a body by force, which ends any flight. It goes on along its path if it can see the way.
func (c *Crowd) Place(s Slot, at graph.Spot) {
	w, m := c.edit(s)
	if m.state == Flying {
		m.endFlight()
	}
	m.velocity, m.changed, m.settled, m.held = graph.Vec{}, true, false, 0
	if w.standOn(m, at); m.state == Walking {
		w.join(m)
		m.restart(m.remaining())
	}
}

// Stop takes a body's path away. One in flight lands first.
func (c *Crowd) Stop(s Slot) {
	if m := c.mover(s); m.state != Resting || m.settled {
		c.edit(s)
		m.rest()
	}
}

// Spot returns where a body is. In flight the cell is that of the landing; stranded, it is NoCell.
func (c *Crowd) Spot(s Slot) graph.Spot { return c.mover(s).at }

// Pose returns a body as the last step left it. It is much quicker to read for a whole crowd than Spot,
// but knows nothing of changes since.
func (c *Crowd) Pose(s Slot) *Pose { return &c.poses[s] }

// State returns what a body is doing.
func (c *Crowd) State(s Slot) State { return c.mover(s).state }

// Flight returns the link that a body is crossing, or the last that it crossed.
func (c *Crowd) Flight(s Slot) Flight { return c.mover(s).flight }

// Ahead returns the points that a body has yet to pass. They are valid until the crowd next changes.
func (c *Crowd) Ahead(s Slot) []graph.Vec {
	if m := c.mover(s); len(m.points) > 0 {
		return m.points[m.next:]
	}
	return nil
}

// atMost returns v, shortened to a length if it is longer.
func atMost(v geom.Vec2, length float64) geom.Vec2 {
	if squared := v.LenSquared(); squared > length*length {
		return v.Scale(length / v.Len())
	}
	return v
}

// lesser and greater branch, and so are cheaper than min and max where the outcome is easy to guess.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}
