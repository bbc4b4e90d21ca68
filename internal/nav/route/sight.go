package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// A path looks for its goal every sightStep metres, or maxLooks times over the distance asked if that is coarser.
	sightStep = 0.1
	maxLooks  = 1024
	// sightMargin is how far, in metres, a path goes on from the very edge of a shadow.
	sightMargin = 0.01
	// Places that see a goal which is out of reach are sought vantageStep metres apart. Past
	// maxVantages of them, which are those nearest the goal, there is taken to be none.
	vantageStep = 0.5
	maxVantages = 1 << 14
)

// A Sight says whether a goal is seen from a point on the ground.
type Sight interface {
	Sees(goal graph.Spot, from graph.Vec) bool
}

// accepts reports whether a path to one of the query's goals may end at p.
func (q *Query) accepts(goal int, p graph.Vec) bool {
	return q.Within > 0 && p.Dist(q.Goals[goal].Pos) <= q.Within && (q.Sight == nil || q.Sight.Sees(q.Goals[goal], p))
}

// firstSight returns the first share of a segment, from near on, at which the path may end, or 1.
// The segment is as addSegment takes it.
func (s *pricer) firstSight(from, to graph.Vec, pieces []piece, begin, near float64) float64 {
	l, length, span := s.terrain.level, from.Dist(to), pieces[len(pieces)-1].end-begin
	accepts := func(share float64) bool {
		i, p := 0, from.Lerp(to, share)
		for i < len(pieces)-1 && (pieces[i].end-begin)/span < share {
			i++
		}
		p.Y = l.Height(pieces[i].cell, p.X, p.Z)
		return s.closeEnough(p)
	}
	step, margin := max(sightStep*l.Metre(), s.query.Within/maxLooks)/length, sightMargin*l.Metre()/length
	for hidden, seen := near, near; hidden < min(1, near+2*s.query.Within/length); hidden, seen = seen, min(seen+step, 1) {
		if !accepts(seen) {
			continue
		}
		for seen-hidden > margin {
			if middle := (hidden + seen) / 2; accepts(middle) {
				seen = middle
			} else {
				hidden = middle
			}
		}
		if seen > near && seen+margin < 1 && accepts(seen+margin) {
			return seen + margin
		}
		return seen
	}
	return 1
}

// vantage returns the reachable place closest to a goal at which a path to it may end, if it finds one.
func (r *reachable) vantage(t *Terrain, q *Query, goal int) (best place, found bool) {
	l, p, left := t.level, q.Goals[goal].Pos, maxVantages
	least, step := float64(q.Within*q.Within), vantageStep*l.Metre()
	r.followLinks(t)
	r.nearest.Search(r.list, p, func(f int32) float64 {
		bounds := &t.detail(f).bounds
		if cch.SquaredGap(bounds, p) > least {
			return least
		}
		low := geom.Vec2{X: max(bounds.Min.X, p.X-q.Within), Z: max(bounds.Min.Z, p.Z-q.Within)}
		size := geom.Vec2{X: min(bounds.Max.X, p.X+q.Within), Z: min(bounds.Max.Z, p.Z+q.Within)}.Sub(low)
		columns, rows := geom.Clamp(math.Ceil(size.X/step), 1, 64), geom.Clamp(math.Ceil(size.Z/step), 1, 64)
		for i := 0.5; i < columns; i++ {
			for j := 0.5; j < rows; j++ {
				at := t.spot(f, t.closestIn(f, low.Add(geom.Vec2{X: size.X * i / columns, Z: size.Z * j / rows})))
				if d := at.Pos.Sub(p); d.Dot(d) < least {
					if left--; q.accepts(goal, at.Pos) {
						best, least, found = place{at, f}, d.Dot(d), true
					}
				}
			}
		}
		if left <= 0 {
			return 0
		}
		return least
	})
	return best, found
}
