package influence

import (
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
	Keys    graph.Keys // to the solids that it may pass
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
	classified  []uint32     // the ends whose kind is known

	// These describe the current walk.
	filter     Filter
	excluded   graph.AreaSet
	restricted bool // it has keys, or excluded areas
	limit      float64
	straight   bool // no turning: only what the start sees
	targets    targetSet
	survey     *Survey     // that keeps its beams, or nil
	only       []graph.Arc // unless nil, the arcs to take in place of the level's, by starting cell

	found    distanceSet
	reached  Reached               // what found held last
	roots    []root                // a binary heap by distance
	expanded []bool                // by root id
	touched  []uint32              // the ids set in expanded
	landings map[*graph.Arc]uint32 // root ids, which come after those of corners

	// These describe the current root.
	root     root
	beams    []beam
	head     int // beams before this one have been cast
	vertices []vertex
	latest   []int32 // by cell: its last entry in beams, if that is for this cell
}

// NewWalker returns a Walker for a level.
func NewWalker(l *graph.Level) *Walker {
	w := &Walker{landings: map[*graph.Arc]uint32{}}
	w.SetLevel(l)
	return w
}

// SetLevel moves the Walker to another level, such as a changed version of its own.
func (w *Walker) SetLevel(l *graph.Level) {
	if l == w.level {
		return
	}
	for _, end := range w.classified {
		w.cornerKinds[end] = unknown
	}
	w.level, w.tolerance, w.classified = l, max(0.02*l.Metre(), 0.005*l.Spacing()), w.classified[:0]
	// A level that has grown once is likely to grow again.
	if nodes, had := l.NumNodes(), len(w.found.distance); nodes > had {
		nodes += had / 8
		w.cornerKinds, w.found, w.expanded = make([]cornerKind, 2*nodes), newDistanceSet(nodes), make([]bool, 2*nodes)
	}
	if cells, had := l.NumCells(), len(w.latest); cells > had {
		w.latest = make([]int32, cells+had/8)
	}
}

// Walk returns the nodes within a walking distance of a spot. The result is
// valid until w's next call.
func (w *Walker) Walk(from graph.Spot, limit float64, filter Filter) Reached {
	w.begin(filter, limit)
	w.run(from)
	w.drain()
	return w.reached
}

// drain moves the open nodes that were found to w.reached.
func (w *Walker) drain() {
	if w.found.drain(&w.reached); w.filter.Keys != 0 {
		w.reached.keep(w.level.NodeOpen)
	}
}

// begin prepares a walk of at most limit over the ground that filter allows.
func (w *Walker) begin(filter Filter, limit float64) {
	w.filter, w.excluded, w.limit = filter, graph.AreaSetOf(filter.Exclude), limit
	w.restricted = filter.Keys != 0 || len(filter.Exclude) > 0
	w.straight, w.targets.list = false, w.targets.list[:0]
}

// across returns the cell that the walk enters by one of c's edges, or NoCell if it may not.
func (w *Walker) across(c graph.CellID, e *graph.Edge) graph.CellID {
	if !w.restricted {
		return e.Across
	}
	return w.acrossRestricted(c, e)
}

func (w *Walker) acrossRestricted(c graph.CellID, e *graph.Edge) graph.CellID {
	if next := w.level.Through(c, e, w.filter.Keys); next != graph.NoCell && w.allowed(next) {
		return next
	}
	return graph.NoCell
}

func (w *Walker) allowed(c graph.CellID) bool { return !w.excluded.Has(w.level.CellArea(c)) }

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
	w.touched, w.expanded = w.touched[:0], w.expanded[:len(w.cornerKinds)]
	clear(w.landings)
}

// start queues the first root. A walk may start on the very edge of an excluded area.
func (w *Walker) start(from graph.Spot) {
	if w.allowed(from.Cell) {
		w.push(root{Spot: from, id: noID})
		return
	}
	edges := w.level.Edges(from.Cell)
	for i := range edges {
		a, b := edges[i].A.XZ().Sub(from.Pos.XZ()), edges[after(edges, i)].A.XZ().Sub(from.Pos.XZ())
		if next := w.across(from.Cell, &edges[i]); next != graph.NoCell && within(a, b, w.tolerance) {
			w.push(root{Spot: graph.Spot{Pos: from.Pos, Cell: next}, id: noID})
			return
		}
	}
}

// visit handles what the part of a cell in a beam holds besides nodes: targets, and
// the starts of links.
func (w *Walker) visit(cell graph.CellID, rays sector) {
	w.reachTargets(cell, rays)
	if s := w.survey; s != nil {
		s.legs = append(s.legs, leg{root: w.root.Pos, distance: w.root.distance, rays: rays, cell: cell})
	}
	if w.filter.Links == 0 || w.straight {
		return
	}
	if w.only != nil {
		w.takeArcs(arcsFrom(w.only, cell), rays)
		return
	}
	w.takeArcs(w.level.ArcsFrom(cell), rays)
	if w.filter.Keys != 0 {
		w.takeArcs(w.level.KeyedArcsFrom(cell), rays)
	}
}

// takeArcs queues the landings of the arcs that start in a beam.
func (w *Walker) takeArcs(arcs []graph.Arc, rays sector) {
	origin := w.root.Pos.XZ()
	for i := range arcs {
		arc := &arcs[i]
		distance := w.root.distance + w.root.Pos.Dist(arc.From.Pos) + arc.Cost
		if distance > w.limit || !w.filter.Links.Has(arc.Kind) || !w.filter.Layers.Meets(arc.Layers) || !rays.contains(arc.From.Pos.XZ().Sub(origin), w.tolerance) {
			continue
		}
		if w.allowed(arc.To.Cell) && (arc.Closed == 0 || arc.Closed&w.filter.Keys != 0) {
			inPlan := w.root.inPlan + w.root.Pos.DistXZ(arc.From.Pos) + arc.Cost
			w.push(root{Spot: arc.To, distance: distance, inPlan: inPlan, id: w.arcID(arc)})
		}
	}
}

// arcID returns the root id of an arc's landing.
func (w *Walker) arcID(arc *graph.Arc) uint32 {
	id, ok := w.landings[arc]
	if !ok {
		id, w.expanded = uint32(len(w.expanded)), append(w.expanded, false)
		w.landings[arc] = id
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
