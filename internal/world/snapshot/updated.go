package snapshot

import (
	"iter"

	"github.com/kehai-mesh/kehai/internal/world/column"
)

// Updated reports whether an update or an order may have changed one chunk of agents since another
// tick. If not, they differ at most by movers' steps.
func (s *Snapshot) Updated(other *Snapshot, chunk int) bool {
	differs := func(a, b []column.Column) bool {
		for i := range a {
			if hashOf(a[i], chunk) != hashOf(b[i], chunk) {
				return true
			}
		}
		return false
	}
	return differs(s.Agents.columns[colSeq:], other.Agents.columns[colSeq:]) || differs(s.Movers.columns[moverWriter:], other.Movers.columns[moverWriter:])
}

// Stepped reports whether any mover of one chunk has moved or turned since another tick.
func (s *Snapshot) Stepped(other *Snapshot, chunk int) bool {
	return hashOf(s.Movers.columns[moverChanged], chunk) != hashOf(other.Movers.columns[moverChanged], chunk)
}

// Ownerless yields the ownerless agents of one chunk. Movers are where they stand, even if their influence is not there yet.
func (s *Snapshot) Ownerless(chunk int) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for slot := chunk << column.ChunkShift; slot < min((chunk+1)<<column.ChunkShift, s.Agents.Slots()); slot++ {
			if s.Agents.state(slot) != Ownerless {
				continue
			}
			r := s.Agents.Record(slot)
			if _, moves := s.Movers.progress(slot); moves {
				m := s.Movers.Motion(slot)
				r.Pos, r.Facing = [3]int64{r.Pos[0] + m.Lead[0], r.Pos[1] + m.Lead[1], r.Pos[2] + m.Lead[2]}, uint16(int64(r.Facing)+m.Turn)
			}
			if !yield(r) {
				return
			}
		}
	}
}

// hashOf is 0 past a column's end, as it is for a chunk of zeros.
func hashOf(c column.Column, chunk int) uint64 {
	if chunk >= len(c) {
		return 0
	}
	return c[chunk].Hash()
}
