package agents

import (
	"runtime"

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
	byID   idmap.Map
	free   []int32 // the last is taken first
	limit  int     // on the ids
}

func (s *slots) at(slot int32) (*chunk, int32) {
	return s.chunks[slot>>column.ChunkShift], slot & (column.ChunkLen - 1)
}

func (s *slots) len() int32 { return int32(len(s.chunks)) << column.ChunkShift }

// has reports whether a slot, which may be any number, is an id's.
func (s *slots) has(slot int32, id msg.AgentID) bool {
	if uint(slot>>column.ChunkShift) >= uint(len(s.chunks)) {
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

// Guess fills in the likely slots of a column of ids, which follow the one at prev, and has their
// records fetched from memory together.
func (s *slots) Guess(guesses []int32, ids []byte, prev int32) {
	if s.byID.Guess(guesses, ids, prev, s.has) {
		return
	}
	sum := int64(0)
	for _, slot := range guesses {
		c, i := s.at(slot)
		sum += c.next[i].Pos[0] + int64(c.next[i].State) + int64(c.pending[i])
	}
	runtime.KeepAlive(sum)
}

// add gives an id a slot, which the caller must fill.
func (s *slots) add(id msg.AgentID) int32 {
	if len(s.free) == 0 {
		first := s.len()
		s.chunks = append(s.chunks, new(chunk))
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
