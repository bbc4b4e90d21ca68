package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// newLocator packs every cell. It needs the level's cell tree.
func newLocator(l *Level) locator {
	boxes := l.cellTree.Leaves()
	widest := l.metre / 100
	for i := range boxes {
		widest = max(widest, boxes[i].Max.X-boxes[i].Min.X, boxes[i].Max.Z-boxes[i].Min.Z)
	}
	overlap := l.overlapDepth()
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
	for c := range CellID(len(boxes)) {
		s := &k.packed[c]
		*s = k.measure(l, c)
		if outline := k.packOutline(s, l.Edges(c)); outline != nil {
			s.edges[0].node = NodeID(len(k.overflow))
			k.overflow = append(k.overflow, outline...)
		}
	}
	return k
}

// overlapDepth is how far cells may overlap in plan and still count as side by side.
func (l *Level) overlapDepth() float64 { return float64(weldTolerance * l.metre) }

// measure returns a packed cell that lacks its outline.
func (k *locator) measure(l *Level, c CellID) (s packedCell) {
	b := l.CellBounds(c)
	centre := b.Centre()
	s.x, s.y, s.z = float32(centre.X), float32(centre.Y), float32(centre.Z)
	if b.Min.Y == b.Max.Y && math.Abs(float64(s.y)-b.Min.Y) < k.heightError/2 {
		s.flags = isFlat
		if l.bounds.Min.Y == l.bounds.Max.Y || l.flatAround(b, k.flatRadius+l.overlapDepth()) {
			s.flags |= isFlatAround
		}
	}
	s.clearance = uint16(min(l.clearance(c, l.overlapDepth())/k.clearanceUnit, math.MaxUint16))
	return s
}

// pack packs the cells that an edit has changed. A solid adds no ground, so what is known of a
// source's surroundings holds for its pieces. Near a patch it is measured again.
func (e *editor) pack() {
	k := &e.locator
	near := k.flatRadius + 2*e.overlapDepth()
	for _, p := range e.changedPatches {
		e.eachCell(p.box.Grown(near, math.Inf(1)), func(c CellID) bool {
			if was, is := e.packedCell(c), k.measure(e.Level, c); was.flags != is.flags || was.clearance != is.clearance {
				e.own(c)
			}
			return true
		})
	}
	for c, owned := range e.owned {
		if !owned {
			continue
		}
		v := e.cells.at(uint32(c))
		switch {
		case v.closed != 0:
			v.packed = packedCell{}
			continue
		case e.patchIn(v.bounds(e.Level).Grown(near, math.Inf(1))):
			v.packed = k.measure(e.Level, c)
		case int(c) < len(k.packed) && slices.Equal(v.edges, e.base.Edges(c)):
			v.packed, v.more = k.packed[c], &cellExtras{e.base.packedOutline(c), v.more.arcs, v.more.keyed}
			continue
		default:
			v.packed = k.packed[v.cell]
			v.packed.count = 0
		}
		if outline := k.packOutline(&v.packed, v.edges); outline != nil {
			v.more = &cellExtras{outline, v.more.arcs, v.more.keyed}
		}
	}
}

// packOutline gives a packed cell its outline, unless that has too many edges or is too far from its
// origin. It returns the outline if that is packed but does not fit in the cell.
func (k *locator) packOutline(s *packedCell, edges []Edge) []packedEdge {
	if len(edges) > math.MaxUint8 {
		return nil
	}
	outline := s.edges[:0]
	for _, e := range edges {
		x := math.Round((e.A.X - float64(s.x)) * k.perUnit)
		z := math.Round((e.A.Z - float64(s.z)) * k.perUnit)
		if max(math.Abs(x), math.Abs(z)) > maxCorner {
			return nil
		}
		outline = append(outline, packedEdge{int16(x), int16(z), e.Node})
	}
	if s.count = uint8(len(outline)); len(outline) <= len(s.edges) {
		return nil
	}
	return outline
}

// maxNeighbours bounds the cells looked at while packing one. Past it the full search decides.
const maxNeighbours = 512

// flatAround reports whether all ground within side of a flat box, in plan, is at its height.
func (l *Level) flatAround(b Box, side float64) bool {
	seen := 0
	return l.eachCell(b.Grown(side, math.Inf(1)), func(c CellID) bool {
		other := l.CellBounds(c)
		seen++
		return other.Min.Y == b.Min.Y && other.Max.Y == b.Min.Y && seen <= maxNeighbours
	})
}

// clearance returns the least difference in height between c and the cells that reach further than
// overlap into it in plan.
func (l *Level) clearance(c CellID, overlap float64) float64 {
	b := l.CellBounds(c)
	clearance, seen := math.Inf(1), 0
	l.eachCell(b.Grown(-overlap, math.Inf(1)), func(other CellID) bool {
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
