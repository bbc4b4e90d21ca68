package client

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// WatchTicks calls f with the report of each committed tick, one at a time,
// until stop or Close is called. Reports are dropped while f is far behind.
// It fails if this NATS user may not subscribe to them.
func (c *Client) WatchTicks(f func(msg.TickReport)) (stop func(), err error) {
	const backlog = 1024
	if c.life.Err() != nil {
		return nil, errClosed
	}
	sub, err := c.conn.Subscribe(c.subjects.Ticks(), "", natsconn.Backlog{Messages: backlog, Bytes: -1}, func(m *nats.Msg) {
		var report msg.TickReport
		if msg.Decode(m.Data, &report) == nil {
			f(report)
		}
	})
	if err != nil {
		return nil, unavailable(err, "cannot watch ticks: %v", err)
	}
	if err := sub.Confirm(); err != nil {
		sub.Unsubscribe()
		return nil, forbidden(err)
	}
	unhook := context.AfterFunc(c.life, sub.Unsubscribe)
	return func() {
		unhook()
		sub.Unsubscribe()
	}, nil
}
