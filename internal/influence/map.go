package influence

import (
	"encoding/binary"
	"fmt"
	"iter"
	"sort"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ChunkShift says how finely Sums are kept: by chunks of 1<<ChunkShift nodes.
const ChunkShift = 10

// A Map is one agent's weights of one kind, in the form in which it is sent,
// cached and added. It is a list of blocks in ascending order, each little-endian:
//
//	u24      the block's number: it has the 8 nodes from 8 times that
//	8 x u16  their weights, up to WeightOne; 0 for a node past the level's last
//
// A block is one cache line of a layer, and adding one takes no branch. All methods
// but Check assume a Map that came from a Propagator or passed Check.
type Map []byte

const (
	blockShift  = 3
	blockNodes  = 1 << blockShift
	numberBytes = 3
	numberMask  = 1<<(8*numberBytes) - 1
	weightBytes = 2
	blockBytes  = numberBytes + blockNodes*weightBytes
)

type block [blockBytes]byte

func (b *block) number() int { return int(binary.LittleEndian.Uint32(b[:]) & numberMask) }

// weight returns that of node n, which is in the block, or of the block's nth.
func (b *block) weight(n int) uint16 {
	return binary.LittleEndian.Uint16(b[numberBytes+n&(blockNodes-1)*weightBytes:])
}

// weightsInRange reports whether no weight is above WeightOne: none has both its top bit and another.
func (b *block) weightsInRange() bool {
	const tops = 0x0001_0001_0001_0001 * WeightOne
	over := func(four uint64) uint64 { return (four&^tops + (tops - tops>>15)) & four & tops }
	return over(binary.LittleEndian.Uint64(b[numberBytes:]))|over(binary.LittleEndian.Uint64(b[numberBytes+8:])) == 0
}

func (m Map) blocks() int { return len(m) / blockBytes }

func (m Map) block(i int) *block { return (*block)(m[i*blockBytes:]) }

// seek returns the place of the first block that has node n or a later one.
func (m Map) seek(n graph.NodeID) int {
	return sort.Search(m.blocks(), func(i int) bool { return m.block(i).number() >= int(n>>blockShift) })
}

// Check reports whether m is well formed for a level of numNodes nodes.
func (m Map) Check(numNodes int) error {
	if len(m)%blockBytes != 0 {
		return fmt.Errorf("the map has %d bytes, which is not a whole number of blocks", len(m))
	}
	end := 0
	for i := range m.blocks() {
		b := m.block(i)
		first := b.number() << blockShift
		if first < end || first >= numNodes {
			return fmt.Errorf("the map's block at node %d is out of order, or past the level's %d nodes", first, numNodes)
		}
		end = first + blockNodes
		if end <= numNodes && b.weightsInRange() {
			continue
		}
		for n := first; n < end; n++ {
			if w := b.weight(n); w > WeightOne || n >= numNodes && w != 0 {
				return fmt.Errorf("the map has a weight of %d at node %d; the most is %d, at %d nodes", w, n, WeightOne, numNodes)
			}
		}
	}
	return nil
}

// All yields the nodes that have a weight above zero, in ascending order.
func (m Map) All() iter.Seq2[graph.NodeID, uint16] {
	return func(yield func(graph.NodeID, uint16) bool) {
		for i := range m.blocks() {
			b := m.block(i)
			for k := range blockNodes {
				if w := b.weight(k); w != 0 && !yield(graph.NodeID(b.number()<<blockShift+k), w) {
					return
				}
			}
		}
	}
}

// AddValues adds weight times scale to dst[i] for each nodes[i]. It is fastest
// if the nodes ascend.
func (m Map) AddValues(dst []float64, nodes []graph.NodeID, scale float64) {
	at := 0
	for i, n := range nodes {
		if i == 0 || n < nodes[i-1] {
			at = m.seek(n)
		}
		for at < m.blocks() && m.block(at).number() < int(n>>blockShift) {
			at++
		}
		if at == m.blocks() || m.block(at).number() != int(n>>blockShift) {
			continue
		}
		if w := m.block(at).weight(int(n)); w != 0 {
			dst[i] += float64(scale * float64(w))
		}
	}
}

// appendMap appends the Map that gives each reached node the weight of e's curve at its distance.
func appendMap(dst []byte, reached *Reached, e *Emission) []byte {
	perRange, open := 1/e.Range, -1
	for i, distance := range reached.Distances {
		x := float64(float64(distance) * perRange)
		if x > 1 {
			x = 1 // a distance can round up
		}
		weight := uint16(float64(e.Curve.At(x)*WeightOne) + 0.5)
		if weight == 0 {
			continue
		}
		n := int(reached.Nodes[i])
		if n>>blockShift != open {
			open = n >> blockShift
			fresh := block{byte(open), byte(open >> 8), byte(open >> 16)}
			dst = append(dst, fresh[:]...)
		}
		binary.LittleEndian.PutUint16(dst[len(dst)-(blockNodes-n&(blockNodes-1))*weightBytes:], weight)
	}
	return dst
}
