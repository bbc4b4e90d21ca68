package route

// A far path touches a few thousand scattered cache lines, and waiting for them one by one would
// take longer than all its arithmetic. The loops here read what is about to be needed, with no
// read depending on the one before, so that the processor waits for many at once. They leave
// their sums in Searcher.fetched only so that the compiler keeps the reads.

// fetchCoarse reads the vertices, faces and outlines along the coarse way.
func (s *Searcher) fetchCoarse() {
	t, sum := s.terrain, int32(0)
	for _, next := range s.steps {
		sum += t.vertices[next.to].portals[0] + t.faces[max(t.owner[next.arc], 0)].first
	}
	for _, next := range s.steps {
		fc := &t.faces[max(t.owner[next.arc], 0)]
		outline := t.sides[fc.first:fc.end]
		n := len(outline)
		sum += outline[0].across + outline[n/3].across + outline[2*n/3].across + outline[n-1].across + int32(t.tables[fc.table()])
	}
	s.fetched += sum
}

// fetchCells reads the outlines of the cells in which the band's integrals will interpolate the
// field, and the field at their nodes. Leg i has the pieces from firsts[i] up to firsts[i+1].
func (s *Searcher) fetchCells(firsts []int32) {
	l, sum := s.terrain.level, int32(0)
	cells := s.cells[:0]
	for i := range len(firsts) - 1 {
		begin := 0.0
		for _, p := range s.pieces[firsts[i]:firsts[i+1]] {
			length := (p.end - begin) * s.bends[i].length
			if begin = p.end; s.reader.slopes == nil || s.needsWeights(&s.reader.slopes[p.cell], length) {
				cells = append(cells, p.cell)
			}
		}
	}
	for _, c := range cells {
		edges := l.Edges(c)
		sum += int32(edges[0].Node + edges[len(edges)/2].Node + edges[len(edges)-1].Node)
	}
	for _, c := range cells {
		sum += int32(s.reader.avoid[l.Edges(c)[0].Node])
	}
	s.cells, s.fetched = cells, s.fetched+sum
}

// fetchSlopes reads the slopes that sliding is about to sample, or the outlines that they will be fitted to.
func (s *Searcher) fetchSlopes() {
	sum := int32(0)
	for i := range s.rungs {
		trials := &s.rungs[i].trials
		if slopes := s.reader.slopes; slopes != nil {
			sum += slopes[trials[0].halfway.cell].cheapest + slopes[trials[1].here.cell].cheapest + slopes[trials[2].here.cell].cheapest
			continue
		}
		for k := range trials {
			here, halfway := s.terrain.level.Edges(trials[k].here.cell), s.terrain.level.Edges(trials[k].halfway.cell)
			sum += int32(here[0].Node + here[len(here)-1].Node + halfway[0].Node + halfway[len(halfway)-1].Node)
		}
	}
	s.fetched += sum
}

// fetchHeights reads the ground under the band's bends.
func (s *Searcher) fetchHeights() {
	t, sum := s.terrain, int32(0)
	for i := range s.bends {
		sum += int32(t.level.CellArea(t.tables[t.faces[s.bends[i].face].table()]))
	}
	s.fetched += sum
}
