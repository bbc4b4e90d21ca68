package pathfinder

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/spawn"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// readPatience is how long a query waits for Redis before it is answered from the tick at hand, with its age.
const readPatience = 100 * time.Millisecond

// A follower is a pathfinder's copy of one instance. It reads Redis only when a query finds the copy behind, so an
// instance costs as much as it is asked, however often it ticks. It is safe for concurrent use.
type follower struct {
	*instances
	id     string
	target *target
	share  *queryserver.Share
	asked  atomic.Int64 // in Unix milliseconds

	mu sync.Mutex
	// shown is what queries are answered from. checked is when the last read began, and refusal why it found nothing.
	shown   *snapshot.Snapshot
	checked time.Time
	refusal *msg.Error
	failed  bool
	news    bool // a tick has been announced since the last read began
	reading bool
	changed chan struct{} // closed by the end of a read, or by news; nil if nobody waits
	woken   time.Time

	// These are the reading goroutine's.
	stored  *store.Instance
	replica store.Replica
	held    *snapshot.Snapshot
}

func newFollower(in *instances, id string) *follower {
	f := &follower{instances: in, id: id, share: in.server.NewShare(), stored: in.member.Store.Instance(id)}
	f.target = in.newTarget(f, f, id, max(1, runtime.GOMAXPROCS(0)/4))
	return f
}

// Share implements queryserver.Target.
func (f *follower) Share() *queryserver.Share { return f.share }

// Get implements queryserver.Target.
func (f *follower) Get() *snapshot.Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.shown
}

// Await implements queryserver.Target. A still instance is woken for a tick that it would never reach.
func (f *follower) Await(ctx context.Context, tick msg.Tick) *msg.Error {
	return f.await(ctx, tick, true)
}

// Wait implements watchserver.Ticks.
func (f *follower) Wait(ctx context.Context, tick msg.Tick) *snapshot.Snapshot {
	_ = f.await(ctx, tick, false) // the next request is told
	return f.Get()
}

func (f *follower) await(ctx context.Context, tick msg.Tick, wake bool) *msg.Error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for {
		if why := f.refresh(ctx); why != nil || f.shown.Tick >= tick {
			return why
		}
		period := f.period()
		pause := min(period, pollEvery)
		if wake && f.shown.Instance.Still && time.Since(f.woken) > period/2 {
			f.woken = time.Now()
			service.Publish(f.member, membership.Subjects(msg.Subjects(f.member.World).Instance(f.id)).Wake(), &msg.TickReport{V: msg.Version})
		}
		if ctx.Err() != nil || (!f.news || f.failed) && !f.sleep(ctx, pause) && ctx.Err() != nil {
			return nil
		}
	}
}

func (f *follower) period() time.Duration {
	return time.Duration(float64(time.Second) / f.shown.Config.TickRate)
}

// refresh brings the copy up to date, if it may not be. It is called with the lock held, and fails if there is no tick to answer from.
func (f *follower) refresh(ctx context.Context) *msg.Error {
	arrived := time.Now()
	trusted := f.shown != nil && f.refusal == nil
	if trusted && !f.news && !f.reading && arrived.Sub(f.checked) < min(f.period(), pollEvery) {
		return nil
	}
	// Without news, a read that is under way will do. But only one that began later can say that there is no such instance.
	since := arrived
	if trusted && !f.news {
		since = f.checked.Add(1)
	}
	for f.checked.Before(since) || f.refusal != nil && f.checked.Before(arrived) {
		if !f.reading && (!f.failed || !trusted || arrived.Sub(f.checked) > readPatience) {
			f.reading = true
			news := f.news
			spawn.Go(func() { f.read(news) })
			f.news = false
		}
		patience := time.Hour
		if trusted {
			if patience = readPatience - time.Since(arrived); f.failed || patience <= 0 {
				return nil
			}
		}
		if !f.sleep(ctx, patience) && !trusted {
			return msg.Errorf(msg.CodeNotReady, "instance %q could not be read from Redis in time", f.id)
		} else if ctx.Err() != nil && trusted {
			return nil
		}
	}
	return f.refusal
}

// sleep lets go of the lock until something changes, and reports false if time is up first.
func (f *follower) sleep(ctx context.Context, patience time.Duration) bool {
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	changed, timer := f.changed, time.NewTimer(patience)
	defer timer.Stop()
	f.mu.Unlock()
	defer f.mu.Lock()
	select {
	case <-changed:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	return false
}

func (f *follower) announce() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

func (f *follower) hear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.news = true
	f.announce()
}

func (f *follower) read(news bool) {
	began := time.Now()
	f.reads.Inc()
	f.replica.Known = f.library.Current()
	view, err := f.stored.CatchUp(context.Background(), &f.replica, &f.library, f.held, news)
	var refusal *msg.Error
	if err != nil {
		f.member.Health.Warn("an instance could not be read from Redis", err)
		refusal = msg.Errorf(msg.CodeNotReady, "instance %q could not be read from Redis: %v", f.id, err)
	} else if view.Behind {
		refusal = f.askLeader()
	}
	if err == nil && view.Snapshot != f.held {
		f.held = view.Snapshot
		f.target.advance(f.held)
	}
	shown := view.AsOf(began)
	gone := refusal != nil && refusal.Code == msg.CodeNoInstance
	if gone {
		f.followed.Delete(f.id)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if shown != nil && (f.shown == nil || shown.TickID != f.shown.TickID || shown.TimeMS > f.shown.TimeMS) {
		f.shown = shown
	}
	f.checked, f.reading, f.failed, f.refusal = began, false, refusal != nil && !gone, refusal
	if f.failed && f.shown != nil {
		f.refusal = nil
	}
	f.announce()
}

// askLeader learns why Redis lacks the instance's newest tick: it may have been removed, or Redis may have lost it for now.
func (f *follower) askLeader() *msg.Error {
	ctx, cancel := context.WithTimeout(context.Background(), leaderTimeout)
	defer cancel()
	world := msg.Subjects(f.member.World)
	ping, _ := msg.Encode(&msg.Update{V: msg.Version, Op: msg.OpPing, Owner: "pathfinder"}) // any value of this type can be encoded
	data, err := f.member.NATS.Request(ctx, world.Instance(f.id).Update(), replySubject(world.Replies(), f.member), ping)
	var reply msg.UpdateReply
	if err == nil && msg.Decode(data, &reply) == nil && reply.Error != nil && reply.Error.Code == msg.CodeNoInstance {
		return reply.Error
	}
	return msg.Errorf(msg.CodeNotReady, "Redis does not have instance %q just now, and no coordinator says that it is gone", f.id)
}
