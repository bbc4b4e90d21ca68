package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// After a refusal, a request is sent again with a pause that doubles between these.
const (
	firstBackoff = 10 * time.Millisecond
	lastBackoff  = 250 * time.Millisecond
)

// buffers holds the memory that requests are encoded into.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A request is one message, sent as often as it takes to get it answered.
type request struct {
	service  string   // who should answer, for errors
	subjects []string // taken in turn
	// message returns what to send, given the time left.
	message func(left time.Duration) any
	// read takes a reply. It returns nil if that ends the request, and
	// otherwise the refusal for which to try again.
	read func(data []byte) *msg.Error
	// resendAfter is how long to wait in silence before sending again. It then grows by growth.
	resendAfter time.Duration
	growth      float64
	// absentTimeout is as Options.AbsentTimeout.
	absentTimeout time.Duration
	// changes says that it changes the world, so its errors must say what may have come of it.
	changes bool

	// Set by roundTrip.
	sent    []time.Time   // by attempt
	size    int           // of the request, in bytes
	inDoubt int           // attempts that may have reached the service and were not refused
	took    time.Duration // by the attempt that was answered
	lastErr *msg.Error    // the last reason for trying again
	dropped bool          // a leader has stepped down with it, and could not say whether it was committed
	held    *msg.Error    // the leader's last word, if that was that it holds the change
	heard   int           // how many of the attempts came before the last reply
}

// roundTrip sends r until it is answered. ctx must have a deadline.
func (c *Client) roundTrip(ctx context.Context, r *request) error {
	id, replies := c.replies.open()
	defer c.replies.forget(id)
	mark := c.conn.Mark()
	backoff := firstBackoff
	var absentSince time.Time
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	// pause waits longer after a large request, so that many of them don't flood NATS.
	pause := func() {
		timer.Reset(backoff/2 + rand.N(backoff/2) + backoff*time.Duration(r.size>>19))
		backoff = min(2*backoff, lastBackoff)
	}

	for due := true; ; {
		if ctx.Err() != nil {
			return c.gaveUp(ctx, r)
		}
		if due {
			if published, err := c.publish(ctx, r, id); err != nil {
				return err
			} else if published {
				timer.Reset(r.resendAfter)
			} else {
				pause()
			}
			due = false
		}
		select {
		case <-ctx.Done():
		case <-timer.C:
			if err := c.conn.PublishRefusal(r.subjects[len(r.subjects)-1], mark); err != nil {
				return forbidden(err)
			}
			if r.inDoubt > 0 && time.Since(r.sent[len(r.sent)-1]) >= r.resendAfter {
				r.resendAfter, absentSince = time.Duration(float64(r.resendAfter)*r.growth), time.Time{}
			}
			due = true
		case reply := <-replies:
			if reply.attempt < 0 || reply.attempt >= len(r.sent) {
				continue
			}
			if r.heard = max(r.heard, reply.attempt+1); reply.absent {
				if absentSince.IsZero() {
					absentSince = time.Now()
				}
				r.refused(msg.Errorf(msg.CodeUnavailable, "no %s of %s is listening; check the world's name and that it is running", r.service, c.place()))
				if r.absentTimeout > 0 && time.Since(absentSince) >= r.absentTimeout {
					return r.failure(nil, r.lastErr.Message)
				}
			} else if absentSince = (time.Time{}); !r.take(reply) {
				return nil
			} else if r.lastErr == nil {
				continue // it is held, and the real reply is still to come
			}
			pause()
		}
	}
}

// take takes a service's reply, and reports whether the request goes on.
func (r *request) take(reply attemptReply) bool {
	switch why := r.read(reply.data); {
	case why == nil:
		r.took = time.Since(r.sent[reply.attempt])
		return false
	case why.Held:
		r.held, r.lastErr = why, nil
	default:
		r.dropped = r.dropped || why.Code == msg.CodeUnavailable
		r.refused(why)
	}
	return true
}

// refused notes that an attempt came to nothing. A leader that is only overloaded still holds what it held.
func (r *request) refused(why *msg.Error) {
	r.inDoubt--
	if r.lastErr = why; why.Code != msg.CodeOverloaded {
		r.held = nil
	}
}

