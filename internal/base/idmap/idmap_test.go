package idmap

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAMapEqualsGosOwn(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		m, want := []Map{{}, New(0), New(40)}[seed%3], map[msg.AgentID]int32{}
		ids, shift := 1+rng.IntN(Group), rng.IntN(58)
		var packed []byte
		for i := range ids {
			packed = binary.LittleEndian.AppendUint64(packed, uint64(i)<<shift)
		}
		slots := make([]int32, ids)
		for step := range int32(1000) {
			if id := msg.AgentID(rng.IntN(ids)) << shift; rng.IntN(2) == 0 {
				m.Delete(id)
				delete(want, id)
			} else {
				m.Set(id, step)
				want[id] = step
			}
			if m.Guess(slots, packed, 0, func(int32, msg.AgentID) bool { return false }) {
				clear(slots) // it is empty
			}
			for i := range ids {
				id := msg.AgentID(i) << shift
				got, ok := m.Get(id)
				if slot, known := want[id]; got != slot || ok != known || slots[i] != slot || m.Len() != len(want) {
					t.Fatalf("seed %d, step %d: id %d has slot %d (%t), or %d in a group; want %d (%t)", seed, step, id, got, ok, slots[i], slot, known)
				}
			}
		}
	}
}

func TestIDsThatDifferInAFewBitsAreSpreadOut(t *testing.T) {
	const ids = 1<<12 - 1
	for shift := range 53 {
		m, strayed := New(ids), 0
		for i := range msg.AgentID(ids) {
			m.Set(i<<shift, 0)
			strayed += (m.seek(i<<shift) - m.home(i<<shift)) & (len(m.cells) - 1)
		}
		if strayed > ids {
			t.Errorf("ids shifted by %d lie %.1f cells from home on average", shift, float64(strayed)/ids)
		}
	}
}
