package libkehai

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// rowsAtOnce is how many rows are converted and then packed, while they are still in the cache.
const rowsAtOnce = 2048

// An agentBatch is the copy of an update's rows. A game sends much the same number in every frame, so batches are used again.
type agentBatch struct {
	agents    []msg.Agent
	strengths []float64
	packed    batch.Packed
}

var agentBatches = sync.Pool{New: func() any { return new(agentBatch) }}

// read copies rows to agents, for an engine.
func (b *agentBatch) read(r *reader, rows []cAgent) {
	b.agents = slices.Grow(b.agents[:0], len(rows))[:len(rows)]
	b.strengths = slices.Grow(b.strengths[:0], len(rows))[:len(rows)]
	for i := range rows {
		c, a := &rows[i], &b.agents[i]
		a.ID, a.At, a.Facing, a.TTL, a.Strength = c.ID, c.At, c.Facing, milliseconds(c.TTLMS), nil
		a.Faction, a.Profile = r.text(c.Faction), r.text(c.Profile)
		if c.Strength.set {
			b.strengths[i], a.Strength = c.Strength.value, &b.strengths[i]
		}
	}
}

// pack copies rows to packed, for a cluster.
func (b *agentBatch) pack(r *reader, rows []cAgent) {
	b.packed.Reset()
	for piece := range slices.Chunk(rows, rowsAtOnce) {
		b.read(r, piece)
		b.packed.Add(b.agents)
	}
}
