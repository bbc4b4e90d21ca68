package propagator

import (
	"context"
	"errors"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A readyBake is an encoded bakejob.Job, the last message of it, and its level.
type readyBake struct {
	readyJob
	data []byte
}

// admitBake queues a bake once it has all its parts.
func (w *worker) admitBake(job *mapjob.Job, level *graph.Level) {
	data, err := w.bakeParts.Take(job)
	if err != nil {
		w.fail(job, err)
	}
	if data == nil {
		return
	}
	select {
	case w.bakes <- readyBake{readyJob{job, level}, data}:
	default:
		w.member.Health.Warn("a job was dropped", errors.New("too many bakes are waiting"))
	}
}

// bake runs bakes until ctx ends. They have goroutines of their own, so that no map queues behind one.
// Those that are left at the end are given to another worker.
func (w *worker) bake(ctx context.Context) {
	if !w.embedded {
		lowerPriority()
	}
	for {
		select {
		case <-ctx.Done():
			return
		case job := <-w.bakes:
			w.runBake(job)
		}
	}
}

func (w *worker) runBake(job readyBake) {
	started := time.Now()
	data, err := bakejob.RunEncoded(job.level, job.data)
	if err != nil {
		w.fail(job.Job, err)
		return
	}
	result := mapjob.Result{V: msg.Version, Job: job.ID}
	for ; result.Offset < len(data); result.Offset += len(result.Data) {
		result.Data = data[result.Offset:min(len(data), result.Offset+w.partLimit())]
		service.Publish(w.member, membership.Subjects(w.member.World).Maps(job.Coordinator), &result)
	}
	w.baked.Inc()
	w.busy.Add(time.Since(started).Seconds())
}
