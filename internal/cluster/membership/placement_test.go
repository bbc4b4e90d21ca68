package membership

import (
	"fmt"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestPartitionsAreSharedEvenlyAndFewMove(t *testing.T) {
	members := []*Heartbeat{{Member: msg.Member{ID: "closed", Role: msg.RoleStandby}, Hosting: &Hosting{}}, {Member: msg.Member{ID: "old", Role: msg.RoleLeader}}}
	before := Place(members, IsCoordinator)
	if !before.Has(0, "closed") {
		t.Error("with none open, the one that hosts has nothing")
	}
	for n := 1; n <= 12; n++ {
		members = append(members, &Heartbeat{Member: msg.Member{ID: fmt.Sprint("c", n), Role: msg.RoleStandby}, Hosting: &Hosting{Open: true}})
		after, loads, moved := Place(members, IsCoordinator), map[string]int{}, 0
		for p, h := range after {
			if loads[h.Member.ID]++; h != before[p] {
				moved++
			}
		}
		share := (msg.Partitions + n - 1) / n
		for id, load := range loads {
			if load > share || id == "closed" || id == "old" {
				t.Errorf("of %d, %s has %d partitions", n, id, load)
			}
		}
		if before = after; moved > 2*share+4 {
			t.Errorf("member %d moves %d partitions", n, moved)
		}
	}
}
