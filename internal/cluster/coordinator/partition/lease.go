package partition

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A claim that fails is made again after retryEvery. A partition that had no instances is looked at
	// again after recheckEvery, in case a coordinator made one and died before it could say so.
	retryEvery   = 100 * time.Millisecond
	recheckEvery = 30 * time.Second
	// renewals is how many times a lease is renewed in its period.
	renewals = 4
	// A partition is handed over once it has belonged elsewhere for settleFor.
	settleFor = 600 * time.Millisecond
)

// An ending is why a partition's instances are being stopped.
type ending uint8

const (
	notEnding ending = iota
	leaving          // it is empty, or belongs elsewhere
	deposed          // the lease is gone, or Redis has lost writes
)

// A partition is held, or remembered, or neither.
type partition struct {
	index     int
	assigned  bool      // it belongs with this coordinator
	leaveAt   time.Time // if it does not
	listening bool
	// others is the latest mark that a living coordinator has, and heard the latest that any has had since this one's.
	others, heard snapshot.TickID

	hold           *store.Hold // nil unless it is held
	last           *store.Hold // the latest that there was
	until, renewAt time.Time
	keepMS         int64
	ending         ending

	// slots has every instance, while it is held or remembered.
	slots   map[string]*slot
	running int
	// remembers says that a hold has ended unwillingly, and that Redis may lack what the slots have.
	remembers bool
	empty     bool // Redis was last seen to have no instances in it

	asking  bool // a Claim, a Renew or a Release is out
	askedAt time.Time
	floor   uint64 // of the last claim's epoch
	// A claim is made at claimAt, or for a call as soon as retryAt.
	claimAt, retryAt time.Time
	refusal          *msg.Error // for calls, until retryAt
	waiting          []waitingCall
	covered          int // how many of those came before the claim that is out

	recent recentRequests
}

func (p *partition) mark() snapshot.TickID {
	_, writes := p.last.Guard()
	return snapshot.TickID{Epoch: p.last.Epoch, Tick: msg.Tick(writes)}
}

// place notes where the partition belongs, and what others have of it.
func (p *partition) place(assigned bool, others snapshot.TickID, outlived bool, now time.Time) {
	if assigned != p.assigned || others != (snapshot.TickID{}) && p.empty {
		p.empty, p.claimAt, p.leaveAt = false, now, now.Add(settleFor)
	}
	p.assigned, p.others = assigned, others
	later := p.last == nil || others.Epoch > p.last.Epoch
	if later && others.After(p.heard) {
		p.heard = others
	}
	if p.remembers && (later || outlived) {
		p.remembers, p.slots = false, nil
	}
	p.recent.expire(now)
}

func (p *partition) tell(event core.Event) {
	for _, id := range slices.Sorted(maps.Keys(p.slots)) {
		if r := p.slots[id].runner; r != nil {
			r.Post(event)
		}
	}
}

// advance does what a partition's state and the time call for.
func (t *Table) advance(p *partition, now time.Time) {
	if p.hold != nil {
		t.keep(p, now)
	}
	if p.hold == nil {
		t.seek(p, now)
	}
	if listen := p.hold != nil || p.assigned && !t.closing && p.others == (snapshot.TickID{}); listen != p.listening {
		p.listening = listen
		t.Host.Listen(p.index, listen)
	}
}

// keep renews a hold, or takes the next step of ending it.
func (t *Table) keep(p *partition, now time.Time) {
	switch unwanted := !t.able(now) || !p.assigned && !now.Before(p.leaveAt); {
	case p.ending != notEnding:
	case !now.Before(p.until):
		p.end(deposed)
	case len(p.slots) == 0 || unwanted && p.saved():
		p.end(leaving)
	case !p.asking && !now.Before(p.renewAt):
		p.asking, p.askedAt = true, now
		t.Host.Renew(p.hold)
	}
	switch {
	case p.ending == notEnding || p.running > 0 || p.asking:
	case p.ending == deposed:
		p.hold, p.ending, p.remembers, p.claimAt = nil, notEnding, true, now
	default:
		p.asking = true
		t.Host.Release(p.hold, time.UnixMilli(p.keepMS).Sub(now))
	}
}

func (p *partition) end(why ending) {
	if p.ending == notEnding {
		p.tell(core.Stopping{})
	}
	p.ending = max(p.ending, why)
}

// saved reports whether Redis has all that the coordinator knows of the partition.
func (p *partition) saved() bool {
	for _, s := range p.slots {
		if s.unsaved {
			return false
		}
	}
	return true
}

