package reducer

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// addGroup is how many maps are fetched from memory together.
const addGroup = 64

// A layer is the working copy of a snapshot.Layer.
type layer struct {
	published snapshot.Layer
	sums      []int64 // nil while all zero; a whole number of chunks
	dirty     []bool  // by chunk: may differ from published
	// queues and others are to be added at the next Reduce.
	queues []queue
	others []scaledMap // that are in no arena
	spare  []delta
}

type scaledMap struct {
	influence.Map
	scale int32
}

// A queue has the terms whose maps are in one view's arena. Queueing one reads no
// memory: the reads are made later, in node order.
type queue struct {
	view   *mapcache.View
	deltas []delta
}

type delta struct {
	node  graph.NodeID
	scale int32
}

// queue returns the layer's queue for a view.
func (l *layer) queue(view *mapcache.View) *queue {
	for i := range l.queues {
		if l.queues[i].view == view {
			return &l.queues[i]
		}
	}
	l.queues = append(l.queues, queue{view: view})
	return &l.queues[len(l.queues)-1]
}

// resize gives the layer that many chunks. Any that it drops must be all zero.
func (l *layer) resize(chunks int) {
	if chunks == len(l.dirty) {
		return
	}
	l.dirty = resized(l.dirty, chunks)
	if l.sums != nil {
		l.sums = resized(l.sums, chunks<<column.ChunkShift)
	}
	p := &l.published
	if p.Sums = p.Sums.Resized(chunks); p.HalfLife > 0 {
		p.Peaks, p.PeakTimes = p.Peaks.Resized(chunks), p.PeakTimes.Resized(chunks)
	}
}

func resized[T any](values []T, n int) []T {
	return append(values[:min(n, len(values))], make([]T, max(n-len(values), 0))...)
}

func (l *layer) hasWork() bool {
	return len(l.others) > 0 || slices.ContainsFunc(l.queues, func(q queue) bool { return len(q.deltas) > 0 })
}

func (l *layer) allSums() []int64 {
	if l.sums == nil {
		l.sums = make([]int64, len(l.dirty)<<column.ChunkShift)
	}
	return l.sums
}

func (l *layer) chunk(c int) *[column.ChunkLen]int64 {
	return (*[column.ChunkLen]int64)(l.allSums()[c<<column.ChunkShift:])
}

// add applies what is queued.
func (l *layer) add() {
	for _, t := range l.others {
		t.AddTo(l.allSums(), int64(t.scale), l.dirty)
	}
	clear(l.others)
	l.others = l.others[:0]
	for i := range l.queues {
		if q := &l.queues[i]; len(q.deltas) > 0 {
			l.sort(q)
			l.addFrom(q.view, merge(q.deltas))
			q.deltas = q.deltas[:0]
		}
	}
}

// addFrom adds deltas that are in node order, so that the sums stay in the
// processor's cache.
//
// The maps don't fit that cache, and waiting for one after another would take
// most of the time. So a group's addresses are read first, in a loop whose reads
// don't depend on each other, and each map is prefetched a few turns ahead.
func (l *layer) addFrom(v *mapcache.View, deltas []delta) {
	const ahead = 6
	sums := l.allSums()
	var maps [addGroup + ahead]influence.Map
	for rest := deltas; len(rest) > 0; rest = rest[min(len(rest), addGroup):] {
		for i, d := range rest[:min(len(rest), len(maps))] {
			maps[i] = v.At(v.Known(d.node))
		}
		for i, d := range rest[:min(len(rest), addGroup)] {
			if i+ahead < len(rest) {
				maps[i+ahead].Prefetch()
			}
			maps[i].AddTo(sums, int64(d.scale), l.dirty)
		}
	}
}

// merge sums neighbouring deltas of one map, in place, and drops those that come
// to nothing: an agent leaving a node cancels one arriving.
func merge(deltas []delta) []delta {
	merged := deltas[:0]
	for i := 0; i < len(deltas); {
		d := deltas[i]
		for i++; i < len(deltas) && deltas[i].node == d.node && max(d.scale, -d.scale) < math.MaxInt32/2; i++ {
			d.scale += deltas[i].scale
		}
		if d.scale != 0 {
			merged = append(merged, d)
		}
	}
	return merged
}

// sort is a radix sort on the bits that a node id can have.
func (l *layer) sort(q *queue) {
	const digitBits, digitMask = 9, 1<<9 - 1
	from, to := q.deltas, slices.Grow(l.spare[:0], len(q.deltas))[:len(q.deltas)]
	for shift := uint(0); len(l.allSums())>>shift > 0; shift += digitBits {
		var starts [digitMask + 1]int32
		for _, d := range from {
			starts[d.node>>(shift&31)&digitMask]++
		}
		total := int32(0)
		for digit, count := range starts {
			starts[digit] = total
			total += count
		}
		for _, d := range from {
			digit := d.node >> (shift & 31) & digitMask
			to[starts[digit]] = d
			starts[digit]++
		}
		from, to = to, from
	}
	q.deltas, l.spare = from, to
}
