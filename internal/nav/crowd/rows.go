package crowd

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A row is where a body is kept. Bodies change rows between steps, so that those which are near
// each other on the ground are near in memory. No result depends on it.
type row int32

// noRow is the row of a free slot.
const noRow row = -1

// A status says what a step has to do for a body.
type status uint8

const (
	asleep status = iota // nothing, until another comes against it
	edited               // show it afresh, and step it
	shown                // step it: the last step left its peer and mark ready
)

// bodies holds the rows, with no gaps.
type bodies struct {
	rows  []row  // by slot
	poses []Pose // by slot
	free  []Slot

	// By row. During a step, peers and marks go on past the movers with the others.
	movers []mover
	ids    []uint64
	status []status
	marks  []mark
	// peers are what the present step reads, and nextPeers what it writes. A sleeper has the same in both.
	peers, nextPeers []peer

	// A sort is spread over many steps. unsorted are the slots that are yet to be put in the rows from sorted on.
	unsorted, plan []Slot
	sorted         row
	buckets        []int32
}

func (b *bodies) mover(s Slot) *mover { return &b.movers[b.rows[s]] }

// extended returns the first n of a slice and one more, which may hold what was there before. It doubles
// when full: append's smaller steps would copy a large crowd five times over as it is ordered.
func extended[T any](s []T, n int) []T {
	if n == cap(s) {
		s = append(make([]T, 0, max(2*n, 4)), s...)
	}
	return s[:n+1]
}

// Grow makes room for n more bodies at once.
func (c *Crowd) Grow(n int) {
	if n += len(c.movers); n > cap(c.movers) {
		n += n / 8
		c.movers, c.poses, c.peers, c.nextPeers = roomFor(c.movers, n), roomFor(c.poses, n), roomFor(c.peers, n), roomFor(c.nextPeers, n)
	}
}

func roomFor[T any](s []T, n int) []T { return slices.Grow(s, max(0, n-len(s))) }

// add gives a body a slot and a row.
func (b *bodies) add(id uint64, cell graph.CellID) Slot {
	s, n := Slot(len(b.rows)), len(b.movers)
	if last := len(b.free) - 1; last >= 0 {
		s, b.free = b.free[last], b.free[:last]
	} else {
		b.rows, b.poses = append(b.rows, noRow), extended(b.poses, len(b.poses))
	}
	b.movers, b.peers, b.nextPeers = extended(b.movers, n), extended(b.peers, n), extended(b.nextPeers, n)
	b.ids, b.status, b.marks = append(b.ids, id), append(b.status, edited), append(b.marks[:n], mark{cell: cell})
	b.rows[s] = row(n)
	return s
}

func (b *bodies) remove(s Slot) {
	last := len(b.movers) - 1
	b.swap(b.rows[s], row(last))
	b.movers, b.ids, b.status = b.movers[:last], b.ids[:last], b.status[:last]
	b.rows[s], b.free = noRow, append(b.free, s)
}

func (b *bodies) swap(i, j row) {
	if i == j {
		return
	}
	b.movers[i], b.movers[j] = b.movers[j], b.movers[i]
	b.ids[i], b.ids[j] = b.ids[j], b.ids[i]
	b.status[i], b.status[j] = b.status[j], b.status[i]
	b.marks[i], b.marks[j] = b.marks[j], b.marks[i]
	b.peers[i], b.peers[j] = b.peers[j], b.peers[i]
	b.nextPeers[i], b.nextPeers[j] = b.nextPeers[j], b.nextPeers[i]
	b.marks[i].row, b.marks[j].row = i, j
	b.rows[b.movers[i].slot], b.rows[b.movers[j].slot] = i, j
}

// wake has a body take part in the next step.
func (b *bodies) wake(r row) {
	if b.status[r] == asleep {
		b.status[r] = edited
	}
}

const (
	// cachedBodies is about how many bodies fit in a core's cache, with the ground under them.
	cachedBodies = 1024
	// sortSteps is the number of steps over which a larger crowd is sorted, again and again.
	sortSteps = 32
)

// sortSome brings some rows into the order of their cells, which are numbered along a Hilbert curve.
// A step then reads the bodies and the ground from end to end, and finds neighbours in the cache.
func (b *bodies) sortSome(cells int) {
	if len(b.movers) <= cachedBodies {
		return
	}
	if len(b.unsorted) == 0 {
		b.planSort(cells)
	}
	some := b.unsorted[:min(len(b.unsorted), len(b.movers)/sortSteps+1)]
	b.unsorted = b.unsorted[len(some):]
	for i, s := range some {
		if r := b.rows[some[min(i+4, len(some)-1)]]; r > b.sorted+4 {
			prefetch.Slice(b.movers[r : r+1])
		}
		if r := b.rows[s]; r >= b.sorted { // or it has been removed, or has filled the gap of one that was
			b.swap(b.sorted, r)
			b.sorted++
		}
	}
}

// planSort lists the slots by cell, with a counting sort.
func (b *bodies) planSort(cells int) {
	n := len(b.movers)
	scale := uint64(n) << 32 / uint64(cells+1)
	bucket := func(k *mark) uint64 { return min(uint64(k.cell), uint64(cells)) * scale >> 32 }
	b.buckets, b.plan = resize(b.buckets, n+1), resize(b.plan, n)
	clear(b.buckets)
	for r := range n {
		b.buckets[bucket(&b.marks[r])+1]++
	}
	for i := range n {
		b.buckets[i+1] += b.buckets[i]
	}
	for s, r := range b.rows {
		if r != noRow {
			next := &b.buckets[bucket(&b.marks[r])]
			b.plan[*next] = Slot(s)
			*next++
		}
	}
	b.unsorted, b.sorted = b.plan, 0
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
