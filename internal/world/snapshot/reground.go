package snapshot

import (
	"strings"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Reground moves a snapshot that is being made, whose nodes another version has numbered, onto a
// ground of this version's. Only the base's nodes are the same in both, so the rest read as 0
// until a leader of this version has summed the layers.
func (s *Snapshot) Reground(level *graph.Level) {
	s.Level = level
	base := level.Base().NumNodes()
	var values [column.ChunkLen]int64
	for col := range s.nodeColumns {
		kept := col.Resized(column.Chunks(base))
		if last, part := len(kept)-1, base%column.ChunkLen; part > 0 {
			kept[last].Unpack(&values)
			clear(values[part:])
			kept[last] = column.Pack(&values, kept[last])
		}
		*col = kept.Resized(column.Chunks(level.NumNodes()))
	}
	a := &s.Agents
	for c, chunk := range a.columns[colNode] {
		chunk.Unpack(&values)
		for i, was := range &values {
			slot := c<<column.ChunkShift + i
			if !a.state(slot).Live() || was > 0 && was <= int64(base) && level.NodeOpen(graph.NodeID(was-1)) {
				continue
			}
			_, node := level.Locate(a.Record(slot).Vec(), s.Config.Reach, graph.NoCell)
			if values[i] = int64(node + 1); was == 0 {
				a.OffMesh--
			}
			if node == graph.NoNode {
				a.OffMesh++
			}
		}
		a.columns[colNode][c] = column.Pack(&values, chunk)
	}
}

// nodeColumns yields the columns that are indexed by node.
func (s *Snapshot) nodeColumns(yield func(*column.Column) bool) {
	for name, col := range s.Columns() {
		if !IsAgentColumn(name) && !IsMoverColumn(name) && !yield(col) {
			return
		}
	}
}

// IsAgentColumn reports whether the column of that name is indexed by slot.
func IsAgentColumn(name string) bool { return strings.HasPrefix(name, "agent:") }
