package influence

import (
	"encoding/binary"
	"fmt"
	"iter"
	"sort"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ChunkShift says how finely AddTo reports what it changed: by chunks of
// 1<<ChunkShift nodes.
const ChunkShift = 10

// A Map is one agent's weights of one kind, in the form in which it is sent,
// cached and added. It is a list of tiles in ascending order, each little-endian:
//
//	u24      the tile's number: it has the 8 nodes from 8 times that
//	8 x u16  their weights, up to WeightOne; 0 for a node past the level's last
//
// A tile is one cache line of a layer, and adding one takes no branch. All methods
// but Check assume a Map that came from a Propagator or passed Check.
type Map []byte

const (
	tileShift   = 3
	tileNodes   = 1 << tileShift
	numberBytes = 3
	numberMask  = 1<<(8*numberBytes) - 1
	weightBytes = 2
	tileBytes   = numberBytes + tileNodes*weightBytes
)

type tile [tileBytes]byte

func (t *tile) number() int { return int(binary.LittleEndian.Uint32(t[:]) & numberMask) }

// weight returns that of node n, which is in the tile, or of the tile's nth.
func (t *tile) weight(n int) uint16 {
	return binary.LittleEndian.Uint16(t[numberBytes+n&(tileNodes-1)*weightBytes:])
}

func (m Map) tiles() int { return len(m) / tileBytes }

func (m Map) tile(i int) *tile { return (*tile)(m[i*tileBytes:]) }

// seek returns the place of the first tile that has node n or a later one.
func (m Map) seek(n graph.NodeID) int {
	return sort.Search(m.tiles(), func(i int) bool { return m.tile(i).number() >= int(n>>tileShift) })
}

// Check reports whether m is well formed for a level of numNodes nodes.
func (m Map) Check(numNodes int) error {
	if len(m)%tileBytes != 0 {
		return fmt.Errorf("the map has %d bytes, which is not a whole number of tiles", len(m))
	}
	end := 0
	for i := range m.tiles() {
		t := m.tile(i)
		first := t.number() << tileShift
		if first < end || first >= numNodes {
			return fmt.Errorf("the map's tile at node %d is out of order, or past the level's %d nodes", first, numNodes)
		}
		end = first + tileNodes
		for n := first; n < end; n++ {
			if w := t.weight(n); w > WeightOne || n >= numNodes && w != 0 {
				return fmt.Errorf("the map has a weight of %d at node %d; the most is %d, at %d nodes", w, n, WeightOne, numNodes)
			}
		}
	}
	return nil
}

// All yields the nodes that have a weight above zero, in ascending order.
func (m Map) All() iter.Seq2[graph.NodeID, uint16] {
	return func(yield func(graph.NodeID, uint16) bool) {
		for i := range m.tiles() {
			t := m.tile(i)
			for k := range tileNodes {
				if w := t.weight(k); w != 0 && !yield(graph.NodeID(t.number()<<tileShift+k), w) {
					return
				}
			}
		}
	}
}

// At returns the weight of one node.
func (m Map) At(n graph.NodeID) uint16 { return m.weightIn(m.seek(n), n) }

// weightIn returns n's weight if the ith tile, which need not exist, has it.
func (m Map) weightIn(i int, n graph.NodeID) uint16 {
	if i < m.tiles() && m.tile(i).number() == int(n>>tileShift) {
		return m.tile(i).weight(int(n))
	}
	return 0
}

// AddValues adds weight times scale to dst[i] for each nodes[i]. It is fastest
// if the nodes ascend.
func (m Map) AddValues(dst []float64, nodes []graph.NodeID, scale float64) {
	at := 0
	for i, n := range nodes {
		if i == 0 || n < nodes[i-1] {
			at = m.seek(n)
		}
		for at < m.tiles() && m.tile(at).number() < int(n>>tileShift) {
			at++
		}
		if w := m.weightIn(at, n); w != 0 {
			dst[i] += float64(scale * float64(w))
		}
	}
}
