package query

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// mostWeightBytes and mostWeighedRoutes bound the weights that are kept. Past either, those
	// asked for longest ago are forgotten, and made again when they are next needed.
	mostWeightBytes   = 256 << 20
	mostWeighedRoutes = 64
	// mostLagMS is how far, in world time, weights may be behind a query's tick and still answer it.
	mostLagMS = 500
	// keepFresh is how long after its last query a route is still re-weighted in the background.
	keepFresh = 5 * time.Second
	// restFactor is how much longer the background rests than it works: it takes a quarter of a core at most.
	restFactor = 3
)

// routes holds the level's router, and the weights of the named routes that are in use.
type routes struct {
	mu      sync.Mutex
	level   *graph.Level
	router  *route.Router
	entries map[routeKey]*routeEntry

	// The rest serves the background.
	latest atomic.Pointer[snapshot.Snapshot]
	wake   chan struct{}
	stop   chan struct{}
	close  func()
}

type routeKey struct {
	route   *config.Route
	faction int // NoFaction if all factions read the route alike
}

type routeEntry struct {
	key      routeKey
	asked    time.Time  // guarded by routes.mu
	weighing sync.Mutex // held while weights are made, so that they are made once
	current  atomic.Pointer[weighed]
}

// weighed are a route's weights and the tick that they belong to.
type weighed struct {
	weights  *route.Weights
	snapshot *snapshot.Snapshot
	peaks    []float64 // of the formula's normalize and invert
}

func newRoutes(background bool) *routes {
	r := &routes{entries: map[routeKey]*routeEntry{}, wake: make(chan struct{}, 1), stop: make(chan struct{})}
	var running sync.WaitGroup
	if background {
		running.Go(r.keepUp)
	}
	r.close = sync.OnceFunc(func() {
		close(r.stop)
		running.Wait()
	})
	return r
}

func (r *routes) advance(s *snapshot.Snapshot) {
	r.latest.Store(s)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// keepUp re-weights the routes in use after each tick, skipping ticks when it is behind.
func (r *routes) keepUp() {
	var warmed *graph.Level
	for {
		select {
		case <-r.stop:
			return
		case <-r.wake:
		}
		s, began := r.latest.Load(), time.Now()
		if s == nil {
			continue
		}
		if warmed != s.Config.Level {
			// This spares the first path the work of setting the level up.
			warmed = s.Config.Level
			r.terrain(s, s.Config.Plain)
			began = time.Now()
		}
		used := r.inUse(s.Config)
		if len(used) == 0 {
			continue
		}
		for _, e := range used {
			r.weigh(e, s)
		}
		select {
		case <-r.stop:
			return
		case <-time.After(restFactor * time.Since(began)):
		}
	}
}

// inUse returns the entries of a config that were asked for lately, and forgets all others.
func (r *routes) inUse(cfg *config.Config) []*routeEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	var used []*routeEntry
	for key, e := range r.entries {
		switch now := e.current.Load(); {
		case time.Since(e.asked) > keepFresh:
			delete(r.entries, key)
		case now != nil && now.snapshot.Config == cfg:
			used = append(used, e)
		}
	}
	return used
}

func (r *routes) terrain(s *snapshot.Snapshot, rules route.Rules) *route.Terrain {
	r.mu.Lock()
	if r.level != s.Config.Level {
		r.level, r.router = s.Config.Level, route.New(s.Config.Level)
		clear(r.entries)
	}
	router := r.router
	r.mu.Unlock()
	return router.Terrain(s.Shut, rules)
}

// entry returns a route's entry, and notes that it is in use.
func (r *routes) entry(key routeKey, now time.Time) *routeEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[key]
	if e == nil {
		e = &routeEntry{key: key}
		r.entries[key] = e
	}
	e.asked = now
	return e
}

