package service

import (
	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// inboxBacklog bounds the messages that wait to be passed to their instances. Past it NATS drops them.
const inboxBacklog = 1 << 14

// A Listener hears the subjects of some of a world's partitions. It is not safe for concurrent use.
type Listener struct {
	*natsconn.Inbox
	member *Member
	subs   [msg.Partitions][]*Subscription
}

// A Topic is a subject, and perhaps a queue.
type Topic struct{ Subject, Queue string }

// NewListener returns one that calls handle with each message, one at a time.
func (m *Member) NewListener(handle nats.MsgHandler) *Listener {
	return &Listener{Inbox: m.NATS.NewInbox(inboxBacklog, handle), member: m}
}

// Hears reports whether it has any topics of a partition.
func (l *Listener) Hears(partition int) bool { return l.subs[partition] != nil }

// Set replaces a partition's topics.
func (l *Listener) Set(partition int, topics ...Topic) {
	for _, sub := range l.subs[partition] {
		sub.Unsubscribe()
	}
	l.subs[partition] = nil
	for _, topic := range topics {
		if sub, err := l.Subscribe(topic.Subject, topic.Queue); err != nil {
			l.member.Health.Warn("a partition of the instances could not be subscribed to", err)
		} else {
			l.subs[partition] = append(l.subs[partition], sub)
		}
	}
}
