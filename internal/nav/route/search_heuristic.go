package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A heuristic never overstates the cost between any place and one end of a path.
type heuristic struct {
	end  graph.Vec
	rate float64 // the least that a unit of walking costs
	// ceiling is the least cost between that end and the far side of a link that is cheaper than
	// walking. Any place may be next to one.
	ceiling float64
}

// heuristic returns the heuristic for the cost to a goal, for forward, or from a start, for backward.
func (t *Terrain) heuristic(direction int, end graph.Vec, lowest float64) heuristic {
	h := heuristic{end, t.cheapest * rate(min(lowest, maxAvoid)), math.Inf(1)}
	if t.rules.Links != 0 && t.tree.HasLinks() {
		h.rate = min(h.rate, shortLinkRate)
	}
	for _, k := range t.shortLinks {
		// A link that costs its length is no short cut, though rounding may make it seem one.
		if k.rate >= h.rate*(1-1e-3) {
			break
		}
		if t.rules.allows(&k.Arc) {
			h.ceiling = min(h.ceiling, k.Cost+float64(h.rate*k.ends[1-direction].Pos.Dist(end)))
		}
	}
	return h
}

func (h *heuristic) at(p graph.Vec) float64 { return geom.Clamp(h.rate*p.Dist(h.end), 0, h.ceiling) }

// A halfHeuristic is half of a heuristic, in the form that a search's vertices have.
type halfHeuristic struct {
	end           point
	rate, ceiling float32
}

func (h *halfHeuristic) at(p point) float32 {
	if cost := float32(h.rate * p.dist(h.end)); cost < h.ceiling {
		return cost
	}
	return h.ceiling
}

// MayPass reports whether a path from a start to any of some goals could pass through a box, in plan,
// for no more than a cost. No value of its field is below lowest.
func (t *Terrain) MayPass(b graph.Box, start graph.Vec, goals []graph.Spot, lowest, cost float64) bool {
	least := func(direction int, end graph.Vec) float64 {
		h := t.heuristic(direction, end, lowest)
		return h.at(graph.Vec{X: geom.Clamp(end.X, b.Min.X, b.Max.X), Y: end.Y, Z: geom.Clamp(end.Z, b.Min.Z, b.Max.Z)})
	}
	cost = float64(cost*(1+1e-6)) - least(backward, start)
	return slices.ContainsFunc(goals, func(goal graph.Spot) bool { return least(forward, goal.Pos) <= cost })
}
