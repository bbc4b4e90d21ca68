package store

import (
	"errors"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// Linger is how long the mark of an emptied partition stays after it was taken from a coordinator that had not given
// it up. If that one wakes, the mark tells it that its instances were removed, and not lost by Redis.
const Linger = 10 * time.Minute

// Why a partition refuses a call.
var (
	// ErrHoldLost means that the lease is gone, or that Redis lacks writes which it had acknowledged.
	ErrHoldLost = errors.New("the partition's lease is gone, or Redis has lost writes to it")
	// ErrFenced means that a write was overtaken by one with a later fencing token. It may be tried again.
	ErrFenced = errors.New("a later write has overtaken this one")
	// ErrForbidden means that the Redis user may not use the partitions' keys.
	ErrForbidden = errors.New("the Redis user may not use the keys of instances; see docs/access.md")
)

// A Claim asks for the lease of a partition.
type Claim struct {
	Partition int
	Member    string
	Lease     time.Duration
	// Peek leaves a partition that has no instances as it is, without a lease.
	Peek bool
	// AtLeast is the mark that another coordinator has. If Redis has an earlier one, that coordinator must go first.
	AtLeast snapshot.TickID
	// Floor is the least epoch, and the least count of writes, to go on from.
	Floor snapshot.TickID
	NowMS int64
}

// An Outcome is how a Claim ended.
type Outcome int

// The outcomes.
const (
	Refused Outcome = iota // another has the lease, or knows more
	Empty                  // it was a peek, and there are no instances
	Granted
)

// A Grant answers a Claim.
type Grant struct {
	Outcome Outcome
	// Mark is where the new lease begins.
	Mark snapshot.TickID
	// Other is the mark at which the last coordinator other than this one left the partition, if Redis knows of any.
	Other snapshot.TickID
	// KeepMS is the Unix time until which the mark must stay, even if the partition is emptied.
	KeepMS int64
	IDs    []string
}

// A Hold is one coordinator's lease on a partition, under which all its instances write. It is safe for concurrent use.
type Hold struct {
	Partition int
	Member    string
	Epoch     uint64

	mu    sync.Mutex
	fence uint64
	// Both are lower bounds on the count in Redis. The second shows a loss that later writes have made up for in the first.
	highest, acknowledged uint64
}

// NewHold returns the hold that a claim was granted.
func NewHold(c Claim, g Grant) *Hold {
	return &Hold{Partition: c.Partition, Member: c.Member, Epoch: g.Mark.Epoch, fence: g.Mark.Epoch, acknowledged: uint64(g.Mark.Tick)}
}

// Guard returns what Redis must check before a write: that it has seen no later fencing token, and at least that many writes.
func (h *Hold) Guard() (fence, writes uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.fence, max(h.highest, h.acknowledged)
}

// Wrote notes a write, after which Redis had counted that many.
func (h *Hold) Wrote(count uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.highest, h.acknowledged = max(h.highest, count), h.acknowledged+1
}

// Doubt notes a write under a fencing token whose outcome is unknown. It cannot land after any later one has.
func (h *Hold) Doubt(fence uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fence = max(h.fence, fence+1)
}
