package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Raycast walks over the mesh along a straight line in plan, a cell at a time, until it reaches
// its target or meets a wall or a solid that its keys do not open. It may graze corners and run along
// walls, and it may start in a closed cell. Cells that it only touches at a corner may be left out.
//
// It allocates nothing, and can be kept and taken up again later.
type Raycast struct {
	level   *Level
	filter  Filter
	ray     ray
	from    Vec
	to      Vec
	length  float64 // in plan
	entered float64 // how far along the ray the present cell begins
	at      passage
}

// Ray runs a [Raycast] to its end.
func (l *Level) Ray(from Spot, to Vec, keys Keys) (end Spot, clear bool) {
	var r Raycast
	for r.Start(l, from, to, keys); r.Next(); {
	}
	return r.End()
}

// Start begins a raycast towards a target, in from's cell. The target's height is ignored, so with
// several storeys check that the end is on the right one.
func (r *Raycast) Start(l *Level, from Spot, to Vec, keys Keys) {
	length := from.Pos.DistXZ(to)
	if !(length > 0 && length < math.Inf(1)) {
		// With no direction it stays where it is, which is clear only if that is the target.
		*r = Raycast{level: l, from: from.Pos, length: length, at: passage{cell: from.Cell, far: math.Inf(1)}}
		return
	}
	r.StartHeading(l, from, Vec{X: (to.X - from.Pos.X) / length, Z: (to.Z - from.Pos.Z) / length}, keys)
	r.to, r.length = to, length
}

// StartHeading begins a raycast that goes on until it is stopped. The heading has length 1 in plan.
func (r *Raycast) StartHeading(l *Level, from Spot, heading Vec, keys Keys) {
	r.level, r.filter, r.from, r.length, r.entered = l, Filter{Keys: keys}, from.Pos, math.Inf(1), 0
	r.ray.start, r.ray.heading, r.ray.width = from.Pos.XZ(), heading.XZ(), float64(rayWidth*l.metre) // a whole ray would be copied through memory
	if r.at = l.pass(&r.ray, from.Cell); r.at.far < 0 {
		r.at.far = 0
	}
}

// Exclude makes the edges of some areas stop a raycast that has been started. Nil stands for none.
func (r *Raycast) Exclude(areas *AreaSet) { r.filter.Exclude = areas }

// Cell returns the cell that the raycast is in.
func (r *Raycast) Cell() CellID { return r.at.cell }

// Distance returns how far from the start, in plan, the line leaves the present cell.
// In the target's cell that may be past the target.
func (r *Raycast) Distance() float64 { return r.at.far }

// Exit returns the edge by which the line leaves the present cell, or nil if it leaves at a corner.
func (r *Raycast) Exit() *Edge { return r.at.exit }

// ExitDirection returns the way that [Raycast.Exit] runs, to slide along it or bounce off it.
// At a corner it is zero.
func (r *Raycast) ExitDirection() Vec {
	edges := r.level.Edges(r.at.cell)
	for i := range edges {
		if &edges[i] == r.at.exit {
			return edgeEnd(edges, i).Sub(edges[i].A)
		}
	}
	return Vec{}
}

// Next moves into the next cell, and reports whether there is one. Every step goes strictly
// further along the line, so no cell is entered twice.
func (r *Raycast) Next() bool {
	if !(r.at.far < r.length-r.ray.width) {
		return false
	}
	var next passage
	if exit := r.at.exit; exit != nil {
		across := exit.Across
		if across == NoCell || r.filter.Exclude != nil {
			if across = r.level.Enter(r.at.cell, exit, r.filter); across == NoCell {
				return false
			}
		}
		next = r.level.pass(&r.ray, across)
	}
	if !(next.far > r.at.far) {
		if next = r.level.roundCorner(&r.ray, r.at, r.entered, r.filter); next.cell == NoCell {
			return false
		}
	}
	r.entered, r.at = r.at.far, next
	return true
}

// End returns where the raycast has ended, once Next is false: under or over the target if the
// way is clear, and otherwise at what stopped it.
func (r *Raycast) End() (end Spot, clear bool) {
	l, c, to := r.level, r.at.cell, r.to
	switch {
	case r.ray.width == 0:
		return Spot{r.from, c}, r.length == 0
	case math.IsInf(r.length, 1):
		return l.ClosestIn(c, r.from.Add(r.ray.heading.At(0).Scale(r.at.far))), false
	case r.at.far >= r.length-r.ray.width || l.ClosestIn(c, to).Pos.DistXZ(to) <= r.ray.width:
		return Spot{to.XZ().At(l.Height(c, to.X, to.Z)), c}, true
	}
	return l.ClosestIn(c, r.from.Lerp(to, r.at.far/r.length)), false
}

// rayWidth is how far, in metres, a ray may pass from a corner and still count as touching it.
const rayWidth = 1e-5

// A ray is a line in plan.
type ray struct {
	start   geom.Vec2
	heading geom.Vec2 // of length 1
	width   float64
}

// place returns how far p is along the ray and how far to its left.
func (r *ray) place(p *Vec) (along, left float64) {
	offset := geom.Vec2{X: p.X - r.start.X, Z: p.Z - r.start.Z}
	return r.heading.Dot(offset), r.heading.Cross(offset)
}

// A passage says how far along a ray a cell reaches.
type passage struct {
	cell CellID
	far  float64
	// exit is the edge that the ray leaves by, or nil if it leaves at a corner or misses the cell.
	exit *Edge
}

// pass finds where the ray leaves a cell.
func (l *Level) pass(r *ray, c CellID) passage {
	edges := l.Edges(c)
	before := &edges[len(edges)-1]
	start, heading, width := r.start, r.heading, r.width // in registers
	a := before.A.XZ().Sub(start)
	leftA := heading.Cross(a)
	for i := range edges {
		b := edges[i].A.XZ().Sub(start)
		leftB := heading.Cross(b)
		if leftA < -width && leftB > width {
			return passage{c, crossingAt(heading.Dot(a), leftA, heading.Dot(b), leftB), before}
		}
		before, a, leftA = &edges[i], b, leftB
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
func (l *Level) roundCorner(r *ray, at passage, entered float64, f Filter) passage {
	var room [32]CellID
	fan := append(room[:0], at.cell)
	for next := 0; next < len(fan) && len(fan) < maxFan; next++ {
		edges := l.Edges(fan[next])
		width := l.widthAt(r, edges)
		for i, e := range edges {
			if e.Across = l.Enter(fan[next], &edges[i], f); e.Across == NoCell || slices.Contains(fan, e.Across) {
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

// Through returns the cell across one of c's edges if it is open or the keys open it, and otherwise NoCell.
func (l *Level) Through(c CellID, e *Edge, keys Keys) CellID {
	if e.Across != NoCell || keys == 0 {
		return e.Across
	}
	if beyond := l.Beyond(c, e); beyond != NoCell && keys.open(l.Closed(beyond)) {
		return beyond
	}
	return NoCell
}
