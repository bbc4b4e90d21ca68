package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A standby's state file may lack the last changes, so the coordinator that
// has them is given standbyLeases lease periods to start.
const standbyLeases = 5

// A recovery is how a world goes on when Redis has lost it.
type recovery struct {
	needed    bool // Redis has been seen to lack the state file's tick
	restoring bool // a Restore is out
	restored  *snapshot.Snapshot
	// lost is a lineage that lacks changes which this coordinator had, until another replaces it.
	lost string
}

// newest returns the newest tick whose acknowledged changes the coordinator holds.
func (c *Core) newest() snapshot.TickID {
	switch {
	case c.recovery.needed:
		return c.Saved.Through()
	case c.known != nil:
		return c.known.TickID
	case c.Saved != nil:
		return c.Saved.TickID
	}
	return snapshot.TickID{}
}

// compareCopies compares the tick just read with the one held before, and with the state file's.
func (c *Core) compareCopies(before *snapshot.Snapshot) {
	r, saved := &c.recovery, c.Saved
	if c.known != nil && c.known.Lineage != r.lost {
		r.lost = ""
	}
	if before != nil {
		c.noticeLoss(&before.Head)
	}
	if saved == nil {
		return
	}
	if r.needed = c.known == nil || saved.After(c.known.TickID); !r.needed {
		c.noticeLoss(&saved.Head)
		c.Saved, r.restored = nil, nil
	}
}

// noticeLoss notes whether the world lacks a tick that this coordinator had, and has not said so.
func (c *Core) noticeLoss(had *snapshot.Head) {
	if c.known.Lacks(had) && c.known.LostMS < had.TimeMS {
		c.recovery.lost = c.known.Lineage
	}
}

// awaitsRestore reports whether a takeover must wait for the state file, which it asks for.
func (c *Core) awaitsRestore(now time.Time) bool {
	r := &c.recovery
	if !r.needed {
		return false
	}
	if r.restored == nil && !r.restoring {
		r.restoring = true
		c.emit(Restore{c.Config})
	}
	return r.restored == nil || !c.Saved.ByLeader && !c.Alone && now.Sub(c.standby.started) < standbyLeases*c.Lease
}

func (c *Core) restored(ev Restored, now time.Time) {
	if ev.Err != nil {
		c.emit(Quit{ev.Err})
	} else if c.recovery.needed {
		c.recovery.restored, c.standby.pollAt = ev.Snapshot, now
	}
}

// origin returns the tick that a new epoch goes on from, the highest tick number that anyone
// may have seen, and whether changes that were acknowledged may be missing.
func (c *Core) origin(now time.Time) (from *snapshot.Snapshot, seen msg.Tick, lost bool) {
	mine, behind, complete := c.newest(), !c.standby.behindSince.IsZero(), false
	from, seen = c.known, c.highest.Tick
	members := c.roster.Alive(now)
	switch {
	case c.recovery.needed:
		// Removals are not saved, so every earlier update must be stale.
		from, seen = c.recovery.restored, max(seen, c.Saved.Tick+2*statefile.RefreshTicks)+ordering.Horizon+1
		behind, complete = true, c.Saved.ByLeader
	case from == nil:
		from, behind = snapshot.New(c.Config), false
		from.Lineage = c.newLineage(now)
	default:
		// The last leader acknowledged only ticks that it holds, and mayLead has seen that it holds no later one.
		complete = from.Leader == c.ID || slices.ContainsFunc(members, func(b *membership.Heartbeat) bool {
			return b.Member.ID == from.Leader && b.Member.Role == msg.RoleStandby && b.TickID.Epoch == mine.Epoch
		})
	}
	if !c.standby.behindSince.IsZero() && seen > 0 {
		seen += maxMade
	}
	later := slices.ContainsFunc(members, func(b *membership.Heartbeat) bool {
		return b.TickID.Epoch > mine.Epoch || !complete && b.TickID.After(mine)
	})
	return from, seen, later || behind && !complete || c.recovery.lost == from.Lineage
}

func (c *Core) newLineage(now time.Time) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(c.ID+now.String()))
}

// hearOfLoss takes another coordinator's word that a lineage lacks changes.
func (c *Core) hearOfLoss(lineage string, now time.Time) {
	if c.leader != nil && lineage == c.leader.world.Lineage() {
		c.leader.world.Lose(c.newLineage(now), now)
	}
}
