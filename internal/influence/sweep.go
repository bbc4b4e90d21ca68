package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// slack is the angle, in radians, by which a point may miss a beam and still be
// lit. It covers rounding, and seams between cells that do not quite meet.
const slack = 1e-3

// A wedge is the directions from lo, turning left, to hi: less than a half
// turn. The zero wedge holds every direction.
type wedge struct{ lo, hi flat }

func (w wedge) holds(p flat) bool { return w.lo.cross(p) >= 0 && p.cross(w.hi) >= 0 }

// widened returns w with slack on both sides.
func (w wedge) widened() wedge {
	return wedge{
		flat{w.lo.x + float64(slack*w.lo.z), w.lo.z - float64(slack*w.lo.x)},
		flat{w.hi.x - float64(slack*w.hi.z), w.hi.z + float64(slack*w.hi.x)},
	}
}

// A beam is the rays of the current root that enter one cell. That of a cell
// which touches the root is the zero wedge.
type beam struct {
	wedge
	cell    graph.CellID
	earlier int32 // the previous beam into the same cell, or -1
}

// sweep lights all that a root sees, breadth first. On a grid that order brings
// the two halves of a beam that a cell's corner split to the next cell together,
// so they merge again and each cell is visited once.
func (w *walker) sweep(r root) {
	w.root, w.beams, w.head = r, w.beams[:0], 0
	w.shine(r.Cell, wedge{})
	for w.head < len(w.beams) {
		b := &w.beams[w.head]
		w.head++
		if b.wedge == (wedge{}) {
			w.surround(b.cell)
		} else {
			w.cast(b.cell, b.wedge)
		}
	}
}

// shine queues rays into a cell, unless it has had them already.
func (w *walker) shine(cell graph.CellID, rays wedge) {
	latest := w.latest[cell]
	if int(latest) >= len(w.beams) || w.beams[latest].cell != cell {
		latest = -1
	}
	for i := latest; i >= 0; i = w.beams[i].earlier {
		old := &w.beams[i].wedge
		if *old == (wedge{}) {
			return
		}
		if rays == (wedge{}) {
			continue
		}
		if int(i) >= w.head && old.merge(rays) {
			return
		}
		if old.holds(rays.lo) && old.holds(rays.hi) {
			return
		}
	}
	w.latest[cell] = int32(len(w.beams))
	w.beams = append(w.beams, beam{rays, cell, latest})
}

// merge widens w to take in other, and reports true, if the two touch.
func (w *wedge) merge(other wedge) bool {
	switch {
	case w.hi == other.lo:
		w.hi = other.hi
	case w.lo == other.hi:
		w.lo = other.lo
	default:
		wide := w.widened()
		if wide.lo.cross(other.hi) < 0 || other.lo.cross(wide.hi) < 0 {
			return false
		}
		if other.lo.cross(w.lo) > 0 {
			w.lo = other.lo
		}
		if w.hi.cross(other.hi) > 0 {
			w.hi = other.hi
		}
	}
	return true
}

// surround lights the whole of a cell that touches the root, and starts a beam
// through each of its edges.
func (w *walker) surround(cell graph.CellID) {
	w.visit(cell, wedge{})
	origin, keep := plan(w.root.Pos), w.root.keep
	edges := w.level.Edges(cell)
	for i := range edges {
		e := &edges[i]
		a, b := plan(e.A).sub(origin), plan(edges[after(edges, i)].A).sub(origin)
		if d := w.root.distance + w.root.Pos.Dist(w.level.NodePos(e.Node)); d <= w.limit && float32(d) < w.found.distance[e.Node] {
			w.found.set(e.Node, float32(d))
		}
		sideA, sideB := keep.cross(a), keep.cross(b)
		switch {
		case sideA < 0 && sideB < 0 && !within(a, b, w.near):
		case !w.open(e.Across):
			w.turn(cell, i, false, a)
			w.turn(cell, i, true, b)
		case within(a, b, w.near):
			if w.leadsIntoShadow(a, b) {
				w.shine(e.Across, wedge{})
			}
		case a.cross(b) > 0 && within(a, b, w.limit-w.root.distance):
			if sideA < 0 {
				a = keep
			}
			if sideB < 0 {
				b = flat{-keep.x, -keep.z}
			}
			if a.cross(b) > 0 {
				w.shine(e.Across, wedge{a, b})
			}
		}
	}
}

