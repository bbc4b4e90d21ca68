package compose

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Composer fills in each tick's named maps. The zero value is ready. It is
// not safe for concurrent use.
type Composer struct {
	reader Reader
	// maxima holds, by index into Maps, the maxima that last was composed with.
	last   *snapshot.Snapshot
	maxima [][]float64

	// moved is set if the ground has changed since the tick before, and reshaped has the chunks in
	// which a node may have opened or closed.
	moved    bool
	reshaped []bool

	values [column.ChunkLen]float64
	bits   [column.ChunkLen]int64
}

// Compose sets next.Maps from next's layers, before next is published. It
// shares prev's chunks wherever their inputs are unchanged. prev may be nil.
func (c *Composer) Compose(prev, next *snapshot.Snapshot) {
	cfg := next.Config
	if prev != nil && prev.Config != cfg {
		prev = nil
	}
	next.Maps = make([]snapshot.Map, len(cfg.Maps)*len(cfg.Factions))
	if len(next.Maps) == 0 {
		c.last = nil
		return
	}
	if prev == nil || prev != c.last {
		c.maxima = make([][]float64, len(next.Maps))
	}
	c.reshaped = append(c.reshaped[:0], make([]bool, column.Chunks(next.Level.NumNodes()))...)
	if c.moved = prev != nil && prev.Level != next.Level; c.moved {
		for n := range snapshot.ChangedNodes(prev.Level, next.Level) {
			if chunk := int(n >> column.ChunkShift); chunk < len(c.reshaped) {
				c.reshaped[chunk] = true
			}
		}
	}
	for index := range next.Maps {
		program := cfg.Maps[index/len(cfg.Factions)].Formula
		c.reader.Bind(next, program, index%len(cfg.Factions), nil)
		next.Maps[index].Bits = c.column(prev, index)
	}
	c.last = next
}

// column composes the map that the reader is bound to.
func (c *Composer) column(prev *snapshot.Snapshot, index int) column.Column {
	level := c.reader.snapshot.Level
	nodes := level.NumNodes()
	var old column.Column
	if prev != nil {
		old = prev.Maps[index].Bits
		if !c.moved && !c.anyChanged(prev, len(old)) {
			return old
		}
	}
	maxima := c.reader.LevelMaxima()
	rescaled := !slices.Equal(maxima, c.maxima[index])
	c.maxima[index] = append(c.maxima[index][:0], maxima...)

	col := old.Resized(column.Chunks(nodes))
	for chunk := range col {
		if !rescaled && !c.reshaped[chunk] && !c.reader.Changed(prev, chunk) {
			continue
		}
		first := chunk << column.ChunkShift
		values := c.values[:min(column.ChunkLen, nodes-first)]
		c.reader.Range(values, graph.NodeID(first))
		for i, v := range values {
			c.bits[i] = snapshot.MapBits(v)
		}
		if level.GroundHash() != 0 {
			for i := range values {
				if !level.NodeOpen(graph.NodeID(first + i)) {
					c.bits[i] = 0
				}
			}
		}
		clear(c.bits[len(values):])
		col[chunk] = column.Pack(&c.bits, col[chunk])
	}
	return col
}

func (c *Composer) anyChanged(prev *snapshot.Snapshot, chunks int) bool {
	for chunk := range chunks {
		if c.reader.Changed(prev, chunk) {
			return true
		}
	}
	return false
}
