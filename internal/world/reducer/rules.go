package reducer

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Rules turn an agent into the keys of its maps: a config, and the gates that are shut.
type Rules struct {
	Config *config.Config

	cache    *Cache
	shut     []graph.Box
	hashes   []uint64 // of each shut box
	profiles [][]emit
	exact    []bool // by profile: some map depends on more than the agent's node
}

// An emit is one kind that a profile gives off.
type emit struct {
	*emitter
	firstLayer int      // of its kind; the faction is added
	gatesAt    []uint64 // by node: 1 + key.gates, or 0 if not worked out yet
}

// A term adds one agent map, times scale, to one layer.
type term struct {
	source
	scale int32
}

// A source is an agent map, and the layer that it goes into.
type source struct {
	emitter *emitter
	entry   *entry // nil if the map is on the emitter's shelf, at node
	node    graph.NodeID
	layer   int32
}

// NewRules returns the rules for a config with those gates shut.
func NewRules(cache *Cache, cfg *config.Config, shut []graph.Box) *Rules {
	r := &Rules{Config: cfg, cache: cache, shut: shut, exact: make([]bool, len(cfg.Profiles))}
	for _, b := range shut {
		var data []byte
		for _, v := range [...]float64{b.Min.X, b.Min.Y, b.Min.Z, b.Max.X, b.Max.Y, b.Max.Z} {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		}
		r.hashes = append(r.hashes, xxhash.Sum64(data))
	}
	for p, profile := range cfg.Profiles {
		var emits []emit
		for i := range profile.Emits {
			e := &profile.Emits[i]
			emits = append(emits, emit{emitter: cache.emitter(cfg.Level, &e.Emission), firstLayer: e.Kind * len(cfg.Factions)})
			r.exact[p] = r.exact[p] || e.Exact
		}
		r.profiles = append(r.profiles, emits)
	}
	return r
}

func (r *Rules) uses(em *emitter) bool {
	for _, emits := range r.profiles {
		for i := range emits {
			if emits[i].emitter == em {
				return true
			}
		}
	}
	return false
}

// Same reports, cheaply, whether two records are sure to add the same to the
// layers. Unlike the other methods it may be called from several goroutines.
func (r *Rules) Same(a, b *snapshot.Record) bool {
	if !a.State.Live() || !b.State.Live() {
		return a.State.Live() == b.State.Live()
	}
	if a.Node != b.Node || a.Strength != b.Strength || a.Faction != b.Faction || a.Profile != b.Profile {
		return false
	}
	return a.Node != graph.NoNode && !r.exact[a.Profile] || a.Stand == b.Stand
}

// A Gait is all that an agent's maps depend on, but for where it stands. The zero Gait is nobody's.
type Gait struct {
	strength         int32
	faction, profile uint8
	live             bool
}

// GaitOf returns an agent's gait, or the zero one if it is not live.
func GaitOf(t *snapshot.Traits) Gait {
	if !t.State.Live() {
		return Gait{}
	}
	return Gait{t.Strength, t.Faction, t.Profile, true}
}

// Live reports whether the gait is an agent's.
func (g Gait) Live() bool { return g.live }

// ByNode reports whether an agent on the mesh adds the same wherever it stands at one node.
func (r *Rules) ByNode(g Gait) bool { return g.live && !r.exact[g.profile] }

// A Step is the commonest change: an agent goes from one node to another, whose
// maps, like the first one's, are at hand and feel no shut gate.
type Step struct {
	from, to graph.NodeID
	Gait
}

// Step reports whether a move between two nodes, at a gait that goes ByNode, is a
// Step. Like Same, it reads little memory and may be called from several goroutines.
func (r *Rules) Step(g Gait, from, to graph.NodeID) (Step, bool) {
	emits := r.profiles[g.profile]
	for i := range emits {
		e := &emits[i]
		if !e.have.has(from) || !e.have.has(to) {
			return Step{}, false
		}
		if len(r.shut) > 0 && (e.gatesAt == nil || e.gatesAt[from] != 1 || e.gatesAt[to] != 1) {
			return Step{}, false
		}
	}
	return Step{from, to, g}, len(emits) > 0
}

// Touch marks a record's maps as in use, for a Sweep.
func (r *Rules) Touch(record *snapshot.Record) {
	var few [8]term
	for _, t := range r.appendTerms(few[:0], record, 1) {
		if t.entry != nil {
			t.entry.inUse = true
		} else {
			t.emitter.inUse.set(t.node)
		}
	}
}

// Prefetch asks, in the background, for the maps that records lack, and reports whether there are any.
func (r *Rules) Prefetch(records []snapshot.Record) (missing bool) {
	var terms []term
	for i := range records {
		terms = r.appendTerms(terms[:0], &records[i], 1)
		for _, t := range terms {
			if t.entry != nil && t.entry.data == nil {
				r.cache.want(t.entry, r, Background)
				missing = true
			}
		}
	}
	return missing
}

// appendTerms appends what a record adds to the layers, times sign.
func (r *Rules) appendTerms(dst []term, record *snapshot.Record, sign int32) []term {
	if !record.State.Live() || record.Strength == 0 {
		return dst
	}
	emits := r.profiles[record.Profile]
	for i := range emits {
		e := &emits[i]
		anchor, ok := e.Anchor(record.Stand)
		if !ok {
			continue
		}
		k := key{anchor: anchor}
		if len(r.shut) > 0 {
			k.gates = r.gates(e, anchor)
		}
		from := source{e.emitter, r.cache.lookup(e.emitter, k), anchor.Node, int32(e.firstLayer) + int32(record.Faction)}
		dst = append(dst, term{from, sign * record.Strength})
	}
	return dst
}

// gates returns the hash of the shut gates that a map feels.
func (r *Rules) gates(e *emit, anchor influence.Stand) uint64 {
	if !e.atNode(anchor) {
		return r.hashFelt(e, anchor)
	}
	if e.gatesAt == nil {
		e.gatesAt = make([]uint64, e.level.NumNodes())
	}
	if e.gatesAt[anchor.Node] == 0 {
		e.gatesAt[anchor.Node] = 1 + r.hashFelt(e, anchor)
	}
	return e.gatesAt[anchor.Node] - 1
}

func (r *Rules) hashFelt(e *emit, anchor influence.Stand) (sum uint64) {
	for i, box := range r.shut {
		if e.Feels(e.level, anchor, box) {
			sum += r.hashes[i]
		}
	}
	return sum
}
