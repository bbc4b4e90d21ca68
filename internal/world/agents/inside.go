package agents

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// marks has a bit for each slot of a chunk.
type marks [column.ChunkLen / 64]uint64

func (m *marks) has(i int32) bool { return m[i/64]>>(i%64)&1 != 0 }

func (m *marks) set(i int32, on bool) {
	if m[i/64] &^= 1 << (i % 64); on {
		m[i/64] |= 1 << (i % 64)
	}
}

func standsInside(record *snapshot.Record, level *graph.Level) bool {
	return level.GroundHash() != 0 && record.State.Live() && level.Inside(record.Vec())
}

func (c *chunk) anyInside() bool { return c.inside != marks{} }

// AnyInside reports whether any agent stands in a solid.
func (t *Table) AnyInside() bool { return slices.ContainsFunc(t.chunks, (*chunk).anyInside) }

// Inside reports whether a slot has an agent that stands in a solid.
func (t *Table) Inside(slot int32) bool {
	c, i := t.at(slot)
	return c.inside.has(i)
}

// AllInside yields the agents that stand in a solid, in slot order. Each is good until the next.
func (t *Table) AllInside(yield func(*snapshot.Record) bool) {
	var record snapshot.Record
	for _, c := range t.chunks {
		if !c.anyInside() {
			continue
		}
		for i := range int32(column.ChunkLen) {
			if !c.inside.has(i) {
				continue
			}
			if record = c.applied.Record(i); !yield(&record) {
				return
			}
		}
	}
}
