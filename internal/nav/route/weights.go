package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Weights price a terrain under one field. They are immutable, and depend on nothing but the terrain
// and the field's values.
type Weights struct {
	terrain *Terrain
	metric  *cch.Metric          // nil if the terrain has no hierarchy
	avoid   paged.Array[float32] // by node; nil if there is no field
	planes  paged.Array[plane]   // by cell
	lowest  float64              // no value of avoid is lower
}

// A Span is the nodes from First up to End.
type Span struct{ First, End graph.NodeID }

// Weigh prices the terrain under a field, which may be nil. prev may be nil, or be weights on any
// version of the level. Its field must then differ from this one only within changed and where the
// ground differs, and only what those nodes bear on is redone.
func (t *Terrain) Weigh(field Field, prev *Weights, changed []Span) *Weights {
	if field == nil {
		return t.Plain()
	}
	w := &weigher{Weights: &Weights{terrain: t, lowest: field.Lowest()}, field: field}
	if prev == nil || prev.avoid == nil || prev.terrain.level.Base() != t.level.Base() || !t.rules.equal(&prev.terrain.rules) {
		prev, changed = w.sharedStart(), []Span{{0, graph.NodeID(t.level.NumNodes())}}
	}
	if prev == nil {
		w.readAll()
	} else if moved := w.readChanges(prev, changed); moved < t.level.NumNodes()/4 {
		w.refit(prev)
		return w.Weights
	}
	// So much is new that it is quicker not to ask what.
	return w.weighAll()
}

func (w *weigher) weighAll() *Weights {
	w.fitAll()
	w.customize(nil, nil)
	return w.Weights
}

func (w *Weights) customize(prev *cch.Metric, stale func(int32) bool) {
	if t := w.terrain; t.hasHierarchy() {
		w.metric = cch.Customize(t.tree, prev, stale, w.appendArcs)
	}
}

// Terrain returns what the weights are for.
func (w *Weights) Terrain() *Terrain { return w.terrain }

// Bytes returns the memory that the weights take.
func (w *Weights) Bytes() int {
	return paged.Len*(4*len(w.avoid)+planeBytes*len(w.planes)) + w.metric.Bytes()
}

// A weigher reads a field into new weights.
type weigher struct {
	*Weights
	field   Field
	nodes   [paged.Len]graph.NodeID
	values  [paged.Len]float64
	atNodes []float32
	// moved are the nodes whose values differ from the last weights', and cells those whose planes may.
	moved, cells bitSet
}

// read returns the nodes from first up to end, which are at most a page, and their values.
func (w *weigher) read(first, end graph.NodeID) ([]graph.NodeID, []float64) {
	nodes, values := w.nodes[:end-first], w.values[:end-first]
	for i := range nodes {
		nodes[i] = first + graph.NodeID(i)
	}
	w.field.Read(values, nodes)
	return nodes, values
}

func (w *weigher) readAll() {
	avoid := make([]float32, w.terrain.level.NumNodes())
	for first := 0; first < len(avoid); first += paged.Len {
		_, values := w.read(graph.NodeID(first), graph.NodeID(min(first+paged.Len, len(avoid))))
		storeCapped(avoid[first:], values)
	}
	w.avoid = paged.Over(avoid)
}

func (w *weigher) fitAll() {
	l := w.terrain.level
	planes := make([]plane, l.NumCells())
	for c := range planes {
		if edges := l.Edges(graph.CellID(c)); len(edges) > 0 {
			w.fit(&planes[c], edges)
		}
	}
	w.planes = paged.Over(planes)
}

func (w *weigher) fit(dst *plane, edges []graph.Edge) {
	w.atNodes = appendAtNodes(w.atNodes[:0], w.avoid, edges)
	dst.fitTo(edges, w.atNodes, w.terrain.grid.origin)
}

// readChanges returns the number of nodes that have moved.
func (w *weigher) readChanges(prev *Weights, changed []Span) (moved int) {
	l, avoid := w.terrain.level, prev.avoid.Edit()
	w.moved, w.cells = newBitSet(l.NumNodes()), newBitSet(l.NumCells())
	if last := uint32(l.NumNodes() - 1); int(last>>paged.Shift) >= len(avoid.Array) {
		avoid.Write(last)
	}
	store := func(nodes []graph.NodeID, values []float64) {
		var page *[paged.Len]float32 // that was last written to
		for i, n := range nodes {
			if v := capped(values[i]); v != *avoid.At(uint32(n)) {
				if page != avoid.Array[n>>paged.Shift] {
					avoid.Write(uint32(n))
					page = avoid.Array[n>>paged.Shift]
				}
				page[n%paged.Len], moved = v, moved+1
				w.moved.add(int32(n))
			}
		}
	}
	for _, span := range changed {
		for first, end := span.First, min(span.End, graph.NodeID(l.NumNodes())); first < end; first += paged.Len {
			store(w.read(first, min(first+paged.Len, end)))
		}
	}
	for nodes := range slices.Chunk(w.addChangedGround(prev.terrain.level), paged.Len) {
		w.field.Read(w.values[:len(nodes)], nodes)
		store(nodes, w.values[:])
	}
	w.avoid = avoid.Array
	return moved
}

