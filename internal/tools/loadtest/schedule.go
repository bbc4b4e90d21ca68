package loadtest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/base/spawn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// What is due past one of these bounds is skipped, and counted as such.
const (
	maxUpdatesInFlight  = 4   // of one batch
	maxRequestsInFlight = 256 // batches of queries
	maxQueryDelay       = time.Second
)

// queryFrameRate is how often the imagined game server sends the queries that
// have gathered, one batch for each entry of the mix.
const queryFrameRate = 30

// A schedule sends a run's updates and queries when they are due.
type schedule struct {
	*run
	start      time.Time
	period     time.Duration
	queryFrame int   // the next
	asked      []int // by entry of the mix: how many have fallen due
}

// play keeps the schedule from start to end, or until ctx ends. Replies may
// still be on their way when it returns.
func (r *run) play(ctx context.Context, start, end time.Time) {
	s := &schedule{
		run: r, start: start, asked: make([]int, len(r.Scenario.Queries)),
		period: time.Duration(float64(time.Second) / r.World.TickRate),
	}
	batches := r.population.batches
	for frame := 1; ctx.Err() == nil; frame++ {
		begins := start.Add(time.Duration(frame-1) * s.period)
		if !begins.Before(end) {
			break
		}
		// Batches take turns through the frame, but a burst is everyone at once.
		for _, b := range batches {
			if b.bursts(frame-1, frame) && s.waitFor(ctx, begins) {
				s.update(ctx, b, frame, begins)
			}
		}
		for i, b := range batches {
			due := begins.Add(s.period * time.Duration(i) / time.Duration(len(batches)))
			if !b.bursts(frame-1, frame) && b.hasUpdate(frame) && s.waitFor(ctx, due) {
				s.update(ctx, b, frame, due)
			}
		}
	}
	s.waitFor(ctx, end)
}

// waitFor sends the queries and changes of crates that fall due before t, and returns at t.
func (s *schedule) waitFor(ctx context.Context, t time.Time) bool {
	for s.QPS > 0 || s.ObstacleRate > 0 {
		due := s.start.Add(time.Duration(s.queryFrame) * time.Second / queryFrameRate)
		if !due.Before(t) || !sleep.Until(ctx, due) {
			break
		}
		s.queryFrame++
		s.changeCrates(ctx, due)
		s.ask(ctx, due)
	}
	return sleep.Until(ctx, t)
}

func (s *schedule) ask(ctx context.Context, due time.Time) {
	for i := range s.Scenario.Queries {
		spec := &s.Scenario.Queries[i]
		if n := int(s.QPS*s.Scenario.shareOf(spec)*float64(s.queryFrame)/queryFrameRate) - s.asked[i]; n > 0 {
			s.asked[i] += n
			s.send(ctx, spec, n, due)
		}
	}
}

// send sends n queries of one entry of the mix, unless it is too far behind.
func (s *schedule) send(ctx context.Context, spec *QuerySpec, n int, due time.Time) {
	if s.requests.Load() >= maxRequestsInFlight || time.Since(due) > maxQueryDelay {
		s.recorder.skipped(&s.recorder.counts.SkippedQueries, due, n)
		return
	}
	request := s.queries.next(spec, n, true)
	s.requests.Add(1)
	s.inBackground(func() {
		defer s.requests.Add(-1)
		ctx, cancel := context.WithTimeout(ctx, replyTimeout)
		defer cancel()
		s.recorder.answered(due, spec.Type, n, request(ctx, s.cluster))
	})
}

// update sends a batch's frame, unless too many of its updates are unanswered
// or its next is already due.
func (s *schedule) update(ctx context.Context, b *agentBatch, frame int, due time.Time) {
	rows := b.walkers.Len()
	if b.inFlight.Load() >= maxUpdatesInFlight || time.Since(due) > s.period {
		b.skipped = append(b.skipped, due)
		s.recorder.skipped(&s.recorder.counts.SkippedUpdates, due, rows)
		return
	}
	dues := append(b.skipped, due)
	b.skipped = nil
	if left := s.population.advance(b, frame); left != nil {
		s.await(ctx, b, dues, func(ctx context.Context) func() (msg.Ack, error) {
			return func() (msg.Ack, error) { return s.remove(ctx, left) }
		})
		dues = nil // if newcomers take their place at once, the frame counts once
	}
	if len(b.agents) > 0 {
		s.await(ctx, b, dues, func(ctx context.Context) func() (msg.Ack, error) {
			return s.cluster.StartUpsert(ctx, b.agents)
		})
	}
}

// await starts an update, and in the background times it until a query sees it.
func (s *schedule) await(ctx context.Context, b *agentBatch, dues []time.Time, start func(context.Context) func() (msg.Ack, error)) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	wait := start(ctx)
	confirmed, timed := new(atomic.Bool), s.visible.wanted()
	b.confirmed = confirmed
	b.inFlight.Add(1)
	s.inBackground(func() {
		defer cancel()
		ack, err := wait()
		b.inFlight.Add(-1)
		if err == nil {
			confirmed.Store(true)
		}
		if err == nil && timed {
			err = s.visible.await(ctx, ack.Tick)
		}
		if err != nil || timed {
			s.recorder.waited(dues, b.walkers.Len())
		}
		s.recorder.updated(dues, b.walkers.Len(), ack, err)
	})
}

// inGoroutine is a variable for tests in virtual time, which no goroutine may outlive.
var inGoroutine = spawn.Go

// inBackground is pending.Go, for what is done thousands of times a second.
func (s *schedule) inBackground(wait func()) {
	s.pending.Add(1)
	inGoroutine(func() {
		defer s.pending.Done()
		wait()
	})
}

// remove takes agents away, and remembers them if that fails.
func (r *run) remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error) {
	ack, err := r.cluster.Remove(ctx, ids)
	if err != nil {
		r.unremovedMu.Lock()
		defer r.unremovedMu.Unlock()
		r.unremoved = append(r.unremoved, ids...)
	}
	return ack, err
}
