package query

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// maxWeightBytes and maxWeightedRoutes bound the weights that a world keeps. Past either, those
	// asked for longest ago are forgotten, and made again when they are next needed.
	maxWeightBytes    = 256 << 20
	maxWeightedRoutes = 64
	minEntryCost      = maxWeightBytes / maxWeightedRoutes
	// maxLagMS is how far, in world time, weights may be behind a query's tick and still answer it.
	maxLagMS = 500
	// keepFresh is how long after its last query a route is still re-weighted in the background.
	keepFresh = 5 * time.Second
)

// routeWeights holds the weights of the named routes that one world is using, on one level.
type routeWeights struct {
	shared     *Shared
	router     *route.Router // a fork of shared.router
	background bool          // a Background keeps the weights up to date
	warmed     atomic.Bool

	mu      sync.Mutex // makes finding or adding an entry one step
	entries *lru.Cache[routeKey, *routeEntry]
}

func newRouteWeights(shared *Shared, background bool) *routeWeights {
	return &routeWeights{shared: shared, router: shared.router.Fork(), background: background, entries: lru.New[routeKey, *routeEntry](maxWeightBytes)}
}

type routeKey struct {
	route   *config.Route
	faction int // NoFaction if all factions read the route alike
}

type routeEntry struct {
	key      routeKey
	asked    time.Time  // guarded by routeWeights.mu
	updating sync.Mutex // held while weights are made, so that they are made once
	current  atomic.Pointer[tickWeights]
}

// tickWeights are a route's weights and the tick that they belong to.
type tickWeights struct {
	weights  *route.Weights
	snapshot *snapshot.Snapshot
	maxima   []float64 // of the formula's normalize and invert
	carried  atomic.Pointer[carriedWeights]
}

// entry returns a route's entry, and notes that it is in use.
func (r *routeWeights) entry(key routeKey, now time.Time) *routeEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := r.entries.Get(key)
	if !ok {
		e = &routeEntry{key: key}
		r.entries.Put(key, e, minEntryCost)
	}
	e.asked = now
	return e
}

// inUse forgets the entries that were not asked for lately, and returns those of the rest that belong to a config.
func (r *routeWeights) inUse(cfg *config.Config) (used []*routeEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries.DeleteFunc(func(_ routeKey, e *routeEntry) bool {
		stale := time.Since(e.asked) > keepFresh
		if now := e.current.Load(); !stale && now != nil && now.snapshot.Config == cfg {
			used = append(used, e)
		}
		return stale
	})
	return used
}

// update returns a route's weights for exactly one tick, redoing only what differs from the last.
func (r *routeWeights) update(e *routeEntry, s *snapshot.Snapshot) *tickWeights {
	if now := e.current.Load(); now != nil && now.snapshot == s {
		return now
	}
	e.updating.Lock()
	defer e.updating.Unlock()
	prev := e.current.Load()
	if prev != nil && prev.snapshot == s {
		return prev
	}

	avoid, terrain := e.key.route.Avoid, r.router.Terrain(s.Level, e.key.route.Rules)
	var reader compose.Reader
	reader.Bind(s, avoid, e.key.faction, nil)
	field := &formulaField{&reader, compose.Lowest(s.Config, avoid)}
	next := &tickWeights{snapshot: s}
	if avoid.Normalizes() {
		next.maxima = slices.Clone(reader.LevelMaxima())
	}
	if prev == nil || !slices.Equal(prev.maxima, next.maxima) {
		next.weights = terrain.Weigh(field, nil, nil)
	} else if changed := changedSpans(&reader, prev.snapshot, s); len(changed) > 0 || prev.weights.Terrain() != terrain {
		next.weights = terrain.Weigh(field, prev.weights, changed)
	} else {
		next.weights = prev.weights
	}

	// A batch that is still on an older tick must not take the weights back in time.
	if prev == nil || prev.snapshot.Lineage != s.Lineage || !prev.snapshot.After(s.TickID) {
		e.current.Store(next)
	}
	if prev == nil {
		// Now its size is known. One route is kept however large it is.
		r.entries.Put(e.key, e, min(max(next.weights.Bytes(), minEntryCost), maxWeightBytes))
	}
	return next
}

// changedSpans returns the nodes at which the formula of a reader that is bound to s may differ from what it was in prev.
func changedSpans(reader *compose.Reader, prev, s *snapshot.Snapshot) []route.Span {
	const chunkNodes = 1 << influence.ChunkShift
	var spans []route.Span
	for first, nodes := 0, s.Level.NumNodes(); first < nodes; first += chunkNodes {
		if first >= prev.Level.NumNodes() || reader.Changed(prev, first/chunkNodes) {
			spans = append(spans, route.Span{First: graph.NodeID(first), End: graph.NodeID(min(first+chunkNodes, nodes))})
		}
	}
	return spans
}
