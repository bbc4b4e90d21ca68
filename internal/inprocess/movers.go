package inprocess

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxCatchUp bounds the time that one call steps the movers through. They sleep through the rest.
	maxCatchUp = time.Second
	// On the real clock, a step finds paths for one part in pathsShare of its period, and looks at the
	// time after every pathsAtOnce.
	pathsShare  = 4
	pathsAtOnce = 64
)

// Order gives agents orders.
func (w *World) Order(ctx context.Context, orders []msg.Order) (msg.Ack, error) {
	return w.write(ctx, msg.OpOrders, len(orders), func(from int) (msg.Update, int) { return batch.PackOrders(orders[from:], 0) })
}

// PollFrame takes any steps that are due, and makes f the frame that follows the one that it holds.
func (w *World) PollFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error {
	if err := w.usable(ctx); err != nil {
		return err
	}
	if f == nil {
		return msg.Errorf(msg.CodeInvalid, "the frame is nil; pass the same one to each call")
	}
	if w.due() {
		w.mu.Lock()
		w.catchUp()
		w.mu.Unlock()
	}
	s := w.latest.Get()
	stamp := s.Stamp(w.now(), q.Fresh)
	if stamp.Error != nil {
		return stamp.Error
	}
	reader, err := s.ReadFrame(q.View, owner, f.Bookmark)
	if err != nil {
		return err
	}
	reader.Fill(f)
	f.AgeMS = stamp.AgeMS
	return nil
}

// WaitFrame is PollFrame that first waits for a later tick than f's.
func (w *World) WaitFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error {
	for f != nil && w.usable(ctx) == nil && w.Snapshot().Tick <= f.Tick {
		wait := w.period()
		if next := w.nextStep.Load(); next != nil {
			wait = min(wait, max(next.Sub(w.now()), time.Millisecond))
		}
		limit, cancel := context.WithTimeout(ctx, wait)
		w.latest.Wait(limit, f.Tick+1)
		cancel()
	}
	return w.PollFrame(ctx, q, f)
}

func (w *World) period() time.Duration {
	return time.Duration(float64(time.Second) / w.latest.Get().Config.TickRate)
}

// step makes a tick for each step that is due. Steps keep to their own times, so where movers
// are does not depend on how often anyone looks.
func (w *World) step() {
	now := w.now()
	for next := w.nextStep.Load(); next != nil && !now.Before(*next) && w.ended.Load() == nil; next = w.nextStep.Load() {
		at, period := *next, w.period()
		if behind := now.Sub(at); behind >= max(maxCatchUp, period) {
			at = at.Add((behind - max(maxCatchUp, period) + period).Truncate(period))
		}
		w.findPaths()
		w.pathsAsked = 0
		w.world.BeginStep(at)
		w.finish(at)
		if w.nextStep.Load() != nil {
			w.nextStep.Store(new(at.Add(period)))
		}
	}
}

// FindPaths finds the movers' paths now, and not at the start of their next step. That is for
// a caller that times the two apart.
func (w *World) FindPaths() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.findPaths()
	w.pathsAsked = world.PathsPerTick
}

// findPaths answers the queries of one step. On the real clock it also stops when its time is up. On
// the caller's own it goes by their number alone, so that a run can be repeated.
func (w *World) findPaths() {
	began := w.now()
	for w.pathsAsked < world.PathsPerTick && (!w.realTime || w.now().Sub(began) <= w.period()/pathsShare) {
		b := w.world.AskPaths(min(pathsAtOnce, world.PathsPerTick-w.pathsAsked))
		if b == nil {
			return
		}
		w.pathsAsked += len(b.Queries)
		w.world.AnswerPaths(b, w.answerer.Path(context.Background(), w.latest.Get(), w.now(), b.Queries))
	}
}
