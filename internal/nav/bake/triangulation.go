package bake

import "math"

// A triangulation is a constrained Delaunay triangulation of a square round a tile. Triangle t has the
// half-edges 3t, 3t+1 and 3t+2, anticlockwise. Which side of a line a vertex is on is decided exactly.
type triangulation struct {
	vertices []vertex
	leaving  []int32 // by vertex: a half-edge that starts there
	edges    []halfEdge
	labels   []int32 // by triangle: its polygon, or outside or inside

	unchecked []int32 // half-edges that may not be Delaunay
	changed   []int32 // triangles, since the caller last emptied it
	queue     [][2]int32
	scratch   []int32
}

type halfEdge struct {
	from int32
	twin int32 // -1 on the square
	kind edgeKind
}

// An edgeKind says what an edge stands for. Only a free one is ever flipped.
type edgeKind uint8

const (
	free    edgeKind = iota
	divider          // between two polygons
	rim              // a wall
	shared           // the tile's border
	seam             // between two regions
)

// The labels of triangles that are in no polygon.
const (
	unlabelled = -3
	outside    = -2
	inside     = -1
)

func next(e int32) int32     { return e - e%3 + (e+1)%3 }
func previous(e int32) int32 { return e - e%3 + (e+2)%3 }

func (m *triangulation) to(e int32) int32     { return m.edges[next(e)].from }
func (m *triangulation) start(e int32) vertex { return m.vertices[m.edges[e].from] }
func (m *triangulation) end(e int32) vertex   { return m.vertices[m.to(e)] }

// reset leaves two triangles that cover a tile of some side, with room to spare.
func (m *triangulation) reset(side int32) {
	low, high := int32(-8*subvoxel), (side+8)*subvoxel
	m.vertices = append(m.vertices[:0], vertex{x: low, z: low}, vertex{x: high, z: low}, vertex{x: high, z: high}, vertex{x: low, z: high})
	m.leaving = append(m.leaving[:0], 0, 1, 2, 5)
	m.edges = append(m.edges[:0], halfEdge{0, -1, rim}, halfEdge{1, -1, rim}, halfEdge{2, 3, free}, halfEdge{0, 2, free}, halfEdge{2, -1, rim}, halfEdge{3, -1, rim})
	m.labels = append(m.labels[:0], unlabelled, unlabelled)
	m.changed, m.unchecked = m.changed[:0], m.unchecked[:0]
}

// set makes t the triangle of three half-edges, and tells their twins.
func (m *triangulation) set(t int32, edges ...halfEdge) {
	for i, h := range edges {
		e := 3*t + int32(i)
		m.edges[e], m.leaving[h.from] = h, e
		if h.twin >= 0 {
			m.edges[h.twin].twin = e
		}
	}
	m.changed = append(m.changed, t)
}

// newTriangle returns an empty triangle with the label of another.
func (m *triangulation) newTriangle(like int32) int32 {
	m.edges, m.labels = append(m.edges, halfEdge{}, halfEdge{}, halfEdge{}), append(m.labels, m.labels[like])
	return int32(len(m.labels) - 1)
}

func (m *triangulation) newVertex(v vertex) int32 {
	m.vertices, m.leaving = append(m.vertices, v), append(m.leaving, -1)
	return int32(len(m.vertices) - 1)
}

// insert adds a vertex, or finds the one at its place, by walking from triangle t. If there are edges
// that are not free, t must hold the vertex.
func (m *triangulation) insert(v vertex, t int32) int32 {
	on := int32(-1)
	for e := 3 * t; e < 3*t+3; e++ {
		switch side := turn(m.start(e), m.end(e), v); {
		case side < 0:
			t = m.edges[e].twin / 3
			e, on = 3*t-1, -1
		case m.start(e).plan() == v.plan():
			return m.edges[e].from
		case side == 0:
			on = e
		}
	}
	if on >= 0 {
		return m.splitEdge(on, v)
	}
	p, u, w := m.newVertex(v), m.newTriangle(t), m.newTriangle(t)
	ab, bc, ca := m.edges[3*t], m.edges[3*t+1], m.edges[3*t+2]
	m.set(t, ab, halfEdge{bc.from, 3*u + 2, free}, halfEdge{p, 3*w + 1, free})
	m.set(u, bc, halfEdge{ca.from, 3*w + 2, free}, halfEdge{p, 3*t + 1, free})
	m.set(w, ca, halfEdge{ab.from, 3*t + 2, free}, halfEdge{p, 3*u + 1, free})
	m.legalise(3*t, 3*u, 3*w)
	return p
}

// splitEdge adds a vertex on an edge. Both halves are of the edge's kind.
func (m *triangulation) splitEdge(e int32, v vertex) int32 {
	f, kind := m.edges[e].twin, m.edges[e].kind
	t, u := e/3, f/3
	a, bc, ca := m.edges[e].from, m.edges[next(e)], m.edges[previous(e)]
	b, ad, db := m.edges[f].from, m.edges[next(f)], m.edges[previous(f)]
	p, t2, u2 := m.newVertex(v), m.newTriangle(t), m.newTriangle(u)
	m.set(t, ca, halfEdge{a, 3*u + 2, kind}, halfEdge{p, 3*t2 + 1, free})
	m.set(t2, bc, halfEdge{ca.from, 3*t + 2, free}, halfEdge{p, 3*u2 + 1, kind})
	m.set(u2, db, halfEdge{b, 3*t2 + 2, kind}, halfEdge{p, 3*u + 1, free})
	m.set(u, ad, halfEdge{db.from, 3*u2 + 2, free}, halfEdge{p, 3*t + 1, kind})
	m.legalise(3*t, 3*t2, 3*u, 3*u2)
	return p
}

