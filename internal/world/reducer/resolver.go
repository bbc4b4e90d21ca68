package reducer

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Resolver turns an agent into its maps, under one config and on one ground at a time.
type Resolver struct {
	Config *config.Config

	cache    *mapcache.Cache
	ground   *mapcache.Ground
	views    []*mapcache.View // one for each distinct emission
	profiles [][]emission
	channels []channel
	wholes   []int32 // by profile: the first of the channels for all its maps
	exact    []bool  // by profile: some map depends on more than the agent's node
}

// An emission is one kind that a profile gives off.
type emission struct {
	*mapcache.View
	firstChannel int32 // the faction is added
}

// A channel says where the maps at a node go. It has one outlet, or one for each kind that a profile gives off.
type channel []outlet

// An outlet leads one view's maps into one layer.
type outlet struct {
	view  *mapcache.View
	layer int32
}

// A term of a layer's sum is one agent map, times scale.
type term struct {
	placement
	scale int32
}

// A placement is an agent map, and the channel that it goes through.
type placement struct {
	view    *mapcache.View
	entry   *mapcache.Entry // nil if the map is anchored at node, and belongs in slot
	slot    mapcache.Slot
	node    graph.NodeID
	channel int32
}

func (t *term) missing() bool {
	if t.entry != nil {
		return t.entry.Map == nil
	}
	return !t.view.Has(t.slot)
}

// NewResolver returns the resolver of a config on a ground of its level. Close it after use.
func NewResolver(cache *mapcache.Cache, cfg *config.Config, level *graph.Level) *Resolver {
	linkRange := 0.0
	for _, profile := range cfg.Profiles {
		for _, e := range profile.Emits {
			if e.TakesLinks() {
				linkRange = max(linkRange, e.Range)
			}
		}
	}
	r := &Resolver{Config: cfg, cache: cache, ground: mapcache.NewGround(level, linkRange), exact: make([]bool, len(cfg.Profiles))}
	for p, profile := range cfg.Profiles {
		var emits []emission
		var all channel
		for i := range profile.Emits {
			e := &profile.Emits[i]
			out := outlet{r.view(&e.Emission), int32(e.Kind * len(cfg.Factions))}
			emits, all = append(emits, emission{out.view, r.addChannels(channel{out})}), append(all, out)
			r.exact[p] = r.exact[p] || e.Exact
		}
		r.profiles, r.wholes = append(r.profiles, emits), append(r.wholes, r.addChannels(all))
	}
	return r
}

// addChannels adds a channel for each faction, unless they are there already, and returns the first.
func (r *Resolver) addChannels(first channel) int32 {
	if i := slices.IndexFunc(r.channels, func(c channel) bool { return slices.Equal(c, first) }); i >= 0 {
		return int32(i)
	}
	start := len(r.channels)
	for faction := range r.Config.Factions {
		c := slices.Clone(first)
		for i := range c {
			c[i].layer += int32(faction)
		}
		r.channels = append(r.channels, c)
	}
	return int32(start)
}

func (r *Resolver) view(e *influence.Emission) *mapcache.View {
	view := r.cache.View(r.ground, e)
	if i := slices.IndexFunc(r.views, func(v *mapcache.View) bool { return v.Set == view.Set }); i >= 0 {
		return r.views[i]
	}
	r.views = append(r.views, view)
	return view
}

// Close lets the cache drop the maps that are particular to the resolver's ground.
func (r *Resolver) Close() {
	for _, v := range r.views {
		v.Close()
	}
}

// Level returns its ground.
func (r *Resolver) Level() *graph.Level { return r.ground.Level }

// Enter moves it to the ground that a region was surveyed for. One that a Reducer has is moved by Rekey.
func (r *Resolver) Enter(region *Region) {
	r.ground = region.ground
	for i, v := range r.views {
		if !v.Exact {
			v.Move(r.ground, region.stale[i].all)
		}
	}
}

// Uses reports whether any profile has a set's emission.
func (r *Resolver) Uses(set *mapcache.Set) bool {
	return slices.ContainsFunc(r.views, func(v *mapcache.View) bool { return v.Set == set })
}

// Pin keeps a record's maps through a Sweep.
func (r *Resolver) Pin(record *snapshot.Record) {
	var few [8]term
	pin(r.appendTerms(few[:0], record, 1, r.ground))
}

func pin(terms []term) {
	for _, t := range terms {
		t.view.Pin(t.entry, t.slot)
	}
}

// Prefetch asks, in the background, for the maps that records lack, and reports whether there are any.
func (r *Resolver) Prefetch(records []snapshot.Record) (missing bool) {
	var terms []term
	for i := range records {
		terms = r.appendTerms(terms[:0], &records[i], 1, r.ground)
		missing = !r.want(terms, r.ground, mapcache.Background) || missing
	}
	return missing
}

// want asks for the maps that terms lack on a ground, and reports whether they lack none.
func (r *Resolver) want(terms []term, on *mapcache.Ground, p mapcache.Priority) (ready bool) {
	ready = true
	for i := range terms {
		t := &terms[i]
		switch {
		case t.scale == 0 || !t.missing():
			continue
		case t.entry == nil && r.cache.Borrow(t.view.Set, t.slot):
			continue
		case t.entry == nil:
			r.cache.Want(r.cache.Lookup(t.view.Set, t.view.KeyOf(t.slot)), on.Level, p)
		default:
			// The entry may have been evicted since the term was made, and even supplied again.
			if t.entry = r.cache.Lookup(t.view.Set, t.entry.Key); !t.missing() {
				continue
			}
			r.cache.Want(t.entry, on.Level, p)
		}
		ready = false
	}
	return ready
}

// appendTerms appends what a record adds to the layers on a ground, times sign. If that is not
// the resolver's own, the terms hold their slots.
func (r *Resolver) appendTerms(dst []term, record *snapshot.Record, sign int32, on *mapcache.Ground) []term {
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
		from := placement{view: e.View, slot: mapcache.NoSlot, node: anchor.Node, channel: e.firstChannel + int32(record.Faction)}
		switch {
		case !e.AtNode(anchor):
			from.entry = r.cache.Lookup(e.Set, on.Key(&e.Emission, anchor))
		case on == r.ground:
			from.slot = e.Find(anchor.Node)
		default:
			from.slot = e.Hold(on.Key(&e.Emission, anchor))
		}
		dst = append(dst, term{from, sign * record.Strength})
	}
	return dst
}
