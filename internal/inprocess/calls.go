package inprocess

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Upsert adds or replaces agents.
func (w *World) Upsert(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return w.writeAgents(ctx, msg.OpUpsert, agents)
}

// Put is Upsert for agents that Disown leaves. Nothing disowns the world itself, so there the two are the same.
func (w *World) Put(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	if s := w.latest.Get(); s != nil && s.Instance.ID != "" {
		return w.writeAgents(ctx, msg.OpPut, agents)
	}
	return w.Upsert(ctx, agents)
}

func (w *World) writeAgents(ctx context.Context, op msg.Op, agents []msg.Agent) (msg.Ack, error) {
	ack, err := w.write(ctx, op, len(agents), func(from int) (msg.Update, int) { return w.packer.Pack(agents[from:], 0) })
	batch.Reword(&ack, agents)
	return ack, err
}

// Claim is Upsert.
func (w *World) Claim(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return w.Upsert(ctx, agents)
}

// Remove removes agents.
func (w *World) Remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error) {
	return w.write(ctx, msg.OpRemove, len(ids), func(from int) (msg.Update, int) { return batch.PackIDs(ids[from:], 0) })
}

// SetGates changes gates.
func (w *World) SetGates(ctx context.Context, changes []msg.GateChange) (msg.Ack, error) {
	return w.write(ctx, msg.OpGates, len(changes), func(from int) (msg.Update, int) { return batch.PackGates(changes[from:], 0) })
}

// SetObstacles changes obstacles.
func (w *World) SetObstacles(ctx context.Context, changes []msg.ObstacleChange) (msg.Ack, error) {
	return w.write(ctx, msg.OpObstacles, len(changes), func(from int) (msg.Update, int) { return batch.PackObstacles(changes[from:], 0) })
}

// SetPatches changes patches.
func (w *World) SetPatches(ctx context.Context, changes []msg.PatchChange) (msg.Ack, error) {
	w.patching.Lock()
	defer w.patching.Unlock()
	return w.write(ctx, msg.OpPatches, len(changes), func(from int) (msg.Update, int) { return batch.PackPatches(changes[from:], 0) })
}

// ask answers queries from the present tick.
func ask[Q, A any](ctx context.Context, w *World, queries []Q, answer func(context.Context, *snapshot.Snapshot, time.Time, []Q) []A) ([]A, error) {
	if err := w.usable(ctx); err != nil {
		return nil, err
	}
	answers := answer(ctx, w.Snapshot(), w.now(), queries)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return answers, nil
}

// Sample reads formulas at points.
func (w *World) Sample(ctx context.Context, queries []msg.SampleQuery) ([]msg.SampleAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Sample)
}

// Path finds paths.
func (w *World) Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Path)
}

// Best finds places to stand.
func (w *World) Best(ctx context.Context, queries []msg.BestQuery) ([]msg.BestAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Best)
}

// Release ends held claims.
func (w *World) Release(ctx context.Context, queries []msg.ReleaseQuery) ([]msg.ReleaseAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Release)
}

// Explain breaks formulas' values down.
func (w *World) Explain(ctx context.Context, queries []msg.ExplainQuery) ([]msg.ExplainAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Explain)
}

// Status describes the present tick.
func (w *World) Status(ctx context.Context) (msg.Status, error) {
	if err := w.usable(ctx); err != nil {
		return msg.Status{}, err
	}
	status := w.Snapshot().Status(w.now(), msg.StatusQuery{})
	status.Owners = 0 // its own session is no client's
	return status, nil
}

// Agents lists the agents.
func (w *World) Agents(ctx context.Context) ([]msg.Agent, error) {
	if err := w.usable(ctx); err != nil {
		return nil, err
	}
	return w.Snapshot().PublicAgents(), nil
}

// Obstacles lists the obstacles whose names start with prefix.
func (w *World) Obstacles(ctx context.Context, prefix string) ([]msg.Obstacle, error) {
	if err := w.usable(ctx); err != nil {
		return nil, err
	}
	return w.Snapshot().PublicObstacles(prefix), nil
}

// Patches lists the patches whose names start with prefix.
func (w *World) Patches(ctx context.Context, prefix string) ([]msg.Patch, error) {
	if err := w.usable(ctx); err != nil {
		return nil, err
	}
	return w.Snapshot().PublicPatches(prefix), nil
}
