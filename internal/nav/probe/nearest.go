package probe

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/erode"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// MaxNarrowCells is the most cells in which Nearest looks for room for a body with a radius.
const MaxNarrowCells = 4096

// Nearest returns the nearest spot on which the body fits, if that is within a distance of a point.
// By a corner, a body with a radius may be kept up to a centimetre further off than it need be.
func (p *Probe) Nearest(to graph.Vec, within float64) (graph.Spot, bool) {
	spot, ok := p.Level.Nearest(to, within, p.Filter)
	if !ok || p.Radius == 0 || p.Fits(spot) {
		return spot, ok
	}
	tried := 0
	return p.Level.NearestOf(to, within, func(c graph.CellID) (graph.Vec, bool) {
		if tried == MaxNarrowCells || !p.Level.Allows(c, p.Filter) {
			return graph.Vec{}, false
		}
		tried++
		at, ok := p.roomIn(c, to.XZ())
		return at.At(p.Level.Height(c, at.X, at.Z)), ok
	})
}

// roomIn returns the point of a cell that is nearest to another in plan, of those where the body fits.
func (p *Probe) roomIn(c graph.CellID, to geom.Vec2) (best geom.Vec2, ok bool) {
	bounds := p.Level.CellBounds(c)
	p.segments, p.outline = p.segments[:0], p.outline[:0]
	for _, w := range p.bodyWalls(c, bounds.Centre().XZ(), float64(bounds.Min.DistXZ(bounds.Max)/2)+p.Radius+p.metres(seam)) {
		p.segments = append(p.segments, erode.Segment{A: w.a, B: w.b})
	}
	for _, e := range p.Level.Edges(c) {
		p.outline = append(p.outline, erode.Corner{At: e.A.XZ()})
	}
	e := &p.eroder
	e.Radius, e.Excess, e.Slack, e.Seam = p.Radius, p.metres(0.01), p.metres(contact/5), p.metres(crack)
	least := math.Inf(1)
	for _, part := range e.Erode(p.outline, p.segments) {
		inside, a := true, part[len(part)-1].At
		for _, corner := range part {
			inside = inside && corner.At.Sub(a).Cross(to.Sub(a)) >= 0
			if q := to.Closest(a, corner.At); q.Dist(to) < least {
				best, least, ok = q, q.Dist(to), true
			}
			a = corner.At
		}
		if inside {
			return to, true
		}
	}
	return best, ok
}
