package graph

import "github.com/kehai-mesh/kehai/internal/base/prefetch"

// maxPrefetched is the most points that one call of Prefetch looks at, of each sort.
const maxPrefetched = 128

// Prefetch asks the processor for the memory that snapping some points will read, and that rays
// passing some others will. It changes no answer. On a large level each of those waits for memory
// several times in a row, and here the waits of all the points overlap.
func (l *Level) Prefetch(snapped, passed []Vec) {
	var room [2 * maxPrefetched]CellID
	cells := room[:0]
	look := func(points []Vec) {
		last := NoCell
		for _, p := range points[:min(len(points), maxPrefetched)] {
			if c := l.locator.starts.near(p); c != NoCell && c != last {
				cells, last = append(cells, c), c
			}
		}
	}
	for _, points := range [...][]Vec{snapped, passed} {
		for _, p := range points[:min(len(points), maxPrefetched)] {
			if slot := l.locator.starts.slot(p); slot != nil {
				prefetch.Line(slot)
			}
		}
	}
	look(snapped)
	stoodOn := len(cells)
	look(passed)
	for i, c := range cells {
		if prefetch.Line(&l.cellStart[c]); i < stoodOn {
			prefetch.Line(&l.cellPoly[c])
			prefetch.Slice(l.locator.packed[max(c, 1)-1 : min(int(c)+2, len(l.locator.packed))])
		}
	}
	for i, c := range cells {
		if prefetch.Slice(l.edges[l.cellStart[c]:l.cellStart[c+1]]); i < stoodOn {
			prefetch.Line(&l.surfaces[l.cellPoly[c]])
		}
	}
}

// PrefetchCell asks the processor for the memory that a short ray from a cell will read. It changes no answer.
func (l *Level) PrefetchCell(c CellID) {
	prefetch.Slice(l.Edges(c))
	prefetch.Line(l.surface(c))
}

// SetHeights puts each spot on its cell's ground, as [Level.Height] has it. The waits for memory overlap.
func (l *Level) SetHeights(spots []Spot) {
	for i := range spots {
		if c := spots[i].Cell; int(c) < len(l.cellPoly) {
			prefetch.Line(&l.cellPoly[c])
		}
	}
	for i := range spots {
		prefetch.Line(l.surface(spots[i].Cell))
	}
	for i := range spots {
		s := &spots[i]
		s.Pos.Y = l.Height(s.Cell, s.Pos.X, s.Pos.Z)
	}
}
