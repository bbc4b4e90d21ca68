package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// maxCoordinate bounds every coordinate of a level. Within it a float64 resolves a ten-millionth
// of a unit.
const maxCoordinate = 1e9

// outOfRange reports whether v could not be part of a level. It is true for NaN.
func outOfRange(v Vec) bool {
	return !(math.Abs(v.X) <= maxCoordinate && math.Abs(v.Y) <= maxCoordinate && math.Abs(v.Z) <= maxCoordinate)
}

func triangleOutOfRange(t [3]Vec) bool { return slices.ContainsFunc(t[:], outOfRange) }

func (s *settings) checkSettings() error {
	isLength := func(v float64) bool { return v >= 0 && v <= maxCoordinate }
	switch {
	case s.up > UpZ:
		return fmt.Errorf("the up axis is %d, which is neither y nor z", s.up)
	case !(s.metre >= 1e-3 && s.metre <= 1e6):
		return fmt.Errorf("a metre of %g units is out of range; use 0.001 to 1,000,000", s.metre)
	case !isLength(s.spacing) || s.spacing < joinTolerance*s.metre:
		return fmt.Errorf("a spacing of %g is out of range; use %g or more, in the level's unit", s.spacing, joinTolerance*s.metre)
	case !isLength(s.climb) || !isLength(s.agentRadius) || !isLength(s.agentHeight):
		return fmt.Errorf("the agent's climb (%g), radius (%g) and height (%g) must be lengths of 0 or more", s.climb, s.agentRadius, s.agentHeight)
	}
	return nil
}

// maxCorners bounds the time that splitting one concave face can take.
const maxCorners = 1024

func checkFaces(m *Mesh) error {
	for i, p := range m.Polygons {
		if len(p.Corners) > maxCorners {
			return fmt.Errorf("face %d has %d corners and the limit is %d; triangulate the mesh", i+1, len(p.Corners), maxCorners)
		}
		if slices.ContainsFunc(p.Corners, outOfRange) || slices.ContainsFunc(p.Detail, triangleOutOfRange) {
			return fmt.Errorf("face %d has a coordinate that is not a number or is beyond %g; export the mesh again", i+1, maxCoordinate)
		}
	}
	if i := slices.IndexFunc(m.Geometry, triangleOutOfRange); i >= 0 {
		return fmt.Errorf("collision triangle %d has a coordinate that is not a number or is beyond %g; export the geometry again", i+1, maxCoordinate)
	}
	return nil
}

// checkSlopes refuses a mesh that lies on its side or has walls. It goes by share of area,
// because real navmeshes have a few steep slivers.
func checkSlopes(s *settings, faces []Polygon) error {
	var total, steep, facingZ, walls float64
	for _, face := range faces {
		n := geom.Normal(face.Corners)
		area := n.Len()
		total += area
		if math.Abs(n.Y) < 0.5*area { // over 60 degrees
			steep += area
			if math.Abs(n.Z) > 0.6*area {
				facingZ += area
			}
		}
		if build.IsWall(face.Corners, s.climb) {
			walls += area
		}
	}
	other := UpZ
	if s.up == UpZ {
		other = UpY
	}
	switch {
	case facingZ > 0.75*total:
		return fmt.Errorf("%.0f%% of the mesh's area is too steep to walk on with %v up, and faces along %v: it is probably %v-up, so import it with --up %v",
			100*steep/total, s.up, other, other, other)
	case steep > 0.5*total || walls > 0.1*total:
		return fmt.Errorf("%.0f%% of the mesh's area is walls or too steep to walk on: it is probably level geometry and not a navmesh, "+
			"so make the level with `kehai bake`, or import your engine's navmesh and give this file as --geometry (if it is a navmesh, check --up)", 100*steep/total)
	}
	return nil
}
