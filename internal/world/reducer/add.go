package reducer

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The work that is worth a core.
const (
	termsPerWorker  = 2048
	chunksPerWorker = 64
)

// A scaledMap is a term that is ready to be added.
type scaledMap struct {
	influence.Map
	layer, scale int32
}

// An adder is one core's share of what a tick adds to the layers. Integers add up to the same in any
// order, so cores share nothing until their pages are folded into the layers.
type adder struct {
	sums          []influence.Sums // by layer
	deltas, spare []delta
	nets          []net
	maps          []scaledMap
}

var freeAdders = sync.Pool{New: func() any { return new(adder) }}

// flush adds what is queued to the layers' sums.
func (r *Reducer) flush(workers int) {
	terms := len(r.others)
	for _, q := range r.queues {
		terms += q.maps
	}
	if terms > 0 {
		adders := make([]*adder, parallel.Workers(workers, terms, termsPerWorker))
		for i := range adders {
			adders[i] = freeAdders.Get().(*adder)
			adders[i].sums = resized(adders[i].sums, max(len(r.layers), len(adders[i].sums)))
		}
		r.add(adders)
		r.fold(adders, workers)
		for _, a := range adders {
			a.free()
		}
	}
	for _, q := range r.queues {
		q.free()
	}
	clear(r.queues)
	clear(r.others)
	r.queues, r.others, r.hits = r.queues[:0], r.others[:0], r.hits+terms
}

// add gives the tiles out in a few long runs, since each core needs pages for all the ground round its own.
func (r *Reducer) add(adders []*adder) {
	runs := min(4*len(adders)-3, numTiles)
	parallel.For(len(adders), runs, func(worker, run int) {
		a := adders[worker]
		for tile := run * numTiles / runs; tile < (run+1)*numTiles/runs; tile++ {
			a.addTile(r.queues, tile)
		}
		a.addMaps(r.others[run*len(r.others)/runs : (run+1)*len(r.others)/runs])
	})
}

// addTile adds a tile's terms in node order. So the sums stay in the processor's cache, and a map
// that several factions need is read from memory once.
func (a *adder) addTile(queues []*Queue, tile int) {
	a.deltas = a.deltas[:0]
	for _, q := range queues {
		a.deltas = append(a.deltas, q.tiles[tile]...)
	}
	if len(a.deltas) == 0 {
		return
	}
	f, channels := queues[0].format, queues[0].resolver.channels
	a.deltas, a.spare = sortDeltas(a.deltas, a.spare, f.nodeBits+f.channelBits)
	a.nets = appendNets(a.nets[:0], a.deltas)
	maps := a.maps[:0]
	for _, n := range a.nets {
		node := graph.NodeID(tile<<(f.nodeBits&63)) | graph.NodeID(n.key>>(f.channelBits&63))
		for _, out := range channels[n.key&(1<<(f.channelBits&63)-1)] {
			maps = append(maps, scaledMap{out.view.At(out.view.Known(node)), out.layer, int32(n.scale)})
		}
	}
	a.addMaps(maps)
	clear(maps) // or a pooled adder would keep slabs that the cache has dropped
	a.maps = maps
}

// addMaps prefetches each map a few turns ahead. The maps don't fit the processor's cache, and
// waiting for one after another would take most of the time.
func (a *adder) addMaps(maps []scaledMap) {
	const ahead = 8
	for i := range maps {
		if i+ahead < len(maps) {
			maps[i+ahead].Prefetch()
		}
		m := &maps[i]
		a.sums[m.layer].Add(m.Map, m.scale)
	}
}

func (a *adder) free() {
	for i := range a.sums {
		a.sums[i].Reset()
	}
	freeAdders.Put(a)
}

// fold packs the chunks that the adders have touched. The others are shared with the tick before.
func (r *Reducer) fold(adders []*adder, workers int) {
	touched := r.touched[:0] // each a layer, and in the low half a chunk
	for i := range r.layers {
		first := len(touched)
		for _, a := range adders {
			for _, chunk := range a.sums[i].Touched() {
				touched = append(touched, uint64(i)<<32|uint64(chunk))
			}
		}
		if l := &r.layers[i]; len(touched) > first {
			l.sums = slices.Clone(l.sums)
		}
	}
	slices.Sort(touched)
	r.touched = slices.Compact(touched)
	parallel.For(parallel.Workers(workers, len(r.touched), chunksPerWorker), len(r.touched), func(_, k int) {
		layer, chunk := r.touched[k]>>32, int(uint32(r.touched[k]))
		var total *influence.Page
		for _, a := range adders {
			total = merged(total, a.sums[layer].Take(chunk))
		}
		sums, values := r.layers[layer].sums, (*[column.ChunkLen]int64)(total)
		sums[chunk].AddTo(values)
		sums[chunk] = column.Pack(values, sums[chunk])
		total.Free()
	})
}

// merged returns the sum of two pages, either of which may be nil, and frees what it does not return.
func merged(a, b *influence.Page) *influence.Page {
	if a == nil {
		return b
	}
	if b != nil {
		for i, sum := range b {
			a[i] += sum
		}
		b.Free()
	}
	return a
}

func resized[T any](values []T, n int) []T {
	return append(values[:min(n, len(values))], make([]T, max(n-len(values), 0))...)
}
