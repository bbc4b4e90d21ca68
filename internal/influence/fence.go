package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A fence is a stretch of the outline of the excluded areas. Influence that
// travels straight, and not over the mesh, stops at one.
type fence struct{ a, b graph.Vec }

// findFences lists the fences within reach of a point.
func (p *Propagator) findFences(at graph.Vec, reach float64) {
	p.fences = p.fences[:0]
	if len(p.walker.ground.Exclude) == 0 {
		return
	}
	room := graph.Vec{X: reach, Y: reach + p.level.DefaultReach().Vertical, Z: reach}
	p.cells = p.level.AppendCellsIn(p.cells[:0], graph.Box{Min: at.Sub(room), Max: at.Add(room)})
	for _, c := range p.cells {
		if !p.excludes(c) {
			continue
		}
		edges := p.level.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell || !p.excludes(e.Across) {
				p.fences = append(p.fences, fence{e.A, edges[after(edges, i)].A})
			}
		}
	}
}

func (p *Propagator) excludes(c graph.CellID) bool {
	return p.walker.excluded.has(p.level.CellArea(c))
}

// fencedOff reports whether a node is inside the excluded areas, or the line to
// it passes into them within a person's height of their ground.
func (p *Propagator) fencedOff(from graph.Vec, n graph.NodeID) bool {
	if len(p.walker.ground.Exclude) == 0 {
		return false
	}
	if cells := p.level.NodeCells(n); p.excludes(cells[0]) && (cells[1] == graph.NoCell || p.excludes(cells[1])) {
		return true
	}
	to := p.level.NodePos(n)
	line := plan(to).sub(plan(from))
	for _, f := range p.fences {
		a, b := plan(f.a).sub(plan(from)), plan(f.b).sub(plan(from))
		// The excluded side is on a fence's left, so going in, a is on the line's.
		sideA, sideB := line.cross(a), line.cross(b)
		if sideA < 0 || sideB > 0 || sideA == sideB {
			continue
		}
		t := a.cross(b) / (sideB - sideA)
		if t < -1e-9 || t > 1-1e-9 {
			continue
		}
		above := from.Lerp(to, t).Y - f.a.Lerp(f.b, sideA/(sideA-sideB)).Y
		if math.Abs(above) <= 2*p.level.Metre() {
			return true
		}
	}
	return false
}
