package route

import "github.com/kehai-mesh/kehai/pkg/graph"

// Reprice returns what a path that was found earlier costs now, and appends the cost of each of
// its segments to costs. links must ascend by segment. If a segment meets a shut gate or leaves
// the mesh, the path is Partial and ends before it. It is valid until the Searcher's next call.
func (s *Searcher) Reprice(costs []float64, t *Terrain, field Field, points []graph.Spot, links []Crossing) (*Path, []float64) {
	s.terrain, s.query = t, Query{From: points[0]}
	s.reader.begin(t.network, field, nil)
	defer s.rest()
	s.begin(0)
	for i, to := range points[1:] {
		before, count := s.path.Cost, len(s.path.Points)
		if len(links) > 0 && links[0].Segment == i {
			link := links[0].Arc
			if links = links[1:]; t.barred(link.From.Pos, link.To.Pos, t.gates) {
				break
			}
			s.jump(&link, clamp(points[i].Pos.Dist(link.To.Pos)/link.From.Pos.Dist(link.To.Pos), 0, 1))
		} else if s.cutByRay(points[i], to.Pos, t.gates) {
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

// cutByRay sets s.pieces to those of a straight walk over the level's cells, blocked or not.
// It reports whether the walk gets there without touching any of the boxes.
func (s *Searcher) cutByRay(from graph.Spot, to graph.Vec, boxes []graph.Box) bool {
	t, l := s.terrain, s.terrain.level
	if from.Cell == graph.NoCell {
		return false
	}
	crossed, end, ok := l.AppendRay(s.crossed[:0], from, to, nil)
	s.crossed, s.pieces = crossed, s.pieces[:0]
	if !ok || len(crossed) == 0 || end.Pos.Dist(to) > l.Climb()+t.seam {
		return false
	}
	enter := from.Pos
	for _, c := range crossed {
		s.pieces = append(s.pieces, piece{c.Cell, l.CellArea(c.Cell), c.T})
		leave := from.Pos.Lerp(to, c.T)
		if t.faceOf[c.Cell] == none {
			enter.Y, leave.Y = l.Height(c.Cell, enter.X, enter.Z), l.Height(c.Cell, leave.X, leave.Z)
			// A path may graze a gate that ends just where a cell does.
			if enter.DistXZ(leave) > t.inset && t.barred(enter.Lerp(leave, 1e-3), leave.Lerp(enter, 1e-3), shrunk(boxes, t.inset)) {
				return false
			}
		}
		enter = leave
	}
	return true
}

// shrunk returns boxes with a margin taken off their sides, where they are thick enough.
func shrunk(boxes []graph.Box, margin float64) []graph.Box {
	out := make([]graph.Box, len(boxes))
	for i, b := range boxes {
		x, z := min(margin, (b.Max.X-b.Min.X)/2), min(margin, (b.Max.Z-b.Min.Z)/2)
		out[i] = graph.Box{Min: b.Min.Add(graph.Vec{X: x, Z: z}), Max: b.Max.Sub(graph.Vec{X: x, Z: z})}
	}
	return out
}
