// Package reducer keeps a world's layers equal to the sum of its agents' maps,
// by subtracting each old map and adding the new one. Weights and strengths are
// integers, so the result is exact and does not depend on order. It also owns
// the cache of agent maps. It does no I/O.
package reducer

import (
	"iter"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Reducer holds the layers of one config. It is not safe for concurrent use.
type Reducer struct {
	rules  *Rules
	layers []layer
	terms  []term // scratch
	// spent are maps of exact positions that their agent has left. Nobody is
	// likely to stand just so again, so Reduce drops them.
	spent []*entry
}

// Resume returns a reducer that goes on from layers, which must be the sum of
// some records under rules.
func Resume(rules *Rules, layers []snapshot.Layer) *Reducer {
	r := &Reducer{rules: rules, layers: make([]layer, len(layers))}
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
func Restart(rules *Rules, prev *snapshot.Snapshot) *Reducer {
	cfg := rules.Config
	r := Resume(rules, snapshot.NewLayers(cfg))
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

// Rules returns the rules that the layers are summed under.
func (r *Reducer) Rules() *Rules { return r.rules }

// Change replaces one record with another at the next Reduce. If a map that it
// needs is missing, it asks for it, changes nothing and returns false.
func (r *Reducer) Change(from, to *snapshot.Record) bool {
	terms, ready := appendChange(r.terms[:0], r.rules, from, r.rules, to)
	r.terms = terms
	if ready {
		r.enqueue(terms)
	}
	return ready
}

// Step makes a step that Rules.Step returned during this tick, at the next Reduce.
func (r *Reducer) Step(step Step) {
	emits := r.rules.profiles[step.profile]
	r.rules.cache.hits += 2 * len(emits)
	for i := range emits {
		e := &emits[i]
		q := r.layers[e.firstLayer+int(step.faction)].queue(e.emitter)
		q.deltas = append(q.deltas, delta{step.from, -step.strength}, delta{step.to, step.strength})
	}
}

// Rekey puts all the records, which are in the layers, under rules with other
// gates shut. Like Change it does all of that or none.
func (r *Reducer) Rekey(rules *Rules, records iter.Seq[*snapshot.Record]) bool {
	var terms []term
	allReady := true
	for record := range records {
		var ready bool
		terms, ready = appendChange(terms, r.rules, record, rules, record)
		allReady = allReady && ready
	}
	if allReady {
		r.enqueue(terms)
		r.rules = rules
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
func appendChange(dst []term, before *Rules, from *snapshot.Record, after *Rules, to *snapshot.Record) ([]term, bool) {
	start := len(dst)
	dst = before.appendTerms(dst, from, -1)
	middle := len(dst)
	dst = after.appendTerms(dst, to, 1)
	for i := start; i < middle; i++ {
		for j := middle; j < len(dst); j++ {
			if dst[i].source == dst[j].source {
				dst[i].scale, dst[j].scale = 0, dst[i].scale+dst[j].scale
			}
		}
	}
	ready, kept := true, start
	for _, t := range dst[start:] {
		if t.scale == 0 {
			continue
		}
		if t.entry != nil && t.entry.data == nil {
			rules := after
			if t.scale < 0 {
				rules = before
			}
			rules.cache.want(t.entry, rules, Urgent)
			ready = false
		}
		dst[kept] = t
		kept++
	}
	return dst[:kept], ready
}

func (r *Reducer) enqueue(terms []term) {
	r.rules.cache.hits += len(terms)
	for _, t := range terms {
		l := &r.layers[t.layer]
		if t.entry == nil {
			q := l.queue(t.emitter)
			q.deltas = append(q.deltas, delta{t.node, t.scale})
			continue
		}
		l.others = append(l.others, t)
		if t.scale < 0 && !t.emitter.atNode(t.entry.anchor) {
			r.spent = append(r.spent, t.entry)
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
	for _, e := range r.spent {
		r.rules.cache.evict(e)
	}
	clear(r.spent)
	r.spent = r.spent[:0]
	layers := make([]snapshot.Layer, len(r.layers))
	for i := range layers {
		layers[i] = r.layers[i].published
	}
	return layers
}
