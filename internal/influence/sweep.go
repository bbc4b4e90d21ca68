package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A beam is the rays of the current root that enter one cell. A cell that
// touches the root gets them from everywhere.
type beam struct {
	wedge
	cell    graph.CellID
	earlier int32 // the previous beam into the same cell, or -1
}

// sweep lights all that a root sees, breadth first. On a grid that order brings
// the two halves of a beam that a cell's corner split to the next cell together,
// so they merge again and each cell is visited once.
func (w *walker) sweep() {
	w.beams, w.head = w.beams[:0], 0
	w.shine(w.root.Cell, everywhere)
	for w.head < len(w.beams) {
		b := &w.beams[w.head]
		w.head++
		if w.ground.Links != 0 || b.cell == w.probe.Cell {
			w.visit(b.cell, b.wedge)
		}
		if b.width == everywhere.width {
			w.surround(b.cell)
		} else {
			w.cast(b.cell, b.wedge)
		}
	}
}

// shine queues rays into a cell. They join a waiting beam that they touch, and
// are dropped if the cell has had them already.
func (w *walker) shine(cell graph.CellID, rays wedge) {
	latest := w.latest[cell]
	if int(latest) >= len(w.beams) || w.beams[latest].cell != cell {
		latest = -1
	}
	for i := latest; i >= 0; i = w.beams[i].earlier {
		old := &w.beams[i].wedge
		if old.width == everywhere.width {
			return
		}
		if rays.width == everywhere.width {
			continue
		}
		// Both are counted from the old beam's middle, so neither wraps round.
		half := int64(old.width / 2)
		middle := old.lo + angle(half)
		oldLo, oldHi := -half, int64(old.width)-half
		lo := (rays.lo + rays.width/2).from(middle) - int64(rays.width/2)
		hi := lo + int64(rays.width)
		if int(i) >= w.head && lo <= oldHi+slack && hi >= oldLo-slack {
			*old = wedgeAbout(middle, min(lo, oldLo), max(hi, oldHi))
			return
		}
		if lo >= oldLo && hi <= oldHi {
			return
		}
	}
	w.latest[cell] = int32(len(w.beams))
	w.beams = append(w.beams, beam{rays, cell, latest})
}

// seam returns the angle of the widest crack between two cells, at a corner
// for which angleOf gave perUnit. Beams overlap by that much where cells may not
// quite meet, or the crack would cast a shadow that widens with distance.
func (w *walker) seam(perUnit float64) int64 {
	if width := 1.5 * w.near * perUnit; width < quarterTurn/4 {
		return int64(width)
	}
	return quarterTurn / 4
}

// surround lights the whole of a cell that touches the root, and starts a beam
// through each of its edges.
func (w *walker) surround(cell graph.CellID) {
	r := &w.root
	origin, edges := plan(r.Pos), w.level.Edges(cell)
	for i := range edges {
		e := &edges[i]
		distance := r.distance + r.Pos.Dist(w.level.NodePos(e.Node))
		if distance <= w.limit && float32(distance) < w.found.distance[e.Node] {
			w.found.set(e.Node, float32(distance))
		}
		a, b := plan(e.A).sub(origin), plan(edges[after(edges, i)].A).sub(origin)
		span, facing := b.sub(a), a.cross(b)
		touches := facing*facing <= w.near*w.near*span.dot(span) && within(a, b, w.near)
		switch {
		case !touches && r.keep.cross(a) < 0 && r.keep.cross(b) < 0:
		case !w.open(e.Across):
			w.turn(cell, edges, i, false, a)
			w.turn(cell, edges, i, true, b)
		case touches:
			if w.leadsIntoShadow(a, b) {
				w.shine(e.Across, everywhere)
			}
		case facing > 0 && within(a, b, w.limit-r.distance):
			w.startBeam(e.Across, a, b)
		}
	}
}

// leadsIntoShadow reports whether the ground across an edge that touches the
// root may be on the side that the root keeps.
func (w *walker) leadsIntoShadow(a, b flat) bool {
	if b.dot(b) > a.dot(a) {
		a, b = b, a
	}
	atCorner := b == flat{} && a.dot(a) > 16*w.near*w.near
	return !atCorner || w.root.keep.cross(a) >= 0
}

