// Package core makes a coordinator's decisions: when to lead, when to tick,
// which propagator gets which shard, and what to commit. It does no I/O, reads no
// clock and starts no timer. Equal histories of events and times give equal effects.
package core

import (
	"cmp"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Defaults for Options.
const (
	DefaultLease        = 2 * time.Second
	DefaultOwnerTimeout = 10 * time.Second
)

// Options set a coordinator up.
type Options struct {
	ID     string         // unique to this run of the process
	Config *config.Config // from its own file
	Path   string         // of that file, for messages
	// Lease is how long a leader's silence keeps the others waiting. Zero means DefaultLease.
	Lease time.Duration
	// Alone says that there can be no other coordinator, so none is waited for.
	Alone bool
	// Saved is what the coordinator's state file holds, if anything.
	Saved *statefile.Summary
	// CacheBytes bounds the agent maps. Zero means mapcache.DefaultBytes.
	CacheBytes int64
	// World bounds the world. A zero OwnerTimeout means DefaultOwnerTimeout.
	World world.Options
}

// A Core is one coordinator. It is not safe for concurrent use.
type Core struct {
	Options
	driver
	roster membership.Roster

	// highest is the highest epoch and the highest tick that anyone has been heard to hold.
	highest snapshot.TickID

	// own is its own heartbeat as that last came back, and heardItself when.
	own         *membership.Heartbeat
	heardItself time.Time

	file         worldFile
	recovery     recovery
	lease        lease
	standby      standby
	abstainUntil time.Time
	exiting      bool
}

// New returns a standby that knows nothing yet.
func New(o Options, now time.Time) *Core {
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	o.World.OwnerTimeout = cmp.Or(o.World.OwnerTimeout, DefaultOwnerTimeout)
	c := &Core{Options: o, standby: standby{started: now, pollAt: now}}
	c.driver = driver{member: o.ID, cache: mapcache.New(cmp.Or(o.CacheBytes, mapcache.DefaultBytes)), crew: c}
	return c
}

func (c *Core) members(now time.Time) []*membership.Heartbeat {
	if c.own == nil {
		return c.roster.Alive(now)
	}
	return append(c.roster.Alive(now), c.own)
}

func (c *Core) pathfinders(now time.Time) []*membership.Heartbeat { return c.roster.Alive(now) }

// Step applies one event, and returns the effects that it calls for.
func (c *Core) Step(event Event, now time.Time) (effects []Effect) {
	if c.lease.mine && !now.Before(c.lease.until) {
		c.stepDown("its lease ran out", now)
	}
	switch ev := event.(type) {
	case TimerFired:
		c.timerFired(now)
	case HeartbeatReceived:
		c.heard(ev.Heartbeat, now)
	case TickAnnounced:
		c.announced(ev.TickID, now)
	case Reloaded:
		c.reloaded(ev, now)
	case Stopping:
		c.exiting = true
	case Abstain:
		c.abstainUntil = now.Add(ev.For)
	case CaughtUp:
		c.caughtUp(ev, now)
	case Restored:
		c.restored(ev, now)
	case LeaseTaken:
		c.leaseTaken(ev, now)
	case Committed:
		c.committed(ev.Err, now)
	default:
		c.handle(event, now)
	}
	if c.stopping = c.exiting || c.lease.mine && now.Before(c.abstainUntil); c.stopping && c.committing == nil {
		why := "another coordinator has less to do"
		if c.exiting {
			why = "it is stopping"
		}
		c.stepDown(why, now)
		c.stopping = c.exiting
	}
	effects, c.out = c.out, nil
	return effects
}

func (c *Core) timerFired(now time.Time) {
	if c.isolated(now) {
		c.stepDown("it cannot reach NATS", now)
	}
	c.renew(now)
	if c.leader == nil {
		c.poll(now)
		return
	}
	if c.mayBegin() && !now.Before(c.leader.due) {
		c.excuseSilence(now)
		c.retryReload(now)
		// A member that holds a later epoch, which Redis has lost, would never follow
		// this one. If that epoch is a successor's instead, the fence refuses this tick.
		c.leader.world.Overtake(c.highest)
	}
	c.lead(now)
}

// NextWake returns when the core next needs a TimerFired.
func (c *Core) NextWake(now time.Time) time.Time {
	a := alarm{now.Add(time.Second), true}
	a.by(c.lease.mine, c.lease.until)
	a.by(c.lease.mine && !c.lease.asking, c.lease.renewAt)
	if c.leader != nil {
		c.setAlarm(&a, now)
	} else {
		a.by(!c.standby.reading && !c.stopping, c.standby.pollAt)
	}
	return a.at
}

// Stopped reports whether, after Stopping, there is nothing left to hand over.
func (c *Core) Stopped() bool {
	return c.exiting && !c.lease.mine && !c.lease.asking && c.committing == nil
}

// Heartbeat returns what the coordinator tells the other members.
func (c *Core) Heartbeat() membership.Heartbeat {
	heartbeat := membership.Heartbeat{V: msg.Version, Kernel: influence.Version, Member: msg.Member{ID: c.ID, Role: msg.RoleStandby}}
	heartbeat.TickID, heartbeat.File, heartbeat.StartedMS, heartbeat.Lost = c.newest(), fileID(c.Config), c.standby.started.UnixMilli(), c.recovery.lost
	if c.known != nil {
		heartbeat.Lineage, heartbeat.Member.Tick = c.known.Lineage, c.known.Tick
	}
	if c.Leading() {
		heartbeat.Member.Role, heartbeat.Levels = msg.RoleLeader, c.leader.levelHashes()
	}
	return heartbeat
}

func (c *Core) heard(heartbeat *membership.Heartbeat, now time.Time) {
	if heartbeat.Member.ID == c.ID {
		c.hearItself(heartbeat, now)
		return
	}
	c.roster.Hear(heartbeat, now)
	c.noteTickID(heartbeat.TickID)
	c.hearOfLoss(heartbeat.Lost, now)
	switch {
	case c.leader != nil && heartbeat.Member.Role == msg.RolePropagator:
		c.dispatch(now)
	case c.Leading() && heartbeat.Member.Role == msg.RoleLeader:
		c.hearRival(heartbeat, now)
	case c.leader == nil && heartbeat.Leaving && heartbeat.Member.Role == msg.RoleStandby:
		c.standby.pollAt = now // it may have just released the lease
	}
}

func (c *Core) noteTickID(id snapshot.TickID) {
	c.highest = snapshot.TickID{Epoch: max(c.highest.Epoch, id.Epoch), Tick: max(c.highest.Tick, id.Tick)}
}
