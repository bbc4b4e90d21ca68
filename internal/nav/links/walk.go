package links

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxWalkSteps bounds one search for a short walk. Past it there is taken to be none.
const maxWalkSteps = 2000

// canWalk reports whether it finds a walk no longer than limit, for the holder of any of some keys. It
// crosses each edge at the point that best suits the goal, so coarse cells do not make a short walk look long.
func canWalk(l *graph.Level, from, goal graph.Spot, limit float64, keys graph.Keys) bool {
	type step struct {
		graph.Spot
		walked, estimate float64
	}
	open := []step{{from, 0, from.Pos.Dist(goal.Pos)}} // the lowest estimate last
	crossed := map[graph.NodeID]bool{}
	for n := 0; n < maxWalkSteps && len(open) > 0; n++ {
		at := open[len(open)-1]
		open = open[:len(open)-1]
		if at.Cell == goal.Cell {
			return at.estimate <= limit
		}
		edges := l.Edges(at.Cell)
		for i, e := range edges {
			across := l.Through(at.Cell, &edges[i], keys)
			if across == graph.NoCell || crossed[e.Node] {
				continue
			}
			p := bestCrossing(e.A, edges[(i+1)%len(edges)].A, at.Pos, goal.Pos)
			next := step{Spot: graph.Spot{Pos: p, Cell: across}, walked: at.walked + at.Pos.Dist(p)}
			if next.estimate = next.walked + p.Dist(goal.Pos); next.estimate > limit {
				continue
			}
			crossed[e.Node] = true
			place := len(open)
			for place > 0 && open[place-1].estimate < next.estimate {
				place--
			}
			open = slices.Insert(open, place, next)
		}
	}
	return false
}

// bestCrossing returns the point of the edge a-b that makes the way from p to q shortest in plan.
func bestCrossing(a, b, p, q graph.Vec) graph.Vec {
	offP, offQ := math.Abs(geom.Turn(a, b, p)), math.Abs(geom.Turn(a, b, q))
	if offP > 0 {
		p = p.Lerp(q, offP/(offP+offQ))
	}
	return a.Lerp(b, p.XZ().Project(a.XZ(), b.XZ()))
}
