package query

import (
	"context"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// restFactor is how much longer a Background rests than it works: it takes a quarter of a core at most.
const restFactor = 3

// A Background is a goroutine that re-weights the routes in use after each tick, for all the worlds
// of a process. It skips ticks when it is behind.
type Background struct {
	wake    chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	pending map[*Answerer]*snapshot.Snapshot // the latest tick of each world that has a new one
}

// NewBackground starts a Background. Close it when done.
func NewBackground() *Background {
	ctx, stop := context.WithCancel(context.Background())
	b := &Background{wake: make(chan struct{}, 1), stop: stop, pending: map[*Answerer]*snapshot.Snapshot{}}
	b.running.Go(func() { b.run(ctx) })
	return b
}

// Close stops b and waits for it.
func (b *Background) Close() {
	b.stop()
	b.running.Wait()
}

func (b *Background) schedule(a *Answerer, s *snapshot.Snapshot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending[a] = s
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *Background) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-b.wake:
		}
		b.mu.Lock()
		ticks := b.pending
		b.pending = map[*Answerer]*snapshot.Snapshot{}
		b.mu.Unlock()

		var worked time.Duration
		for a, s := range ticks {
			worked += reweight(a.on(s.Config.Level), s)
		}
		sleep.For(ctx, restFactor*worked)
	}
}

// reweight brings the routes in use up to a tick, and returns how long that took.
func reweight(r *routeWeights, s *snapshot.Snapshot) time.Duration {
	if !r.warmed.Swap(true) {
		// This spares the first path the work of setting the level up.
		r.router.Terrain(s.Level, s.Config.Plain)
	}
	began := time.Now()
	for _, e := range r.inUse(s.Config) {
		r.update(e, s)
	}
	return time.Since(began)
}
