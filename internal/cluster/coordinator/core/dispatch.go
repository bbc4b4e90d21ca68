package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A worker may have jobsPerCore urgent jobs for each of up to maxCores cores, and one in the
	// background. So neither kind starves, and an urgent job waits for one other at most.
	jobsPerCore = 2
	maxCores    = 64
	minJobKeys  = 8

	// After a job has made no progress for stallAfter, its maps are asked of
	// others too. After freeAfter it no longer counts against its worker, and
	// after dropAfter its results are no longer taken. Each is that many times longer
	// for a job that is larger than usual.
	stallAfter = 250 * time.Millisecond
	freeAfter  = time.Second
	dropAfter  = 10 * time.Second

	// A worker that stalls, fails or is slowerBy times slower than the best is
	// ejected: for ejectFor it gets jobs only if there is nobody else.
	ejectFor = 2 * time.Second
	slowerBy = 4
)

// A dispatcher gives the cache's missing maps to propagators, a shard at a time
// as each has room. A fast worker comes back for more sooner, so work spreads by
// capacity and not by place.
type dispatcher struct {
	cache   *mapcache.Cache
	workers []*worker
	jobs    []*job
	edit    edit // the last that was sent, which the next worker is likely to need too
}

type edit struct {
	from, to *graph.Level
	parts    []mapjob.EditPart
}

type worker struct {
	id      string
	alive   bool
	cores   int
	jobs    [2]int        // by priority
	lastJob uint64        // the id of the last it was given
	latency time.Duration // a running mean of a job's time
	ejected time.Time     // until

	// grounds has, of each base, the last that it was sent, and so is taken to have.
	// They are forgotten when it turns out not to, which restarts counts.
	grounds  []*graph.Level
	restarts int
}

type job struct {
	*mapcache.Shard
	worker         *worker
	sent, progress time.Time
	stalled, freed bool // past stallAfter and freeAfter
	failed         bool // no more of its results are taken
	restarts       int  // its worker's, when it was sent
	fromBase       bool // its worker needed no earlier job for its ground
}

// slots returns how many jobs of a priority the worker may have.
func (w *worker) slots(p mapcache.Priority) int {
	if p == mapcache.Urgent {
		return jobsPerCore * w.cores
	}
	return w.cores
}

// after returns when the job will have been idle for that long, allowing for its size.
func (j *job) after(idle time.Duration) time.Time {
	return j.progress.Add(idle * time.Duration(max(1, j.Bytes/mapcache.ShardBytes)))
}

// give hands out shards until that priority's queue is empty or every worker is full.
func (d *dispatcher) give(p mapcache.Priority, members []*membership.Heartbeat, level string, lastID *uint64, now time.Time) []SendJob {
	pool := d.eligible(members, level, now)
	slots := 0
	for _, w := range pool {
		slots += w.slots(p)
	}
	if slots == 0 {
		return nil
	}
	keys := max((d.cache.Queued(p)+slots-1)/slots, minJobKeys)
	var given []SendJob
	for {
		w := slices.MinFunc(pool, func(a, b *worker) int {
			return cmp.Or(cmp.Compare(a.jobs[p]*b.cores, b.jobs[p]*a.cores), cmp.Compare(a.lastJob, b.lastJob))
		})
		if w.jobs[p] >= w.slots(p) {
			return given
		}
		s := d.cache.Take(p, keys)
		if s == nil {
			return given
		}
		*lastID++
		s.Job.ID, w.lastJob = *lastID, *lastID
		w.jobs[p]++
		j := &job{Shard: s, worker: w, sent: now, progress: now, restarts: w.restarts}
		d.jobs, given = append(d.jobs, j), d.appendSends(given, j)
	}
}

// appendSends appends a job, with the edit that makes its ground of its worker's last. All but the
// last part of that go ahead of it.
func (d *dispatcher) appendSends(dst []SendJob, j *job) []SendJob {
	w, to := j.worker, j.Level
	from := to.Base()
	if to == from {
		return append(dst, SendJob{Worker: w.id, Job: &j.Job})
	}
	if i := slices.IndexFunc(w.grounds, func(l *graph.Level) bool { return l.Base() == from }); i >= 0 {
		from = w.grounds[i]
		w.grounds = slices.Delete(w.grounds, i, i+1)
	}
	w.grounds = append(w.grounds[max(0, len(w.grounds)-1):], to) // a leader has two bases at most
	if j.fromBase = from == to.Base(); from.GroundHash() != to.GroundHash() {
		if d.edit.from != from || d.edit.to != to {
			d.edit = edit{from, to, mapjob.EditParts(from, to)}
		}
		last := len(d.edit.parts) - 1
		for i := range d.edit.parts[:last] {
			ahead := j.Job
			ahead.Edit, ahead.Emissions, ahead.Keys = &d.edit.parts[i], nil, nil
			dst = append(dst, SendJob{Worker: w.id, Job: &ahead})
		}
		j.Job.Edit = &d.edit.parts[last]
	}
	return append(dst, SendJob{Worker: w.id, Job: &j.Job})
}

// canCompute reports whether a member is a propagator of this version that has a level.
func canCompute(heartbeat *membership.Heartbeat, level string) bool {
	return heartbeat.Member.Role == msg.RolePropagator && heartbeat.Kernel == influence.Version && slices.Contains(heartbeat.Levels, level)
}

