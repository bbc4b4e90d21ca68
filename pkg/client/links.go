package client

import (
	"context"
	"errors"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Links returns a page of the links that differ from the level file's, for each query in order.
// [ListLinks] reads all the pages, and a [LinkWatcher] tells what changes from call to call.
func (c *Client) Links(ctx context.Context, queries []msg.LinksQuery) ([]msg.LinksAnswer, error) {
	return ask[msg.LinksAnswer](ctx, c, msg.QueryLinks, queries, func(q *msg.LinksQuery) *msg.Fresh { return &q.Fresh })
}

// ListLinks returns all the pages of a query's answer as one. If links change while it reads, each
// is listed as it was at some moment of the call, and the answer has no Version.
func ListLinks(ctx context.Context, world API, query msg.LinksQuery) (msg.LinksAnswer, error) {
	var whole msg.LinksAnswer
	for query.After = nil; ; {
		pages, err := world.Links(ctx, []msg.LinksQuery{query})
		if err != nil {
			return msg.LinksAnswer{}, err
		}
		switch page := pages[0]; {
		case page.Error != nil:
			return msg.LinksAnswer{}, page.Error
		case query.After == nil:
			whole = page
		case page.LevelHash != whole.LevelHash:
			query.After, query.MinTick = nil, page.Tick
			continue
		default:
			if page.Version != whole.Version {
				whole.Version = ""
			}
			whole.Stamp, whole.Next = page.Stamp, page.Next
			whole.Came, whole.Went = append(whole.Came, page.Came...), append(whole.Went, page.Went...)
		}
		if whole.Next == nil {
			return whole, nil
		}
		query.After, query.MinTick, query.Version = whole.Next, whole.Tick, ""
	}
}

// A LinkWatcher tells which links came and went between its polls. It compares states, so a lost
// message or a change of pathfinder loses nothing. It is not safe for concurrent use.
type LinkWatcher struct {
	// Query says which links to watch. Only its Fresh may change after the first poll.
	Query msg.LinksQuery

	last msg.LinksAnswer
}

// LinkChanges are what a poll found.
type LinkChanges struct {
	Tick       msg.Tick
	Came, Went []msg.Link
	// NewLevel says that the level file has been replaced. Unless the query has All, Came and Went
	// are then the differences from the new file.
	NewLevel bool
}

// Poll returns the changes since the last poll that succeeded. The first compares with the level
// file, or with no links if the query has All.
func (w *LinkWatcher) Poll(ctx context.Context, world API) (LinkChanges, error) {
	query := w.Query
	query.Version, query.MinTick = w.last.Version, max(query.MinTick, w.last.Tick)
	now, err := ListLinks(ctx, world, query)
	if err != nil {
		if errors.Is(err, msg.CodeNotReady) {
			w.last.Tick = 0 // a world that has lost its state may count from the start again
		}
		return LinkChanges{}, err
	}
	changes := LinkChanges{Tick: now.Tick, NewLevel: w.last.LevelHash != "" && w.last.LevelHash != now.LevelHash}
	if w.last.Tick = now.Tick; now.Unchanged {
		return changes, nil
	}
	before := w.last
	if w.last = now; changes.NewLevel && !query.All {
		before = msg.LinksAnswer{}
	}
	changes.Came = append(without(now.Came, before.Came), without(before.Went, now.Went)...)
	changes.Went = append(without(now.Went, before.Went), without(before.Came, now.Came)...)
	return changes, nil
}

// without returns the links that are not among some others, which are in order.
func without(links, others []msg.Link) (rest []msg.Link) {
	for _, link := range links {
		if _, found := slices.BinarySearchFunc(others, link, msg.Link.Compare); !found {
			rest = append(rest, link)
		}
	}
	return rest
}
