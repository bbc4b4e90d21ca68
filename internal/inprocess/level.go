// Package inprocess runs a world inside the caller's process, with the same state
// machine, propagation and queries as a cluster, and no servers. It is the body
// of pkg/engine.
package inprocess

import (
	"runtime"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Level is all that depends only on a level: its mesh, its router and its agent maps.
// Any number of worlds share one, and hold only their own state.
type Level struct {
	mesh    *graph.Level
	queries *query.Shared

	mu    sync.Mutex // held while any world changes, since the cache asks them all which maps to keep
	cache *mapcache.Cache
	pool  *mapcache.Pool
}

// NewLevel returns a level that has no worlds yet.
func NewLevel(mesh *graph.Level) *Level {
	return &Level{mesh: mesh, queries: query.NewShared(mesh), cache: mapcache.New(mapcache.DefaultBytes), pool: mapcache.NewPool(runtime.GOMAXPROCS(0))}
}

// New returns an empty world that shares its level with no other.
func New(cfg *config.Config, now func() time.Time) *World {
	return NewLevel(cfg.Level).NewWorld(cfg, now)
}

// NewWorld returns an empty world. A nil now means time.Now.
func (l *Level) NewWorld(cfg *config.Config, now func() time.Time) *World {
	realTime := now == nil
	if realTime {
		now = time.Now
	}
	w := &World{level: l, now: now, realTime: realTime, answerer: query.New(query.Options{Shared: l.queriesFor})}
	empty := snapshot.New(cfg)
	w.lock()
	defer w.unlock()
	w.world = world.Resume(empty, empty.Head, l.cache, now(), world.Options{
		Workers: runtime.GOMAXPROCS(0), Prompt: true, Aside: func(work func()) { w.aside = append(w.aside, work) },
	})
	w.session = w.world.Submit(&msg.Update{V: msg.Version, Op: msg.OpHello, Owner: owner}, "", now()).Session
	w.tick()
	return w
}

// queriesFor allows for a world that a reload has moved to another level.
func (l *Level) queriesFor(mesh *graph.Level) *query.Shared {
	if mesh == l.mesh {
		return l.queries
	}
	return query.NewShared(mesh)
}
