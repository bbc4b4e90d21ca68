package route

// A far path touches a few thousand scattered cache lines, and waiting for them one by one would
// take longer than all its arithmetic. The loops here read what is about to be needed, with no
// read depending on the one before, so that the processor waits for many at once. They leave
// their sums in a field called prefetched only so that the compiler keeps the reads.

// prefetch reads the vertices, faces and outlines along the path over the graph.
func (f *finder) prefetch() {
	t, sum := f.terrain, int32(0)
	for _, next := range f.path.Steps {
		sum += t.vertex(next.To).probe + t.face(max(next.Element, 0)).low.x
	}
	for _, next := range f.path.Steps {
		if next.Element != none {
			fc := t.face(next.Element)
			outline, n := fc.sides, len(fc.sides)
			sum += outline[0].across + outline[n/3].across + outline[2*n/3].across + outline[n-1].across + int32(fc.table[0])
		}
	}
	f.prefetched += sum
}

// prefetchPlanes reads the planes that sliding is about to sample, or the outlines that they will be fitted to.
func (s *slider) prefetchPlanes(m *costModel) {
	sum := int32(0)
	for i := range s.points {
		candidates := &s.points[i].candidates
		if planes := m.planes; planes != nil {
			sum += planes.At(uint32(candidates[0].halfway.cell)).lowRate + planes.At(uint32(candidates[1].here.cell)).lowRate + planes.At(uint32(candidates[2].here.cell)).lowRate
			continue
		}
		for k := range candidates {
			here, halfway := m.terrain.level.Edges(candidates[k].here.cell), m.terrain.level.Edges(candidates[k].halfway.cell)
			sum += int32(here[0].Node + here[len(here)-1].Node + halfway[0].Node + halfway[len(halfway)-1].Node)
		}
	}
	s.prefetched += sum
}

// prefetchCells reads the outlines of the cells in which the polyline's integrals will interpolate the
// field, and the field at their nodes.
func (s *pricer) prefetchCells(line *Polyline) {
	l, firsts, sum := s.terrain.level, s.firsts, int32(0)
	cells := s.cells[:0]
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
		edges := l.Edges(c)
		sum += int32(edges[0].Node + edges[len(edges)/2].Node + edges[len(edges)-1].Node)
	}
	for _, c := range cells {
		sum += int32(*s.avoid.At(uint32(l.Edges(c)[0].Node)))
	}
	s.cells, s.prefetched = cells, s.prefetched+sum
}

// prefetchHeights reads the ground under the polyline's waypoints.
func (s *pricer) prefetchHeights(line *Polyline) {
	t, sum := s.terrain, int32(0)
	for i := range line.waypoints {
		sum += int32(t.level.CellArea(t.face(line.waypoints[i].face).table[0]))
	}
	s.prefetched += sum
}
