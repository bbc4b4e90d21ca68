package graph

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// A NodeID numbers a node: the midpoint of a cell's edge. Nodes are numbered along a Hilbert curve,
// so nodes that are close in number are close on the ground.
type NodeID uint32

// A CellID numbers a cell: a convex piece of a polygon. Cells follow the same curve as nodes.
type CellID uint32

// A PolyID numbers a convex polygon of the navmesh, as it was before cutting.
type PolyID uint32

// An AreaID numbers a type of ground, such as water. It indexes [Level.Areas].
type AreaID uint8

// The IDs that stand for nothing.
const (
	NoNode NodeID = math.MaxUint32
	NoCell CellID = math.MaxUint32
)

// An Edge is a stretch of a cell's outline that has one cell across it, or is a wall. It runs from A
// to the next edge's A with the cell on its left, so an outline has a positive signed area in (X, Z).
// Consecutive edges may lie on one line. The two sides of a joined edge can be up to a few
// centimetres apart in plan, and a step apart in height.
type Edge struct {
	A      Vec    // on the ground
	Node   NodeID // at the midpoint; shared with the cell across
	Across CellID // NoCell at a wall or a solid
}

// A Spot is a point on the mesh and the cell that it is in.
type Spot struct {
	Pos  Vec
	Cell CellID
}

// A Reach says how far a point may be moved to put it on the mesh.
type Reach struct {
	Side     float64 // in plan
	Vertical float64 // up or down
}

// A Level is an immutable navmesh with its nodes, links and collision geometry.
// Make one with [Build], [Load] or [Decode], and a changed version of one with [Level.Apply].
type Level struct {
	settings
	areas areaTable

	surfaces  []geom.Surface // by PolyID; each fills one cache line
	polyArea  []AreaID
	cellPoly  []PolyID
	cellStart []uint32 // cell c has edges[cellStart[c]:cellStart[c+1]]
	edges     []Edge
	links     []Link

	geometry    geom.TriangleTree
	attachments map[string][]byte

	// These are derived from the fields above.
	nodePos   []Vec
	nodeCells [][2]CellID
	arcs      csr.Lists[Arc] // by starting cell; zero when there are none
	bounds    Box
	cellTree  geom.BoxTree // one leaf a cell
	nodeTree  geom.BoxTree // one leaf for every nodesPerLeaf nodes
	locator   locator
	lazy      lazy

	changes
}

// The settings are what a level was built for. Each has a method of the same name on [Level].
type settings struct {
	up                       Axis
	metre, spacing, climb    float64
	agentRadius, agentHeight float64
}

// Up returns the axis that is up in the level's own coordinates.
func (l *Level) Up() Axis { return l.up }

// Metre returns the number of the level's units in a metre.
func (l *Level) Metre() float64 { return l.metre }

// Spacing returns the size of the grid that the polygons were cut on.
func (l *Level) Spacing() float64 { return l.spacing }

// Climb returns the highest step between two edges that are joined.
func (l *Level) Climb() float64 { return l.climb }

// AgentRadius returns the margin that the navmesh was eroded by, or 0 if that is not known.
func (l *Level) AgentRadius() float64 { return l.agentRadius }

// AgentHeight returns the headroom that the navmesh was baked for, or 0 if that is not known.
func (l *Level) AgentHeight() float64 { return l.agentHeight }

// Bounds returns a box round the mesh. Collision geometry may reach outside it.
func (l *Level) Bounds() Box { return l.bounds }

// Areas returns the names of the types of ground, by AreaID.
func (l *Level) Areas() []string { return l.areas.names }

// NumPolygons returns the number of the base's convex polygons, before cutting.
func (l *Level) NumPolygons() int { return len(l.surfaces) }

// NumCells returns the number of cell IDs. On a changed level some have no cell; see [Level.Cells].
func (l *Level) NumCells() int { return len(l.cellPoly) + l.usedCells.end() }

// NumNodes returns the number of node IDs. On a changed level some have no node; see [Level.NodeOpen].
func (l *Level) NumNodes() int {
	if blocks := l.usedBlocks.end(); blocks > 0 {
		return (l.firstBlock() + blocks) * BlockNodes
	}
	return len(l.nodePos)
}

// Edges returns the outline of a cell. It has at least three edges, or none if the ID has no cell.
func (l *Level) Edges(c CellID) []Edge {
	if v := l.cells.at(uint32(c)); v != nil {
		return v.edges
	}
	return l.edges[l.cellStart[c]:l.cellStart[c+1]]
}

// NodePos returns where a node is. On a step, that is halfway up.
func (l *Level) NodePos(n NodeID) Vec {
	if v := l.nodes.at(uint32(n)); v != nil {
		return v.pos
	}
	return l.nodePos[n]
}

// NodeCells returns the open cells on either side of a node. The second is NoCell at a wall or a
// solid, and both are if the node is not open.
func (l *Level) NodeCells(n NodeID) [2]CellID {
	if v := l.nodes.at(uint32(n)); v != nil {
		return [2]CellID{v.cells[0] | -(v.cells[0] >> 31), v.cells[1] | -(v.cells[1] >> 31)}
	}
	return l.nodeCells[n]
}

// Height returns the height of a cell's ground at a point that is in the cell in plan.
// It follows the navmesh's detail triangles where there are any.
func (l *Level) Height(c CellID, x, z float64) float64 { return l.surface(c).Height(x, z) }

func (l *Level) surface(c CellID) *geom.Surface {
	if v := l.cells.at(uint32(c)); v != nil {
		return v.surface
	}
	return &l.surfaces[l.cellPoly[c]]
}

// CellArea returns a cell's type of ground.
func (l *Level) CellArea(c CellID) AreaID {
	if v := l.cells.at(uint32(c)); v != nil {
		return v.area
	}
	return l.polyArea[l.cellPoly[c]]
}

// CellPolygon returns the polygon that a cell was cut from, as the base or its patch numbers them.
func (l *Level) CellPolygon(c CellID) PolyID { return l.Origin(c).Polygon }

// DefaultReach returns 2 m sideways and 4 m up or down, in the level's unit.
func (l *Level) DefaultReach() Reach {
	return Reach{Side: float64(2 * l.metre), Vertical: float64(4 * l.metre)}
}

func (l *Level) appendCorners(dst []Vec, c CellID) []Vec {
	for _, e := range l.Edges(c) {
		dst = append(dst, e.A)
	}
	return dst
}

// edgeEnd returns the corner at which edge i of an outline ends.
func edgeEnd(edges []Edge, i int) Vec {
	if i+1 == len(edges) {
		return edges[0].A
	}
	return edges[i+1].A
}
