package loadtest

import (
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// MoverCounts are the totals of a run's movers.
type MoverCounts struct {
	Orders      int64 `json:"orders"` // sent, the failed ones included
	OrderErrors int64 `json:"order_errors"`

	Frames       int   `json:"frames"`
	FrameErrors  int   `json:"frame_errors"`
	MissedFrames int   `json:"missed_frames"` // those that said that events were lost
	FrameRows    int64 `json:"frame_rows"`
	Arrivals     int64 `json:"arrivals"`
	Blocked      int64 `json:"blocked"`
	Leaps        int64 `json:"leaps"`

	// These two are the whole world's.
	MoverPaths    int64 `json:"mover_paths"`
	MoversWaiting int   `json:"movers_waiting"` // the most in any tick
}

// ordered records orders that have just become visible, or failed.
func (r *recorder) ordered(due time.Time, rows int, ack msg.Ack, err error) {
	r.changed(due, rows, ack, err, r.order, &r.counts.Orders, &r.counts.OrderErrors)
}

// readFrame records a frame that has just been read.
func (r *recorder) readFrame(f *msg.Frame, tally frameTally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.covers(time.Now()) {
		return
	}
	c := &r.counts
	r.frame.add(f.AgeMS, 1)
	c.Frames++
	c.FrameRows += int64(len(f.Movers))
	c.Arrivals, c.Blocked, c.Leaps = c.Arrivals+int64(tally.arrivals), c.Blocked+int64(tally.blocked), c.Leaps+int64(tally.leaps)
	if f.Missed {
		c.MissedFrames++
	}
}

func (r *recorder) failedFrame(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.second.Errors++; r.covers(time.Now()) {
		r.counts.FrameErrors++
		r.failed(err, 1)
	}
}
