package influence

import (
	"cmp"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Walking distance is found by beam tracing in plan. A root (the start, a corner
// that casts a shadow, or the landing of a link) casts beams through the portals
// between cells, and each node in a beam is one straight leg from the root. Roots
// are expanded in order of their own distance, as in Dijkstra's algorithm on the
// visibility graph, of which only the part in range is ever discovered. Beams pass
// only through portals, so nothing crosses a wall or reaches another storey.
// docs/how-influence-spreads.md has pictures.

// A Filter says where a walk may go.
type Filter struct {
	Shut    *graph.Blocked
	Links   graph.LinkKinds
	Layers  graph.Layers // of the links that it may take; with none, any
	Exclude []graph.AreaID
}

// A root is a point from which a walk goes on in straight lines.
type root struct {
	graph.Spot
	distance float64
	inPlan   float64 // the same way, measured in plan
	// shadow, unless it is zero, limits the root to the directions on its left:
	// a corner need cover only what it hides from the root before it.
	shadow geom.Vec2
	// id indexes Walker.expanded. It is the same for all the ways to one corner
	// from one side, or through one link.
	id uint32
}

const noID = math.MaxUint32

// A Walker finds walking distances on one level. It reuses its memory, about 10 bytes
// a node, and once warm allocates nothing. Keep one per goroutine; they can share a Level.
type Walker struct {
	level     *graph.Level
	tolerance float64 // what lies this close to a root counts as the root itself

	cornerKinds []cornerKind // by endID

	// These describe the current walk.
	filter     Filter
	excluded   areaSet
	restricted bool // some cell may be shut or excluded
	limit      float64
	straight   bool // no turning: only what the start sees
	target     graph.Spot
	toTarget   float64 // the distance to target

	found    distanceSet
	reached  Reached  // what found held last
	roots    []root   // a binary heap by distance
	expanded []bool   // by root id
	touched  []uint32 // the ids set in expanded

	// These describe the current root.
	root     root
	beams    []beam
	head     int // beams before this one have been cast
	vertices []vertex
	latest   []int32 // by cell: its last entry in beams, if that is for this cell
}

// NewWalker returns a Walker for a level.
func NewWalker(l *graph.Level) *Walker {
	return &Walker{
		level:       l,
		tolerance:   max(0.02*l.Metre(), 0.005*l.Spacing()),
		cornerKinds: make([]cornerKind, 2*l.NumNodes()),
		found:       newDistanceSet(l.NumNodes()),
		expanded:    make([]bool, 2*(l.NumNodes()+len(l.Links()))),
		latest:      make([]int32, l.NumCells()),
	}
}

// Walk returns the nodes within a walking distance of a spot. The result is
// valid until w's next call.
func (w *Walker) Walk(from graph.Spot, limit float64, filter Filter) Reached {
	w.begin(filter, limit)
	w.run(from)
	w.found.drain(&w.reached)
	return w.reached
}

// Distance returns the walking distance between two spots, or +Inf if that is
// over the limit.
func (w *Walker) Distance(from, to graph.Spot, limit float64, filter Filter) float64 {
	if from == to {
		return 0
	}
	w.begin(filter, limit)
	w.target = to
	w.run(from)
	w.found.drain(&w.reached)
	if w.toTarget > limit {
		return math.Inf(1)
	}
	return w.toTarget
}

// begin prepares a walk of at most limit over the ground that filter allows.
func (w *Walker) begin(filter Filter, limit float64) {
	w.filter, w.excluded, w.limit = filter, areaSetOf(filter.Exclude), limit
	w.restricted = filter.Shut != nil || len(filter.Exclude) > 0
	w.straight, w.target.Cell, w.toTarget = false, graph.NoCell, math.Inf(1)
}

// open reports whether the walk may enter a cell, which may be NoCell.
func (w *Walker) open(c graph.CellID) bool {
	return c != graph.NoCell && (!w.restricted || w.allowed(c))
}

func (w *Walker) allowed(c graph.CellID) bool {
	return !w.filter.Shut.Has(c) && !w.excluded.has(w.level.CellArea(c))
}

// run adds every node within the limit of the start to w.found.
func (w *Walker) run(start graph.Spot) {
	w.start(start)
	for len(w.roots) > 0 {
		w.root = w.pop()
		if r := &w.root; r.id != noID {
			if w.expanded[r.id] {
				continue
			}
			w.expanded[r.id], w.touched = true, append(w.touched, r.id)
		}
		w.expandRoot()
	}
	for _, id := range w.touched {
		w.expanded[id] = false
	}
	w.touched = w.touched[:0]
}

// start queues the first roots. A gate blocks whole cells, so one can stand in
// a blocked cell and yet be outside the gate: such a walk steps out to the open
// cells next to it that are on its own side of the gate.
func (w *Walker) start(from graph.Spot) {
	if w.open(from.Cell) {
		w.push(root{Spot: from, id: noID})
		return
	}
	edges := w.level.Edges(from.Cell)
	for i, e := range edges {
		a, b := e.A.XZ().Sub(from.Pos.XZ()), edges[after(edges, i)].A.XZ().Sub(from.Pos.XZ())
		if w.open(e.Across) && within(a, b, w.tolerance) {
			w.push(root{Spot: graph.Spot{Pos: from.Pos, Cell: e.Across}, id: noID})
			return
		}
	}
	if w.excluded.has(w.level.CellArea(from.Cell)) {
		return
	}
	for _, e := range edges {
		step := w.level.NodePos(e.Node)
		distance := from.Pos.Dist(step)
		if distance > w.limit || w.filter.Shut.BlocksWalk(from.Cell, from.Pos, step) {
			continue
		}
		w.found.set(e.Node, float32(distance))
		if w.open(e.Across) && !w.straight {
			w.push(root{Spot: graph.Spot{Pos: step, Cell: e.Across}, distance: distance, inPlan: from.Pos.DistXZ(step), id: noID})
		}
	}
}

// visit handles what the part of a cell in a beam holds besides nodes: the target, and
// the starts of links.
func (w *Walker) visit(cell graph.CellID, rays sector) {
	origin := w.root.Pos.XZ()
	if cell == w.target.Cell && rays.contains(w.target.Pos.XZ().Sub(origin), w.tolerance) {
		w.toTarget = min(w.toTarget, w.root.distance+w.root.Pos.Dist(w.target.Pos))
	}
	if w.filter.Links == 0 || w.straight {
		return
	}
	arcs := w.level.ArcsFrom(cell)
	for i := range arcs {
		arc := &arcs[i]
		distance := w.root.distance + w.root.Pos.Dist(arc.From.Pos) + arc.Cost
		if distance > w.limit || !w.filter.Links.Has(arc.Kind) || !w.filter.Layers.Meets(arc.Layers) || !rays.contains(arc.From.Pos.XZ().Sub(origin), w.tolerance) {
			continue
		}
		if w.open(arc.To.Cell) && !w.filter.Shut.BlocksLink(arc.From.Pos, arc.To.Pos) {
			inPlan := w.root.inPlan + w.root.Pos.DistXZ(arc.From.Pos) + arc.Cost
			w.push(root{Spot: arc.To, distance: distance, inPlan: inPlan, id: w.arcID(arc)})
		}
	}
}

// arcID returns the root id of an arc's landing. The two directions of a link get different ones.
func (w *Walker) arcID(arc *graph.Arc) uint32 {
	id, from, to := 2*(uint32(w.level.NumNodes())+uint32(arc.Link)), arc.From, arc.To
	if cmp.Or(cmp.Compare(from.Cell, to.Cell), cmp.Compare(from.Pos.X, to.Pos.X), cmp.Compare(from.Pos.Z, to.Pos.Z)) > 0 {
		id++
	}
	return id
}

func (w *Walker) push(r root) {
	w.roots = append(w.roots, r)
	i := len(w.roots) - 1
	for ; i > 0 && w.roots[(i-1)/2].distance > r.distance; i = (i - 1) / 2 {
		w.roots[i] = w.roots[(i-1)/2]
	}
	w.roots[i] = r
}

func (w *Walker) pop() root {
	top, last := w.roots[0], w.roots[len(w.roots)-1]
	heap := w.roots[:len(w.roots)-1]
	i := 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].distance < heap[child].distance {
			child++
		}
		if last.distance <= heap[child].distance {
			break
		}
		heap[i], i = heap[child], child
	}
	w.roots[i] = last
	w.roots = heap
	return top
}

// HasClearance reports whether a node is off the edge of the ground, and no wall, shut
// gate or excluded area is nearer to it in plan than the clearance.
func (w *Walker) HasClearance(n graph.NodeID, clearance float64, filter Filter) bool {
	w.begin(filter, clearance)
	cells, at := w.level.NodeCells(n), w.level.NodePos(n).XZ()
	if !w.open(cells[0]) || !w.open(cells[1]) {
		return false
	}
	// The queue of beams serves to visit each cell once.
	w.beams, w.head = w.beams[:0], 0
	w.queueBeam(cells[0], fullCircle)
	for ; w.head < len(w.beams) && clearance > 0; w.head++ {
		edges := w.level.Edges(w.beams[w.head].cell)
		for i, e := range edges {
			if !within(e.A.XZ().Sub(at), edges[after(edges, i)].A.XZ().Sub(at), clearance*(1-1e-9)) {
				continue
			}
			if !w.open(e.Across) {
				return false
			}
			w.queueBeam(e.Across, fullCircle)
		}
	}
	return true
}
