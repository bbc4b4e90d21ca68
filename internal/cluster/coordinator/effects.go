package coordinator

import (
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxUpdateBytes bounds the updates that wait for the core.
const maxUpdateBytes = 256 << 20

// step gives the core one event and carries out its effects. None of them blocks.
func (l *loop) step(event core.Event) {
	if ev, ok := event.(core.Updated); ok {
		l.updateBytes.Add(-size(ev.Update))
	}
	l.effects = l.core.Step(l.effects[:0], event)
	heard, _ := event.(core.Heard)
	l.publishState(heard.Heartbeat != nil && heard.Heartbeat.Member.ID == l.env.ID)
	for _, effect := range l.effects {
		l.carryOut(effect)
	}
	clear(l.effects)
}

// publishState shows the other goroutines what the core now holds, if that has changed or is due.
func (l *loop) publishState(due bool) {
	known, was := l.core.Known(), l.desk.Latest.Get()
	if known == was && l.core.Leading() == l.leading() && !due {
		return
	}
	l.desk.Latest.Set(known)
	l.welcome.Store(l.core.Welcome())
	for code, message := range l.core.Problems() {
		l.env.SetProblem(code, message)
	}
	heartbeat := l.core.Heartbeat()
	if old := l.heartbeat.Swap(&heartbeat); old.Member.Role != heartbeat.Member.Role || !slices.Equal(old.Levels, heartbeat.Levels) {
		l.presence.Poke()
	}
	if was != nil && !was.Config.Same(known.Config) {
		l.env.Log.Info("the world runs under a new world file or level", zap.Uint64("tick", uint64(known.Tick)),
			zap.String("config_hash", known.Config.Hash), zap.String("level_hash", known.Config.Level.Hash()))
	}
	if known != nil && known.LostLately() && (was == nil || was.LostMS != known.LostMS) {
		l.env.Log.Error("acknowledged changes may have been lost, since the world went on without its newest copy; put ownerless agents and set gates again",
			zap.String("problem", string(msg.ProblemStateLost)), zap.Time("at", time.UnixMilli(known.LostMS)))
	}
}

func (l *loop) carryOut(effect core.Effect) {
	env := l.env
	switch e := effect.(type) {
	case core.Reply:
		l.reply(e.To, &e.Reply)
	case core.SendJob:
		service.Publish(env, membership.Subjects(env.World).Jobs(e.Worker), e.Job)
	case core.Announce:
		service.Publish(env, msg.Subjects(env.World).Ticks(), &e.Report)
		l.metrics.tick(&e.Report)
		env.Log.Debug("committed", zap.Uint64("tick", uint64(e.Report.Tick)), zap.Float64("ms", e.Report.TotalMS))
	case core.Lead:
		l.lead(e)
	case core.RefuseReload:
		l.metrics.refusedReloads.Inc()
		env.Log.Error("the world file was refused, and the one before stays", zap.Error(e.Err))
	case core.Quit:
		env.Quit(e.Err)
	case core.Restore:
		go l.restore(e.Config)
	case core.Warn:
		env.Warn(e.What, e.Err)
	case core.CatchUp:
		go func() {
			l.replica.Known = e.Known
			view, err := env.CatchUp(l.ctx, &l.replica, e.Base, e.News)
			if view.Snapshot != nil {
				_ = l.save(view.Snapshot) // it is reported, and tried again at the next read
			}
			l.post(core.CaughtUp{View: view, Err: err})
		}()
	case core.Hold:
		go func() {
			mine, err := env.Redis.Hold(l.ctx, env.ID, l.core.Lease)
			l.post(core.Held{Mine: mine, Err: err})
		}()
	case core.Release:
		// If this fails, the lease runs out by itself.
		l.releasing.Go(func() { _ = env.Redis.Release(l.ctx, env.ID) })
	case core.Commit:
		go l.commit(e)
	}
}

func (l *loop) commit(e core.Commit) {
	done := core.Committed{Commit: e.Commit}
	began := time.Now()
	writes, err := l.env.Redis.Commit(l.ctx, e.Commit)
	l.env.NoteRedis(began, err)
	if done.Err = err; err == nil {
		done.Bytes, done.Err = writes.Bytes(), l.save(e.Commit.Next)
		if writes.Rewrite && e.Commit.Base != nil {
			l.metrics.rewrites.Inc()
			l.env.Log.Warn("Redis had lost ticks, so the whole world was written again", zap.Int("bytes", done.Bytes))
		}
	}
	l.post(done)
}

// subscribe gives a leader updates and status requests, and a standby the
// announcements of ticks. Neither costs traffic that it has no use for.
func (l *loop) subscribe(leading bool) {
	for _, sub := range l.subs {
		_, _ = sub.Drain() // an update that was on its way is refused, and so retried at once
	}
	l.subs = nil
	keep := func(sub *service.Subscription, err error) {
		if err != nil {
			l.env.Warn("the coordinator could not subscribe", err)
			return
		}
		l.subs = append(l.subs, sub)
	}
	subjects := msg.Subjects(l.env.World)
	if leading {
		keep(l.env.Subscribe(subjects.Update(), "", l.takeUpdate))
		keep(l.env.Subscribe(subjects.Status(), "", l.status))
		return
	}
	keep(service.Receive(l.env, subjects.Ticks(), func(r *msg.TickReport) {
		l.post(core.Announced{TickID: snapshot.TickID{Epoch: r.Epoch, Tick: r.Tick}})
	}))
}

func (l *loop) lead(e core.Lead) {
	l.subscribe(e.Leading)
	if !e.Leading {
		l.env.Log.Info("no longer leading", zap.String("why", e.Why))
		return
	}
	known := l.core.Known()
	l.metrics.terms.Inc()
	l.env.Log.Info("leading", zap.Uint64("epoch", known.Epoch), zap.Uint64("tick", uint64(known.Tick)), zap.Int("agents", known.Agents.Count))
}

func (l *loop) takeUpdate(m *nats.Msg) {
	to := m.Reply
	if !bus.MayReply(l.env.World, to) {
		to = ""
	}
	update := new(msg.Update)
	if err := msg.Decode(m.Data, update); err != nil {
		l.reply(to, &msg.UpdateReply{V: msg.Version, Error: service.AsError(err)})
		return
	}
	// A ping is let through, since refusing it would make a live owner look silent.
	if update.Op != msg.OpPing && (len(l.events) > maxEvents/2 || l.updateBytes.Load() > maxUpdateBytes) {
		l.reply(to, &msg.UpdateReply{V: msg.Version, Error: msg.Errorf(msg.CodeOverloaded, "updates are arriving faster than the coordinator takes them in; send fewer")})
		return
	}
	l.updateBytes.Add(size(update))
	l.post(core.Updated{Update: update, ReplyTo: to})
}

// size is the bytes of an update's columns.
func size(u *msg.Update) int64 {
	return int64(len(u.IDs) + len(u.Pos) + len(u.Faction) + len(u.Profile) + len(u.Strength) + len(u.Facing) + len(u.TTL))
}

func (l *loop) reply(to string, reply *msg.UpdateReply) {
	l.metrics.reply(reply)
	if to != "" {
		service.Publish(l.env, to, reply)
	}
}
