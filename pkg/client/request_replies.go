package client

import (
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
)

// A replyRouter routes replies to the requests that wait for them. A reply's
// subject is PREFIX.REQUEST.ATTEMPT, so an answer to an earlier attempt still counts.
type replyRouter struct {
	prefix string
	sub    *natsconn.Subscription

	mu      sync.Mutex
	last    uint64
	waiting map[uint64]chan attemptReply
}

// An attemptReply is a reply to one attempt.
type attemptReply struct {
	attempt int
	data    []byte
	absent  bool // it is NATS saying that nobody listens
}

func newReplyRouter(conn *natsconn.Conn, prefix string) (r *replyRouter, err error) {
	r = &replyRouter{prefix: prefix + ".", waiting: map[uint64]chan attemptReply{}}
	backlog := natsconn.Backlog{Messages: nats.DefaultSubPendingMsgsLimit, Bytes: nats.DefaultSubPendingBytesLimit}
	if r.sub, err = conn.Subscribe(r.prefix+">", "", backlog, r.deliver); err == nil {
		_ = r.sub.Confirm() // each call reports a refusal, and sends nothing that it could not hear the answer to
	}
	return r, err
}

// open starts a request, which must be ended with forget.
func (r *replyRouter) open() (id uint64, replies <-chan attemptReply) {
	// Replies past this many unread are dropped, as NATS might have dropped them.
	const unread = 4
	ch := make(chan attemptReply, unread)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last++
	r.waiting[r.last] = ch
	return r.last, ch
}

func (r *replyRouter) forget(id uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.waiting, id)
}

func (r *replyRouter) subject(id uint64, attempt int) string {
	return r.prefix + strconv.FormatUint(id, 10) + "." + strconv.Itoa(attempt)
}

func (r *replyRouter) deliver(m *nats.Msg) {
	first, second, _ := strings.Cut(strings.TrimPrefix(m.Subject, r.prefix), ".")
	id, _ := strconv.ParseUint(first, 10, 64) // no request is 0
	attempt, _ := strconv.Atoi(second)
	r.mu.Lock()
	ch := r.waiting[id]
	r.mu.Unlock()
	select {
	case ch <- attemptReply{attempt: attempt, data: m.Data, absent: natsconn.NoResponders(m)}:
	default:
	}
}
