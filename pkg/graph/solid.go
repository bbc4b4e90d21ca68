package graph

import (
	"errors"
	"math"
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
