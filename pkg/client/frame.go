package client

import (
	"context"
	"errors"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/frames"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pageTimeout bounds the wait for a later page of a frame, which only one pathfinder is sure to have.
// Past it, the frame is begun again.
const pageTimeout = time.Second

// frameWaits stands for the requests of WaitFrame among the latencies, since they take up to a tick longer.
const frameWaits msg.QueryType = "frame, waiting"

// PollFrame replaces f with the newest tick's frame: the movers that have changed since f was read,
// and what has happened to them. It takes one round trip for each 28,000 or so. After an error f is
// empty and keeps its place, so nothing is lost. A Frame is for one View, and one call at a time.
func (c *Client) PollFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error {
	q.MinTick = max(q.MinTick, f.Tick)
	return c.readFrame(ctx, q, f, msg.QueryFrame)
}

// WaitFrame is PollFrame that waits for a later tick than f's.
func (c *Client) WaitFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error {
	q.MinTick = max(q.MinTick, f.Tick+1)
	return c.readFrame(ctx, q, f, frameWaits)
}

func (c *Client) readFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame, latency msg.QueryType) error {
	ctx, cancel := c.callContext(ctx)
	defer cancel()
	if q.MaxAgeMS == 0 {
		q.MaxAgeMS = c.maxAgeMS()
	}
	c.mu.Lock()
	c.movers.expectFrame(c.sequence.settled(), c.tick)
	c.mu.Unlock()
	query := msg.FramePageQuery{FrameQuery: q, Owner: c.owner, Since: f.Bookmark}
	anyone := destination{subjects: []string{c.subjects.Query(msg.QueryFrame)}, latency: c.queryLatency[latency], absentTimeout: c.options.AbsentTimeout}
	for {
		f.Movers, f.Events, f.Missed = f.Movers[:0], f.Events[:0], false
		first, err := c.readPage(ctx, anyone, query, f)
		if err != nil {
			return err
		}
		if err = c.readLaterPages(ctx, &first, query, f); err == nil {
			f.Bookmark, f.AgeMS, f.Missed = first.Bookmark, first.AgeMS, first.Missed
			c.mu.Lock()
			c.movers.follow(&c.owned, f)
			c.mu.Unlock()
			return nil
		}
		if ctx.Err() != nil || !errors.Is(err, msg.CodeUnavailable) {
			f.Movers, f.Events = f.Movers[:0], f.Events[:0]
			return err
		}
	}
}

func (c *Client) readLaterPages(ctx context.Context, first *msg.FramePage, query msg.FramePageQuery, f *msg.Frame) error {
	host := destination{subjects: []string{c.subjects.Frame(first.Host)}, latency: c.queryLatency[msg.QueryFrame], absentTimeout: time.Nanosecond}
	query.Fresh = msg.Fresh{}
	for query.Page = first.Next; query.Page != nil; {
		if !msg.ValidName(first.Host) {
			return msg.Errorf(msg.CodeInvalid, "a frame has more pages, and names no host for them")
		}
		ctx, cancel := context.WithTimeout(ctx, pageTimeout+2*hedgeFactor*host.latency.usual())
		page, err := c.readPage(ctx, host, query, f)
		cancel()
		if err != nil {
			return err
		}
		query.Page = page.Next
	}
	return nil
}

// readPage asks for one page, and adds it to f.
func (c *Client) readPage(ctx context.Context, from destination, query msg.FramePageQuery, f *msg.Frame) (msg.FramePage, error) {
	pages, err := sendQueriesTo[msg.FramePage](ctx, c, from, []msg.FramePageQuery{query})
	if err != nil {
		return msg.FramePage{}, err
	}
	page := pages[0]
	if page.Error == nil {
		page.Error = frames.Append(f, &page)
	}
	if page.Error != nil {
		return page, page.Error
	}
	return page, nil
}
