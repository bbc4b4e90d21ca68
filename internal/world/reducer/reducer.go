// Package reducer keeps a world's layers equal to the sum of its agents' maps,
// by subtracting each old map and adding the new one. Weights and strengths are
// integers, so the result is exact and does not depend on order. It does no I/O.
package reducer

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Reducer holds the layers of one config. It is not safe for concurrent use.
type Reducer struct {
	resolver *Resolver
	layers   []layer
	// queues and others, whose maps are in no arena, are to be added at the next Reduce.
	queues  []*Queue
	others  []scaledMap
	terms   []term   // scratch
	touched []uint64 // scratch
	hits    int
	// vacated are maps of exact positions that their agent has left. Nobody is
	// likely to stand just so again, so Reduce drops them.
	vacated []*mapcache.Entry
}

// Resume returns a reducer that goes on from layers, which must be the sum of
// some records under that resolver.
func Resume(resolver *Resolver, layers []snapshot.Layer) *Reducer {
	r := &Reducer{resolver: resolver, layers: make([]layer, len(layers))}
	for i, published := range layers {
		r.layers[i] = resumeLayer(published)
	}
	return r
}

// Resolver returns the one that the layers are summed under.
func (r *Reducer) Resolver() *Resolver { return r.resolver }

// TakeHits returns how many maps have been added or subtracted since the last call.
func (r *Reducer) TakeHits() (hits int) {
	hits, r.hits = r.hits, 0
	return hits
}

// Change replaces one record with another at the next Reduce. If a map that it
// needs is missing, it asks for it, changes nothing and returns false.
func (r *Reducer) Change(from, to *snapshot.Record) bool {
	resolver := r.resolver
	terms := resolver.appendTerms(r.terms[:0], from, -1, resolver.ground)
	middle := len(terms)
	terms = resolver.appendTerms(terms, to, 1, resolver.ground)
	r.terms = terms
	cancel(terms[:middle], terms[middle:])
	ready := resolver.want(terms, resolver.ground, mapcache.Urgent)
	if ready {
		r.enqueue(terms)
	}
	return ready
}

// A Wait is a map that a change lacks, and has asked for. The zero Wait is over.
type Wait struct {
	view   *mapcache.View
	slot   mapcache.Slot
	lapses int
}

// Lacked returns what the last Change, which failed, waits for.
func (r *Reducer) Lacked() Wait {
	for _, t := range slices.Backward(r.terms) {
		if t.scale != 0 && t.entry == nil && t.missing() {
			return Wait{t.view, t.slot, r.resolver.cache.Lapses()}
		}
	}
	return Wait{}
}

// Waits reports, much more cheaply than to try it again, whether a change would fail and ask for nothing new.
func (r *Reducer) Waits(w *Wait) bool {
	cache := r.resolver.cache
	return w.view != nil && !w.view.Has(w.slot) && w.lapses == cache.Lapses() && cache.Missing(mapcache.Urgent) > 0
}

// Fill adds records to a reducer that has none. If it returns false, a map was
// missing and has been asked for, and the reducer is of no more use.
func (r *Reducer) Fill(records []snapshot.Record) bool {
	var nothing snapshot.Record
	allReady := true
	for i := range records {
		allReady = r.Change(&nothing, &records[i]) && allReady
	}
	return allReady
}

// cancel merges into after each term of before that has the same map and channel, which may leave both with a scale of 0.
func cancel(before, after []term) {
	for i := range before {
		for j := range after {
			if before[i].placement == after[j].placement {
				before[i].scale, after[j].scale = 0, before[i].scale+after[j].scale
			}
		}
	}
}

func (r *Reducer) enqueue(terms []term) {
	for _, t := range terms {
		if t.scale == 0 {
			continue
		}
		if t.entry == nil {
			q := r.Queues(1)[0]
			q.push(t.node, t.channel, t.scale)
			q.maps++
			continue
		}
		r.others = append(r.others, scaledMap{t.entry.Map, r.resolver.channels[t.channel][0].layer, t.scale})
		if t.scale < 0 {
			r.vacated = append(r.vacated, t.entry)
		}
	}
}

// Reduce applies the changes since the last call, on up to workers cores, and
// returns the layers as they stand at world time nowMS.
func (r *Reducer) Reduce(workers int, nowMS int64) []snapshot.Layer {
	r.flush(workers)
	for _, e := range r.vacated {
		r.resolver.cache.Evict(e)
	}
	clear(r.vacated)
	r.vacated = r.vacated[:0]
	layers := make([]snapshot.Layer, len(r.layers))
	for i := range layers {
		r.layers[i].publish(workers, nowMS)
		layers[i] = r.layers[i].published
	}
	return layers
}
