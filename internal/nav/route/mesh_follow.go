package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/arena"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A meshBuilder makes a mesh's faces out of a level's cells.
type meshBuilder struct {
	*meshDraft
	newFaceOf draft[int32]
	// outlined are the faces whose outlines may have changed, and starts the cells whose links may have.
	outlined, starts idSet

	tables  arena.Arena[graph.CellID]
	placed  []placedCell
	table   []graph.CellID
	border  []borderEdge
	merged  []side
	corners []geom.Vec2
}

func newMeshBuilder(old *mesh, l *graph.Level) *meshBuilder {
	b := &meshBuilder{meshDraft: newMeshDraft(old, l)}
	b.newFaceOf, b.tables.Chunk = newDraft(&b.faceOfCell), b.sides.Chunk
	return b
}

// newMesh returns the mesh of a level as it was loaded, whose faces are its regions, and lists them.
func newMesh(l *graph.Level) (*mesh, []int32) {
	r := newRegions(l)
	count := int32(r.cellsOf.Len())
	b := newMeshBuilder(&mesh{regions: r, faceIDs: idPool{next: count}}, l)
	for f := range count {
		b.addFace(f, r.cellsOf.Of(f), nil)
	}
	b.finish()
	if r.order = attachedOrder(l, int(count)); r.order == nil {
		r.order = dissect(b.mesh)
	}
	for f := range count {
		b.detail(f).key = r.order.keyOfRegion(f)
	}
	return b.done()
}

// follow returns the mesh of another version of the level, and the faces that it touched. The keys
// may differ from m's only if m is of the base.
func (m *mesh) follow(l *graph.Level, keys graph.Keys) (*mesh, []int32) {
	if m.radius > 0 {
		return m.followEroded(m.whole.follow(l, keys))
	}
	b := newMeshBuilder(m, l)
	b.keys = keys
	b.regroup(l.AppendChangedCells(nil, m.level))
	b.finish()
	return b.done()
}

func (b *meshBuilder) removeFace(f int32) {
	b.addNeighbours(&b.outlined, f)
	for _, c := range b.detail(f).cells {
		*b.newFaceOf.write(int32(c)) = 0
	}
	for len(b.detail(f).links) > 0 {
		k := b.detail(f).links[0]
		b.starts.add(int32(k.From.Cell))
		b.detach(k)
	}
	if b.remove(f); int(f) >= b.cellsOf.Len() {
		b.faceIDs.give(f)
	}
}

// addFace makes a face of some cells, which it keeps.
func (b *meshBuilder) addFace(f int32, cells []graph.CellID, group *groupKey) {
	detail := faceDetail{cells: cells, group: group, bounds: geom.EmptyBox}
	for _, c := range cells {
		*b.newFaceOf.write(int32(c)) = f + 1
		bounds := b.level.CellBounds(c)
		detail.bounds.Merge(&bounds)
		if len(b.level.ArcsFrom(c)) > 0 || b.keys != 0 {
			b.starts.add(int32(c))
		}
	}
	switch {
	case group != nil:
		detail.key = b.keyOfPiece(group, cells[0])
	case !b.first:
		detail.key = b.order.keyOfRegion(f)
	}
	b.add(f, b.faceWithTable(cells), detail)
	b.outlined.add(f)
}

// keyOfPiece returns the key of the face that begins with a cell. It comes beside its region's or, in a
// patch, beside that of a region nearby. Among those, it goes by where it is.
func (b *meshBuilder) keyOfPiece(group *groupKey, c graph.CellID) cch.Key {
	at, region := centre(b.level.Edges(c)), group.region
	y := b.level.Height(c, at.X, at.Z)
	if region == none {
		reach := 2 * b.level.Spacing()
		under, _ := b.level.Base().Snap(at.At(y), graph.Reach{Side: reach, Vertical: 8 * reach})
		if region = 0; int(under.Cell) < len(b.regionOf) {
			region = b.regionOf[under.Cell]
		}
	}
	return cch.Key{b.order[region], b.grid.zOrder(at), hashOf(group.Hash(), math.Float64bits(at.X), math.Float64bits(y), math.Float64bits(at.Z))}
}

// faceWithTable returns a face with its cell in each square of its span. A square that it misses gets the
// closest cell, for points that rounding has put just outside. Where a bent cut has left a sliver of the
// next square's in it, the cell nearer the middle counts.
func (b *meshBuilder) faceWithTable(cells []graph.CellID) face {
	b.placed = b.appendPlaced(b.placed[:0], b.level, cells)
	low, size := span(b.placed)
	b.table = b.table[:0]
	for z := low.z; z < low.z+size.z; z++ {
		for x := low.x; x < low.x+size.x; x++ {
			middle, closest, least := geom.Vec2{X: float64(x) + 0.5, Z: float64(z) + 0.5}, cells[0], math.Inf(1)
			for _, c := range b.placed {
				d := c.middle.Sub(middle).LenSquared()
				if c.square != (square{x, z}) {
					d++
				}
				if d < least {
					closest, least = c.id, d
				}
			}
			b.table = append(b.table, closest)
		}
	}
	return face{table: b.tables.Clone(b.table), low: low, cell: cells[0], lastX: uint8(size.x - 1), lastZ: uint8(size.z - 1), area: b.level.CellArea(cells[0])}
}

// finish gives the faces their outlines and links.
func (b *meshBuilder) finish() {
	for i := 0; i < len(b.outlined.list); i++ {
		f := b.outlined.list[i]
		if !b.exists(f) {
			continue
		}
		added := b.outline(f) == nil
		if b.setOutline(f, b.trace(f)); added {
			b.addNeighbours(&b.outlined, f)
		}
	}
	b.markWalls()
	b.relink(b.starts.list)
}

// A borderEdge is a cell's edge on the outline of its face.
type borderEdge struct {
	side
	angle float64
}

// trace returns a face's outline, which is valid until the next call.
func (b *meshBuilder) trace(f int32) []side {
	cells, border := b.detail(f).cells, b.border[:0]
	var middle geom.Vec2
	for _, c := range cells {
		edges := b.level.Edges(c)
		for i := range edges {
			if across := b.faceOf(b.level.Through(c, &edges[i], b.keys)); across != f {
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
	b.border, b.merged = border, b.merged[:0]
	for i := range border {
		b.merged = append(b.merged, border[i].side)
	}
	return b.mergeSides(b.merged)
}

// pseudoAngle grows with a direction's angle, from 0 to 4, and needs no trigonometry.
func pseudoAngle(d geom.Vec2) float64 {
	share := d.X / (math.Abs(d.X) + math.Abs(d.Z))
	if d.Z < 0 {
		return 3 + share
	}
	return 1 - share
}

// mergeSides merges each run of an outline that is straight and has one neighbour into a side, in place.
func (m *mesh) mergeSides(border []side) []side {
	continues := func(s, next *side) bool {
		return s.across == next.across && s.b.Within(next.a, m.inset) && s.b.Within(s.b.Closest(s.a, next.b), m.inset)
	}
	sides := border[:1]
	for _, next := range border[1:] {
		if last := &sides[len(sides)-1]; continues(last, &next) {
			last.b = next.b
		} else {
			sides = append(sides, next)
		}
	}
	if last := len(sides) - 1; last >= 3 && continues(&sides[last], &sides[0]) {
		sides[0].a, sides = sides[last].a, sides[:last]
	}
	return sides
}
