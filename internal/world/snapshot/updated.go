package snapshot

import "github.com/kehai-mesh/kehai/internal/world/column"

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

// hashOf is 0 past a column's end, as it is for a chunk of zeros.
func hashOf(c column.Column, chunk int) uint64 {
	if chunk >= len(c) {
		return 0
	}
	return c[chunk].Hash()
}
