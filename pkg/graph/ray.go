package graph

import (
	"math"
	"slices"
)

// A Crossing is the passage of a ray through one cell.
type Crossing struct {
	Cell CellID
	T    float64 // the share of the way to the target at which the ray leaves the cell, or ends
}

// Ray walks from a spot straight towards a point, in plan, and returns where it ends: under or over
// the point if the way is clear, and otherwise at the first wall or blocked cell. It may graze
// corners and run along walls, and it may start in a blocked cell.
//
// The point's height is ignored, so with several storeys check that the end is on the right one.
func (l *Level) Ray(from Spot, to Vec, b *Blocked) (end Spot, clear bool) {
	_, end, clear = l.cast(nil, false, from, to, b)
	return end, clear
}

// AppendRay is [Level.Ray], and also appends the cells that the ray passes through, in order and
// starting with from's. Other cells that it only touches at a corner may be left out.
func (l *Level) AppendRay(dst []Crossing, from Spot, to Vec, b *Blocked) (out []Crossing, end Spot, clear bool) {
	return l.cast(dst, true, from, to, b)
}

// rayWidth is how far, in metres, a ray may pass from a corner and still count as touching it.
const rayWidth = 1e-5

// A ray is a line in plan.
type ray struct {
	x, z   float64 // its start
	dx, dz float64 // its direction, of length 1
	width  float64
}

// place returns how far p is along the ray and how far to its left.
func (r *ray) place(p *Vec) (along, left float64) {
	x, z := p.X-r.x, p.Z-r.z
	return dot2(r.dx, r.dz, x, z), det(r.dx, r.dz, x, z)
}

// A passage says how far along a ray a cell reaches.
type passage struct {
	cell CellID
	far  float64
	// exit is the edge that the ray leaves by, or nil if it leaves at a corner or misses the cell.
	exit *Edge
}

func (l *Level) cast(dst []Crossing, record bool, from Spot, to Vec, b *Blocked) ([]Crossing, Spot, bool) {
	width := float64(rayWidth * l.metre)
	length := from.Pos.DistXZ(to)
	if !(length > 0 && length < math.Inf(1)) {
		if record {
			dst = append(dst, Crossing{from.Cell, 1})
		}
		return dst, from, length == 0
	}
	r := ray{from.Pos.X, from.Pos.Z, (to.X - from.Pos.X) / length, (to.Z - from.Pos.Z) / length, width}

	// Every step goes strictly further along the ray, so no cell is entered twice.
	entered, at := 0.0, l.pass(&r, from.Cell)
	at.far = max(at.far, 0)
	for at.far < length-width {
		var next passage
		if at.exit != nil {
			if at.exit.Across == NoCell || b.Has(at.exit.Across) {
				break
			}
			next = l.pass(&r, at.exit.Across)
		}
		if !(next.far > at.far) {
			if next = l.roundCorner(&r, at, entered, b); next.cell == NoCell {
				break
			}
		}
		if record {
			dst = append(dst, Crossing{at.cell, at.far / length})
		}
		entered, at = at.far, next
	}

	end, t := Spot{Vec{X: to.X, Y: 0, Z: to.Z}, at.cell}, 1.0
	clear := at.far >= length-width || l.ClosestIn(at.cell, to).Pos.DistXZ(to) <= width
	if clear {
		end.Pos.Y = l.Height(at.cell, to.X, to.Z)
	} else {
		t = at.far / length
		end = l.ClosestIn(at.cell, from.Pos.Lerp(to, t))
	}
	if record {
		dst = append(dst, Crossing{at.cell, t})
	}
	return dst, end, clear
}

// pass finds where the ray leaves a cell.
func (l *Level) pass(r *ray, c CellID) passage {
	edges := l.Edges(c)
	before := &edges[len(edges)-1]
	alongA, leftA := r.place(&before.A)
	for i := range edges {
		alongB, leftB := r.place(&edges[i].A)
		if leftA < -r.width && leftB > r.width {
			return passage{c, crossingAt(alongA, leftA, alongB, leftB), before}
		}
		before, alongA, leftA = &edges[i], alongB, leftB
	}
	far, width := math.Inf(-1), l.widthAt(r, edges)
	for i := range edges {
		if along, touches := r.touch(edges, i, width); touches {
			far = max(far, along)
		}
	}
	return passage{c, far, nil}
}

// crossingAt returns how far along the ray an edge crosses it, given the places of the edge's ends.
func crossingAt(alongA, leftA, alongB, leftB float64) float64 {
	return alongA + float64((alongB-alongA)*(leftA/(leftA-leftB)))
}

// widthAt returns the ray's width in one cell. The two sides of a joined edge need not coincide,
// so a ray can enter a cell and yet just miss it: it is then widened to touch the nearest corner.
func (l *Level) widthAt(r *ray, edges []Edge) float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for i := range edges {
		_, left := r.place(&edges[i].A)
		least, most = min(least, left), max(most, left)
	}
	return r.width + min(max(0, least, -most), float64(3*joinTolerance*l.metre))
}

// touch returns the furthest point along the ray at which it meets edge i.
func (r *ray) touch(edges []Edge, i int, width float64) (along float64, touches bool) {
	end := edgeEnd(edges, i)
	alongA, leftA := r.place(&edges[i].A)
	alongB, leftB := r.place(&end)
	along = math.Inf(-1)
	if (leftA < 0) != (leftB < 0) {
		along = crossingAt(alongA, leftA, alongB, leftB)
	}
	if math.Abs(leftA) <= width {
		along = max(along, alongA)
	}
	if math.Abs(leftB) <= width {
		along = max(along, alongB)
	}
	return along, along > math.Inf(-1)
}

// maxFan is the most cells that a ray looks through at one corner. Past it the ray is stopped.
const maxFan = 1024

// roundCorner finds a cell that takes the ray further than at does. It spreads over the open edges
// that the ray touches beyond entered, so it goes round a corner on whichever side is free.
func (l *Level) roundCorner(r *ray, at passage, entered float64, b *Blocked) passage {
	var room [32]CellID
	fan := append(room[:0], at.cell)
	for next := 0; next < len(fan) && len(fan) < maxFan; next++ {
		edges := l.Edges(fan[next])
		width := l.widthAt(r, edges)
		for i, e := range edges {
			if e.Across == NoCell || b.Has(e.Across) || slices.Contains(fan, e.Across) {
				continue
			}
			if along, touches := r.touch(edges, i, width); !touches || along < entered-width-width {
				continue
			}
			if p := l.pass(r, e.Across); p.far > at.far {
				return p
			}
			fan = append(fan, e.Across)
		}
	}
	return passage{cell: NoCell}
}
