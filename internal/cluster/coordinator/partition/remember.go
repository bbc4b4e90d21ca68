package partition

import (
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Remember has a new table go on from an instance's tick, as if it had just lost the lease and Redis its data.
func (t *Table) Remember(kept *snapshot.Snapshot) {
	p := &t.partitions[msg.PartitionOf(kept.Instance.ID)]
	mark := kept.TickID
	if p.remembers {
		mark = snapshot.TickID{Epoch: max(mark.Epoch, p.mark().Epoch), Tick: max(mark.Tick, p.mark().Tick)}
	} else {
		p.slots = map[string]*slot{}
	}
	p.last = store.NewHold(store.Claim{Partition: p.index, Member: t.Member}, store.Grant{Mark: mark})
	p.remembers, p.slots[kept.Instance.ID] = true, &slot{kept: kept}
}
