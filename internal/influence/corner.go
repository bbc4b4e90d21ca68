package influence

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A cornerKind is what is known of one end of a wall. It depends on the level
// alone, so it is kept from walk to walk.
type cornerKind uint8

const (
	unknown cornerKind = iota
	convex             // it hides nothing
	reflex             // the ground round it spans more than half a turn
)

// queueCorner queues the corner at one end of a wall as a root, if the wall hides
// ground behind it there. The wall is edge i of the cell, and atEnd says which
// of its ends is meant. toward runs from the current root to that end.
func (w *Walker) queueCorner(cell graph.CellID, edges []graph.Edge, i int, atEnd bool, toward geom.Vec2) {
	if edges[i].Across == graph.NoCell && w.filter.Keys == 0 && w.cornerKinds[endID(edges[i].Node, atEnd)] == convex {
		return
	}
	w.queueIfHiding(cell, edges, i, atEnd, toward)
}

// queueIfHiding is the rest of queueCorner, which is apart so that the quick test can be inlined.
func (w *Walker) queueIfHiding(cell graph.CellID, edges []graph.Edge, i int, atEnd bool, toward geom.Vec2) {
	left := w.limit - w.root.distance
	if away := toward.Dot(toward); w.straight || away > left*left || away <= w.tolerance*w.tolerance {
		return
	}
	if edges[i].Across == graph.NoCell && w.filter.Keys == 0 && w.classify(cell, edges, i, atEnd) == convex {
		return
	}
	next, ok := w.nextWall(cell, i, atEnd, w.restricted)
	if !ok {
		return
	}
	shadow, id := toward, endID(next.node, !atEnd)
	if atEnd {
		shadow = geom.Vec2{X: -toward.X, Z: -toward.Z}
	}
	if w.expanded[id] || !hidesGround(next.along, toward, atEnd) {
		return
	}
	// On a step the corner is taken halfway up, so that a walk is as long in both directions.
	if atEnd {
		i = after(edges, i)
	}
	next.corner.Pos.Y = float64((next.corner.Pos.Y + edges[i].A.Y) / 2)
	if distance := w.root.distance + w.root.Pos.Dist(next.corner.Pos); distance < w.limit {
		inPlan := w.root.inPlan + w.root.Pos.DistXZ(next.corner.Pos)
		w.push(root{Spot: next.corner, distance: distance, inPlan: inPlan, shadow: shadow, id: id})
	}
}

// endID numbers one end of the edge that has a node.
func endID(n graph.NodeID, atEnd bool) uint32 {
	if atEnd {
		return 2*uint32(n) + 1
	}
	return 2 * uint32(n)
}

// hidesGround reports whether the next wall turns out of sight of a line that comes
// to its corner, or doubles back along it as round a wall of no thickness.
func hidesGround(along, toward geom.Vec2, atEnd bool) bool {
	fall, ahead := toward.Cross(along), toward.Dot(along)
	if atEnd {
		fall = -fall
	}
	if ahead < 0 {
		return fall >= 1e-3*ahead
	}
	return fall > 1e-9*ahead
}

// classify returns the kind of one end of a wall, for a walk without keys.
// Excluded areas only take ground away, so they never make a corner reflex.
func (w *Walker) classify(cell graph.CellID, edges []graph.Edge, i int, atEnd bool) cornerKind {
	known := &w.cornerKinds[endID(edges[i].Node, atEnd)]
	if *known != unknown {
		return *known
	}
	from, to := edges[i].A.XZ(), edges[after(edges, i)].A.XZ()
	if !atEnd {
		from, to = to, from
	}
	*known, w.classified = convex, append(w.classified, endID(edges[i].Node, atEnd))
	if next, ok := w.nextWall(cell, i, atEnd, false); ok && hidesGround(next.along, to.Sub(from), atEnd) {
		*known = reflex
	}
	return *known
}

// A wall is the one that meets another at a corner.
type wall struct {
	corner graph.Spot // in the wall's own cell
	along  geom.Vec2  // from the corner to its other end
	node   graph.NodeID
}

// maxFan bounds the cells that nextWall passes round one corner.
const maxFan = 1024

// nextWall goes round one end of a wall, through the cells that meet there, to
// the next wall. If restricted, the walk's keys and excluded areas say what a wall is.
// It reports false if that wall is in the same cell, which is convex and so
// hides nothing.
func (w *Walker) nextWall(cell graph.CellID, i int, atEnd, restricted bool) (wall, bool) {
	edges := w.level.Edges(cell)
	for passed := range maxFan {
		if atEnd {
			i = after(edges, i)
		} else {
			i = before(edges, i)
		}
		e := &edges[i]
		across := e.Across
		if restricted {
			across = w.acrossRestricted(cell, e)
		}
		if across == graph.NoCell {
			corner, other := e.A, edges[after(edges, i)].A
			if !atEnd {
				corner, other = other, corner
			}
			return wall{graph.Spot{Pos: corner, Cell: cell}, other.XZ().Sub(corner.XZ()), e.Node}, passed > 0
		}
		cell, edges = across, w.level.Edges(across)
		for i = 0; i < len(edges)-1 && edges[i].Node != e.Node; {
			i++
		}
	}
	return wall{}, false
}

func after(edges []graph.Edge, i int) int {
	if i+1 == len(edges) {
		return 0
	}
	return i + 1
}

func before(edges []graph.Edge, i int) int {
	if i == 0 {
		return len(edges) - 1
	}
	return i - 1
}
