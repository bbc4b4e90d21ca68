// Package idmap maps agent ids to slots. Unlike Go's map it is one flat table, so
// the cache misses of many lookups can be made to overlap.
package idmap

import (
	"encoding/binary"
	"math/bits"
	"runtime"

	"github.com/kehai-mesh/kehai/internal/base/hugepage"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Group is how many ids are worth looking up together.
const Group = 64

// A Map is an open-addressed table that is at most half full. The zero Map is empty.
type Map struct {
	cells []cell // a power of two
	count int
}

type cell struct {
	id   msg.AgentID
	slot int32
	used bool
}

// New returns a Map that holds n ids without growing.
func New(n int) Map { return Map{cells: newCells(2 << bits.Len(uint(n)))} }

func newCells(n int) []cell {
	cells := hugepage.Make[cell](n)
	clear(cells) // fresh memory that is read before it is written faults twice
	return cells
}

// Len returns the number of ids.
func (m *Map) Len() int { return m.count }

// home returns where the search for an id starts. Ids often differ only in a few
// high or low bits, so it mixes all of them.
func (m *Map) home(id msg.AgentID) int {
	high, low := bits.Mul64(uint64(id)^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
	mixed, _ := bits.Mul64((high^low)*0xd6e8feb86659fd93, uint64(len(m.cells)))
	return int(mixed)
}

// seek returns the cell that has an id, or else the unused one where it would go.
func (m *Map) seek(id msg.AgentID) int {
	at := m.home(id)
	for m.cells[at].used && m.cells[at].id != id {
		at = (at + 1) & (len(m.cells) - 1)
	}
	return at
}

// Get returns an id's slot, or 0 and false.
func (m *Map) Get(id msg.AgentID) (int32, bool) {
	if m.count == 0 {
		return 0, false
	}
	c := &m.cells[m.seek(id)]
	return c.slot, c.used
}

// Guess sets each of slots to the likely one of the next of some packed ids. Senders tend to keep
// their agents in order, so it first asks has whether those are the slots after prev, and if so
// reports true. If not it looks them up, as Get would but a few times quicker.
func (m *Map) Guess(slots []int32, ids []byte, prev int32, has func(int32, msg.AgentID) bool) (inOrder bool) {
	id := func(i int) msg.AgentID { return msg.AgentID(binary.LittleEndian.Uint64(ids[8*i:])) }
	if last := len(slots) - 1; m.count == 0 || has(prev+1, id(0)) && has(prev+1+int32(last), id(last)) {
		for i := range slots {
			slots[i] = prev + 1 + int32(i)
		}
		return true
	}
	sum := int32(0)
	for i := range slots {
		sum += m.cells[m.home(id(i))].slot
	}
	runtime.KeepAlive(sum)
	for i := range slots {
		slots[i] = m.cells[m.seek(id(i))].slot
	}
	return false
}

// Set gives an id a slot.
func (m *Map) Set(id msg.AgentID, slot int32) {
	if 2*(m.count+1) > len(m.cells) {
		old := m.cells
		m.cells = newCells(max(2*len(old), 16))
		for _, c := range old {
			if c.used {
				m.cells[m.seek(c.id)] = c
			}
		}
	}
	c := &m.cells[m.seek(id)]
	if !c.used {
		m.count++
	}
	*c = cell{id, slot, true}
}

// Delete forgets an id. Later cells move into the hole if their searches would pass it.
func (m *Map) Delete(id msg.AgentID) {
	if m.count == 0 {
		return
	}
	hole, mask := m.seek(id), len(m.cells)-1
	if !m.cells[hole].used {
		return
	}
	for at := (hole + 1) & mask; m.cells[at].used; at = (at + 1) & mask {
		if (at-m.home(m.cells[at].id))&mask >= (at-hole)&mask {
			m.cells[hole], hole = m.cells[at], at
		}
	}
	m.cells[hole] = cell{}
	m.count--
}