// stillHeld reports whether the leader has said that it holds the change, and has not fallen silent since.
func (r *request) stillHeld() bool {
	return r.held != nil && (r.heard == len(r.sent) || time.Since(r.sent[r.heard]) < minAckWait)
}

// failure returns the error of a request that ends unanswered. For a change that may have arrived, it says so.
func (r *request) failure(cause error, text string) error {
	why := &msg.Error{Code: msg.CodeUnavailable, Message: text}
	if r.changes && (r.inDoubt > 0 || r.dropped) {
		why.Message += "; the change may have been applied, or may yet be"
	}
	if cause == nil {
		return why
	}
	return &causedError{why, cause}
}

// publish makes one attempt. It reports false if NATS is away for now.
func (c *Client) publish(ctx context.Context, r *request, id uint64) (bool, error) {
	if c.conn.IsClosed() {
		if cause := c.conn.LastError(); cause != nil {
			return false, r.failure(nats.ErrConnectionClosed, "the connection to NATS is closed; its last error was: "+cause.Error())
		}
		return false, r.failure(nats.ErrConnectionClosed, "the connection to NATS is closed")
	}
	if err := c.replies.sub.Refusal(); err != nil {
		return false, forbidden(err)
	}
	if !c.conn.IsConnected() {
		r.lastErr, r.held = msg.Errorf(msg.CodeUnavailable, "NATS cannot be reached"), nil
		return false, nil
	}
	deadline, _ := ctx.Deadline()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := msg.AppendEncode((*buffer)[:0], r.message(time.Until(deadline)))
	if err != nil {
		return false, fmt.Errorf("%w: %w", msg.CodeInvalid, err)
	}
	if len(data) > c.maxPayload() {
		return false, errTooLarge
	}
	*buffer, r.size = data, len(data)
	attempt := len(r.sent)
	r.sent = append(r.sent, time.Now())
	r.inDoubt++
	if err := c.conn.PublishRequest(r.subjects[attempt%len(r.subjects)], c.replies.subject(id, attempt), data); err != nil {
		r.lastErr = msg.Errorf(msg.CodeUnavailable, "cannot send to NATS: %v", err)
		return false, nil
	}
	return true, nil
}

// place names the client's world or instance, for errors.
func (c *Client) place() string {
	if c.options.Instance != "" {
		return fmt.Sprintf("instance %q of world %q", c.options.Instance, c.options.World)
	}
	return fmt.Sprintf("world %q", c.options.World)
}

// maxPayload is the most bytes that one request may have.
func (c *Client) maxPayload() int {
	// NATS's default. More would gain nothing, and hold other messages up for longer.
	const usual = 1 << 20
	if limit := c.conn.MaxPayload(); limit > 0 && limit < usual {
		return int(limit)
	}
	return usual
}

// gaveUp returns the error of a request whose context has ended.
func (c *Client) gaveUp(ctx context.Context, r *request) error {
	silence := fmt.Sprintf("no %s of %s answered in time", r.service, c.place())
	switch cause := context.Cause(ctx); {
	case r.stillHeld():
		return &causedError{r.held, cause}
	case !errors.Is(ctx.Err(), context.DeadlineExceeded):
		return r.failure(cause, interrupted(ctx).Error())
	case r.lastErr == nil:
		return r.failure(cause, silence)
	case r.inDoubt > 0 || r.changes && r.dropped: // so the outcome is unknown
		return r.failure(cause, silence+"; the last trouble was: "+r.lastErr.Message)
	default:
		return &causedError{r.lastErr, cause}
	}
}

// A latencyAverage is a moving average of how long something takes. It rises fast and falls slowly.
type latencyAverage struct{ nanos atomic.Int64 }

func (p *latencyAverage) usual() time.Duration { return time.Duration(p.nanos.Load()) }

// observe may lose a sample to a concurrent one, which does no harm.
func (p *latencyAverage) observe(d time.Duration) {
	usual := p.usual()
	if d > usual {
		p.nanos.Store(int64(usual + (d-usual)/2))
	} else {
		p.nanos.Store(int64(usual - (usual-d)/8))
	}
}
