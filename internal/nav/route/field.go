package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Field gives what is to be avoided at each node.
type Field interface {
	// Read stores the value at each of some nodes, which ascend, in dst.
	Read(dst []float64, nodes []graph.NodeID)
	// Lowest returns a number that no value is below. The closer it is, the less is searched.
	Lowest() float64
}

const (
	// leastRate keeps costs positive however attractive a place is.
	leastRate = 0.1
	// MostAvoid is the size at which a field's values are capped.
	MostAvoid = 1e15
)

// rate returns what a unit of length costs on ground of cost 1.
func rate(avoid float64) float64 {
	if avoid < leastRate-1 {
		return leastRate
	}
	return 1 + avoid
}

// narrow returns a field's value as it is stored.
func narrow(v float64) float32 { return float32(clamp(v, -MostAvoid, MostAvoid)) }

// A search reads its field 1<<runShift nodes at a time.
const runShift = 5

// A lazy is a table that one query fills in, a run at a time, as it needs it.
type lazy struct {
	values []float32
	filled []uint32 // by run: the query that filled it
}

func (z *lazy) fit(n int) {
	if len(z.values) < n {
		z.values, z.filled = make([]float32, n), make([]uint32, n>>runShift+1)
	}
}

// A reader reads the field for one query at a time: from a route's weights, which hold all of
// it, or from a Field, where the query goes.
type reader struct {
	net   *network
	field Field
	query uint32
	// avoid is by node and rates by probe. Both are nil when there is no field.
	avoid, rates []float32
	slopes       []slope // the weights', by cell

	atNodes, atProbes lazy
	nodes             [1 << runShift]graph.NodeID
	values            [1 << runShift]float64
	fitted            [1024]fitted // by cell, modulo the length
}

type fitted struct {
	slope
	cell  graph.CellID
	query uint32
}

func (r *reader) begin(n *network, field Field, w *Weights) {
	if r.query++; r.query == math.MaxUint32 {
		*r = reader{query: 1}
	}
	r.net, r.field, r.avoid, r.rates, r.slopes = n, field, nil, nil, nil
	if w != nil {
		r.avoid, r.slopes = w.avoid, w.slopes
	} else if field != nil {
		r.atNodes.fit(n.level.NumNodes())
		r.atProbes.fit(len(n.probes))
		r.avoid, r.rates = r.atNodes.values, r.atProbes.values
	}
}

// needProbe makes r.rates[probe] valid. There must be a Field.
func (r *reader) needProbe(probe int32) {
	if r.atProbes.filled[probe>>runShift] != r.query {
		r.readProbes(int(probe >> runShift))
	}
}

func (r *reader) readProbes(run int) {
	r.atProbes.filled[run] = r.query
	first := run << runShift
	nodes := r.net.probes[first:min(first+1<<runShift, len(r.net.probes))]
	split := r.net.nookProbes - first
	if split <= 0 || split >= len(nodes) {
		r.field.Read(r.values[:len(nodes)], nodes)
	} else {
		r.field.Read(r.values[:split], nodes[:split])
		r.field.Read(r.values[split:len(nodes)], nodes[split:])
	}
	for i, v := range r.values[:len(nodes)] {
		r.rates[first+i] = float32(rate(float64(narrow(v))))
	}
}

func (r *reader) readNodes(run int) {
	r.atNodes.filled[run] = r.query
	first := run << runShift
	n := min(1<<runShift, r.net.level.NumNodes()-first)
	for i := range n {
		r.nodes[i] = graph.NodeID(first + i)
	}
	r.field.Read(r.values[:n], r.nodes[:n])
	for i, v := range r.values[:n] {
		r.avoid[first+i] = narrow(v)
	}
}

// slopeOf returns a cell's slope, which is valid until the next call. There must be a field.
func (r *reader) slopeOf(c graph.CellID) *slope {
	if r.field == nil {
		return &r.slopes[c]
	}
	return r.fitLazily(c)
}

func (r *reader) fitLazily(c graph.CellID) *slope {
	known := &r.fitted[c%graph.CellID(len(r.fitted))]
	if known.cell != c || known.query != r.query {
		edges := r.net.level.Edges(c)
		for i := range edges {
			if run := edges[i].Node >> runShift; r.atNodes.filled[run] != r.query {
				r.readNodes(int(run))
			}
		}
		known.cell, known.query, known.slope = c, r.query, fitSlope(edges, r.avoid, r.net.grid.origin)
	}
	return &known.slope
}
