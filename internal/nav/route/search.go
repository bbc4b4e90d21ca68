package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A finder is the search stage. It turns a query into targets, and finds the [Corridor] to each.
type finder struct {
	*costModel
	query   Query
	budget  int          // of vertices that are left to expand
	start   graph.Spot   // on open ground
	wayOut  []graph.Spot // from where the asker stands or lands to start, if that is closed ground
	targets []target
	reach   reachable

	starts, ends []cch.Endpoint
	path         cch.Path // over the graph, from one of starts to one of ends
	astar        astar
	hierarchy    cch.Query
	estimator    estimator
	pieces       []piece
	prefetched   int32
}

// A target is where the search for one goal ends.
type target struct {
	kind   targetKind
	goal   int
	spot   graph.Spot   // on open ground
	wayOut []graph.Spot // from the goal to spot, if a gate blocks the goal's cell
	gap    float64      // from the path's end to the goal
	bound  float64      // no path to it costs less
}

type targetKind uint8

const (
	bySearch   targetKind = iota
	insideGate            // it is in a straight line over blocked cells alone
	nowhere               // the asker cannot move, or no further than a landing
)

// begin lists a query's targets. There is always one.
func (f *finder) begin(q Query) {
	t := f.terrain
	f.query, f.budget = q, cmp.Or(q.Budget, math.MaxInt)
	f.start, f.wayOut, f.targets = q.From, nil, f.targets[:0]
	if q.Jump != nil {
		f.start = q.Jump.To
	}
	switch {
	case q.Jump != nil && t.barsJump(q.From.Pos, q.Jump):
		f.query.Jump = nil
	case t.open(f.start.Cell):
		f.findTargets()
	case f.findTargetsInsideGate():
	default:
		if f.wayOut = t.wayOut(f.start); f.wayOut != nil {
			f.start = f.wayOut[len(f.wayOut)-1]
			f.findTargets()
		}
	}
	if len(f.targets) == 0 {
		f.targets = append(f.targets, target{kind: nowhere})
	}
}

// findTargets lists the goals that can be reached, the most promising first. If there are none,
// it lists the reachable point that is closest to any of them.
func (f *finder) findTargets() {
	t, q, start := f.terrain, &f.query, f.start
	f.reach.from(t, t.island(start))
	fallback := target{gap: math.Inf(1)}
	for i, goal := range q.Goals {
		to := target{goal: i, spot: goal}
		if t.besideGate(goal) {
			if way := t.wayOut(goal); way != nil {
				to.spot, to.wayOut = way[len(way)-1], way
			}
		}
		if !t.open(to.spot.Cell) || !f.reach.has[t.island(to.spot)] {
			if q.Within == 0 && len(f.targets) > 0 {
				continue
			}
			to.spot, to.wayOut = f.reach.closest(t, goal.Pos), nil
			if to.gap = max(to.spot.Pos.Dist(goal.Pos), math.SmallestNonzeroFloat64); to.gap > q.Within {
				if to.gap < fallback.gap {
					fallback = to
				}
				continue
			}
		}
		if len(q.Goals) > 1 {
			h := t.heuristic(forward, goal.Pos, f.lowest)
			to.bound = h.at(start.Pos) - float64(h.rate*q.Within)
		}
		f.targets = append(f.targets, to)
	}
	if len(f.targets) == 0 {
		f.targets = append(f.targets, fallback)
	}
	slices.SortStableFunc(f.targets, func(a, b target) int { return cmp.Compare(a.bound, b.bound) })
}

// find sets c to the corridor to a target, and reports whether there is one that costs less than limit.
// If one is needed, it makes do with a corridor that falls short.
func (f *finder) find(c *Corridor, to *target, limit float64, needed bool) bool {
	t, q := f.terrain, &f.query
	c.reset(t.coarseMesh, q.From.Pos, to.goal)
	if q.Jump != nil {
		c.addLink(q.Jump, shareLeft(q.Jump, q.From.Pos))
	}
	switch to.kind {
	case insideGate:
		f.cutInsideGate(to.spot)
		c.addClosed(to.spot.Pos, f.pieces...)
		return true
	case nowhere:
		f.stayPut(c)
		return true
	}

	found, overBudget := f.search(to.spot, limit)
	end, wayIn := to.spot, to.wayOut
	switch {
	case !needed && (overBudget || !found):
		return false
	case overBudget:
		c.Status, end, wayIn = OverBudget, f.pathEnd(), nil
	case !found:
		// The islands promised a way, so it must cost more than a number can hold.
		f.stayPut(c)
		return true
	case to.gap > q.Within:
		c.Status = Partial
	}
	inCell := func(cell graph.CellID) piece { return piece{cell, t.level.CellArea(cell), 1} }
	for i := 1; i < len(f.wayOut); i++ {
		c.addClosed(f.wayOut[i].Pos, inCell(f.wayOut[i-1].Cell))
	}
	f.addPath(c, end)
	for i := len(wayIn) - 2; i >= 0; i-- {
		c.addClosed(wayIn[i].Pos, inCell(wayIn[i].Cell))
	}
	return true
}

