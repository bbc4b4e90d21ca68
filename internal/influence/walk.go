package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Walking distance is found the way light would find it, if every corner that
// casts a shadow lit that shadow in turn. A root (the start, a corner, or the
// landing of a link) sweeps beams through the cells that it sees in plan. Each
// node in a beam is one straight leg from the root. Roots are swept in order of
// their own distance, as in Dijkstra's algorithm on the visibility graph, of
// which only the part in range is ever discovered. Beams pass only through
// joined edges, so nothing crosses a wall or reaches another storey.

// Ground says where a walk may go.
type Ground struct {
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
	// keep, unless it is zero, limits the root to the directions on its left:
	// a corner has only its own shadow to light.
	keep flat
	// id indexes walker.swept. It is the same for all the ways to one corner
	// from one side, or through one link.
	id uint32
}

const noID = math.MaxUint32

// A walker finds walking distances. It keeps its memory between walks.
type walker struct {
	level *graph.Level
	near  float64 // what lies this close to a root counts as the root itself

	bends []bend // by endID

	// These describe the current walk.
	ground     Ground
	excluded   areaSet
	restricted bool // some cell may be shut or excluded
	limit      float64
	straight   bool // no turning: only what the start sees
	probe      graph.Spot
	probed     float64 // the distance to probe

	found   nodeSet
	roots   []root   // a binary heap by distance
	swept   []bool   // by root id
	touched []uint32 // the ids set in swept

	// These describe the current sweep.
	root    root
	beams   []beam
	head    int // beams before this one have been cast
	corners []bearing
	latest  []int32 // by cell: its last entry in beams, if that is for this cell
}

func newWalker(l *graph.Level) walker {
	return walker{
		level:  l,
		near:   max(0.02*l.Metre(), 0.005*l.Spacing()),
		bends:  make([]bend, 2*l.NumNodes()),
		found:  newNodeSet(l.NumNodes()),
		swept:  make([]bool, 2*(l.NumNodes()+len(l.Links()))),
		latest: make([]int32, l.NumCells()),
	}
}

// begin prepares a walk of at most limit over the ground.
func (w *walker) begin(g Ground, limit float64) {
	w.ground, w.excluded, w.limit = g, areaSetOf(g.Exclude), limit
	w.restricted = g.Shut != nil || len(g.Exclude) > 0
	w.straight, w.probe.Cell, w.probed = false, graph.NoCell, math.Inf(1)
}

// open reports whether the walk may enter a cell, which may be NoCell.
func (w *walker) open(c graph.CellID) bool {
	return c != graph.NoCell && (!w.restricted || w.allowed(c))
}

func (w *walker) allowed(c graph.CellID) bool {
	return !w.ground.Shut.Has(c) && !w.excluded.has(w.level.CellArea(c))
}

// run adds every node within the limit of the start to w.found.
func (w *walker) run(start graph.Spot) {
	w.start(start)
	for len(w.roots) > 0 {
		w.root = w.pop()
		if r := &w.root; r.id != noID {
			if w.swept[r.id] {
				continue
			}
			w.swept[r.id], w.touched = true, append(w.touched, r.id)
		}
		w.sweep()
	}
	for _, id := range w.touched {
		w.swept[id] = false
	}
	w.touched = w.touched[:0]
}

// start queues the first roots. A gate blocks whole cells, so one can stand in
// a blocked cell and yet be outside the gate: such a walk steps out to the open
// cells next to it that are on its own side of the gate.
func (w *walker) start(from graph.Spot) {
	if w.open(from.Cell) {
		w.push(root{Spot: from, id: noID})
		return
	}
	excluded := w.excluded.has(w.level.CellArea(from.Cell))
	edges := w.level.Edges(from.Cell)
	for i, e := range edges {
		a, b := plan(e.A).sub(plan(from.Pos)), plan(edges[after(edges, i)].A).sub(plan(from.Pos))
		if w.open(e.Across) && within(a, b, w.near) {
			w.push(root{Spot: graph.Spot{Pos: from.Pos, Cell: e.Across}, id: noID})
			return
		}
	}
	if excluded {
		return
	}
	for _, e := range edges {
		step := w.level.NodePos(e.Node)
		distance := from.Pos.Dist(step)
		if distance > w.limit || w.ground.Shut.BarsWalk(from.Cell, from.Pos, step) {
			continue
		}
		w.found.set(e.Node, float32(distance))
		if w.open(e.Across) && !w.straight {
			w.push(root{Spot: graph.Spot{Pos: step, Cell: e.Across}, distance: distance, inPlan: from.Pos.DistXZ(step), id: noID})
		}
	}
}

// visit handles what a lit part of a cell holds besides nodes: the probe, and
// the starts of links.
func (w *walker) visit(cell graph.CellID, lit wedge) {
	origin := plan(w.root.Pos)
	if cell == w.probe.Cell && lit.lights(plan(w.probe.Pos).sub(origin), w.near) {
		w.probed = min(w.probed, w.root.distance+w.root.Pos.Dist(w.probe.Pos))
	}
	if w.ground.Links == 0 || w.straight {
		return
	}
	arcs := w.level.ArcsFrom(cell)
	for i := range arcs {
		arc := &arcs[i]
		distance := w.root.distance + w.root.Pos.Dist(arc.From.Pos) + arc.Cost
		if distance > w.limit || !w.ground.Links.Has(arc.Kind) || !w.ground.Layers.Meets(arc.Layers) || !lit.lights(plan(arc.From.Pos).sub(origin), w.near) {
			continue
		}
		if w.open(arc.To.Cell) && !w.ground.Shut.BarsJump(arc.From.Pos, arc.To.Pos) {
			inPlan := w.root.inPlan + w.root.Pos.DistXZ(arc.From.Pos) + arc.Cost
			w.push(root{Spot: arc.To, distance: distance, inPlan: inPlan, id: w.arcID(arc)})
		}
	}
}

func (w *walker) arcID(arc *graph.Arc) uint32 {
	id := 2 * (uint32(w.level.NumNodes()) + uint32(arc.Link))
	from, to := arc.From, arc.To
	if from.Cell != to.Cell {
		if from.Cell > to.Cell {
			id++
		}
	} else if from.Pos.X > to.Pos.X || from.Pos.X == to.Pos.X && from.Pos.Z > to.Pos.Z {
		id++
	}
	return id
}

func (w *walker) push(r root) {
	w.roots = append(w.roots, r)
	i := len(w.roots) - 1
	for ; i > 0 && w.roots[(i-1)/2].distance > r.distance; i = (i - 1) / 2 {
		w.roots[i] = w.roots[(i-1)/2]
	}
	w.roots[i] = r
}

func (w *walker) pop() root {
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
