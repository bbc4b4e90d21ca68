package route

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// In a world with few agents, a field has one value nearly everywhere. Such worlds start their weights from
// those of a level field, which they all share, so that each pays only for where it differs.

const (
	// A terrain keeps the weights of so many level fields.
	keptLevelFields = 4
	// A field is nearly level if it has one value at mostPolled of polledNodes.
	polledNodes = 32
	mostPolled  = 28
)

type levelField float32

func (f levelField) Read(dst []float64, nodes []graph.NodeID) {
	for i := range nodes {
		dst[i] = float64(f)
	}
}

func (f levelField) Lowest() float64 { return float64(f) }

// sharedStart returns the weights of the level field that w's is nearly, or nil.
func (w *weigher) sharedStart() *Weights {
	base, nodes, values := w.terrain.base, w.nodes[:polledNodes], w.values[:polledNodes]
	for i := range nodes {
		nodes[i] = graph.NodeID(i * base.level.NumNodes() / polledNodes)
	}
	w.field.Read(values, nodes)
	slices.Sort(values)
	usual := values[polledNodes/2]
	if last := slices.Index(values, usual) + mostPolled - 1; last >= polledNodes || values[last] != usual {
		return nil
	}
	value := capped(usual)
	return base.levelled.FindOrPut(func(other float32) bool { return other == value }, func() (float32, func() *Weights) {
		return value, sync.OnceValue(func() *Weights {
			level := &weigher{Weights: &Weights{terrain: base, lowest: float64(value)}, field: levelField(value)}
			level.readAll()
			return level.weighAll()
		})
	})()
}
