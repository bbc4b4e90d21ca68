package route

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Router keeps this many graphs for shut gates, and this many terrains of each graph. It
// forgets those used longest ago.
const (
	keptGraphs   = 3
	keptTerrains = 32
)

// A Router holds what all searches of one level share. It is safe for concurrent use.
type Router struct {
	base func() *base
	open *gateSet // with no gate shut

	mu     sync.Mutex // makes finding or adding a graph one step
	graphs *lru.Cache[*graph.Blocked, *gateSet]
}

// A gateSet is the graph for one set of shut gates, built on first use.
type gateSet struct {
	graph func() *portalGraph

	mu       sync.Mutex // makes finding or adding a terrain one step
	terrains *lru.Cache[*Rules, *Terrain]
}

// New returns a level's Router. The work of setting it up is done when it is first used.
func New(l *graph.Level) *Router {
	r := &Router{base: sync.OnceValue(func() *base {
		b := &base{regions: newRegions(l)}
		b.mesh = newCoarseMesh(l, b.regions, nil, 0)
		if b.order = attachedOrder(l, b.regions.cells.Len()); b.order == nil {
			b.order = dissect(b.mesh)
		}
		return b
	})}
	r.open = r.newGateSet(nil)
	return r.Fork()
}

// Fork returns a Router for another world on the same level. The two share all that does not depend
// on gates. Each keeps its own graphs for shut gates, so that neither can evict the other's.
func (r *Router) Fork() *Router {
	return &Router{base: r.base, open: r.open, graphs: lru.New[*graph.Blocked, *gateSet](keptGraphs)}
}

func (r *Router) newGateSet(shut *graph.Blocked) *gateSet {
	build := sync.OnceValue(func() *portalGraph { return r.base().graph(shut) })
	return &gateSet{graph: build, terrains: lru.New[*Rules, *Terrain](keptTerrains)}
}

// A base is what all of a level's graphs are made from.
type base struct {
	regions *regions
	mesh    *coarseMesh // with no gate shut
	order   order
}

func (b *base) graph(shut *graph.Blocked) *portalGraph {
	m := b.mesh
	if shut != nil {
		m = newCoarseMesh(m.level, b.regions, shut, m.vertexGap)
	}
	return newPortalGraph(m, b.order)
}

// Terrain returns the level with the given gates shut, under the given rules. The first call for
// a set of gates builds their graph; the ones after it are cheap.
func (r *Router) Terrain(shut *graph.Blocked, rules Rules) *Terrain {
	t := r.gateSet(shut).terrain(rules)
	t.setup.Do(t.build)
	return t
}

func (r *Router) gateSet(shut *graph.Blocked) *gateSet {
	if shut == nil {
		return r.open
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	g, ok := r.graphs.Find(func(other *graph.Blocked) bool { return SameGates(other, shut) })
	if !ok {
		g = r.newGateSet(shut)
		r.graphs.Put(shut, g, 1)
	}
	return g
}

func (g *gateSet) terrain(rules Rules) *Terrain {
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
