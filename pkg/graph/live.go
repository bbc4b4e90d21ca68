package graph

import (
	"cmp"
	"iter"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// A changed level shares all the arrays of its base, the level as it was built or loaded, and
// overrides the cells and nodes that differ. The base's IDs stay. A cell that is cut has no edges,
// and its pieces take IDs past the base's.

// The changes are all that a level has beyond its base. Every part is persistent.
type changes struct {
	base  *Level // nil in the base itself
	cells overrides[liveCell]
	nodes overrides[liveNode]

	solids          geom.BoxMap[*placed]
	patches         geom.BoxMap[*Patch] // those that replace ground
	geometryPatches geom.BoxMap[*Patch]
	patchNamed      pmap.Map[pmap.String, *Patch] // both
	// pieces has every cell of a patch, and each of the base's that is cut, closed or gone.
	pieces pmap.Map[source, *[]CellID]
	tiles  pmap.Map[Tile, *tile]

	extraLinks geom.BoxMap[*liveLink]       // those that are not in the file
	relinked   pmap.Map[Tile, *linkChanges] // where generated links are not the file's

	usedCells, usedBlocks idSet // from the first past the base's
	groundHash            uint64
}

// An overrides holds nil for whatever is as in the base.
type overrides[T any] paged.Array[*T]

func (o overrides[T]) at(i uint32) *T {
	if page := int(i >> paged.Shift); page < len(o) {
		return o[page][i%paged.Len]
	}
	return nil
}

// A source is a cell of the base or of a patch, before it is carved.
type source struct {
	patch *Patch // nil for the base
	cell  CellID
}

func (s source) Hash() uint64 {
	if s.patch == nil {
		return geom.Mix(uint64(s.cell))
	}
	return geom.Mix(uint64(s.cell) + s.patch.hash)
}

func (s source) compare(other source) int {
	return cmp.Or(comparePatches(s.patch, other.patch), cmp.Compare(s.cell, other.cell))
}

// of returns the unchanged level that s is a cell of.
func (s source) of(l *Level) *Level {
	if s.patch != nil {
		return s.patch.level
	}
	return l.Base()
}

func (s source) bounds(l *Level) *Box { return &s.of(l).cellTree.Leaves()[s.cell] }

// A liveCell is a piece of a source, or all of one that has other neighbours or arcs than in the base.
type liveCell struct {
	packed  packedCell
	edges   []Edge
	joins   []join // by edge
	surface *geom.Surface
	closed  Keys
	source
	piece int32 // its place among the source's pieces
	area  AreaID
	whole bool
	more  *cellExtras // never nil
}

// The cellExtras are what few cells have.
type cellExtras struct {
	overflow    []packedEdge
	arcs, keyed []Arc
}

// A join says which line of its source an edge lies on, as a build.Vertex does, and the same of the edge across.
type join struct {
	line, lineBeyond int32
	beyond           CellID // open or closed
}

// A liveNode's cells are in order, the open first. A closed one has closedBit set.
type liveNode struct {
	pos   Vec
	cells [2]CellID
}

const closedBit = 1 << 31

// What stands for a cell or a node that is no more, or is not yet.
var (
	noExtras = new(cellExtras)
	deadCell = &liveCell{surface: new(geom.Surface), more: noExtras}
	deadNode = &liveNode{cells: [2]CellID{NoCell, NoCell}}

	deadCells = (*[paged.Len]*liveCell)(slices.Repeat([]*liveCell{deadCell}, paged.Len))
	deadNodes = (*[paged.Len]*liveNode)(slices.Repeat([]*liveNode{deadNode}, paged.Len))
)

// Base returns the level as it was built or loaded, without solids and patches.
func (l *Level) Base() *Level {
	if l.base == nil {
		return l
	}
	return l.base
}

// Closed returns 0 for an open cell. For one that is inside solids it returns the keys that open it,
// among which is always MasterKey.
func (l *Level) Closed(c CellID) Keys {
	if v := l.cells.at(uint32(c)); v != nil {
		return v.closed
	}
	return 0
}

// Beyond returns the cell across one of c's edges, whether it is open or closed, or NoCell at a wall.
func (l *Level) Beyond(c CellID, e *Edge) CellID {
	v := l.nodes.at(uint32(e.Node))
	switch {
	case v == nil:
		return e.Across
	case v.cells[1] == NoCell:
		return NoCell
	}
	return (v.cells[0] ^ v.cells[1] ^ c) &^ closedBit
}

// NodeOpen reports whether a node is on the edge of an open cell. The others hold no influence.
// It takes any value.
func (l *Level) NodeOpen(n NodeID) bool {
	if v := l.nodes.at(uint32(n)); v != nil {
		return v.cells[0]&closedBit == 0
	}
	return !l.isNew(n)
}

// An Origin says where a cell came from.
type Origin struct {
	Patch   *Patch // nil for the base
	Cell    CellID // as the base or the patch numbers them
	Polygon PolyID
	Whole   bool // it is all of that cell
}

// Origin returns where a cell came from. It must have edges.
func (l *Level) Origin(c CellID) Origin {
	if v := l.cells.at(uint32(c)); v != nil {
		return Origin{v.patch, v.cell, v.of(l).cellPoly[v.cell], v.whole}
	}
	return Origin{nil, c, l.cellPoly[c], true}
}

func (l *Level) sourceOf(c CellID) (s source, piece int32) {
	if v := l.cells.at(uint32(c)); v != nil && v != deadCell {
		return v.source, v.piece
	}
	return source{cell: c}, 0
}

// CompareCells orders cells in a way that does not depend on the level's history, as their IDs past the base's do.
func (l *Level) CompareCells(a, b CellID) int {
	s, i := l.sourceOf(a)
	t, k := l.sourceOf(b)
	return cmp.Or(s.compare(t), cmp.Compare(i, k))
}

// CompareNodes is CompareCells for nodes. The base's come first, in order of ID.
func (l *Level) CompareNodes(a, b NodeID) int {
	if int(min(a, b)) < len(l.nodePos) {
		return cmp.Compare(a, b)
	}
	return cmp.Or(compareVecs(l.NodePos(a), l.NodePos(b)), l.CompareCells(l.NodeCells(a)[0], l.NodeCells(b)[0]))
}

func compareVecs(a, b Vec) int {
	return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Z, b.Z), cmp.Compare(a.Y, b.Y))
}

