package graph

import (
	"github.com/kehai-mesh/kehai/internal/geom"
)

// number fills in the level's cells and edges from joined pieces, and numbers cells and nodes
// along a Hilbert curve.
func (l *Level) number(pieces []piece, sides []side) {
	centres := make([]Vec, len(pieces))
	firstSide := make([]int, len(pieces)+1)
	for i, p := range pieces {
		b := geom.BoxOf(p.corners...)
		centres[i] = b.Min.Lerp(b.Max, 0.5)
		firstSide[i+1] = firstSide[i] + len(p.corners)
	}

	var mids []Vec                        // by provisional node number
	seamNode := make(map[int32]NodeID)    // of the seams that have been met on one side only
	l.edges = make([]Edge, 0, len(sides)) // or a few more
	l.cellStart = []uint32{0}
	for _, id := range geom.HilbertOrder(centres) {
		polygon := pieces[id].polygon
		for i := firstSide[id]; i < firstSide[id+1]; i++ {
			s := &sides[i]
			s.stretches(joinTolerance*l.metre, func(m seam) {
				node, met := seamNode[m.id]
				if met {
					delete(seamNode, m.id)
				} else {
					node = NodeID(len(mids))
					mids = append(mids, s.at((m.from+m.to)/2))
					if m.id != wall {
						seamNode[m.id] = node
					}
				}
				a := s.at(m.from)
				a.Y = l.polygonHeight(polygon, a.X, a.Z)
				l.edges = append(l.edges, Edge{A: a, Node: node})
			})
		}
		l.cellPoly = append(l.cellPoly, polygon)
		l.cellStart = append(l.cellStart, uint32(len(l.edges)))
	}

	rank := make([]NodeID, len(mids))
	for i, node := range geom.HilbertOrder(mids) {
		rank[node] = NodeID(i)
	}
	for i := range l.edges {
		l.edges[i].Node = rank[l.edges[i].Node]
	}
	l.nodePos = make([]Vec, len(mids))
}

// wall is the id of a stretch that is joined to nothing.
const wall = -1

// stretches visits the seams of a side and the walls between them, from end to end.
// A seam is extended over a wall that would be shorter than shortest.
func (s *side) stretches(shortest float64, visit func(seam)) {
	gap := shortest / s.length()
	at := 0.0
	for i, m := range s.seams {
		if m.from-at > gap {
			visit(seam{at, m.from, wall})
			at = m.from
		}
		if i == len(s.seams)-1 && 1-m.to <= gap {
			m.to = 1
		}
		visit(seam{at, m.to, m.id})
		at = m.to
	}
	if at < 1 {
		visit(seam{at, 1, wall})
	}
}
