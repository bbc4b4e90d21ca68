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
	base   func() *base
	open   *gateSet // with no gate shut
	graphs *lru.Cache[*graph.Blocked, *gateSet]
}

// A base is what all of a level's graphs are made from.
type base struct {
	regions *regions
	mesh    *coarseMesh // with no gate shut
	order   order
}

// A gateSet is the graph for one set of shut gates, and its terrains. Each is built on first use,
// outside the caches' locks.
type gateSet struct {
	graph    func() *portalGraph
	terrains *lru.Cache[*Rules, func() *Terrain]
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
	build := sync.OnceValue(func() *portalGraph {
		b := r.base()
		if shut == nil {
			return newPortalGraph(b.mesh, b.order)
		}
		return newPortalGraph(newCoarseMesh(b.mesh.level, b.regions, shut, b.mesh.vertexGap), b.order)
	})
	return &gateSet{graph: build, terrains: lru.New[*Rules, func() *Terrain](keptTerrains)}
}

// Terrain returns the level with the given gates shut, under the given rules. The first call for
// a set of gates builds their graph; the ones after it are cheap.
func (r *Router) Terrain(shut *graph.Blocked, rules Rules) *Terrain {
	g := r.open
	if shut != nil {
		sameGates := func(other *graph.Blocked) bool { return SameGates(other, shut) }
		g = r.graphs.FindOrPut(sameGates, func() (*graph.Blocked, *gateSet) { return shut, r.newGateSet(shut) })
	}
	build := g.graph // g is assigned twice, so capturing it would allocate on every call
	terrain := g.terrains.FindOrPut(rules.equal, func() (*Rules, func() *Terrain) {
		return new(rules), sync.OnceValue(func() *Terrain { return newTerrain(build(), rules) })
	})
	return terrain()
}

// SameGates reports whether two sets of shut gates on one level are the same to a path.
func SameGates(a, b *graph.Blocked) bool {
	return a == b || slices.Equal(a.Boxes(), b.Boxes())
}
