package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A startGrid gives a cell from which to walk to a point. It has about two squares a cell.
type startGrid struct {
	origin        Vec
	perUnit       float64
	columns, rows int
	cells         []CellID
}

func newStartGrid(l *Level) startGrid {
	size := l.Bounds().Max.Sub(l.Bounds().Min)
	squares := float64(2 * l.NumCells())
	side := max(math.Sqrt(size.X*size.Z/squares), size.X/squares, size.Z/squares, weldTolerance*l.metre)
	g := startGrid{origin: l.Bounds().Min, perUnit: 1 / side}
	g.columns, g.rows = g.square(l.Bounds().Max)
	g.columns, g.rows = g.columns+1, g.rows+1
	g.cells = slices.Repeat([]CellID{NoCell}, g.columns*g.rows)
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
	if slot := g.slot(p); slot != nil {
		return *slot
	}
	return NoCell
}

func (g *startGrid) slot(p Vec) *CellID {
	x, z := g.square(p)
	if x < 0 || x >= g.columns || z < 0 || z >= g.rows {
		return nil
	}
	return &g.cells[z*g.columns+x]
}

// Contains reports whether a point is in a cell or on its outline, in plan.
func (l *Level) Contains(c CellID, p Vec) bool { return contains(l.Edges(c), p) }

// contains reports whether p is inside or on an outline, in plan.
func contains(edges []Edge, p Vec) bool {
	for i, before := 0, len(edges)-1; i < len(edges); i, before = i+1, i {
		if geom.Turn(edges[before].A, edges[i].A, p) < 0 {
			return false
		}
	}
	return true
}
