package coordinator

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/base/spawn"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The ends of an instance's subjects.
const (
	updateSubject = "update"
	statusSubject = "status"
	claimsSubject = "internal.claims"
	wakeSubject   = "internal.wake"
)

// Past these, an instance's updates are refused as overloaded. Messages of a ping's size may fill twice as much.
const (
	maxMail      = 1024
	maxMailBytes = 32 << 20
	pingBytes    = 128
)

var errEnded = msg.Errorf(msg.CodeNotReady, "the instance has been moved or removed; send it again")

// A runner is the loop round one core.Instance. It has a goroutine only while it has something to do, so a
// still instance costs none, and one that is slow keeps only itself waiting.
type runner struct {
	host     *instances
	start    core.Start
	serial   uint64
	subjects msg.Subjects
	latest   snapshot.Latest
	share    *queryserver.Share
	problems atomic.Pointer[[]msg.Problem] // nil for none

	mu        sync.Mutex
	mail      []letter
	mailBytes int
	running   bool
	ended     bool

	// The rest are the running goroutine's.
	core   *core.Instance
	stored *store.Instance
	state  *statefile.File // or nil
	claims *claims.Table   // nil until the first
	timer  *time.Timer
	spare  []letter
}

// A letter is an event, or a message that is still to be decoded, or with neither only a nudge.
type letter struct {
	event   core.Event
	message *nats.Msg
	claims  bool
}

func newRunner(h *instances, start core.Start, serial uint64) *runner {
	r := &runner{
		host: h, start: start, serial: serial, subjects: msg.Subjects(h.member.World).Instance(start.ID),
		stored: h.member.Store.Instance(start.ID), share: h.server.NewShare(),
	}
	r.core = core.NewInstance(core.InstanceOptions{
		Start: start, Cluster: h.cluster.Load, Cache: h.maps.NewCache(), World: h.options, Jobs: serial << jobBits,
	}, time.Now())
	if r.start.Kept = nil; h.state != nil {
		r.state = h.state.Instance(start.ID)
	}
	r.timer = time.AfterFunc(time.Hour, func() { r.offer(letter{}) })
	r.offer(letter{})
	return r
}

// Post implements partition.Runner.
func (r *runner) Post(event core.Event) { r.offer(letter{event: event}) }

// Known implements partition.Runner.
func (r *runner) Known() *snapshot.Snapshot { return r.latest.Get() }

// Get implements queryserver.Target.
func (r *runner) Get() *snapshot.Snapshot { return r.latest.Get().AsOf(time.Now()) }

// Await implements queryserver.Target.
func (r *runner) Await(ctx context.Context, tick msg.Tick) *msg.Error {
	s := r.latest.Wait(ctx, 0)
	for ; s != nil && s.Tick < tick && ctx.Err() == nil; s = r.latest.Wait(ctx, s.Tick+1) {
		r.Post(core.Wake{})
	}
	if s == nil {
		return errEnded
	}
	return nil
}

// Share implements queryserver.Target.
func (r *runner) Share() *queryserver.Share { return r.share }

// Problems implements queryserver.Troubled.
func (r *runner) Problems() []msg.Problem {
	if problems := r.problems.Load(); problems != nil {
		return *problems
	}
	return nil
}

// take takes a message on one of the instance's subjects. It doesn't block.
func (r *runner) take(subject string, m *nats.Msg) {
	switch subject {
	case updateSubject:
		if why := r.deliver(letter{message: m}); why != nil {
			r.host.refuse(m, why)
		}
	case statusSubject:
		r.host.status(r, m)
	case claimsSubject:
		r.offer(letter{message: m, claims: true})
	case wakeSubject:
		r.offer(letter{event: core.Wake{}, message: m})
	}
}

// offer queues a letter whose refusal needs no answer: either the instance has ended, or the sender tries again.
func (r *runner) offer(l letter) { _ = r.deliver(l) }

