package cch

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// Islands divide one block into the parts that walking within it joins. It is immutable.
type Islands struct {
	children [2]*Islands
	depth    uint8
	// Of the block's parts, the first open touch its boundary, and so belong to parts of its parent.
	open, count int32
	// partOf gives the part of each child's open parts or, in a leaf's first, of each element.
	partOf     [2][]int32
	ofBoundary []int32
	bridges    []Bridge
	tree       *Tree
}

// An Island is a part of a graph that walking joins, and that only links lead out of.
type Island struct {
	block *Islands
	part  int32
}

// A Bridge says that a link leads from one island to another.
type Bridge struct{ From, To Island }

// FindIslands returns a tree's islands, given which elements can be walked over and their links.
// prev may be nil, or the islands of any version of the tree for which both said the same.
func FindIslands(t *Tree, prev *Islands, walkable func(*Element) bool, appendLinks func([]Arc, *Element) []Arc) *Islands {
	if t == nil {
		return nil
	}
	f := islandFinder{walkable: walkable, appendLinks: appendLinks}
	return f.find(t, prev)
}

type islandFinder struct {
	walkable    func(*Element) bool
	appendLinks func([]Arc, *Element) []Arc
	// joined holds a block's slots, and then its elements or its children's open parts.
	joined unionfind.Forest[uint32]
	number []int32
	links  []Arc
}

func (f *islandFinder) find(t *Tree, prev *Islands) *Islands {
	for prev != nil && prev.depth < t.depth && prev.children[0] != nil {
		prev = prev.children[t.key.bit(prev.depth)]
	}
	if prev != nil && prev.tree == t {
		return prev
	}
	s := &Islands{tree: t, depth: t.depth}
	if t.isLeaf() {
		f.fillLeaf(s)
	} else {
		s.children = [2]*Islands{f.find(t.children[0], prev), f.find(t.children[1], prev)}
		f.fillAbove(s)
	}
	return s
}

func (f *islandFinder) fillLeaf(s *Islands) {
	t := s.tree
	f.joined, f.links = f.joined[:0], f.links[:0]
	f.joined.Add(len(t.front) + len(t.elements))
	slots := t.slots[0]
	for i := range t.elements {
		e := &t.elements[i]
		if f.walkable(e) {
			for _, slot := range slots[:e.Own] {
				f.joined.Join(uint32(slot), uint32(len(t.front)+i))
			}
		}
		if first := len(f.links); e.HasLinks {
			f.links = f.appendLinks(f.links, e)
			for k := first; k < len(f.links); k++ {
				f.links[k].From, f.links[k].To = slots[f.links[k].From], slots[f.links[k].To]
			}
		}
		slots = slots[len(e.Vertices):]
	}
	s.partOf[0] = f.numberParts(s)
	for _, a := range f.links {
		if from, to := f.part(s, int(a.From)), f.part(s, int(a.To)); from != to {
			s.bridges = append(s.bridges, Bridge{Island{s, from}, Island{s, to}})
		}
	}
}

func (f *islandFinder) fillAbove(s *Islands) {
	t := s.tree
	f.joined = f.joined[:0]
	f.joined.Add(len(t.front))
	for h, child := range s.children {
		first := len(f.joined)
		f.joined.Add(int(child.open))
		for i, slot := range t.slots[h] {
			f.joined.Join(uint32(slot), uint32(first+int(child.ofBoundary[i])))
		}
	}
	parts := f.numberParts(s)
	s.partOf = [2][]int32{parts[:s.children[0].open], parts[s.children[0].open:]}

	seen := map[Bridge]bool{}
	for h, child := range s.children {
		lifted := func(i Island) Island {
			if i.block == child && i.part < child.open {
				return Island{s, s.partOf[h][i.part]}
			}
			return i
		}
		for _, b := range child.bridges {
			if b = (Bridge{lifted(b.From), lifted(b.To)}); b.From != b.To && !seen[b] {
				s.bridges, seen[b] = append(s.bridges, b), true
			}
		}
	}
}

