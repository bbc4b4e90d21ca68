package pathfinder

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pollEvery is how often Redis is read when no tick is announced, so that a
// lost announcement costs no more than that.
const pollEvery = 200 * time.Millisecond

// Follow calls advance with each new snapshot in Redis, skipping ticks when it
// is behind, until ctx ends; the channel is then closed. known may be nil.
func Follow(ctx context.Context, env *service.Env, known *config.Config, advance func(*snapshot.Snapshot)) (<-chan struct{}, error) {
	stopped, announced := make(chan struct{}), make(chan struct{}, 1)
	_, err := service.Receive(env, msg.Subjects(env.World).Ticks(), func(*msg.TickReport) {
		select {
		case announced <- struct{}{}:
		default:
		}
	})
	if err != nil {
		close(stopped)
		return stopped, err
	}
	resyncs := env.Counter("kehai_resyncs_total", "Times that the tick read from Redis was not the next of the same epoch.")
	go func() {
		defer close(stopped)
		replica := store.Replica{Known: known}
		poll := time.NewTimer(pollEvery)
		defer poll.Stop()
		var current *snapshot.Snapshot
		for news := false; ; poll.Reset(pollEvery) {
			view, err := env.CatchUp(ctx, &replica, current, news)
			if next := view.Snapshot; err == nil && next != current {
				if current == nil || next.Epoch != current.Epoch {
					env.Log.Info("following a leader", zap.String("leader", next.Leader), zap.Uint64("tick", uint64(next.Tick)))
				}
				if current != nil && (next.Epoch != current.Epoch || next.Tick != current.Tick+1) {
					resyncs.Inc()
				}
				current = next
				advance(next)
			} else if err != nil && ctx.Err() == nil {
				env.Warn("the world could not be read from Redis", err)
			}
			select {
			case <-announced:
				news = true
			case <-poll.C:
				news = false
			case <-ctx.Done():
				return
			}
		}
	}()
	return stopped, nil
}
