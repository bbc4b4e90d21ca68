package graph

import (
	"fmt"
	"maps"
	"slices"
)

// MaxNodes bounds the IDs of a changed level's nodes.
const MaxNodes = 1 << 26

// isNew reports whether a node is not one of the base's.
func (l *Level) isNew(n NodeID) bool { return int64(n) >= int64(len(l.nodePos)) }

// firstBlock returns the first block that has none of the base's nodes.
func (l *Level) firstBlock() int { return (len(l.nodePos) + BlockNodes - 1) / BlockNodes }

// owns reports whether a new node between c and the cell beyond, which may be NoCell, belongs to
// c's tile. A new cell has it rather than one of the base's, so that few tiles have any.
func (l *Level) owns(c, beyond CellID) bool {
	if beyond == NoCell {
		return true
	}
	if isNew := int(c) >= len(l.cellPoly); isNew != (int(beyond) >= len(l.cellPoly)) {
		return isNew
	}
	return l.CompareCells(c, beyond) < 0
}

// eachOwnEdge visits, in order, the edges whose new nodes are a tile's.
func (e *editor) eachOwnEdge(t *tile, visit func(c CellID, edge int)) {
	for _, s := range t.sources {
		e.eachPiece(s, func(c CellID) bool {
			if v := e.cells.at(uint32(c)); v != nil {
				for i := range v.edges {
					if e.isNew(v.edges[i].Node) && e.owns(c, v.joins[i].beyond) {
						visit(c, i)
					}
				}
			}
			return true
		})
	}
}

// number gives the changed tiles their blocks, and their nodes IDs in them.
func (e *editor) number(given Numbering) error {
	for at := range given {
		e.tile(at)
	}
	tiles := slices.SortedFunc(maps.Keys(e.dirty), Tile.Compare)
	kept := make([]int, len(tiles)) // how many of its first blocks each tile keeps
	for i, at := range tiles {
		t := e.dirty[at]
		was := *t
		t.nodes = 0
		e.eachOwnEdge(t, func(CellID, int) { t.nodes++ })
		needed := (t.nodes + BlockNodes - 1) / BlockNodes
		t.blocks = slices.Clone(was.blocks[:min(needed, len(was.blocks))])
		if blocks, ok := given[at]; ok {
			t.blocks = slices.Clone(blocks)
		} else if given != nil && needed < len(was.blocks) {
			t.blocks = was.blocks
		}
		if given != nil && len(t.blocks) != needed {
			return fmt.Errorf("tile %v needs %d blocks of nodes and the numbering gives it %d; it was made of other ground, or by another version", at, needed, len(t.blocks))
		}
		for kept[i] < min(len(t.blocks), len(was.blocks)) && t.blocks[kept[i]] == was.blocks[kept[i]] {
			kept[i]++
		}
		for k := min(t.nodes, kept[i]*BlockNodes); k < was.nodes; k++ {
			e.setNode(was.node(k), deadNode)
		}
		for _, block := range was.blocks[kept[i]:] {
			e.usedBlocks.free(int(block) - e.firstBlock())
		}
	}
	for i, at := range tiles {
		t := e.dirty[at]
		for _, block := range t.blocks[kept[i]:] {
			if int64(block) < int64(e.firstBlock()) || block >= MaxNodes/BlockNodes || !e.usedBlocks.add(int(block)-e.firstBlock()) {
				return fmt.Errorf("the numbering gives tile %v block %d, which is not free", at, block)
			}
		}
		for len(t.blocks)*BlockNodes < t.nodes {
			t.blocks = append(t.blocks, uint32(e.firstBlock()+e.usedBlocks.take()))
		}
	}
	if e.NumNodes() > MaxNodes {
		return fmt.Errorf("the ground would have over %d nodes; remove some obstacles or patches", MaxNodes)
	}
	e.nodePages.Grow(e.NumNodes(), deadNodes)
	e.nodes = overrides[liveNode](e.nodePages.Array)
	for _, at := range tiles {
		t, next := e.dirty[at], 0
		e.eachOwnEdge(t, func(c CellID, edge int) {
			e.placeNode(t.node(next), c, edge)
			next++
		})
	}
	return nil
}

// placeNode puts a node on one of a cell's edges, and on the edge across.
func (e *editor) placeNode(n NodeID, c CellID, edge int) {
	put := func(c CellID, edge int) Vec {
		if e.Edges(c)[edge].Node != n {
			e.own(c).edges[edge].Node = n
		}
		return e.midpoint(c, edge)
	}
	j := e.cells.at(uint32(c)).joins[edge]
	node := liveNode{put(c, edge), [2]CellID{c, j.beyond}}
	if j.beyond != NoCell {
		twin := slices.Index(e.cells.at(uint32(j.beyond)).joins, join{j.lineBeyond, j.line, c})
		node.pos = node.pos.Lerp(put(j.beyond, twin), 0.5)
	}
	node.cells = e.ordered(node.cells)
	if was := e.nodes.at(uint32(n)); was == nil || *was != node {
		e.setNode(n, new(node))
	}
}
