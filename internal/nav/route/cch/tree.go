// Package cch is a customizable contraction hierarchy (Dibbelt, Strasser and Wagner, arXiv 1402.0402)
// in multifrontal form, so that a change to the graph redoes little of it.
//
// [Dissect] orders a graph's elements. A [Tree] groups them into blocks by that order, and [Customize]
// and [FindIslands] give each block its costs and its connections. All three are persistent: a new
// version shares the blocks that a change does not bear on, and equals one that is made from nothing.
package cch

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// none stands for no vertex, slot or element.
const none = -1

// A Key is an element's place in a nested dissection: which half it falls in each time, from the
// highest bit down. No two elements have the same one.
type Key [3]uint64

// Compare orders keys as their bits do.
func (k *Key) Compare(other *Key) int { return slices.Compare(k[:], other[:]) }

// Shared returns the number of leading bits in which two keys agree.
func (k *Key) Shared(other *Key) uint8 {
	for i := range k {
		if differ := k[i] ^ other[i]; differ != 0 {
			return uint8(64*i + bits.LeadingZeros64(differ))
		}
	}
	return 64 * uint8(len(k))
}

func (k *Key) bit(depth uint8) int { return int(k[depth>>6] >> (63 - depth&63) & 1) }

// A Vertex is one of the graph's. No result depends on its ID.
type Vertex struct {
	ID int32
	// Depth is the number of leading bits shared by the keys of all the elements that list it.
	Depth uint8
}

// An Element is a small part of a graph: some vertices, and arcs among them.
type Element struct {
	Key Key
	ID  int32
	// The first Own vertices are all joined to each other, or none is. The rest are the far ends of links.
	Own      int32
	Vertices []Vertex
	Bounds   geom.Box
	HasLinks bool
}

// Removal returns the change that takes the element with a key out of a tree.
func Removal(k Key) Element { return Element{Key: k, ID: none} }

// leafWeight is the most elements and mentions of vertices in a leaf that could be split.
const leafWeight = 160

// A Tree is a block: the elements whose keys share their first depth bits. Nil is the empty tree.
type Tree struct {
	children [2]*Tree // nil in a leaf
	depth    uint8
	hasLinks bool
	key      Key // of the first element
	weight   int
	work     float64
	bounds   geom.Box

	// front is the vertices that the block's matrix is over. First come those that it eliminates,
	// which no element outside it lists, and then its boundary.
	front      []Vertex
	eliminated int
	// slots are the places in front of each child's boundary. A leaf has those of its elements'
	// vertices, one element after another, in the first.
	slots    [2][]int32
	elements []Element // of a leaf, by key
}

func (t *Tree) isLeaf() bool { return t.children[0] == nil }

func (t *Tree) boundary() []Vertex { return t.front[t.eliminated:] }

// Work returns about the most additions that it takes to customize one leaf and the blocks above it.
func (t *Tree) Work() float64 {
	if t == nil {
		return 0
	}
	return t.work
}

// HasLinks reports whether any element has links.
func (t *Tree) HasLinks() bool { return t != nil && t.hasLinks }

// With returns the tree with some elements added, replaced or removed.
func (t *Tree) With(changes []Element) *Tree {
	sorted := make([]*Element, len(changes))
	for i := range changes {
		sorted[i] = &changes[i]
	}
	slices.SortFunc(sorted, func(a, b *Element) int { return cmp.Or(a.Key.Compare(&b.Key), cmp.Compare(b.ID, a.ID)) })
	// A key that is both removed and added is replaced.
	sorted = slices.CompactFunc(sorted, func(a, b *Element) bool { return a.Key == b.Key })
	return new(treeBuilder).edit(t, sorted)
}

type treeBuilder struct {
	table   []int32 // open addressing, by a vertex's ID: one more than its place in seen
	seen    []Vertex
	mention []int32 // the place in seen of each vertex that was added
	order   []int32
	slot    []int32
}

func (b *treeBuilder) edit(t *Tree, changes []*Element) *Tree {
	if len(changes) == 0 {
		return t
	}
	if t == nil || t.isLeaf() {
		return b.build(merged(t, changes))
	}
	depth, halves := min(t.depth, t.key.Shared(&changes[0].Key), t.key.Shared(&changes[len(changes)-1].Key)), t.children
	if depth < t.depth {
		halves = [2]*Tree{}
		halves[t.key.bit(depth)] = t
	}
	middle := secondHalf(changes, depth)
	first, second := b.edit(halves[0], changes[:middle]), b.edit(halves[1], changes[middle:])
	switch {
	case first == nil || second == nil:
		return cmp.Or(first, second)
	case first.weight+second.weight <= leafWeight:
		return b.leaf(slices.Concat(first.elements, second.elements))
	}
	return b.join(first, second, depth)
}

