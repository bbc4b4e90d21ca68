// Package wander spreads agents evenly over a navmesh and walks them across it,
// cheaply enough to share a machine with the cluster that they load. The same
// seed gives the same walk.
package wander

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Ground is the part of a level that walkers keep to. It never changes, so
// any number of goroutines can share it.
type Ground struct {
	level  *graph.Level
	cells  []graph.CellID
	upTo   []float64 // upTo[i] is the area of cells[:i+1]
	inside []bool    // by CellID; nil when the Ground is the whole level
}

// Everywhere returns all the open ground of a level.
func Everywhere(level *graph.Level) *Ground {
	g := &Ground{level: level}
	for c := range level.Cells() {
		g.add(c)
	}
	return g
}

// Around returns the cells that can be walked to from a spot through edges
// whose midpoints are all within radius of it.
func Around(level *graph.Level, centre graph.Spot, radius float64) *Ground {
	g := &Ground{level: level, inside: make([]bool, level.NumCells())}
	g.inside[centre.Cell] = true
	g.add(centre.Cell)
	for next := 0; next < len(g.cells); next++ {
		for _, e := range level.Edges(g.cells[next]) {
			if e.Across != graph.NoCell && !g.inside[e.Across] && level.NodePos(e.Node).Dist(centre.Pos) <= radius {
				g.inside[e.Across] = true
				g.add(e.Across)
			}
		}
	}
	return g
}

// Courtyard returns the most open of some places of that radius. It depends on
// the level alone, so that several load generators choose the same one.
func Courtyard(level *graph.Level, radius float64) *Ground {
	const tries = 32
	all, rng := Everywhere(level), rand.New(rand.NewPCG(0, 0))
	var best *Ground
	for range tries {
		if g := Around(level, all.Pick(rng), radius); best == nil || g.Area() > best.Area() {
			best = g
		}
	}
	return best
}

func (g *Ground) add(c graph.CellID) {
	g.cells, g.upTo = append(g.cells, c), append(g.upTo, g.Area()+graph.AreaOf(g.level.Edges(c)))
}

// Area returns the area in plan.
func (g *Ground) Area() float64 {
	if len(g.upTo) == 0 {
		return 0
	}
	return g.upTo[len(g.upTo)-1]
}

// Has reports whether a cell, which may be NoCell, is part of the Ground.
func (g *Ground) Has(c graph.CellID) bool {
	return c != graph.NoCell && (g.inside == nil || g.inside[c])
}

// Pick returns a random spot, every bit of area being as likely as any other.
func (g *Ground) Pick(rng *rand.Rand) graph.Spot {
	share := rng.Float64() * g.Area()
	at, _ := slices.BinarySearch(g.upTo, share)
	if at > 0 {
		share -= g.upTo[at-1]
	}
	cell := g.cells[at]
	p := graph.PointIn(g.level.Edges(cell), share, rng.Float64(), rng.Float64())
	p.Y = g.level.Height(cell, p.X, p.Z)
	return graph.Spot{Pos: p, Cell: cell}
}

// Near returns a random spot that is within radius of from and in the same
// component. Where those are scarce it looks closer and closer by, and in the
// end returns from itself.
func Near(level *graph.Level, from graph.Spot, radius float64, rng *rand.Rand) graph.Spot {
	const triesAtEachRadius, halvings = 4, 6
	for range halvings {
		reach := graph.Reach{Side: min(radius, level.DefaultReach().Side), Vertical: radius}
		for range triesAtEachRadius {
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			away := graph.Vec{X: cos, Z: sin}.Scale(radius * math.Sqrt(rng.Float64()))
			s, ok := level.Snap(from.Pos.Add(away), reach)
			if ok && level.Component(s.Cell) == level.Component(from.Cell) && s.Pos.Dist(from.Pos) <= radius {
				return s
			}
		}
		radius /= 2
	}
	return from
}