// eachPiece visits the cells that a source has become, until visit returns false.
func (l *Level) eachPiece(s source, visit func(CellID) bool) bool {
	if s.patch == nil && l.cells.at(uint32(s.cell)) != deadCell {
		return visit(s.cell)
	}
	if pieces, ok := l.pieces.Get(s); ok {
		for _, c := range *pieces {
			if !visit(c) {
				return false
			}
		}
	}
	return true
}

// eachSource visits the sources whose bounds overlap b: the base's in order, and then the patches'.
func (l *Level) eachSource(b Box, visit func(source) bool) bool {
	return l.cellTree.Overlapping(b, func(c int) bool { return visit(source{cell: CellID(c)}) }) &&
		l.patches.Overlapping(b, func(p *Patch) bool { return p.eachSource(b, visit) })
}

// eachCell visits the cells, open or closed, whose bounds overlap b.
func (l *Level) eachCell(b Box, visit func(CellID) bool) bool {
	return l.eachSource(b, func(s source) bool {
		return l.eachPiece(s, func(c CellID) bool { return int(c) >= len(l.cellPoly) && !l.CellBounds(c).Overlaps(b) || visit(c) })
	})
}

// Cells yields the open cells, in the order of [Level.CompareCells].
func (l *Level) Cells() iter.Seq[CellID] {
	return func(yield func(CellID) bool) {
		visit := func(c CellID) bool { return l.Closed(c) != 0 || yield(c) }
		for c := range CellID(len(l.cellPoly)) {
			if !l.eachPiece(source{cell: c}, visit) {
				return
			}
		}
		for p := range l.Patches() {
			if !p.eachSource(p.box, func(s source) bool { return l.eachPiece(s, visit) }) {
				return
			}
		}
	}
}

// Nodes yields the open nodes in an order that does not depend on the level's history: the base's
// by ID, and then each tile's own.
func (l *Level) Nodes() iter.Seq[NodeID] {
	return func(yield func(NodeID) bool) {
		visit := func(n NodeID) bool { return !l.NodeOpen(n) || yield(n) }
		for n := range NodeID(len(l.nodePos)) {
			if !visit(n) {
				return
			}
		}
		for _, t := range l.tiles.All() {
			if !t.eachNode(visit) {
				return
			}
		}
	}
}

// Patches yields the patches that replace ground, in order of name.
func (l *Level) Patches() iter.Seq[*Patch] {
	return slices.Values(slices.SortedFunc(l.patches.All(), comparePatches))
}

// AppendPatchesIn appends the patches that replace ground, or add ground or geometry, in a box.
func (l *Level) AppendPatchesIn(dst []*Patch, b Box) []*Patch {
	add := func(p *Patch) bool {
		dst = append(dst, p)
		return true
	}
	l.patches.Overlapping(b, add)
	l.geometryPatches.Overlapping(b, add)
	return dst
}
