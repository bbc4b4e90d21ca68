package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Reprice returns what a path that was found earlier costs now, and appends the cost of each of
// its segments to costs. links must ascend by segment. If a segment meets a shut gate, leaves the
// mesh or breaks the terrain's rules, the path is Partial and ends before it. It is valid until
// the Searcher's next call.
func (s *Searcher) Reprice(costs []float64, t *Terrain, field Field, points []graph.Spot, links []Crossing) (*Path, []float64) {
	s.terrain, s.query = t, Query{From: points[0]}
	s.reader.begin(t.network, field, nil)
	defer s.rest()
	s.begin(0)
	gates := t.shut.Leaving(points[0].Pos)
	wading := true // the path has not yet been on open ground
	at := points[0]
	for i, to := range points[1:] {
		before, count := s.path.Cost, len(s.path.Points)
		if len(links) > 0 && links[0].Segment == i {
			link := links[0].Arc
			// A jump that has begun is finished, whatever its kind.
			if links = links[1:]; t.barsJump(points[i].Pos, &link) || i > 0 && !t.rules.allows(&link) {
				break
			}
			s.jump(&link, clamp(points[i].Pos.Dist(link.To.Pos)/link.From.Pos.Dist(link.To.Pos), 0, 1))
			at = link.To
		} else if s.retrace(at, points[i], to.Pos, gates, i == 0) && !s.trespasses(points[i].Pos, to.Pos, &wading) {
			at = graph.Spot{Pos: to.Pos, Cell: s.pieces[len(s.pieces)-1].cell}
			s.walk(to.Pos, s.pieces)
			s.path.Points = append(s.path.Points[:count-1], points[i].Pos, to.Pos)
		} else {
			break
		}
		costs = append(costs, s.path.Cost-before)
		if i == len(points)-2 {
			return &s.path, costs
		}
	}
	if len(points) > 1 {
		s.path.Status = Partial
	}
	return &s.path, costs
}

// barsJump reports whether a gate is across what is left of a link, for someone at p.
func (t *Terrain) barsJump(p graph.Vec, link *graph.Arc) bool {
	// A jump rises above its link's line, and gates are judged on the line.
	from, to := link.From.Pos, link.To.Pos
	share := plan(p).along(plan(from), plan(to))
	if way := to.Sub(from); plan(way).near(point{}, t.seam) && way.Y != 0 {
		share = clamp((p.Y-from.Y)/way.Y, 0, 1)
	}
	return t.shut.BarsJump(from.Lerp(to, share), to)
}

// retrace is cutByRay for a segment of a path that has come to a spot. Grounds that are not joined
// may share a corner, so the cell that a waypoint there snaps to need not be the path's. The
// segment goes on from the last one's cell or, if it is the first, from any at that corner.
func (s *Searcher) retrace(come, snapped graph.Spot, to graph.Vec, gates *graph.Blocked, first bool) bool {
	if s.cutByRay(come, to, gates) || snapped != come && s.cutByRay(snapped, to, gates) {
		return true
	}
	if !first {
		return false
	}
	t := s.terrain
	room := graph.Vec{X: t.seam, Y: t.seam, Z: t.seam}
	for _, c := range t.level.AppendCellsIn(nil, graph.Box{Min: come.Pos.Sub(room), Max: come.Pos.Add(room)}) {
		atCorner := slices.ContainsFunc(t.level.Edges(c), func(e graph.Edge) bool { return plan(e.A).near(plan(come.Pos), 2*t.inset) })
		if atCorner && s.cutByRay(graph.Spot{Pos: come.Pos, Cell: c}, to, gates) {
			return true
		}
	}
	return false
}

// cutByRay sets s.pieces to those of a straight walk over the level's cells, blocked or not.
// It reports whether the walk gets there without touching any of the gates.
func (s *Searcher) cutByRay(from graph.Spot, to graph.Vec, gates *graph.Blocked) bool {
	t, l := s.terrain, s.terrain.level
	if from.Cell == graph.NoCell {
		return false
	}
	var cast graph.Raycast
	cast.Start(l, from, to, nil)
	s.pieces = s.pieces[:0]
	for more := true; more; more = cast.Next() {
		s.pieces = append(s.pieces, piece{cast.Cell(), l.CellArea(cast.Cell()), cast.Distance() / from.Pos.DistXZ(to)})
	}
	s.pieces[len(s.pieces)-1].end = 1
	if end, clear := cast.End(); !clear || end.Pos.Dist(to) > l.Climb()+t.seam {
		return false
	}
	enter := from.Pos
	for _, p := range s.pieces {
		leave := from.Pos.Lerp(to, p.end)
		if gates.BarsWalk(p.cell, enter, leave) && !t.skirts(p.cell, enter, leave, 2*t.inset) {
			return false
		}
		enter = leave
	}
	return true
}

// trespasses reports whether s.pieces, of the segment from a to b, enter an excluded area. A path
// may start in one, and is wading until it first comes to open ground.
func (s *Searcher) trespasses(a, b graph.Vec, wading *bool) bool {
	t, from := s.terrain, 0.0
	for _, p := range s.pieces {
		closed := !t.open(p.cell)
		if closed && !*wading && t.excluded(p.cell) && !t.skirts(p.cell, a.Lerp(b, from), a.Lerp(b, p.end), t.seam) {
			return true
		}
		// A piece of no length says only which side of an edge a waypoint was snapped to.
		if !closed && (p.end-from)*a.DistXZ(b) > t.seam {
			*wading = false
		}
		from = p.end
	}
	return false
}

// skirts reports whether a segment in a closed cell stays within a margin of the open ground round
// it. Paths run along the outlines of such cells and turn at their corners, and so may touch a gate
// that ends just where a cell does.
func (t *Terrain) skirts(c graph.CellID, a, b graph.Vec, margin float64) bool {
	if plan(a).near(plan(b), margin) {
		return true
	}
	edges := t.level.Edges(c)
	bordering := func(p point) bool {
		for i, e := range edges {
			if e.Across != graph.NoCell && t.open(e.Across) && p.near(p.onto(plan(e.A), plan(edgeEnd(edges, i))), margin) {
				return true
			}
		}
		return false
	}
	return bordering(plan(a)) && bordering(plan(b)) && bordering(plan(a).lerp(plan(b), 0.5))
}
