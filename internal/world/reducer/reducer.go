// Package reducer keeps a world's layers equal to the sum of its agents' maps,
// by subtracting each old map and adding the new one. Weights and strengths are
// integers, so the result is exact and does not depend on order. It does no I/O.
package reducer

import (
	"iter"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Reducer holds the layers of one config. It is not safe for concurrent use.
type Reducer struct {
	resolver *Resolver
	layers   []layer
	terms    []term // scratch
	hits     int
	// vacated are maps of exact positions that their agent has left. Nobody is
	// likely to stand just so again, so Reduce drops them.
	vacated []*mapcache.Entry
}

// Resume returns a reducer that goes on from layers, which must be the sum of
// some records under that resolver.
func Resume(resolver *Resolver, layers []snapshot.Layer) *Reducer {
	r := &Reducer{resolver: resolver, layers: make([]layer, len(layers))}
	for i, published := range layers {
		l := &r.layers[i]
		l.published, l.dirty = published, make([]bool, len(published.Sums))
		for c, chunk := range published.Sums {
			if chunk != column.Zeros {
				chunk.Unpack(l.chunk(c))
			}
		}
	}
	return r
}

// Restart returns a reducer with nothing in it, for a new config. If the level
// is the same, fading layers keep what those of the same name in prev remember.
func Restart(resolver *Resolver, prev *snapshot.Snapshot) *Reducer {
	cfg := resolver.Config
	r := Resume(resolver, snapshot.NewLayers(cfg))
	if prev.Config.Level.Hash() != cfg.Level.Hash() {
		return r
	}
	old := map[string]snapshot.Layer{}
	for i, published := range prev.Layers {
		old[snapshot.LayerName(prev.Config, i)] = published
	}
	for i := range r.layers {
		l := &r.layers[i]
		if was := old[snapshot.LayerName(cfg, i)]; was.HalfLife > 0 && l.published.HalfLife > 0 {
			was.HalfLife = l.published.HalfLife
			l.published = was
			l.dirty = slices.Repeat([]bool{true}, len(l.dirty))
		}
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
	terms, ready := appendChange(r.terms[:0], r.resolver, from, r.resolver, to)
	r.terms = terms
	if ready {
		r.enqueue(terms)
	}
	return ready
}

// Rekey puts all the records, which are in the layers, under a resolver with other
// gates shut. Like Change it does all of that or none.
func (r *Reducer) Rekey(resolver *Resolver, records iter.Seq[*snapshot.Record]) bool {
	var terms []term
	allReady := true
	for record := range records {
		var ready bool
		terms, ready = appendChange(terms, r.resolver, record, resolver, record)
		allReady = allReady && ready
	}
	if allReady {
		r.enqueue(terms)
		r.resolver = resolver
	}
	return allReady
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

// appendChange appends the terms that take one record away and add another,
// but for those that cancel, and asks for the maps that they lack.
func appendChange(dst []term, before *Resolver, from *snapshot.Record, after *Resolver, to *snapshot.Record) ([]term, bool) {
	start := len(dst)
	dst = before.appendTerms(dst, from, -1)
	middle := len(dst)
	dst = after.appendTerms(dst, to, 1)
	for i := start; i < middle; i++ {
		for j := middle; j < len(dst); j++ {
			if dst[i].placement == dst[j].placement {
				dst[i].scale, dst[j].scale = 0, dst[i].scale+dst[j].scale
			}
		}
	}
	ready, kept := true, start
	for _, t := range dst[start:] {
		if t.scale == 0 {
			continue
		}
		if t.missing() {
			resolver := after
			if t.scale < 0 {
				resolver = before
			}
			resolver.cache.Want(t.entry, &resolver.ground, mapcache.Urgent)
			ready = false
		}
		dst[kept] = t
		kept++
	}
	return dst[:kept], ready
}

func (r *Reducer) enqueue(terms []term) {
	r.hits += len(terms)
	for _, t := range terms {
		l := &r.layers[t.layer]
		if t.entry == nil {
			q := l.queue(t.set)
			q.deltas = append(q.deltas, delta{t.node, t.scale})
			continue
		}
		l.others = append(l.others, scaledMap{t.entry.Map, t.scale})
		if t.scale < 0 && !t.set.AtNode(t.entry.Anchor) {
			r.vacated = append(r.vacated, t.entry)
		}
	}
}

// Reduce applies the changes since the last call, on up to workers cores, and
// returns the layers as they stand at world time nowMS.
func (r *Reducer) Reduce(workers int, nowMS int64) []snapshot.Layer {
	if !slices.ContainsFunc(r.layers, func(l layer) bool { return l.hasWork() }) {
		workers = 1 // waking another core would cost more than the whole tick
	}
	parallel.For(workers, len(r.layers), func(_, i int) {
		r.layers[i].add()
		r.layers[i].publish(nowMS)
	})
	for _, e := range r.vacated {
		r.resolver.cache.Evict(e)
	}
	clear(r.vacated)
	r.vacated = r.vacated[:0]
	layers := make([]snapshot.Layer, len(r.layers))
	for i := range layers {
		layers[i] = r.layers[i].published
	}
	return layers
}
