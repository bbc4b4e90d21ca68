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
		sum += outline[0].across + outline[n/3].across + outline[2*n/3].across + outline[n-1].across + int32(t.tables[fc.table])
	}
	s.fetched += sum
}

// fetchCells reads the outlines of the pieces' cells, and the field at their nodes.
func (s *Searcher) fetchCells(pieces []piece) {
	l, sum := s.terrain.level, int32(0)
	for i := range pieces {
		edges := l.Edges(pieces[i].cell)
		sum += int32(edges[0].Node + edges[len(edges)/2].Node + edges[len(edges)-1].Node)
	}
	for i := range pieces {
		sum += int32(s.reader.avoid[l.Edges(pieces[i].cell)[0].Node])
	}
	s.fetched += sum
}

// fetchSlopes reads the slopes of the samples' cells, or the outlines that they will be fitted to.
func (s *Searcher) fetchSlopes(samples []sample) {
	if s.reader.slopes == nil {
		var sum int32
		for i := range samples {
			edges := s.terrain.level.Edges(samples[i].cell)
			sum += int32(edges[0].Node + edges[len(edges)-1].Node)
		}
		s.fetched += sum
		return
	}
	var sum float32
	for i := range samples {
		sum += s.reader.slopes[samples[i].cell].value
	}
	s.fetched += int32(sum)
}

// fetchHeights reads the ground under the band's bends.
func (s *Searcher) fetchHeights() {
	t, sum := s.terrain, int32(0)
	for i := range s.bends {
		sum += int32(t.level.CellArea(t.tables[t.faces[s.bends[i].face].table]))
	}
	s.fetched += sum
}
