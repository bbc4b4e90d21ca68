package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// none stands for no face, side, vertex or arc.
const none = -1

// A floor is the open ground as a mesh of convex faces. A face is a region or, where a shut gate
// blocks part of a region, one of that region's open cells. Blocked cells are in no face, so
// nothing that walks a floor has to know about gates.
type floor struct {
	level *graph.Level
	grid  grid
	shut  *graph.Blocked
	// seam is how far apart the two sides of a joined edge can be, and inset is how far
	// paths keep from corners while they are worked on.
	seam, inset float64
	hair        float64 // a distance that only rounding makes
	pitch       float64 // the distance between the network's vertices on a portal

	faces  []face
	sides  []side
	tables []graph.CellID
	faceOf []int32 // by cell; none if it is blocked
	cells  groups[graph.CellID]
}

// A face is a convex piece of ground of one area.
type face struct {
	first, end int32 // its outline in floor.sides, with the face on the left
	region     int32
	span
	area graph.AreaID
}

// A span is the squares from low to high. A face's cell in square (x, z) is at base+z*width+x in floor.tables.
type span struct {
	low, high   square
	base, width int32
}

// table returns where the span's cells begin in floor.tables.
func (s *span) table() int32 { return s.base + s.low.z*s.width + s.low.x }

// A side is a stretch of a face's outline that is a wall, or a portal to one other face.
// To someone who leaves through a portal, a is on the right.
type side struct {
	a, b   point
	across int32 // none at a wall
	// aWalled and bWalled say that a wall meets that end of a portal, so that a path which
	// bends there has a reason to.
	aWalled, bWalled bool
}

// openFloor returns the floor on which no gate is shut.
func openFloor(l *graph.Level, r *regions) *floor {
	fl := newFloor(l, r, nil)
	fl.pitch = fl.finestPitch()
	return fl
}

func newFloor(l *graph.Level, r *regions, shut *graph.Blocked) *floor {
	fl := &floor{level: l, grid: r.grid, shut: shut, seam: 0.03 * l.Metre(), inset: 1e-5 * l.Metre(), hair: 1e-7 * l.Metre()}
	fl.assignFaces(r, shut)
	fl.sides = make([]side, 0, 5*len(fl.faces))
	var rim []rimEdge
	for f := range int32(len(fl.faces)) {
		rim = fl.appendRim(rim[:0], f)
		fl.addOutline(f, rim)
		fl.addTable(f, r)
	}
	for f := range int32(len(fl.faces)) {
		outline := fl.outline(f)
		for i := range outline {
			walled := fl.walled(f, &outline[i])
			outline[i].aWalled = walled
			outline[(i+len(outline)-1)%len(outline)].bWalled = walled
		}
	}
	return fl
}

func (fl *floor) outline(f int32) []side { return fl.sides[fl.faces[f].first:fl.faces[f].end] }

func (fl *floor) assignFaces(r *regions, shut *graph.Blocked) {
	broken := make([]bool, r.cells.len())
	for _, c := range shut.Cells() {
		broken[r.of[c]] = true
	}
	fl.faceOf = make([]int32, len(r.of))
	fl.faces = make([]face, 0, len(broken))
	fl.cells = groups[graph.CellID]{start: make([]int32, 1, len(broken)+1), items: make([]graph.CellID, 0, len(r.of))}
	add := func(region int32, cells ...graph.CellID) {
		for _, c := range cells {
			fl.faceOf[c] = int32(len(fl.faces))
		}
		fl.faces = append(fl.faces, face{region: region, area: fl.level.CellArea(cells[0])})
		fl.cells.items = append(fl.cells.items, cells...)
		fl.cells.start = append(fl.cells.start, int32(len(fl.cells.items)))
	}
	for region := range int32(len(broken)) {
		if !broken[region] {
			add(region, r.cells.of(region)...)
			continue
		}
		for _, c := range r.cells.of(region) {
			if shut.Has(c) {
				fl.faceOf[c] = none
			} else {
				add(region, c)
			}
		}
	}
}

// A rimEdge is a cell's edge on the outline of its face.
type rimEdge struct {
	a, b    point
	across  int32
	bearing float64
}

