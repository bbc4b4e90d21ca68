package core

import (
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// An instance wakes on the next of phases even steps of its period, so that many commit together.
	phases = 16
	// After Redis has failed, an instance reads or erases again with a pause that doubles up to this.
	longestPause = 2 * time.Second
	// retryReload is how often a world or an instance that has refused a config tries it again, while it ticks.
	retryReload = time.Second
)

// A Start says how an instance begins under a hold on its partition. With only the first two, it is read from Redis.
type Start struct {
	ID   string
	Hold *store.Hold
	// Kept is its last tick under this coordinator's last hold, in case Redis has lost that.
	Kept *snapshot.Snapshot
	// Lost says that Redis may lack changes which another coordinator acknowledged.
	Lost bool
	// New makes it from the template, with a first tick that follows After.
	New   bool
	After msg.Tick
	TTLMS int64
	// Remove only erases it.
	Remove bool
}

// InstanceOptions set an instance up.
type InstanceOptions struct {
	Start
	// Cluster returns what the coordinator now knows. It may be called at any time.
	Cluster func() *Cluster
	Cache   *mapcache.Cache
	World   world.Options
	// Jobs is where the ids of its jobs start.
	Jobs uint64
}

// An Instance is to one instance what a Core is to a world. It has no lease of its own and no standby, and it ticks
// only while something changes. It is not safe for concurrent use.
type Instance struct {
	driver
	options InstanceOptions

	asking   bool // a CatchUp or an Erase is out
	retryAt  time.Time
	pause    time.Duration
	trouble  error // of the last read
	removing bool
	leaving  bool
	ended    bool

	// setting is the latest SetTTL, and settledBy the tick that has it, or 0 once it is reported.
	setting   SetTTL
	settledBy msg.Tick
	woken     bool
	excused   time.Time // when owners' clocks were last restarted
}

// NewInstance returns one that does nothing until its first event.
func NewInstance(o InstanceOptions, now time.Time) *Instance {
	in := &Instance{options: o, removing: o.Remove, retryAt: now}
	in.driver = driver{member: o.Hold.Member, cache: o.Cache, jobs: o.Jobs, known: o.Kept, crew: instanceCrew{o.Cluster, o.Hold.Partition}}
	in.options.Kept = nil // so that it can be collected
	return in
}

