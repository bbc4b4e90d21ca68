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
// is behind, until ctx ends; the channel is then closed. It follows the world itself if instance is empty. known may be nil.
func Replicate(ctx context.Context, member *service.Member, instance string, known *config.Config, advance func(*snapshot.Snapshot)) (<-chan struct{}, error) {
	stopped, announced := make(chan struct{}), make(chan struct{}, 1)
	subjects, catchUp := msg.Subjects(member.World), member.Store.CatchUp
	if instance != "" {
		stored, library := member.Store.Instance(instance), new(store.Library)
		subjects, catchUp = subjects.Instance(instance), func(ctx context.Context, r *store.Replica, base *snapshot.Snapshot, news bool) (store.View, error) {
			return stored.CatchUp(ctx, r, library, base, news)
		}
	}
	sub, err := service.Receive(member, subjects.Ticks(), func(*msg.TickReport) {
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
			view, err := catchUp(ctx, &replica, current, news)
			if next := view.Snapshot; err == nil && next != current {
				if current == nil || next.Epoch != current.Epoch {
					member.Log.Info("following a leader", zap.String("leader", next.Leader), zap.Uint64("tick", uint64(next.Tick)))
				}
				if current != nil && (next.Epoch != current.Epoch || next.Tick != current.Tick+1) {
					resyncs.Inc()
				}
				current = next
				advance(next)
			} else if err == nil && next != nil && next.Instance.Still {
				advance(view.AsOf(time.Now()))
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
