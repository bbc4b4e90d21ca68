package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Propagator computes agent maps, and agents' weights at a spot, on one level.
// It reuses its memory, and once
// warm allocates nothing. Keep one per goroutine; they can share a Level.
type Propagator struct {
	// Walker finds its walking distances, and is free for other use between maps.
	Walker *Walker

	level  *graph.Level
	border exclusionBorder
	nodes  []graph.NodeID
	seen   Reached

	point    pointScratch
	approach approach
}

// NewPropagator returns a Propagator for a level.
func NewPropagator(l *graph.Level) *Propagator {
	return &Propagator{Walker: NewWalker(l), level: l, border: exclusionBorder{level: l}}
}

// SetLevel moves the Propagator to another level, such as a changed version of its own.
func (p *Propagator) SetLevel(l *graph.Level) {
	if l != p.level {
		p.KeepWalks(p.point.surveys.keeps)
		clear(p.approach.landings)
	}
	p.level, p.border.level = l, l
	p.Walker.SetLevel(l)
}

// AppendMap appends the Map of an emission, which must have passed Check, at an
// anchor that its Anchor method gave. The result depends on
// nothing but the level and the arguments.
func (p *Propagator) AppendMap(dst []byte, e *Emission, anchor Pose) []byte {
	from, ok := p.origin(e, anchor)
	if !ok {
		return dst
	}
	return appendMap(dst, p.spread(e, from, anchor), e)
}

// origin returns the point that a map spreads from. Its Cell is NoCell for a
// radial source that is not at a node.
func (p *Propagator) origin(e *Emission, anchor Pose) (graph.Spot, bool) {
	switch {
	case e.Spread == Radial && (e.Exact || anchor.Node == graph.NoNode):
		return graph.Spot{Pos: anchor.Vec(), Cell: graph.NoCell}, true
	case !p.level.NodeOpen(anchor.Node):
		return graph.Spot{}, false
	case e.Exact:
		return p.level.Snap(anchor.Vec(), e.Reach)
	}
	return graph.Spot{Pos: p.level.NodePos(anchor.Node), Cell: startCell(p.level, anchor.Node)}, true
}

// startCell chooses between a node's cells by how they lie and not by their IDs, so that a map is
// the same on any level that has the same ground round it.
func startCell(l *graph.Level, n graph.NodeID) graph.CellID {
	cells := l.NodeCells(n)
	edges := l.Edges(cells[0])
	for i := range edges {
		if way := edges[after(edges, i)].A.Sub(edges[i].A); edges[i].Node == n && cells[1] != graph.NoCell && way.X+float64(way.Z*math.Pi) < 0 {
			return cells[1]
		}
	}
	return cells[0]
}

// spread returns the nodes in range and their distances.
func (p *Propagator) spread(e *Emission, from graph.Spot, anchor Pose) *Reached {
	w := p.Walker
	filter := Filter{Links: e.Links, Exclude: e.Exclude}
	hasRays := p.level.HasGeometry() && e.Spread != Walk
	// Without geometry, what is seen is what a walk reaches without turning, but for solids.
	p.seen.Nodes = p.seen.Nodes[:0]
	pastSolids := !hasRays && e.Spread != Walk && e.Spread != Radial && p.level.AnySolidNear(from.Pos, e.Range)
	if pastSolids {
		p.lookPastSolids(e, from, filter)
	}
	w.begin(filter, e.Range)
	if e.Spread != Radial && (e.Spread != Sight || !hasRays && !pastSolids) {
		w.straight = e.Spread == Sight
		w.run(from)
	}
	for i, n := range p.seen.Nodes {
		w.found.set(n, min(w.found.distance[n], p.seen.Distances[i]))
	}
	var cone Cone
	if e.Cone != 0 {
		cone = NewCone(from.Pos, anchor.Degrees(), e.Cone)
	}
	if (e.Spread == Radial || hasRays) && !p.startsExcluded(anchor, from, e) {
		p.spreadStraight(e, from, &cone)
	}
	w.found.drain(&w.reached)
	if e.Cone != 0 {
		w.reached.keep(func(n graph.NodeID) bool { return cone.Contains(p.level.NodePos(n)) })
	}
	return &w.reached
}

// lookPastSolids sets p.seen to the nodes that straight beams reach over open and closed ground
// alike, less those that a solid hides.
func (p *Propagator) lookPastSolids(e *Emission, from graph.Spot, filter Filter) {
	w := p.Walker
	filter.Keys = graph.MasterKey
	w.begin(filter, e.Range)
	w.straight = true
	w.run(from)
	w.found.drain(&p.seen)
	p.seen.keep(func(n graph.NodeID) bool {
		return p.level.NodeOpen(n) && unobstructed(p.level, from.Pos, e.Eye, p.level.NodePos(n))
	})
}

// startsExcluded reports whether the source itself is in an area that its
// influence does not enter.
func (p *Propagator) startsExcluded(anchor Pose, from graph.Spot, e *Emission) bool {
	if len(e.Exclude) == 0 || anchor.Node == graph.NoNode {
		return false
	}
	if e.Exact {
		spot, ok := p.level.Snap(from.Pos, e.Reach)
		return ok && p.Walker.excluded.Has(p.level.CellArea(spot.Cell))
	}
	return covers(&p.Walker.excluded, p.level, anchor.Node)
}

// spreadStraight gives its straight distance to each node in range and in the
// cone that a radial emission reaches or any other sees.
func (p *Propagator) spreadStraight(e *Emission, from graph.Spot, cone *Cone) {
	p.border.find(&p.Walker.excluded, from.Pos, e.Range)
	p.nodes = p.level.AppendNodesWithin(p.nodes[:0], from.Pos, e.Range)
	for _, n := range p.nodes {
		to := p.level.NodePos(n)
		if e.Cone != 0 && !cone.Contains(to) || len(e.Exclude) > 0 && p.border.blocks(from.Pos, n) {
			continue
		}
		distance := float32(from.Pos.Dist(to))
		if distance == p.Walker.found.distance[n] {
			continue // a walk got here in a straight line, so a ray could add nothing
		}
		if e.Spread == Radial || Sees(p.level, from, e.Eye, to) {
			p.Walker.found.set(n, distance)
		}
	}
}