// refit makes the planes and the metric from the last ones.
func (w *weigher) refit(prev *Weights) {
	t, planes := w.terrain, prev.planes.Edit()
	var stale func(int32) bool
	if w.addCellsOfMoved(); slices.ContainsFunc(w.cells, func(word uint64) bool { return word != 0 }) {
		stale = w.staleFaces().has
	}
	for c := range w.cells.all {
		w.fit(planes.Write(uint32(c)), t.level.Edges(graph.CellID(c)))
	}
	w.planes = planes.Array
	w.customize(prev.metric, stale)
}

// addChangedGround adds the cells that differ from an old level's, and returns their nodes in order.
func (w *weigher) addChangedGround(old *graph.Level) (nodes []graph.NodeID) {
	t := w.terrain
	for _, c := range t.level.AppendChangedCells(nil, old) {
		if t.admits(c) {
			w.cells.add(int32(c))
		}
		if int(c) < t.level.NumCells() {
			for _, e := range t.level.Edges(c) {
				nodes = append(nodes, e.Node)
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (w *weigher) addCellsOfMoved() {
	l := w.terrain.level
	for n := range w.moved.all {
		for _, c := range l.NodeCells(graph.NodeID(n)) {
			if c != graph.NoCell {
				w.cells.add(int32(c))
			}
		}
	}
	// A node does not name its closed cells.
	for c := range w.terrain.ground().keyed.All() {
		if slices.ContainsFunc(l.Edges(graph.CellID(c)), func(e graph.Edge) bool { return w.moved.has(int32(e.Node)) }) {
			w.cells.add(int32(c))
		}
	}
}

// staleFaces returns the faces whose arcs may read the cells that have changed. A vertex reads one on either side of it.
func (w *weigher) staleFaces() bitSet {
	t, ground := w.terrain, w.terrain.ground()
	whole, stale := newBitSet(int(ground.faceIDs.next)), newBitSet(int(t.faceIDs.next))
	for c := range w.cells.all {
		whole.add(ground.faceOf(graph.CellID(c)))
	}
	for f := range whole.all {
		parts := []int32{f}
		if t.radius > 0 {
			parts = t.partsOf(f).faces
		}
		for _, part := range parts {
			stale.add(part)
			for _, s := range t.outline(part) {
				if s.across != none {
					stale.add(s.across)
				}
			}
		}
	}
	return stale
}

// appendArcs appends a face's arcs, with their costs.
func (w *Weights) appendArcs(dst []cch.Arc, e *cch.Element) []cch.Arc {
	t := w.terrain
	if !t.allows(e.ID) {
		return dst
	}
	var room [32]float32
	own, rates := e.Vertices[:e.Own], room[:0]
	for _, v := range own {
		rates = append(rates, w.rateAt(t.vertex(v.ID).probe))
	}
	// The last vertex has only arcs that the others have given.
	for i := range len(own) - 1 {
		j := 0
		for a := t.vertex(own[i].ID).arcsIn(e.ID); len(a) > 0; a = a.rest() {
			for own[j].ID != a.to() {
				j++
			}
			if j > i {
				dst = append(dst, cch.Arc{From: int32(i), To: int32(j), Cost: t.walkCost(a, w.sumRates(a, rates[i], rates[j]))})
			}
		}
	}
	if e.HasLinks {
		return t.appendLinks(dst, e)
	}
	return dst
}

func (w *Weights) rateAt(probe int32) float32 {
	if w.avoid == nil {
		return 1
	}
	return rate32(*w.avoid.At(uint32(w.terrain.node(probe))))
}

// sumRates sums the rates along an arc by the trapezoid rule, given those at its ends.
func (w *Weights) sumRates(a arcs, first, last float32) float32 {
	sum := float32((first + last) / 2)
	for _, probe := range a.inner() {
		sum += w.rateAt(probe)
	}
	return sum
}

// appendLinks appends the links of a face that a path may take.
func (t *Terrain) appendLinks(dst []cch.Arc, e *cch.Element) []cch.Arc {
	for i, v := range e.Vertices[:e.Own] {
		at := t.vertex(v.ID)
		if at.faces[1] != none {
			continue
		}
		for a := at.arcsIn(none); len(a) > 0; a = a.rest() {
			j := int32(slices.IndexFunc(e.Vertices, func(w cch.Vertex) bool { return w.ID == a.to() }))
			switch {
			case j == none || !t.allowsLink(a):
			case !a.incoming():
				dst = append(dst, cch.Arc{From: int32(i), To: j, Cost: a.step(), Link: true})
			case j >= e.Own:
				dst = append(dst, cch.Arc{From: j, To: int32(i), Cost: a.step(), Link: true})
			}
		}
	}
	return dst
}

// maxArcCost keeps any sum of arcs within a float32.
const maxArcCost = 1e30

// walkCost prices an arc across a face, given the sum of its rates.
func (t *Terrain) walkCost(a arcs, rates float32) float32 {
	cost := float32(float32(t.arcAreaCosts[a.area()]*a.step()) * rates)
	if !(cost <= maxArcCost) && t.allowsArea(a.area()) {
		return maxArcCost
	}
	return cost
}