// shareLeft returns the share of a link that someone at p has yet to cross.
func shareLeft(link *graph.Arc, p graph.Vec) float64 {
	return geom.Clamp(p.Dist(link.To.Pos)/link.From.Pos.Dist(link.To.Pos), 0, 1)
}

// stayPut ends a corridor where the asker stands or lands, and names the closest goal.
func (f *finder) stayPut(c *Corridor) {
	goals, from := f.query.Goals, f.query.From.Pos
	nearest := slices.MinFunc(goals, func(a, b graph.Spot) int { return cmp.Compare(a.Pos.Dist(from), b.Pos.Dist(from)) })
	if c.Goal = slices.Index(goals, nearest); f.query.Jump != nil {
		from = f.query.Jump.To.Pos
	}
	if from != nearest.Pos {
		c.Status = Partial
	}
}

// search sets f.path to the cheapest path over the graph to end, if one costs less than limit.
// A path with no vertex stands for the straight line.
func (f *finder) search(end graph.Spot, limit float64) (found, overBudget bool) {
	t, start := f.terrain, f.start
	from, to := t.faceOf[start.Cell], t.faceOf[end.Cell]
	f.path = cch.Path{First: none, Steps: f.path.Steps[:0]}
	if from == to {
		h := t.heuristic(forward, end.Pos, f.lowest)
		direct := f.costIn(from, start.Pos, end.Pos)
		if direct <= h.at(start.Pos)*(1+1e-9) {
			return true, false
		}
		found, limit = direct < limit, min(limit, direct)
	}
	f.starts, f.ends = f.appendEndpoints(f.starts[:0], from, start.Pos), f.appendEndpoints(f.ends[:0], to, end.Pos)
	var cost float64
	if f.weights != nil {
		cost = f.hierarchy.Cheapest(&f.path, f.weights.metric, f.starts, f.ends, limit)
	} else {
		f.astar.begin(f.costModel, [2]terminal{{start.Pos, from, f.starts}, {end.Pos, to, f.ends}}, limit)
		cost, overBudget = f.astar.run(&f.path, &f.budget)
	}
	if overBudget && found {
		f.path, overBudget = cch.Path{First: none, Steps: f.path.Steps[:0]}, false
	}
	return found || cost < limit, overBudget
}

// appendEndpoints appends a face's vertices, with their costs from a point of it.
func (f *finder) appendEndpoints(dst []cch.Endpoint, face int32, p graph.Vec) []cch.Endpoint {
	for _, v := range f.terrain.ofFace.Of(face) {
		dst = append(dst, cch.Endpoint{Vertex: v, Cost: f.costIn(face, p, f.terrain.vertices[v].pos)})
	}
	return dst
}

// costIn returns the cost of the straight line between two points of a face.
func (f *finder) costIn(face int32, a, b graph.Vec) float64 {
	from := waypoint{at: a.XZ(), face: face}
	f.estimator.estimate(f.costModel, &from, b.XZ(), nil, false)
	return min(from.mean*a.Dist(b), maxArcCost)
}

// pathEnd returns the spot at which an unfinished path over the graph stops.
func (f *finder) pathEnd() graph.Spot {
	t := f.terrain
	if f.path.First == none {
		return f.start
	}
	if len(f.path.Steps) == 0 {
		return t.spot(t.faceOf[f.start.Cell], t.vertices[f.path.First].pos.XZ())
	}
	last := f.path.Steps[len(f.path.Steps)-1]
	if t.owner[last.Arc] < 0 {
		return t.level.Arcs()[^t.owner[last.Arc]].To
	}
	return t.spot(t.owner[last.Arc], t.vertices[last.To].pos.XZ())
}

// addPath adds f.path to a corridor: its links, and the walks between them.
func (f *finder) addPath(c *Corridor, end graph.Spot) {
	t, steps := f.terrain, f.path.Steps
	f.prefetch()
	from, v, first := f.start, f.path.First, 0
	for i, step := range steps {
		if owner := t.owner[step.Arc]; owner < 0 {
			link := &t.level.Arcs()[^owner]
			c.addOpen(t.portalGraph, from, link.From, v, steps[first:i])
			c.addLink(link, 1)
			from, v, first = link.To, step.To, i+1
		}
	}
	c.addOpen(t.portalGraph, from, end, v, steps[first:])
}
