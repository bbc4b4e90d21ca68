package influence

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Propagator computes agent maps on one level. It reuses its memory, and once
// warm allocates nothing. Keep one per goroutine; they can share a Level.
type Propagator struct {
	// Walker finds its walking distances, and is free for other use between maps.
	Walker *Walker

	level  *graph.Level
	border exclusionBorder
	nodes  []graph.NodeID
}

// NewPropagator returns a Propagator for a level.
func NewPropagator(l *graph.Level) *Propagator {
	return &Propagator{Walker: NewWalker(l), level: l, border: exclusionBorder{level: l}}
}

// AppendMap appends the Map of an emission, which must have passed Check, at an
// anchor that its Anchor method gave. shut may be nil. The result depends on
// nothing but the level and the arguments.
func (p *Propagator) AppendMap(dst []byte, e *Emission, anchor Pose, shut *graph.Blocked) []byte {
	from, ok := p.origin(e, anchor)
	if !ok {
		return dst
	}
	return appendMap(dst, p.spread(e, from, anchor, shut), e)
}

// origin returns the point that a map spreads from. Its Cell is NoCell for a
// radial source that is not at a node.
func (p *Propagator) origin(e *Emission, anchor Pose) (graph.Spot, bool) {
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

// spread returns the nodes in range and their distances.
func (p *Propagator) spread(e *Emission, from graph.Spot, anchor Pose, shut *graph.Blocked) *Reached {
	w := p.Walker
	w.begin(Filter{Shut: shut, Links: e.Links, Exclude: e.Exclude}, e.Range)
	// Without geometry, what is seen is what a walk reaches without turning.
	hasRays := p.level.HasGeometry() && e.Spread != Walk
	if e.Spread != Radial && (e.Spread != Sight || !hasRays) {
		w.straight = e.Spread == Sight
		w.run(from)
	}
	var cone Cone
	if e.Cone != 0 {
		cone = NewCone(from.Pos, anchor.Degrees(), e.Cone)
	}
	if (e.Spread == Radial || hasRays) && !p.startsExcluded(anchor, from, e) {
		p.spreadStraight(e, from, &cone, shut)
	}
	w.found.drain(&w.reached)
	if e.Cone != 0 {
		w.reached.keep(func(n graph.NodeID) bool { return cone.Contains(p.level.NodePos(n)) })
	}
	return &w.reached
}

// startsExcluded reports whether the source itself is in an area that its
// influence does not enter.
func (p *Propagator) startsExcluded(anchor Pose, from graph.Spot, e *Emission) bool {
	if len(e.Exclude) == 0 || anchor.Node == graph.NoNode {
		return false
	}
	if e.Exact {
		spot, ok := p.level.Snap(from.Pos, e.Reach)
		return ok && p.Walker.excluded.has(p.level.CellArea(spot.Cell))
	}
	return p.Walker.excluded.covers(p.level, anchor.Node)
}

// spreadStraight gives its straight distance to each node in range and in the
// cone that a radial emission reaches or any other sees.
func (p *Propagator) spreadStraight(e *Emission, from graph.Spot, cone *Cone, shut *graph.Blocked) {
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
		if e.Spread == Radial || Sees(p.level, from, e.Eye, to, shut) {
			p.Walker.found.set(n, distance)
		}
	}
}
