package cch

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/arena"
)

// The directions in which a search can go.
const (
	fromStart = iota
	toGoal
)

// MaxWork is the most [Tree.Work] of a tree that can be customized. It keeps slots within a hop.
const MaxWork = 1 << 32

// A cost is the bits of a float32 that is not negative. Those order as the numbers do.
type cost = uint32

const infinity cost = 0x7f800000

func add(a, b cost) cost { return math.Float32bits(math.Float32frombits(a) + math.Float32frombits(b)) }

// A Metric is the costs of one block and, through its children, of all those below. It is immutable.
// The block's ways join two vertices of its front, and pass only those that it or a block below eliminates.
type Metric struct {
	// A query reads only the first cache line.
	children [2]*Metric
	// words are a head, which is a leaf's ids or else inChild, and then the rows in each direction, and the hops.
	words []uint32
	// The front has size vertices, and a row has stride places.
	size, stride, eliminated int32
	rowsAt, hopsAt           int32
	depth                    uint8

	tree *Tree
	// across is the matrix of the costs of the ways between the boundary's vertices.
	across []cost
	bytes  int
	_      [24]byte
}

const metricBytes = 128

func (m *Metric) isLeaf() bool { return m.children[0] == nil }

// inChild returns one more than the slot that each vertex has in a child, or 0.
func (m *Metric) inChild(h uint32) []uint32 { return m.words[int32(h)*m.stride:][:m.stride] }

// ids returns those of a leaf's vertices, and then of its elements.
func (m *Metric) ids() []uint32 { return m.words[:m.rowsAt] }

// rows returns the costs of the ways from each vertex that the block eliminates or, for toGoal, to it.
func (m *Metric) rows(direction int) []cost {
	length := m.eliminated * m.stride
	if direction == toGoal {
		return m.words[m.hopsAt-length : m.hopsAt]
	}
	return m.words[m.rowsAt:][:length]
}

// hops returns the last hop of the way from a slot to each other.
func (m *Metric) hops(from uint32) []hop { return m.words[m.hopsAt+int32(from)*m.stride:][:m.size] }

// A hop is the slot that it leaves from, and above that the child or the leaf's element that it goes through.
type hop = uint32

const (
	partShift     = 16
	slotMask      = 1<<partShift - 1
	byLink    hop = 1 << 31
)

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
		c.blocks.Chunk, c.words.Chunk = min(t.weight/32, 512), min(32*t.weight, 1<<17)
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
	matrix     []cost

	blocks arena.Arena[Metric]
	words  arena.Arena[uint32]
}

func (c *customizer) customize(t *Tree, prev *Metric) *Metric {
	for prev != nil && prev.depth < t.depth && !prev.isLeaf() {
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
	if m.isLeaf() || int(m.eliminated) != t.eliminated || m.tree.hasLinks != t.hasLinks {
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

// begin returns a block's metric, and starts its matrix with no way.
func (c *customizer) begin(t *Tree) *Metric {
	n := len(t.front)
	stride := wholeLanes(n)
	c.matrix = resized(c.matrix, n*stride)
	fill(c.matrix, infinity)
	for i := range n {
		c.matrix[i*stride+i] = 0
	}
	head, rows := 2*stride, t.eliminated*stride
	if t.isLeaf() {
		head = wholeLanes(n + len(t.elements))
	}
	if t.hasLinks {
		rows *= 2
	}
	m := &c.blocks.Make(1)[0]
	*m = Metric{
		tree: t, depth: t.depth, size: int32(n), stride: int32(stride), eliminated: int32(t.eliminated),
		words: c.words.Make(head + rows + n*stride), rowsAt: int32(head), hopsAt: int32(head + rows),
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
	t, ids, hops := m.tree, m.ids(), m.words[m.hopsAt:]
	for i, v := range t.front {
		ids[i] = uint32(v.ID)
	}
	offer := func(from, to int32, price float32, through hop) {
		if at := from*m.stride + to; math.Float32bits(price) < c.matrix[at] {
			c.matrix[at], hops[at] = math.Float32bits(price), through|hop(from)
		}
	}
	slots := t.slots[0]
	for i := range t.elements {
		e, through := &t.elements[i], hop(i)<<partShift
		ids[len(t.front)+i], c.arcs = uint32(e.ID), c.appendArcs(c.arcs[:0], e)
		for _, a := range c.arcs {
			if from, to := slots[a.From], slots[a.To]; a.Link {
				offer(from, to, a.Cost, through|byLink)
			} else {
				offer(from, to, a.Cost, through)
				offer(to, from, a.Cost, through)
			}
		}
		slots = slots[len(e.Vertices):]
	}
}

func (c *customizer) addChild(m *Metric, h uint32, child *Metric) {
	slots := m.tree.slots[h]
	for i, from := range slots {
		m.inChild(h)[from] = uint32(int(child.eliminated) + i + 1)
		costs, hops, across := c.matrix[from*m.stride:][:m.size], m.hops(uint32(from)), child.across[i*len(slots):][:len(slots)]
		for j, to := range slots {
			if across[j] < costs[to] {
				costs[to], hops[to] = across[j], h<<partShift|hop(from)
			}
		}
	}
}

// eliminate lets the ways pass through each of a block's own vertices in turn, as Floyd and Warshall do.
func (c *customizer) eliminate(m *Metric) *Metric {
	n, stride, own := int(m.size), int(m.stride), int(m.eliminated)
	for k := range own {
		relaxThrough(c.matrix, m.words[m.hopsAt:], stride, k)
	}
	// Without links the matrix is symmetric, and both directions have the same rows.
	copy(m.rows(fromStart), c.matrix)
	if m.tree.hasLinks {
		rows := m.rows(toGoal)
		fill(rows, infinity)
		for k := range own {
			for i := range n {
				rows[k*stride+i] = c.matrix[i*stride+k]
			}
		}
	}
	left := n - own
	m.across = c.words.Make(wholeLanes(left * left))[:left*left]
	for i := range left {
		copy(m.across[i*left:][:left], c.matrix[(own+i)*stride+own:])
	}
	m.bytes = metricBytes + 4*(len(m.words)+len(m.across))
	return m
}