// Step applies one event, and returns the effects that it calls for.
func (in *Instance) Step(event Event, now time.Time) (effects []Effect) {
	switch ev := event.(type) {
	case TimerFired:
		in.timerFired(now)
	case SetTTL:
		in.setTTL(ev)
	case Remove:
		in.removing = true
	case Stopping:
		in.leaving = true
	case Wake:
		in.woken = true
	case Reloaded:
		in.reload(now)
	case CaughtUp:
		in.caughtUp(ev, now)
	case Committed:
		in.committed(ev.Err, now)
	case Erased:
		in.erased(ev.Err, now)
	default:
		in.handle(event, now)
	}
	if in.stopping = in.leaving || in.removing; in.stopping {
		in.windDown(now)
	} else if l := in.leader; l != nil && l.resting && (in.woken || l.world.HasWork()) {
		step := l.period() / phases
		l.resting, l.due = false, later(l.due, now.Truncate(step).Add(step))
	}
	effects, in.out = in.out, nil
	return effects
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// NextWake returns when the instance next needs a TimerFired, if it does.
func (in *Instance) NextWake(now time.Time) (at time.Time, needed bool) {
	var a alarm
	switch l := in.leader; {
	case in.ended || in.stopping && l != nil:
	case l == nil:
		a.by(!in.asking && in.committing == nil, in.retryAt)
	default:
		in.setAlarm(&a, now)
		if l.resting && l.idle() {
			for _, expiry := range [...]func() (time.Time, bool){l.world.NextExpiry, in.known.Instance.Expiry} {
				at, ever := expiry()
				a.by(ever, at)
			}
		}
	}
	return a.at, a.set
}

func (in *Instance) timerFired(now time.Time) {
	l := in.leader
	switch {
	case in.stopping || in.removing:
	case l != nil:
		in.act(now)
	case in.options.New:
		template := in.options.Cluster().Template
		head := template.Head
		head.Epoch, head.Tick, head.Lineage = in.options.Hold.Epoch, in.options.After, in.newLineage(now)
		head.Instance = snapshot.Instance{ID: in.options.ID, TTLMS: in.options.TTLMS}
		in.takeOver(template, head, now)
	case !in.asking && !now.Before(in.retryAt):
		in.asking = true
		in.emit(CatchUp{Base: in.known, Known: in.options.Cluster().Template.Config})
	}
}

// act does what the time calls for, in an instance that leads.
func (in *Instance) act(now time.Time) {
	l := in.leader
	if l.established && l.idle() && !l.world.HasWork() && in.settledBy == 0 {
		if at, ever := in.known.Instance.Expiry(); ever && !now.Before(at) {
			in.removing = true
			return
		}
	}
	if cluster := in.options.Cluster(); cluster.Deaf(in.options.World.OwnerTimeout, now) || cluster.DeafUntil.After(in.excused) {
		in.excused = now
		l.world.RenewSessions(now)
	}
	if at, ever := l.world.NextExpiry(); l.resting && ever && !now.Before(at) {
		l.resting, l.due = false, later(l.due, now)
	}
	if in.mayBegin() && !now.Before(l.due) {
		if in.woken = false; in.refused != nil && now.Sub(in.reloadSince) >= retryReload {
			in.reload(now)
		}
	}
	in.lead(now)
}

func (in *Instance) newLineage(now time.Time) string {
	return fmt.Sprintf("%016x", xxhash.Sum64(fmt.Append(nil, in.member, in.options.ID, in.jobs, now.UnixNano())))
}

func (in *Instance) caughtUp(ev CaughtUp, now time.Time) {
	in.asking, in.trouble = false, ev.Err
	if ev.Err != nil {
		in.failed("an instance could not be read from Redis", ev.Err, now)
		return
	}
	if s := ev.View.Snapshot; s != nil && (in.known == nil || s.After(in.known.TickID)) {
		in.known = s
	}
	if in.removing = in.removing || in.known == nil; in.removing || in.leaving {
		return
	}
	head := in.known.Head
	id := snapshot.TickID{Epoch: max(in.options.Hold.Epoch, head.Epoch+1), Tick: head.Tick}
	if in.options.Lost {
		id.Tick = max(id.Tick, in.options.After)
	}
	head.BeginEpoch(id, in.known.TickID)
	in.takeOver(in.known, head, now)
}

func (in *Instance) failed(what string, err error, now time.Time) {
	in.pause = min(max(2*in.pause, retryAfter), longestPause)
	in.retryAt = now.Add(in.pause)
	in.emit(Warn{What: what, Err: err})
}

func (in *Instance) takeOver(from *snapshot.Snapshot, head snapshot.Head, now time.Time) {
	in.beginEpoch(from, head, in.options.World, now)
	if in.settledBy = head.Tick + 1; in.options.Lost {
		in.leader.world.Lose(msg.Incarnation(head.Lineage)+"."+in.newLineage(now), now)
	}
	if in.setting.Serial != 0 {
		in.setTTL(in.setting)
	}
	in.reload(now)
	in.lead(now)
}

func (in *Instance) setTTL(ev SetTTL) {
	if in.setting = ev; in.leader != nil {
		in.leader.world.SetInstance(in.options.ID, ev.TTLMS)
		in.settledBy, in.woken = in.leader.world.Tick()+1, true
	}
}

// reload has the instance move to the config that the world runs under.
func (in *Instance) reload(now time.Time) {
	if l := in.leader; l != nil {
		in.reloadSince = now
		in.refuse(l.world.Reload(in.options.Cluster().Template.Config, world.Edit))
	}
}

func (in *Instance) committed(err error, now time.Time) {
	done := in.committing
	in.committing = nil
	if err != nil {
		in.leader.retryAt = now.Add(retryAfter)
		if errors.Is(err, store.ErrHoldLost) || errors.Is(err, store.ErrDeposed) {
			in.emit(Deposed{})
		} else if !errors.Is(err, store.ErrFenced) {
			in.emit(Warn{What: "a tick could not be committed", Err: err})
		}
		return
	}
	if in.known = done.Next; in.settledBy != 0 && in.known.Tick >= in.settledBy {
		in.settledBy = 0
		in.emit(Settled{Serial: in.setting.Serial, Tick: in.known.Tick})
	}
	in.afterCommit(now)
}

// windDown takes the next step of stopping or of removal, once nothing is out.
func (in *Instance) windDown(now time.Time) {
	if in.ended || in.asking || in.committing != nil {
		return
	}
	if in.leader != nil {
		in.endEpoch()
		in.retryAt = now
	}
	if in.leaving {
		in.ended = true
		in.emit(Ended{Known: in.known})
	} else if !now.Before(in.retryAt) {
		in.asking = true
		in.emit(Erase{})
	}
}

func (in *Instance) erased(err error, now time.Time) {
	if in.asking = false; err == nil {
		in.ended = true
		in.emit(Ended{Removed: true})
		return
	}
	if errors.Is(err, store.ErrHoldLost) {
		in.emit(Deposed{})
	}
	in.failed("an instance could not be removed from Redis", err, now)
}

// Problems says what is wrong with the instance.
func (in *Instance) Problems(now time.Time) (problems []msg.Problem) {
	add := func(code msg.ProblemCode, message string) {
		if message != "" {
			problems = append(problems, msg.Problem{Code: code, Member: in.member, Message: message})
		}
	}
	if in.trouble != nil {
		add(msg.ProblemInstances, "the instance cannot be read from Redis: "+in.trouble.Error())
	}
	if in.refused != nil {
		add(msg.ProblemWorldFileRefused, "the instance keeps the world file before this one until it can move: "+in.refused.Error())
	}
	if in.Leading() && !in.leader.resting {
		add(msg.ProblemUpdatesHeld, in.updatesHeld(now))
		add(msg.ProblemPathsHeld, in.pathsHeld(now))
		add(msg.ProblemReloading, in.slowReload(now))
	}
	return problems
}
