package inprocess

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Nearest returns the nearest open ground to a point, for each query in order.
func (w *World) Nearest(ctx context.Context, queries []msg.NearestQuery) ([]msg.NearestAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Nearest)
}

// Ray follows a straight line along the ground, or a line of sight, for each query in order.
func (w *World) Ray(ctx context.Context, queries []msg.RayQuery) ([]msg.RayAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Ray)
}

// Slide returns where a pushed body ends, sliding along walls, for each query in order.
func (w *World) Slide(ctx context.Context, queries []msg.SlideQuery) ([]msg.SlideAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Slide)
}

// Random returns random points, even by area, for each query in order.
func (w *World) Random(ctx context.Context, queries []msg.RandomQuery) ([]msg.RandomAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Random)
}

// Nearby returns the agents near a place, nearest first, for each query in order.
func (w *World) Nearby(ctx context.Context, queries []msg.NearbyQuery) ([]msg.NearbyAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Nearby)
}

// Level returns a part of the level file, for each query in order.
func (w *World) Level(ctx context.Context, queries []msg.LevelQuery) ([]msg.LevelAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Level)
}
