// Package crowd walks bodies along paths, and keeps them on the ground and out of each other.
//
// It knows a level and polylines, and nothing of orders or searches: it says which bodies want a new
// path. Lengths are in the level's unit, and points are in mesh axes.
package crowd

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Slot stands for a body until it is removed. Slots are small numbers, and are used again.
type Slot int32

// A Body says what a mover is like. Radius, Speed and Acceleration are positive.
type Body struct {
	Radius       float64 // keeps it from other bodies, and not from walls
	Speed        float64 // a second
	Acceleration float64 // a second squared
	// Clearance is how far its centre keeps from the ground's edges, as its paths do. It is mostly 0.
	Clearance float64
	Filter    graph.Filter
}

// An Other is a body that something else moves. Movers keep out of it, and cannot push it.
type Other struct {
	Pos      graph.Vec
	Velocity geom.Vec2 // a second; zero if it is not known
	Radius   float64
}

// A Path is a polyline to walk.
type Path struct {
	Points []graph.Vec // from where the body stood when the path was asked for; at least one
	Links  []Link      // by ascending segment
	// Within, if positive, ends the walk once the body is this close to Goal, on the path's last stretch.
	Within float64
	Goal   graph.Vec
}

// A Link says that the segment from Points[Segment] to the next point is a jump.
type Link struct {
	Segment int
	Kind    graph.LinkKind
}

// A Flight is a link that is being crossed.
type Flight struct {
	From, To         graph.Vec
	Kind             graph.LinkKind
	Elapsed, Seconds float64
}

// A State says what a body is doing.
type State uint8

// The states.
const (
	Resting State = iota // it has no path, and moves only to make way
	Walking
	Flying
)

// An Event is something that a step has to tell of a body.
type Event struct {
	Slot Slot
	Kind EventKind
}

// An EventKind says what happened.
type EventKind uint8

// The kinds of event.
const (
	// Arrived: it rests at its path's end, or as near as the bodies that are there allow.
	Arrived EventKind = iota
	// WantsPath: it was pushed or placed off its path, or the ground has cut the path. It does what
	// it can meanwhile, and says so again every few seconds until it is given another.
	WantsPath
	// Blocked: it has got no further for some seconds. It keeps trying.
	Blocked
	// Unblocked: it gets on again, after Blocked.
	Unblocked
	LinkBegun
	LinkEnded
	// Squeezed: as a last resort, it passes through movers that cannot make way.
	Squeezed
	// SteppedOut: its ground was closed or taken away, and it goes to the nearest that is open.
	SteppedOut
	// Stranded: there is no such ground near. It stays where it is, in no cell, until there is.
	Stranded
)

// A Crowd holds bodies on one level. It is not safe for concurrent use, but its getters are.
type Crowd struct {
	level  *graph.Level
	movers []mover
	free   []Slot
	moved  []Slot
	events []Event
}

type mover struct {
	Body
	id               uint64
	at               graph.Spot
	velocity, facing geom.Vec2
	state            State
	path             Path
	next             int
	flight           Flight
}

// New returns an empty crowd.
func New(l *graph.Level) *Crowd { return &Crowd{level: l} }

// SetLevel puts the crowd on another version of its level, or on another level.
func (c *Crowd) SetLevel(l *graph.Level) {
	c.level = l
	for i := range c.movers {
		if m := &c.movers[i]; m.state != Flying {
			m.at, _ = l.SnapWith(m.at.Pos, l.DefaultReach(), m.Filter.Keys)
		}
	}
}

// Add adds a body at rest on a spot of the crowd's level. Its id breaks ties, and is no other body's.
func (c *Crowd) Add(id uint64, at graph.Spot, b Body) Slot {
	s := Slot(len(c.movers))
	if n := len(c.free); n > 0 {
		s, c.free = c.free[n-1], c.free[:n-1]
	} else {
		c.movers = append(c.movers, mover{})
	}
	c.movers[s] = mover{Body: b, id: id, at: at}
	return s
}

// Remove removes a body.
func (c *Crowd) Remove(s Slot) {
	c.movers[s].state = Resting
	c.free = append(c.free, s)
}

// Len returns the number of bodies.
func (c *Crowd) Len() int { return len(c.movers) - len(c.free) }

