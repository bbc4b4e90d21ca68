package graph

import (
	"math/bits"
	"slices"
)

// An idSet holds the numbers that are in use, and hands out the lowest that is not.
type idSet struct {
	words []uint64 // the last is not 0
	full  int      // no word before this has room
}

func (s idSet) clone() idSet { return idSet{slices.Clone(s.words), s.full} }

// end returns the least number above all in use.
func (s *idSet) end() int {
	if len(s.words) == 0 {
		return 0
	}
	return 64*(len(s.words)-1) + bits.Len64(s.words[len(s.words)-1])
}

// add reports whether a number was free.
func (s *idSet) add(id int) bool {
	for len(s.words) <= id/64 {
		s.words = append(s.words, 0)
	}
	was := s.words[id/64]
	s.words[id/64] |= 1 << (id % 64)
	return s.words[id/64] != was
}

func (s *idSet) take() int {
	for s.full < len(s.words) && ^s.words[s.full] == 0 {
		s.full++
	}
	id := 64 * s.full
	if s.full < len(s.words) {
		id += bits.TrailingZeros64(^s.words[s.full])
	}
	s.add(id)
	return id
}

func (s *idSet) free(id int) {
	s.words[id/64] &^= 1 << (id % 64)
	s.full = min(s.full, id/64)
	for len(s.words) > 0 && s.words[len(s.words)-1] == 0 {
		s.words = s.words[:len(s.words)-1]
	}
	s.full = min(s.full, len(s.words))
}
