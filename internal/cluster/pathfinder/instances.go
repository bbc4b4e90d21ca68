package pathfinder

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// An instance that nobody has asked about for keepIdle is let go of, and so is the one asked longest ago past maxFollowed.
	keepIdle    = 10 * time.Second
	maxFollowed = 1 << 14
)

// instances answers for the partitions of a world's instances that belong with this pathfinder.
type instances struct {
	*worker
	handlers map[msg.QueryType]handler
	followed *lru.Cache[string, *follower]
	count    atomic.Int64
	reads    prometheus.Counter

	mu       sync.Mutex
	listener *service.Listener // nil unless it is open
	paths    *service.Subscription
}

func newInstances(w *worker, handlers map[msg.QueryType]handler) *instances {
	in := &instances{worker: w, handlers: handlers, followed: lru.New[string, *follower](maxFollowed)}
	in.reads = w.member.Metrics.Counter("kehai_instance_reads_total", "Times that an instance was read from Redis.")
	w.member.Metrics.Gauge("kehai_instances_followed", "Instances that this pathfinder has been asked about lately.", func() float64 { return float64(in.count.Load()) })
	return in
}

func (in *instances) open() (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.listener = in.member.NewListener(in.take)
	// A leader that has not heard of a change of partitions is answered all the same.
	in.paths, err = in.listener.Subscribe(membership.Subjects(in.member.World+".in.*.*").Paths(in.member.ID), "")
	return err
}

func (in *instances) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.listener == nil {
		return
	}
	for p := range msg.Partitions {
		in.listener.Set(p)
	}
	if in.paths != nil {
		in.paths.Unsubscribe()
	}
	in.member.Flush()
	in.listener.Close()
	in.listener = nil
}

// place listens to the partitions that belong here, by the members that have been heard.
func (in *instances) place() {
	placement := membership.Place(in.member.Heartbeats.Alive(), membership.IsPathfinder)
	in.mu.Lock()
	defer in.mu.Unlock()
	for p := 0; p < msg.Partitions && in.listener != nil; p++ {
		switch mine := placement.Has(p, in.member.ID); {
		case mine == in.listener.Hears(p):
		case mine:
			all := msg.Subjects(in.member.World).Partition(p, "*")
			in.listener.Set(p, service.Topic{Subject: all.Ticks()}, service.Topic{Subject: membership.Subjects(all).Gone()},
				service.Topic{Subject: all.Query("*"), Queue: queueGroup})
		default:
			in.listener.Set(p)
		}
	}
}

func (in *instances) take(m *nats.Msg) {
	id, rest, ok := membership.SplitInstance(m.Subject)
	if !ok {
		return
	}
	kind := moverPaths
	if name, isQuery := strings.CutPrefix(rest, "query."); isQuery {
		name, _, _ = strings.Cut(name, "-") // the host, which a partition's only pathfinder need not be told
		if kind = msg.QueryType(name); kind == moverPaths {
			return
		}
	} else if !strings.HasPrefix(rest, "internal.paths.") {
		in.hearOf(id, rest != "ticks")
		return
	}
	handle := in.handlers[kind]
	if handle == nil {
		return
	}
	f, known := in.followed.Get(id)
	if !known {
		f = newFollower(in, id)
		in.followed.Put(id, f, 1)
	}
	f.asked.Store(time.Now().UnixMilli())
	handle(f.target, m)
}

// hearOf takes the news that an instance has a new tick, or is gone.
func (in *instances) hearOf(id string, gone bool) {
	if f, known := in.followed.Peek(id); known {
		if f.hear(); gone {
			in.followed.Delete(id)
		}
	}
}

// sweep lets go of the idle, and returns how many are left.
func (in *instances) sweep() (left int) {
	now := time.Now()
	in.followed.DeleteFunc(func(_ string, f *follower) bool {
		if now.Sub(time.UnixMilli(f.asked.Load())) > keepIdle {
			return true
		}
		left++
		f.target.frames.sweep(now)
		return false
	})
	in.count.Store(int64(left))
	return left
}
