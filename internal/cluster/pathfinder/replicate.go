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

// Replicate calls advance with each new snapshot in Redis, skipping ticks when it
// is behind, until ctx ends; the channel is then closed. known may be nil.
func Replicate(ctx context.Context, member *service.Member, known *config.Config, advance func(*snapshot.Snapshot)) (<-chan struct{}, error) {
	stopped, announced := make(chan struct{}), make(chan struct{}, 1)
	sub, err := service.Receive(member, msg.Subjects(member.World).Ticks(), func(*msg.TickReport) {
		select {
		case announced <- struct{}{}:
		default:
		}
	})
	if err != nil {
		close(stopped)
		return stopped, err
	}
	resyncs := member.Metrics.Counter("kehai_resyncs_total", "Times that the tick read from Redis was not the next of the same epoch.")
	go func() {
		defer close(stopped)
		defer member.Drain(0, sub)
		replica := store.Replica{Known: known}
		poll := time.NewTimer(pollEvery)
		defer poll.Stop()
		var current *snapshot.Snapshot
		for news := false; ; poll.Reset(pollEvery) {
			view, err := member.Store.CatchUp(ctx, &replica, current, news)
			if next := view.Snapshot; err == nil && next != current {
				if current == nil || next.Epoch != current.Epoch {
					member.Log.Info("following a leader", zap.String("leader", next.Leader), zap.Uint64("tick", uint64(next.Tick)))
				}
				if current != nil && (next.Epoch != current.Epoch || next.Tick != current.Tick+1) {
					resyncs.Inc()
				}
				current = next
				advance(next)
			} else if err != nil && ctx.Err() == nil {
				member.Health.Warn("the world could not be read from Redis", err)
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
