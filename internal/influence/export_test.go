package influence

import "github.com/kehai-mesh/kehai/pkg/graph"

// At returns the weight of one node.
func (m Map) At(n graph.NodeID) uint16 {
	var weight [1]float64
	m.AddValues(weight[:], []graph.NodeID{n}, 1)
	return uint16(weight[0])
}
