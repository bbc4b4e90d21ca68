// Package query answers every kind of query from a snapshot.
// The pathfinder service and the in-process engine both call it, which is why
// their answers are equal.
//
// Its state has three owners. A level has a [Shared], a world has an [Answerer],
// and a process may have a [Background].
//
// Each kind of query has a file of its name. batch.go divides a request's rows
// among goroutines. A row is then answered with the parts of a scratch: the
// asker resolves who asks and where, and the evaluator reads formulas.
package query

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Shared holds what queries need that depends only on the level: the router, scratch memory, and
// agents' maps. Any number of worlds may answer from one, at the same time.
type Shared struct {
	level  *graph.Level
	router *route.Router
	idle   chan *scratch // not in use; any more is dropped
	maps   *lru.Cache[mapKey, influence.Map]

	areaTables *lru.Cache[graph.AreaSet, *graph.AreaTable] // by the areas that they leave out
	file       levelFile
}

// NewShared returns a level's Shared. The work of setting it up is done when it is first used.
func NewShared(l *graph.Level) *Shared {
	return &Shared{
		level: l, router: route.New(l),
		idle:       make(chan *scratch, 2*runtime.GOMAXPROCS(0)+2),
		maps:       lru.New[mapKey, influence.Map](recomputedBytes),
		areaTables: lru.New[graph.AreaSet, *graph.AreaTable](maxAreaTables),
	}
}

// Options configure an Answerer.
type Options struct {
	// Workers is the most goroutines that share one batch. Zero means one a core.
	Workers int
	// Shared returns the value that the worlds on a level share. It is called for the first snapshot,
	// and again when a reload changes the level. If it is nil, the world shares nothing.
	Shared func(*graph.Level) *Shared
	// Background, if it is set, re-weights routes off the query path, and not on demand.
	Background *Background
	// Claims reaches the world's held claims. If it is nil, the Answerer keeps them itself.
	Claims claims.Exchange
}

// An Answerer answers one world's batches of queries. It is cheap to make, has no goroutine of its
// own, and is safe for concurrent use.
type Answerer struct {
	options  Options
	formulas formulaCache
	turns    turns
	links    linkLists

	mu     sync.Mutex // held while routes is replaced
	routes atomic.Pointer[routeWeights]
}

// New returns an Answerer for one world.
func New(o Options) *Answerer {
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	if o.Shared == nil {
		o.Shared = NewShared
	}
	if o.Claims == nil {
		table := claims.NewTable()
		o.Claims = func(_ context.Context, now time.Time, r *claims.Request) (*claims.Reply, *msg.Error) {
			return table.Apply(now, r), nil
		}
	}
	return &Answerer{turns: turns{busy: map[string]chan struct{}{}}, options: o, formulas: newFormulaCache()}
}

// Advance tells Options.Background, if there is one, that a new tick is current. It does not wait for it.
func (a *Answerer) Advance(s *snapshot.Snapshot) {
	if b := a.options.Background; b != nil && s != nil {
		b.schedule(a, s)
	}
}

// on returns the world's routes on a level. They start afresh when it moves to another.
func (a *Answerer) on(level *graph.Level) *routeWeights {
	if r := a.routes.Load(); r != nil && r.shared.level == level {
		return r
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if r := a.routes.Load(); r == nil || r.shared.level != level {
		a.routes.Store(newRouteWeights(a.options.Shared(level), a.options.Background != nil))
	}
	return a.routes.Load()
}

// acquire borrows scratch memory from the level, for answering from s. Release it when done.
func (a *Answerer) acquire(s *snapshot.Snapshot) *scratch {
	routes := a.on(s.Config.Level)
	var w *scratch
	select {
	case w = <-routes.shared.idle:
	default:
		w = newScratch(routes.shared)
	}
	w.snapshot, w.eval.formulas, w.path.routes = s, &a.formulas, routes
	return w
}