// apexes returns the corners that face an edge, on its left and on its right.
func (m *triangulation) apexes(e int32) (left, right vertex) {
	return m.start(previous(e)), m.start(previous(m.edges[e].twin))
}

// canFlip reports whether the two triangles on an edge make a convex quadrilateral.
func (m *triangulation) canFlip(e int32) bool {
	c, d := m.apexes(e)
	return turn(c, m.start(e), d) > 0 && turn(d, m.end(e), c) > 0
}

// flip replaces an edge by the other diagonal, which it returns. The four edges round it are left unchecked.
func (m *triangulation) flip(e int32) int32 {
	f := m.edges[e].twin
	t, u := e/3, f/3
	bc, ca, ad, db := m.edges[next(e)], m.edges[previous(e)], m.edges[next(f)], m.edges[previous(f)]
	m.set(t, ca, ad, halfEdge{db.from, 3*u + 2, free})
	m.set(u, db, bc, halfEdge{ca.from, 3*t + 2, free})
	m.unchecked = append(m.unchecked, 3*t, 3*t+1, 3*u, 3*u+1)
	return 3*t + 2
}

// legalise flips edges, from some and the unchecked ones outward, until all are Delaunay.
func (m *triangulation) legalise(edges ...int32) {
	for m.unchecked = append(m.unchecked, edges...); len(m.unchecked) > 0; {
		e := m.unchecked[len(m.unchecked)-1]
		m.unchecked = m.unchecked[:len(m.unchecked)-1]
		if m.edges[e].kind != free || m.labels[e/3] == outside {
			continue
		}
		if c, d := m.apexes(e); inCircle(m.start(e), m.end(e), c, d) && m.canFlip(e) {
			m.flip(e)
		}
	}
}

// inCircle reports whether d is in the circle through a, b and c by more than rounding could account
// for. So each flip is a true gain, and flipping ends.
func inCircle(a, b, c, d vertex) bool {
	term := func(p, q, r vertex) float64 {
		return float64(p.plan().Sub(d.plan()).LenSquared() * float64(turn(d, q, r)))
	}
	x, y, z := term(a, b, c), term(b, c, a), term(c, a, b)
	return x+y+z > 1e-15*(math.Abs(x)+math.Abs(y)+math.Abs(z))
}

// find returns the half-edge from one vertex to another, or -1. The first must not be on the square.
func (m *triangulation) find(a, b int32) int32 {
	for e := m.leaving[a]; ; {
		if m.to(e) == b {
			return e
		}
		if e = m.edges[previous(e)].twin; e == m.leaving[a] {
			return -1
		}
	}
}

// findEither is find for an edge that may have one end on the square, and gives either of its halves.
func (m *triangulation) findEither(ends [2]int32) int32 {
	return m.find(max(ends[0], ends[1]), min(ends[0], ends[1]))
}

func (m *triangulation) setKind(e int32, kind edgeKind) {
	m.edges[e].kind, m.edges[m.edges[e].twin].kind = kind, kind
}

// constrain makes an edge of a kind between two vertices, by flipping away those that cross it, as Sloan
// does. An edge that is given twice has the same on both sides, and is free again. It fails if a vertex
// or an edge that is not free is in the way.
func (m *triangulation) constrain(a, b int32, kind edgeKind) bool {
	if m.find(a, b) < 0 {
		if !m.listCrossings(a, b) {
			return false
		}
		p, q := m.vertices[a], m.vertices[b]
		for at := 0; at < len(m.queue); at++ {
			e := m.findEither(m.queue[at])
			if m.canFlip(e) {
				e = m.flip(e)
				m.unchecked = append(m.unchecked, e)
				if s, t := turn(p, q, m.start(e)), turn(p, q, m.end(e)); s == 0 || t == 0 || (s > 0) == (t > 0) {
					continue
				}
			}
			m.queue = append(m.queue, [2]int32{m.edges[e].from, m.to(e)})
		}
	}
	e := m.find(a, b)
	if m.edges[e].kind != free {
		kind = free
	}
	m.setKind(e, kind)
	m.legalise()
	return true
}

// listCrossings puts in the queue the edges that the line between two vertices crosses.
func (m *triangulation) listCrossings(a, b int32) bool {
	p, q := m.vertices[a], m.vertices[b]
	e := m.leaving[a]
	for turn(p, q, m.end(e)) >= 0 || turn(p, q, m.start(previous(e))) <= 0 {
		if e = m.edges[previous(e)].twin; e == m.leaving[a] {
			return false
		}
	}
	m.queue = m.queue[:0]
	for e = next(e); m.edges[e].kind == free; { // e runs from the right of the line to its left
		m.queue = append(m.queue, [2]int32{m.edges[e].from, m.to(e)})
		beyond := m.edges[e].twin
		switch side := turn(p, q, m.start(previous(beyond))); {
		case side > 0:
			e = next(beyond)
		case side < 0:
			e = previous(beyond)
		default:
			return m.edges[previous(beyond)].from == b
		}
	}
	return false
}
