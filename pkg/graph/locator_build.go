package graph

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// newLocator packs every cell. It needs the level's cell tree.
func newLocator(l *Level) locator {
	boxes := l.cellTree.Leaves()
	widest := l.metre / 100
	for i := range boxes {
		widest = max(widest, boxes[i].Max.X-boxes[i].Min.X, boxes[i].Max.Z-boxes[i].Min.Z)
	}
	// Cells that overlap in plan by no more than this count as side by side.
	overlap := float64(weldTolerance * l.metre)
	k := locator{
		packed:        make([]packedCell, len(boxes)),
		perUnit:       cellQuanta / widest,
		heightError:   weldTolerance * l.metre / 4,
		clearanceUnit: l.metre / 100,
		flatRadius:    l.DefaultReach().Side,
		starts:        newStartGrid(l),
	}
	// Rounding moves the point and the outline by less than 3 quanta between them, and the margin by 2.
	k.margin = int16(min(6+float64(1.5*overlap*k.perUnit), maxQuanta))
	flatLevel := l.Bounds().Min.Y == l.Bounds().Max.Y
	for c := range CellID(len(boxes)) {
		s, b := &k.packed[c], boxes[c]
		centre := b.Centre()
		s.x, s.y, s.z = float32(centre.X), float32(centre.Y), float32(centre.Z)
		if b.Min.Y == b.Max.Y && math.Abs(float64(s.y)-b.Min.Y) < k.heightError/2 {
			s.flags = isFlat
			if flatLevel || l.flatAround(b, k.flatRadius+overlap) {
				s.flags |= isFlatAround
			}
		}
		s.clearance = uint16(min(l.clearance(c, overlap)/k.clearanceUnit, math.MaxUint16))
		k.packOutline(s, l.Edges(c))
	}
	return k
}

// packOutline gives a packed cell its outline, unless that has too many edges or is too far from its origin.
func (k *locator) packOutline(s *packedCell, edges []Edge) {
	if len(edges) > math.MaxUint8 {
		return
	}
	outline := s.edges[:0]
	for _, e := range edges {
		x := math.Round((e.A.X - float64(s.x)) * k.perUnit)
		z := math.Round((e.A.Z - float64(s.z)) * k.perUnit)
		if max(math.Abs(x), math.Abs(z)) > maxCorner {
			return
		}
		outline = append(outline, packedEdge{int16(x), int16(z), e.Node})
	}
	s.count = uint8(len(outline))
	if len(outline) > len(s.edges) {
		s.edges[0].node = NodeID(len(k.overflow))
		k.overflow = append(k.overflow, outline...)
	}
}

// maxNeighbours bounds the cells looked at while packing one. Past it the full search decides.
const maxNeighbours = 512

// flatAround reports whether all ground within side of a flat box, in plan, is at its height.
func (l *Level) flatAround(b Box, side float64) bool {
	seen := 0
	return l.cellTree.Overlapping(b.Grown(side, math.Inf(1)), func(c int) bool {
		other := &l.cellTree.Leaves()[c]
		seen++
		return other.Min.Y == b.Min.Y && other.Max.Y == b.Min.Y && seen <= maxNeighbours
	})
}

// clearance returns the least difference in height between c and the cells that reach further than
// overlap into it in plan.
func (l *Level) clearance(c CellID, overlap float64) float64 {
	b := l.CellBounds(c)
	clearance, seen := math.Inf(1), 0
	l.cellTree.Overlapping(b.Grown(-overlap, math.Inf(1)), func(i int) bool {
		other := CellID(i)
		if seen++; seen > maxNeighbours {
			clearance = 0
		} else if other != c && l.cellsOverlap(c, other, overlap) {
			o := l.CellBounds(other)
			clearance = min(clearance, max(0, o.Min.Y-b.Max.Y, b.Min.Y-o.Max.Y))
		}
		return clearance > 0
	})
	return clearance
}

// cellsOverlap reports whether two cells reach further than depth into each other in plan.
func (l *Level) cellsOverlap(c, d CellID, depth float64) bool {
	var room [2][8]Vec
	return geom.OverlapXZ(l.appendCorners(room[0][:0], c), l.appendCorners(room[1][:0], d), depth)
}