// startBeam shines the rays that the root keeps, of those through the edge from
// a to b, into the cell across it.
func (w *walker) startBeam(across graph.CellID, a, b flat) {
	first, perUnitA := angleOf(a)
	last, perUnitB := angleOf(b)
	width := last.from(first)
	if width <= hair {
		return
	}
	middle := first + angle(width/2)
	lo, hi := -width/2-w.seam(perUnitA), width/2+1+w.seam(perUnitB)
	if keep := w.root.keep; keep != (flat{}) {
		edge, _ := angleOf(keep)
		kept := (edge + quarterTurn).from(middle)
		lo, hi = max(lo, kept-quarterTurn), min(hi, kept+quarterTurn)
	}
	if lo < hi {
		w.shine(across, wedgeAbout(middle, lo, hi))
	}
}

// A bearing is a corner of a cell as the root sees it.
type bearing struct {
	flat            // from the root
	turn    int64   // to the left of the beam's middle
	perUnit float64 // see angleOf
}

// cast lights the part of a cell that a beam covers, and passes the beam on
// through the edges by which it leaves.
func (w *walker) cast(cell graph.CellID, rays wedge) {
	r, edges := &w.root, w.level.Edges(cell)
	half := int64(rays.width / 2)
	middle := rays.lo + angle(half)
	lo, hi := -half, int64(rays.width)-half

	// corners[i+1] starts edge i. The list wraps round at both ends.
	if len(w.corners) < len(edges)+3 {
		w.corners = make([]bearing, 2*len(edges)+3)
	}
	corners := w.corners[:len(edges)+3]
	for i := range edges {
		p := flat{edges[i].A.X - r.Pos.X, edges[i].A.Z - r.Pos.Z}
		a, perUnit := angleOf(p)
		corners[i+1] = bearing{p, a.from(middle), perUnit}
	}
	corners[0], corners[len(edges)+1], corners[len(edges)+2] = corners[len(edges)], corners[1], corners[2]

	for i := range edges {
		around := corners[i : i+4 : i+4]
		a, b, e := &around[1], &around[2], &edges[i]
		leaves := b.turn-a.turn > hair
		if !leaves && (float64(a.turn-b.turn) > 2*w.near*(a.perUnit+b.perUnit) || w.facesAway(a.flat, b.flat)) {
			continue
		}
		node := w.level.NodePos(e.Node).Sub(r.Pos)
		distance, known := r.distance+node.Len(), w.found.distance[e.Node]
		if float32(distance) < known {
			if distance <= w.limit && (min(a.turn, b.turn) >= lo && max(a.turn, b.turn) <= hi || rays.lights(plan(node), w.near)) {
				w.found.set(e.Node, float32(distance))
			}
		} else if w.outrun(a.flat, b.flat, plan(node), known) {
			continue
		}
		if !w.open(e.Across) {
			if a.turn >= lo-slack && a.turn <= hi+slack {
				w.turn(cell, edges, i, false, a.flat)
			}
			if b.turn >= lo-slack && b.turn <= hi+slack {
				w.turn(cell, edges, i, true, b.flat)
			}
			continue
		}
		if !leaves || distance > w.limit && !within(a.flat, b.flat, w.limit-r.distance) {
			continue
		}
		// An edge takes the rays that only just miss it, if no other does.
		first, last := a.turn, b.turn
		if first > lo && w.endsView(&around[0], a) {
			first -= w.seam(a.perUnit)
		}
		if last < hi && w.endsView(b, &around[3]) {
			last += w.seam(b.perUnit)
		}
		if first, last = max(first, lo), min(last, hi); first < last {
			w.shine(e.Across, wedgeAbout(middle, first, last))
		}
	}
}

// outrun reports whether an edge's node is known to be nearer, some other way, by
// more than the edge's length. Then so is every point of the edge, and all that
// lies behind it. This way is measured in plan: on a hill, a way that is longer
// in 3D can still be the only one that leads on.
func (w *walker) outrun(a, b, node flat, known float32) bool {
	lead, span := w.root.inPlan+math.Sqrt(node.dot(node))-float64(known)-w.near, b.sub(a)
	return lead > 0 && lead*lead > span.dot(span)
}

// endsView reports whether the edge from a to b neither passes rays on nor
// stops them: they do not leave by it, or it is a speck in a seam.
func (w *walker) endsView(a, b *bearing) bool {
	span := b.sub(a.flat)
	return b.turn-a.turn <= hair || span.dot(span) <= w.near*w.near
}

// facesAway reports whether the root is clearly behind the edge from a to b.
// An edge that it sees edge-on, or a speck in a seam, can still be lit.
func (w *walker) facesAway(a, b flat) bool {
	span, facing := b.sub(a), a.cross(b)
	near2, length2 := w.near*w.near, span.dot(span)
	return facing*math.Abs(facing) < -near2*length2 && length2 > 4*near2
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
