package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Numbering gives tiles the IDs of their own nodes. Block b is the IDs from b*BlockNodes on.
type Numbering map[Tile][]uint32

// An Edit changes a level's solids and patches.
type Edit struct {
	Add, Remove   []Solid
	AddPatches    []*Patch // each replaces any of its name
	RemovePatches []string
	// Numbering is nil for tiles to be given free blocks as they need them. Otherwise it has the
	// blocks of every tile whose blocks change, as another process gave them out.
	Numbering Numbering
}

// Apply returns the level after an edit, at a cost that follows what the edit touches. The ground
// depends only on the base and the resulting solids and patches; the IDs past the base's depend on
// history too. With nothing left, it returns the base. Without a linker, no link is generated anew.
func (l *Level) Apply(edit Edit, linker Linker) (*Level, error) {
	if len(edit.Add)+len(edit.Remove)+len(edit.AddPatches)+len(edit.RemovePatches)+len(edit.Numbering) == 0 {
		return l, nil
	}
	e := newEditor(l)
	if err := errors.Join(e.placeSolids(edit), e.placePatches(edit)); err != nil {
		return nil, err
	}
	if e.solids.Empty() && e.patchNamed.Len() == 0 {
		return l.Base(), nil
	}
	e.stitch(e.recut())
	if err := e.number(edit.Numbering); err != nil {
		return nil, err
	}
	e.pack()
	e.relink(linker)
	e.finish()
	return e.Level, nil
}

// An editor makes the next version of a level. Each stage has a file.
type editor struct {
	*Level
	old       *Level
	cellPages paged.Editor[*liveCell]
	nodePages paged.Editor[*liveNode]

	changedSolids   []*placed // that stop walking, and came or went
	changedPatches  []*Patch  // that replace ground
	changedGeometry []*Patch
	recuts          []source        // whose pieces have changed
	fresh           map[CellID]bool // those pieces
	owned           map[CellID]bool // the cells that this edit has made or copied, and so may write to
	dirty           map[Tile]*tile  // its own copies
	sides           map[source][]side
}

func newEditor(old *Level) *editor {
	l := new(*old)
	if l.base == nil {
		l.base = old
		l.cells, l.nodes = blank(len(l.cellPoly), deadCells), blank(len(l.nodePos), deadNodes)
		l.solids, l.patches = geom.NewBoxMap[*placed](l.TileSize()), geom.NewBoxMap[*Patch](l.TileSize())
		l.extraLinks, l.geometryPatches = geom.NewBoxMap[*liveLink](l.TileSize()), l.patches
	}
	l.usedCells, l.usedBlocks = l.usedCells.clone(), l.usedBlocks.clone()
	return &editor{
		Level: l, old: old, cellPages: paged.Array[*liveCell](l.cells).Edit(), nodePages: paged.Array[*liveNode](l.nodes).Edit(),
		fresh: map[CellID]bool{}, owned: map[CellID]bool{}, dirty: map[Tile]*tile{}, sides: map[source][]side{},
	}
}

// blank returns overrides that say nothing of the base's n IDs, and that those after them are dead.
func blank[T any](n int, dead *[paged.Len]*T) overrides[T] {
	last := new(*dead)
	clear(last[:n%paged.Len])
	return append(slices.Repeat(overrides[T]{new([paged.Len]*T)}, n/paged.Len), last)
}

func (e *editor) setCell(c CellID, v *liveCell) {
	if e.owned[c] = v != nil && v != deadCell; e.cells.at(uint32(c)) != v {
		e.cellPages.Grow(int(c)+1, deadCells)
		*e.cellPages.Write(uint32(c)) = v
		e.cells = overrides[liveCell](e.cellPages.Array)
	}
}

func (e *editor) setNode(n NodeID, v *liveNode) {
	if was := e.nodes.at(uint32(n)); was != v && (was == nil || v == nil || *was != *v) {
		*e.nodePages.Write(uint32(n)) = v
		e.nodes = overrides[liveNode](e.nodePages.Array)
	}
}

