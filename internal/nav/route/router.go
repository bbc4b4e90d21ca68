package route

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Router keeps the graphs of this many bodies and the terrains of this many rules, each on this many
// versions of the ground. It forgets those used longest ago.
const (
	keptBodies  = 16
	keptRules   = 32
	keptGrounds = 3
)

// A Router holds what all searches of one level share, however its ground changes. It is safe for concurrent use.
type Router struct {
	*base
	graphs   *lru.Cache[body, *versions[portalGraph]]
	terrains *lru.Cache[*Rules, *versions[Terrain]]
}

// A base is the level as it was loaded, from which all versions follow. Each part is built on first
// use, outside the caches' locks.
type base struct {
	level        *graph.Level
	graph        func() *portalGraph
	baseGraphs   *lru.Cache[float64, func() *portalGraph] // by radius
	baseTerrains *lru.Cache[*Rules, func() *Terrain]
}

// A body is the part of some rules that shapes the mesh.
type body struct {
	keys   graph.Keys
	radius float64
}

// New returns a level's Router. The work of setting it up is done when it is first used.
func New(l *graph.Level) *Router {
	l = l.Base()
	b := &base{level: l, baseGraphs: lru.New[float64, func() *portalGraph](keptBodies), baseTerrains: lru.New[*Rules, func() *Terrain](keptRules)}
	b.graph = sync.OnceValue(func() *portalGraph {
		m, faces := newMesh(l)
		return newPortalGraph(m, faces, m.finestVertexGap())
	})
	return (&Router{base: b}).Fork()
}

// Fork returns a Router for another world on the same level. The two share all that the level has as
// it was loaded. Each keeps its own versions of the ground, so that neither can evict the other's.
func (r *Router) Fork() *Router {
	return &Router{r.base, lru.New[body, *versions[portalGraph]](keptBodies), lru.New[*Rules, *versions[Terrain]](keptRules)}
}

// Terrain returns a version of the Router's level under some rules. The first call for a version
// costs what differs from the last; the ones after it are cheap.
func (r *Router) Terrain(l *graph.Level, rules Rules) *Terrain {
	if l == r.level {
		return r.baseTerrain(rules)
	}
	kept := r.terrains.FindOrPut(rules.equal, func() (*Rules, *versions[Terrain]) { return new(rules), new(versions[Terrain]) })
	if t := kept.find(l); t != nil {
		return t()
	}
	return kept.add(l, func(last *Terrain) *Terrain {
		if last == nil {
			last = r.baseTerrain(rules)
		}
		return last.follow(r.graphOf(l, body{rules.Keys, rules.Radius}))
	})()
}

func (r *Router) graphOf(l *graph.Level, b body) *portalGraph {
	kept := r.graphs.FindOrPut(func(other body) bool { return other == b }, func() (body, *versions[portalGraph]) { return b, new(versions[portalGraph]) })
	return kept.add(l, func(last *portalGraph) *portalGraph {
		if last == nil {
			last = r.baseGraph(b.radius)
		}
		return last.follow(last.mesh.follow(l, b.keys))
	})()
}

func (b *base) baseTerrain(rules Rules) *Terrain {
	return b.baseTerrains.FindOrPut(rules.equal, func() (*Rules, func() *Terrain) {
		return new(rules), sync.OnceValue(func() *Terrain { return newTerrain(b.baseGraph(rules.Radius), rules) })
	})()
}

func (b *base) baseGraph(radius float64) *portalGraph {
	if radius == 0 {
		return b.graph()
	}
	return b.baseGraphs.FindOrPut(func(other float64) bool { return other == radius }, func() (float64, func() *portalGraph) {
		return radius, sync.OnceValue(func() *portalGraph {
			m, faces := b.graph().erode(radius)
			return newPortalGraph(m, faces, m.finestVertexGap())
		})
	})()
}

// versions keeps a value for each of the last few versions of the ground. No value refers to an earlier one.
type versions[T any] struct {
	mu     sync.Mutex
	recent []version[T] // the most recently used last
	// making is held while a value is made, so that a large change is worked through once.
	making sync.Mutex
	last   *T
}

type version[T any] struct {
	level *graph.Level
	value func() *T
}

// find returns what gives a level's value, or nil.
func (v *versions[T]) find(l *graph.Level) func() *T {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.use(l)
}

func (v *versions[T]) use(l *graph.Level) func() *T {
	for i, found := range slices.Backward(v.recent) {
		if found.level == l {
			v.recent = append(slices.Delete(v.recent, i, i+1), found)
			return found.value
		}
	}
	return nil
}

// add is find, given how to make the value from the last that was made, which may be nil.
func (v *versions[T]) add(l *graph.Level, follow func(last *T) *T) func() *T {
	v.mu.Lock()
	defer v.mu.Unlock()
	if value := v.use(l); value != nil {
		return value
	}
	value := sync.OnceValue(func() *T {
		v.making.Lock()
		defer v.making.Unlock()
		v.last = follow(v.last)
		return v.last
	})
	v.recent = append(slices.Delete(v.recent, 0, max(0, len(v.recent)+1-keptGrounds)), version[T]{l, value})
	return value
}