// numberParts numbers a block's parts, and returns those of what follows its slots in f.joined.
func (f *islandFinder) numberParts(s *Islands) []int32 {
	t := s.tree
	f.number = resized(f.number, len(f.joined))
	fill(f.number, none)
	parts := make([]int32, len(f.joined)-t.eliminated)
	for i := range parts {
		if parts[i] = f.part(s, t.eliminated+i); i < len(t.boundary()) {
			s.open = s.count
		}
	}
	s.ofBoundary = parts[:len(t.boundary())]
	return parts[len(t.boundary()):]
}

// part returns the part of a member of f.joined, and numbers it if it is new.
func (f *islandFinder) part(s *Islands, member int) int32 {
	number := &f.number[f.joined.Root(uint32(member))]
	if *number == none {
		*number = s.count
		s.count++
	}
	return *number
}

// Of returns the island of the element that has a key and an ID.
func (s *Islands) Of(k *Key, id int32) Island {
	if s.children[0] == nil {
		i := 0
		for s.tree.elements[i].ID != id {
			i++
		}
		return Island{s, s.partOf[0][i]}
	}
	h := k.bit(s.depth)
	i := s.children[h].Of(k, id)
	if i.block == s.children[h] && i.part < i.block.open {
		return Island{s, s.partOf[h][i.part]}
	}
	return i
}

// Bridges returns the pairs of islands that links join.
func (s *Islands) Bridges() []Bridge { return s.bridges }

// A Nearest finds the elements of islands that are closest to a point. The zero value is ready.
type Nearest struct {
	wanted []bool // a stack: by part of each block on the way down
	point  geom.Vec
	least  float64
}

// Search calls look with each element of some islands that may be closer to p than all before it.
// look returns the square of the least distance so far.
func (n *Nearest) Search(islands []Island, p geom.Vec, look func(id int32) float64) {
	n.point, n.least = p, math.Inf(1)
	for _, i := range islands {
		if SquaredGap(&i.block.tree.bounds, p) < n.least {
			n.wanted = resized(n.wanted, int(i.block.count))
			clear(n.wanted)
			n.wanted[i.part] = true
			n.descend(i.block, 0, look)
		}
	}
}

// descend searches the parts of a block that are marked in n.wanted from first on.
func (n *Nearest) descend(s *Islands, first int, look func(int32) float64) {
	t := s.tree
	if t.isLeaf() {
		for i, part := range s.partOf[0] {
			if e := &t.elements[i]; n.wanted[first+int(part)] && SquaredGap(&e.Bounds, n.point) < n.least {
				n.least = look(e.ID)
			}
		}
		return
	}
	gaps, order := [2]float64{SquaredGap(&t.children[0].bounds, n.point), SquaredGap(&t.children[1].bounds, n.point)}, [2]int{0, 1}
	if gaps[1] < gaps[0] {
		order = [2]int{1, 0}
	}
	next := first + int(s.count)
	for _, h := range order {
		n.wanted = append(n.wanted[:next], make([]bool, s.children[h].count)...)
		for i, part := range s.partOf[h] {
			n.wanted[next+i] = n.wanted[first+int(part)]
		}
		if gaps[h] < n.least && slices.Contains(n.wanted[next:], true) {
			n.descend(s.children[h], next, look)
		}
	}
}

// SquaredGap returns the square of the distance from a box to p.
func SquaredGap(b *geom.Box, p geom.Vec) float64 {
	x, y, z := p.X-geom.Clamp(p.X, b.Min.X, b.Max.X), p.Y-geom.Clamp(p.Y, b.Min.Y, b.Max.Y), p.Z-geom.Clamp(p.Z, b.Min.Z, b.Max.Z)
	return float64(x*x) + float64(y*y) + float64(z*z)
}
