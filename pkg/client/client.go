package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	defaultTimeout = 10 * time.Second
	// byeTimeout bounds Close. If the goodbye is not heard by then, the agents
	// leave when the coordinator notices the silence.
	byeTimeout = 3 * time.Second
)

// Options configure a Client. Only World is required.
type Options struct {
	// World is the name of the world.
	World string
	// Instance, if set, makes it the client of that instance of the world. See also [Client.Instance].
	Instance string
	// URL is the NATS server, or several with commas between. Empty means
	// nats://127.0.0.1:4222. New ignores it.
	URL string
	// NATS has further options for the connection, such as nats.UserCredentials
	// or nats.RootCAs. New ignores it.
	NATS []nats.Option

	// Timeout bounds a call whose context has no deadline. Zero means 10 s.
	Timeout time.Duration
	// AbsentTimeout ends a call early once NATS has said for that long that no
	// service is listening. Zero means never, which rides out restarts.
	AbsentTimeout time.Duration
	// MaxAge is the oldest tick that may answer a query whose own MaxAgeMS is
	// zero. Zero means any.
	MaxAge time.Duration

	// OnRestore, if set, is called after the cluster had dropped this client's
	// agents and the client has sent them again. A client that owns none has it called at its
	// first update after a loss. It may use the client, but not close it.
	OnRestore func(Restore)
}

// An update passes through update.go, which splits a batch into messages, session.go,
// batch.Packer, update_sequence.go, update_owned.go, update_delivery.go and request.go.
// A query passes through query.go and request.go. Replies come back by request_replies.go.

// A Client is one game server's connection to one world, and the owner of the
// agents that it upserts. It is safe for concurrent use. Changes to an agent
// take effect in the order in which their calls were made.
type Client struct {
	*connection
	options  Options
	subjects msg.Subjects
	owner    string

	root    *Client // the one that made the connection
	handles handles // if it is the root

	life    context.Context // ends at Close, or at a panic under guard
	end     context.CancelCauseFunc
	running sync.WaitGroup // the client's goroutines
	closing func() error

	window     *semaphore.Weighted // bytes of updates not yet acknowledged
	helloLock  *semaphore.Weighted // held by the call that starts a session when there is none
	ackLatency latencyAverage

	watches watches

	mu       sync.Mutex
	tick     msg.Tick // the newest heard of
	lineage  string   // that tick belongs to
	session  *session // nil until the client first owns something
	sequence sequencer
	owned    ownedAgents
	movers   moverTracker
	ground   ownedGround
}

// A connection is what a client shares with those of its instances.
type connection struct {
	conn         *natsconn.Conn
	replies      *replyRouter
	queryLatency map[msg.QueryType]*latencyAverage
}

// Connect connects to NATS and returns a client of a world, which need not be
// running yet. Once made, the connection is remade for as long as it takes.
func Connect(ctx context.Context, o Options) (*Client, error) {
	url := cmp.Or(o.URL, nats.DefaultURL)
	if err := cmp.Or(natsconn.CheckWorld(o.World), natsconn.CheckURLs(url), ctx.Err()); err != nil {
		return nil, err
	}
	// Without a handler, nats.go would print asynchronous errors to standard error.
	options := append(natsconn.Reconnecting(), nats.Name("kehai client"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if deadline, ok := ctx.Deadline(); ok {
		options = append(options, nats.Timeout(min(time.Until(deadline), defaultTimeout)))
	}
	conn, err := natsconn.Open(url, append(options, o.NATS...)...)
	if err != nil {
		return nil, unavailable(err, "cannot connect to NATS at %s: %v", natsconn.Redact(url), err)
	}
	c, err := newClient(ctx, conn, o)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

// New returns a client that uses the caller's connection, which Close leaves open.
// If nats.go closes that connection, every call fails with the cause.
func New(ctx context.Context, conn *nats.Conn, o Options) (*Client, error) {
	return newClient(ctx, natsconn.Borrow(conn), o)
}

func newClient(ctx context.Context, conn *natsconn.Conn, o Options) (*Client, error) {
	if err := cmp.Or(natsconn.CheckWorld(o.World), ctx.Err()); err != nil {
		return nil, err
	}
	if min(o.Timeout, o.AbsentTimeout, o.MaxAge) < 0 {
		return nil, msg.Errorf(msg.CodeInvalid, "Timeout, AbsentTimeout and MaxAge must not be negative")
	}
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	if o.Instance != "" {
		if err := batch.CheckInstanceID(o.Instance); err != nil {
			return nil, err
		}
	}
	replies, err := newReplyRouter(conn, msg.Subjects(o.World).Replies()+"."+rand.Text())
	if err != nil {
		return nil, unavailable(err, "cannot listen for replies: %v", err)
	}
	c := (&connection{conn, replies, newQueryLatencies()}).newClient(context.Background(), o)
	c.root = c
	return c, nil
}

func (shared *connection) newClient(parent context.Context, o Options) *Client {
	c := &Client{
		connection: shared, options: o, subjects: msg.Subjects(o.World), owner: rand.Text(),
		window: semaphore.NewWeighted(windowBytes), helloLock: semaphore.NewWeighted(1),
	}
	if o.Instance != "" {
		c.subjects = c.subjects.Instance(o.Instance)
	}
	c.life, c.end = context.WithCancelCause(parent)
	c.closing = sync.OnceValue(c.close)
	return c
}

// Close fails the calls under way, removes all that the client owns from the world
// and ends its session. Closing again returns the same result.
func (c *Client) Close() error { return c.closing() }

func (c *Client) close() error {
	open := c.handles.open() // before their goroutines end, and let them be collected
	c.locked(func() { c.end(errClosed) })
	c.running.Wait()

	err := errors.Join(c.sayBye(), closeAll(open))
	if c.root == c {
		c.replies.sub.Unsubscribe()
		c.conn.Close()
	}
	return err
}

// spawn runs f in a goroutine that Close waits for. It reports false if the client is closed.
func (c *Client) spawn(f func()) bool { return c.spawnUnguarded(c.guarded(f)) }

// spawnUnguarded is spawn for the caller's own code, whose panics are not the client's to hide.
func (c *Client) spawnUnguarded(f func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return false
	}
	c.running.Go(f)
	return true
}

// callContext returns a context that has a deadline and ends at Close.
func (c *Client) callContext(ctx context.Context) (context.Context, context.CancelFunc) {
	stopTimer := func() {}
	if _, ok := ctx.Deadline(); !ok {
		ctx, stopTimer = context.WithTimeout(ctx, c.options.Timeout)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	if c.life.Err() != nil {
		cancel(c.whyEnded())
	}
	unhook := context.AfterFunc(c.life, func() { cancel(c.whyEnded()) })
	return ctx, func() {
		unhook()
		cancel(nil)
		stopTimer()
	}
}

// WatchTicks calls f with the report of each committed tick, one at a time,
// until stop or Close is called. Reports are dropped while f is far behind.
// It fails if this NATS user may not subscribe to them.
func (c *Client) WatchTicks(f func(msg.TickReport)) (stop func(), err error) {
	const backlog = 1024
	if c.life.Err() != nil {
		return nil, c.whyEnded()
	}
	sub, err := c.conn.Subscribe(c.subjects.Ticks(), "", natsconn.Backlog{Messages: backlog, Bytes: -1}, func(m *nats.Msg) {
		var report msg.TickReport
		if c.guard(func() error { return msg.Decode(m.Data, &report) }) == nil {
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