// appendRim appends a face's outer edges, in order round it.
func (fl *floor) appendRim(rim []rimEdge, f int32) []rimEdge {
	cells := fl.cells.of(f)
	var middle point
	for _, c := range cells {
		edges := fl.level.Edges(c)
		for i := range edges {
			across := int32(none)
			if edges[i].Across != graph.NoCell {
				across = fl.faceOf[edges[i].Across]
			}
			if across != f {
				rim = append(rim, rimEdge{a: plan(edges[i].A), b: plan(edgeEnd(edges, i)), across: across})
				middle = middle.add(plan(edges[i].A))
			}
		}
	}
	if len(cells) > 1 {
		middle = middle.scale(1 / float64(len(rim)))
		for i := range rim {
			rim[i].bearing = bearing(rim[i].a.lerp(rim[i].b, 0.5).sub(middle))
		}
		slices.SortFunc(rim, func(a, b rimEdge) int { return cmp.Compare(a.bearing, b.bearing) })
	}
	return rim
}

// bearing grows with a direction's angle, from 0 to 4, and needs no trigonometry.
func bearing(d point) float64 {
	share := d.x / (math.Abs(d.x) + math.Abs(d.z))
	if d.z < 0 {
		return 3 + share
	}
	return 1 - share
}

// addOutline merges each run of the rim that is straight and has one neighbour into a side.
func (fl *floor) addOutline(f int32, rim []rimEdge) {
	continues := func(a, b point, across int32, e *rimEdge) bool {
		return across == e.across && b.near(e.a, fl.inset) && b.near(b.onto(a, e.b), fl.inset)
	}
	first := len(fl.sides)
	for i := range rim {
		if n := len(fl.sides); n > first {
			if last := &fl.sides[n-1]; continues(last.a, last.b, last.across, &rim[i]) {
				last.b = rim[i].b
				continue
			}
		}
		fl.sides = append(fl.sides, side{a: rim[i].a, b: rim[i].b, across: rim[i].across})
	}
	if n := len(fl.sides); n-first > 3 {
		head, last := &fl.sides[first], &fl.sides[n-1]
		if continues(last.a, last.b, last.across, &rimEdge{a: head.a, b: head.b, across: head.across}) {
			head.a = last.a
			fl.sides = fl.sides[:n-1]
		}
	}
	fl.faces[f].first, fl.faces[f].end = int32(first), int32(len(fl.sides))
}

// addTable notes the face's cell in each square of its span. A square that it misses gets the
// closest cell, for points that rounding has put just outside.
func (fl *floor) addTable(f int32, r *regions) {
	cells := fl.cells.of(f)
	low, size := r.span(cells)
	fc := &fl.faces[f]
	fc.span = span{low, square{low.x + size.x - 1, low.z + size.z - 1}, int32(len(fl.tables)) - low.z*size.x - low.x, size.x}
	for z := low.z; z < low.z+size.z; z++ {
		for x := low.x; x < low.x+size.x; x++ {
			closest, least := cells[0], int32(math.MaxInt32)
			for _, c := range cells {
				s := r.squares[c]
				if d := (s.x-x)*(s.x-x) + (s.z-z)*(s.z-z); d < least {
					closest, least = c, d
				}
			}
			fl.tables = append(fl.tables, closest)
		}
	}
}

// walled reports whether a wall meets the corner at which a side of face f starts,
// by going round the corner from face to face.
func (fl *floor) walled(f int32, s *side) bool {
	const mostFaces = 64
	corner, from := s.a, f
	for range mostFaces {
		if s.across == none {
			return true
		}
		if s.across == f {
			return false
		}
		outline := fl.outline(s.across)
		back := fl.portal(s.across, from, corner) - fl.faces[s.across].first
		if back < 0 {
			return true
		}
		from, s = s.across, &outline[(int(back)+1)%len(outline)]
	}
	return true
}

// portal returns the side of face from that leads to face to and passes p, or none.
func (fl *floor) portal(from, to int32, p point) int32 {
	for i := fl.faces[from].first; i < fl.faces[from].end; i++ {
		if s := &fl.sides[i]; s.across == to && p.near(p.onto(s.a, s.b), fl.seam) {
			return i
		}
	}
	return none
}

// cellAt returns the cell of a face that p is in.
func (fl *floor) cellAt(f int32, p point) graph.CellID {
	return fl.cellIn(&fl.faces[f], fl.grid.square(p))
}

// cellIn returns a face's cell in a square, or in the closest square of its span.
func (fl *floor) cellIn(fc *face, s square) graph.CellID {
	return fl.tables[fc.base+min(max(s.z, fc.low.z), fc.high.z)*fc.width+min(max(s.x, fc.low.x), fc.high.x)]
}

// spot puts a point of a face on the ground.
func (fl *floor) spot(f int32, p point) graph.Spot {
	c := fl.cellAt(f, p)
	return graph.Spot{Pos: p.at(fl.level.Height(c, p.x, p.z)), Cell: c}
}
