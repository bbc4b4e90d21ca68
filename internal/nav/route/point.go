package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A point is a place or a direction in plan.
type point struct{ x, z float64 }

func plan(v graph.Vec) point { return point{v.X, v.Z} }

func (p point) at(y float64) graph.Vec { return graph.Vec{X: p.x, Y: y, Z: p.z} }

func (p point) add(q point) point { return point{p.x + q.x, p.z + q.z} }

func (p point) sub(q point) point { return point{p.x - q.x, p.z - q.z} }

func (p point) scale(s float64) point { return point{float64(p.x * s), float64(p.z * s)} }

func (p point) dot(q point) float64 { return float64(p.x*q.x) + float64(p.z*q.z) }

// cross is positive when q points to the left of p.
func (p point) cross(q point) float64 { return float64(p.x*q.z) - float64(p.z*q.x) }

// left returns p turned a quarter to the left.
func (p point) left() point { return point{-p.z, p.x} }

func (p point) length() float64 { return math.Sqrt(float64(p.x*p.x) + float64(p.z*p.z)) }

func (p point) dist(q point) float64 { return p.sub(q).length() }

func (p point) lerp(q point, t float64) point {
	return point{p.x + float64((q.x-p.x)*t), p.z + float64((q.z-p.z)*t)}
}

// near reports whether q is within d of p.
func (p point) near(q point, d float64) bool {
	x, z := p.x-q.x, p.z-q.z
	return float64(x*x)+float64(z*z) <= d*d
}

// along returns how far from a to b, between 0 and 1, that segment comes closest to p.
func (p point) along(a, b point) float64 {
	d := b.sub(a)
	if d == (point{}) {
		return 0
	}
	return clamp(p.sub(a).dot(d)/d.dot(d), 0, 1)
}

// onto returns the point of the segment from a to b that is closest to p.
func (p point) onto(a, b point) point { return a.lerp(b, p.along(a, b)) }

// clamp is cheaper than min and max, which must mind NaN and signed zeros. NaN becomes lo.
func clamp(v, lo, hi float64) float64 {
	if v > hi {
		return hi
	}
	if v > lo {
		return v
	}
	return lo
}

// edgeEnd returns the corner at which edge i of a cell's outline ends.
func edgeEnd(edges []graph.Edge, i int) graph.Vec {
	if i+1 == len(edges) {
		return edges[0].A
	}
	return edges[i+1].A
}

// centre returns a point inside a cell: the mean of its corners.
func centre(edges []graph.Edge) point {
	var sum point
	for i := range edges {
		sum = sum.add(plan(edges[i].A))
	}
	return sum.scale(1 / float64(len(edges)))
}

// groups holds numbered lists in one slice.
type groups[T any] struct {
	start []int32
	items []T
}

func (g *groups[T]) len() int { return len(g.start) - 1 }

func (g *groups[T]) of(i int32) []T { return g.items[g.start[i]:g.start[i+1]] }

// groupBy sorts items into n lists, keeping their order within each. It calls each twice,
// and each must add the same items both times.
func groupBy[T any](n int, each func(add func(list int32, item T))) groups[T] {
	start := make([]int32, n+2)
	each(func(list int32, _ T) { start[list+2]++ })
	for i := 2; i < len(start); i++ {
		start[i] += start[i-1]
	}
	items := make([]T, start[n+1])
	each(func(list int32, item T) {
		items[start[list+1]] = item
		start[list+1]++
	})
	return groups[T]{start[:n+1], items}
}
