package natsconn

import (
	"cmp"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// retryRefused is how often a refused subscription is made again, since a
	// reload of the server's permissions doesn't restore it.
	retryRefused = 3 * time.Second
	// confirmTimeout bounds the wait for the server's word on a subscription.
	confirmTimeout = time.Second
)

// A Backlog is how much a subscription buffers; -1 is no limit. Past it, messages are dropped.
type Backlog struct{ Messages, Bytes int }

// A Subscription lasts until it is ended, whatever happens to its connection.
type Subscription struct {
	conn           *Conn
	subject, queue string
	backlog        Backlog
	handle         nats.MsgHandler
	inbox          chan *nats.Msg // if set, it has the messages in place of handle
	// turn is held by the handler, since that of an earlier connection may still be running.
	turn chan struct{}

	// conn.mu guards these.
	sub     *nats.Subscription
	refusal error
	retry   *time.Timer
}

// Subscribe calls handle with each message on a subject, one at a time. With a
// queue name, only one of the subscribers that share it gets each.
func (c *Conn) Subscribe(subject, queue string, backlog Backlog, handle nats.MsgHandler) (*Subscription, error) {
	return c.add(&Subscription{conn: c, subject: subject, queue: queue, backlog: backlog, handle: handle, turn: make(chan struct{}, 1)})
}

func (c *Conn) add(s *Subscription) (*Subscription, error) {
	c.poll()
	c.mu.Lock()
	defer c.mu.Unlock()
	conn := c.current.Load()
	if err := s.attach(conn); err != nil && (c.IsClosed() || !conn.IsClosed()) {
		return nil, err
	}
	c.subs[s] = struct{}{}
	return s, nil
}

func (s *Subscription) attach(conn *nats.Conn) error {
	if s.inbox != nil {
		sub, err := conn.ChanQueueSubscribe(s.subject, s.queue, s.inbox)
		s.sub = cmp.Or(sub, s.sub)
		return err
	}
	sub, err := conn.QueueSubscribe(s.subject, s.queue, func(m *nats.Msg) {
		s.turn <- struct{}{}
		defer func() { <-s.turn }()
		s.handle(m)
	})
	if err != nil {
		return err
	}
	s.sub = sub
	return sub.SetPendingLimits(s.backlog.Messages, s.backlog.Bytes)
}

// Confirm waits briefly for the server's word, and returns Refusal. If NATS is
// away, the subscription is made when it is back.
func (s *Subscription) Confirm() error {
	if s.conn.IsConnected() {
		_ = s.conn.FlushTimeout(confirmTimeout) // a refusal that comes later is still noted
	}
	return s.Refusal()
}

// Refusal returns the server's error, which names the subject, while this user
// may not subscribe to it.
func (s *Subscription) Refusal() error {
	s.conn.poll()
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	return s.refusal
}

// refuse is called with conn.mu held.
func (s *Subscription) refuse(err error) {
	if s.refusal = err; s.retry == nil {
		s.retry = time.AfterFunc(retryRefused, s.tryAgain)
	}
}

func (s *Subscription) tryAgain() {
	c := s.conn
	c.mu.Lock()
	_, wanted := c.subs[s]
	if !wanted || c.IsClosed() {
		c.mu.Unlock()
		return
	}
	_ = s.sub.Unsubscribe() // the server has dropped it already
	before, err := s.refusal, s.attach(c.current.Load())
	c.mu.Unlock()

	answered := err == nil && c.FlushTimeout(confirmTimeout) == nil
	c.poll()
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered && s.refusal == before { //nolint:errorlint // each refusal is a value of its own
		s.refusal, s.retry = nil, nil
	} else {
		s.retry.Reset(retryRefused)
	}
}

// end keeps s from being made again, and returns what is left to stop, or nil.
func (s *Subscription) end() *nats.Subscription {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	delete(s.conn.subs, s)
	return s.sub
}

// Unsubscribe ends the subscription at once.
func (s *Subscription) Unsubscribe() {
	_ = s.end().Unsubscribe() // it fails only if it has ended already
}

// Drain ends the subscription once the messages on their way have been handled,
// which done tells. It fails if the subscription has ended already.
func (s *Subscription) Drain() (done <-chan nats.SubStatus, err error) {
	sub := s.end()
	if sub == nil {
		return nil, nats.ErrBadSubscription
	}
	done = sub.StatusChanged(nats.SubscriptionClosed)
	return done, sub.Drain()
}
