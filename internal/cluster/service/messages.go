package service

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
	"github.com/nats-io/nats.go"
)

const (
	// A subscription buffers this much. Past it NATS drops messages, which
	// every protocol here allows for.
	pendingMessages = 1 << 16
	pendingBytes    = 128 << 20
	// flushTimeout bounds the wait for the last messages to reach the server.
	flushTimeout = time.Second
)

// Publish sends a message. While NATS is away it is dropped: the connection
// logs that, and nothing here counts on delivery.
func Publish[M any](m *Member, subject string, message *M) {
	data, err := msg.Encode(message)
	if err == nil {
		err = m.NATS.Publish(subject, data)
	}
	if err != nil && m.NATS.IsConnected() {
		m.Health.Warn("a message could not be sent", err)
	}
}

// A Subscription holds through reconnections, until it is drained.
type Subscription = natsconn.Subscription

// Subscribe calls handle with each message on a subject, one at a time. With a
// queue name, only one of the subscribers that share it gets each.
func (m *Member) Subscribe(subject, queue string, handle nats.MsgHandler) (*Subscription, error) {
	return m.NATS.Subscribe(subject, queue, natsconn.Backlog{Messages: pendingMessages, Bytes: pendingBytes}, handle)
}

// Receive is Subscribe for the services' own messages, which it decodes.
func Receive[M any](m *Member, subject string, handle func(*M)) (*Subscription, error) {
	return m.Subscribe(subject, "", func(raw *nats.Msg) {
		message := new(M)
		if err := msg.Decode(raw.Data, message); err != nil {
			m.Health.Warn("a message from another service was refused", err)
			return
		}
		handle(message)
	})
}

// Drain stops subscriptions, and waits until the messages that were on their
// way have been handled, or for timeout.
func (m *Member) Drain(timeout time.Duration, subs ...*Subscription) {
	var draining []<-chan nats.SubStatus
	for _, sub := range subs {
		if closed, err := sub.Drain(); err == nil && m.NATS.IsConnected() {
			draining = append(draining, closed)
		}
	}
	giveUp := time.After(timeout)
	for _, closed := range draining {
		select {
		case <-closed:
		case <-giveUp:
			return
		}
	}
}

// Flush waits, briefly, until NATS has what was published.
func (m *Member) Flush() {
	if m.NATS.IsConnected() {
		_ = m.NATS.FlushTimeout(flushTimeout) // if it is lost, the others time out instead
	}
}
