package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A groupKey names a group: the open cells that come from one region, or from one polygon of a patch
// within one block of squares. A group's faces depend on its cells alone.
type groupKey struct {
	region  int32 // none in a patch
	polygon graph.PolyID
	block   square
	patch   string
}

// Hash implements pmap.Key.
func (k groupKey) Hash() uint64 {
	return hashOf(pmap.String(k.patch).Hash(), uint64(k.region), uint64(k.polygon), uint64(k.block.x), uint64(k.block.z))
}

type keyedCell graph.CellID

// Hash implements pmap.Key.
func (c keyedCell) Hash() uint64 { return hashOf(uint64(c)) }

// hashOf hashes some words.
func hashOf(words ...uint64) (hash uint64) {
	for _, word := range words {
		hash = geom.Mix(hash ^ word)
	}
	return hash
}

// admits reports whether a cell is there, and is open or opened by the mesh's keys.
func (m *mesh) admits(c graph.CellID) bool {
	if int(c) >= m.level.NumCells() || len(m.level.Edges(c)) == 0 {
		return false
	}
	closed := m.level.Closed(c)
	return closed == 0 || closed&m.keys != 0
}

func (m *mesh) groupOf(c graph.CellID) groupKey {
	from := m.level.Origin(c)
	if from.Patch == nil {
		return groupKey{region: m.regionOf[from.Cell]}
	}
	at := m.grid.scaled(centre(m.level.Edges(c))).Scale(1.0 / regionSquares)
	return groupKey{none, from.Polygon, square{floor(at.X), floor(at.Z)}, from.Patch.Name()}
}

func (m *mesh) facesOfGroup(k groupKey) []int32 {
	if faces, ok := m.groups.Get(k); ok {
		return *faces
	}
	if k.region == none {
		return nil
	}
	return []int32{k.region}
}

// A regrouping is a group that a change bears on.
type regrouping struct {
	key   groupKey
	cells []graph.CellID
	kept  []int32
	parts [][]graph.CellID // of the faces to add
}

// regroup makes the faces of the groups that some changed cells were in, or are in.
func (b *meshBuilder) regroup(cells []graph.CellID) {
	var changed idSet
	var groups []*regrouping
	byKey := map[groupKey]*regrouping{}
	note := func(k groupKey) *regrouping {
		if byKey[k] == nil {
			byKey[k] = &regrouping{key: k}
			groups = append(groups, byKey[k])
		}
		return byKey[k]
	}
	for _, c := range cells {
		if !changed.add(int32(c)) {
			continue
		}
		if f := b.faceOf(c); f != none {
			note(*cmp.Or(b.detail(f).group, &groupKey{region: f}))
		}
		admitted := b.admits(c)
		if admitted {
			g := note(b.groupOf(c))
			g.cells = append(g.cells, c)
		}
		if admitted && b.level.Closed(c) != 0 {
			b.keyed = b.keyed.Set(keyedCell(c), struct{}{})
		} else if b.keyed.Len() > 0 {
			b.keyed = b.keyed.Delete(keyedCell(c))
		}
	}
	// A cell's ID may have moved to another group, so all faces go before any comes.
	for _, g := range groups {
		b.breakUp(g, &changed)
	}
	for _, g := range groups {
		b.addGroup(g)
	}
}

// breakUp divides a group into parts, and removes the faces that are not still one of those.
func (b *meshBuilder) breakUp(g *regrouping, changed *idSet) {
	isChanged := func(c graph.CellID) bool { return changed.has(int32(c)) }
	old := b.facesOfGroup(g.key)
	for _, f := range old {
		for _, c := range b.detail(f).cells {
			if !isChanged(c) {
				g.cells = append(g.cells, c)
			}
		}
	}
	if slices.Sort(g.cells); b.isRegion(g.key, g.cells) {
		g.parts = append(g.parts, b.cellsOf.Of(g.key.region))
	} else if len(g.cells) > 0 {
		slices.SortFunc(g.cells, b.level.CompareCells)
		g.parts = b.appendParts(nil, b.appendPlaced(nil, b.level, g.cells))
	}
	g.parts = slices.DeleteFunc(g.parts, func(part []graph.CellID) bool {
		f := b.faceOf(part[0])
		keep := !slices.ContainsFunc(part, isChanged) && slices.Equal(part, b.detail(f).cells)
		if keep {
			g.kept = append(g.kept, f)
		}
		return keep
	})
	slices.Sort(g.kept)
	for _, f := range old {
		if _, kept := slices.BinarySearch(g.kept, f); !kept {
			b.removeFace(f)
		}
	}
}

