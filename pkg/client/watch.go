package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/watching"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Unless Options.MaxAge says otherwise, watches are stale once their tick is older than both of these.
const (
	staleAfter      = 2 * time.Second
	staleAfterTicks = 3
)

// watches are a client's. A watchFeed keeps them current.
type watches struct {
	mu     sync.Mutex
	fed    bool // a feed is running
	ledger watching.Ledger
	news   chan struct{} // closed by the next announce; nil if nobody waits
	// added counts the calls of Watch, and looked those whose watches have been looked at.
	added, looked uint64
	// floor is the newest tick that the client had heard of at the last of those calls.
	floor msg.Bookmark

	tick      msg.Tick  // the last in which all were looked at
	madeAt    time.Time // when that was made, or else when the first watch was added
	period    time.Duration
	trouble   error // why the feed last failed, until it works again
	toldStale bool
}

// announce wakes all who wait. The lock must be held, as for next and stale.
func (w *watches) announce() {
	if w.news != nil {
		close(w.news)
		w.news = nil
	}
}

func (w *watches) next() <-chan struct{} {
	if w.news == nil {
		w.news = make(chan struct{})
	}
	return w.news
}

// staleAge returns the age from which a tick is too old for watches.
func (w *watches) staleAge(maxAge time.Duration) time.Duration {
	return cmp.Or(maxAge, max(staleAfter, staleAfterTicks*w.period))
}

func (w *watches) stale(maxAge time.Duration) bool {
	return w.ledger.Len() > 0 && (w.gone() || time.Since(w.madeAt) > w.staleAge(maxAge))
}

// gone reports whether the feed has stopped because the instance was removed.
func (w *watches) gone() bool { return !w.fed && errors.Is(w.trouble, msg.CodeNoInstance) }

// feedWatches has a change to the ledger sent. It is called with the watches' lock held.
func (c *Client) feedWatches() {
	w := &c.watches
	if w.announce(); !w.fed {
		w.trouble, w.fed = nil, c.spawn((&watchFeed{Client: c}).run)
	}
}

// Watch adds or replaces watches. A bad one is refused in the Ack, and leaves any of its id as it was.
// It returns once their first events are ready, which takes up to a tick. Those are from a tick that has the
// client's earlier changes, of which any still under way are given up to a second. After an error the
// watches may have been added all the same: call it again, or Unwatch.
func (c *Client) Watch(ctx context.Context, watches []msg.Watch) (msg.Ack, error) {
	ctx, cancel := c.callContext(ctx)
	defer cancel()
	c.mu.Lock()
	earlier := c.sequence.afterEarlier(c.sequence.last + 1)
	c.mu.Unlock()
	checks, err := ask[msg.WatchAnswer](ctx, c, msg.QueryWatch, watching.Queries(watches), func(q *msg.WatchQuery) *msg.Fresh { return &q.Fresh })
	if err != nil {
		return msg.Ack{}, err
	}
	floor := c.tickAfter(ctx, earlier)
	w := &c.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ledger.Len() == 0 {
		w.madeAt = time.Now()
	}
	ack := w.ledger.Add(watches, checks)
	if ack.Accepted == 0 {
		return ack, nil
	}
	if w.added++; floor.Lineage != w.floor.Lineage || floor.Tick > w.floor.Tick {
		w.floor = floor
	}
	c.feedWatches()
	for mine := w.added; w.looked < mine && w.ledger.Len() > 0; {
		if w.gone() {
			return msg.Ack{}, w.trouble
		}
		if !w.await(ctx, nil) {
			return msg.Ack{}, unavailable(context.Cause(ctx), "the watches were added, but have not been looked at yet: %v", cmp.Or(w.trouble, context.Cause(ctx)))
		}
	}
	ack.Tick = max(ack.Tick, w.tick)
	return ack, nil
}

// tickAfter returns the newest tick heard of, once some changes have ended. One that is held must not
// make the call fail, so it waits for at most minAckWait, and half of the time that ctx has left.
func (c *Client) tickAfter(ctx context.Context, changes <-chan struct{}) msg.Bookmark {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, min(minAckWait, time.Until(deadline)/2))
	defer cancel()
	_ = awaitClosed(ctx, changes) // the watch of an agent that is late has a fault until it comes
	c.mu.Lock()
	defer c.mu.Unlock()
	return msg.Bookmark{Lineage: c.lineage, Tick: c.tick}
}

// await lets the lock go until the next announce, or until due. It reports false if ctx ends first.
func (w *watches) await(ctx context.Context, due <-chan time.Time) bool {
	news := w.next()
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-news:
	case <-due:
	case <-ctx.Done():
		return false
	}
	return true
}

// Unwatch removes watches, and all who are in them leave. It does not wait. An unknown id is accepted.
func (c *Client) Unwatch(ctx context.Context, ids []msg.WatchID) error {
	if err := c.usable(ctx); err != nil {
		return err
	}
	w := &c.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ledger.Remove(ids...)
	c.feedWatches()
	return nil
}

func (c *Client) usable(ctx context.Context) error {
	switch {
	case c.life.Err() != nil:
		return c.whyEnded()
	case ctx.Err() != nil:
		return interrupted(ctx)
	}
	return nil
}

// PollEvents returns the events that have arrived since the last poll. It does not wait, so a frame
// loop can call it. A reader that falls far behind gets their net effect.
func (c *Client) PollEvents(ctx context.Context) (msg.Events, error) {
	if err := c.usable(ctx); err != nil {
		return msg.Events{}, err
	}
	c.watches.mu.Lock()
	defer c.watches.mu.Unlock()
	return c.watches.take(c.options.MaxAge), nil
}

// WaitEvents is PollEvents that waits until there are events, or the watches go stale or catch up.
// Only ctx and Close bound the wait, not Options.Timeout.
func (c *Client) WaitEvents(ctx context.Context) (msg.Events, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	w, maxAge := &c.watches, c.options.MaxAge
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		if err := c.usable(ctx); err != nil {
			return msg.Events{}, err
		}
		if w.ledger.Unread() || w.stale(maxAge) != w.toldStale {
			return w.take(maxAge), nil
		}
		var goesStale <-chan time.Time
		if !w.toldStale && w.ledger.Len() > 0 {
			goesStale = time.After(time.Until(w.madeAt.Add(w.staleAge(maxAge))))
		}
		w.await(ctx, goesStale)
	}
}

func (w *watches) take(maxAge time.Duration) msg.Events {
	news := msg.Events{Events: w.ledger.Take(), Tick: w.tick}
	if w.ledger.Len() > 0 {
		news.AgeMS = float64(time.Since(w.madeAt).Microseconds()) / 1000
	}
	if w.toldStale = w.stale(maxAge); !w.toldStale {
		return news
	}
	if w.gone() {
		news.Stale = msg.Errorf(msg.CodeNoInstance, "%v", w.trouble)
	} else if w.trouble != nil {
		news.Stale = msg.Errorf(msg.CodeUnavailable, "the watches are %.0f ms behind: %v", news.AgeMS, w.trouble)
	} else {
		news.Stale = msg.Errorf(msg.CodeTooOld, "the watches are %.0f ms behind: the world has no newer tick, or its pathfinder cannot keep up", news.AgeMS)
	}
	return news
}
