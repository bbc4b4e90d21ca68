package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Weights price a terrain's hierarchy under one field. They are immutable, and depend on nothing
// but the terrain and the field's values.
type Weights struct {
	terrain *Terrain
	shape   *hierarchy
	avoid   []float32 // by node; nil if there is no field
	rates   []float32 // by probe
	slopes  []slope   // by cell
	lowest  float64   // no value of avoid is lower
	costs   [2][]float32
	vias    [2][]via // like costs, by direction and edge
}

// A via says what an edge stands for: the edge down to a lower vertex, then the edge up from it.
// If up is negative, down is an arc of the network instead, and ^up the vertex that it leads to.
type via struct{ down, up int32 }

// A Span is the nodes from First up to End.
type Span struct{ First, End graph.NodeID }

// Weigh prices the terrain under a field, which may be nil. If prev is not nil, its field must
// differ from this one only within changed, and only what those nodes bear on is redone.
func (t *Terrain) Weigh(field Field, prev *Weights, changed []Span) *Weights {
	w := &Weights{terrain: t, shape: t.hierarchy()}
	if field != nil {
		if prev == nil || prev.avoid == nil {
			prev, changed = nil, []Span{{0, graph.NodeID(t.level.NumNodes())}}
		}
		w.readField(field, prev, changed)
	}
	if prev != nil && (prev.terrain != t || field == nil) {
		prev = nil
	}

	stale := make([]bool, len(t.vertices))
	if prev == nil {
		fill(stale, true)
		for d := range w.costs {
			w.costs[d], w.vias[d] = make([]float32, len(w.shape.low)), make([]via, len(w.shape.low))
		}
	} else {
		if !w.markStale(stale, prev) {
			w.costs, w.vias = prev.costs, prev.vias
			return w
		}
		for d := range w.costs {
			w.costs[d], w.vias[d] = slices.Clone(prev.costs[d]), slices.Clone(prev.vias[d])
		}
	}

	edgeTo := make([]int32, len(t.vertices))
	for v := range int32(len(stale)) {
		if !stale[v] {
			continue
		}
		w.weighVertex(v, edgeTo)
		if prev != nil && !w.sameAt(prev, v) {
			for _, above := range w.shape.up.of(v) {
				stale[above] = true
			}
		}
	}
	return w
}

// Terrain returns what the weights are for.
func (w *Weights) Terrain() *Terrain { return w.terrain }

// Bytes returns the memory that the weights take.
func (w *Weights) Bytes() int {
	return 4*(len(w.avoid)+len(w.rates)) + 28*len(w.slopes) + 24*len(w.shape.low)
}

func (w *Weights) readField(field Field, prev *Weights, changed []Span) {
	t := w.terrain
	if prev == nil {
		w.avoid = make([]float32, t.level.NumNodes())
	} else {
		w.avoid = slices.Clone(prev.avoid)
	}
	const batch = 512
	nodes, values := make([]graph.NodeID, batch), make([]float64, batch)
	for _, span := range changed {
		for first := span.First; first < span.End; first += batch {
			n := min(span.End-first, batch)
			for i := range n {
				nodes[i] = first + i
			}
			field.Read(values[:n], nodes[:n])
			for i, v := range values[:n] {
				w.avoid[int(first)+i] = narrow(v)
			}
		}
	}
	w.fitSlopes(prev, changed)
	w.lowest = field.Lowest()
	w.rates = make([]float32, len(t.probes))
	for i, node := range t.probes {
		w.rates[i] = float32(rate(float64(w.avoid[node])))
	}
}

func (w *Weights) fitSlopes(prev *Weights, changed []Span) {
	l := w.terrain.level
	stale := make([]bool, l.NumCells())
	if prev == nil {
		w.slopes = make([]slope, len(stale))
		fill(stale, true)
	} else {
		w.slopes = slices.Clone(prev.slopes)
		for _, span := range changed {
			for node := span.First; node < span.End; node++ {
				if w.avoid[node] == prev.avoid[node] {
					continue
				}
				for _, c := range l.NodeCells(node) {
					if c != graph.NoCell {
						stale[c] = true
					}
				}
			}
		}
	}
	for c := range graph.CellID(len(stale)) {
		if stale[c] {
			w.slopes[c] = fitSlope(l.Edges(c), w.avoid, w.terrain.grid.origin)
		}
	}
}

