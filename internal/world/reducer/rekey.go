package reducer

import (
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Rekey moves a reducer to another ground. It gathers the change of every agent in the region, and
// then makes them all at once.
type Rekey struct {
	reducer *Reducer
	region  *Region
	// before are to be subtracted on the present ground, and after added on the next.
	before, after []term
}

// Rekey begins a move to the ground that a region was surveyed for. End it with Commit or Abandon.
func (r *Reducer) Rekey(region *Region) *Rekey { return &Rekey{reducer: r, region: region} }

// Change has a record that is in the layers replaced by one on the next ground, and asks for the maps that this lacks.
func (k *Rekey) Change(from, to *snapshot.Record) {
	r, old, fresh := k.reducer.resolver, len(k.before), len(k.after)
	k.before = r.appendTerms(k.before, from, -1, r.ground)
	k.after = r.appendTerms(k.after, to, 1, k.region.ground)
	cancel(k.before[old:], k.after[fresh:])
	r.want(k.before[old:], r.ground, mapcache.Urgent)
	r.want(k.after[fresh:], k.region.ground, mapcache.Urgent)
}

// Commit makes the changes at the next Reduce, unless a map is missing.
func (k *Rekey) Commit(workers int, nowMS int64) bool {
	r, resolver := k.reducer, k.reducer.resolver
	ready := resolver.want(k.before, resolver.ground, mapcache.Urgent)
	if !resolver.want(k.after, k.region.ground, mapcache.Urgent) || !ready {
		return false
	}
	// What is queued goes by node, so it must be added while the nodes mean what they did.
	r.enqueue(k.before)
	r.flush(workers)
	resolver.Enter(k.region)
	for _, t := range k.after {
		if t.entry == nil {
			t.view.Adopt(t.node, t.slot)
		}
	}
	r.enqueue(k.after)
	r.follow(k.region, nowMS)
	return true
}

// Where there is an agent for every crowdedNodes nodes, walkers come to nearly all of them within seconds.
// A region of more than maxPrefetch nodes is left to them anyway.
const (
	crowdedNodes = 8
	maxPrefetch  = 1 << 15
)

// Prefetch follows a Commit. In a crowded region it asks, in the background, for the other nodes' maps
// too. They cost about half as much together as one by one, and no row then waits for them.
// It does nothing if the reducer in use has moved on since.
func (k *Rekey) Prefetch(inUse *Reducer) {
	r := inUse.resolver
	if r.ground != k.region.ground {
		return
	}
	for i, view := range r.views {
		agents, nodes := 0, k.region.fresh[i].len()
		for _, t := range k.after {
			if t.view == view && t.entry == nil && k.region.fresh[i].has(t.node) {
				agents++
			}
		}
		if agents*crowdedNodes < nodes || nodes > maxPrefetch {
			continue
		}
		for node := range k.region.fresh[i].all {
			if slot := view.Find(node); !view.Has(slot) {
				r.cache.Want(r.cache.Lookup(view.Set, view.KeyOf(slot)), r.ground.Level, mapcache.Background)
			}
		}
	}
}

// Abandon leaves the reducer as it is.
func (k *Rekey) Abandon() {
	for _, t := range k.after {
		t.view.Release(t.slot)
	}
}

// Pin keeps the maps that it has so far through a Sweep.
func (k *Rekey) Pin() {
	pin(k.before)
	pin(k.after)
}
