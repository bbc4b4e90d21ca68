package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// none stands for no face, side, vertex or arc.
const none = -1

// A coarseMesh is the open ground as convex faces. A face is a region or, where a shut gate
// blocks part of a region, one of that region's open cells. Blocked cells are in no face, so
// nothing that walks the mesh has to know about gates.
type coarseMesh struct {
	level *graph.Level
	grid  grid
	shut  *graph.Blocked
	// seam is how far apart the two sides of a joined edge can be, and inset is how far
	// paths keep from corners while they are worked on.
	seam, inset float64
	epsilon     float64 // a distance that only rounding makes
	vertexGap   float64 // the distance between the graph's vertices on a portal

	faces  []face
	sides  []side
	tables []graph.CellID
	faceOf []int32 // by cell; none if it is blocked
	cells  csr.Lists[graph.CellID]
}

// A face is a convex piece of ground of one area.
type face struct {
	first, end int32 // its outline in coarseMesh.sides, with the face on the left
	region     int32
	span
	area graph.AreaID
}

// A span is the squares from low to high. A face's cell in square (x, z) is at base+z*width+x in coarseMesh.tables.
type span struct {
	low, high   square
	base, width int32
}

// table returns where the span's cells begin in coarseMesh.tables.
func (s *span) table() int32 { return s.base + s.low.z*s.width + s.low.x }

// A side is a stretch of a face's outline that is a wall, or a portal to one other face.
// To someone who leaves through a portal, a is on the right.
type side struct {
	a, b   geom.Vec2
	across int32 // none at a wall
	// wallAtA and wallAtB say that a wall meets that end of a portal, so that a path which
	// turns there has a reason to.
	wallAtA, wallAtB bool
}

// newCoarseMesh returns the mesh with some gates shut. A vertexGap of 0 asks for the finest that it can afford.
func newCoarseMesh(l *graph.Level, r *regions, shut *graph.Blocked, vertexGap float64) *coarseMesh {
	m := &coarseMesh{level: l, grid: r.grid, shut: shut, seam: 0.03 * l.Metre(), inset: 1e-5 * l.Metre(), epsilon: 1e-7 * l.Metre()}
	m.assignFaces(r)
	m.sides = make([]side, 0, 5*len(m.faces))
	var border []borderEdge
	for f := range int32(len(m.faces)) {
		border = m.appendBorder(border[:0], f)
		m.addOutline(f, border)
		m.addTable(f, r)
	}
	for f := range int32(len(m.faces)) {
		outline := m.outline(f)
		for i := range outline {
			walled := m.wallMeets(f, &outline[i])
			outline[i].wallAtA = walled
			outline[(i+len(outline)-1)%len(outline)].wallAtB = walled
		}
	}
	if m.vertexGap = vertexGap; vertexGap == 0 {
		m.vertexGap = m.finestVertexGap()
	}
	return m
}

func (m *coarseMesh) outline(f int32) []side { return m.sides[m.faces[f].first:m.faces[f].end] }

func (m *coarseMesh) assignFaces(r *regions) {
	broken := make([]bool, r.cells.Len())
	for _, c := range m.shut.Cells() {
		broken[r.of[c]] = true
	}
	m.faceOf = make([]int32, len(r.of))
	m.faces = make([]face, 0, len(broken))
	m.cells = csr.Make[graph.CellID](len(broken), len(r.of))
	add := func(region int32, cells ...graph.CellID) {
		for _, c := range cells {
			m.faceOf[c] = int32(len(m.faces))
		}
		m.faces = append(m.faces, face{region: region, area: m.level.CellArea(cells[0])})
		m.cells.Items = append(m.cells.Items, cells...)
		m.cells.EndList()
	}
	for region := range int32(len(broken)) {
		if !broken[region] {
			add(region, r.cells.Of(region)...)
			continue
		}
		for _, c := range r.cells.Of(region) {
			if m.shut.Has(c) {
				m.faceOf[c] = none
			} else {
				add(region, c)
			}
		}
	}
}

// A borderEdge is a cell's edge on the outline of its face.
type borderEdge struct {
	side
	angle float64
}

// appendBorder appends a face's outer edges, in order round it.
func (m *coarseMesh) appendBorder(border []borderEdge, f int32) []borderEdge {
	cells := m.cells.Of(f)
	var middle geom.Vec2
	for _, c := range cells {
		edges := m.level.Edges(c)
		for i := range edges {
			across := int32(none)
			if edges[i].Across != graph.NoCell {
				across = m.faceOf[edges[i].Across]
			}
			if across != f {
				border = append(border, borderEdge{side: side{a: edges[i].A.XZ(), b: edges[(i+1)%len(edges)].A.XZ(), across: across}})
				middle = middle.Add(edges[i].A.XZ())
			}
		}
	}
	if len(cells) > 1 {
		middle = middle.Scale(1 / float64(len(border)))
		for i := range border {
			border[i].angle = pseudoAngle(border[i].a.Lerp(border[i].b, 0.5).Sub(middle))
		}
		slices.SortFunc(border, func(a, b borderEdge) int { return cmp.Compare(a.angle, b.angle) })
	}
	return border
}

