package loadtest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// What is due past one of these bounds is skipped, and counted as such.
const (
	maxUpdatesInFlight  = 4   // of one squad
	maxRequestsInFlight = 256 // batches of queries
	maxQueryDelay       = time.Second
)

// queryFrameRate is how often the imagined game server sends the queries that
// have gathered, one batch for each question.
const queryFrameRate = 30

// A schedule sends a run's updates and queries when they are due.
type schedule struct {
	*run
	start      time.Time
	period     time.Duration
	queryFrame int   // the next
	asked      []int // by question: how many have fallen due
}

// play keeps the schedule from start to end, or until ctx ends. Replies may
// still be on their way when it returns.
func (r *run) play(ctx context.Context, start, end time.Time) {
	s := &schedule{
		run: r, start: start, asked: make([]int, len(r.Scenario.Queries)),
		period: time.Duration(float64(time.Second) / r.World.TickRate),
	}
	squads := r.cast.squads
	for frame := 1; ctx.Err() == nil; frame++ {
		begins := start.Add(time.Duration(frame-1) * s.period)
		if !begins.Before(end) {
			break
		}
		// Squads take turns through the frame, but an upheaval is everyone at once.
		for _, sq := range squads {
			if sq.upheaval(frame-1, frame) && s.waitFor(ctx, begins) {
				s.update(ctx, sq, frame, begins)
			}
		}
		for i, sq := range squads {
			due := begins.Add(s.period * time.Duration(i) / time.Duration(len(squads)))
			if !sq.upheaval(frame-1, frame) && sq.hasNews(frame) && s.waitFor(ctx, due) {
				s.update(ctx, sq, frame, due)
			}
		}
	}
	s.waitFor(ctx, end)
}

// waitFor sends the queries that fall due before t, and returns at t.
func (s *schedule) waitFor(ctx context.Context, t time.Time) bool {
	for s.QPS > 0 {
		due := s.start.Add(time.Duration(s.queryFrame) * time.Second / queryFrameRate)
		if !due.Before(t) || !sleepUntil(ctx, due) {
			break
		}
		s.queryFrame++
		s.ask(ctx, due)
	}
	return sleepUntil(ctx, t)
}

func (s *schedule) ask(ctx context.Context, due time.Time) {
	shares := 0.0
	for _, q := range s.Scenario.Queries {
		shares += q.Share
	}
	for i := range s.Scenario.Queries {
		question := &s.Scenario.Queries[i]
		n := int(s.QPS*question.Share*float64(s.queryFrame)/(shares*queryFrameRate)) - s.asked[i]
		s.asked[i] += n
		if n == 0 {
			continue
		}
		if s.requests.Load() >= maxRequestsInFlight || time.Since(due) > maxQueryDelay {
			s.meter.skippedQueries(due, n)
			continue
		}
		request := s.questioner.make(question, n, true)
		s.requests.Add(1)
		s.pending.Go(func() {
			defer s.requests.Add(-1)
			ctx, cancel := context.WithTimeout(ctx, replyTimeout)
			defer cancel()
			s.meter.answered(due, question.Type, n, request(ctx, s.cluster))
		})
	}
}

// update sends a squad's frame, unless too many of its updates are unanswered
// or its next is already due.
func (s *schedule) update(ctx context.Context, sq *squad, frame int, due time.Time) {
	rows := sq.crowd.Len()
	if sq.inFlight.Load() >= maxUpdatesInFlight || time.Since(due) > s.period {
		sq.owed = append(sq.owed, due)
		s.meter.skippedUpdates(due, rows)
		return
	}
	dues := append(sq.owed, due)
	sq.owed = nil
	if left := s.cast.advance(sq, frame); left != nil {
		s.await(ctx, sq, dues, func(ctx context.Context) func() (msg.Ack, error) {
			return func() (msg.Ack, error) { return s.remove(ctx, left) }
		})
		dues = nil // if newcomers take their place at once, the frame counts once
	}
	if len(sq.agents) > 0 {
		s.await(ctx, sq, dues, func(ctx context.Context) func() (msg.Ack, error) {
			return s.cluster.StartUpsert(ctx, sq.agents)
		})
	}
}

// await starts an update, and in the background times it until a query sees it.
func (s *schedule) await(ctx context.Context, sq *squad, dues []time.Time, start func(context.Context) func() (msg.Ack, error)) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	wait := start(ctx)
	confirmed := new(atomic.Bool)
	sq.confirmed = confirmed
	sq.inFlight.Add(1)
	s.pending.Go(func() {
		defer cancel()
		ack, err := wait()
		sq.inFlight.Add(-1)
		if err == nil {
			confirmed.Store(true)
			err = s.probe(ctx, ack.Tick)
		}
		s.meter.updated(dues, sq.crowd.Len(), ack, err)
	})
}

// remove takes agents away, and remembers them if that fails.
func (r *run) remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error) {
	ack, err := r.cluster.Remove(ctx, ids)
	if err != nil {
		r.strayMu.Lock()
		defer r.strayMu.Unlock()
		r.strays = append(r.strays, ids...)
	}
	return ack, err
}
