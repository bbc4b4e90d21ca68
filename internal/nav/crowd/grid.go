package crowd

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A mark is the little that is needed to file a body by place, and to tell whether it is near.
type mark struct {
	pos   geom.Vec2
	y     float32
	reach float32 // its radius, and the most that it moves in this step
	row   row
	cell  graph.CellID
}

// squareMetres is the side of the finest grid's squares.
const squareMetres = 2

// The grids hold bodies by size, each with squares four times as wide as the one before, so that one
// giant does not make everyone search further.
type grids struct {
	bySize [5]grid
	used   []*grid
}

// A grid is a table of squares that wraps round in both directions, and so takes memory by the body
// and not by the size of the level. The squares of a row are consecutive, so a search costs by the row, and
// each is filed as two columns, which trims it for next to nothing.
type grid struct {
	perSide       float64 // squares in a unit of length
	columns, rows int     // powers of two
	reach         float64 // the greatest of its marks
	starts        []int32 // square i has marks[starts[i]:starts[i+1]]
	marks         []mark
	given         []row
	squares       []int32 // of each of given
	shared        []int32 // those that have several marks
}

// fill files some marks, of which the first have ids. If they are sparse, the finest grid has squares
// of twice the side, so that it wraps round less and a search has fewer rows.
func (gs *grids) fill(marks []mark, ids []uint64, metre float64, sparse bool) {
	for i := range gs.bySize {
		gs.bySize[i].given = gs.bySize[i].given[:0]
	}
	finest := float32(squareMetres * metre)
	for r := range marks {
		size := 0
		for most := finest * 0.75; marks[r].reach > most && size < len(gs.bySize)-1; most *= 4 {
			size++
		}
		gs.bySize[size].given = append(gs.bySize[size].given, row(r))
	}
	gs.used = gs.used[:0]
	for i := range gs.bySize {
		if g := &gs.bySize[i]; len(g.given) > 0 {
			g.sort(marks, float64(finest)*float64(int(1)<<max(2*i, branchless.OneIf(sparse))))
			g.breakTies(ids)
			gs.used = append(gs.used, g)
		}
	}
}

// sort is a counting sort.
func (g *grid) sort(marks []mark, side float64) {
	n := len(g.given)
	size := max(9, bits.Len(uint(n))+2)
	g.perSide, g.columns, g.rows = 1/side, 1<<(size/2+1), 1<<(size-size/2-1)
	g.starts, g.marks, g.squares = resize(g.starts, 1<<size+2), resize(g.marks, n), resize(g.squares, n)
	starts, reach, shared, several := g.starts, float32(0), resize(g.shared, n/2+1), 0
	clear(starts)
	for i, r := range g.given {
		m := &marks[r]
		square := g.line(m.pos.Z)&(g.rows-1)*g.columns + g.line(2*m.pos.X)&(g.columns-1)
		g.squares[i], shared[several] = int32(square), int32(square)
		starts[square+2]++
		several += branchless.OneIf(starts[square+2] == 2)
		if m.reach > reach {
			reach = m.reach
		}
	}
	g.reach, g.shared = float64(reach), shared[:several]
	sum := int32(0)
	for i, count := range starts {
		sum += count
		starts[i] = sum
	}
	for i, r := range g.given {
		next := &starts[g.squares[i]+1]
		g.marks[*next] = marks[r]
		*next++
	}
}

// breakTies puts each square's marks in order of id, so that sums over neighbours do not depend on
// rows. Those that have no id stay last, as they were given.
func (g *grid) breakTies(ids []uint64) {
	for _, square := range g.shared {
		marks := g.marks[g.starts[square]:g.starts[square+1]]
		for len(marks) > 0 && int(marks[len(marks)-1].row) >= len(ids) {
			marks = marks[:len(marks)-1]
		}
		if len(marks) > 8 {
			slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(ids[a.row], ids[b.row]) })
			continue
		}
		for i := 1; i < len(marks); i++ {
			for k := i; k > 0 && ids[marks[k].row] < ids[marks[k-1].row]; k-- {
				marks[k], marks[k-1] = marks[k-1], marks[k]
			}
		}
	}
}

// line returns the row or column of a coordinate, before wrapping. The offset makes it round down.
func (g *grid) line(v float64) int { return int(float64(v*g.perSide) + 1<<40) }

// warmedTogether is how many bodies grid.warm is given at once.
const warmedTogether = 32

// warm reads what searches from some marks will, and returns a sum of it. A search waits for memory
// twice in each row, but this loop has no branch to guess, so its waits overlap.
func (g *grid) warm(marks []mark, rows []row) (sum row) {
	last := int32(len(g.marks) - 1)
	for _, r := range rows {
		pos := &marks[r].pos
		column, middle := (g.line(2*pos.X)-1)&(g.columns-1), g.line(pos.Z)
		for line := middle - 1; line <= middle+1; line++ {
			first := g.starts[line&(g.rows-1)*g.columns+column]
			sum += g.marks[min(first, last)].row + g.marks[min(first+2, last)].row
		}
	}
	return sum
}

// A search looks at no more than maxLooked marks of a grid and finds no more than maxFound. Bodies
// that do not overlap come nowhere near either; in a heap, those that are missed are met as it spreads.
const (
	maxLooked = 1024
	maxFound  = 128
)

// near stores the marks within a radius of a point in plan, and a height of it, and returns how many.
func (g *grid) near(found *[maxFound]*mark, at geom.Vec2, y, radius, height float64) (n int) {
	left, top := g.line(2*(at.X-radius)), g.line(at.Z-radius)
	width, depth := min(g.line(2*(at.X+radius))-left+1, g.columns), min(g.line(at.Z+radius)-top+1, g.rows)
	left &= g.columns - 1
	looked, squared := 0, radius*radius
	for line := top; line < top+depth; line++ {
		starts := g.starts[line&(g.rows-1)*g.columns:]
		for first, end := left, left+width; end > 0; first, end = 0, end-g.columns {
			marks := g.marks[starts[first]:starts[min(end, g.columns)]]
			marks = marks[:min(len(marks), maxLooked-looked)]
			looked += len(marks)
			for i := range marks {
				m := &marks[i]
				// Written so that it compiles without branches, which would be guessed wrong half the time.
				found[n&(maxFound-1)] = m
				n += branchless.OneIf(m.pos.Sub(at).LenSquared() <= squared) & branchless.OneIf(math.Abs(float64(m.y)-y) < height)
				if n == maxFound {
					return n
				}
			}
		}
	}
	return n
}
