package client

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Release ends claims that Best was asked to hold, for each query in order.
func (c *Client) Release(ctx context.Context, queries []msg.ReleaseQuery) ([]msg.ReleaseAnswer, error) {
	return ask[msg.ReleaseAnswer](ctx, c, msg.QueryRelease, queries, func(q *msg.ReleaseQuery) *msg.Fresh { return &q.Fresh })
}
