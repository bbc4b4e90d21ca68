// Package probe answers the small questions about a level's ground: the nearest point, a ray, a
// slide and random points. Results depend on the ground alone, not on its history.
package probe

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/erode"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Lengths, in metres.
const (
	contact = 1e-4  // what is this close touches
	crack   = 0.015 // a shorter wall is a flaw where polygons meet; no solid is so thin
	seam    = 0.03  // the most that the two sides of a joined edge are apart
)

// A Probe is a body on a level. Set its fields and call it. It reuses its memory, so keep one per goroutine.
type Probe struct {
	Level  *graph.Level
	Filter graph.Filter
	// Radius is how far the body keeps from walls, solids and excluded areas, beyond the level's own margin.
	Radius float64

	cells    []graph.CellID
	walls    []wall
	segments []erode.Segment
	outline  erode.Polygon
	eroder   erode.Eroder
}

// A wall is an edge that the body cannot cross. Its cell is on the left.
type wall struct {
	a, b geom.Vec2
	cell graph.CellID
}

// along returns the wall's direction, of length 1.
func (w *wall) along() geom.Vec2 { return w.b.Sub(w.a).Unit() }

// metres returns a length in the level's unit.
func (p *Probe) metres(length float64) float64 { return float64(length * p.Level.Metre()) }

// wallsNear returns the walls within reach of a point in plan, found by spreading from a cell over
// the edges that are within reach too, and so on its own storey. They are valid until the next call.
func (p *Probe) wallsNear(from graph.CellID, at geom.Vec2, reach float64) []wall {
	p.cells, p.walls = append(p.cells[:0], from), p.walls[:0]
	for next := 0; next < len(p.cells); next++ {
		c := p.cells[next]
		edges := p.Level.Edges(c)
		e := &edges[len(edges)-1]
		for i := range edges {
			if a, b := e.A.XZ(), edges[i].A.XZ(); a != b && at.Within(at.Closest(a, b), reach) {
				if across := p.Level.Enter(c, e, p.Filter); across == graph.NoCell {
					p.walls = append(p.walls, wall{a, b, c})
				} else if !slices.Contains(p.cells, across) {
					p.cells = append(p.cells, across)
				}
			}
			e = &edges[i]
		}
	}
	return p.walls
}

// bodyWalls is wallsNear without the cracks, which a body does not notice.
func (p *Probe) bodyWalls(from graph.CellID, at geom.Vec2, reach float64) []wall {
	return slices.DeleteFunc(p.wallsNear(from, at, reach), func(w wall) bool { return w.a.Within(w.b, p.metres(crack)) })
}

// Fits reports whether the body may stand on a spot.
func (p *Probe) Fits(s graph.Spot) bool {
	return p.Level.Allows(s.Cell, p.Filter) && (p.Radius == 0 || len(p.bodyWalls(s.Cell, s.Pos.XZ(), p.Radius-p.metres(contact))) == 0)
}

// SameStorey reports whether a point belongs to the ground of a spot that is right under or over it.
func (p *Probe) SameStorey(s graph.Spot, point graph.Vec, reach graph.Reach) bool {
	if rise := point.Y - s.Pos.Y; max(rise, -rise) <= p.metres(seam) {
		return true
	}
	own, ok := p.Level.SnapWith(point, reach, graph.MasterKey)
	rise := own.Pos.Y - s.Pos.Y
	// Over a slope, a point snaps a little uphill.
	return ok && max(rise, -rise) <= p.Level.Climb()+own.Pos.DistXZ(s.Pos)
}
