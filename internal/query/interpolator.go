package query

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An interpolator finds the value at a spot from those at the nodes round it.
type interpolator struct {
	nodes   []graph.NodeID
	values  []float64 // the caller's to fill in
	weights []graph.Weight
}

// surround sets p.nodes to the nodes that a spot's value comes from, and
// makes room for theirs in p.values.
func (p *interpolator) surround(l *graph.Level, spot graph.Spot) {
	p.weights, p.nodes = l.AppendWeights(p.weights[:0], spot), p.nodes[:0]
	for _, weight := range p.weights {
		p.nodes = append(p.nodes, weight.Node)
	}
	p.values = resized(p.values, len(p.nodes))
}

// interpolate blends p.values. Rounding never takes the result outside their
// range, so level ground reads exactly level and a tie stays a tie.
func (p *interpolator) interpolate() float64 {
	sum, low, high := 0.0, p.values[0], p.values[0]
	for i, v := range p.values {
		sum += float64(p.weights[i].Share * v)
		low, high = min(low, v), max(high, v)
	}
	return positiveZero(max(low, min(sum, high)))
}

// positiveZero returns x, with 0 for negative zero.
func positiveZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}
