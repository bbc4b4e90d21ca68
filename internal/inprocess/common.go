// Package inprocess runs a world inside the caller's process, with the same state
// machine, propagation and queries as a cluster, and no servers. It is the body
// of pkg/engine.
package inprocess

import (
	"runtime"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// common is what a world shares with its instances.
type common struct {
	now       func() time.Time
	realTime  bool // now is time.Now
	levels    query.Levels
	instances instances
	pools     chan *mapcache.Pool // not in use; any more is dropped
}

// New returns an empty world. A nil now means time.Now.
func New(cfg *config.Config, now func() time.Time) *World {
	return NewWithCache(cfg, now, mapcache.DefaultBytes)
}

// NewWithCache is New for a world whose agent maps take up to that many bytes, as do those of its instances together.
func NewWithCache(cfg *config.Config, now func() time.Time, cacheBytes int64) *World {
	c := &common{now: now, realTime: now == nil, pools: make(chan *mapcache.Pool, runtime.GOMAXPROCS(0))}
	if c.realTime {
		c.now = time.Now
	}
	empty := snapshot.New(cfg)
	c.instances.world, c.instances.maps = c.newWorld(empty, empty.Head, mapcache.New(cacheBytes)), mapcache.NewShared(cacheBytes)
	return c.instances.world
}

func (c *common) newWorld(empty *snapshot.Snapshot, head snapshot.Head, cache *mapcache.Cache) *World {
	w := &World{common: c, cache: cache, answerer: query.New(query.Options{Shared: c.levels.Shared})}
	w.world = world.Resume(empty, head, cache, c.now(), world.Options{
		Workers: runtime.GOMAXPROCS(0), Prompt: true, Aside: func(work func()) { w.aside = append(w.aside, work) },
	})
	w.hello()
	w.tick()
	return w
}

func (w *World) hello() {
	w.session = w.world.Submit(&msg.Update{V: msg.Version, Op: msg.OpHello, Owner: owner}, "", w.now()).Session
}

// withPool lends use the scratch memory for computing maps.
func (c *common) withPool(use func(*mapcache.Pool)) {
	var pool *mapcache.Pool
	select {
	case pool = <-c.pools:
	default:
		pool = mapcache.NewPool(runtime.GOMAXPROCS(0))
	}
	use(pool)
	select {
	case c.pools <- pool:
	default:
	}
}
