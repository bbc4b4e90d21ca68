package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Watch adds or replaces watches. A bad one is refused in the Ack. Their first events come with the next poll.
func (e *Engine) Watch(ctx context.Context, watches []msg.Watch) (msg.Ack, error) {
	return e.world().Watch(ctx, watches)
}

// Unwatch removes watches, and all who are in them leave. An unknown id is no error.
func (e *Engine) Unwatch(ctx context.Context, ids []msg.WatchID) error {
	return e.world().Unwatch(ctx, ids)
}

// PollEvents looks at the watches in the present tick, and returns what has changed since the last
// poll. That is all the work that watches cost an Engine, and a second poll in one tick costs nothing.
func (e *Engine) PollEvents(ctx context.Context) (msg.Events, error) {
	return e.world().PollEvents(ctx)
}

// WaitEvents is PollEvents that waits until there are some, or ctx ends.
func (e *Engine) WaitEvents(ctx context.Context) (msg.Events, error) {
	return e.world().WaitEvents(ctx)
}
