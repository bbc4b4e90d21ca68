package cch

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/arena"
)

// The directions in which an edge can be taken.
const (
	upward = iota
	downward
)

// MaxWork is the most [Tree.Work] of a tree that can be customized. It keeps slots within a shortcut.
const MaxWork = 1 << 32

var infinity = float32(math.Inf(1))

// A Metric is the costs of one block and, through its children, of all those below. It is immutable.
type Metric struct {
	// Unpacking reads only the first cache line of a block that is not a leaf.
	children [2]*Metric
	// shortcuts is the matrix of what each edge stands for. Before it, in place of two rows, come the slots
	// that each vertex has in either child, or absent.
	shortcuts []shortcut
	// The front has size vertices, and a row of the matrix has stride places.
	size, stride, eliminated int32
	depth                    uint8
	tree                     *Tree

	// rows are, by direction, the costs between each eliminated vertex and those after it. Row k
	// starts at rowStart(k), and is infinite up to k.
	rows [2][]float32
	ids  []int32 // the tree's
	// across is the matrix of costs between the boundary's vertices, by ways within the block.
	across []float32
	bytes  int
	_      [24]byte
}

// A shortcut says what an edge of a block stands for: its low bits are a kind, and the rest a number.
type shortcut uint16

const (
	throughSlot shortcut = iota // the edges to and from a vertex that the block eliminates
	inChild                     // an edge of a child
	walkIn                      // an arc of a leaf's element
	linkIn
	kindBits = 2
	absent   = ^shortcut(0)
)

func (s shortcut) kind() shortcut { return s & (1<<kindBits - 1) }

func (s shortcut) number() int32 { return int32(s >> kindBits) }

func rowStart(k int) int { return (k + 1) &^ (lanes - 1) }

// An Arc joins two of an element's vertices, which it names by their places in the element's list.
// Unless it is a link, it can be taken either way.
type Arc struct {
	From, To int32
	Cost     float32
	Link     bool
}

// Customize returns a tree's metric. prev may be nil, or the metric of any version of the tree. An
// element that both have must then cost what it did, unless stale, which may be nil, accepts its ID.
func Customize(t *Tree, prev *Metric, stale func(id int32) bool, appendArcs func([]Arc, *Element) []Arc) *Metric {
	if t == nil {
		return nil
	}
	c := customizer{stale: stale, appendArcs: appendArcs}
	if prev == nil {
		// Later metrics keep these chunks alive, but add no others.
		c.blocks.Chunk, c.shortcuts.Chunk, c.costs.Chunk = min(t.weight/32, 512), min(16*t.weight, 1<<16), min(16*t.weight, 1<<16)
	}
	return c.customize(t, prev)
}

// Bytes returns the memory that the metric takes.
func (m *Metric) Bytes() int {
	if m == nil {
		return 0
	}
	return m.bytes
}

type customizer struct {
	stale      func(int32) bool
	appendArcs func([]Arc, *Element) []Arc
	arcs       []Arc
	matrix     []float32

	blocks    arena.Arena[Metric]
	shortcuts arena.Arena[shortcut]
	costs     arena.Arena[float32]
}

func (c *customizer) customize(t *Tree, prev *Metric) *Metric {
	for prev != nil && prev.depth < t.depth && prev.children[0] != nil {
		prev = prev.children[t.key.bit(prev.depth)]
	}
	same := prev != nil && prev.tree == t
	if same && (c.stale == nil || t.isLeaf() && !c.anyStale(t)) {
		return prev
	}
	if t.isLeaf() {
		m := c.begin(t)
		c.addArcs(m)
		return c.eliminate(m)
	}

	children := [2]*Metric{c.customize(t.children[0], prev), c.customize(t.children[1], prev)}
	if same && children == prev.children {
		return prev
	}
	var m *Metric
	if prev != nil && prev.holdsFor(t, children) {
		m = new(*prev)
		m.tree, m.depth, m.bytes = t, t.depth, m.bytes-prev.children[0].bytes-prev.children[1].bytes
	} else {
		m = c.begin(t)
		c.addChild(m, 0, children[0])
		c.addChild(m, 1, children[1])
		c.eliminate(m)
	}
	m.children, m.bytes = children, m.bytes+children[0].bytes+children[1].bytes
	return m
}

func (c *customizer) anyStale(leaf *Tree) bool {
	for i := range leaf.elements {
		if c.stale(leaf.elements[i].ID) {
			return true
		}
	}
	return false
}

