package geom

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
)

// A Boxed thing has a place, and a hash of its content by which equal things are known.
type Boxed interface {
	comparable
	Box() *Box
	Hash() uint64
}

// A BoxMap is a persistent multiset of things that are found by place. It is a stack of grids, each
// four times as coarse as the last. A thing is in the finest whose squares are as wide as it is, in
// the square of its lowest corner. The order of its things does not depend on its history.
type BoxMap[T Boxed] struct {
	side    float64 // of the finest squares
	squares pmap.Map[gridSquare, *[]T]
	counts  [24]int32 // by grid
}

type gridSquare struct{ grid, x, z int64 }

func (s gridSquare) Hash() uint64 { return Mix(Mix(uint64(s.x)<<5^uint64(s.grid)) + uint64(s.z)) }

// Mix scrambles the bits of a number, one to one.
func Mix(v uint64) uint64 {
	v = (v ^ v>>31 + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	v = (v ^ v>>29) * 0x94d049bb133111eb
	return v ^ v>>32
}

// NewBoxMap returns an empty map whose finest squares have that side.
func NewBoxMap[T Boxed](side float64) BoxMap[T] { return BoxMap[T]{side: side} }

// Empty reports whether the map holds nothing.
func (m *BoxMap[T]) Empty() bool { return m.squares.Len() == 0 }

func (m *BoxMap[T]) squareOf(b *Box) gridSquare {
	grid, side := 0, m.side
	for ; side < max(b.Max.X-b.Min.X, b.Max.Z-b.Min.Z) && grid < len(m.counts)-1; grid++ {
		side *= 4
	}
	return gridSquare{int64(grid), int64(math.Floor(b.Min.X / side)), int64(math.Floor(b.Min.Z / side))}
}

func byHash[T Boxed](a, b T) int { return cmp.Compare(a.Hash(), b.Hash()) }

// With returns the map less one thing equal to each of remove, and plus add. It is false if there is none to remove.
func (m *BoxMap[T]) With(remove, add []T) (BoxMap[T], bool) {
	next, edits := *m, map[gridSquare]*[2][]T{}
	for which, things := range [2][]T{remove, add} {
		for _, thing := range things {
			square := m.squareOf(thing.Box())
			if edits[square] == nil {
				edits[square] = new([2][]T)
			}
			edits[square][which] = append(edits[square][which], thing)
			next.counts[square.grid] += int32(2*which - 1)
		}
	}
	for square, edit := range edits {
		was, _ := m.squares.Get(square)
		slices.SortFunc(edit[0], byHash)
		things, missing := without(deref(was), edit[0])
		if len(missing) > 0 {
			return *m, false
		}
		if things = append(things, edit[1]...); len(things) == 0 {
			next.squares = next.squares.Delete(square)
			continue
		}
		slices.SortFunc(things, byHash)
		next.squares = next.squares.Set(square, &things)
	}
	return next, true
}

func deref[T any](list *[]T) []T {
	if list == nil {
		return nil
	}
	return *list
}

// without returns what is only in a and what is only in b, both of which are in order of hash.
func without[T Boxed](a, b []T) (onlyA, onlyB []T) {
	for len(a) > 0 && len(b) > 0 {
		switch byHash(a[0], b[0]) {
		case -1:
			onlyA, a = append(onlyA, a[0]), a[1:]
		case 1:
			onlyB, b = append(onlyB, b[0]), b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return append(onlyA, a...), append(onlyB, b...)
}

// Diff returns the things that old has and m lacks, and those that m has and old lacks.
func (m *BoxMap[T]) Diff(old *BoxMap[T]) (removed, added []T) {
	for _, change := range m.squares.Diff(old.squares) {
		went, came := without(deref(change.Old), deref(change.New))
		removed, added = append(removed, went...), append(added, came...)
	}
	return removed, added
}

// All yields every thing.
func (m *BoxMap[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, things := range m.squares.All() {
			for _, thing := range *things {
				if !yield(thing) {
					return
				}
			}
		}
	}
}

// Overlapping visits the things whose boxes overlap b, until visit returns false. It reports whether
// that never happened.
func (m *BoxMap[T]) Overlapping(b Box, visit func(T) bool) bool {
	if m.Empty() {
		return true
	}
	look := func(things *[]T) bool {
		for _, thing := range deref(things) {
			if thing.Box().Overlaps(b) && !visit(thing) {
				return false
			}
		}
		return true
	}
	side := m.side / 4
	for grid, count := range &m.counts {
		if side *= 4; count == 0 {
			continue
		}
		x0, z0, x1, z1 := math.Floor(b.Min.X/side)-1, math.Floor(b.Min.Z/side)-1, math.Floor(b.Max.X/side), math.Floor(b.Max.Z/side)
		if !((x1-x0+1)*(z1-z0+1) <= float64(64+m.squares.Len())) {
			for square, things := range m.squares.All() {
				if square.grid == int64(grid) && !look(things) {
					return false
				}
			}
			continue
		}
		for z := int64(z0); z <= int64(z1); z++ {
			for x := int64(x0); x <= int64(x1); x++ {
				if things, ok := m.squares.Get(gridSquare{int64(grid), x, z}); ok && !look(things) {
					return false
				}
			}
		}
	}
	return true
}

// Along is Overlapping for the boxes round stretches of a segment. It may visit a thing more than once.
func (m *BoxMap[T]) Along(a, b Vec, visit func(T) bool) bool {
	const mostStretches = 256
	stretches := 1.0
	if narrow := min(math.Abs(a.X-b.X), math.Abs(a.Z-b.Z)); narrow > 4*m.side && m.squares.Len() > 16 {
		stretches = math.Ceil(min(narrow/(2*m.side), mostStretches))
	}
	for i, from := 1.0, a; i <= stretches; i++ {
		to := a.Lerp(b, i/stretches)
		if !m.Overlapping(BoxOf(from, to), visit) {
			return false
		}
		from = to
	}
	return true
}
