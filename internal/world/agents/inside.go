package agents

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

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
		for i := range c.inside.all {
			if record = c.applied.Record(i); !yield(&record) {
				return
			}
		}
	}
}