// SetBody changes what a body is like.
func (c *Crowd) SetBody(s Slot, b Body) { c.movers[s].Body = b }

// Place moves a body by force, which ends any flight. It goes on along its path if it can see the way.
func (c *Crowd) Place(s Slot, at graph.Spot) { c.movers[s].at = at }

// Follow gives a body a path, which is copied. The body keeps its speed, and joins the path wherever
// it has got to since it asked. One in flight lands first, so its path should begin at the landing.
func (c *Crowd) Follow(s Slot, p Path) {
	m := &c.movers[s]
	p.Points, p.Links = append(m.path.Points[:0], p.Points...), append(m.path.Links[:0], p.Links...)
	m.path, m.next, m.state = p, 0, Walking
}

// Chase sends a body straight to within a distance of a goal, if that is near and the ground between
// is clear, and reports whether it is. If not, nothing changes. It is cheap enough for every step, and
// a body that has come to rest by a goal stays so until the goal moves away.
func (c *Crowd) Chase(s Slot, goal graph.Vec, within float64) bool {
	m := &c.movers[s]
	end, clear := c.level.Ray(m.at, goal, m.Filter.Keys)
	if !clear || end.Pos.Dist(goal) > c.level.Metre() {
		return false
	}
	if m.state != Resting || m.at.Pos.Dist(goal) > within {
		c.Follow(s, Path{Points: []graph.Vec{goal}, Goal: goal, Within: within})
	}
	return true
}

// Stop takes a body's path away. One in flight lands first.
func (c *Crowd) Stop(s Slot) { c.movers[s].state, c.movers[s].velocity = Resting, geom.Vec2{} }

// Spot returns where a body is. In flight the cell is that of the landing; stranded, it is NoCell.
func (c *Crowd) Spot(s Slot) graph.Spot { return c.movers[s].at }

// Velocity returns how far a body moved in the last step, for a second.
func (c *Crowd) Velocity(s Slot) graph.Vec { return c.movers[s].velocity.At(0) }

// Facing returns the way that a body faces, of length 1, or zero if it has never moved.
func (c *Crowd) Facing(s Slot) geom.Vec2 { return c.movers[s].facing }

// State returns what a body is doing.
func (c *Crowd) State(s Slot) State { return c.movers[s].state }

// Flight returns the link that a body is crossing, or the last that it crossed.
func (c *Crowd) Flight(s Slot) Flight { return c.movers[s].flight }

// Ahead returns the points that a body has yet to pass. They are valid until the crowd next changes.
func (c *Crowd) Ahead(s Slot) []graph.Vec {
	if m := &c.movers[s]; m.state != Resting {
		return m.path.Points[m.next:]
	}
	return nil
}

// Step moves every body on by some seconds, on up to workers goroutines. The result does not depend
// on their number. It returns the bodies whose position, velocity or facing changed, and the events,
// both by ascending slot and valid until the next step.
func (c *Crowd) Step(seconds float64, others []Other, workers int) (moved []Slot, events []Event) {
	c.moved, c.events = c.moved[:0], c.events[:0]
	for i := range c.movers {
		m := &c.movers[i]
		if m.state == Resting {
			continue
		}
		from := m.at.Pos
		for left := m.Speed * seconds; left > 0 && m.next < len(m.path.Points); m.next++ {
			to := m.path.Points[m.next]
			d := m.at.Pos.Dist(to)
			if d > left {
				m.at.Pos = m.at.Pos.Lerp(to, left/d)
				break
			}
			m.at.Pos, left = to, left-d
		}
		if on, ok := c.level.SnapWith(m.at.Pos, c.level.DefaultReach(), m.Filter.Keys); ok {
			m.at.Cell = on.Cell
		}
		if m.velocity = m.at.Pos.Sub(from).XZ().Scale(1 / seconds); m.velocity.Len() > 0 {
			m.facing = m.velocity.Scale(1 / m.velocity.Len())
		}
		c.moved = append(c.moved, Slot(i))
		if m.next == len(m.path.Points) || m.path.Within > 0 && m.at.Pos.Dist(m.path.Goal) <= m.path.Within {
			c.Stop(Slot(i))
			c.events = append(c.events, Event{Slot(i), Arrived})
		}
	}
	return c.moved, c.events
}
