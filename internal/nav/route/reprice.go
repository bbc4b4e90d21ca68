package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Reprice returns what a path that was found earlier costs now, and appends the cost of each of
// its segments to costs. links must ascend by segment. If a segment meets a shut gate, leaves the
// mesh or breaks the terrain's rules, the path is Partial and ends before it. It is valid until
// the Searcher's next call.
func (s *Searcher) Reprice(costs []float64, t *Terrain, field Field, points []graph.Spot, links []Crossing) (*Path, []float64) {
	s.begin(t, field, nil)
	defer s.release()
	return &s.pricer.path, s.pricer.reprice(costs, points, links)
}

func (s *pricer) reprice(costs []float64, points []graph.Spot, links []Crossing) []float64 {
	t := s.terrain
	s.begin(Query{From: points[0]}, 0, false)
	gates := t.shut.Leaving(points[0].Pos)
	inExcluded := true // the path has not yet been on open ground
	at := points[0]
	for i, to := range points[1:] {
		before, count := s.path.Cost, len(s.path.Points)
		if len(links) > 0 && links[0].Segment == i {
			link := links[0].Arc
			// A jump that has begun is finished, whatever its kind.
			if links = links[1:]; t.barsJump(points[i].Pos, &link) || i > 0 && !t.rules.allows(&link) {
				break
			}
			s.addLink(&link, shareLeft(&link, points[i].Pos))
			at = link.To
		} else if s.retrace(at, points[i], to.Pos, gates, i == 0) && !s.entersExcluded(points[i].Pos, to.Pos, &inExcluded) {
			at = graph.Spot{Pos: to.Pos, Cell: s.pieces[len(s.pieces)-1].cell}
			s.addWalk(to.Pos, s.pieces)
			s.path.Points = append(s.path.Points[:count-1], points[i].Pos, to.Pos)
		} else {
			break
		}
		costs = append(costs, s.path.Cost-before)
		if i == len(points)-2 {
			return costs
		}
	}
	if len(points) > 1 {
		s.path.Status = Partial
	}
	return costs
}

// retrace sets s.pieces for a segment of a path that has come to a spot. Grounds that are not joined
// may share a corner, so the cell that a waypoint there snaps to need not be the path's. The
// segment goes on from the last one's cell or, if it is the first, from any at that corner.
func (s *pricer) retrace(come, snapped graph.Spot, to graph.Vec, gates *graph.Blocked, first bool) bool {
	t := s.terrain
	cut := func(from graph.Spot) (ok bool) {
		s.pieces, ok = t.cutByRaycast(s.pieces[:0], from, to, gates)
		return ok
	}
	if cut(come) || snapped != come && cut(snapped) {
		return true
	}
	if !first {
		return false
	}
	for _, c := range t.level.AppendCellsIn(nil, geom.BoxOf(come.Pos).Grown(t.seam, t.seam)) {
		atCorner := slices.ContainsFunc(t.level.Edges(c), func(e graph.Edge) bool { return e.A.XZ().Within(come.Pos.XZ(), 2*t.inset) })
		if atCorner && cut(graph.Spot{Pos: come.Pos, Cell: c}) {
			return true
		}
	}
	return false
}

// entersExcluded reports whether s.pieces, of the segment from a to b, enter an excluded area. A path
// may start in one, and may stay in it until it first comes to open ground.
func (s *pricer) entersExcluded(a, b graph.Vec, inExcluded *bool) bool {
	t, from := s.terrain, 0.0
	for _, p := range s.pieces {
		closed := !t.open(p.cell)
		if closed && !*inExcluded && t.excluded(p.cell) && !t.alongOpenGround(p.cell, a.Lerp(b, from), a.Lerp(b, p.end), t.seam) {
			return true
		}
		// A piece of no length says only which side of an edge a waypoint was snapped to.
		if !closed && (p.end-from)*a.DistXZ(b) > t.seam {
			*inExcluded = false
		}
		from = p.end
	}
	return false
}
