package route

import "github.com/kehai-mesh/kehai/internal/base/prefetch"

// A far path touches a few thousand scattered cache lines, and waiting for them one by one would
// take longer than all its arithmetic. The loops here ask for what is about to be needed, with no
// address depending on the one before, so that the processor waits for many at once.

// prefetchEnds asks for the keys, tables and vertices of the faces that a search starts and ends in.
func (t *Terrain) prefetchEnds(from, to int32) {
	for _, f := range [2]int32{from, to} {
		prefetch.Line(t.detail(f))
		prefetch.Slice(t.face(f).table)
		prefetch.Slice(t.outline(f))
	}
	for _, vertices := range [2][]int32{t.verticesOf(from), t.verticesOf(to)} {
		for _, v := range vertices {
			prefetch.Line(t.vertex(v))
		}
	}
}

// prefetch asks for the vertices, faces and outlines along the path over the graph.
func (f *finder) prefetch() {
	t := f.terrain
	for _, next := range f.path.Steps {
		prefetch.Line(t.face(max(next.Element, 0)))
	}
	for _, next := range f.path.Steps {
		fc := t.face(max(next.Element, 0))
		prefetch.Slice(fc.sides)
		if prefetch.Line(t.vertex(next.To)); f.avoid != nil {
			prefetch.Slice(fc.table)
		}
	}
}

// prefetchNeighbours asks for the vertices that expanding a label may discover.
func (s *astar) prefetchNeighbours(label int32) {
	t := s.terrain
	for a := t.vertex(s.labels[label].vertex).arcs; len(a) > 0; a = a.rest() {
		if !a.intoDeadEnd() && s.labelOf[a.to()] < s.first {
			prefetch.Line(t.vertex(a.to()))
		}
	}
}

// prefetchPlanes asks for the planes that sliding is about to sample, or the outlines that they will be fitted to.
func (s *slider) prefetchPlanes(m *costModel) {
	for i := range s.points {
		candidates := &s.points[i].candidates
		if planes := m.planes; planes != nil {
			prefetch.Line(planes.At(uint32(candidates[0].halfway.cell)))
			prefetch.Line(planes.At(uint32(candidates[1].here.cell)))
			prefetch.Line(planes.At(uint32(candidates[2].here.cell)))
			continue
		}
		for k := range candidates {
			prefetch.Slice(m.terrain.level.Edges(candidates[k].here.cell))
			prefetch.Slice(m.terrain.level.Edges(candidates[k].halfway.cell))
		}
	}
}

// prefetchCells asks for the outlines of the cells in which the polyline's integrals will interpolate the
// field, and the field at their nodes.
func (s *pricer) prefetchCells(line *Polyline) {
	l, firsts, cells := s.terrain.level, s.firsts, s.cells[:0]
	for i := 0; i < len(s.pieces) && s.planes != nil; i++ {
		prefetch.Line(s.planes.At(uint32(s.pieces[i].cell)))
	}
	for i := range len(firsts) - 1 {
		begin := 0.0
		for _, p := range s.pieces[firsts[i]:firsts[i+1]] {
			length := (p.end - begin) * line.waypoints[i].length
			if begin = p.end; s.planes == nil || s.needsInterpolation(s.planes.At(uint32(p.cell)), length) {
				cells = append(cells, p.cell)
			}
		}
	}
	for _, c := range cells {
		prefetch.Slice(l.Edges(c))
	}
	for _, c := range cells {
		prefetch.Line(s.avoid.At(uint32(l.Edges(c)[0].Node)))
	}
	s.cells = cells
}

// prefetchHeights reads the ground under the polyline's waypoints. It keeps a sum only so that the compiler keeps the reads.
func (s *pricer) prefetchHeights(line *Polyline) {
	t, sum := s.terrain, int32(0)
	for i := range line.waypoints {
		sum += int32(t.level.CellArea(t.face(line.waypoints[i].face).table[0]))
	}
	s.prefetched += sum
}
