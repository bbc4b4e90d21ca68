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

var errTooLarge = msg.Errorf(msg.CodeLimit, "it is too large for one NATS message")

// buffers holds the memory that requests are encoded into.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// An exchange is one request, sent as often as it takes to get it answered.
type exchange struct {
	service  string   // who should answer, for errors
	subjects []string // taken in turn
	// message returns what to send, given the time left.
	message func(left time.Duration) any
	// read takes a reply. It returns nil if that ends the exchange, and
	// otherwise the refusal for which to try again.
	read func(data []byte) *msg.Error
	// patience is how long to wait in silence before sending again. It then grows by growth.
	patience time.Duration
	growth   float64
	// absentTimeout is as Options.AbsentTimeout.
	absentTimeout time.Duration

	// Set by run.
	sent      []time.Time   // by attempt
	size      int           // of the request, in bytes
	unsettled int           // attempts that may have reached the service and were not refused
	took      time.Duration // by the attempt that was answered
	trouble   *msg.Error    // the last reason for trying again
}

// run carries x out. ctx must have a deadline.
func (c *Client) run(ctx context.Context, x *exchange) error {
	id, replies := c.inbox.open()
	defer c.inbox.forget(id)
	mark := c.conn.Mark()
	backoff := firstBackoff
	var absentSince time.Time
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	// pause waits longer after a large request, so that many of them don't flood NATS.
	pause := func() {
		timer.Reset(backoff/2 + rand.N(backoff/2) + backoff*time.Duration(x.size>>19))
		backoff = min(2*backoff, lastBackoff)
	}

	for due := true; ; {
		if ctx.Err() != nil {
			return c.gaveUp(ctx, x)
		}
		if due {
			if published, err := c.publish(ctx, x, id); err != nil {
				return err
			} else if published {
				timer.Reset(x.patience)
			} else {
				pause()
			}
			due = false
		}
		select {
		case <-ctx.Done():
		case <-timer.C:
			if err := c.conn.PublishRefusal(x.subjects[len(x.subjects)-1], mark); err != nil {
				return forbidden(err)
			}
			if x.unsettled > 0 && time.Since(x.sent[len(x.sent)-1]) >= x.patience {
				x.patience, absentSince = time.Duration(float64(x.patience)*x.growth), time.Time{}
			}
			due = true
		case reply := <-replies:
			if reply.attempt < 0 || reply.attempt >= len(x.sent) {
				continue
			}
			if reply.absent {
				if absentSince.IsZero() {
					absentSince = time.Now()
				}
				x.trouble = msg.Errorf(msg.CodeUnavailable, "no %s of world %q is listening; check the world's name and that it is running", x.service, c.options.World)
				if x.absentTimeout > 0 && time.Since(absentSince) >= x.absentTimeout {
					return x.trouble
				}
			} else if absentSince, x.trouble = (time.Time{}), x.read(reply.data); x.trouble == nil {
				x.took = time.Since(x.sent[reply.attempt])
				return nil
			}
			x.unsettled--
			pause()
		}
	}
}

// publish makes one attempt. It reports false if NATS is away for now.
func (c *Client) publish(ctx context.Context, x *exchange, id uint64) (bool, error) {
	if c.conn.IsClosed() {
		if cause := c.conn.LastError(); cause != nil {
			return false, unavailable(nats.ErrConnectionClosed, "the connection to NATS is closed; its last error was: %v", cause)
		}
		return false, unavailable(nats.ErrConnectionClosed, "the connection to NATS is closed")
	}
	if err := c.inbox.sub.Refusal(); err != nil {
		return false, forbidden(err)
	}
	if !c.conn.IsConnected() {
		x.trouble = msg.Errorf(msg.CodeUnavailable, "NATS cannot be reached")
		return false, nil
	}
	deadline, _ := ctx.Deadline()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := msg.AppendEncode((*buffer)[:0], x.message(time.Until(deadline)))
	if err != nil {
		return false, fmt.Errorf("%w: %w", msg.CodeInvalid, err)
	}
	if len(data) > c.maxPayload() {
		return false, errTooLarge
	}
	*buffer, x.size = data, len(data)
	attempt := len(x.sent)
	x.sent = append(x.sent, time.Now())
	x.unsettled++
	if err := c.conn.PublishRequest(x.subjects[attempt%len(x.subjects)], c.inbox.subject(id, attempt), data); err != nil {
		x.trouble = msg.Errorf(msg.CodeUnavailable, "cannot send to NATS: %v", err)
		return false, nil
	}
	return true, nil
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

// gaveUp returns the error of an exchange whose context has ended.
func (c *Client) gaveUp(ctx context.Context, x *exchange) error {
	switch cause := context.Cause(ctx); {
	case !errors.Is(ctx.Err(), context.DeadlineExceeded):
		return interrupted(ctx)
	case x.trouble == nil:
		return unavailable(cause, "no %s of world %q answered in time", x.service, c.options.World)
	case x.unsettled > 0: // so the outcome is unknown
		return unavailable(cause, "no %s of world %q answered in time; the last trouble was: %v", x.service, c.options.World, x.trouble)
	default:
		return &causedError{x.trouble, cause}
	}
}

// interrupted returns the error of a call whose context has ended.
func interrupted(ctx context.Context) error {
	return unavailable(context.Cause(ctx), "the call ended early: %v", context.Cause(ctx))
}

// A pace is a moving average of how long something takes. It rises fast and falls slowly.
type pace struct{ nanos atomic.Int64 }

func (p *pace) usual() time.Duration { return time.Duration(p.nanos.Load()) }

// observe may lose a sample to a concurrent one, which does no harm.
func (p *pace) observe(d time.Duration) {
	usual := p.usual()
	if d > usual {
		p.nanos.Store(int64(usual + (d-usual)/2))
	} else {
		p.nanos.Store(int64(usual - (usual-d)/8))
	}
}