// pseudoAngle grows with a direction's angle, from 0 to 4, and needs no trigonometry.
func pseudoAngle(d geom.Vec2) float64 {
	share := d.X / (math.Abs(d.X) + math.Abs(d.Z))
	if d.Z < 0 {
		return 3 + share
	}
	return 1 - share
}

// addOutline merges each run of the border that is straight and has one neighbour into a side.
func (m *coarseMesh) addOutline(f int32, border []borderEdge) {
	continues := func(s, next *side) bool {
		return s.across == next.across && s.b.Within(next.a, m.inset) && s.b.Within(s.b.Closest(s.a, next.b), m.inset)
	}
	first := len(m.sides)
	for i := range border {
		if last := len(m.sides) - 1; last >= first && continues(&m.sides[last], &border[i].side) {
			m.sides[last].b = border[i].b
		} else {
			m.sides = append(m.sides, border[i].side)
		}
	}
	if last := len(m.sides) - 1; last-first >= 3 && continues(&m.sides[last], &m.sides[first]) {
		m.sides[first].a = m.sides[last].a
		m.sides = m.sides[:last]
	}
	m.faces[f].first, m.faces[f].end = int32(first), int32(len(m.sides))
}

// addTable notes the face's cell in each square of its span. A square that it misses gets the
// closest cell, for points that rounding has put just outside.
func (m *coarseMesh) addTable(f int32, r *regions) {
	cells := m.cells.Of(f)
	low, size := r.span(cells)
	fc := &m.faces[f]
	fc.span = span{low, square{low.x + size.x - 1, low.z + size.z - 1}, int32(len(m.tables)) - low.z*size.x - low.x, size.x}
	for z := low.z; z < low.z+size.z; z++ {
		for x := low.x; x < low.x+size.x; x++ {
			closest, least := cells[0], int32(math.MaxInt32)
			for _, c := range cells {
				s := r.squares[c]
				if d := (s.x-x)*(s.x-x) + (s.z-z)*(s.z-z); d < least {
					closest, least = c, d
				}
			}
			m.tables = append(m.tables, closest)
		}
	}
}

// wallMeets reports whether a wall meets the corner at which a side of face f starts,
// by going round the corner from face to face.
func (m *coarseMesh) wallMeets(f int32, s *side) bool {
	const maxFaces = 64
	corner, from := s.a, f
	for range maxFaces {
		if s.across == none {
			return true
		}
		if s.across == f {
			return false
		}
		outline := m.outline(s.across)
		back := m.portal(s.across, from, corner) - m.faces[s.across].first
		if back < 0 {
			return true
		}
		from, s = s.across, &outline[(int(back)+1)%len(outline)]
	}
	return true
}

// portal returns the side of face from that leads to face to and passes p, or none.
func (m *coarseMesh) portal(from, to int32, p geom.Vec2) int32 {
	for i := m.faces[from].first; i < m.faces[from].end; i++ {
		if s := &m.sides[i]; s.across == to && p.Within(p.Closest(s.a, s.b), m.seam) {
			return i
		}
	}
	return none
}

// cellAt returns the cell of a face that p is in.
func (m *coarseMesh) cellAt(f int32, p geom.Vec2) graph.CellID {
	return m.cellIn(&m.faces[f], m.grid.square(p))
}

// cellIn returns a face's cell in a square, or in the closest square of its span.
func (m *coarseMesh) cellIn(fc *face, s square) graph.CellID {
	return m.tables[fc.base+min(max(s.z, fc.low.z), fc.high.z)*fc.width+min(max(s.x, fc.low.x), fc.high.x)]
}

// spot puts a point of a face on the ground.
func (m *coarseMesh) spot(f int32, p geom.Vec2) graph.Spot {
	c := m.cellAt(f, p)
	return graph.Spot{Pos: p.At(m.level.Height(c, p.X, p.Z)), Cell: c}
}

// opening returns the part of a portal that a polyline may cross.
func (m *coarseMesh) opening(portal int32) opening {
	s := &m.sides[portal]
	share := geom.Clamp(m.inset/s.a.Dist(s.b), 0, 0.5)
	return opening{s.a.Lerp(s.b, share), s.b.Lerp(s.a, share)}
}
