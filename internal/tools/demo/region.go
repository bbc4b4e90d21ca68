package demo

import (
	"context"
	"math"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A region is the ground within some metres' walk of a centre, or with none the whole level. All that
// the battle knows of one is the random points that Kehai gives it.
type region struct {
	level  *graph.Level
	centre *graph.Vec
	metres float64
}

// query asks for some of the region's points. They take no jump to reach, so a tank can get to each.
func (r region) query(seed uint64, count int) msg.RandomQuery {
	q := msg.RandomQuery{Seed: seed, Count: count, Route: tank.route}
	if r.centre != nil {
		q.At, q.Radius = new(msg.Point(r.level.Up().Out(*r.centre))), r.metres*r.level.Metre()
	}
	return q
}

func (r region) points(ctx context.Context, world client.API, seed uint64, count int) ([]graph.Vec, error) {
	answer, err := client.RandomPoints(ctx, world, r.query(seed, count))
	points := make([]graph.Vec, len(answer.Points))
	for i, p := range answer.Points {
		points[i] = r.level.Up().In(p)
	}
	return points, err
}

// area estimates the region's square metres from some thousands of its points. The points are even by area, so
// the smaller the region is, the more pairs of them share a square.
func (r region) area(points []graph.Vec) float64 {
	metres := max(1, r.metres/150)
	counts, pairs := map[square]int{}, 0
	for _, p := range points {
		s := squareOf(p, metres*r.level.Metre())
		pairs += counts[s]
		counts[s]++
	}
	n := float64(len(points))
	return metres * metres * n * (n - 1) / 2 / float64(max(pairs, 1))
}

// A square is one of a grid in plan.
type square struct{ x, z int }

func squareOf(p graph.Vec, side float64) square {
	return square{int(math.Floor(p.X / side)), int(math.Floor(p.Z / side))}
}

// A standingRoom keeps apart the bodies that appear at one time, which no tick knows of yet.
type standingRoom struct {
	apart float64
	taken map[square][]graph.Vec
}

func newStandingRoom(apart float64) *standingRoom {
	return &standingRoom{apart, map[square][]graph.Vec{}}
}

// take takes a place, unless it is too near one that is taken.
func (s *standingRoom) take(p graph.Vec) bool {
	at := squareOf(p, s.apart)
	for i := range 9 {
		for _, other := range s.taken[square{at.x + i%3 - 1, at.z + i/3 - 1}] {
			if other.Dist(p) < s.apart {
				return false
			}
		}
	}
	s.taken[at] = append(s.taken[at], p)
	return true
}
