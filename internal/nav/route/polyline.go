package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Polyline is one walk between links, as smoothing leaves it. Every segment of it is on open ground.
type Polyline struct {
	waypoints []waypoint
	portals   []*side // that the segments cross, among those of segments that were only tried
	// fast says that the walk is a long one on a large level, where time counts for more than
	// the last percent of cost.
	fast bool
}

// A waypoint is a point of a polyline, with the segment that leaves it.
type waypoint struct {
	at geom.Vec2
	// portal is the one that the waypoint is on, or nil. The segment before it ends by crossing that.
	portal *side
	face   int32 // that the segment starts in
	// corner is -1 or 1 if the waypoint is held by the portal's right or left end, and otherwise 0.
	corner int8
	// converged says that no change here has paid, and that neither segment has changed since.
	converged bool
	segment
}

// A segment is a straight stretch of a polyline, with its cost estimated in plan on the cells' planes.
type segment struct {
	first, end   int32 // in Polyline.portals
	length, cost float64
	mean         float64 // cost over length
	estimated    bool    // if not, it has only its portals and its length
	constant     bool    // the rate is the same all along it
	// nearSource says that it was estimated on the exact field, and straight that no bend in it has paid.
	nearSource, straight bool
	// These are how the field changes its cost as its start, middle or end is moved.
	atStart, atMiddle, atEnd geom.Vec2
}

// atWall reports whether a waypoint is held by the corner of a wall.
func (w *waypoint) atWall() bool {
	return w.corner < 0 && w.portal.wallAtA || w.corner > 0 && w.portal.wallAtB
}

// turnsRoundWall reports whether a waypoint is held by a wall that the line between its neighbours would meet or pass beyond.
func (w *waypoint) turnsRoundWall(before, after geom.Vec2) bool {
	return w.atWall() && w.at.Sub(before).Cross(after.Sub(w.at))*float64(w.corner) > 0
}

func costOf(waypoints []waypoint) (cost float64) {
	for i := range waypoints {
		cost += waypoints[i].cost
	}
	return cost
}

// An estimator gives segments the quick costs by which ways are compared. The pricer gives the final ones.
type estimator struct {
	pieces []piece
	cells  []graph.CellID
	fits   []plane
}

// estimate fills in the segment from a waypoint through some portals to b.
func (e *estimator) estimate(m *costModel, from *waypoint, b geom.Vec2, portals []*side) {
	t, a, seg := m.terrain, from.at, &from.segment
	*seg = segment{first: seg.first, end: seg.end, length: a.Dist(b), estimated: true, constant: true}
	switch {
	case m.uniform():
		seg.mean, seg.cost = t.cheapest, t.cheapest*seg.length
		return
	case !m.hasField:
		e.pieces = t.cut(e.pieces[:0], from.face, a, b, portals, false)
		e.sumAreas(t, seg)
		return
	case m.close.reading != atNodesOnly:
		if e.pieces = t.cut(e.pieces[:0], from.face, a, b, portals, true); e.sumNearSources(m, seg, a, b.Sub(a)) {
			return
		}
	default:
		e.pieces = t.cut(e.pieces[:0], from.face, a, b, portals, true)
	}
	e.sumField(m, seg, a.Sub(t.grid.origin), b.Sub(a))
}

// planesOfPieces returns the planes of some pieces' cells, which are valid until the next call.
func (e *estimator) planesOfPieces(m *costModel, pieces []piece) []plane {
	e.cells = resized(e.cells, len(pieces))
	for i := range pieces {
		e.cells[i] = pieces[i].cell
	}
	e.fits = m.planesOf(e.fits, e.cells)
	return e.fits
}

// sumField sums the cost of a segment over e.pieces. It has no branch on the field, which the
// processor could not foresee.
func (e *estimator) sumField(m *costModel, seg *segment, start, way geom.Vec2) {
	var (
		begin, mean, here     float64
		pull, atEnd, atMiddle geom.Vec2
		some, all, tilted     uint64 = 0, math.MaxUint64, 0 // bits: of some rate, of all, of some gradient
	)
	fits := e.planesOfPieces(m, e.pieces)
	for i := range e.pieces {
		p := &e.pieces[i]
		fit, area := &fits[i], m.terrain.areaCosts[p.area]
		share, middle := p.end-begin, (begin+p.end)/2
		begin = p.end
		here = area * float64(fit.rateAt(float32(start.X+float64(way.X*middle)), float32(start.Z+float64(way.Z*middle))))
		mean += float64(here * share)
		some, all = some|math.Float64bits(here), all&math.Float64bits(here)
		tilted |= uint64(fit.high-fit.low) >> 1 // the bounds of a level plane may be rounded apart
		g := geom.Vec2{X: float64(fit.dx), Z: float64(fit.dz)}.Scale(area * share)
		pull, atEnd, atMiddle = pull.Add(g), atEnd.Add(g.Scale(middle)), atMiddle.Add(g.Scale(1-math.Abs(float64(2*float64(middle))-1)))
	}
	if seg.constant = some == all && tilted == 0; seg.constant {
		mean = here
	}
	seg.atStart, seg.atMiddle, seg.atEnd = pull.Sub(atEnd).Scale(seg.length), atMiddle.Scale(seg.length), atEnd.Scale(seg.length)
	seg.mean, seg.cost = mean, mean*seg.length
}

// sumAreas sums the cost of a segment over e.pieces, where there is no field.
func (e *estimator) sumAreas(t *Terrain, seg *segment) {
	costs, begin := t.areaCosts, 0.0
	first := costs[e.pieces[0].area]
	for _, p := range e.pieces {
		seg.mean, begin = seg.mean+float64(costs[p.area]*(p.end-begin)), p.end
		seg.constant = seg.constant && costs[p.area] == first
	}
	if seg.constant {
		seg.mean = first
	}
	seg.cost = seg.mean * seg.length
}
