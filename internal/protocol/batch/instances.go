package batch

import (
	"encoding/binary"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	errInstanceID    = msg.Errorf(msg.CodeInvalid, "an instance's id must be 1 to %d letters, digits, '_' or '-'", msg.MaxNameBytes)
	errInstanceTTL   = msg.Errorf(msg.CodeInvalid, "ttl_ms must be 0 to %d", int64(msg.MaxTTLMS))
	errInstanceTwice = msg.Errorf(msg.CodeInvalid, "the request has named this instance already; send the second change in another")
	// ErrPartitionFull refuses an instance past msg.MaxPartitionInstances.
	ErrPartitionFull = msg.Errorf(msg.CodeLimit, "the world has too many instances: %d in this one's partition, of %d; remove some, or give them a time to live",
		msg.MaxPartitionInstances, msg.Partitions)
)

// NoInstance returns the refusal of a call to an instance that does not exist.
func NoInstance(world, id string) *msg.Error {
	return msg.Errorf(msg.CodeNoInstance, "world %q has no instance %q: it was never made, was removed, or stayed empty past its time to live", world, id)
}

// CheckInstanceID refuses an id that cannot go into a subject or a key.
func CheckInstanceID(id string) error {
	if !msg.ValidName(id) {
		return msg.Errorf(msg.CodeInvalid, "instance %.80q is not 1 to %d letters, digits, '_' or '-'", id, msg.MaxNameBytes)
	}
	return nil
}

// CheckInstanceChange returns why a change is malformed, or nil.
func CheckInstanceChange(c msg.InstanceChange) *msg.Error {
	switch {
	case !msg.ValidName(c.ID):
		return errInstanceID
	case c.TTLMS < 0 || c.TTLMS > msg.MaxTTLMS:
		return errInstanceTTL
	}
	return nil
}

// SortInstanceChanges returns the rows of a request that are well formed, by partition, and the refusals of the rest.
func SortInstanceChanges(changes []msg.InstanceChange) (rows [msg.Partitions][]int, refused []msg.RowGroup) {
	seen := make(map[string]bool, len(changes))
	for row, c := range changes {
		why := CheckInstanceChange(c)
		if why == nil && seen[c.ID] {
			why = errInstanceTwice
		}
		if why != nil {
			refused = AddRow(refused, row, why)
			continue
		}
		p := msg.PartitionOf(c.ID)
		seen[c.ID], rows[p] = true, append(rows[p], row)
	}
	return rows, refused
}

// PackInstanceChanges returns as many leading changes as one request can carry. A malformed id is sent
// as an empty one, which is refused all the same and takes no room.
func PackInstanceChanges(changes []msg.InstanceChange, maxBytes int) (packed []msg.InstanceChange) {
	const rowBytes = msg.MaxNameBytes + 40
	seen := map[string]bool{}
	for _, c := range changes[:min(len(changes), msg.MaxInstanceRows, max(1, maxBytes/rowBytes-4))] {
		if !msg.ValidName(c.ID) {
			c.ID = ""
		} else if seen[c.ID] {
			break
		}
		seen[c.ID], packed = true, append(packed, c)
	}
	return packed
}

// AddRow adds a row to the group that has its cause.
func AddRow(groups []msg.RowGroup, row int, why *msg.Error) []msg.RowGroup {
	i := slices.IndexFunc(groups, func(g msg.RowGroup) bool { return g.Message == why.Message })
	if i < 0 {
		i, groups = len(groups), append(groups, msg.RowGroup{Code: why.Code, Message: why.Message})
	}
	groups[i].Rows = binary.LittleEndian.AppendUint32(groups[i].Rows, uint32(row))
	return groups
}
