package coordinator

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

const (
	// maxEvents bounds the events that wait for the core. Updates may fill half;
	// past that they are refused as overloaded. Anything else waits for room.
	maxEvents = 8192
	// stopTimeout bounds a hand-over. Past it, the lease is left to run out.
	stopTimeout = 3 * time.Second
)

// A loop is one running coordinator of one world. Only run's goroutine touches core, subs and reported.
type loop struct {
	*outlet
	instances *instances
	balancer  *balancer
	core      *core.Core
	metrics   *metrics
	state     *statefile.File // or nil
	replica   store.Replica   // used by one CatchUp at a time
	status    nats.MsgHandler

	events      chan core.Event
	updateBytes atomic.Int64            // of the updates in events
	commits     chan *core.Commit       // the core has one out at a time
	subs        []*service.Subscription // those of its present role
	reported    *snapshot.Snapshot
	heartbeat   atomic.Pointer[membership.Heartbeat]
	belongs     atomic.Bool

	stopped chan struct{} // closed once it takes no more events
	// outgoing is the last replies, and the release of the lease.
	outgoing sync.WaitGroup
}

func (l *loop) post(event core.Event) {
	select {
	case l.events <- event:
	case <-l.stopped:
	}
}

// run steps the core until it has stopped, which it is asked to when ctx ends. It reports false if that took too long.
func (l *loop) run(ctx context.Context) bool {
	wake := time.NewTimer(0)
	defer wake.Stop()
	stopping := ctx.Done()
	var giveUp <-chan time.Time
	for !l.core.Stopped() {
		select {
		case event := <-l.events:
			l.step(event)
		case <-wake.C:
			for range len(l.events) {
				l.step(<-l.events)
			}
			l.step(core.TimerFired{})
		case <-stopping:
			stopping, giveUp = nil, time.After(stopTimeout)
			l.step(core.Stopping{})
		case <-giveUp:
			return false
		}
		wake.Reset(time.Until(l.core.NextWake(time.Now())))
	}
	return true
}

// step gives the core one event and carries out its effects. None of them blocks.
func (l *loop) step(event core.Event) {
	if ev, ok := event.(core.UpdateReceived); ok {
		l.updateBytes.Add(-size(ev.Update))
	}
	effects := l.core.Step(event, time.Now())
	heard, _ := event.(core.HeartbeatReceived)
	_, reloaded := event.(core.Reloaded)
	l.report(reloaded || heard.Heartbeat != nil && heard.Heartbeat.Member.ID == l.member.ID)
	for _, effect := range effects {
		l.carryOut(effect)
	}
}
