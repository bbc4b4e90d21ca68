package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A beam is the rays of the current root that enter one cell. A cell that
// touches the root gets them from everywhere.
type beam struct {
	sector
	cell    graph.CellID
	earlier int32 // the previous beam into the same cell, or -1
}

// expandRoot casts beams over all that the current root sees, breadth first. On a
// grid that order brings the two halves of a beam that a cell's corner split to the
// next cell together, so they merge again and each cell is visited once.
func (w *Walker) expandRoot() {
	w.beams, w.head = w.beams[:0], 0
	w.queueBeam(w.root.Cell, fullCircle)
	for w.head < len(w.beams) {
		b := &w.beams[w.head]
		w.head++
		if w.filter.Links != 0 || len(w.targets.list) > 0 || w.survey != nil {
			w.visit(b.cell, b.sector)
		}
		if b.width == fullCircle.width {
			w.castAround(b.cell)
		} else {
			w.castBeam(b.cell, b.sector)
		}
	}
}

// queueBeam queues rays into a cell. They join a waiting beam that they touch, and
// are dropped if the cell has had them already.
func (w *Walker) queueBeam(cell graph.CellID, rays sector) {
	latest := w.latest[cell]
	if int(latest) >= len(w.beams) || w.beams[latest].cell != cell {
		latest = -1
	}
	for i := latest; i >= 0; i = w.beams[i].earlier {
		old := &w.beams[i].sector
		if old.width == fullCircle.width {
			return
		}
		if rays.width == fullCircle.width {
			continue
		}
		// Both are counted from the old beam's middle, so neither wraps round.
		half := int64(old.width / 2)
		middle := old.lo + angle(half)
		oldLo, oldHi := -half, int64(old.width)-half
		lo := (rays.lo + rays.width/2).from(middle) - int64(rays.width/2)
		hi := lo + int64(rays.width)
		if int(i) >= w.head && lo <= oldHi+angleSlack && hi >= oldLo-angleSlack {
			*old = sectorAbout(middle, min(lo, oldLo), max(hi, oldHi))
			return
		}
		if lo >= oldLo && hi <= oldHi {
			return
		}
	}
	w.latest[cell] = int32(len(w.beams))
	w.beams = append(w.beams, beam{rays, cell, latest})
}

// seamAngle returns the angle of the widest crack between two cells, at a corner
// for which angleOf gave perUnit. Beams overlap by that much where cells may not
// quite meet, or the crack would cast a shadow that widens with distance.
func (w *Walker) seamAngle(perUnit float64) int64 {
	if width := 1.5 * w.tolerance * perUnit; width < quarterTurn/4 {
		return int64(width)
	}
	return quarterTurn / 4
}

// castAround reaches the whole of a cell that touches the root, and starts a beam
// through each of its edges.
func (w *Walker) castAround(cell graph.CellID) {
	r := &w.root
	origin, edges := r.Pos.XZ(), w.level.Edges(cell)
	for i := range edges {
		e := &edges[i]
		distance := r.distance + r.Pos.Dist(w.level.NodePos(e.Node))
		if distance <= w.limit && float32(distance) < w.found.distance[e.Node] {
			w.found.set(e.Node, float32(distance))
		}
		a, b := e.A.XZ().Sub(origin), edges[after(edges, i)].A.XZ().Sub(origin)
		span, facing := b.Sub(a), a.Cross(b)
		touches := facing*facing <= w.tolerance*w.tolerance*span.Dot(span) && within(a, b, w.tolerance)
		switch across := w.across(cell, e); {
		case !touches && r.shadow.Cross(a) < 0 && r.shadow.Cross(b) < 0:
		case across == graph.NoCell:
			w.queueCorner(cell, edges, i, false, a)
			w.queueCorner(cell, edges, i, true, b)
		case touches:
			if w.leadsIntoShadow(a, b) {
				w.queueBeam(across, fullCircle)
			}
		case facing > 0 && within(a, b, w.limit-r.distance):
			w.startBeam(across, a, b)
		}
	}
}

// leadsIntoShadow reports whether the ground across an edge that touches the
// root may be on the side of the root's shadow.
func (w *Walker) leadsIntoShadow(a, b geom.Vec2) bool {
	if b.Dot(b) > a.Dot(a) {
		a, b = b, a
	}
	atCorner := b == geom.Vec2{} && a.Dot(a) > 16*w.tolerance*w.tolerance
	return !atCorner || w.root.shadow.Cross(a) >= 0
}

// startBeam queues the rays through the portal from a to b, as far as they are
// in the root's shadow, into the cell across it.
func (w *Walker) startBeam(across graph.CellID, a, b geom.Vec2) {
	first, perUnitA := angleOf(a)
	last, perUnitB := angleOf(b)
	width := last.from(first)
	if width <= angleEpsilon {
		return
	}
	middle := first + angle(width/2)
	lo, hi := -width/2-w.seamAngle(perUnitA), width/2+1+w.seamAngle(perUnitB)
	if shadow := w.root.shadow; shadow != (geom.Vec2{}) {
		edge, _ := angleOf(shadow)
		centre := (edge + quarterTurn).from(middle)
		lo, hi = max(lo, centre-quarterTurn), min(hi, centre+quarterTurn)
	}
	if lo < hi {
		w.queueBeam(across, sectorAbout(middle, lo, hi))
	}
}

