package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Reprice returns what a path that was found earlier costs now, and appends the cost of each of
// its segments to costs. links must ascend by segment. If a segment meets a solid, leaves the
// mesh or breaks the terrain's rules, the path is Partial and ends before it. It is valid until
// the Searcher's next call. A field that is also a [Detail] is read exactly near its sources.
func (s *Searcher) Reprice(costs []float64, t *Terrain, field Field, points []graph.Spot, links []Crossing) (*Path, []float64) {
	s.begin(t, field, nil)
	defer s.release()
	if detail, ok := field.(Detail); ok {
		s.model.close.begin(detail)
		s.best.Points = s.best.Points[:0]
		for _, p := range points {
			s.best.Points = append(s.best.Points, p.Pos)
		}
		if below, shortest := s.model.survey(s.best.Points, links); shortest < below {
			s.model.close.below = below
		}
	}
	return &s.pricer.path, s.pricer.reprice(costs, points, links)
}

func (s *pricer) reprice(costs []float64, points []graph.Spot, links []Crossing) []float64 {
	t := s.terrain
	s.begin(Query{From: points[0]}, 0, false)
	// A path that starts in a solid may be in it for as long as it takes to step out.
	stepOut := 0.0
	if start := points[0]; start.Cell != graph.NoCell && !t.admits(start.Cell) && (len(links) == 0 || links[0].Segment > 0) {
		way := t.appendWayOut(nil, start)
		for i := 1; i < len(way); i++ {
			stepOut += way[i-1].Pos.DistXZ(way[i].Pos)
		}
		stepOut += t.seam
	}
	inExcluded := true // the path has not yet been on open ground
	at := points[0]
	for i, to := range points[1:] {
		before, count := s.path.Cost, len(s.path.Points)
		if len(links) > 0 && links[0].Segment == i {
			link := links[0].Arc
			// A jump that has begun is finished, whatever its kind.
			if links = links[1:]; t.barsJump(points[i].Pos, &link) || i > 0 && !t.takes(&link) {
				break
			}
			s.addLink(&link, shareLeft(&link, points[i].Pos))
			at = link.To
		} else if s.retrace(at, points[i], to.Pos, &stepOut, i == 0) && !s.entersExcluded(points[i].Pos, to.Pos, &inExcluded) &&
			t.keepsClear(points[i].Pos, to.Pos, s.pieces, i == len(points)-2 || len(links) > 0 && links[0].Segment == i+1) {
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
func (s *pricer) retrace(come, snapped graph.Spot, to graph.Vec, stepOut *float64, first bool) bool {
	t := s.terrain
	cut := func(from graph.Spot) (ok bool) {
		if *stepOut == 0 {
			s.pieces, ok = t.cutByRaycast(s.pieces[:0], from, to, t.rules.Keys)
			return ok && t.admits(s.pieces[len(s.pieces)-1].cell) && (t.admits(from.Cell) || s.pieces[0].end*from.Pos.DistXZ(to) <= t.seam)
		}
		s.pieces, ok = t.cutByRaycast(s.pieces[:0], from, to, graph.MasterKey)
		length := from.Pos.DistXZ(to)
		out := from.Pos.Lerp(to, geom.Clamp(*stepOut/length, 0, 1))
		return ok && !t.meetsOtherSolid(from.Pos, from.Pos, out) && s.stepsOut(length, stepOut)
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

// stepsOut reports whether s.pieces, of a segment of some length, are in closed cells only for what is
// left of the step out of a solid. If so, it takes them off that.
func (s *pricer) stepsOut(length float64, left *float64) bool {
	t, begin, rest := s.terrain, 0.0, *left
	for _, p := range s.pieces {
		if span := float64((p.end - begin) * length); !t.admits(p.cell) {
			if rest -= span; rest < 0 {
				return false
			}
		} else if span > t.seam {
			rest = 0
		}
		begin = p.end
	}
	*left = rest
	return true
}

// takes reports whether a path may set out on a link.
func (t *Terrain) takes(a *graph.Arc) bool {
	return t.rules.allows(a) && (t.radius == 0 || t.enter(a.From, endStep, nil).face != none && t.enter(a.To, endStep, nil).face != none)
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
