package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An Event is something that happened.
type Event interface{ event() }

// An Effect is something to do. Each CatchUp, Restore, TakeLease, AskPaths, Erase and Commit must be answered
// by exactly one event, in bounded time. The other effects may be lost.
type Effect interface{ effect() }

type (
	// TimerFired says that Core.NextWake has come. Ticks begin only on it, so
	// delivering it after the events that wait lets them in between ticks.
	TimerFired struct{}
	// UpdateReceived is an update from a client.
	UpdateReceived struct {
		Update  *msg.Update
		ReplyTo string
	}
	// HeartbeatReceived is a member's heartbeat. The coordinator's own come back too.
	HeartbeatReceived struct{ Heartbeat *membership.Heartbeat }
	// TickAnnounced is a leader's report of a committed tick.
	TickAnnounced struct{ TickID snapshot.TickID }
	// MapsReceived is part of a job's results.
	MapsReceived struct{ Result *mapjob.Result }
	// Reloaded is a new world file or level, checked on its own: a Config, or why there is none. An Instance
	// needs neither, and looks at its Cluster's template.
	Reloaded struct {
		Config *config.Config
		Err    error
	}
	// Stopping asks the core to hand over; see Core.Stopped.
	Stopping struct{}
	// Abstain asks a Core to leave the lead to others for a while, and to hand it over if it has it.
	Abstain struct{ For time.Duration }

	// SetTTL gives an Instance a time to live. It is answered by a Settled of that Serial or a later one.
	SetTTL struct {
		TTLMS  int64
		Serial uint64
	}
	// Remove asks an Instance to erase itself.
	Remove struct{}
	// Wake asks an Instance for a tick, even if nothing has changed.
	Wake struct{}

	// CaughtUp answers CatchUp.
	CaughtUp struct {
		View store.View
		Err  error
	}
	// Restored answers Restore.
	Restored struct {
		Snapshot *snapshot.Snapshot
		Err      error
	}
	// LeaseTaken answers TakeLease.
	LeaseTaken struct {
		Mine bool
		Err  error
	}
	// PathsAnswered answers AskPaths, with the answers to some or all of its leading queries, or why there are none.
	PathsAnswered struct {
		Job     uint64
		Answers []msg.PathAnswer
		Err     error
	}
	// Committed answers a *Commit.
	Committed struct{ Err error }
	// Erased answers Erase.
	Erased struct{ Err error }
	// Continued answers Continue.
	Continued struct{}
)

type (
	// CatchUp runs the coordinator's store.Replica from Base.
	CatchUp struct {
		Base *snapshot.Snapshot
		News bool
		// Known is the coordinator's own config, for Replica.Known.
		Known *config.Config
	}
	// Restore makes a tick of the state file, under Config.
	Restore struct{ Config *config.Config }
	// TakeLease takes or renews the lease.
	TakeLease struct{}
	// ReleaseLease gives the lease up.
	ReleaseLease struct{}
	// AskPaths asks one pathfinder for movers' paths, and waits for up to PathTimeout.
	AskPaths struct {
		Job        uint64
		Pathfinder string
		Queries    []msg.PathQuery
	}
	// Erase removes an Instance from Redis.
	Erase struct{}
	// Continue comes last, after work that may have taken long. It must be answered before any other
	// event, and so tells the core the time.
	Continue struct{}

	// Reply answers an update that no tick will hold.
	Reply world.Reply
	// SendJob gives a propagator a job.
	SendJob struct {
		Worker string
		Job    *mapjob.Job
	}
	// Lead says that the coordinator has started or stopped leading, and so
	// whether it should be sent updates. Why is set when it stops.
	Lead struct {
		Leading bool
		Why     string
	}
	// RefuseReload says why the world can't move to the coordinator's config.
	RefuseReload struct{ Err error }
	// Settled says that an Instance has committed its first tick, or one that has a SetTTL.
	Settled struct {
		Serial uint64
		Tick   msg.Tick
	}
	// Deposed says that Redis has refused an Instance's hold.
	Deposed struct{}
	// Ended is an Instance's last word. Unless it was removed, Known is its last committed tick, if it had any.
	Ended struct {
		Removed bool
		Known   *snapshot.Snapshot
	}
	// Quit says why the coordinator has no place in this world, and must be stopped.
	Quit struct{ Err error }
	// Warn is something that an operator should know of.
	Warn struct {
		What string // one of a few fixed texts
		Err  error
	}
)

func (TimerFired) event()        {}
func (UpdateReceived) event()    {}
func (HeartbeatReceived) event() {}
func (TickAnnounced) event()     {}
func (MapsReceived) event()      {}
func (Reloaded) event()          {}
func (Stopping) event()          {}
func (Abstain) event()           {}
func (SetTTL) event()            {}
func (Remove) event()            {}
func (Wake) event()              {}
func (Erased) event()            {}
func (CaughtUp) event()          {}
func (Restored) event()          {}
func (Continued) event()         {}
func (LeaseTaken) event()        {}
func (PathsAnswered) event()     {}
func (Committed) event()         {}

func (CatchUp) effect()      {}
func (Restore) effect()      {}
func (Quit) effect()         {}
func (TakeLease) effect()    {}
func (ReleaseLease) effect() {}
func (*Commit) effect()      {}
func (Reply) effect()        {}
func (SendJob) effect()      {}
func (AskPaths) effect()     {}
func (Continue) effect()     {}
func (Lead) effect()         {}
func (RefuseReload) effect() {}
func (Warn) effect()         {}
func (Erase) effect()        {}
func (Settled) effect()      {}
func (Deposed) effect()      {}
func (Ended) effect()        {}
