package graph

import (
	"errors"
	"iter"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Shape is an upright box that may be turned about its middle, or the cylinder inside one.
type Shape struct {
	Box   Box     // before it is turned
	Yaw   float64 // in degrees, from X towards Z, as a facing turns
	Round bool    // the cylinder, whose diameter is the box's shorter side in plan
}

// Blocks says what a solid stops.
type Blocks uint8

// What a solid can stop.
const (
	BlocksWalk Blocks = 1 << iota
	BlocksSight
	BlocksAll = BlocksWalk | BlocksSight
)

// Keys is a set of keys to solids.
type Keys uint64

// MasterKey opens every solid.
const MasterKey Keys = 1 << 63

// A Solid is an obstacle or a shut gate.
type Solid struct {
	Shape
	Blocks Blocks
	Keys   Keys // those that open it
}

// Check says what is wrong with a shape, if anything.
func (s Shape) Check() error {
	low, high := s.Box.Min, s.Box.Max
	switch {
	case outOfRange(low) || outOfRange(high):
		return errors.New("its corners must be numbers within 1,000,000,000 of 0")
	case low.X > high.X || low.Y > high.Y || low.Z > high.Z:
		return errors.New("its min must be no greater than its max on each axis")
	case !(math.Abs(s.Yaw) <= 1e6):
		return errors.New("its yaw must be a number of degrees within 1,000,000 of 0")
	}
	return nil
}

// Bounds returns a box round the shape.
func (s Shape) Bounds() Box { return s.prism(0, 0, math.Inf(1)).Bounds }

// How far, in metres, an outline may lie outside the true one: at a box's corner, and round a cylinder.
const (
	cornerTolerance = 0.05
	roundTolerance  = 0.02
)

// skin is how far, in metres, a line may reach into a solid and still only touch it. Cuts bend by
// less, so the ground's own edge never counts as inside.
const skin = 3 * weldTolerance

// prism returns the shape at least 2*thinnest thick in plan, and grown by a radius.
func (s Shape) prism(thinnest, grow, tolerance float64) geom.Prism {
	half := s.Box.Max.Sub(s.Box.Min).XZ().Scale(0.5)
	if half = (geom.Vec2{X: max(half.X, thinnest), Z: max(half.Z, thinnest)}); s.Round {
		half, grow = geom.Vec2{}, grow+min(half.X, half.Z)
	}
	p := geom.NewPrism(s.Box.Centre().XZ(), half, s.Yaw, grow, tolerance)
	p.Bounds.Min.Y, p.Bounds.Max.Y = s.Box.Min.Y, s.Box.Max.Y
	return p
}

func (l *Level) prism(s Shape, grow float64) geom.Prism {
	tolerance := cornerTolerance
	if s.Round {
		tolerance = roundTolerance
	}
	return s.prism(float64(joinTolerance*l.metre), grow, float64(tolerance*l.metre))
}

// Outline returns the corners of a shape that is grown by a radius, anticlockwise, at its bottom.
func (l *Level) Outline(s Shape, grow float64) []Vec {
	p := l.prism(s, grow)
	corners := make([]Vec, len(p.Sides))
	for i := range corners {
		corners[i] = p.Corner(i)
	}
	return corners
}

// A placed is a solid on a level.
type placed struct {
	Solid
	own  geom.Prism // which stops sight
	feet geom.Prism // where a body's feet cannot be
	box  Box        // round both
	hash uint64
}

func (p *placed) Box() *Box    { return &p.box }
func (p *placed) Hash() uint64 { return p.hash }

func (l *Level) place(s Solid) *placed {
	p := &placed{Solid: s, own: l.prism(s.Shape, 0)}
	if p.feet = p.own; l.agentRadius > 0 {
		p.feet = l.prism(s.Shape, l.agentRadius)
	}
	// A wall does not close the floor that it holds up, but a box with no height closes the one that it lies on.
	low, high, slack := s.Box.Min.Y, s.Box.Max.Y, float64(joinTolerance*l.metre)
	p.feet.Bounds.Min.Y, p.feet.Bounds.Max.Y = low-max(l.climb, l.agentHeight-slack), max(high-slack, low+slack)
	p.box = p.feet.Bounds
	p.box.Merge(&p.own.Bounds)
	var h hasher
	h.shape(s.Shape)
	h.add(uint64(s.Blocks), uint64(s.Keys))
	p.hash = uint64(h)
	return p
}

// Solids yields every solid.
func (l *Level) Solids() iter.Seq[Solid] {
	return func(yield func(Solid) bool) {
		for p := range l.solids.All() {
			if !yield(p.Solid) {
				return
			}
		}
	}
}

// AppendSolidsIn appends the solids that may reach into a box, or close ground in it.
func (l *Level) AppendSolidsIn(dst []Solid, b Box) []Solid {
	l.solids.Overlapping(b, func(p *placed) bool {
		dst = append(dst, p.Solid)
		return true
	})
	return dst
}

// AnySolidNear reports whether a solid may be within radius of p in plan.
func (l *Level) AnySolidNear(p Vec, radius float64) bool {
	return !l.solids.Overlapping(column(p, radius), func(s *placed) bool { return !near(&s.box, p, radius) })
}

// Inside reports whether feet at p are in the shape of a solid that stops walking, before it is grown.
func (l *Level) Inside(p Vec) bool {
	return !l.solids.Overlapping(Box{Min: p, Max: p}, func(s *placed) bool { return !l.standsIn(p, s) })
}

// AppendSolidsAround appends the solids that p is [Level.Inside].
func (l *Level) AppendSolidsAround(dst []Solid, p Vec) []Solid {
	l.solids.Overlapping(Box{Min: p, Max: p}, func(s *placed) bool {
		if l.standsIn(p, s) {
			dst = append(dst, s.Solid)
		}
		return true
	})
	return dst
}

func (l *Level) standsIn(p Vec, s *placed) bool {
	footprint := geom.Prism{Sides: s.own.Sides, Bounds: s.feet.Bounds}
	return s.Blocks&BlocksWalk != 0 && footprint.Meets(p, p, skin*l.metre)
}

// Bars reports whether a solid that the keys do not open stops feet that go straight from p to q.
func (l *Level) Bars(p, q Vec, keys Keys) bool { return !keys.open(l.barring(p, q)) }

// open reports whether the keys let their holder onto ground or a link that is closed so.
func (k Keys) open(closed Keys) bool { return closed == 0 || closed&k != 0 }

// both returns how something is closed that is closed in two ways.
func both(a, b Keys) Keys {
	if a == 0 || b == 0 {
		return a | b
	}
	return a & b
}

// barring returns how the solids close a straight line.
func (l *Level) barring(p, q Vec) (closed Keys) {
	l.solids.Along(p, q, func(s *placed) bool {
		if s.Blocks&BlocksWalk != 0 && s.feet.Meets(p, q, skin*l.metre) {
			closed = both(closed, s.Keys|MasterKey)
		}
		return closed != MasterKey
	})
	return closed
}

// hidden reports whether a solid stops a line of sight. Touching one is enough, so that two which
// meet leave no crack, unless an end of the line is itself on a solid's face and may look along it.
func (l *Level) hidden(a, b Vec) bool {
	inset, touched, onFace := float64(skin*l.metre), false, false
	pierced := !l.solids.Along(a, b, func(s *placed) bool {
		if s.Blocks&BlocksSight == 0 || !s.own.Meets(a, b, -inset) {
			return true
		}
		touched, onFace = true, onFace || s.own.Meets(a, a, -inset) || s.own.Meets(b, b, -inset)
		return !s.own.Meets(a, b, inset)
	})
	return pierced || touched && !onFace
}

// TouchesGround reports whether a solid reaches any ground, open or closed, or any link. One that
// stops only sight counts as reaching the ground that it would close.
func (l *Level) TouchesGround(s Solid) bool {
	p := l.place(s)
	reached := !l.eachCell(p.feet.Bounds, func(c CellID) bool { return !l.reaches(&p.feet, c) })
	return reached || !l.eachLink(p.feet.Bounds, func(link *liveLink) bool { return !p.feet.Meets(link.From, link.To, 0) })
}
