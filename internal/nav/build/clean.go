package build

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Face is one face of a navmesh as it was given. It may be concave, and may touch or cross itself.
type Face struct {
	Corners []geom.Vec
	Detail  [][3]geom.Vec
	Area    uint8
	Region  int
}

// A Polygon is a convex piece of ground.
type Polygon struct {
	Surface geom.Surface
	Area    uint8

	corners []geom.Vec // anticlockwise
	region  int
	trimmed bool // it is what merging left of a larger polygon
	bridge  bool // it fills a gap, and was not in the mesh
}

// newPolygon makes a polygon of a convex outline that is all or part of a face.
func newPolygon(cfg *Config, corners []geom.Vec, f Face) Polygon {
	return Polygon{Surface: geom.NewSurface(corners, f.Detail, 1e-5*cfg.Metre), Area: f.Area, corners: corners, region: f.Region}
}

// Clean welds corners by position, drops faces that have no area or repeat another, and splits the
// rest into convex polygons.
func Clean(cfg *Config, faces []Face) ([]Polygon, error) {
	tolerance := WeldTolerance * cfg.Metre
	w := welder{tolerance: tolerance, buckets: map[[3]int64][]uint32{}}
	type identity struct {
		corners string
		area    uint8 // between copies of different areas, merging decides
	}
	seen := make(map[identity]bool, len(faces))
	polygons := make([]Polygon, 0, len(faces))
	var degenerate, repeated Tally
	for i, face := range faces {
		cfg.progress("cleaning", i+1, len(faces))
		corners, key := w.face(face.Corners)
		if cfg.isDegenerate(corners) {
			degenerate.Add(i)
			continue
		}
		if seen[identity{key, face.Area}] {
			repeated.Add(i)
			continue
		}
		seen[identity{key, face.Area}] = true
		if geom.AreaXZ(corners) < 0 {
			slices.Reverse(corners)
		}
		parts, ok := convexParts(corners, tolerance)
		if !ok {
			return nil, fmt.Errorf("face %d crosses itself more than %d times; triangulate the mesh", i+1, geom.MaxCrossings)
		}
		if parts = slices.DeleteFunc(parts, cfg.isDegenerate); len(parts) == 0 {
			degenerate.Add(i)
		}
		for _, part := range parts {
			polygons = append(polygons, newPolygon(cfg, part, face))
		}
	}
	degenerate.Report(cfg.Warn, "dropped %d of the faces for having no area on the ground; the first is face %d")
	repeated.Report(cfg.Warn, "dropped %d of the faces for repeating another; the first is face %d")
	if len(polygons) == 0 {
		return nil, errors.New("the navmesh has no face with any area; check that it was baked before it was exported")
	}
	return polygons, nil
}

// IsWall reports whether a face is steeper than 80 degrees and, unlike a stair's riser, too high to climb.
func IsWall(corners []geom.Vec, climb float64) bool {
	n, b := geom.Normal(corners), geom.BoxOf(corners...)
	return math.Abs(n.Y) < 0.17*n.Len() && b.Max.Y-b.Min.Y > climb
}

// isDegenerate reports whether a face is a line in plan. A sliver is kept, since it may be all that
// joins its neighbours, unless it is upright and would join a floor to the top of a wall.
func (cfg *Config) isDegenerate(corners []geom.Vec) bool {
	if len(corners) < 3 {
		return true
	}
	b := geom.BoxOf(corners...)
	narrowest := 1e-6 * cfg.Metre
	if IsWall(corners, cfg.Climb) {
		narrowest = WeldTolerance * cfg.Metre
	}
	swept := 0.0 // unsigned, so that the loops of a figure of eight do not cancel
	for i := 2; i < len(corners); i++ {
		swept += math.Abs(geom.Turn(corners[0], corners[i-1], corners[i]))
	}
	return swept/2 <= narrowest*b.Min.DistXZ(b.Max)
}

// convexParts returns the ground that an anticlockwise outline winds round, as convex outlines.
// An outline that only rounding has made concave stays in one piece. It is false for one that
// crosses itself too often.
func convexParts(corners []geom.Vec, tolerance float64) ([][]geom.Vec, bool) {
	if smooth, ok := geom.WithoutDents(corners, 2*tolerance); ok && geom.IsConvex(smooth, tolerance/1000) {
		return [][]geom.Vec{smooth}, true
	}
	var outline geom.Outline
	var parts [][]geom.Vec
	if outline.SetPlan(corners); outline.IsSimple() {
		for ear, tip, ok := outline.ClipEar(0, false); ok; ear, tip, ok = outline.ClipEar(tip+1, false) {
			parts = append(parts, slices.Clone(ear[:]))
		}
		return parts, true
	}
	trapezoids, ok := outline.Trapezoids()
	for _, t := range trapezoids {
		parts = append(parts, geom.WithoutRepeats(t[:], tolerance/1000))
	}
	return parts, ok
}
