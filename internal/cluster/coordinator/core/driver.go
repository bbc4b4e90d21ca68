package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A driver makes and commits the ticks of a world or of an instance, for as long as its owner has the lead.
type driver struct {
	member string
	cache  *mapcache.Cache // kept from one epoch to the next
	crew   crew
	out    []Effect

	known      *snapshot.Snapshot // the newest committed tick that it holds
	leader     *leader            // nil unless it leads, or is making its first commit to
	committing *Commit            // the one that is out, which may be of an earlier epoch
	jobs       uint64
	stopping   bool // it begins no more ticks

	refused     error     // why the world can't move to the config that it was last given
	reloadSince time.Time // when the reload under way began
}

// A crew is the workers that a driver may use.
type crew interface {
	// members has the propagators among others, and pathfinders those that find its movers' paths.
	members(now time.Time) []*membership.Heartbeat
	pathfinders(now time.Time) []*membership.Heartbeat
}

func (c *driver) emit(effect Effect) { c.out = append(c.out, effect) }

// beginEpoch starts to lead, from a snapshot and under a head of a new epoch.
func (c *driver) beginEpoch(from *snapshot.Snapshot, head snapshot.Head, o world.Options, now time.Time) {
	head.Leader = c.member
	c.leader = &leader{world: world.Resume(from, head, c.cache, now, o), dispatcher: dispatcher{cache: c.cache}, due: now}
}

// endEpoch drops what was not committed. Its senders are told to try again.
func (c *driver) endEpoch() {
	l := c.leader
	c.leader = nil
	l.world.Close()
	l.dispatcher.abandon()
	c.refuseUpdates(l.world.Unanswered())
	for _, tick := range l.made {
		if tick != c.committing {
			c.refuseUpdates(tick.Replies)
		}
	}
}

// handle takes the events that matter only to a leader.
func (c *driver) handle(event Event, now time.Time) {
	switch ev := event.(type) {
	case UpdateReceived:
		c.updated(ev, now)
	case Continued:
		if c.leader != nil {
			c.continued(now)
		}
	case MapsReceived:
		if c.leader != nil {
			c.computed(ev.Result, now)
		}
	case PathsAnswered:
		if c.leader != nil {
			c.pathsAnswered(ev, now)
		}
	}
}

// An alarm is the earliest of some times.
type alarm struct {
	at  time.Time
	set bool
}

func (a *alarm) by(applies bool, t time.Time) {
	if applies && (!a.set || t.Before(a.at)) {
		a.at, a.set = t, true
	}
}

// setAlarm adds the times at which a leader needs a TimerFired.
func (c *driver) setAlarm(a *alarm, now time.Time) {
	l := c.leader
	a.by(c.mayBegin(), l.due)
	a.by(l.idle() && l.world.CanPrefetch(), now)
	if l.making != nil {
		a.by(true, l.making.deadline)
	}
	a.by(len(l.made) > 0 && c.committing == nil, l.retryAt)
	a.by(l.dispatcher.nextDeadline())
}

// Known returns the newest committed tick that is held, or nil.
func (c *driver) Known() *snapshot.Snapshot { return c.known }

// Leading reports whether a tick has been committed since the lead was taken.
func (c *driver) Leading() bool { return c.leader != nil && c.leader.established }

func (c *driver) refuse(why error) {
	if c.refused = why; why != nil {
		c.emit(RefuseReload{Err: why})
	}
}

func (c *driver) refuseUpdates(unsent []world.Reply) {
	for _, r := range unsent {
		c.emit(Reply{To: r.To, UpdateReply: refusal(msg.CodeUnavailable, "the leader stepped down; send the update again")})
	}
}

func refusal(code msg.Code, text string) msg.UpdateReply {
	return msg.UpdateReply{V: msg.Version, Error: &msg.Error{Code: code, Message: text}}
}
