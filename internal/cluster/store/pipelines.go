package store

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/base/spawn"
)

// An exchange of pipelinedBytes or more travels alone, so that no small one waits for it. A pipeline has up to pipelineBytes.
const pipelinedBytes, pipelineBytes = 256 << 10, 2 << 20

// pipelines send the small exchanges of many instances together. Each server has one pipeline on its way
// at a time, and what comes meanwhile makes the next, so they grow with the load and a lone one does not wait.
type pipelines struct {
	client redis.UniversalClient

	mu     sync.Mutex
	queues map[string][]*exchange // by server; there while a goroutine sends them
}

type exchange struct {
	add   func(redis.Pipeliner)
	bytes int
	since time.Time
	done  chan struct{}
}

// send calls add with a pipeline, and returns when its commands have their results or errors.
func (ps *pipelines) send(ctx context.Context, key string, bytes int, timeout time.Duration, add func(redis.Pipeliner)) {
	e := &exchange{add, bytes, time.Now(), make(chan struct{})}
	if bytes >= pipelinedBytes {
		ps.run(ctx, e.since.Add(timeout), []*exchange{e})
		return
	}
	server := ps.serverOf(ctx, key)
	ps.mu.Lock()
	queue, sending := ps.queues[server]
	ps.queues[server] = append(queue, e)
	ps.mu.Unlock()
	if !sending {
		spawn.Go(func() { ps.drain(server) })
	}
	<-e.done
}

// serverOf keeps a cluster's masters apart, so that one which hangs holds up only its own.
func (ps *pipelines) serverOf(ctx context.Context, key string) string {
	if cluster, ok := ps.client.(*redis.ClusterClient); ok {
		if master, err := cluster.MasterForKey(ctx, key); err == nil {
			return master.Options().Addr
		}
	}
	return ""
}

func (ps *pipelines) drain(server string) {
	for next := ps.take(server); len(next) > 0; next = ps.take(server) {
		ps.run(context.Background(), next[len(next)-1].since.Add(patience), next)
	}
}

func (ps *pipelines) take(server string) []*exchange {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	queue, n := ps.queues[server], 0
	for bytes := 0; n < len(queue) && bytes < pipelineBytes; n++ {
		bytes += queue[n].bytes
	}
	if ps.queues[server] = queue[n:]; n == 0 {
		delete(ps.queues, server)
	}
	return queue[:n:n]
}

func (ps *pipelines) run(ctx context.Context, deadline time.Time, exchanges []*exchange) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	p := ps.client.Pipeline()
	for _, e := range exchanges {
		e.add(p)
	}
	_, _ = p.Exec(ctx) // each command has its own error
	for _, e := range exchanges {
		close(e.done)
	}
}
