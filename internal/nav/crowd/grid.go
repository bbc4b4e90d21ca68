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
	slot  Slot
	cell  graph.CellID
}

// An order lists the slots in use by ascending id. Neighbours are met in that order, so that sums
// over them do not depend on which slots the bodies were given.
type order struct {
	sorted, added, spare []member
	version              []uint32 // by slot; a member with another has been removed
	stale                bool
}

type member struct {
	id      uint64
	slot    Slot
	version uint32
}

func (o *order) add(id uint64, s Slot) {
	if int(s) == len(o.version) {
		o.version = append(o.version, 0)
	}
	o.added, o.stale = append(o.added, member{id, s, o.version[s]}), true
}

func (o *order) remove(s Slot) { o.version[s]++; o.stale = true }

// members returns the list, having merged in the changes since the last call.
func (o *order) members() []member {
	if !o.stale {
		return o.sorted
	}
	slices.SortFunc(o.added, func(a, b member) int { return cmp.Compare(a.id, b.id) })
	merged, old, added := o.spare[:0], o.sorted, o.added
	for len(old)+len(added) > 0 {
		from := &old
		if len(old) == 0 || len(added) > 0 && added[0].id < old[0].id {
			from = &added
		}
		if m := (*from)[0]; m.version == o.version[m.slot] {
			merged = append(merged, m)
		}
		*from = (*from)[1:]
	}
	o.sorted, o.spare, o.added, o.stale = merged, o.sorted, o.added[:0], false
	return merged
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
	slots         []Slot  // as they were given
	squares       []int32 // of each of slots
}

// fill files the marks of some members, and all those from a first on.
func (gs *grids) fill(marks []mark, members []member, first int, metre float64) {
	for i := range gs.bySize {
		gs.bySize[i].slots = gs.bySize[i].slots[:0]
	}
	finest := float32(squareMetres * metre)
	file := func(s Slot) {
		size := 0
		for most := finest * 0.75; marks[s].reach > most && size < len(gs.bySize)-1; most *= 4 {
			size++
		}
		gs.bySize[size].slots = append(gs.bySize[size].slots, s)
	}
	for i := range members {
		file(members[i].slot)
	}
	for s := first; s < len(marks); s++ {
		file(Slot(s))
	}
	gs.used = gs.used[:0]
	for i := range gs.bySize {
		if g := &gs.bySize[i]; len(g.slots) > 0 {
			g.sort(marks, float64(finest)*float64(int(1)<<(2*i)))
			gs.used = append(gs.used, g)
		}
	}
}

// sort is a counting sort, which keeps the order within each square.
func (g *grid) sort(marks []mark, side float64) {
	n := len(g.slots)
	size := max(9, bits.Len(uint(n))+2)
	g.perSide, g.columns, g.rows = 1/side, 1<<(size/2+1), 1<<(size-size/2-1)
	g.starts, g.marks, g.squares = resize(g.starts, 1<<size+2), resize(g.marks, n), resize(g.squares, n)
	starts, reach := g.starts, float32(0)
	clear(starts)
	for i, s := range g.slots {
		m := &marks[s]
		square := g.line(m.pos.Z)&(g.rows-1)*g.columns + g.line(2*m.pos.X)&(g.columns-1)
		g.squares[i] = int32(square)
		starts[square+2]++
		if m.reach > reach {
			reach = m.reach
		}
	}
	g.reach = float64(reach)
	sum := int32(0)
	for i, count := range starts {
		sum += count
		starts[i] = sum
	}
	for i, s := range g.slots {
		next := &starts[g.squares[i]+1]
		g.marks[*next] = marks[s]
		*next++
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// line returns the row or column of a coordinate, before wrapping. The offset makes it round down.
func (g *grid) line(v float64) int { return int(float64(v*g.perSide) + 1<<40) }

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
	for row := top; row < top+depth; row++ {
		starts := g.starts[row&(g.rows-1)*g.columns:]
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
