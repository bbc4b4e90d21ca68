package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
)

const (
	// A bake that has had no answer for bakePatience is given to another worker too. That wait doubles
	// with each try, up to maxBakeDoublings times, in case the bake is only long.
	bakePatience     = 500 * time.Millisecond
	maxBakeDoublings = 4
	// maxAttempts is how many of a bake's latest tries may still answer.
	maxAttempts = 4
)

// A bakeJob is tiles that the world waits for.
type bakeJob struct {
	*world.Bake
	attempts []*attempt
	tries    int
	retryAt  time.Time
}

// An attempt is a bake that one worker was given.
type attempt struct {
	id       uint64
	worker   string
	received []byte
	failed   bool
}

// dispatchBakes gives out the bakes that are new or overdue, one for each core of a propagator.
func (c *driver) dispatchBakes(now time.Time) {
	l := c.leader
	for _, b := range l.world.AskBakes() {
		l.bakes = append(l.bakes, &bakeJob{Bake: b})
	}
	if l.bakes = slices.DeleteFunc(l.bakes, func(j *bakeJob) bool { return !j.Wanted() }); len(l.bakes) == 0 {
		return
	}
	out := map[string]int{}
	for _, j := range l.bakes {
		if now.Before(j.retryAt) {
			out[j.attempts[len(j.attempts)-1].worker]++
		}
	}
	pool := l.dispatcher.eligible(c.crew.members(now), l.bakes[0].Level.Hash(), now)
	for _, j := range l.bakes {
		if pool = slices.DeleteFunc(pool, func(w *worker) bool { return out[w.id] >= w.cores }); len(pool) == 0 {
			return
		}
		if now.Before(j.retryAt) {
			continue
		}
		lastTry := func(w *worker) (id uint64) {
			for _, a := range j.attempts {
				if a.worker == w.id {
					id = a.id
				}
			}
			return id
		}
		w := slices.MinFunc(pool, func(a, b *worker) int {
			return cmp.Or(cmp.Compare(lastTry(a), lastTry(b)), cmp.Compare(out[a.id]*b.cores, out[b.id]*a.cores), cmp.Compare(a.lastJob, b.lastJob))
		})
		c.jobs++
		out[w.id]++
		w.lastJob = c.jobs
		j.attempts = append(j.attempts[max(0, len(j.attempts)+1-maxAttempts):], &attempt{id: c.jobs, worker: w.id})
		j.retryAt, j.tries = now.Add(bakePatience<<min(j.tries, maxBakeDoublings)), j.tries+1
		for _, part := range mapjob.BakeParts(c.jobs, c.member, j.Level, j.Encode()) {
			c.emit(SendJob{Worker: w.id, Job: part})
		}
	}
}

// takeBake reports whether a result is part of a bake's. One that is repeated or out of order changes nothing.
func (l *leader) takeBake(result *mapjob.Result) (bool, error) {
	for _, j := range l.bakes {
		for _, a := range j.attempts {
			if a.id != result.Job {
				continue
			}
			if a.failed || result.Error == "" && result.Offset != len(a.received) {
				return true, nil
			}
			a.received = append(a.received, result.Data...)
			results, whole, err := bakejob.DecodeResults(a.received)
			if result.Error != "" {
				err = errors.New(result.Error[:min(len(result.Error), 200)])
			} else if whole && err == nil {
				err = l.world.TakeBake(j.Bake, results)
			}
			if err != nil {
				a.failed, a.received = true, nil
				return true, fmt.Errorf("%s: %w", a.worker, err)
			}
			return true, nil
		}
	}
	return false, nil
}
