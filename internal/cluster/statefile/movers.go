package statefile

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"
	"go.etcd.io/bbolt"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// StepsMS is how far, in world time, the file's movers may be behind their steps. A step is
// acknowledged to nobody, and saving each would write to the disk at every tick.
const StepsMS = 1000

// onlyStepped reports whether a tick's ownerless agents are sure to differ from the file's by no more than a few steps.
func (f *File) onlyStepped(s *snapshot.Snapshot) bool {
	if len(f.hashes[orders]) == 0 || s.TimeMS-f.summary.TimeMS >= StepsMS {
		return false
	}
	for c := range column.Chunks(max(s.Agents.Slots(), f.saved.Agents.Slots())) {
		_, stored := f.hashes[agents][c]
		if states, _ := s.Agents.Changed(&f.saved.Agents, c); states || stored && s.Updated(f.saved, c) {
			return false
		}
	}
	return true
}

// encodeOrders returns the orders of one chunk's ownerless agents, or nil if there are none.
func encodeOrders(s *snapshot.Snapshot, chunk int) (data []byte) {
	for slot := chunk << column.ChunkShift; slot < min((chunk+1)<<column.ChunkShift, s.Movers.Slots(), s.Agents.Slots()); slot++ {
		if mover, ok := s.Movers.Saved(slot); ok {
			if r := s.Agents.Record(slot); r.State == snapshot.Ownerless {
				data = snapshot.AppendMover(binary.LittleEndian.AppendUint64(data, uint64(r.ID)), &mover)
			}
		}
	}
	return data
}

// readOrders returns the file's movers. One from before them has no bucket for them.
func (h *header) readOrders(tx *bbolt.Tx) (movers map[msg.AgentID]snapshot.Mover, err error) {
	var sum uint64
	if bucket := tx.Bucket(chunkBuckets[orders]); bucket != nil {
		movers = map[msg.AgentID]snapshot.Mover{}
		err = bucket.ForEach(func(_, chunk []byte) (err error) {
			sum += xxhash.Sum64(chunk)
			for len(chunk) > 0 && err == nil {
				if len(chunk) < 8 {
					return errors.New("an order is cut short")
				}
				id := msg.AgentID(binary.LittleEndian.Uint64(chunk))
				movers[id], chunk, err = snapshot.ReadMover(chunk[8:])
			}
			return err
		})
	}
	if err == nil && sum != h.Movers {
		err = errors.New("the orders do not match their checksum")
	}
	return movers, err
}
