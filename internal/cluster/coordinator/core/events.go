package core

import (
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

// An Effect is something to do. Each CatchUp, Restore, TakeLease, AskPaths and Commit must be answered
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
	// Reloaded is a new world file or level, checked on its own: a Config, or why there is none.
	Reloaded struct {
		Config *config.Config
		Err    error
	}
	// Stopping asks the core to hand over; see Core.Stopped.
	Stopping struct{}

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
