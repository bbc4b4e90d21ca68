package bake

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A field holds what is solid in each column of a tile and its margin.
type field struct {
	first []int32 // by column: its lowest span, or 0
	spans []span  // the first is not used
	free  int32   // the first span that merging has left over, or 0

	crossings []crossing
	low, high []float64 // scratch: by voxel of one row, the heights that a triangle has there
}

// A span is a solid stretch of a column. Merging spans gives the same result in any order.
type span struct {
	low, high int32
	next      int32 // the span above, or 0
	// ground is the highest walkable point in it, and rise the most that a slope there gains in a voxel.
	ground, rise int32
	// centre is the highest walkable point on the column's axis.
	centre           int32
	area, centreArea uint8
}

// nothing is the height of what is not there.
const nothing = math.MinInt32

// maxSpans bounds the memory of one tile, at about 100 bytes a span.
const maxSpans = 4 << 20

var errTooDense = fmt.Errorf("it has more than %d layers of voxels in all; use a larger --voxel, or leave foliage and the like out of the geometry", maxSpans)

// A crossing is where a column's axis passes through a face of a closed solid. They sort by column
// and then by height.
type crossing int64

func newCrossing(column, y int32) crossing { return crossing(column)<<32 + crossing(y) + 1<<31 }
func (c crossing) column() int32           { return int32(c >> 32) }
func (c crossing) y() int32                { return int32(c - 1<<31) }

// rasterise fills the field with the triangles, and with the insides of the solids that they close.
func (b *baker) rasterise(triangles []*Triangle) error {
	f := &b.field
	clear(f.first)
	f.spans, f.free = append(f.spans[:0], span{}), 0
	var solids []*solid
	faces := map[*solid][]*Triangle{}
	for _, t := range triangles {
		if t.solid == nil {
			b.addTriangle(t)
		} else if faces[t.solid] = append(faces[t.solid], t); len(faces[t.solid]) == 1 {
			solids = append(solids, t.solid)
		}
		if len(f.spans) > maxSpans {
			return errTooDense
		}
	}
	for _, s := range solids {
		f.crossings = f.crossings[:0]
		for _, t := range faces[s] {
			if b.addTriangle(t); len(f.spans)+len(f.crossings) > maxSpans {
				return errTooDense
			}
		}
		f.fill(s)
	}
	return nil
}

// fill makes solid what lies between the first face of s from above and the second, and so on down.
func (f *field) fill(s *solid) {
	slices.Sort(f.crossings)
	for i := len(f.crossings) - 1; i >= 0; i-- {
		top := f.crossings[i]
		low := s.base
		if i > 0 && f.crossings[i-1].column() == top.column() {
			i--
			low = f.crossings[i].y()
		}
		if low != nothing && low < top.y() {
			f.add(top.column(), span{low: low, high: top.y(), ground: nothing, centre: nothing})
		}
	}
}

