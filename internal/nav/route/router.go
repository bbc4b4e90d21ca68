package route

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Router keeps this many networks for shut gates, and this many terrains of each network. It
// forgets those used longest ago.
const (
	keptNetworks = 3
	keptTerrains = 32
)

// A Router holds what all searches of one level share. It is safe for concurrent use.
type Router struct {
	level *graph.Level
	base  func() *base
	open  *gated // with no gate shut

	mu       sync.Mutex // makes finding or adding a network one step
	networks *lru.Cache[*graph.Blocked, *gated]
}

// A gated is the network for one set of shut gates, built on first use.
type gated struct {
	network func() *network

	mu       sync.Mutex // makes finding or adding a terrain one step
	terrains *lru.Cache[*Rules, *Terrain]
}

// New returns a level's Router. The work of setting it up is done when it is first used.
func New(l *graph.Level) *Router {
	r := &Router{level: l, base: sync.OnceValue(func() *base {
		b := &base{regions: newRegions(l)}
		b.floor = openFloor(l, b.regions)
		if b.order = attachedOrder(l, b.regions.cells.len()); b.order == nil {
			b.order = dissect(b.floor)
		}
		return b
	})}
	r.open = r.newGated(nil)
	return r.Fork()
}

// Fork returns a Router for another world on the same level. The two share all that does not depend
// on gates. Each keeps its own networks for shut gates, so that neither can evict the other's.
func (r *Router) Fork() *Router {
	return &Router{level: r.level, base: r.base, open: r.open, networks: lru.New[*graph.Blocked, *gated](keptNetworks)}
}

func (r *Router) newGated(shut *graph.Blocked) *gated {
	network := sync.OnceValue(func() *network { return r.base().network(shut) })
	return &gated{network: network, terrains: lru.New[*Rules, *Terrain](keptTerrains)}
}

// A base is what all of a level's networks are made from.
type base struct {
	regions *regions
	floor   *floor // with no gate shut
	order   order
}

func (b *base) network(shut *graph.Blocked) *network {
	fl := b.floor
	if shut != nil {
		fl = newFloor(fl.level, b.regions, shut)
		fl.pitch = b.floor.pitch
	}
	return newNetwork(fl, b.order)
}

// A Terrain is a level with certain gates shut, under certain rules. It is immutable.
type Terrain struct {
	source *gated
	rules  Rules
	setup  sync.Once

	*network
	islands   *islands
	areaCosts [math.MaxUint8 + 1]float64
	// cheapest is the lowest cost of an area, and uniform says that no open area costs more.
	cheapest float64
	uniform  bool
	// links are the level's Arcs that a path may take, the cheapest for its length first.
	links []graph.Arc
	// ferries lists, for each island, the others that those links lead to.
	ferries groups[int32]

	plain func() *Weights
}

// Terrain returns the level with the given gates shut, under the given rules. The first call for
// a set of gates builds their network; the ones after it are cheap.
func (r *Router) Terrain(shut *graph.Blocked, rules Rules) *Terrain {
	t := r.gated(shut).terrain(rules)
	t.setup.Do(t.build)
	return t
}

func (r *Router) gated(shut *graph.Blocked) *gated {
	if shut == nil {
		return r.open
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	g, ok := r.networks.Find(func(other *graph.Blocked) bool { return SameGates(other, shut) })
	if !ok {
		g = r.newGated(shut)
		r.networks.Put(shut, g, 1)
	}
	return g
}

func (g *gated) terrain(rules Rules) *Terrain {
	g.mu.Lock()
	defer g.mu.Unlock()
	t, ok := g.terrains.Find(func(other *Rules) bool {
		return other.Links == rules.Links && other.Layers == rules.Layers && slices.Equal(other.AreaCosts, rules.AreaCosts)
	})
	if !ok {
		t = &Terrain{source: g, rules: rules}
		g.terrains.Put(&t.rules, t, 1)
	}
	return t
}

// SameGates reports whether two sets of shut gates on one level are the same to a path.
func SameGates(a, b *graph.Blocked) bool {
	return a == b || slices.Equal(a.Boxes(), b.Boxes())
}

func (t *Terrain) build() {
	t.network = t.source.network()
	fill(t.areaCosts[:], 1)
	copy(t.areaCosts[:], t.rules.AreaCosts)
	var excluded areaSet
	for area, cost := range t.areaCosts {
		excluded[area] = math.IsInf(cost, 1)
	}
	t.islands = t.islandsWithout(excluded)

	t.cheapest = math.Inf(1)
	dearest := 0.0
	for f := range t.faces {
		if area := t.faces[f].area; !excluded[area] {
			t.cheapest, dearest = min(t.cheapest, t.areaCosts[area]), max(dearest, t.areaCosts[area])
		}
	}
	t.uniform = t.cheapest >= dearest

	for i, a := range t.arcs.items {
		if a.link != 0 && !a.incoming {
			if link := t.level.Arcs()[^t.owner[i]]; t.rules.allows(&link) && t.open(link.From.Cell) && t.open(link.To.Cell) {
				t.links = append(t.links, link)
			}
		}
	}
	slices.SortStableFunc(t.links, func(a, b graph.Arc) int { return cmp.Compare(linkRate(&a), linkRate(&b)) })
	t.ferries = newFerries(t)
	t.plain = sync.OnceValue(func() *Weights { return t.Weigh(nil, nil, nil) })
}

// linkRate returns what a link costs for each unit of its length.
func linkRate(a *graph.Arc) float64 {
	return a.Cost / max(a.From.Pos.Dist(a.To.Pos), math.SmallestNonzeroFloat64)
}

// Plain returns the terrain's weights for when there is nothing to avoid.
func (t *Terrain) Plain() *Weights { return t.plain() }

// open reports whether a path may cross a cell.
func (t *Terrain) open(c graph.CellID) bool {
	f := t.faceOf[c]
	return f != none && t.islands.of[f] != none
}
