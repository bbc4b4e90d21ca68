package build

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Volume closes or removes the ground that is inside a prism.
type Volume struct {
	*geom.Prism
	// Keys are those that open the ground which it closes. With none, it removes the ground.
	Keys uint64
}

// A Piece is a convex part of a cell.
type Piece struct {
	Corners []Vertex
	Closed  uint64 // 0 if it is open, and otherwise the keys that open it
}

// A Vertex is a corner of a piece, and names the line that the side from it lies on: the index of
// one of the cell's edges, or a negative number for a cut. Only pieces on one line can be neighbours.
type Vertex struct {
	Pos  geom.Vec
	Line int32
}

// Carve divides a cell along the outlines of some volumes. Those that remove ground must come first.
// It is false if none reaches into the cell.
func Carve(metre float64, cell []Vertex, surface *geom.Surface, volumes []Volume) ([]Piece, bool) {
	c := carver{slack: WeldTolerance * metre, surface: surface}
	c.carve(Piece{Corners: cell}, volumes)
	return c.pieces, c.reached
}

// A carver builds a binary space partition of one cell.
type carver struct {
	slack   float64 // a cut this close to a corner passes through it
	surface *geom.Surface
	cuts    int32
	reached bool
	pieces  []Piece
}

func (c *carver) carve(p Piece, volumes []Volume) {
	bounds := planBounds(p.Corners)
	if len(volumes) > 8 {
		volumes = slices.DeleteFunc(slices.Clone(volumes), func(v Volume) bool { return !v.Bounds.Overlaps(bounds) })
	}
	for i, v := range volumes {
		if p.Closed != 0 && p.Closed&^v.Keys == 0 || !v.Bounds.Overlaps(bounds) {
			continue
		}
		inside, outside := c.clip(p.Corners, v.Prism)
		if inside == nil {
			continue
		}
		c.reached = true
		for _, corners := range outside {
			c.carve(Piece{corners, p.Closed}, volumes[i+1:])
		}
		if v.Keys == 0 {
			return
		}
		if p.Closed == 0 {
			p.Closed = v.Keys
		}
		p = Piece{inside, p.Closed & v.Keys}
	}
	c.pieces = append(c.pieces, p)
}

func planBounds(corners []Vertex) geom.Box {
	b := geom.EmptyBox
	for i := range corners {
		b.Include(corners[i].Pos)
	}
	return b.Grown(0, math.Inf(1))
}

// clip returns the part of an outline whose ground is in a prism, or nil, and the rest.
func (c *carver) clip(corners []Vertex, prism *geom.Prism) (inside []Vertex, outside [][]Vertex) {
	cuts := c.cuts
	if inside, outside = c.clipToSides(corners, prism.Sides, nil); inside != nil {
		inside, outside = c.clipToHeights(inside, prism.Bounds.Min.Y, prism.Bounds.Max.Y, outside)
	}
	if inside == nil {
		c.cuts = cuts // so that a volume which misses leaves no trace
	}
	return inside, outside
}

// clipToSides cuts first along the side that takes most away, which leaves few and broad pieces.
func (c *carver) clipToSides(inside []Vertex, sides []geom.HalfPlane, outside [][]Vertex) ([]Vertex, [][]Vertex) {
	for range len(sides) + 1 {
		deepest, depth := -1, c.slack
		for i := range sides {
			least, most := math.Inf(1), math.Inf(-1)
			for k := range inside {
				out := sides[i].Outside(inside[k].Pos)
				least, most = min(least, out), max(most, out)
			}
			if most > c.slack && least >= -c.slack {
				return nil, nil
			}
			if most > depth {
				deepest, depth = i, most
			}
		}
		if deepest < 0 {
			break
		}
		var rest []Vertex
		inside, rest = c.split(inside, &sides[deepest])
		outside = append(outside, rest)
	}
	return inside, outside
}

// clipToHeights keeps the ground between two heights. Where a slope passes one, it is cut along the
// contour of the plane that fits it best.
func (c *carver) clipToHeights(inside []Vertex, low, high float64, outside [][]Vertex) ([]Vertex, [][]Vertex) {
	var room [12]geom.Vec
	ground, middle := room[:0], geom.Vec{}
	for _, v := range inside {
		p := v.Pos.XZ().At(c.surface.Height(v.Pos.X, v.Pos.Z))
		ground, middle = append(ground, p), middle.Add(p.Scale(1/float64(len(inside))))
	}
	b := geom.BoxOf(ground...)
	if b.Max.Y < low || b.Min.Y > high {
		return nil, nil
	}
	n := geom.Normal(ground)
	uphill := n.XZ().Scale(-1 / n.Y)
	slope := uphill.Len()
	if !(slope > 1e-6 && slope < math.Inf(1)) {
		return inside, outside
	}
	uphill = uphill.Scale(1 / slope)
	var contours []geom.HalfPlane
	if b.Max.Y > high {
		contours = append(contours, geom.HalfPlane{Normal: uphill, Offset: uphill.Dot(middle.XZ()) + (high-middle.Y)/slope})
	}
	if b.Min.Y < low {
		contours = append(contours, geom.HalfPlane{Normal: uphill.Scale(-1), Offset: (middle.Y-low)/slope - uphill.Dot(middle.XZ())})
	}
	return c.clipToSides(inside, contours, outside)
}

// split divides an outline that has corners well on both sides of a line. The parts share only the cut.
func (c *carver) split(corners []Vertex, line *geom.HalfPlane) (inside, outside []Vertex) {
	n := len(corners)
	out := func(i int) float64 { return line.Outside(corners[i%n].Pos) }
	lowest, highest := 0, 0
	for i := range corners {
		if out(i) < out(lowest) {
			lowest = i
		}
		if out(i) > out(highest) {
			highest = i
		}
	}
	if highest < lowest {
		highest += n
	}
	// A crossing is where the outline passes the line, between the corners before and after.
	type crossing struct {
		Vertex
		before, after int
	}
	cross := func(i int, sign float64) crossing {
		for sign*out(i+1) < 0 {
			i++
		}
		a, b, offA, offB := corners[i%n], corners[(i+1)%n], math.Abs(out(i)), math.Abs(out(i+1))
		switch {
		case offA <= c.slack && offA < offB:
			return crossing{a, i - 1, i + 1}
		case offB <= c.slack:
			return crossing{b, i, i + 2}
		}
		return crossing{Vertex{a.Pos.Lerp(b.Pos, offA/(offA+offB)), a.Line}, i, i + 1}
	}
	leave, enter := cross(lowest, 1), cross(highest, -1)
	c.cuts++
	part := func(from, to crossing, turns int) []Vertex {
		last := to.before + turns*n
		part := append(make([]Vertex, 0, last-from.after+3), from.Vertex)
		for i := from.after; i <= last; i++ {
			part = append(part, corners[i%n])
		}
		return append(part, Vertex{to.Pos, -c.cuts})
	}
	return part(enter, leave, 1), part(leave, enter, 0)
}
