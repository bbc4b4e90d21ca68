package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A finder is the search stage. It turns a query into targets, and finds the corridor to each.
type finder struct {
	*costModel
	query   Query
	budget  int // of vertices that are left to expand
	start   place
	wayOut  []graph.Spot // from where the asker stands or lands to start
	targets []target
	reach   reachable
	hopeful bool // the one goal is taken to be reachable, if it is on open ground

	starts, ends []cch.Endpoint
	path         cch.Path // over the graph, from one of starts to one of ends
	straight     bool     // the path is instead the straight line through ray, which no other can beat
	ray          []*side
	astar        astar
	hierarchy    cch.Query
	estimator    estimator
	sampler      sampler
}

// A target is where the search for one goal ends.
type target struct {
	goal  int
	place         // whose face is none if the asker cannot move, or no further than a landing
	steps bool    // the path steps on from there to the goal, which is too near a wall
	gap   float64 // from the path's end to the goal
	bound float64 // no path to it costs less
}

// begin lists a query's targets. There is always one.
func (f *finder) begin(q Query) {
	t, from := f.terrain, q.From
	f.query, f.budget, f.targets = q, cmp.Or(q.Budget, math.MaxInt), f.targets[:0]
	t.prefetchFacesOf(from.Cell, q.Goals[0].Cell)
	if q.Jump != nil {
		from = q.Jump.To
	}
	if q.Jump != nil && t.barsJump(q.From.Pos, q.Jump) {
		f.query.Jump = nil
	} else if f.stepOut(from) {
		// A search mostly tells whether there is a way sooner than the islands do.
		f.hopeful = len(q.Goals) == 1 && f.close.reading == atNodesOnly
		f.findTargets()
	}
	if len(f.targets) == 0 {
		f.targets = append(f.targets, target{place: place{face: none}})
	}
}

// stepOut sets f.start and f.wayOut for someone at a spot, and reports whether they can get onto the mesh.
func (f *finder) stepOut(from graph.Spot) bool {
	t := f.terrain
	if f.wayOut = append(f.wayOut[:0], from); !t.open(from.Cell) {
		if f.wayOut = t.appendWayOut(f.wayOut[:0], from); len(f.wayOut) == 0 {
			return false
		}
	}
	f.start = t.enter(f.wayOut[len(f.wayOut)-1], startStep, t.allowsArea)
	f.wayOut = append(f.wayOut, f.start.Spot)
	return f.start.face != none
}

