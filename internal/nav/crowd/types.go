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

// A Pose is what a step leaves of a body, in one cache line.
type Pose struct {
	Pos      graph.Vec
	Velocity graph.Vec    // how far it moved in the step, for a second
	Bearing  float64      // the way that it faces, in degrees from x towards z; negative if it has never moved
	Cell     graph.CellID // as in Crowd.Spot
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
