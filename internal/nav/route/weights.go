package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Weights price a terrain's hierarchy under one field. They are immutable, and depend on nothing
// but the terrain and the field's values.
type Weights struct {
	terrain *Terrain
	metric  *cch.Metric
	avoid   []float32 // by node; nil if there is no field
	rates   []float32 // by probe
	planes  []plane   // by cell
	lowest  float64   // no value of avoid is lower
}

// A Span is the nodes from First up to End.
type Span struct{ First, End graph.NodeID }

// Weigh prices the terrain under a field, which may be nil. If prev is not nil, its field must
// differ from this one only within changed, and only what those nodes bear on is redone.
func (t *Terrain) Weigh(field Field, prev *Weights, changed []Span) *Weights {
	w := &Weights{terrain: t}
	if field != nil {
		if prev == nil || prev.avoid == nil {
			prev, changed = nil, []Span{{0, graph.NodeID(t.level.NumNodes())}}
		}
		w.readField(field, prev, changed)
	}
	if prev == nil || prev.terrain != t || field == nil {
		w.metric = t.hierarchy().Customize(nil, nil, w.appendArcs)
	} else if stale := w.staleVertices(prev); slices.Contains(stale, true) {
		w.metric = t.hierarchy().Customize(prev.metric, stale, w.appendArcs)
	} else {
		w.metric = prev.metric
	}
	return w
}

// appendArcs appends v's arcs to higher vertices, with their costs.
func (w *Weights) appendArcs(dst []cch.Arc, v int32) []cch.Arc {
	t := w.terrain
	for i := t.arcs.Start[v]; i < t.arcs.Start[v+1]; i++ {
		if a := &t.arcs.Items[i]; a.to > v {
			cost := t.arcCost(v, i, a, w.rates)
			up, down := cost, cost
			if a.incoming {
				up = float32(math.Inf(1))
			} else if a.link != 0 {
				down = float32(math.Inf(1))
			}
			dst = append(dst, cch.Arc{ID: i, To: a.to, Up: up, Down: down})
		}
	}
	return dst
}

// Terrain returns what the weights are for.
func (w *Weights) Terrain() *Terrain { return w.terrain }

// Bytes returns the memory that the weights take.
func (w *Weights) Bytes() int {
	return 4*(len(w.avoid)+len(w.rates)) + 28*len(w.planes) + w.metric.Bytes()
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
			readInto(w.avoid[first:min(first+batch, span.End)], field, first, nodes, values)
		}
	}
	w.fitPlanes(prev, changed)
	w.lowest = field.Lowest()
	w.rates = make([]float32, len(t.probes))
	for i, node := range t.probes {
		w.rates[i] = float32(rate(float64(w.avoid[node])))
	}
}

func (w *Weights) fitPlanes(prev *Weights, changed []Span) {
	l := w.terrain.level
	stale := make([]bool, l.NumCells())
	if prev == nil {
		w.planes = make([]plane, len(stale))
	} else {
		w.planes = slices.Clone(prev.planes)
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
		if prev == nil || stale[c] {
			w.planes[c] = fitPlane(l.Edges(c), w.avoid, w.terrain.grid.origin)
		}
	}
}

// staleVertices marks the vertices with an arc whose cost may differ from prev's.
func (w *Weights) staleVertices(prev *Weights) []bool {
	t := w.terrain
	stale := make([]bool, len(t.vertices))
	moved := func(probe int32) bool { return w.rates[probe] != prev.rates[probe] }
	for v := range int32(len(stale)) {
		own := moved(t.vertices[v].probe)
		for _, a := range t.arcs.Of(v) {
			if own || a.to > v && slices.ContainsFunc(t.inner[a.inner:][:a.count], moved) {
				stale[min(v, a.to)] = true
			}
		}
	}
	return stale
}

// maxArcCost keeps any sum of arcs within a float32.
const maxArcCost = 1e30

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
	return float32(geom.Clamp(area*float64(a.length*mean), 0, maxArcCost))
}
