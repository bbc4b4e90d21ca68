package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Propagator computes agent maps and walking distances on one level. It
// reuses its memory, about 10 bytes a node, and once warm allocates nothing.
// Keep one per goroutine; they can share a Level.
type Propagator struct {
	level   *graph.Level
	walker  walker
	reached Reached

	nodes  []graph.NodeID
	cells  []graph.CellID
	fences []fence
}

// NewPropagator returns a Propagator for a level.
func NewPropagator(l *graph.Level) *Propagator {
	return &Propagator{level: l, walker: newWalker(l)}
}

// Level returns the level that p works on.
func (p *Propagator) Level() *graph.Level { return p.level }

// AppendMap appends the Map of an emission, which must have passed Check, at an
// anchor that its Anchor method gave. shut may be nil. The result depends on
// nothing but the level and the arguments.
func (p *Propagator) AppendMap(dst []byte, e *Emission, anchor Stand, shut *graph.Blocked) []byte {
	if from, ok := p.origin(e, anchor); ok {
		p.spread(e, from, anchor, shut)
	} else {
		p.walker.found.drain(&p.reached)
	}
	return appendMap(dst, &p.reached, e)
}

// origin returns the point that a map spreads from. Its Cell is NoCell for a
// radial source that is not at a node.
func (p *Propagator) origin(e *Emission, anchor Stand) (graph.Spot, bool) {
	switch {
	case e.Spread == Radial && (e.Exact || anchor.Node == graph.NoNode):
		return graph.Spot{Pos: anchor.Vec(), Cell: graph.NoCell}, true
	case int64(anchor.Node) >= int64(p.level.NumNodes()):
		return graph.Spot{}, false
	case e.Exact:
		return p.level.Snap(anchor.Vec(), e.Reach)
	}
	return graph.Spot{Pos: p.level.NodePos(anchor.Node), Cell: p.level.NodeCells(anchor.Node)[0]}, true
}

// spread sets p.reached to the nodes in range and their distances.
func (p *Propagator) spread(e *Emission, from graph.Spot, anchor Stand, shut *graph.Blocked) {
	w := &p.walker
	w.begin(Ground{Shut: shut, Links: e.Links, Exclude: e.Exclude}, e.Range)
	// Without geometry, what is seen is what a walk reaches without turning.
	hasRays := p.level.HasGeometry() && e.Spread != Walk
	if e.Spread != Radial && (e.Spread != Sight || !hasRays) {
		w.straight = e.Spread == Sight
		w.run(from)
	}
	all := Cone{cosine: -1}
	if e.Cone != 0 {
		all = NewCone(from.Pos, anchor.Degrees(), e.Cone)
	}
	if (e.Spread == Radial || hasRays) && !p.standsExcluded(anchor, from, e) {
		p.spreadStraight(e, from.Pos, &all, shut)
	}
	w.found.drain(&p.reached)
	if e.Cone != 0 {
		p.reached.keep(func(n graph.NodeID) bool { return all.Holds(p.level.NodePos(n)) })
	}
}

// standsExcluded reports whether the source itself is in an area that its
// influence does not enter.
func (p *Propagator) standsExcluded(anchor Stand, from graph.Spot, e *Emission) bool {
	if len(e.Exclude) == 0 || anchor.Node == graph.NoNode {
		return false
	}
	if e.Exact {
		spot, ok := p.level.Snap(from.Pos, e.Reach)
		return ok && p.excludes(spot.Cell)
	}
	cells := p.level.NodeCells(anchor.Node)
	return p.excludes(cells[0]) && (cells[1] == graph.NoCell || p.excludes(cells[1]))
}

// spreadStraight gives its straight distance to each node in range and in the
// cone that a radial emission reaches or any other sees.
func (p *Propagator) spreadStraight(e *Emission, from graph.Vec, cone *Cone, shut *graph.Blocked) {
	p.findFences(from, e.Range)
	p.nodes = p.level.AppendNodesWithin(p.nodes[:0], from, e.Range)
	for _, n := range p.nodes {
		to := p.level.NodePos(n)
		if e.Cone != 0 && !cone.Holds(to) || p.fencedOff(from, n) {
			continue
		}
		distance := float32(from.Dist(to))
		if distance == p.walker.found.distance[n] {
			continue // a walk got here in a straight line, so a ray could add nothing
		}
		if e.Spread != Radial {
			if a, b := sightLine(p.level, from, e.Eye, to); shut.Hides(a, b) || !p.level.Sees(a, b) {
				continue
			}
		}
		p.walker.found.set(n, distance)
	}
}

// Walk returns the nodes within a walking distance of a spot. The result is
// valid until p's next call.
func (p *Propagator) Walk(from graph.Spot, limit float64, g Ground) Reached {
	p.walker.begin(g, limit)
	p.walker.run(from)
	p.walker.found.drain(&p.reached)
	return p.reached
}

// Distance returns the walking distance between two spots, or +Inf if that is
// over the limit.
func (p *Propagator) Distance(from, to graph.Spot, limit float64, g Ground) float64 {
	if from == to {
		return 0
	}
	p.walker.begin(g, limit)
	p.walker.probe = to
	p.walker.run(from)
	p.walker.found.drain(&p.reached)
	if p.walker.probed > limit {
		return math.Inf(1)
	}
	return p.walker.probed
}

// Clear reports whether a node is off the edge of the ground, and no wall, shut
// gate or excluded area is nearer to it in plan than the clearance.
func (p *Propagator) Clear(n graph.NodeID, clearance float64, g Ground) bool {
	w := &p.walker
	w.begin(g, clearance)
	cells, at := p.level.NodeCells(n), plan(p.level.NodePos(n))
	if !w.open(cells[0]) || !w.open(cells[1]) {
		return false
	}
	// The sweep's queue serves to visit each cell once.
	w.beams, w.head = w.beams[:0], 0
	w.shine(cells[0], everywhere)
	for ; w.head < len(w.beams) && clearance > 0; w.head++ {
		edges := p.level.Edges(w.beams[w.head].cell)
		for i, e := range edges {
			if !within(plan(e.A).sub(at), plan(edges[after(edges, i)].A).sub(at), clearance*(1-1e-9)) {
				continue
			}
			if !w.open(e.Across) {
				return false
			}
			w.shine(e.Across, everywhere)
		}
	}
	return true
}