// own returns a cell for writing.
func (e *editor) own(c CellID) *liveCell {
	v := e.cells.at(uint32(c))
	if e.owned[c] {
		return v
	}
	if v == nil {
		v = e.wholeCell(c)
		e.tile(e.tileOf(v.source)).list(v.source)
	} else {
		v = new(*v)
	}
	v.edges = slices.Clone(v.edges)
	e.setCell(c, v)
	return v
}

// wholeCell returns an override that says the same as the base.
func (e *editor) wholeCell(c CellID) *liveCell {
	v := e.newCell(source{cell: c})
	v.edges, v.whole, v.packed = e.base.Edges(c), true, e.locator.packed[c]
	v.joins = make([]join, len(v.edges))
	for i, edge := range v.edges {
		v.joins[i] = join{line: int32(i), beyond: edge.Across}
		if edge.Across != NoCell {
			v.joins[i].lineBeyond = e.base.edgeWith(edge.Across, edge.Node)
		}
	}
	if arcs := e.base.ArcsFrom(c); len(arcs) > 0 || v.packed.count > inlineEdges {
		v.more = &cellExtras{overflow: e.base.packedOutline(c), arcs: arcs}
	}
	return v
}

func (e *editor) newCell(s source) *liveCell {
	from := s.of(e.Level)
	polygon := from.cellPoly[s.cell]
	return &liveCell{source: s, surface: &from.surfaces[polygon], area: from.polyArea[polygon], more: noExtras}
}

// edgeWith returns the index of a cell's edge that has a node.
func (l *Level) edgeWith(c CellID, n NodeID) int32 {
	return int32(slices.IndexFunc(l.Edges(c), func(e Edge) bool { return e.Node == n }))
}

// tile returns a tile for writing.
func (e *editor) tile(at Tile) *tile {
	t := e.dirty[at]
	if t == nil {
		was, _ := e.tiles.Get(at)
		t = new(*was.orNone())
		t.sources, e.dirty[at] = slices.Clone(t.sources), t
	}
	return t
}

func (t *tile) list(s source) {
	if i, found := slices.BinarySearchFunc(t.sources, s, source.compare); !found {
		t.sources = slices.Insert(t.sources, i, s)
	}
}

func (e *editor) placeSolids(edit Edit) error {
	var lists [2][]*placed
	for which, solids := range [2][]Solid{edit.Remove, edit.Add} {
		for _, s := range solids {
			if err := s.Check(); err != nil {
				return fmt.Errorf("a solid is wrong: %w", err)
			}
			p := e.place(s)
			lists[which], e.groundHash = append(lists[which], p), e.groundHash+uint64(2*which-1)*p.hash
			if s.Blocks&BlocksWalk != 0 {
				e.changedSolids = append(e.changedSolids, p)
			}
		}
	}
	// Adding first lets an edit remove what it adds.
	var ok bool
	e.solids, _ = e.solids.With(nil, lists[1])
	if e.solids, ok = e.solids.With(lists[0], nil); !ok {
		return errors.New("the edit removes a solid that the level does not have")
	}
	return nil
}

func (e *editor) placePatches(edit Edit) error {
	for _, name := range edit.RemovePatches {
		if _, ok := e.patchNamed.Get(pmap.String(name)); !ok {
			return fmt.Errorf("the edit removes a patch, %.80q, that the level does not have", name)
		}
		e.patchNamed = e.patchNamed.Delete(pmap.String(name))
	}
	for _, p := range edit.AddPatches {
		// A patch that is there already keeps its address, by which its cells are known.
		if was, ok := e.old.patchNamed.Get(pmap.String(p.name)); ok && was.hash == p.hash {
			p = was
		}
		e.patchNamed = e.patchNamed.Set(pmap.String(p.name), p)
	}
	var removed, added []*Patch
	for _, change := range e.patchNamed.Diff(e.old.patchNamed) {
		if change.Old != nil {
			removed, e.groundHash = append(removed, change.Old), e.groundHash-change.Old.hash
		}
		if change.New != nil {
			added, e.groundHash = append(added, change.New), e.groundHash+change.New.hash
		}
	}
	removed, removedGeometry := splitGeometry(removed)
	added, addedGeometry := splitGeometry(added)
	for _, p := range addedGeometry {
		p.geometry.index()
	}
	e.geometryPatches, _ = e.geometryPatches.With(removedGeometry, addedGeometry)
	e.changedGeometry = slices.Concat(removedGeometry, addedGeometry)
	if e.changedPatches = slices.Concat(removed, added); len(e.changedPatches) > 0 {
		e.patches, _ = e.patches.With(removed, added)
		e.bounds = e.base.bounds
		for p := range e.patches.All() {
			if p.level != nil {
				e.bounds.Merge(&p.level.bounds)
			}
		}
	}
	return nil
}

