package influence

import (
	"encoding/binary"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Renumberer moves maps to a level that has other ids for the same nodes. It reuses its memory.
type Renumberer struct {
	To []graph.NodeID // by old id; NoNode for a node that is gone

	weights []uint64 // each a new id, and in the low 16 bits its weight
	result  Map
}

// Renumber returns m with the new ids, good until the next call, or false if one of its nodes is gone.
func (r *Renumberer) Renumber(m Map) (Map, bool) {
	r.weights = r.weights[:0]
	for n, weight := range m.All() {
		if r.To[n] == graph.NoNode {
			return nil, false
		}
		r.weights = append(r.weights, uint64(r.To[n])<<16|uint64(weight))
	}
	slices.Sort(r.weights)
	out, open := r.result[:0], -1
	for _, w := range r.weights {
		n := int(w >> 16)
		if n>>blockShift != open {
			open = n >> blockShift
			fresh := block{byte(open), byte(open >> 8), byte(open >> 16)}
			out = append(out, fresh[:]...)
		}
		binary.LittleEndian.PutUint16(out[len(out)-(blockNodes-n&(blockNodes-1))*weightBytes:], uint16(w))
	}
	r.result = out
	return out, true
}