// merged returns the elements of a leaf, which may be nil, after some changes.
func merged(leaf *Tree, changes []*Element) []*Element {
	var old []Element
	if leaf != nil {
		old = leaf.elements
	}
	all := make([]*Element, 0, len(old)+len(changes))
	for _, change := range changes {
		for ; len(old) > 0 && old[0].Key.Compare(&change.Key) <= 0; old = old[1:] {
			if old[0].Key != change.Key {
				all = append(all, &old[0])
			}
		}
		if change.ID != none {
			all = append(all, change)
		}
	}
	for i := range old {
		all = append(all, &old[i])
	}
	return all
}

// secondHalf returns where the keys that have a bit set begin, among some that agree above it.
func secondHalf(sorted []*Element, depth uint8) int {
	i, _ := slices.BinarySearchFunc(sorted, 1, func(e *Element, bit int) int { return e.Key.bit(depth) - bit })
	return i
}

func (b *treeBuilder) build(sorted []*Element) *Tree {
	if len(sorted) == 0 {
		return nil
	}
	weight := 0
	for i := 0; i < len(sorted) && weight <= leafWeight; i++ {
		weight += 1 + len(sorted[i].Vertices)
	}
	if weight > leafWeight && len(sorted) > 1 {
		depth := sorted[0].Key.Shared(&sorted[len(sorted)-1].Key)
		middle := secondHalf(sorted, depth)
		return b.join(b.build(sorted[:middle]), b.build(sorted[middle:]), depth)
	}
	elements := make([]Element, len(sorted))
	for i, e := range sorted {
		elements[i] = *e
	}
	return b.leaf(elements)
}

func (b *treeBuilder) leaf(elements []Element) *Tree {
	t := &Tree{key: elements[0].Key, elements: elements, bounds: geom.EmptyBox}
	t.depth = t.key.Shared(&elements[len(elements)-1].Key)
	for i := range elements {
		t.weight += 1 + len(elements[i].Vertices)
		t.hasLinks = t.hasLinks || elements[i].HasLinks
		t.bounds.Merge(&elements[i].Bounds)
	}
	b.begin(t.weight)
	for i := range elements {
		b.add(elements[i].Vertices)
	}
	t.slots[0] = b.finish(t)
	return t
}

func (b *treeBuilder) join(first, second *Tree, depth uint8) *Tree {
	t := &Tree{
		children: [2]*Tree{first, second}, depth: depth, key: first.key, bounds: first.bounds,
		hasLinks: first.hasLinks || second.hasLinks, weight: first.weight + second.weight, work: max(first.work, second.work),
	}
	t.bounds.Merge(&second.bounds)
	split := len(first.boundary())
	b.begin(split + len(second.boundary()))
	b.add(first.boundary())
	b.add(second.boundary())
	slots := b.finish(t)
	t.slots = [2][]int32{slots[:split], slots[split:]}
	return t
}

// begin starts a front of at most so many vertices.
func (b *treeBuilder) begin(most int) {
	b.table, b.seen, b.mention = resized(b.table, 2<<bits.Len(uint(most))), b.seen[:0], b.mention[:0]
	clear(b.table)
}

func (b *treeBuilder) add(vertices []Vertex) {
	mask := uint32(len(b.table) - 1)
	for _, v := range vertices {
		i := uint32(uint64(v.ID)*0x9e3779b97f4a7c15>>32) & mask
		for b.table[i] != 0 && b.seen[b.table[i]-1].ID != v.ID {
			i = (i + 1) & mask
		}
		if b.table[i] == 0 {
			b.seen = append(b.seen, v)
			b.table[i] = int32(len(b.seen))
		}
		b.mention = append(b.mention, b.table[i]-1)
	}
}

// finish gives a block its front, with the deepest vertices first, and returns the slots of those that were added.
func (b *treeBuilder) finish(t *Tree) []int32 {
	n := len(b.seen)
	b.order, b.slot = resized(b.order, n), resized(b.slot, n)
	for i, v := range b.seen {
		b.order[i] = int32(^v.Depth)<<23 | int32(i)
	}
	slices.Sort(b.order)
	t.front = make([]Vertex, n)
	for slot, entry := range b.order {
		i := entry & (1<<23 - 1)
		if t.front[slot], b.slot[i] = b.seen[i], int32(slot); b.seen[i].Depth >= t.depth {
			t.eliminated++
		}
	}
	// Filling the matrix takes about as long as eliminating this many vertices.
	const filling = 16
	t.work += float64(float64(filling+t.eliminated) * float64(n) * float64(n))
	slots := make([]int32, len(b.mention))
	for i, seen := range b.mention {
		slots[i] = b.slot[seen]
	}
	return slots
}

// resized returns s with n elements, reusing its memory. Their values are unspecified.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
