// Package propagator is the service that computes agent maps and bakes tiles. It holds the level, and
// the changes to it that jobs have brought, so workers can come and go at any time.
package propagator

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxJobs and maxBakes bound those that wait. A world or an instance sends only a few for each core, so they
	// take turns. One past the bound is dropped, and given to another worker.
	maxJobs, maxBakes = 4096, 64
	// A result is sent once it has partBytes, or has taken partTime, which
	// shows the coordinator that the job is making progress.
	partBytes = 256 << 10
	partTime  = 50 * time.Millisecond
	// partOverhead is room in a message for a result's other fields.
	partOverhead = 256
	// yieldEvery maps take about a quarter of a millisecond.
	yieldEvery   = 8
	drainTimeout = 5 * time.Second
)

// Command is the propagator-worker service, and its role in each world.
type Command struct {
	service.Flags      `embed:""`
	service.WorldFlags `embed:""`

	// Known, if set, is a level that need not be fetched.
	Known *graph.Level `kong:"-"`
	// Embedded says that the other roles run in the same process.
	Embedded bool `kong:"-"`
}

// Prepare says which worlds to serve.
func (c *Command) Prepare() (service.Plan, error) { return c.Plan(c) }

type worker struct {
	member       *service.Member
	embedded     bool
	levels       *levels
	shards, maps atomic.Int64
	busy, baked  prometheus.Counter
	bakeParts    mapjob.BakeReader
	bakes        chan readyBake
}

// A readyJob is a job and its ground.
type readyJob struct {
	*mapjob.Job
	level *graph.Level
}

// Serve computes jobs until ctx ends, and then those that it has been sent.
func (c *Command) Serve(ctx context.Context, member *service.Member) error {
	w := &worker{member: member, embedded: c.Embedded, levels: newLevels(c.Known)}
	w.registerMetrics()
	cores := runtime.GOMAXPROCS(0)
	jobs := make(chan readyJob, maxJobs)
	w.bakes = make(chan readyBake, max(maxBakes, 2*cores))
	sub, err := service.Receive(member, membership.Subjects(member.World).Jobs(member.ID), func(job *mapjob.Job) { w.admit(job, jobs) })
	if err != nil {
		return err
	}
	if err := member.Heartbeats.Listen(func(*membership.Heartbeat) { w.levels.hear(member.Heartbeats.Alive()) }); err != nil {
		return err
	}
	member.Heartbeats.Start(w.heartbeat)
	member.Health.SetReady(w.levels.ready)

	var running sync.WaitGroup
	drained := make(chan struct{})
	running.Go(func() { w.levels.fetch(ctx, member, member.Heartbeats.SendNow) })
	for range cores {
		running.Go(func() { w.work(jobs, drained) })
	}
	for core := range cores {
		if core > 0 || cores == 1 || !c.Embedded { // where the ticks share the process, they keep a core
			running.Go(func() { w.bake(ctx) })
		}
	}
	<-ctx.Done()
	member.Heartbeats.Stop()
	member.Drain(drainTimeout, sub)
	close(drained)
	running.Wait()
	member.Flush()
	return nil
}

func (w *worker) heartbeat() membership.Heartbeat {
	return membership.Heartbeat{
		Levels: w.levels.hashes(),
		Member: msg.Member{Role: msg.RolePropagator, Shards: w.shards.Load(), Maps: w.maps.Load()},
	}
}

// admit queues a job once it has its ground. Jobs come to it one at a time, since each edit builds on the last.
func (w *worker) admit(job *mapjob.Job, jobs chan<- readyJob) {
	if !msg.ValidName(job.Coordinator) {
		return
	}
	grounds := w.levels.get(job.Level)
	if grounds == nil {
		w.fail(job, errors.New("it does not have the job's level"))
		return
	}
	if job.Bake != nil {
		w.admitBake(job, grounds.Base())
		return
	}
	level, err := grounds.Take(job)
	if err != nil {
		w.fail(job, err)
	}
	if level == nil {
		return
	}
	select {
	case jobs <- readyJob{job, level}:
	default:
		w.member.Health.Warn("a job was dropped", errors.New("too many are waiting"))
	}
}

// work computes jobs on one core, until drained is closed and none is left. Where cores are short it
// gives way to ticks and queries: a late map delays a few agents, and a late tick all of them.
func (w *worker) work(jobs <-chan readyJob, drained <-chan struct{}) {
	if !w.embedded {
		lowerPriority()
	}
	var (
		computer mapjob.Computer
		buffer   []byte
	)
	for {
		var job readyJob
		select {
		case job = <-jobs:
		case <-drained:
			select {
			case job = <-jobs:
			default:
				return
			}
		}
		buffer = w.compute(&computer, job, buffer)
	}
}

// compute publishes a job's maps, in parts, and returns the buffer for reuse.
func (w *worker) compute(computer *mapjob.Computer, job readyJob, data []byte) []byte {
	if err := computer.Open(job.Job, job.level); err != nil {
		w.fail(job.Job, err)
		return data
	}
	started := time.Now()
	limit := w.partLimit()
	result, flushed := mapjob.Result{V: msg.Version, Job: job.ID}, started
	data = data[:0]
	for i := range job.Len() {
		if data = computer.AppendMap(data, i); w.embedded && i%yieldEvery == 0 {
			runtime.Gosched()
		}
		if len(data) < limit && i+1 < job.Len() && time.Since(flushed) < partTime {
			continue
		}
		for rest := data; len(rest) > 0; rest = rest[len(result.Data):] {
			result.Data = rest[:min(len(rest), limit)]
			service.Publish(w.member, membership.Subjects(w.member.World).Maps(job.Coordinator), &result)
			result.Offset += len(result.Data)
		}
		data, flushed = data[:0], time.Now()
	}
	w.shards.Add(1)
	w.maps.Add(int64(job.Len()))
	w.busy.Add(time.Since(started).Seconds())
	return data
}

// partLimit returns the most data that one result carries.
func (w *worker) partLimit() int {
	return max(min(partBytes, int(w.member.NATS.MaxPayload())-partOverhead), partOverhead)
}

func (w *worker) fail(job *mapjob.Job, err error) {
	result := mapjob.Failure(job, err)
	if !result.NoGround { // the leader mends that by itself
		w.member.Health.Warn("a job was refused", err)
	}
	service.Publish(w.member, membership.Subjects(w.member.World).Maps(job.Coordinator), result)
}

func (w *worker) registerMetrics() {
	w.busy = w.member.Metrics.Counter("kehai_propagator_busy_seconds_total", "Time spent on jobs, summed over cores.")
	w.baked = w.member.Metrics.Counter("kehai_bakes_total", "Jobs of baking done for geometry patches.")
	w.member.Metrics.NewCounterFunc(prometheus.CounterOpts{Name: "kehai_shards_total", Help: "Shards computed."},
		func() float64 { return float64(w.shards.Load()) })
	w.member.Metrics.NewCounterFunc(prometheus.CounterOpts{Name: "kehai_maps_total", Help: "Agent maps computed."},
		func() float64 { return float64(w.maps.Load()) })
}
