package graph

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// newLocator sketches every cell. It needs the level's cell tree.
func newLocator(l *Level) locator {
	boxes := l.cellTree.Leaves()
	widest := l.metre / 100
	for i := range boxes {
		widest = max(widest, boxes[i].Max.X-boxes[i].Min.X, boxes[i].Max.Z-boxes[i].Min.Z)
	}
	// Cells that overlap in plan by no more than this count as side by side.
	overlap := float64(weldTolerance * l.metre)
	k := locator{
		sketches: make([]sketch, len(boxes)),
		perUnit:  cellQuanta / widest,
		slop:     weldTolerance * l.metre / 4,
		gapUnit:  l.metre / 100,
		evenSide: l.DefaultReach().Side,
		starts:   newStartGrid(l),
	}
	// Rounding moves the point and the outline by less than 3 quanta between them, and the margin by 2.
	k.margin = int16(min(6+float64(1.5*overlap*k.perUnit), maxQuanta))
	flatLevel := l.bounds.Min.Y == l.bounds.Max.Y
	for c := range CellID(len(boxes)) {
		s, b := &k.sketches[c], boxes[c]
		centre := b.Centre()
		s.x, s.y, s.z = float32(centre.X), float32(centre.Y), float32(centre.Z)
		if b.Min.Y == b.Max.Y && math.Abs(float64(s.y)-b.Min.Y) < k.slop/2 {
			s.flags = isFlat
			if flatLevel || l.isEvenAround(b, k.evenSide+overlap) {
				s.flags |= isEven
			}
		}
		s.gap = uint16(min(l.gapAround(c, overlap)/k.gapUnit, math.MaxUint16))
		k.trace(s, l.Edges(c))
	}
	return k
}

// trace gives a sketch its outline, unless that has too many edges or is too far from its origin.
func (k *locator) trace(s *sketch, edges []Edge) {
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
		outline = append(outline, sketchEdge{int16(x), int16(z), e.Node})
	}
	s.count = uint8(len(outline))
	if len(outline) > len(s.edges) {
		s.edges[0].node = NodeID(len(k.overflow))
		k.overflow = append(k.overflow, outline...)
	}
}

// maxSurveyed bounds the cells looked at for one sketch. Past it the sketch claims nothing.
const maxSurveyed = 512

// isEvenAround reports whether all ground within side of a flat box, in plan, is at its height.
func (l *Level) isEvenAround(b Box, side float64) bool {
	even, seen := true, 0
	l.cellTree.Overlapping(b.Grown(side, math.Inf(1)), func(c int) bool {
		other := &l.cellTree.Leaves()[c]
		seen++
		even = other.Min.Y == b.Min.Y && other.Max.Y == b.Min.Y && seen <= maxSurveyed
		return even
	})
	return even
}

// gapAround returns the least difference in height between c and the cells that reach further than
// overlap into it in plan.
func (l *Level) gapAround(c CellID, overlap float64) float64 {
	b := l.CellBounds(c)
	gap, seen := math.Inf(1), 0
	l.cellTree.Overlapping(b.Grown(-overlap, math.Inf(1)), func(i int) bool {
		other := CellID(i)
		if seen++; seen > maxSurveyed {
			gap = 0
		} else if other != c && !separates(l.Edges(c), l.Edges(other), overlap) && !separates(l.Edges(other), l.Edges(c), overlap) {
			o := l.CellBounds(other)
			gap = min(gap, max(0, o.Min.Y-b.Max.Y, b.Min.Y-o.Max.Y))
		}
		return gap > 0
	})
	return gap
}

// separates reports whether outline a has an edge that no corner of b is more than depth inside of.
func separates(a, b []Edge, depth float64) bool {
nextEdge:
	for i := range a {
		from, to := a[i].A, edgeEnd(a, i)
		limit := depth * from.DistXZ(to)
		for j := range b {
			if geom.Turn(from, to, b[j].A) >= limit {
				continue nextEdge
			}
		}
		return true
	}
	return false
}

// A startGrid gives a cell from which to walk to a point. It has about two squares a cell.
type startGrid struct {
	origin        Vec
	perUnit       float64
	columns, rows int
	cells         []CellID
}

func newStartGrid(l *Level) startGrid {
	size := l.bounds.Max.Sub(l.bounds.Min)
	squares := float64(2 * l.NumCells())
	side := max(math.Sqrt(size.X*size.Z/squares), size.X/squares, size.Z/squares, weldTolerance*l.metre)
	g := startGrid{origin: l.bounds.Min, perUnit: 1 / side}
	g.columns, g.rows = g.square(l.bounds.Max)
	g.columns, g.rows = g.columns+1, g.rows+1
	g.cells = make([]CellID, g.columns*g.rows)
	for i := range g.cells {
		g.cells[i] = NoCell
	}
	for c := range CellID(l.NumCells()) {
		b := l.CellBounds(c)
		x0, z0 := g.square(b.Min)
		x1, z1 := g.square(b.Max)
		const widest = 16 // squares that one cell fills each way, which bounds the work
		for z := z0; z <= min(z1, z0+widest); z++ {
			for x := x0; x <= min(x1, x0+widest); x++ {
				centre := g.origin.Add(Vec{X: float64(x) + 0.5, Z: float64(z) + 0.5}.Scale(side))
				if slot := &g.cells[z*g.columns+x]; *slot == NoCell || contains(l.Edges(c), centre) {
					*slot = c
				}
			}
		}
	}
	return g
}

func (g *startGrid) square(p Vec) (x, z int) {
	return int((p.X - g.origin.X) * g.perUnit), int((p.Z - g.origin.Z) * g.perUnit)
}

// near returns a cell near p, or NoCell.
func (g *startGrid) near(p Vec) CellID {
	x, z := g.square(p)
	if x < 0 || x >= g.columns || z < 0 || z >= g.rows {
		return NoCell
	}
	return g.cells[z*g.columns+x]
}

// contains reports whether p is inside or on an outline, in plan.
func contains(edges []Edge, p Vec) bool {
	for i := range edges {
		if geom.Turn(edges[i].A, edgeEnd(edges, i), p) < 0 {
			return false
		}
	}
	return true
}