// trim forgets the entries asked for longest ago, until the rest are within bounds.
func (r *routes) trim(bytesEach int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.entries) > min(mostWeighedRoutes, max(1, mostWeightBytes/max(bytesEach, 1))) {
		var oldest *routeEntry
		for _, e := range r.entries {
			if oldest == nil || e.asked.Before(oldest.asked) {
				oldest = e
			}
		}
		delete(r.entries, oldest.key)
	}
}

// weigh returns a route's weights for exactly one tick, redoing only what differs from the last.
func (r *routes) weigh(e *routeEntry, s *snapshot.Snapshot) *weighed {
	if now := e.current.Load(); now != nil && now.snapshot == s {
		return now
	}
	e.weighing.Lock()
	defer e.weighing.Unlock()
	prev := e.current.Load()
	if prev != nil && prev.snapshot == s {
		return prev
	}

	avoid, terrain := e.key.route.Avoid, r.terrain(s, e.key.route.Rules)
	var reader compose.Reader
	reader.Bind(s, avoid, e.key.faction, nil)
	field := &boundField{&reader, compose.Lowest(s.Config, avoid)}
	next := &weighed{snapshot: s}
	if avoid.HasPeaks() {
		next.peaks = slices.Clone(reader.LevelPeaks())
	}
	if prev == nil || !slices.Equal(prev.peaks, next.peaks) {
		next.weights = terrain.Weigh(field, nil, nil)
	} else if changed := changedSpans(&reader, prev.snapshot); len(changed) > 0 || prev.weights.Terrain() != terrain {
		next.weights = terrain.Weigh(field, prev.weights, changed)
	} else {
		next.weights = prev.weights
	}

	// A batch that is still on an older tick must not take the weights back in time.
	if prev == nil || prev.snapshot.Lineage != s.Lineage || !prev.snapshot.After(s.TickID) {
		e.current.Store(next)
	}
	if prev == nil {
		r.trim(next.weights.Bytes())
	}
	return next
}

// changedSpans returns the nodes at which the reader's formula may differ from what it was in prev.
func changedSpans(reader *compose.Reader, prev *snapshot.Snapshot) []route.Span {
	const chunkNodes = 1 << influence.ChunkShift
	var spans []route.Span
	for first, nodes := 0, prev.Config.Level.NumNodes(); first < nodes; first += chunkNodes {
		if reader.Changed(prev, first/chunkNodes) {
			spans = append(spans, route.Span{First: graph.NodeID(first), End: graph.NodeID(min(first+chunkNodes, nodes))})
		}
	}
	return spans
}

// routeEntry returns the entry for the route and faction of the worker's query.
func (w *worker) routeEntry() *routeEntry {
	key := routeKey{w.path.route, compose.NoFaction}
	if w.path.partisan {
		key.faction = w.asker.faction
	}
	return w.answerer.routes.entry(key, w.path.began)
}

// awaitWeights gets the route's weights for the worker's tick, making them if need be.
func (w *worker) awaitWeights() {
	w.path.wait(func() { w.path.weights = w.answerer.routes.weigh(w.routeEntry(), w.snapshot).weights })
}

// borrowWeights moves the whole query to the tick of the weights that the background last made,
// if that tick will do, and reports whether it did.
func (w *worker) borrowWeights(q *msg.PathQuery, now time.Time, stamp *msg.Stamp) bool {
	if !w.answerer.options.Background {
		return false
	}
	s, ready := w.snapshot, w.routeEntry().current.Load()
	if ready == nil {
		return false
	}
	if other := ready.snapshot; other != s {
		if other.Lineage != s.Lineage || s.TimeMS-other.TimeMS > mostLagMS || !route.SameGates(other.Shut, s.Shut) {
			return false
		}
		otherStamp, asker := other.Stamp(now, q.Fresh), w.asker
		w.snapshot = other
		if otherStamp.Error != nil || w.setAsker(&q.Asker) != nil || w.asker.faction != asker.faction {
			w.snapshot, w.asker = s, asker
			return false
		}
		*stamp = otherStamp
	}
	w.path.weights = ready.weights
	return true
}