// eligible returns the workers to give jobs to: those that can compute
// maps of the level, less any that are ejected unless all are.
func (d *dispatcher) eligible(members []*membership.Heartbeat, level string, now time.Time) []*worker {
	for _, w := range d.workers {
		w.alive = false
	}
	var fit, ejected []*worker
	for _, heartbeat := range members {
		if !canCompute(heartbeat, level) {
			continue
		}
		i := slices.IndexFunc(d.workers, func(w *worker) bool { return w.id == heartbeat.Member.ID })
		if i < 0 {
			i = len(d.workers)
			d.workers = append(d.workers, &worker{id: heartbeat.Member.ID})
		}
		w := d.workers[i]
		w.alive, w.cores = true, min(max(heartbeat.Member.Cores, 1), maxCores)
		if now.Before(w.ejected) {
			ejected = append(ejected, w)
		} else {
			fit = append(fit, w)
		}
	}
	d.workers = slices.DeleteFunc(d.workers, func(w *worker) bool { return !w.alive && w.jobs == [2]int{} })
	if len(fit) == 0 {
		return ejected
	}
	return fit
}

// take feeds a result to its job. One that is late, repeated or for no job changes nothing.
func (d *dispatcher) take(result *mapjob.Result, period time.Duration, now time.Time) error {
	i := slices.IndexFunc(d.jobs, func(j *job) bool { return j.Job.ID == result.Job && !j.failed })
	if i < 0 {
		return nil
	}
	j := d.jobs[i]
	if w := j.worker; result.NoGround {
		if j.restarts == w.restarts {
			w.grounds, w.restarts = nil, w.restarts+1
		}
		if !j.fromBase { // a message was lost, or the worker is new: it is not at fault
			d.requeue(j)
			d.free(j)
			d.jobs = slices.Delete(d.jobs, i, i+1)
			return nil
		}
	}
	fed, err := d.cache.Feed(j.Shard, result.Offset, result.Data)
	if err == nil && result.Error != "" {
		err = errors.New(result.Error[:min(len(result.Error), 200)])
	}
	if err != nil {
		// The job keeps its slot until freeAfter, so a worker that always fails is not flooded.
		d.stall(j, now)
		j.failed = true
		return fmt.Errorf("%s: %w", j.worker.id, err)
	}
	if fed {
		j.progress = now
	}
	if j.Done() {
		d.free(j)
		d.jobs = slices.Delete(d.jobs, i, i+1)
		d.learn(j, period, now)
	}
	return nil
}

// learn updates a worker's latency, and ejects a worker that holds ticks up
// while another is much faster.
func (d *dispatcher) learn(j *job, period time.Duration, now time.Time) {
	if j.Priority != mapcache.Urgent {
		return
	}
	took, w := now.Sub(j.sent), j.worker
	w.latency = cmp.Or(w.latency, took)
	w.latency += (took - w.latency) / 4
	outpaced := slices.ContainsFunc(d.workers, func(other *worker) bool {
		return other.alive && other.latency > 0 && other.latency*slowerBy < w.latency
	})
	if outpaced && float64(took) > mapsShare*float64(period) {
		w.ejected = now.Add(ejectFor)
	}
}

func (d *dispatcher) stall(j *job, now time.Time) {
	if !j.stalled {
		j.worker.ejected = now.Add(ejectFor)
		d.requeue(j)
	}
}

// requeue asks others for a job's maps, once.
func (d *dispatcher) requeue(j *job) {
	if !j.stalled {
		j.stalled = true
		d.cache.Requeue(j.Shard)
	}
}

func (d *dispatcher) free(j *job) {
	if !j.freed {
		j.freed = true
		j.worker.jobs[j.Priority]--
	}
}

// reclaim gives up, step by step, on jobs that make no progress.
func (d *dispatcher) reclaim(now time.Time) {
	d.jobs = slices.DeleteFunc(d.jobs, func(j *job) bool {
		if !now.Before(j.after(stallAfter)) {
			d.stall(j, now)
		}
		if !now.Before(j.after(freeAfter)) {
			d.free(j)
		}
		return !now.Before(j.after(dropAfter))
	})
}

// nextDeadline reports whether a job can still stall, and when the first would.
func (d *dispatcher) nextDeadline() (bool, time.Time) {
	var first time.Time
	for _, j := range d.jobs {
		if at := j.after(stallAfter); !j.stalled && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return !first.IsZero(), first
}

// busy reports whether urgent maps are likely to come.
func (d *dispatcher) busy() bool {
	return slices.ContainsFunc(d.jobs, func(j *job) bool { return !j.stalled && j.Priority == mapcache.Urgent })
}

// failing reports whether most of the jobs that are out have stalled.
func (d *dispatcher) failing() bool {
	stalled := 0
	for _, j := range d.jobs {
		if j.stalled {
			stalled++
		}
	}
	return 2*stalled > len(d.jobs)
}

// abandon puts every job's maps back in the queue.
func (d *dispatcher) abandon() {
	for _, j := range d.jobs {
		d.requeue(j)
	}
	d.jobs = nil
}
