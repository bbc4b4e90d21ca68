package loadtest

import (
	"context"
	"errors"
	"fmt"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// checkCluster waits until the cluster answers, and makes sure that it runs
// this level and understands the scenario's queries.
func (r *run) checkCluster(ctx context.Context, result *Result) error {
	var status msg.Status
	err := whileNotReady(ctx, func(ctx context.Context) (err error) {
		if status, err = r.cluster.Status(ctx); err != nil {
			return err
		}
		return r.visible.await(ctx, status.Tick)
	})
	switch {
	case err != nil:
		return fmt.Errorf("world %s is not answering: %w", r.World.Name, err)
	case status.LevelHash != r.World.Level.Hash():
		return fmt.Errorf("the cluster runs level %.12s and this is level %.12s; give the level file that the coordinator has",
			status.LevelHash, r.World.Level.Hash())
	case status.ConfigHash != r.World.Hash:
		result.Notes = append(result.Notes, "the cluster's world file is not the same text as this one")
	}
	if r.QPS == 0 {
		return nil
	}
	for i := range r.Scenario.Queries {
		err := whileNotReady(ctx, func(ctx context.Context) error {
			return errors.Join(r.queries.next(&r.Scenario.Queries[i], 1, false)(ctx, r.cluster).errs...)
		})
		if err != nil {
			return fmt.Errorf("scenario %s: query %d: %w", r.Scenario.Name, i+1, err)
		}
	}
	return nil
}

// whileNotReady repeats try, for up to readyTimeout, while it finds nobody there.
func whileNotReady(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		err := try(ctx)
		if !errors.Is(err, msg.CodeUnavailable) && !errors.Is(err, msg.CodeNotReady) {
			return err
		}
		if !sleep.For(ctx, retryPause) {
			return err
		}
	}
}