// addTriangle adds a span to each column that a triangle passes through. A voxel has its low sides
// and not its high ones, so a floor that ends on a line does not reach past it, and a wall that
// stands on a line is in exactly one row.
func (b *baker) addTriangle(t *Triangle) {
	normal := geom.Normal(t.Corners[:])
	if normal == (geom.Vec{}) && t.solid == nil {
		return
	}
	walkable := b.isWalkable(normal) && !t.ceiling
	s := newSweep(b.snap(t.Corners[0]), b.snap(t.Corners[1]), b.snap(t.Corners[2]))
	flat := s[0].Y == s[1].Y && s[1].Y == s[2].Y
	var rise int32
	if walkable && !flat { // a small bevel gains no more than its height
		perVoxel := b.millimetres(b.Voxel) * max(math.Abs(normal.X), math.Abs(normal.Z)) / math.Abs(normal.Y)
		rise = 2 + round(min(perVoxel, max(s[0].Y, s[1].Y, s[2].Y)-min(s[0].Y, s[1].Y, s[2].Y)))
	}
	f := &b.field
	firstZ, endZ := voxelRange(s[0].Z, s[2].Z, b.z0, b.width)
	for z := firstZ; z < endZ; z++ {
		var room [5]geom.Vec
		row := s.between(room[:0], float64(z), float64(z+1))
		left, right := extentX(row)
		firstX, endX := voxelRange(left, right, b.x0, b.width)
		if firstX >= endX {
			continue
		}
		if !flat {
			f.measure(row, firstX, endX)
		}
		// The axes of the columns from a.X up to but not including c.X pass through the triangle.
		var a, c geom.Vec
		if axis := float64(z) + 0.5; (walkable || t.solid != nil) && s[0].Z <= axis && axis < s[2].Z {
			if a, c = s.long(axis), s.short(axis); a.X > c.X {
				a, c = c, a
			}
		}
		start := (z - b.z0) * b.width
		if flat && walkable && t.solid == nil {
			from, to := axisRange(a.X, c.X, firstX, endX)
			y, area := int32(s[0].Y), uint8(t.Area)
			past := span{low: y, high: y, ground: y, centre: nothing, area: area, centreArea: area}
			f.addRun(start+(firstX-b.x0), from-firstX, past)
			f.addRun(start+(to-b.x0), endX-to, past)
			past.centre = y
			f.addRun(start+(from-b.x0), to-from, past)
			continue
		}
		slope := (c.Y - a.Y) / (c.X - a.X)
		low, high := int32(s[0].Y), int32(s[0].Y)
		for x := firstX; x < endX; x++ {
			column, centre := start+(x-b.x0), int32(nothing)
			if !flat {
				low, high = round(f.low[x-firstX]), round(f.high[x-firstX])
			}
			if axis := float64(x) + 0.5; a.X <= axis && axis < c.X {
				if centre = low; !flat {
					centre = round(a.Y + float64(slope*(axis-a.X)))
				}
				if t.solid != nil {
					f.crossings = append(f.crossings, newCrossing(column, centre))
				}
			}
			next := span{low: low, high: high, ground: nothing, centre: nothing}
			if walkable {
				next.ground, next.rise, next.area = high, rise, uint8(t.Area)
				next.centre, next.centreArea = centre, uint8(t.Area)
			}
			f.add(column, next)
		}
	}
}

func round(v float64) int32 { return int32(math.RoundToEven(v)) }

// voxelRange returns the voxels, of count from first on, that an interval is in. It is never in none
// for want of length.
func voxelRange(from, to float64, first, count int32) (start, end int32) {
	const rounding = 1e-6
	low := math.Floor(from + rounding)
	high := geom.Clamp(math.Ceil(to-rounding), low+1, math.MaxFloat64)
	within := func(v float64) int32 { return int32(geom.Clamp(v, float64(first), float64(first+count))) }
	return within(low), within(high)
}

// axisRange returns the columns, from first up to end, whose axes are from one X up to another.
func axisRange(from, to float64, first, end int32) (int32, int32) {
	within := func(x float64) int32 { return int32(geom.Clamp(math.Ceil(x-0.5), float64(first), float64(end))) }
	return within(from), within(to)
}

func extentX(corners []geom.Vec) (left, right float64) {
	left, right = corners[0].X, corners[0].X
	for _, p := range corners[1:] {
		if p.X < left {
			left = p.X
		} else if p.X > right {
			right = p.X
		}
	}
	return left, right
}

// measure finds the least and greatest height of a convex outline in each voxel of a row.
func (f *field) measure(outline []geom.Vec, first, end int32) {
	low, high := f.low[:end-first], f.high[:end-first]
	for i := range low {
		low[i], high[i] = math.MaxFloat64, -math.MaxFloat64
	}
	include := func(i int, y float64) {
		if uint(i) < uint(len(low)) {
			if y < low[i] {
				low[i] = y
			}
			if y > high[i] {
				high[i] = y
			}
		}
	}
	const rounding = 2e-6
	from, to := float64(first), float64(end)
	last := outline[len(outline)-1]
	for _, corner := range outline {
		if corner.X >= from-rounding && corner.X <= to+rounding {
			include(min(max(0, int(corner.X-from)), len(low)-1), corner.Y)
		}
		p, q := last, corner
		if last = corner; p.X > q.X {
			p, q = q, p
		}
		if p.X == q.X {
			continue
		}
		slope := (q.Y - p.Y) / (q.X - p.X)
		for x := math.Ceil(geom.Clamp(p.X, from, to+1)); x <= q.X && x <= to; x++ {
			y := p.Y + float64(slope*(x-p.X))
			include(int(x-from)-1, y)
			include(int(x-from), y)
		}
	}
}

