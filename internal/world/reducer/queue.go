package reducer

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A tile, here, is a run of nodes, which along the Hilbert curve is a compact piece of ground.
const (
	tileBits = 6
	numTiles = 1 << tileBits
)

// A Queue holds, by tile, the terms whose maps are anchored at nodes, until the next Reduce.
// Each core fills its own. Queueing a term reads no memory: the reads are made later, in node order.
type Queue struct {
	resolver *Resolver
	format   deltaFormat
	maps     int // that its deltas stand for
	tiles    [numTiles][]delta
}

var freeQueues = sync.Pool{New: func() any { return new(Queue) }}

// A delta is a term. From its high bits down it has its node's place in the tile, its channel, and its scale.
type delta uint64

const scaleBits = 21 // holds the greatest strength, and a sign

// A deltaFormat has the widths of those fields.
type deltaFormat struct{ nodeBits, channelBits uint8 }

func (d delta) key() uint64  { return uint64(d) >> scaleBits }
func (d delta) scale() int64 { return int64(d) << (64 - scaleBits) >> (64 - scaleBits) }

// Queues returns a queue for each of that many cores. They are good until the next Reduce, or change of ground.
func (r *Reducer) Queues(workers int) []*Queue {
	for len(r.queues) < workers {
		q := freeQueues.Get().(*Queue)
		q.resolver = r.resolver
		q.format.nodeBits = uint8(max(bits.Len(uint(r.resolver.Level().NumNodes()))-tileBits, 0))
		q.format.channelBits = uint8(bits.Len(uint(max(len(r.resolver.channels)-1, 0))))
		r.queues = append(r.queues, q)
	}
	return r.queues[:workers]
}

// Queued reports whether terms may wait for Reduce. Their maps must stay in the cache until then.
func (r *Reducer) Queued() bool { return len(r.queues) > 0 }

func (q *Queue) push(node graph.NodeID, channel int32, scale int32) {
	f := q.format
	key := uint64(node)&(1<<(f.nodeBits&63)-1)<<(f.channelBits&63) | uint64(channel)
	tile := &q.tiles[node>>(f.nodeBits&31)%numTiles]
	*tile = append(*tile, delta(key<<scaleBits|uint64(scale)&(1<<scaleBits-1)))
}

func (q *Queue) free() {
	for i := range q.tiles {
		q.tiles[i] = q.tiles[i][:0]
	}
	q.resolver, q.maps = nil, 0
	freeQueues.Put(q)
}

// sortDeltas sorts by key, which has that many bits. It may swap its two slices.
func sortDeltas(deltas, spare []delta, keyBits uint8) (sorted, other []delta) {
	const digitBits, digitMask, few = 8, 1<<8 - 1, 64
	if len(deltas) < few {
		slices.Sort(deltas)
		return deltas, spare
	}
	from, to := deltas, slices.Grow(spare[:0], len(deltas))[:len(deltas)]
	for shift := uint8(scaleBits); shift < scaleBits+keyBits; shift += digitBits {
		var starts [digitMask + 1]int32
		for _, d := range from {
			starts[d>>(shift&63)&digitMask]++
		}
		total := int32(0)
		for digit, count := range &starts {
			starts[digit] = total
			total += count
		}
		for _, d := range from {
			digit := d >> (shift & 63) & digitMask
			to[starts[digit]] = d
			starts[digit]++
		}
		from, to = to, from
	}
	return from, to
}

// A net is the sum of the deltas that have one key.
type net struct {
	key   uint64
	scale int64
}

// appendNets appends the nets of sorted deltas, but for those that come to nothing: an agent leaving
// a node cancels one arriving. A net that would not fit an int32 is given in parts.
func appendNets(dst []net, deltas []delta) []net {
	n := len(dst)
	dst = slices.Grow(dst, len(deltas))[:n+len(deltas)]
	scale := int64(0)
	for i, d := range deltas {
		next := uint64(math.MaxUint64)
		if i+1 < len(deltas) {
			next = deltas[i+1].key()
		}
		scale += d.scale()
		dst[n] = net{d.key(), scale}
		// Written so as to need no branch, which would be a coin toss.
		ends := next ^ d.key() | uint64(scale+1<<30)>>31
		ends = (ends | -ends) >> 63
		n += int(ends & (uint64(scale|-scale) >> 63))
		scale &= int64(ends) - 1
	}
	return dst[:n]
}