// findTargets lists the goals that can be reached, the most promising first. If there are none,
// it lists the reachable point that is closest to any of them.
func (f *finder) findTargets() {
	t, q, start := f.terrain, &f.query, f.start
	f.reach.reset(start.face)
	fallback := target{gap: math.Inf(1)}
	for i, goal := range q.Goals {
		to := target{goal: i, place: place{face: none}, steps: true}
		if t.open(goal.Cell) {
			to.place = t.enter(goal, endStep, t.allowsArea)
		}
		if to.face == none || !f.hopeful && !f.reach.has(t, to.face) {
			if q.Within == 0 && len(f.targets) > 0 {
				continue
			}
			to.place, to.steps = f.reach.closest(t, goal.Pos), false
			if q.Sight != nil && to.Pos.Dist(goal.Pos) <= q.Within && !q.accepts(i, to.Pos) {
				if seeing, ok := f.reach.vantage(t, q, i); ok {
					to.place = seeing
				}
			}
			if to.gap = max(to.Pos.Dist(goal.Pos), math.SmallestNonzeroFloat64); to.gap > q.Within {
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
func (f *finder) find(c *corridor, to *target, limit float64, needed bool) bool {
	t, q := f.terrain, &f.query
	c.reset(to.goal)
	if q.Jump != nil {
		c.addLink(q.Jump, shareLeft(q.Jump, q.From.Pos))
	}
	if to.face == none {
		f.stayPut(c)
		return true
	}

	found, overBudget := f.search(to.place, limit)
	if !found && f.hopeful {
		f.hopeful, f.targets, f.budget = false, f.targets[:0], cmp.Or(q.Budget, math.MaxInt)
		f.findTargets()
		return f.find(c, &f.targets[0], limit, needed)
	}
	end := to.place
	switch {
	case !needed && (overBudget || !found):
		return false
	case overBudget:
		c.status, end = OverBudget, f.pathEnd()
	case !found:
		// The islands promised a way, so it must cost more than a number can hold.
		f.stayPut(c)
		return true
	case to.gap > q.Within:
		c.status = Partial
	}
	for i := 1; i < len(f.wayOut); i++ {
		c.addClosed(t.mesh, f.wayOut[i-1], f.wayOut[i].Pos)
	}
	if f.addPath(c, end); to.steps && !overBudget {
		c.addClosed(t.mesh, end.Spot, q.Goals[to.goal].Pos)
	}
	return true
}

// shareLeft returns the share of a link that someone at p has yet to cross.
func shareLeft(link *graph.Arc, p graph.Vec) float64 {
	return geom.Clamp(p.Dist(link.To.Pos)/link.From.Pos.Dist(link.To.Pos), 0, 1)
}

// stayPut ends a corridor where the asker stands or lands, and names the closest goal.
func (f *finder) stayPut(c *corridor) {
	goals, from := f.query.Goals, f.query.From.Pos
	nearest := slices.MinFunc(goals, func(a, b graph.Spot) int { return cmp.Compare(a.Pos.Dist(from), b.Pos.Dist(from)) })
	if c.goal = slices.Index(goals, nearest); f.query.Jump != nil {
		from = f.query.Jump.To.Pos
	}
	if from != nearest.Pos {
		c.status = Partial
	}
}

// search sets f.path to the cheapest path over the graph to end, if one costs less than limit.
// A path with no vertex stands for the straight line.
func (f *finder) search(end place, limit float64) (found, overBudget bool) {
	t, start := f.terrain, f.start
	from, to := start.face, end.face
	f.path = cch.Path{First: none, Steps: f.path.Steps[:0]}
	if f.straight = f.triesStraight(end) && f.straightIsCheapest(end); f.straight {
		return true, false
	}
	t.prefetchEnds(from, to)
	if from == to {
		direct := f.costIn(from, start.Pos, end.Pos)
		found, limit = direct < limit, min(limit, direct)
	}
	deadEnds := from == to || t.inDeadEnd([2]int32{from, to})
	f.starts, f.ends = f.appendEndpoints(f.starts[:0], start, deadEnds), f.appendEndpoints(f.ends[:0], end, deadEnds)
	f.priceEndpoints([2]place{start, end})
	var cost float64
	if f.metric != nil {
		first, last := cch.Terminal{Key: &t.detail(from).key, Endpoints: f.starts}, cch.Terminal{Key: &t.detail(to).key, Endpoints: f.ends}
		cost = f.hierarchy.Cheapest(&f.path, f.metric, first, last, limit)
	} else {
		f.astar.begin(f.costModel, [2]terminal{{start.Pos, from, f.starts}, {end.Pos, to, f.ends}}, limit)
		cost, overBudget = f.astar.run(&f.path, &f.budget, func() bool { return !f.hopeful || f.reach.has(t, to) })
	}
	if overBudget && found {
		f.path, overBudget = cch.Path{First: none, Steps: f.path.Steps[:0]}, false
	}
	return found || cost < limit, overBudget
}

// straightSpacings is the length past which a straight line is seldom clear.
const straightSpacings = 32

// triesStraight reports whether the straight line to end is worth a look before any search.
func (f *finder) triesStraight(end place) bool {
	if f.start.face == end.face {
		return true
	}
	if !f.start.Pos.XZ().Within(end.Pos.XZ(), straightSpacings*f.terrain.level.Spacing()) {
		return false
	}
	if f.field != nil {
		f.fit([]graph.CellID{f.start.Cell, end.Cell})
	}
	isLowest := func(p *place) bool { return f.rateIn(p.Cell, p.Pos.XZ()) <= rate(f.lowest)*(1+tolerance) }
	return f.close.reading == atNodesOnly && (!f.hasField || isLowest(&f.start) && isLowest(&end))
}

// straightIsCheapest reports whether the straight line to end is clear, and costs the least that any way could.
func (f *finder) straightIsCheapest(end place) (clear bool) {
	t, from := f.terrain, waypoint{at: f.start.Pos.XZ(), face: f.start.face}
	if f.ray = f.ray[:0]; from.face != end.face {
		if f.ray, clear = t.raycastTo(f.ray, from.face, from.at, end.face, end.Pos.XZ()); !clear {
			return false
		}
	}
	f.estimator.estimate(f.costModel, &from, end.Pos.XZ(), f.ray)
	h := t.heuristic(forward, end.Pos, f.lowest)
	return from.mean*f.start.Pos.Dist(end.Pos) <= h.at(f.start.Pos)*(1+1e-6)
}

// appendEndpoints appends the vertices of a place's face. It may leave out those in dead ends.
func (f *finder) appendEndpoints(dst []cch.Endpoint, p place, deadEnds bool) []cch.Endpoint {
	t := f.terrain
	for _, v := range t.verticesOf(p.face) {
		if deadEnds || !t.portals.At(uint32(v)).inDeadEnd {
			dst = append(dst, cch.Endpoint{Vertex: v})
		}
	}
	return dst
}

// endpointSamples are in a spacing, on a large level. That is about as many as an arc has probes.
const endpointSamples = 0.7

// priceEndpoints gives f.starts and f.ends their costs from two places.
func (f *finder) priceEndpoints(places [2]place) {
	t, d, lists := f.terrain, &f.sampler, [2][]cch.Endpoint{f.starts, f.ends}
	if !f.hasField || !t.isLarge() || f.close.reading != atNodesOnly {
		for i, p := range places {
			for k, e := range lists[i] {
				lists[i][k].Cost = f.costIn(p.face, p.Pos, t.vertex(e.Vertex).pos)
			}
		}
		return
	}
	d.reset()
	for i, p := range places {
		from := waypoint{at: p.Pos.XZ(), face: p.face}
		for _, e := range lists[i] {
			to := t.vertex(e.Vertex).pos.XZ()
			from.length = from.at.Dist(to)
			d.place(t, &from, to, nil, 1+int(from.length*t.grid.perUnit*endpointSamples))
		}
	}
	d.readPlanes(f.costModel)
	segments := d.segments
	for i, p := range places {
		for k, e := range lists[i] {
			_, mean := d.means(&segments[0])
			lists[i][k].Cost, segments = min(mean*p.Pos.Dist(t.vertex(e.Vertex).pos), maxArcCost), segments[1:]
		}
	}
}

// costIn returns the cost of the straight line between two points of a face.
func (f *finder) costIn(face int32, a, b graph.Vec) float64 {
	mean := f.terrain.areaCosts[f.terrain.face(face).area]
	if f.hasField {
		from := waypoint{at: a.XZ(), face: face}
		f.estimator.estimate(f.costModel, &from, b.XZ(), nil)
		mean = from.mean
	}
	return min(mean*a.Dist(b), maxArcCost)
}

// pathEnd returns the place at which an unfinished path over the graph stops.
func (f *finder) pathEnd() place {
	t, steps := f.terrain, f.path.Steps
	if f.path.First == none {
		return f.start
	}
	last := cch.Step{Element: f.start.face, To: f.path.First}
	if len(steps) > 0 {
		last = steps[len(steps)-1]
	}
	at := t.vertex(last.To)
	if last.Element == none {
		return place{graph.Spot{Pos: at.pos, Cell: t.cellAt(at.faces[0], at.pos.XZ())}, at.faces[0]}
	}
	return place{t.spot(last.Element, at.pos.XZ()), last.Element}
}

// addPath adds f.path to a corridor: its links, and the walks between them.
func (f *finder) addPath(c *corridor, end place) {
	t, steps := f.terrain, f.path.Steps
	if f.straight {
		c.addStraight(f.start, end, f.ray)
		return
	}
	f.prefetchSteps()
	from, v, before, first := f.start, f.path.First, f.path.First, 0
	for i, step := range steps {
		if step.Element == none {
			k := t.linkBetween(t.vertex(before), t.vertex(step.To))
			c.addOpen(t.portalGraph, from, k.ends[0], v, steps[first:i])
			c.addClosed(t.mesh, k.ends[0].Spot, k.From.Pos)
			c.addLink(&k.Arc, 1)
			c.addClosed(t.mesh, k.To, k.ends[1].Pos)
			from, v, first = k.ends[1], step.To, i+1
		}
		before = step.To
	}
	c.addOpen(t.portalGraph, from, end, v, steps[first:])
}

// linkBetween returns the cheapest link that the rules allow from one vertex to another.
func (t *Terrain) linkBetween(from, to *vertex) (best *link) {
	for _, k := range t.detail(from.faces[0]).links {
		if from.isAt(k.ends[0]) && to.isAt(k.ends[1]) && t.rules.allows(&k.Arc) && (best == nil || k.cost() < best.cost()) {
			best = k
		}
	}
	return best
}
