package coordinator

import (
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (l *loop) carryOut(effect core.Effect) {
	member := l.member
	switch e := effect.(type) {
	case core.Lead:
		l.lead(e)
	case core.RefuseReload:
		l.metrics.refusedReloads.Inc() // it is logged as a problem
	case core.Quit:
		member.Quit(e.Err)
	case core.Restore:
		go l.restore(e.Config)
	case core.CatchUp:
		go func() {
			l.replica.Known = e.Known
			view, err := member.Store.CatchUp(l.ctx, &l.replica, e.Base, e.News)
			if view.Snapshot != nil {
				_ = l.save(view.Snapshot) // it is reported, and tried again at the next read
			}
			l.post(core.CaughtUp{View: view, Err: err})
		}()
	case core.TakeLease:
		go func() {
			mine, err := member.Store.TakeLease(l.ctx, member.ID, l.core.Lease)
			l.post(core.LeaseTaken{Mine: mine, Err: err})
		}()
	case core.ReleaseLease:
		// If this fails, the lease runs out by itself.
		l.outgoing.Go(func() { _ = member.Store.ReleaseLease(l.ctx, member.ID) })
	case *core.Commit:
		l.commits <- e
	case core.Continue:
		l.step(core.Continued{})
	default:
		l.send(msg.Subjects(member.World), effect, l.post)
	}
}

// subscribe gives a leader updates and status requests, and a standby the
// announcements of ticks. Neither costs traffic that it has no use for.
func (l *loop) subscribe(leading bool) {
	l.member.Drain(0, l.subs...) // an update that was on its way is refused, and so retried at once
	l.subs = nil
	keep := func(sub *service.Subscription, err error) {
		if err != nil {
			l.member.Health.Warn("the coordinator could not subscribe", err)
			return
		}
		l.subs = append(l.subs, sub)
	}
	subjects := msg.Subjects(l.member.World)
	if leading {
		keep(l.member.Subscribe(subjects.Update(), "", l.takeUpdate))
		keep(l.member.Subscribe(subjects.Status(), "", l.status))
		held := claims.NewTable() // it is kept beside the core, so that a claim waits for no tick
		keep(l.member.Subscribe(membership.Subjects(l.member.World).Claims(), "", func(m *nats.Msg) { l.arbitrate(held, m) }))
		return
	}
	keep(service.Receive(l.member, subjects.Ticks(), func(r *msg.TickReport) {
		l.post(core.TickAnnounced{TickID: snapshot.TickID{Epoch: r.Epoch, Tick: r.Tick}})
	}))
}

func (l *loop) lead(e core.Lead) {
	l.subscribe(e.Leading)
	l.balancer.setLeading(l, e.Leading)
	if !e.Leading {
		l.member.Log.Info("no longer leading", zap.String("why", e.Why))
		return
	}
	known := l.core.Known()
	l.metrics.takeovers.Inc()
	l.member.Log.Info("leading", zap.Uint64("epoch", known.Epoch), zap.Uint64("tick", uint64(known.Tick)), zap.Int("agents", known.Agents.Count))
}
