package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Order gives agents orders, which makes them movers. A bad row is refused in the Ack, and the rest are applied.
//
// Movers take one step for each tick period of the Engine's clock. Any call takes the steps that are due,
// up to a second's worth. With Options.Now, the same calls at the same times give the same positions,
// bit for bit, on any number of cores.
func (e *Engine) Order(ctx context.Context, orders []msg.Order) (msg.Ack, error) {
	return e.world().Order(ctx, orders)
}

// PollFrame makes f the frame that follows the one that it holds: the movers that have changed
// since, and their events. Pass the same Frame to each call. After an error it is as it was.
func (e *Engine) PollFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error {
	return e.world().PollFrame(ctx, q, f)
}

// WaitFrame is PollFrame that first waits for a later tick than f's, or for ctx to end.
func (e *Engine) WaitFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error {
	return e.world().WaitFrame(ctx, q, f)
}