// markStale marks the vertices with an arc whose cost may differ from prev's, and reports
// whether there are any.
func (w *Weights) markStale(stale []bool, prev *Weights) bool {
	t := w.terrain
	moved := func(probe int32) bool { return w.rates[probe] != prev.rates[probe] }
	found := false
	for v := range int32(len(stale)) {
		own := moved(t.vertices[v].probe)
		for _, a := range t.arcs.of(v) {
			if own || a.to > v && slices.ContainsFunc(t.inner[a.inner:][:a.count], moved) {
				stale[min(v, a.to)], found = true, true
			}
		}
	}
	return found
}

func (w *Weights) sameAt(prev *Weights, v int32) bool {
	first, end := w.shape.up.start[v], w.shape.up.start[v+1]
	return slices.Equal(w.costs[upward][first:end], prev.costs[upward][first:end]) &&
		slices.Equal(w.costs[downward][first:end], prev.costs[downward][first:end])
}

// weighVertex prices the edges up from v, given those of all lower vertices.
func (w *Weights) weighVertex(v int32, edgeTo []int32) {
	t, h := w.terrain, w.shape
	up, down := w.costs[upward], w.costs[downward]
	upVia, downVia := w.vias[upward], w.vias[downward]
	for edge := h.up.start[v]; edge < h.up.start[v+1]; edge++ {
		edgeTo[h.up.items[edge]] = edge
		up[edge], down[edge] = float32(math.Inf(1)), float32(math.Inf(1))
		upVia[edge], downVia[edge] = via{}, via{}
	}
	for i := t.arcs.start[v]; i < t.arcs.start[v+1]; i++ {
		a := &t.arcs.items[i]
		if a.to < v {
			continue
		}
		edge, cost := edgeTo[a.to], t.arcCost(v, i, a, w.rates)
		if !a.incoming && cost < up[edge] {
			up[edge], upVia[edge] = cost, via{i, ^a.to}
		}
		if (a.incoming || a.link == 0) && cost < down[edge] {
			down[edge], downVia[edge] = cost, via{i, ^v}
		}
	}
	// A lower neighbour offers a way to and from each of its own neighbours above v.
	for _, near := range h.down.of(v) {
		toLow, fromLow := down[near], up[near]
		for far, end := near+1, h.up.start[h.low[near]+1]; far < end; far++ {
			edge := edgeTo[h.up.items[far]]
			if cost := toLow + up[far]; cost < up[edge] {
				up[edge], upVia[edge] = cost, via{near, far}
			}
			if cost := down[far] + fromLow; cost < down[edge] {
				down[edge], downVia[edge] = cost, via{far, near}
			}
		}
	}
}

// mostArcCost keeps any sum of arcs within a float32.
const mostArcCost = 1e30

// arcCost prices a, which is arc i and one of v's, by the trapezoid rule, given the rates at its probes.
// Nil rates are all 1.
func (t *Terrain) arcCost(v, i int32, a *arc, rates []float32) float32 {
	if a.link != 0 {
		if !t.rules.allows(&t.level.Arcs()[^t.owner[i]]) {
			return float32(math.Inf(1))
		}
		return a.length
	}
	area := t.areaCosts[a.area]
	if area > math.MaxFloat64 {
		return float32(area)
	}
	mean := float32(1)
	if rates != nil {
		mean = (rates[t.vertices[v].probe] + rates[t.vertices[a.to].probe]) / 2
		for _, probe := range t.inner[a.inner:][:a.count] {
			mean += rates[probe]
		}
		mean /= float32(a.count) + 1
	}
	return float32(clamp(area*float64(a.length*mean), 0, mostArcCost))
}
