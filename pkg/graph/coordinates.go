package graph

import "github.com/kehai-mesh/kehai/internal/geom"

// A Vec is a point or a direction in mesh axes, with the fields X, Y and Z.
type Vec = geom.Vec

// A Box is an axis-aligned volume from Min to Max, which includes its faces.
type Box = geom.Box

// An Axis says which way is up in a level's own coordinates.
type Axis uint8

// The axes that can be up.
const (
	UpY Axis = iota
	UpZ
)

// In converts a point from the level's own axes to mesh axes.
func (a Axis) In(p [3]float64) Vec {
	if a == UpZ {
		return Vec{X: p[0], Y: p[2], Z: p[1]}
	}
	return Vec{X: p[0], Y: p[1], Z: p[2]}
}

// Out converts a point from mesh axes to the level's own.
func (a Axis) Out(v Vec) [3]float64 {
	if a == UpZ {
		return [3]float64{v.X, v.Z, v.Y}
	}
	return [3]float64{v.X, v.Y, v.Z}
}

// String returns "y" or "z".
func (a Axis) String() string {
	if a == UpZ {
		return "z"
	}
	return "y"
}
