package reducer

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// addGroup is how many maps are fetched from memory together.
const addGroup = 64

// A layer is the working copy of a snapshot.Layer.
type layer struct {
	published snapshot.Layer
	sums      []int64 // nil while all zero; a whole number of chunks
	dirty     []bool  // by chunk: may differ from published
	// deltas and others are to be added at the next Reduce.
	deltas, spare []delta
	others        []term // whose maps are in entries
}

// A delta is a term whose map is on a shelf. Queueing one reads no memory: the
// reads are made later, in node order.
type delta struct {
	emitter *emitter
	node    graph.NodeID
	scale   int32
}

func (l *layer) allSums() []int64 {
	if l.sums == nil {
		l.sums = make([]int64, len(l.dirty)<<snapshot.ChunkShift)
	}
	return l.sums
}

func (l *layer) chunk(c int) *[snapshot.ChunkLen]int64 {
	return (*[snapshot.ChunkLen]int64)(l.allSums()[c<<snapshot.ChunkShift:])
}

// add applies what is queued, the deltas in node order so that the sums stay in
// the processor's cache.
//
// The maps don't fit that cache, and waiting for one after another would take
// most of the time. So a group's addresses are read first, in a loop whose reads
// don't depend on each other, and each map is prefetched a few turns ahead.
func (l *layer) add() {
	for _, t := range l.others {
		t.entry.data.AddTo(l.allSums(), int64(t.scale), l.dirty)
	}
	clear(l.others)
	l.others = l.others[:0]
	if len(l.deltas) == 0 {
		return
	}
	const ahead = 6
	sums := l.allSums()
	l.sortDeltas()
	l.mergeDeltas()
	var maps [addGroup + ahead]influence.Map
	for rest := l.deltas; len(rest) > 0; rest = rest[min(len(rest), addGroup):] {
		for i, d := range rest[:min(len(rest), len(maps))] {
			maps[i] = d.emitter.at(d.node)
		}
		for i, d := range rest[:min(len(rest), addGroup)] {
			if i+ahead < len(rest) {
				maps[i+ahead].Prefetch()
			}
			maps[i].AddTo(sums, int64(d.scale), l.dirty)
		}
	}
	l.deltas = l.deltas[:0]
}

// mergeDeltas sums neighbouring deltas of one map, and drops those that come to
// nothing: an agent leaving a node cancels one arriving.
func (l *layer) mergeDeltas() {
	merged := l.deltas[:0]
	for i := 0; i < len(l.deltas); {
		d := l.deltas[i]
		for i++; i < len(l.deltas) && l.deltas[i].node == d.node && l.deltas[i].emitter == d.emitter && max(d.scale, -d.scale) < math.MaxInt32/2; i++ {
			d.scale += l.deltas[i].scale
		}
		if d.scale != 0 {
			merged = append(merged, d)
		}
	}
	l.deltas = merged
}

// sortDeltas is a radix sort on the bits that a node id can have.
func (l *layer) sortDeltas() {
	const digitBits, digitMask = 10, 1<<10 - 1
	l.spare = slices.Grow(l.spare[:0], len(l.deltas))[:len(l.deltas)]
	for shift := 0; len(l.sums)>>shift > 0; shift += digitBits {
		var starts [digitMask + 1]int32
		for _, d := range l.deltas {
			starts[d.node>>shift&digitMask]++
		}
		total := int32(0)
		for digit, count := range starts {
			starts[digit] = total
			total += count
		}
		for _, d := range l.deltas {
			digit := d.node >> shift & digitMask
			l.spare[starts[digit]] = d
			starts[digit]++
		}
		l.deltas, l.spare = l.spare, l.deltas
	}
}
