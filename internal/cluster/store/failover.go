package store

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// askPatience is how long a sentinel or a node of a cluster may take to say who
// the master is, before another is asked. It may have died with the master.
const askPatience = 750 * time.Millisecond

// newSentinelClient returns a client that leaves a silent sentinel for the
// others. go-redis does so only if the sentinel's own time limit ends before
// that of the dial which asked it.
func newSentinelClient(o *redis.FailoverOptions) *redis.Client {
	o.Dialer = redis.NewDialer(&redis.Options{DialTimeout: o.DialTimeout, TLSConfig: o.TLSConfig})
	o.DialTimeout *= 2
	o.ReadTimeout, o.WriteTimeout = askPatience, askPatience
	return redis.NewFailoverClient(o).WithTimeout(0) // for the master, each call's context is the limit
}

// newClusterClient returns a client that reloads its slot map whenever a node
// fails a call. After a failed transaction or a timeout, go-redis would keep the
// map for a minute.
func newClusterClient(o *redis.ClusterOptions) *redis.ClusterClient {
	cluster := redis.NewClusterClient(o)
	cluster.OnNewNode(func(node *redis.Client) { node.AddHook(slotWatch{cluster}) })
	return cluster
}

// A slotWatch sees the calls to one node of a cluster.
type slotWatch struct{ cluster *redis.ClusterClient }

func (slotWatch) DialHook(next redis.DialHook) redis.DialHook { return next }

func (w slotWatch) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() != "cluster" {
			return w.check(ctx, next(ctx, cmd))
		}
		// A reload has no deadline of its own, so a silent node would hold it for ever.
		ctx, cancel := context.WithTimeout(ctx, askPatience)
		defer cancel()
		return next(ctx, cmd)
	}
}

func (w slotWatch) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error { return w.check(ctx, next(ctx, cmds)) }
}

// check starts a reload in the background, unless err is the node's own answer
// about a command. go-redis spaces reloads 200 ms apart.
func (w slotWatch) check(ctx context.Context, err error) error {
	_, answered := errors.AsType[redis.Error](err)
	_, moved := redis.IsMovedError(err)
	if err != nil && (!answered || moved || redis.IsClusterDownError(err)) {
		w.cluster.ReloadState(ctx)
	}
	return err
}
