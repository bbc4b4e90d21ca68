package graph

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A floor is one of the level's polygons while the level is built.
type floor struct {
	corners []Vec // convex, with a positive area in plan
	region  int
	trimmed bool // it is what merging left of a larger floor
	bridge  bool // it fills a gap, and was not in the mesh
}

// addPolygons turns faces into the level's polygons, and returns the floor of each.
func (l *Level) addPolygons(faces []Polygon, o *Options) ([]floor, error) {
	flat := fault{what: "dropped %d of the faces for having no area on the ground; the first is face %d"}
	repeated := fault{what: "dropped %d of the faces for repeating another; the first is face %d"}

	tolerance := weldTolerance * l.metre
	w := newWelder(tolerance)
	type identity struct {
		corners string
		area    AreaID // between copies of different areas, merging decides
	}
	seen := make(map[identity]bool, len(faces))
	var floors []floor
	for i, face := range faces {
		o.progress("cleaning", i+1, len(faces))
		corners, key := w.face(face.Corners)
		if l.isDegenerate(corners) {
			flat.note(i)
			continue
		}
		if seen[identity{key, face.Area}] {
			repeated.note(i)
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
		before := len(floors)
		for _, part := range parts {
			if !l.isDegenerate(part) {
				l.addGround(part, face)
				floors = append(floors, floor{corners: part, region: face.Region})
			}
		}
		if len(floors) == before {
			flat.note(i)
		}
	}
	flat.report(o)
	repeated.report(o)
	return floors, nil
}

// isDegenerate reports whether a face is a line in plan. A sliver is kept, since it may be all that
// joins its neighbours, unless it is upright and would join a floor to the top of a wall.
func (l *Level) isDegenerate(corners []Vec) bool {
	if len(corners) < 3 {
		return true
	}
	b := geom.BoxOf(corners...)
	narrowest := 1e-6 * l.metre
	if isUpright(geom.Normal(corners)) && b.Max.Y-b.Min.Y > l.climb {
		narrowest = weldTolerance * l.metre
	}
	swept := 0.0 // unsigned, so that the loops of a figure of eight do not cancel
	for i := 2; i < len(corners); i++ {
		swept += math.Abs(geom.Turn(corners[0], corners[i-1], corners[i]))
	}
	return swept/2 <= narrowest*b.Min.DistXZ(b.Max)
}

// A welder replaces each point with the first one that it has seen within its tolerance.
type welder struct {
	tolerance float64
	points    []Vec
	buckets   map[[3]int64][]uint32
}

// weldBucket is the width of a bucket in tolerances: wide, so that most points look in only one.
const weldBucket = 61

func newWelder(tolerance float64) *welder {
	return &welder{tolerance: tolerance, buckets: map[[3]int64][]uint32{}}
}

func (w *welder) bucket(p Vec, shift float64) [3]int64 {
	index := func(v float64) int64 { return int64(math.Round((v + shift) / (weldBucket * w.tolerance))) }
	return [3]int64{index(p.X), index(p.Y), index(p.Z)}
}

func (w *welder) weld(p Vec) uint32 {
	lo, hi := w.bucket(p, -w.tolerance), w.bucket(p, w.tolerance)
	for x := lo[0]; x <= hi[0]; x++ {
		for y := lo[1]; y <= hi[1]; y++ {
			for z := lo[2]; z <= hi[2]; z++ {
				for _, id := range w.buckets[[3]int64{x, y, z}] {
					if w.points[id].Dist(p) <= w.tolerance {
						return id
					}
				}
			}
		}
	}
	id, home := uint32(len(w.points)), w.bucket(p, 0)
	w.points = append(w.points, p)
	w.buckets[home] = append(w.buckets[home], id)
	return id
}

// face returns a face's welded corners, without any that repeats the one before in plan,
// and a key that is equal for faces with the same outline, from any corner and either way round.
func (w *welder) face(raw []Vec) (corners []Vec, key string) {
	ids := make([]uint32, len(raw))
	for i, p := range raw {
		ids[i] = w.weld(p)
	}
	samePlace := func(a, b uint32) bool { return w.points[a].DistXZ(w.points[b]) == 0 }
	ids = slices.CompactFunc(ids, samePlace)
	if len(ids) > 1 && samePlace(ids[0], ids[len(ids)-1]) {
		ids = ids[:len(ids)-1]
	}
	for _, id := range ids {
		corners = append(corners, w.points[id])
	}
	if len(ids) > 0 {
		ids = slices.Concat(ids[slices.Index(ids, slices.Min(ids)):], ids)[:len(ids)]
		if len(ids) > 2 && ids[1] > ids[len(ids)-1] {
			slices.Reverse(ids[1:])
		}
	}
	var packed []byte
	for _, id := range ids {
		packed = binary.LittleEndian.AppendUint32(packed, id)
	}
	return corners, string(packed)
}

// convexParts returns the ground that an anticlockwise outline winds round, as convex outlines.
// An outline that only rounding has made concave stays in one piece. It is false for one that
// crosses itself too often.
func convexParts(corners []Vec, tolerance float64) ([][]Vec, bool) {
	if smooth, ok := geom.WithoutDents(corners, 2*tolerance); ok && geom.IsConvex(smooth, tolerance/1000) {
		return [][]Vec{smooth}, true
	}
	var outline geom.Outline
	var parts [][]Vec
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
