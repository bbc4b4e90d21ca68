package query

import (
	"runtime"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Shared holds what queries need that depends only on the level: the router, scratch memory, and
// agents' maps. Any number of worlds may answer from one, at the same time.
type Shared struct {
	level  *graph.Level
	router *route.Router
	idle   chan *scratch // not in use; any more is dropped
	maps   *lru.Cache[mapKey, influence.Map]
}

// NewShared returns a level's Shared. The work of setting it up is done when it is first used.
func NewShared(l *graph.Level) *Shared {
	return &Shared{
		level: l, router: route.New(l),
		idle: make(chan *scratch, 2*runtime.GOMAXPROCS(0)+2),
		maps: lru.New[mapKey, influence.Map](mapCacheBytes),
	}
}
