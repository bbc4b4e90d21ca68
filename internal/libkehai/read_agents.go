package libkehai

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An agentBatch is the copy of an update's rows. A game sends much the same number in every frame, so batches are used again.
type agentBatch struct {
	agents    []msg.Agent
	strengths []float64
}

var agentBatches = sync.Pool{New: func() any { return new(agentBatch) }}

func readAgents(r *reader, items unsafe.Pointer, count uintptr) *agentBatch {
	rows := view(r, &cList[cAgent]{(*cAgent)(items), count})
	b := agentBatches.Get().(*agentBatch)
	b.agents = slices.Grow(b.agents[:0], len(rows))[:len(rows)]
	b.strengths = slices.Grow(b.strengths[:0], len(rows))[:len(rows)]
	for i := range rows {
		c, a := &rows[i], &b.agents[i]
		a.ID, a.At, a.Facing, a.TTL, a.Strength = c.ID, c.At, c.Facing, milliseconds(c.TTLMS), nil
		a.Faction, a.Profile = readText(r, &c.Faction), readText(r, &c.Profile)
		if c.Strength.set {
			b.strengths[i], a.Strength = c.Strength.value, &b.strengths[i]
		}
	}
	return b
}
