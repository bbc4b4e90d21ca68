package loadtest

import (
	"context"
	"fmt"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// measure plays the warm-up and the measured time, and fills in the result.
func (r *run) measure(ctx context.Context, w *processMonitor, result *Result) error {
	w.sample() // leaves out the placing
	start := time.Now()
	from := start.Add(r.Warmup)
	end := from.Add(r.Duration)
	r.recorder = newRecorder(from, end)
	stop, err := r.cluster.WatchTicks(r.recorder.ticked)
	if err != nil {
		return fmt.Errorf("watching the ticks: %w", err)
	}
	defer stop()
	r.pending.Go(func() { r.play(ctx, start, end) })

	r.phase(Warming)
	r.keepTimeline(ctx, w, result, start, start, from)
	// A status costs the leader a checksum, so there is one at each end only.
	var before []msg.Member
	r.pending.Go(func() { before = r.members(ctx) })
	w.begin()
	r.phase(Measuring)
	r.keepTimeline(ctx, w, result, start, from, end)
	result.Watched = w.end()
	r.phase(Finishing)
	after := r.members(ctx)
	r.pending.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}

	for _, s := range r.population.batches {
		r.recorder.waited(s.skipped, s.walkers.Len()) // skipped, and never made up for
	}
	r.recorder.fill(result)
	result.addMembers(before, after)
	if before == nil || after == nil {
		result.Notes = append(result.Notes, "the cluster did not describe its members, so their use of CPU and memory is missing")
	}
	return nil
}

// keepTimeline adds a Second to the result for each second from from to end.
func (r *run) keepTimeline(ctx context.Context, w *processMonitor, result *Result, start, from, end time.Time) {
	for from.Before(end) {
		length := min(time.Second, end.Sub(from))
		if from = from.Add(length); !sleep.Until(ctx, from) {
			return
		}
		second := r.recorder.endSecond(length)
		second.At = from.Sub(start).Seconds()
		second.Cores, second.MemoryBytes = w.sample()
		result.Timeline = append(result.Timeline, second)
		if r.Progress != nil {
			r.Progress(second)
		}
	}
}

// members returns nil if the cluster doesn't answer.
func (r *run) members(ctx context.Context) []msg.Member {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	status, _ := r.cluster.Status(ctx)
	return status.Members
}
