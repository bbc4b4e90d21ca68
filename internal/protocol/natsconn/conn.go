package natsconn

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// A Conn is a connection to NATS that outlives the server's errors. nats.go
// reconnects after most, but closes for good after one that it doesn't know,
// such as a message over a max_payload that a reload has lowered. A Conn then
// connects afresh, which tells it the new limit, and subscribes again.
type Conn struct {
	current  atomic.Pointer[nats.Conn]
	refusals refusals
	redials  bool
	borrowed bool
	closed   atomic.Bool

	mu      sync.Mutex
	subs    map[*Subscription]struct{}
	earlier nats.Statistics // the bytes of the connections before the current one
}

// Open connects. Options that limit reconnecting hold for connecting afresh too.
func Open(url string, options ...nats.Option) (*Conn, error) {
	c := &Conn{subs: map[*Subscription]struct{}{}}
	var all []nats.Option
	var hook sync.Once
	all = append(slices.Clone(options), func(o *nats.Options) error {
		hook.Do(func() { c.redials = o.AllowReconnect && o.MaxReconnect < 0 })
		onError, onClosed := o.AsyncErrorCB, o.ClosedCB
		o.AsyncErrorCB = func(conn *nats.Conn, sub *nats.Subscription, err error) {
			c.note(err)
			if onError != nil {
				onError(conn, sub, err)
			}
		}
		o.ClosedCB = func(conn *nats.Conn) {
			if c.redials && !c.closed.Load() {
				if onError != nil && conn.LastError() != nil {
					onError(conn, nil, conn.LastError())
				}
				go c.redial(url, all)
			} else if onClosed != nil {
				onClosed(conn)
			}
		}
		return nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	conn, err := nats.Connect(url, all...)
	if err != nil {
		return nil, err
	}
	c.current.Store(conn)
	return c, nil
}

// Borrow wraps a connection that stays its owner's to remake and to close.
func Borrow(conn *nats.Conn) *Conn {
	c := &Conn{borrowed: true, subs: map[*Subscription]struct{}{}}
	c.current.Store(conn)
	return c
}

func (c *Conn) redial(url string, options []nats.Option) {
	for !c.closed.Load() {
		time.Sleep(reconnectWait)
		if conn, err := nats.Connect(url, options...); err == nil {
			c.adopt(conn)
			return
		}
	}
}

// adopt subscribes before anything can be published, so that no reply is missed.
func (c *Conn) adopt(conn *nats.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		conn.Close()
		return
	}
	for s := range c.subs {
		_ = s.attach(conn) // it fails only if conn has closed in its turn, and then there is another
	}
	last := c.current.Swap(conn).Stats()
	c.earlier.InBytes += last.InBytes
	c.earlier.OutBytes += last.OutBytes
}

// Close closes the connection, unless it is borrowed.
func (c *Conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Store(true); !c.borrowed {
		c.current.Load().Close()
	}
}

// IsClosed reports whether the connection is gone for good.
func (c *Conn) IsClosed() bool {
	return c.closed.Load() || !c.redials && c.current.Load().IsClosed()
}

// IsConnected reports whether messages can be sent.
func (c *Conn) IsConnected() bool { return c.current.Load().IsConnected() }

// LastError returns the latest error of the connection, or nil.
func (c *Conn) LastError() error { return c.current.Load().LastError() }

// MaxPayload returns the limit on a message that the server gave at the last connecting.
func (c *Conn) MaxPayload() int64 { return c.current.Load().MaxPayload() }

// Publish sends a message.
func (c *Conn) Publish(subject string, data []byte) error {
	return c.current.Load().Publish(subject, data)
}

// PublishRequest sends a message that is to be answered on reply.
func (c *Conn) PublishRequest(subject, reply string, data []byte) error {
	return c.current.Load().PublishRequest(subject, reply, data)
}

// Request sends a message and waits for the first reply, which it hears on a subject that is its own.
func (c *Conn) Request(ctx context.Context, subject, reply string, data []byte) ([]byte, error) {
	conn := c.current.Load()
	replies := make(chan *nats.Msg, 1) // a synchronous subscription would make one of half a megabyte
	sub, err := conn.ChanSubscribe(reply, replies)
	if err != nil {
		return nil, err
	}
	defer func() { _ = sub.Unsubscribe() }() // it fails only if the connection has gone
	if err := conn.PublishRequest(subject, reply, data); err != nil {
		return nil, err
	}
	select {
	case m := <-replies:
		if NoResponders(m) {
			return nil, nats.ErrNoResponders
		}
		return m.Data, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// NoResponders reports whether a reply is NATS saying that nobody listens.
func NoResponders(m *nats.Msg) bool { return len(m.Data) == 0 && m.Header.Get("Status") == "503" }

// FlushTimeout waits until the server has read all that was sent.
func (c *Conn) FlushTimeout(timeout time.Duration) error {
	return c.current.Load().FlushTimeout(timeout)
}

// Bytes returns the payload received and sent since Open.
func (c *Conn) Bytes() (in, out uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.current.Load().Stats()
	return c.earlier.InBytes + stats.InBytes, c.earlier.OutBytes + stats.OutBytes
}
