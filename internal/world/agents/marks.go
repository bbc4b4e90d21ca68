package agents

import (
	"math/bits"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
)

// marks has a bit for each slot of a chunk.
type marks [column.ChunkLen / 64]uint64

func (m *marks) word(i int32) *uint64 { return &m[uint32(i)/64%uint32(len(m))] }

func (m *marks) has(i int32) bool { return *m.word(i)>>(i&63)&1 != 0 }

func (m *marks) set(i int32, on bool) {
	if on {
		*m.word(i) |= 1 << (i & 63)
	} else {
		*m.word(i) &^= 1 << (i & 63)
	}
}

func (m *marks) count() (n int) {
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the marked slots in order. The loop may unmark each.
func (m *marks) all(yield func(int32) bool) {
	for k := range m {
		for word := m[k]; word != 0; word &= word - 1 {
			if !yield(int32(k*64 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// changes marks the slots that have a change waiting.
type changes struct {
	marks
	since []ordering.Arrival // for a marked slot: the earliest update that its change stands for
}

// of returns a slot's since, or 0.
func (c *changes) of(i int32) ordering.Arrival {
	if c.has(i) {
		return c.since[i]
	}
	return 0
}

// asOld reports whether a slot's change stands for an update, or an earlier one.
func (c *changes) asOld(i int32, update ordering.Arrival) bool {
	return c.has(i) && c.since[i] <= update
}

// add marks a slot, unless it is marked already.
func (c *changes) add(i int32, by ordering.Arrival) {
	if word, bit := c.word(i), uint64(1)<<(i&63); *word&bit == 0 {
		*word, c.since[i] = *word|bit, by
	}
}

// addAll is add for the slots from i on that have a bit in some. They are all in one word.
func (c *changes) addAll(i int32, some uint64, by ordering.Arrival) {
	word, since := c.word(i), c.since[i:]
	for fresh := some &^ (*word >> (i & 63)); fresh != 0; fresh &= fresh - 1 {
		since[bits.TrailingZeros64(fresh)] = by
	}
	*word |= some << (i & 63)
}

func (c *changes) drop(i int32) { c.set(i, false) }

// dropRun drops the slots from one up to another.
func (c *changes) dropRun(i, end int32) {
	for ; i < end; i = i | 63 + 1 {
		*c.word(i) &^= (1<<min(end-i, 64) - 1) << (i & 63)
	}
}