// deliver queues a letter. One with a message may be refused.
func (r *runner) deliver(l letter) *msg.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return errEnded
	}
	if m := l.message; m != nil {
		// Refusing a ping would make a live owner look silent.
		if full := len(r.mail) >= maxMail || r.mailBytes > maxMailBytes; full && (len(m.Data) > pingBytes || len(r.mail) >= 2*maxMail) {
			return errFlooded
		}
		r.mailBytes += len(m.Data)
	}
	if r.mail = append(r.mail, l); !r.running {
		r.running = true
		spawn.Go(r.run)
	}
	return nil
}

// collect returns the letters that wait. If there are none and idle is set, the goroutine must end.
func (r *runner) collect(idle bool) (mail []letter, goOn bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	mail, r.mail, r.spare, r.mailBytes = r.mail, r.spare[:0], nil, 0
	r.running = len(mail) > 0 || !idle
	return mail, r.running
}

func (r *runner) run() {
	for idle := false; ; {
		mail, goOn := r.collect(idle)
		if !goOn {
			return
		}
		for _, l := range mail {
			r.open(l)
		}
		if clear(mail); cap(mail) <= 16 {
			r.spare = mail
		}
		now := time.Now()
		at, needed := r.core.NextWake(now)
		switch idle = !needed || at.After(now); {
		case !idle:
			r.step(core.TimerFired{})
		case needed:
			r.timer.Reset(at.Sub(now))
		default:
			r.timer.Stop()
		}
	}
}

func (r *runner) open(l letter) {
	switch {
	case l.event != nil:
		r.step(l.event)
	case l.claims:
		if r.claims == nil {
			r.claims = claims.NewTable()
		}
		r.host.arbitrate(r.claims, l.message)
	case l.message != nil:
		if update, ok := r.host.decodeUpdate(l.message); ok {
			r.step(update)
		}
	}
}

// step gives the core one event, and then those that answer its effects. It waits for Redis itself, so an
// instance has one tick under way at a time.
func (r *runner) step(event core.Event) {
	for queue := append(make([]core.Event, 0, 2), event); len(queue) > 0; {
		effects := r.core.Step(queue[0], time.Now())
		queue = queue[1:]
		for _, effect := range effects {
			if _, first := effect.(core.Continue); first {
				queue = append([]core.Event{core.Continued{}}, queue...)
			} else if answer := r.carryOut(effect); answer != nil {
				queue = append(queue, answer)
			}
		}
	}
	if problems := r.core.Problems(time.Now()); problems != nil {
		r.problems.Store(new(problems))
	} else {
		r.problems.Store(nil)
	}
}

func (r *runner) carryOut(effect core.Effect) core.Event {
	h := r.host
	switch e := effect.(type) {
	case *core.Commit:
		bytes, err := r.stored.Commit(h.ctx, r.start.Hold, &e.Commit)
		if err == nil && r.state != nil {
			err = r.state.Save(e.Next, h.member.ID)
		}
		if err == nil {
			r.latest.Set(e.Next)
			h.metrics.tick(h.announce(r.subjects, e, bytes))
		}
		return core.Committed{Err: err}
	case core.CatchUp:
		view, err := r.stored.CatchUp(h.ctx, &store.Replica{Known: e.Known}, &h.library, e.Base, false)
		return core.CaughtUp{View: view, Err: err}
	case core.Erase:
		err := r.stored.Erase(h.ctx, r.start.Hold)
		if err == nil && r.state != nil {
			err = r.state.Remove()
		}
		return core.Erased{Err: err}
	case core.Ended:
		r.end(e)
	case core.Settled, core.Deposed:
		h.with(func(now time.Time) { h.table.Hear(r.start, e, now) })
	case core.RefuseReload: // it is among the instance's Problems
	default:
		h.send(r.subjects, effect, r.Post)
	}
	return nil
}

func (r *runner) end(e core.Ended) {
	h := r.host
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	if e.Removed {
		h.metrics.removed.Inc()
		service.Publish(h.member, membership.Subjects(r.subjects).Gone(), &msg.TickReport{V: msg.Version})
	}
	h.with(func(now time.Time) {
		delete(h.runners, r.serial)
		h.table.Hear(r.start, e, now)
	})
}
