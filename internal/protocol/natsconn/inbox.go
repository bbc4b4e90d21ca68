package natsconn

import (
	"sync"

	"github.com/nats-io/nats.go"
)

// An Inbox takes the messages of many subscriptions on one goroutine, in the order of their arrival.
type Inbox struct {
	conn     *Conn
	messages chan *nats.Msg
	closed   chan struct{}
	reading  sync.WaitGroup
}

// NewInbox calls handle, which should not block, with each message. Past backlog of them, they are dropped.
func (c *Conn) NewInbox(backlog int, handle nats.MsgHandler) *Inbox {
	in := &Inbox{conn: c, messages: make(chan *nats.Msg, backlog), closed: make(chan struct{})}
	in.reading.Go(func() {
		for {
			select {
			case m := <-in.messages:
				handle(m)
			case <-in.closed:
				for range len(in.messages) {
					handle(<-in.messages)
				}
				return
			}
		}
	})
	return in
}

// Subscribe is Conn.Subscribe for a subscription whose messages go to the inbox. End it with Unsubscribe.
func (in *Inbox) Subscribe(subject, queue string) (*Subscription, error) {
	return in.conn.add(&Subscription{conn: in.conn, subject: subject, queue: queue, inbox: in.messages})
}

// Close handles the messages that have arrived, and no more.
func (in *Inbox) Close() {
	close(in.closed)
	in.reading.Wait()
}
