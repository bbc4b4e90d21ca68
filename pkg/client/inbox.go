package client

import (
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
)

// An inbox routes replies to the exchanges that wait for them. A reply's
// subject is PREFIX.EXCHANGE.ATTEMPT, so an answer to an earlier attempt still counts.
type inbox struct {
	prefix string
	sub    *natsconn.Subscription

	mu      sync.Mutex
	last    uint64
	waiting map[uint64]chan delivery
}

// A delivery is a reply to one attempt.
type delivery struct {
	attempt int
	data    []byte
	absent  bool // it is NATS saying that nobody listens
}

func newInbox(conn *natsconn.Conn, prefix string) (in *inbox, err error) {
	in = &inbox{prefix: prefix + ".", waiting: map[uint64]chan delivery{}}
	backlog := natsconn.Backlog{Messages: nats.DefaultSubPendingMsgsLimit, Bytes: nats.DefaultSubPendingBytesLimit}
	if in.sub, err = conn.Subscribe(in.prefix+">", "", backlog, in.deliver); err == nil {
		_ = in.sub.Confirm() // each call reports a refusal, and sends nothing that it could not hear the answer to
	}
	return in, err
}

// open starts an exchange, which must be ended with forget.
func (in *inbox) open() (exchange uint64, replies <-chan delivery) {
	// Replies past this many unread are dropped, as NATS might have dropped them.
	const unread = 4
	ch := make(chan delivery, unread)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.last++
	in.waiting[in.last] = ch
	return in.last, ch
}

func (in *inbox) forget(exchange uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.waiting, exchange)
}

func (in *inbox) subject(exchange uint64, attempt int) string {
	return in.prefix + strconv.FormatUint(exchange, 10) + "." + strconv.Itoa(attempt)
}

func (in *inbox) deliver(m *nats.Msg) {
	first, second, _ := strings.Cut(strings.TrimPrefix(m.Subject, in.prefix), ".")
	exchange, _ := strconv.ParseUint(first, 10, 64) // no exchange is 0
	attempt, _ := strconv.Atoi(second)
	in.mu.Lock()
	ch := in.waiting[exchange]
	in.mu.Unlock()
	select {
	case ch <- delivery{attempt: attempt, data: m.Data, absent: len(m.Data) == 0 && m.Header.Get("Status") == "503"}:
	default:
	}
}

func (in *inbox) close() {
	in.sub.Unsubscribe()
}
