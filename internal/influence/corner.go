package influence

import "github.com/kehai-mesh/kehai/pkg/graph"

// What is known of one end of a wall. It depends on the level alone, so it is
// kept from walk to walk.
type bend uint8

const (
	unknown bend = iota
	hidesNothing
	jutsOut // the ground round it spans more than half a turn
)

// turn queues the corner at one end of a wall as a root, if the wall hides
// ground behind it there. The wall is edge i of the cell, and atEnd says which
// of its ends is meant. toward runs from the current root to that end.
func (w *walker) turn(cell graph.CellID, edges []graph.Edge, i int, atEnd bool, toward flat) {
	if edges[i].Across == graph.NoCell && w.bends[endID(edges[i].Node, atEnd)] == hidesNothing {
		return
	}
	w.turnAt(cell, edges, i, atEnd, toward)
}

func (w *walker) turnAt(cell graph.CellID, edges []graph.Edge, i int, atEnd bool, toward flat) {
	left := w.limit - w.root.distance
	if away := toward.dot(toward); w.straight || away > left*left || away <= w.near*w.near {
		return
	}
	if edges[i].Across == graph.NoCell && w.bendAt(cell, edges, i, atEnd) == hidesNothing {
		return
	}
	far, ok := w.farWall(cell, i, atEnd, w.restricted)
	if !ok {
		return
	}
	keep, id := toward, endID(far.node, !atEnd)
	if atEnd {
		keep = flat{-toward.x, -toward.z}
	}
	if w.swept[id] || !fallsAway(far.along, toward, atEnd) {
		return
	}
	if distance := w.root.distance + w.root.Pos.Dist(far.corner.Pos); distance < w.limit {
		inPlan := w.root.inPlan + w.root.Pos.DistXZ(far.corner.Pos)
		w.push(root{Spot: far.corner, distance: distance, inPlan: inPlan, keep: keep, id: id})
	}
}

// endID numbers one end of the edge that has a node.
func endID(n graph.NodeID, atEnd bool) uint32 {
	if atEnd {
		return 2*uint32(n) + 1
	}
	return 2 * uint32(n)
}

// fallsAway reports whether a far wall turns out of sight of a line that comes
// to its corner, or doubles back along it as round a wall of no thickness.
func fallsAway(along, toward flat, atEnd bool) bool {
	fall, ahead := toward.cross(along), toward.dot(along)
	if atEnd {
		fall = -fall
	}
	if ahead < 0 {
		return fall >= 1e-3*ahead
	}
	return fall > 1e-9*ahead
}

// bendAt finds out about one end of one of the level's own walls. Gates and
// excluded areas only take ground away, so they never make an end jut out.
func (w *walker) bendAt(cell graph.CellID, edges []graph.Edge, i int, atEnd bool) bend {
	known := &w.bends[endID(edges[i].Node, atEnd)]
	if *known != unknown {
		return *known
	}
	from, to := plan(edges[i].A), plan(edges[after(edges, i)].A)
	if !atEnd {
		from, to = to, from
	}
	*known = hidesNothing
	if far, ok := w.farWall(cell, i, atEnd, false); ok && fallsAway(far.along, to.sub(from), atEnd) {
		*known = jutsOut
	}
	return *known
}

// A wall is the one that meets another at a corner.
type wall struct {
	corner graph.Spot // in the wall's own cell
	along  flat       // from the corner to its other end
	node   graph.NodeID
}

// maxFan bounds the cells that farWall passes round one corner.
const maxFan = 1024

// farWall goes round one end of a wall, through the cells that meet there, to
// the next wall. If restricted, a cell that the walk may not enter is one too.
// It reports false if that wall is in the same cell, which is convex and so
// hides nothing.
func (w *walker) farWall(cell graph.CellID, i int, atEnd, restricted bool) (wall, bool) {
	edges := w.level.Edges(cell)
	for passed := range maxFan {
		if atEnd {
			i = after(edges, i)
		} else {
			i = before(edges, i)
		}
		e := &edges[i]
		if e.Across == graph.NoCell || restricted && !w.allowed(e.Across) {
			corner, other := e.A, edges[after(edges, i)].A
			if !atEnd {
				corner, other = other, corner
			}
			return wall{graph.Spot{Pos: corner, Cell: cell}, plan(other).sub(plan(corner)), e.Node}, passed > 0
		}
		cell, edges = e.Across, w.level.Edges(e.Across)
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
