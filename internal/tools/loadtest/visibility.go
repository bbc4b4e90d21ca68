package loadtest

import (
	"context"
	"errors"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A visibility finds out when a tick can be seen by queries, by asking real ones.
type visibility struct {
	world client.API
	at    msg.Point // any point on the mesh
	// Only one update in oneIn is timed, if that is over 1. passed counts them, on the schedule's goroutine.
	oneIn, passed int

	mu   sync.Mutex
	seen msg.Tick // the newest tick that a query has been answered from
}

// wanted reports whether the next update is to be timed.
func (v *visibility) wanted() bool {
	v.passed++
	return v.oneIn <= 1 || v.passed%v.oneIn == 0
}

// await returns once a query has been answered from tick or a later one.
// Callers that wait for the same tick share one query.
func (v *visibility) await(ctx context.Context, tick msg.Tick) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.seen >= max(tick, 1) {
		return nil
	}
	query := []msg.SampleQuery{{Fresh: msg.Fresh{MinTick: tick}, Formula: "0", At: &v.at}}
	for {
		answers, err := v.world.Sample(ctx, query)
		// An obstacle may cover the point, and that answer too is from a tick.
		if err == nil && answers[0].Error != nil && answers[0].Error.Code != msg.CodeOffMesh {
			err = answers[0].Error
		}
		if err == nil {
			v.seen = answers[0].Tick
			return nil
		}
		// A full pathfinder makes the update late, not failed.
		if !errors.Is(err, msg.CodeOverloaded) || !sleep.For(ctx, overloadPause) {
			return err
		}
	}
}