// holdsFor reports whether a block with these children would have m's own costs.
func (m *Metric) holdsFor(t *Tree, children [2]*Metric) bool {
	if m.children[0] == nil || int(m.eliminated) != t.eliminated || m.tree.hasLinks != t.hasLinks {
		return false
	}
	for h, child := range children {
		if was := m.children[h]; was != child && (was.eliminated != child.eliminated || !slices.Equal(was.across, child.across)) ||
			!slices.Equal(m.tree.slots[h], t.slots[h]) {
			return false
		}
	}
	return true
}

// begin returns a block's metric, and starts its matrix with no edge.
func (c *customizer) begin(t *Tree) *Metric {
	n := len(t.front)
	stride := (n + lanes - 1) &^ (lanes - 1)
	c.matrix = resized(c.matrix, n*stride)
	fill(c.matrix, infinity)
	m := &c.blocks.Make(1)[0]
	*m = Metric{
		tree: t, ids: t.ids, depth: t.depth, size: int32(n), stride: int32(stride), eliminated: int32(t.eliminated),
		shortcuts: c.shortcuts.Make((n + 2) * stride),
	}
	return m
}

func fill[T any](s []T, value T) {
	const seed = 16
	for i := range s[:min(len(s), seed)] {
		s[i] = value
	}
	for done := seed; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

func (c *customizer) addArcs(m *Metric) {
	slots := m.tree.slots[0]
	offer := func(from, to int32, cost float32, s shortcut) {
		if at := from*m.stride + to; cost < c.matrix[at] {
			c.matrix[at], m.shortcuts[m.edge(from, to)] = cost, s
		}
	}
	for i := range m.tree.elements {
		e := &m.tree.elements[i]
		c.arcs = c.appendArcs(c.arcs[:0], e)
		for _, a := range c.arcs {
			if from, to := slots[a.From], slots[a.To]; a.Link {
				offer(from, to, a.Cost, shortcut(i<<kindBits)|linkIn)
			} else {
				offer(from, to, a.Cost, shortcut(i<<kindBits)|walkIn)
				offer(to, from, a.Cost, shortcut(i<<kindBits)|walkIn)
			}
		}
		slots = slots[len(e.Vertices):]
	}
}

// edge returns the place in m.shortcuts of the edge between two slots.
func (m *Metric) edge(from, to int32) int32 { return (from+2)*m.stride + to }

// inChild returns the slot that each vertex has in a child.
func (m *Metric) inChild(h int32) []shortcut { return m.shortcuts[h*m.stride:][:m.size] }

func (c *customizer) addChild(m *Metric, h int32, child *Metric) {
	slots, tag := m.tree.slots[h], shortcut(h<<kindBits)|inChild
	fill(m.inChild(h), absent)
	for i, from := range slots {
		m.inChild(h)[from] = shortcut(int(child.eliminated) + i)
		costs := c.matrix[from*m.stride:][:m.stride]
		shortcuts, across := m.shortcuts[m.edge(from, 0):][:len(costs)], child.across[i*len(slots):][:len(slots)]
		for j, to := range slots {
			if across[j] < costs[to] {
				costs[to], shortcuts[to] = across[j], tag
			}
		}
	}
}

// eliminate takes a block's own vertices out of its matrix in turn, and joins the neighbours of each.
func (c *customizer) eliminate(m *Metric) *Metric {
	n, stride, own := int(m.size), int(m.stride), int(m.eliminated)
	length, left := 0, n-own
	for k := range own {
		length += stride - rowStart(k)
	}
	// Without links, the matrix is symmetric.
	all := length
	if m.tree.hasLinks {
		all *= 2
	}
	memory := c.costs.Make(all + left*left)
	m.rows, m.across = [2][]float32{memory[:length], memory[all-length : all]}, memory[all:]
	at := 0
	for k := range own {
		first := rowStart(k)
		up, down := m.rows[upward][at:at+stride-first], m.rows[downward][at:at+stride-first]
		at += len(up)
		copy(up, c.matrix[k*stride+first:])
		for j := range k + 1 - first {
			up[j] = infinity
		}
		if m.tree.hasLinks {
			copy(down, up)
			for i := k + 1; i < n; i++ {
				down[i-first] = c.matrix[i*stride+k]
			}
		}
		if next := (k+1)*stride + first; k+1 < n {
			relax(c.matrix[next:], m.shortcuts[next+2*stride:], stride, down[k+1-first:n-first], up, shortcut(k<<kindBits)+throughSlot)
		}
	}
	for i := range left {
		copy(m.across[i*left:][:left], c.matrix[(own+i)*stride+own:])
		m.across[i*left+i] = 0
	}
	m.bytes = 192 + 4*len(memory) + 2*len(m.shortcuts)
	return m
}
