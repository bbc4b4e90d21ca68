package route

// Much of a navmesh is dead ends: trees of faces that hang off the rest by one portal. No way
// leads through one, so a search enters only those that lead to its start or its goal.
//
// Where a whole island is such a tree, which of its faces is the root depends on history.

// exit returns the neighbour that leads out of a face in a dead end, and none for any other face or for none.
func (g *portalGraph) exit(f int32) int32 {
	if f == none {
		return none
	}
	return *g.exits.At(uint32(f)) - 1
}

// inDeadEnd reports whether a vertex of two faces is in a dead end or at its mouth.
func (g *portalGraph) inDeadEnd(faces [2]int32) bool {
	return g.exit(faces[0]) != none || g.exit(faces[1]) != none
}

// findDeadEnds puts back the rebuilt faces and all that they hang from, and then peels off faces with
// one neighbour until there are none. Faces that have come or gone are then rebuilt too, as are their
// neighbours, for an arc says whether it leads into a dead end.
func (b *graphBuilder) findDeadEnds() {
	exits := newDraft(&b.exits)
	var moved idSet
	for _, f := range b.rebuilt.list {
		for f != none && b.exists(f) && moved.add(f) {
			exit := exits.write(f)
			f, *exit = *exit-1, 0
		}
	}
	for _, f := range moved.list {
		for out := b.onlyWayOut(f); out != none; out = b.onlyWayOut(f) {
			moved.add(f)
			*exits.write(f), f = out+1, out
		}
	}
	for _, f := range moved.list {
		if b.had(f) && (b.old.exit(f) == none) != (b.exit(f) == none) {
			b.rebuilt.add(f)
			b.addNeighbours(&b.rebuilt, f)
		}
	}
}

// onlyWayOut returns the one neighbour of a face that has not been peeled off, if the face now can be.
func (g *portalGraph) onlyWayOut(f int32) int32 {
	if g.exit(f) != none || len(g.detail(f).links) > 0 {
		return none
	}
	out := int32(none)
	for _, s := range g.outline(f) {
		switch {
		case s.across == none:
		case g.face(s.across).area != g.face(f).area:
			return none // along a border between areas, a step aside can pay
		case g.exit(s.across) != none:
		case out != none && out != s.across:
			return none
		default:
			out = s.across
		}
	}
	return out
}
