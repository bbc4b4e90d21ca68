package agents

import (
	"github.com/kehai-mesh/kehai/internal/base/hugepage"
	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// NoSlot stands for a row that was refused.
const NoSlot = -1

// slots gives each id a place in the chunks, and finds it again.
type slots struct {
	chunks []*chunk
	spare  []chunkArrays // for the next chunks; a large table takes many at once, in huge pages
	byID   idmap.Map
	free   []int32 // the last is taken first
	limit  int     // on the ids
}

func (s *slots) at(slot int32) (*chunk, int32) {
	return s.chunks[slot>>column.ChunkShift], slot & (column.ChunkLen - 1)
}

func (s *slots) len() int32 {
	if len(s.chunks) == 1 {
		return s.chunks[0].len()
	}
	return int32(len(s.chunks)) << column.ChunkShift
}

// grow makes room for more slots. The first chunk grows by steps, so that a small world is small.
func (s *slots) grow() {
	const fewest = 32
	switch n := int(s.len()); {
	case n == 0:
		s.chunks = append(s.chunks, new(chunk))
		s.chunks[0].grow(fewest)
	case n < column.ChunkLen:
		s.chunks[0].grow(2 * n)
	default:
		if len(s.spare) == 0 {
			s.spare = hugepage.Make[chunkArrays](max(1, len(s.chunks)/4))
		}
		s.chunks, s.spare = append(s.chunks, s.spare[0].chunk()), s.spare[1:]
	}
}

// has reports whether a slot, which may be any number, is an id's.
func (s *slots) has(slot int32, id msg.AgentID) bool {
	if uint32(slot) >= uint32(s.len()) {
		return false
	}
	c, i := s.at(slot)
	return c.next[i].ID == id && c.next[i].State != snapshot.Free
}

// find returns an id's slot, which is likely to be the guess.
func (s *slots) find(id msg.AgentID, guess int32) (int32, bool) {
	if s.has(guess, id) {
		return guess, true
	}
	return s.byID.Get(id)
}

// add gives an id a slot, which the caller must fill.
func (s *slots) add(id msg.AgentID) int32 {
	if len(s.free) == 0 {
		first := s.len()
		s.grow()
		for slot := s.len() - 1; slot >= first; slot-- {
			s.free = append(s.free, slot)
		}
	}
	slot := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	s.byID.Set(id, slot)
	return slot
}

// release frees a slot that has no waiting change.
func (s *slots) release(slot int32) {
	c, i := s.at(slot)
	s.byID.Delete(c.next[i].ID)
	c.next[i] = snapshot.Record{}
	c.set(i, &c.next[i])
	s.free = append(s.free, slot)
}
