package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The Start calls let a game loop that was written for a cluster run in-process; see client.AsyncAPI.
// An Engine has no tick to wait for, so each has made its change when it returns.

func finished(ack msg.Ack, err error) func() (msg.Ack, error) {
	return func() (msg.Ack, error) { return ack, err }
}

// StartUpsert is Upsert, whose result wait returns.
func (e *Engine) StartUpsert(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	return finished(e.Upsert(ctx, agents))
}

// StartClaim is Claim, whose result wait returns.
func (e *Engine) StartClaim(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	return finished(e.Claim(ctx, agents))
}

// StartPut is Put, whose result wait returns.
func (e *Engine) StartPut(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	return finished(e.Put(ctx, agents))
}

// StartRemove is Remove, whose result wait returns.
func (e *Engine) StartRemove(ctx context.Context, ids []msg.AgentID) (wait func() (msg.Ack, error)) {
	return finished(e.Remove(ctx, ids))
}

// StartSetGates is SetGates, whose result wait returns.
func (e *Engine) StartSetGates(ctx context.Context, changes []msg.GateChange) (wait func() (msg.Ack, error)) {
	return finished(e.SetGates(ctx, changes))
}

// StartSetObstacles is SetObstacles, whose result wait returns.
func (e *Engine) StartSetObstacles(ctx context.Context, changes []msg.ObstacleChange) (wait func() (msg.Ack, error)) {
	return finished(e.SetObstacles(ctx, changes))
}

// StartSetPatches is SetPatches, whose result wait returns.
func (e *Engine) StartSetPatches(ctx context.Context, changes []msg.PatchChange) (wait func() (msg.Ack, error)) {
	return finished(e.SetPatches(ctx, changes))
}

// StartOrder is Order, whose result wait returns.
func (e *Engine) StartOrder(ctx context.Context, orders []msg.Order) (wait func() (msg.Ack, error)) {
	return finished(e.Order(ctx, orders))
}
