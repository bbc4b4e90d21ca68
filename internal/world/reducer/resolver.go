package reducer

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Resolver turns an agent into the keys of its maps, under one config and one set of shut gates.
type Resolver struct {
	Config *config.Config

	cache    *mapcache.Cache
	ground   mapcache.Ground
	hashes   []uint64 // of each shut box
	profiles [][]emission
	exact    []bool // by profile: some map depends on more than the agent's node
}

// An emission is one kind that a profile gives off.
type emission struct {
	*mapcache.Set
	firstLayer int      // of its kind; the faction is added
	gatesAt    []uint64 // by node: 1 + Key.Gates, or 0 if not worked out yet
}

// A term of a layer's sum is one agent map, times scale.
type term struct {
	placement
	scale int32
}

// A placement is an agent map, and the layer that it goes into.
type placement struct {
	set   *mapcache.Set
	entry *mapcache.Entry // nil if the map is in the set's arena, at node
	node  graph.NodeID
	layer int32
}

func (t *term) missing() bool { return t.entry != nil && t.entry.Map == nil }

// NewResolver returns the resolver of a config with those gates shut.
func NewResolver(cache *mapcache.Cache, cfg *config.Config, shut []graph.Box) *Resolver {
	r := &Resolver{Config: cfg, cache: cache, ground: mapcache.Ground{Level: cfg.Level, Shut: shut}, exact: make([]bool, len(cfg.Profiles))}
	for _, b := range shut {
		var data []byte
		for _, v := range [...]float64{b.Min.X, b.Min.Y, b.Min.Z, b.Max.X, b.Max.Y, b.Max.Z} {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		}
		r.hashes = append(r.hashes, xxhash.Sum64(data))
	}
	for p, profile := range cfg.Profiles {
		var emits []emission
		for i := range profile.Emits {
			e := &profile.Emits[i]
			emits = append(emits, emission{Set: cache.Set(cfg.Level, &e.Emission), firstLayer: e.Kind * len(cfg.Factions)})
			r.exact[p] = r.exact[p] || e.Exact
		}
		r.profiles = append(r.profiles, emits)
	}
	return r
}

// Uses reports whether any profile has a set's emission.
func (r *Resolver) Uses(set *mapcache.Set) bool {
	return slices.ContainsFunc(r.profiles, func(emits []emission) bool {
		return slices.ContainsFunc(emits, func(e emission) bool { return e.Set == set })
	})
}

// Pin keeps a record's maps through a Sweep.
func (r *Resolver) Pin(record *snapshot.Record) {
	var few [8]term
	for _, t := range r.appendTerms(few[:0], record, 1) {
		t.set.Pin(t.entry, t.node)
	}
}

// Prefetch asks, in the background, for the maps that records lack, and reports whether there are any.
func (r *Resolver) Prefetch(records []snapshot.Record) (missing bool) {
	var terms []term
	for i := range records {
		terms = r.appendTerms(terms[:0], &records[i], 1)
		for _, t := range terms {
			if t.missing() {
				r.cache.Want(t.entry, &r.ground, mapcache.Background)
				missing = true
			}
		}
	}
	return missing
}

// appendTerms appends what a record adds to the layers, times sign.
func (r *Resolver) appendTerms(dst []term, record *snapshot.Record, sign int32) []term {
	if !record.State.Live() || record.Strength == 0 {
		return dst
	}
	emits := r.profiles[record.Profile]
	for i := range emits {
		e := &emits[i]
		anchor, ok := e.Anchor(record.Pose)
		if !ok {
			continue
		}
		k := mapcache.Key{Anchor: anchor}
		if len(r.ground.Shut) > 0 {
			k.Gates = r.gates(e, anchor)
		}
		from := placement{e.Set, r.cache.Lookup(e.Set, k), anchor.Node, int32(e.firstLayer) + int32(record.Faction)}
		dst = append(dst, term{from, sign * record.Strength})
	}
	return dst
}

// gates returns the hash of the shut gates in a map's reach.
func (r *Resolver) gates(e *emission, anchor influence.Pose) uint64 {
	if !e.AtNode(anchor) {
		return r.hashInReach(e, anchor)
	}
	if e.gatesAt == nil {
		e.gatesAt = make([]uint64, e.Level.NumNodes())
	}
	if e.gatesAt[anchor.Node] == 0 {
		e.gatesAt[anchor.Node] = 1 + r.hashInReach(e, anchor)
	}
	return e.gatesAt[anchor.Node] - 1
}

func (r *Resolver) hashInReach(e *emission, anchor influence.Pose) (sum uint64) {
	for i, box := range r.ground.Shut {
		if e.AffectedBy(e.Level, anchor, box) {
			sum += r.hashes[i]
		}
	}
	return sum
}