func (b *meshBuilder) isRegion(k groupKey, cells []graph.CellID) bool {
	return k.region != none && slices.Equal(cells, b.cellsOf.Of(k.region))
}

func (b *meshBuilder) addGroup(g *regrouping) {
	if len(g.parts) == 1 && b.isRegion(g.key, g.parts[0]) {
		b.addFace(g.key.region, g.parts[0], nil)
		b.groups = b.groups.Delete(g.key)
		return
	}
	key, faces := g.key, g.kept
	for _, part := range g.parts {
		faces = append(faces, b.faceIDs.take())
		b.addFace(faces[len(faces)-1], part, &key)
	}
	if len(faces) == 0 && key.region == none {
		b.groups = b.groups.Delete(key)
	} else {
		b.groups = b.groups.Set(key, &faces)
	}
}

// appendParts divides some cells into convex parts: rectangles of uncut cells, and the others one by one.
// It keeps their order within each part.
func (b *meshBuilder) appendParts(parts [][]graph.CellID, cells []placedCell) [][]graph.CellID {
	low, size := span(cells)
	if size == (square{1, 1}) {
		for _, c := range cells {
			parts = append(parts, []graph.CellID{c.id})
		}
		return parts
	}
	cut := slices.DeleteFunc(slices.Clone(cells), func(c placedCell) bool { return b.level.Origin(c.id).Whole })
	if len(cut) == 0 && b.isConvex(cells) {
		part := make([]graph.CellID, len(cells))
		for i, c := range cells {
			part[i] = c.id
		}
		return append(parts, part)
	}

	// The line that parts the most from the cut cells is best. Failing any, the middle will do.
	line := square{low.x + size.x/2, math.MaxInt32}
	if size.z > size.x {
		line = square{math.MaxInt32, low.z + size.z/2}
	}
	if len(cut) > 0 {
		from, extent := span(cut)
		most := int32(0)
		try := func(squares int32, at square) {
			if squares > most {
				most, line = squares, at
			}
		}
		try((from.x-low.x)*size.z, square{from.x, math.MaxInt32})
		try((low.x+size.x-from.x-extent.x)*size.z, square{from.x + extent.x, math.MaxInt32})
		try((from.z-low.z)*size.x, square{math.MaxInt32, from.z})
		try((low.z+size.z-from.z-extent.z)*size.x, square{math.MaxInt32, from.z + extent.z})
	}
	var before, after []placedCell
	for _, c := range cells {
		if c.x < line.x && c.z < line.z {
			before = append(before, c)
		} else {
			after = append(after, c)
		}
	}
	return b.appendParts(b.appendParts(parts, before), after)
}

// isConvex reports whether some cells fill their convex hull.
func (b *meshBuilder) isConvex(cells []placedCell) bool {
	origin, corners, doubleArea := b.level.Edges(cells[0].id)[0].A.XZ(), b.corners[:0], 0.0
	for _, c := range cells {
		edges := b.level.Edges(c.id)
		before := edges[len(edges)-1].A.XZ().Sub(origin)
		for i := range edges {
			p := edges[i].A.XZ().Sub(origin)
			corners, doubleArea, before = append(corners, p), doubleArea+before.Cross(p), p
		}
	}
	b.corners = corners
	slices.SortFunc(corners, func(p, q geom.Vec2) int { return cmp.Or(cmp.Compare(p.X, q.X), cmp.Compare(p.Z, q.Z)) })
	// These are the hull's two chains, by Andrew's method.
	chain := make([]geom.Vec2, 0, 32)
	for range 2 {
		chain = chain[:0]
		for _, p := range corners {
			for n := len(chain); n >= 2 && chain[n-1].Sub(chain[n-2]).Cross(p.Sub(chain[n-1])) <= 0; n-- {
				chain = chain[:n-1]
			}
			chain = append(chain, p)
		}
		for i := 1; i < len(chain); i++ {
			doubleArea -= chain[i-1].Cross(chain[i])
		}
		slices.Reverse(corners)
	}
	return -doubleArea < b.epsilon*b.level.Metre()
}
