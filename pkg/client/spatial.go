package client

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Nearest returns the nearest open ground to a point, for each query in order.
func (c *Client) Nearest(ctx context.Context, queries []msg.NearestQuery) ([]msg.NearestAnswer, error) {
	return ask[msg.NearestAnswer](ctx, c, msg.QueryNearest, queries, func(q *msg.NearestQuery) *msg.Fresh { return &q.Fresh })
}

// Ray follows a straight line along the ground, or a line of sight, for each query in order.
func (c *Client) Ray(ctx context.Context, queries []msg.RayQuery) ([]msg.RayAnswer, error) {
	return ask[msg.RayAnswer](ctx, c, msg.QueryRay, queries, func(q *msg.RayQuery) *msg.Fresh { return &q.Fresh })
}

// Slide returns where a pushed body ends, sliding along walls, for each query in order.
func (c *Client) Slide(ctx context.Context, queries []msg.SlideQuery) ([]msg.SlideAnswer, error) {
	return ask[msg.SlideAnswer](ctx, c, msg.QuerySlide, queries, func(q *msg.SlideQuery) *msg.Fresh { return &q.Fresh })
}

// Random returns random points, even by area, for each query in order.
func (c *Client) Random(ctx context.Context, queries []msg.RandomQuery) ([]msg.RandomAnswer, error) {
	return ask[msg.RandomAnswer](ctx, c, msg.QueryRandom, queries, func(q *msg.RandomQuery) *msg.Fresh { return &q.Fresh })
}

// Nearby returns the agents near a place, nearest first, for each query in order.
func (c *Client) Nearby(ctx context.Context, queries []msg.NearbyQuery) ([]msg.NearbyAnswer, error) {
	return ask[msg.NearbyAnswer](ctx, c, msg.QueryNearby, queries, func(q *msg.NearbyQuery) *msg.Fresh { return &q.Fresh })
}

// MaxRandomPoints is the most that [RandomPoints] returns.
const MaxRandomPoints = 1 << 20

// RandomPoints answers one query whose count may be past msg.MaxRandomPoints, in parts. If the ground
// changes meanwhile, each point is on the ground as it was at some moment of the call.
func RandomPoints(ctx context.Context, world API, query msg.RandomQuery) (msg.RandomAnswer, error) {
	var whole msg.RandomAnswer
	if query.Count > MaxRandomPoints {
		return whole, msg.Errorf(msg.CodeLimit, "count is %d; the limit is %d", query.Count, MaxRandomPoints)
	}
	for left := query.Count; ; query.Skip += query.Count {
		query.Count = min(left, msg.MaxRandomPoints)
		parts, err := world.Random(ctx, []msg.RandomQuery{query})
		if err != nil {
			return msg.RandomAnswer{}, err
		}
		if parts[0].Error != nil {
			return msg.RandomAnswer{}, parts[0].Error
		}
		whole.Stamp, whole.Points, query.MinTick = parts[0].Stamp, append(whole.Points, parts[0].Points...), parts[0].Tick
		if left -= query.Count; left == 0 {
			return whole, nil
		}
	}
}
