package export

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// wall is what lies across a side that has no neighbour.
const wall = -1

// A corner starts a side of an outline.
type corner struct {
	at     geom.Vec // in plan
	across int32    // the polygon beyond the side
}

// A face is a convex part of one of the level's polygons, anticlockwise. Each side has one neighbour,
// so consecutive sides may lie on one line.
type face struct {
	polygon int32
	corners []corner
}

func (f *face) side(i int) (a, b geom.Vec) {
	return f.corners[i].at, f.corners[(i+1)%len(f.corners)].at
}

func (f *face) outline() []geom.Vec {
	points := make([]geom.Vec, len(f.corners))
	for i, c := range f.corners {
		points[i] = c.at
	}
	return points
}

// A mesh is a level's polygons and links, with y up.
type mesh struct {
	level *graph.Level
	// turn goes from mesh axes to the file's, and back.
	turn  func(geom.Vec) geom.Vec
	faces []face
	cells csr.Lists[graph.CellID] // by polygon
	links []link
}

// A link has its ends on the ground.
type link struct {
	graph.Link
	id       int
	polygons [2]int32
}

func newMesh(l *graph.Level, turn func(geom.Vec) geom.Vec) *mesh {
	m := &mesh{level: l, turn: turn}
	m.cells = csr.Group(l.NumPolygons(), func(add func(int32, graph.CellID)) {
		for c := range l.Cells() {
			add(int32(l.CellPolygon(c)), c)
		}
	})
	for polygon := range int32(l.NumPolygons()) {
		if f := m.join(polygon); len(f.corners) >= 3 {
			m.faces = append(m.faces, f)
		}
	}
	for _, arc := range l.Arcs() {
		if !arc.Back {
			k := link{l.Links()[arc.Link], int(arc.Link), [2]int32{int32(l.CellPolygon(arc.From.Cell)), int32(l.CellPolygon(arc.To.Cell))}}
			k.From, k.To = turn(arc.From.Pos), turn(arc.To.Pos)
			m.links = append(m.links, k)
		}
	}
	slices.SortFunc(m.links, func(a, b link) int { return cmp.Compare(a.id, b.id) })
	return m
}

func (m *mesh) area(polygon int32) graph.AreaID { return m.level.CellArea(m.cells.Of(polygon)[0]) }

// ground returns a point at a polygon's height.
func (m *mesh) ground(polygon int32, p geom.Vec) geom.Vec {
	own := m.turn(p)
	return p.XZ().At(m.level.Height(m.cells.Of(polygon)[0], own.X, own.Z))
}

// metres returns a length in the level's unit.
func (m *mesh) metres(length float64) float64 { return float64(length * m.level.Metre()) }

// A portal is a stretch of a polygon's side, in lengths along it, with a neighbour.
type portal struct {
	from, to float64
	across   int32
}

// join puts a polygon's cells together.
func (m *mesh) join(polygon int32) face {
	l := m.level
	var points []geom.Vec
	for _, c := range m.cells.Of(polygon) {
		for _, e := range l.Edges(c) {
			points = append(points, m.turn(e.A).XZ().At(0))
		}
	}
	outline := hull(points, m.metres(1e-7))
	if len(outline) < 3 {
		return face{}
	}
	mirrored := geom.Turn(geom.Vec{}, m.turn(geom.Vec{X: 1}), m.turn(geom.Vec{Z: 1})) < 0
	portals := make([][]portal, len(outline))
	for _, c := range m.cells.Of(polygon) {
		edges := l.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell || int32(l.CellPolygon(e.Across)) == polygon {
				continue
			}
			a, b := m.turn(e.A), m.turn(edges[(i+1)%len(edges)].A)
			if mirrored {
				a, b = b, a
			}
			if side, from, to := sideUnder(outline, a, b); side >= 0 {
				portals[side] = append(portals[side], portal{from, to, int32(l.CellPolygon(e.Across))})
			}
		}
	}
	f := face{polygon: polygon}
	for i, a := range outline {
		_, b := geom.Neighbours(outline, i)
		f.corners = appendSide(f.corners, a, b, portals[i], m.metres(1e-5))
	}
	return f
}

// sideUnder returns the side of an outline that an edge lies on, and how far along it the edge's ends are.
func sideUnder(outline []geom.Vec, a, b geom.Vec) (side int, from, to float64) {
	side, least := -1, math.Inf(1)
	for i, p := range outline {
		_, q := geom.Neighbours(outline, i)
		onA, shareA := a.ClosestXZ(p, q)
		onB, shareB := b.ClosestXZ(p, q)
		if d := onA.DistXZ(a) + onB.DistXZ(b); d < least && shareA < shareB {
			side, least, from, to = i, d, float64(shareA*p.DistXZ(q)), float64(shareB*p.DistXZ(q))
		}
	}
	return side, from, to
}

// appendSide appends a corner at a, and one wherever the neighbour changes before b.
func appendSide(dst []corner, a, b geom.Vec, portals []portal, slack float64) []corner {
	slices.SortFunc(portals, func(p, q portal) int { return cmp.Or(cmp.Compare(p.from, q.from), cmp.Compare(p.across, q.across)) })
	length, first, reached := a.DistXZ(b), len(dst), 0.0
	start := func(across int32) {
		if len(dst) == first || dst[len(dst)-1].across != across {
			dst = append(dst, corner{a.Lerp(b, reached/length), across})
		}
	}
	for _, p := range portals {
		if p.from-reached > slack {
			start(wall)
			reached = p.from
		}
		start(p.across)
		reached = max(reached, p.to)
	}
	if length-reached > slack || len(dst) == first {
		start(wall)
	}
	return dst
}

// hull returns the convex outline round some points, without corners that are within slack of a straight line.
func hull(points []geom.Vec, slack float64) []geom.Vec {
	slices.SortFunc(points, func(a, b geom.Vec) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Z, b.Z)) })
	var outline []geom.Vec
	for range 2 {
		first := len(outline)
		for _, p := range points {
			for n := len(outline); n >= first+2 && geom.Turn(outline[n-2], outline[n-1], p) <= 0; n-- {
				outline = outline[:n-1]
			}
			outline = append(outline, p)
		}
		outline = outline[:max(first, len(outline)-1)]
		slices.Reverse(points)
	}
	for i := 0; i < len(outline) && len(outline) > 3; i++ {
		before, after := geom.Neighbours(outline, i)
		if on, _ := outline[i].ClosestXZ(before, after); on.DistXZ(outline[i]) <= slack {
			outline = slices.Delete(outline, i, i+1)
			i--
		}
	}
	return outline
}
