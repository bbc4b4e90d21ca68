package build

import "github.com/kehai-mesh/kehai/internal/geom"

// A Layout holds the cells and nodes of a level in their final order.
type Layout struct {
	CellPolygon []uint32 // by cell: the polygon that it was cut from
	CellStart   []uint32 // cell c has Corners[CellStart[c]:CellStart[c+1]]
	Corners     []Corner
	NumNodes    int
}

// A Corner is where a portal or a wall starts. That runs to the cell's next corner, and has a node
// at its midpoint. The cells on either side of a portal share the node.
type Corner struct {
	Pos  geom.Vec
	Node uint32
}

// Number gives each portal and wall a node, and numbers cells and nodes along a Hilbert curve.
func Number(cfg *Config, polygons []Polygon, cells []Cell, edges []Edge) Layout {
	centres := make([]geom.Vec, len(cells))
	firstEdge := make([]int, len(cells)+1)
	for i, c := range cells {
		centres[i] = geom.BoxOf(c.corners...).Centre()
		firstEdge[i+1] = firstEdge[i] + len(c.corners)
	}

	layout := Layout{CellStart: []uint32{0}, Corners: make([]Corner, 0, len(edges))}
	var mids []geom.Vec              // by provisional node number
	portalNode := map[int32]uint32{} // of the portals that have been met on one side only
	for _, id := range geom.HilbertOrder(centres) {
		polygon := cells[id].polygon
		for i := firstEdge[id]; i < firstEdge[id+1]; i++ {
			e := &edges[i]
			e.Intervals(JoinTolerance*cfg.Metre, func(p Portal) {
				node, met := portalNode[p.ID]
				if met {
					delete(portalNode, p.ID)
				} else {
					node = uint32(len(mids))
					mids = append(mids, e.at((p.From+p.To)/2))
					if p.ID != Wall {
						portalNode[p.ID] = node
					}
				}
				a := e.at(p.From)
				a.Y = polygons[polygon].Surface.Height(a.X, a.Z)
				layout.Corners = append(layout.Corners, Corner{a, node})
			})
		}
		layout.CellPolygon = append(layout.CellPolygon, polygon)
		layout.CellStart = append(layout.CellStart, uint32(len(layout.Corners)))
	}

	rank := make([]uint32, len(mids))
	for i, node := range geom.HilbertOrder(mids) {
		rank[node] = uint32(i)
	}
	for i := range layout.Corners {
		layout.Corners[i].Node = rank[layout.Corners[i].Node]
	}
	layout.NumNodes = len(mids)
	return layout
}
