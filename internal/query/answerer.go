// Package query answers sample, best, explain and path queries from a snapshot.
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
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Options configure an Answerer.
type Options struct {
	// Workers is the most goroutines that share one batch. Zero means one a core.
	Workers int
	// Shared returns the value that the worlds on a level share. It is called for the first snapshot,
	// and again when a reload changes the level. If it is nil, the world shares nothing.
	Shared func(*graph.Level) *Shared
	// Background, if it is set, re-weights routes off the query path, and not on demand.
	Background *Background
}

// An Answerer answers one world's batches of queries. It is cheap to make, has no goroutine of its
// own, and is safe for concurrent use.
type Answerer struct {
	options  Options
	formulas formulaCache

	mu    sync.Mutex // held while level is replaced
	level atomic.Pointer[levelState]
}

// A levelState is what an Answerer replaces when its world moves to another level.
type levelState struct {
	shared *Shared
	routes *routeWeights
}

// New returns an Answerer for one world.
func New(o Options) *Answerer {
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	if o.Shared == nil {
		o.Shared = NewShared
	}
	return &Answerer{options: o, formulas: newFormulaCache()}
}

// Advance tells Options.Background, if there is one, that a new tick is current. It does not wait for it.
func (a *Answerer) Advance(s *snapshot.Snapshot) {
	if b := a.options.Background; b != nil && s != nil {
		b.schedule(a, s)
	}
}

func (a *Answerer) on(level *graph.Level) *levelState {
	if l := a.level.Load(); l != nil && l.shared.level == level {
		return l
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	l := a.level.Load()
	if l == nil || l.shared.level != level {
		shared := a.options.Shared(level)
		l = &levelState{shared, newRouteWeights(shared.router.Fork(), a.options.Background != nil)}
		a.level.Store(l)
	}
	return l
}

// acquire borrows scratch memory from the level, for answering from s. Release it when done.
func (a *Answerer) acquire(s *snapshot.Snapshot) *scratch {
	l := a.on(s.Config.Level)
	var w *scratch
	select {
	case w = <-l.shared.idle:
	default:
		w = newScratch(l.shared)
	}
	w.snapshot, w.eval.formulas, w.path.routes = s, &a.formulas, l.routes
	return w
}
