package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Nearest returns the nearest open ground to a point, for each query in order.
func (e *Engine) Nearest(ctx context.Context, queries []msg.NearestQuery) ([]msg.NearestAnswer, error) {
	return e.world().Nearest(ctx, queries)
}

// Ray follows a straight line along the ground, or a line of sight, for each query in order.
func (e *Engine) Ray(ctx context.Context, queries []msg.RayQuery) ([]msg.RayAnswer, error) {
	return e.world().Ray(ctx, queries)
}

// Slide returns where a pushed body ends, sliding along walls, for each query in order.
func (e *Engine) Slide(ctx context.Context, queries []msg.SlideQuery) ([]msg.SlideAnswer, error) {
	return e.world().Slide(ctx, queries)
}

// Random returns random points, even by area, for each query in order.
func (e *Engine) Random(ctx context.Context, queries []msg.RandomQuery) ([]msg.RandomAnswer, error) {
	return e.world().Random(ctx, queries)
}

// Nearby returns the agents near a place, nearest first, for each query in order.
func (e *Engine) Nearby(ctx context.Context, queries []msg.NearbyQuery) ([]msg.NearbyAnswer, error) {
	return e.world().Nearby(ctx, queries)
}

// Level returns a part of the level file, for each query in order.
func (e *Engine) Level(ctx context.Context, queries []msg.LevelQuery) ([]msg.LevelAnswer, error) {
	return e.world().Level(ctx, queries)
}