// leadsIntoShadow reports whether the ground across an edge that touches the
// root may be on the side that the root keeps.
func (w *walker) leadsIntoShadow(a, b flat) bool {
	if b.dot(b) > a.dot(a) {
		a, b = b, a
	}
	atCorner := b.dot(b) <= w.near*w.near && a.dot(a) > 16*w.near*w.near
	return !atCorner || w.root.keep.cross(a) >= 0
}

// cast lights the part of a cell that a beam covers, and passes the beam on
// through the edges by which it leaves.
func (w *walker) cast(cell graph.CellID, rays wedge) {
	lit := rays.widened()
	if w.ground.Links != 0 || cell == w.probe.Cell {
		w.visit(cell, lit)
	}
	from, origin, left := w.root.Pos, plan(w.root.Pos), w.limit-w.root.distance
	edges, near2 := w.level.Edges(cell), w.near*w.near
	b := plan(edges[0].A).sub(origin)
	for i := range edges {
		a := b
		b = plan(edges[after(edges, i)].A).sub(origin)
		e, span, facing := &edges[i], b.sub(a), a.cross(b)
		open, length2 := w.open(e.Across), span.dot(span)
		// An edge seen edge-on is lit, but lets nothing through. One that faces
		// away is the beam's way in, or a wall, unless it is a speck in a seam.
		edgeOn := slack * math.Abs(a.dot(span))
		if facing < -edgeOn && length2 > 4*near2 && (!open || facing*facing > near2*length2) {
			continue
		}
		node := w.level.NodePos(e.Node).Sub(from)
		distance, known := w.root.distance+node.Len(), w.found.distance[e.Node]
		if distance <= w.limit && float32(distance) < known && lit.holds(plan(node)) {
			w.found.set(e.Node, float32(distance))
		}
		// If the node is nearer some other way by more than the edge's length,
		// so is every point of the edge, and all that lies behind it.
		if lead := distance - float64(known); lead > w.near && lead*lead > length2 {
			continue
		}
		if !open {
			if lit.holds(a) {
				w.turn(cell, i, false, a)
			}
			if lit.holds(b) {
				w.turn(cell, i, true, b)
			}
			continue
		}
		if facing <= edgeOn && facing <= slack*math.Abs(b.dot(span)) || rays.lo.cross(b) <= 0 || a.cross(rays.hi) <= 0 || distance > w.limit && !within(a, b, left) {
			continue
		}
		out := rays
		if inside := rays.lo.cross(a); inside > 0 && !w.seam(inside, rays.lo, plan(edges[before(edges, i)].A).sub(origin), a) {
			out.lo = a
		}
		if inside := b.cross(rays.hi); inside > 0 && !w.seam(inside, rays.hi, b, plan(edges[after(edges, after(edges, i))].A).sub(origin)) {
			out.hi = b
		}
		w.shine(e.Across, out)
	}
}

// seam reports whether a beam's side only just misses its cell, as it can where
// two cells do not quite meet. Cutting the beam there would leave a dark crack
// that widens with distance. inside is the cross product of side and the corner
// in question, and a to b is the edge on the outer side of that corner.
func (w *walker) seam(inside float64, side, a, b flat) bool {
	return inside*inside <= 4*w.near*w.near*side.dot(side) && a.cross(b) <= 0
}

// within reports whether the segment from a to b comes within r of the origin.
func within(a, b flat, r float64) bool {
	if a.dot(a) <= r*r || b.dot(b) <= r*r {
		return true
	}
	span := b.sub(a)
	if a.dot(span) >= 0 || b.dot(span) <= 0 {
		return false
	}
	area := a.cross(b)
	return area*area <= r*r*span.dot(span)
}