// addRun adds one span to each of some columns in a row. It is for level floors, which are most of most levels.
func (f *field) addRun(column, count int32, s span) {
	spans, run := slices.Grow(f.spans, int(count)), f.first[column:column+count]
	for i, first := range run {
		if first == 0 {
			run[i], spans = int32(len(spans)), append(spans, s)
		} else if old := &spans[first]; old.low <= s.low && s.high <= old.high {
			old.merge(&s)
		} else {
			f.spans = spans
			f.add(column+int32(i), s)
			spans = f.spans
		}
	}
	f.spans = spans
}

// add puts a span in its column, merged with those that it touches.
func (f *field) add(column int32, s span) {
	below, at := int32(0), f.first[column]
	for at != 0 && f.spans[at].low <= s.high {
		old := &f.spans[at]
		next := old.next
		if old.high < s.low {
			below = at
		} else {
			s.merge(old)
			old.next, f.free = f.free, at
		}
		at = next
	}
	s.next = at
	if at = f.free; at != 0 {
		f.free, f.spans[at] = f.spans[at].next, s
	} else {
		at, f.spans = int32(len(f.spans)), append(f.spans, s)
	}
	if below == 0 {
		f.first[column] = at
	} else {
		f.spans[below].next = at
	}
}

// merge keeps the higher ground, and at one height the area with the higher number.
func (s *span) merge(t *span) {
	s.low, s.high, s.rise = min(s.low, t.low), max(s.high, t.high), max(s.rise, t.rise)
	if t.ground > s.ground || t.ground == s.ground && t.area > s.area {
		s.ground, s.area = t.ground, t.area
	}
	if t.centre > s.centre || t.centre == s.centre && t.centreArea > s.centreArea {
		s.centre, s.centreArea = t.centre, t.centreArea
	}
}

// A sweep is a triangle with its corners in order of Z. Where a line of constant Z meets an edge depends
// only on that edge's ends, so triangles that share one leave no crack and cover no axis twice.
type sweep [3]geom.Vec

func newSweep(a, b, c geom.Vec) sweep {
	after := func(p, q geom.Vec) bool {
		return p.Z > q.Z || p.Z == q.Z && cmp.Or(cmp.Compare(p.X, q.X), cmp.Compare(p.Y, q.Y)) > 0
	}
	if after(a, b) {
		a, b = b, a
	}
	if after(b, c) {
		b, c = c, b
	}
	if after(a, b) {
		a, b = b, a
	}
	return sweep{a, b, c}
}

// long returns the point at z of the edge from the first corner to the last.
func (s *sweep) long(z float64) geom.Vec { return pointAt(&s[0], &s[2], z) }

// short returns the point at z of the other two edges.
func (s *sweep) short(z float64) geom.Vec {
	if z <= s[1].Z {
		return pointAt(&s[0], &s[1], z)
	}
	return pointAt(&s[1], &s[2], z)
}

func pointAt(p, q *geom.Vec, z float64) geom.Vec {
	if z == q.Z {
		return *q
	}
	return p.Lerp(*q, (z-p.Z)/(q.Z-p.Z))
}

// between appends the outline of the triangle's part from one Z to another, which it must reach.
func (s *sweep) between(dst []geom.Vec, from, to float64) []geom.Vec {
	if from <= s[0].Z && s[2].Z <= to {
		return append(dst, s[0], s[1], s[2])
	}
	from, to = geom.Clamp(from, s[0].Z, s[2].Z), geom.Clamp(to, s[0].Z, s[2].Z)
	dst = append(dst, s.short(from), s.long(from), s.long(to), s.short(to))
	if from < s[1].Z && s[1].Z < to {
		dst = append(dst, s[1])
	}
	return dst
}