// A vertex is a corner of a cell as the root sees it.
type vertex struct {
	geom.Vec2         // from the root
	turn      int64   // to the left of the beam's middle
	perUnit   float64 // see angleOf
}

// castBeam reaches the nodes in the part of a cell that a beam covers, and passes the beam on
// through the portals by which it leaves.
func (w *Walker) castBeam(cell graph.CellID, rays sector) {
	r, edges := &w.root, w.level.Edges(cell)
	half := int64(rays.width / 2)
	middle := rays.lo + angle(half)
	lo, hi := -half, int64(rays.width)-half

	// corners[i+1] starts edge i. The list wraps round at both ends.
	if len(w.vertices) < len(edges)+3 {
		w.vertices = make([]vertex, 2*len(edges)+3)
	}
	corners := w.vertices[:len(edges)+3]
	for i := range edges {
		p := edges[i].A.XZ().Sub(r.Pos.XZ())
		a, perUnit := angleOf(p)
		corners[i+1] = vertex{p, a.from(middle), perUnit}
	}
	corners[0], corners[len(edges)+1], corners[len(edges)+2] = corners[len(edges)], corners[1], corners[2]

	for i := range edges {
		around := corners[i : i+4 : i+4]
		a, b, e := &around[1], &around[2], &edges[i]
		leaves := b.turn-a.turn > angleEpsilon
		if !leaves && (float64(a.turn-b.turn) > 2*w.tolerance*(a.perUnit+b.perUnit) || w.facesAway(a.Vec2, b.Vec2)) {
			continue
		}
		node := w.level.NodePos(e.Node).Sub(r.Pos)
		distance, known := r.distance+node.Len(), w.found.distance[e.Node]
		if float32(distance) < known {
			if distance <= w.limit && (min(a.turn, b.turn) >= lo && max(a.turn, b.turn) <= hi || rays.contains(node.XZ(), w.tolerance)) {
				w.found.set(e.Node, float32(distance))
			}
		} else if w.dominated(a.Vec2, b.Vec2, node.XZ(), known) {
			continue
		}
		across := w.across(cell, e)
		if across == graph.NoCell {
			if a.turn >= lo-angleSlack && a.turn <= hi+angleSlack {
				w.queueCorner(cell, edges, i, false, a.Vec2)
			}
			if b.turn >= lo-angleSlack && b.turn <= hi+angleSlack {
				w.queueCorner(cell, edges, i, true, b.Vec2)
			}
			continue
		}
		if !leaves || distance > w.limit && !within(a.Vec2, b.Vec2, w.limit-r.distance) {
			continue
		}
		// An edge takes the rays that only just miss it, if no other does.
		first, last := a.turn, b.turn
		if first > lo && w.endsView(&around[0], a) {
			first -= w.seamAngle(a.perUnit)
		}
		if last < hi && w.endsView(b, &around[3]) {
			last += w.seamAngle(b.perUnit)
		}
		if first, last = max(first, lo), min(last, hi); first < last {
			w.queueBeam(across, sectorAbout(middle, first, last))
		}
	}
}

// dominated reports whether an edge's node is known to be nearer, some other way, by
// more than the edge's length. Then so is every point of the edge, and all that
// lies behind it. This way is measured in plan: on a hill, a way that is longer
// in 3D can still be the only one that leads on.
func (w *Walker) dominated(a, b, node geom.Vec2, known float32) bool {
	lead, span := w.root.inPlan+node.Len()-float64(known)-w.tolerance, b.Sub(a)
	return lead > 0 && lead*lead > span.Dot(span)
}

// endsView reports whether the edge from a to b neither passes rays on nor
// stops them: they do not leave by it, or it is a sliver in a seam.
func (w *Walker) endsView(a, b *vertex) bool {
	span := b.Sub(a.Vec2)
	return b.turn-a.turn <= angleEpsilon || span.Dot(span) <= w.tolerance*w.tolerance
}

// facesAway reports whether the root is clearly behind the edge from a to b.
// An edge that it sees edge-on, or a sliver in a seam, can still be in a beam.
func (w *Walker) facesAway(a, b geom.Vec2) bool {
	span, facing := b.Sub(a), a.Cross(b)
	tolerance2, length2 := w.tolerance*w.tolerance, span.Dot(span)
	return facing*math.Abs(facing) < -tolerance2*length2 && length2 > 4*tolerance2
}

// within reports whether the segment from a to b comes within r of the origin.
func within(a, b geom.Vec2, r float64) bool {
	if a.Dot(a) <= r*r || b.Dot(b) <= r*r {
		return true
	}
	span := b.Sub(a)
	if a.Dot(span) >= 0 || b.Dot(span) <= 0 {
		return false
	}
	area := a.Cross(b)
	return area*area <= r*r*span.Dot(span)
}