// hasPatch reports whether the level has that very patch. It has the base, which is nil.
func (l *Level) hasPatch(p *Patch) bool {
	if p == nil {
		return true
	}
	now, _ := l.patchNamed.Get(pmap.String(p.name))
	return now == p
}

// patchIn reports whether any patch overlaps a box.
func (l *Level) patchIn(b Box) bool {
	return !l.patches.Overlapping(b, func(*Patch) bool { return false })
}

// finish drops the overrides that say the same as the base, and stores the tiles.
func (e *editor) finish() {
	for c, owned := range e.owned {
		if v := e.cells.at(uint32(c)); owned && int(c) < len(e.cellPoly) && v.closed == 0 && v.packed == e.locator.packed[c] &&
			slices.Equal(v.edges, e.base.Edges(c)) && slices.Equal(v.more.arcs, e.base.ArcsFrom(c)) && len(v.more.keyed) == 0 && e.sameBeyond(c, v) {
			e.setCell(c, nil)
		}
	}
	for _, at := range slices.Collect(maps.Keys(e.dirty)) {
		t := e.dirty[at]
		t.sources = slices.DeleteFunc(t.sources, func(s source) bool {
			return !e.hasPatch(s.patch) || s.patch == nil && e.cells.at(uint32(s.cell)) == nil
		})
		e.groundHash -= t.hash
		e.summarize(t)
		e.groundHash += t.hash
		if len(t.sources) == 0 {
			e.tiles = e.tiles.Delete(at)
		} else {
			e.tiles = e.tiles.Set(at, t)
		}
	}
	e.lazy.whole = surveyOnce(e.Level)
	if len(e.changedPatches) > 0 {
		e.lazy.patchRuns = patchRunsOnce(e.Level)
	}
}

// sameBeyond reports whether a whole cell of the base has no closed neighbour where the base has a wall.
func (e *editor) sameBeyond(c CellID, v *liveCell) bool {
	return slices.EqualFunc(v.joins, e.base.Edges(c), func(j join, edge Edge) bool { return j.beyond == edge.Across })
}

// summarize sets a tile's hash and bounds. A whole cell whose neighbours alone have changed counts
// for nothing, since those neighbours do.
func (e *editor) summarize(t *tile) {
	var h hasher
	t.bounds = geom.EmptyBox
	for _, s := range t.sources {
		_, carved := e.pieces.Get(s)
		if carved {
			h.add(s.Hash())
			t.bounds.Merge(s.bounds(e.Level))
		}
		e.eachPiece(s, func(c CellID) bool {
			v := e.cells.at(uint32(c))
			ownsNodes := slices.ContainsFunc(v.edges, func(edge Edge) bool { return e.isNew(edge.Node) && e.owns(c, e.Beyond(c, &edge)) })
			if !carved && !ownsNodes && slices.EqualFunc(v.more.arcs, e.base.ArcsFrom(c), sameWay) {
				return true
			}
			t.bounds.Merge(s.bounds(e.Level))
			h.add(s.Hash(), uint64(v.closed), uint64(len(v.edges)))
			for i, edge := range v.edges {
				h.floats(edge.A.X, edge.A.Z)
				h.flag(edge.Across == NoCell)
				if e.owns(c, v.joins[i].beyond) {
					h.add(uint64(edge.Node))
				}
			}
			h.arcs(v.more.arcs)
			return true
		})
	}
	t.hash, t.bounds = uint64(h), t.bounds.Grown(3*joinTolerance*e.metre, 0)
}
