package partition

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxWaiting bounds the calls that wait for a partition to be claimed. Past it, they are refused as overloaded.
const maxWaiting = 1024

var (
	errElsewhere = msg.Errorf(msg.CodeNotReady, "this coordinator does not lead the instance's partition just now; send it again")
	errChanging  = msg.Errorf(msg.CodeNotReady, "the instance is being made, moved or removed; send it again")
	errCrowded   = msg.Errorf(msg.CodeOverloaded, "too many calls are waiting for Redis; send fewer")
)

// A slot is one instance of a partition.
type slot struct {
	runner Runner // nil while it is stopped
	// kept is its last tick before it was stopped, until it has committed another.
	kept     *snapshot.Snapshot
	made     bool // under this hold, and so of the template
	lost     bool // its lineage must change
	removing bool
	unsaved  bool // it must commit before the partition is handed over
	waiters  []waiter
}

func (s *slot) known() *snapshot.Snapshot {
	if s.runner != nil {
		if known := s.runner.Known(); known != nil {
			return known
		}
	}
	return s.kept
}

func (t *Table) start(p *partition, s *slot, start core.Start) {
	_, writes := p.hold.Guard()
	// Each tick is a write, so no instance of this partition has had a later one.
	start.Hold, start.After = p.hold, msg.Tick(writes)
	s.runner, s.made = t.Host.Start(start), start.New
	p.running++
}

// A waitingCall waits to learn what instances its partition has.
type waitingCall struct {
	makes  bool // it needs the lease even if there are none
	serve  func(now time.Time)
	refuse func(*msg.Error)
}

func (p *partition) leads(now time.Time) bool {
	return p.hold != nil && p.ending == notEnding && now.Before(p.until)
}

func (t *Table) wait(p *partition, c waitingCall, now time.Time) {
	switch {
	case p.leads(now):
		c.serve(now)
	case len(p.waiting) >= maxWaiting:
		c.refuse(errCrowded)
	default:
		p.waiting = append(p.waiting, c)
		t.advance(p, now)
	}
}

func (p *partition) takeWaiting(n int) []waitingCall {
	calls := p.waiting[:n]
	p.waiting = append([]waitingCall(nil), p.waiting[n:]...)
	return calls
}

func (t *Table) serveWaiting(p *partition, n int, now time.Time) {
	if p.hold != nil && !p.leads(now) {
		return
	}
	for _, c := range p.takeWaiting(n) {
		c.serve(now)
	}
}

func (p *partition) refuseWaiting(n int, why *msg.Error) {
	for _, c := range p.takeWaiting(n) {
		c.refuse(why)
	}
}

// Find calls found with an instance's runner, or with why there is none, now or once that is known.
func (t *Table) Find(id string, found func(Runner, *msg.Error), now time.Time) {
	p := &t.partitions[msg.PartitionOf(id)]
	if p.leads(now) {
		found(t.find(p, id))
		return
	}
	t.wait(p, waitingCall{serve: func(time.Time) { found(t.find(p, id)) }, refuse: func(why *msg.Error) { found(nil, why) }}, now)
}

func (t *Table) find(p *partition, id string) (Runner, *msg.Error) {
	switch s := p.slots[id]; {
	case s == nil:
		return nil, batch.NoInstance(t.World, id)
	case s.removing:
		return nil, errChanging
	default:
		return s.runner, nil
	}
}

// Hear takes a core.Settled, core.Deposed or core.Ended from the instance of a Start.
func (t *Table) Hear(from core.Start, effect core.Effect, now time.Time) {
	p := &t.partitions[from.Hold.Partition]
	s := p.slots[from.ID]
	switch e := effect.(type) {
	case core.Settled:
		s.kept, s.lost, s.unsaved = nil, false, s.unsaved && s.removing
		p.settle(s, func(w waiter) bool { return !w.removes && w.serial <= e.Serial }, e.Tick, now)
	case core.Deposed:
		p.end(deposed)
	case core.Ended:
		s.runner, s.kept = nil, e.Known
		if p.running--; e.Removed {
			delete(p.slots, from.ID)
			p.settle(s, func(w waiter) bool { return w.removes }, 0, now)
		}
		for _, w := range s.waiters {
			p.fail(w.request, errChanging)
		}
		s.waiters = nil
	}
	t.advance(p, now)
}

func (p *partition) list(prefix, after string) (reply msg.InstancesReply) {
	for _, id := range slices.Sorted(maps.Keys(p.slots)) {
		s := p.slots[id]
		switch known := s.known(); {
		case id <= after || !strings.HasPrefix(id, prefix) || known == nil && (s.made || s.removing):
		case known == nil: // it is being read, or cannot be
			reply.Instances = append(reply.Instances, msg.Instance{ID: id, Leader: p.hold.Member})
		default:
			in := known.PublicInstance()
			in.Leader = p.hold.Member
			reply.Instances = append(reply.Instances, in)
		}
	}
	return reply
}
