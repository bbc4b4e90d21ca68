package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// none stands for no face or vertex.
const none = -1

// A mesh is the ground that is open to some keys and a radius, as convex faces. Closed cells are in
// no face, so nothing that walks the mesh has to know about solids. It is immutable, and shares what
// has not changed with the mesh that it followed from.
//
// The IDs of faces depend on that history and have holes. Their keys do not, and break all ties.
type mesh struct {
	level *graph.Level
	*regions
	keys graph.Keys

	faces   paged.Array[face]
	details paged.Array[faceDetail]
	faceIDs idPool
	ofArea  [math.MaxUint8 + 1]int32 // the number of faces

	faceOfCell paged.Array[int32]            // one more than the face
	groups     pmap.Map[groupKey, *[]int32]  // the faces of each group that is not one whole region
	keyed      pmap.Map[keyedCell, struct{}] // the closed cells that keys open

	erosion // for a radius; the three fields above are then empty
}

// A face is a convex piece of ground of one area. A hole in the IDs has no sides.
type face struct {
	sides []side // with the face on the left
	// table has the face's cell in each square from low on, row by row, and up to low plus last.
	table        []graph.CellID
	low          square
	cell         graph.CellID // any of its cells, which all have one surface
	lastX, lastZ uint8
	area         graph.AreaID
}

// A faceDetail is what queries seldom need of a face.
type faceDetail struct {
	key    cch.Key
	bounds graph.Box
	cells  []graph.CellID
	links  []*link   // that start or end in it, in an order that depends only on them
	group  *groupKey // nil for a whole region
}

// A side is a stretch of a face's outline that is a wall, or a portal to one other face.
// To someone who leaves through a portal, a is on the right.
type side struct {
	a, b   geom.Vec2
	across int32 // none at a wall
	// wallAtA and wallAtB say that a wall meets that end of a portal, so that a path which
	// turns there has a reason to.
	wallAtA, wallAtB bool
}

// A place is a spot and the face that it is in, or none.
type place struct {
	graph.Spot
	face int32
}

func (m *mesh) face(f int32) *face { return m.faces.At(uint32(f)) }

func (m *mesh) detail(f int32) *faceDetail { return m.details.At(uint32(f)) }

func (m *mesh) outline(f int32) []side { return m.face(f).sides }

func (m *mesh) exists(f int32) bool { return m.detail(f).cells != nil }

// faceOf returns the face that a cell is in, or none. The mesh must have no radius.
func (m *mesh) faceOf(c graph.CellID) int32 {
	if int(c>>paged.Shift) >= len(m.faceOfCell) {
		return none
	}
	return *m.faceOfCell.At(uint32(c)) - 1
}

// portal returns the index of the side of face from that leads to face to and passes p, or none.
func (m *mesh) portal(from, to int32, p geom.Vec2) int {
	outline := m.outline(from)
	for i := range outline {
		if s := &outline[i]; s.across == to && p.Within(p.Closest(s.a, s.b), m.seam) {
			return i
		}
	}
	return none
}

func (s *side) squaredGap(p geom.Vec2) float64 { return p.Closest(s.a, s.b).Sub(p).LenSquared() }

// cellAt returns the cell of a face that p is in.
func (m *mesh) cellAt(f int32, p geom.Vec2) graph.CellID { return m.face(f).cellIn(m.grid.square(p)) }

// cellIn returns a face's cell in a square, or in the closest square of its table.
func (fc *face) cellIn(s square) graph.CellID {
	return fc.table[min(max(s.z-fc.low.z, 0), int32(fc.lastZ))*(int32(fc.lastX)+1)+min(max(s.x-fc.low.x, 0), int32(fc.lastX))]
}

// spot puts a point of a face on the ground.
func (m *mesh) spot(f int32, p geom.Vec2) graph.Spot {
	c := m.cellAt(f, p)
	return graph.Spot{Pos: p.At(m.level.Height(c, p.X, p.Z)), Cell: c}
}

// addNeighbours adds the faces across a face's portals to a set.
func (m *mesh) addNeighbours(set *idSet, f int32) {
	for _, s := range m.outline(f) {
		if s.across != none {
			set.add(s.across)
		}
	}
}

// flood sets near to some faces and all that they lead to through portals that come within a distance of a box, in plan.
func (m *mesh) flood(near *idSet, box graph.Box, distance float64, faces ...int32) {
	box = box.Grown(distance, 0)
	near.reset()
	near.addAll(faces)
	for i := 0; i < len(near.list); i++ {
		for _, s := range m.outline(near.list[i]) {
			if s.across != none && !near.has(s.across) && s.mayMeet(&box) {
				near.add(s.across)
			}
		}
	}
}

// mayMeet reports whether a side's bounds meet a box in plan.
func (s *side) mayMeet(b *graph.Box) bool {
	return (s.a.X >= b.Min.X || s.b.X >= b.Min.X) && (s.a.X <= b.Max.X || s.b.X <= b.Max.X) &&
		(s.a.Z >= b.Min.Z || s.b.Z >= b.Min.Z) && (s.a.Z <= b.Max.Z || s.b.Z <= b.Max.Z)
}
