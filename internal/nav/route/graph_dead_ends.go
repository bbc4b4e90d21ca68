package route

import "github.com/kehai-mesh/kehai/internal/base/paged"

// Much of a navmesh is dead ends: trees of faces that hang off the rest by one portal. No way
// leads through one, so a search enters only those that lead to its start or its goal.
//
// Where a whole island is such a tree, which of its faces is the root depends on history.
type deadEnds struct {
	exits paged.Array[int32] // by face; one more than exit
	dead  paged.Array[bool]  // by vertex: it is in a dead end or at its mouth
}

// exit returns the neighbour that leads out of a face in a dead end, and none for any other face or for none.
func (d *deadEnds) exit(f int32) int32 {
	if f == none {
		return none
	}
	return *d.exits.At(uint32(f)) - 1
}

func (d *deadEnds) inDeadEnd(v int32) bool { return *d.dead.At(uint32(v)) }

// findDeadEnds puts back the rebuilt faces and all that they hang from, and then peels off faces with
// one neighbour until there are none.
func (b *graphBuilder) findDeadEnds() {
	exits, dead := newDraft(&b.exits), newDraft(&b.dead)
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
		for _, v := range b.verticesOf(f) {
			faces := b.vertex(v).faces
			*dead.write(v) = b.exit(faces[0]) != none || b.exit(faces[1]) != none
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