// seek claims a partition that is not held, if it should be.
func (t *Table) seek(p *partition, now time.Time) {
	switch {
	case p.asking:
	case !t.able(now) || !p.assigned && !p.remembers:
		p.refuseWaiting(len(p.waiting), errElsewhere)
	case len(p.waiting) > 0 && now.Before(p.retryAt):
		p.refuseWaiting(len(p.waiting), p.refusal)
	case len(p.waiting) > 0 || !now.Before(p.claimAt):
		claim := store.Claim{Partition: p.index, Member: t.Member, Lease: t.Lease, AtLeast: p.others, NowMS: now.UnixMilli()}
		claim.Peek = !p.remembers && !slices.ContainsFunc(p.waiting, func(c waitingCall) bool { return c.makes })
		// A counter alone would start again if Redis lost it, so the clock is a floor.
		claim.Floor = snapshot.TickID{Epoch: max(uint64(max(now.UnixMilli(), 0)), p.heard.Epoch+1), Tick: p.heard.Tick}
		if p.last != nil {
			fence, writes := p.last.Guard()
			claim.Floor = snapshot.TickID{Epoch: max(claim.Floor.Epoch, fence+1), Tick: max(claim.Floor.Tick, msg.Tick(writes))}
		}
		claim.Floor.Epoch = max(claim.Floor.Epoch, p.floor+1)
		p.floor = claim.Floor.Epoch
		p.asking, p.askedAt, p.covered = true, now, len(p.waiting)
		t.Host.Claim(claim)
	}
}

// Claimed answers Host.Claim.
func (t *Table) Claimed(c store.Claim, g store.Grant, err error, now time.Time) {
	p := &t.partitions[c.Partition]
	p.asking, p.empty = false, err == nil && g.Outcome == store.Empty
	switch {
	case p.empty:
		p.claimAt = now.Add(recheckEvery)
		t.serveWaiting(p, p.covered, now)
	case err == nil && g.Outcome == store.Granted:
		t.takeUp(p, store.NewHold(c, g), g)
		t.serveWaiting(p, len(p.waiting), now)
	default:
		p.claimAt, p.retryAt, p.refusal = now.Add(retryEvery), now.Add(retryEvery/4), errElsewhere
		if err != nil {
			p.refusal = msg.Errorf(msg.CodeNotReady, "the world's instances cannot be reached in Redis: %v", err)
		}
		// A deployment from before instances may have no leave to use their keys, and needs none until it makes one.
		if p.empty = errors.Is(err, store.ErrForbidden); p.empty {
			p.claimAt = now.Add(recheckEvery)
		} else if err != nil {
			t.Host.Warn("a partition of the instances could not be claimed", err)
		}
	}
	t.advance(p, now)
}

// takeUp starts the instances of a partition that has been granted. If no other coordinator has led it since this one
// did, what this one remembers is the truth, and whatever else Redis has is a removal that it lost, or was never acknowledged.
func (t *Table) takeUp(p *partition, hold *store.Hold, g store.Grant) {
	mine := p.remembers && g.Other.Epoch < p.last.Epoch
	lost := !mine && p.heard.After(g.Other)
	if !mine {
		p.slots = nil
	}
	if p.slots == nil {
		p.slots = map[string]*slot{}
	}
	for _, id := range g.IDs {
		if p.slots[id] == nil {
			p.slots[id] = &slot{removing: mine, lost: lost}
		}
	}
	p.hold, p.last, p.keepMS, p.remembers, p.heard = hold, hold, g.KeepMS, false, snapshot.TickID{}
	p.until, p.renewAt = p.askedAt.Add(t.Lease), p.askedAt.Add(t.Lease/renewals)
	for _, id := range slices.Sorted(maps.Keys(p.slots)) {
		s := p.slots[id]
		s.unsaved = s.kept != nil || s.removing || s.lost
		t.start(p, s, core.Start{ID: id, Kept: s.kept, Lost: s.lost, Remove: s.removing})
	}
}

// Renewed answers Host.Renew.
func (t *Table) Renewed(hold *store.Hold, err error, now time.Time) {
	p := &t.partitions[hold.Partition]
	switch p.asking = false; {
	case err == nil:
		p.until, p.renewAt = p.askedAt.Add(t.Lease), p.askedAt.Add(t.Lease/renewals)
	case errors.Is(err, store.ErrHoldLost):
		p.end(deposed)
	default:
		if p.renewAt = now.Add(retryEvery); !errors.Is(err, store.ErrFenced) {
			t.Host.Warn("the lease could not be taken or renewed", err)
		}
	}
	t.advance(p, now)
}

// Released answers Host.Release.
func (t *Table) Released(hold *store.Hold, err error, now time.Time) {
	p := &t.partitions[hold.Partition]
	// To remember that it is empty could erase what a successor has made, once the mark is gone.
	if p.asking = false; err != nil && len(p.slots) > 0 {
		p.ending = deposed
	} else {
		p.empty, p.claimAt = err == nil && len(p.slots) == 0 && p.assigned, now
		if p.hold, p.ending, p.slots = nil, notEnding, nil; p.empty {
			p.claimAt = now.Add(recheckEvery)
		}
	}
	t.advance(p, now)
}
