package coordinator

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/partition"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	queueGroup = "coordinators"
	// The bits of a job's id above jobBits say which runner it is from. They are 0 in the world's own.
	jobBits = 40
)

// instances is the partition.Host of one world: it runs those of the world's instances that belong with this coordinator.
type instances struct {
	*outlet
	options world.Options
	maps    *mapcache.Shared
	library store.Library
	state   *statefile.File // the world's, if the instances are kept beside it
	status  func(queryserver.Target, *nats.Msg)
	metrics *instanceMetrics
	cluster atomic.Pointer[core.Cluster] // nil until the world has a tick

	mu       sync.Mutex
	table    *partition.Table
	listener *service.Listener
	runners  map[uint64]*runner // by serial
	serial   uint64
	next     core.Cluster // what will be published
	wake     *time.Timer  // the table's
	due      time.Time    // when it fires
}

func newInstances(o *outlet, r *Role, options world.Options) *instances {
	h := &instances{outlet: o, options: options, maps: r.sharedMaps(), status: o.server.StatusOf(), runners: map[uint64]*runner{}}
	h.table = partition.New(partition.Options{Member: o.member.ID, World: o.member.World, Lease: r.lease(), Alone: r.Alone, Host: h})
	h.wake = time.NewTimer(0)
	h.listener, h.metrics = o.member.NewListener(h.take), newInstanceMetrics(h)
	return h
}

// restore has the instances kept beside a world's state file from now on, and goes on from those that are there.
func (h *instances) restore(state *statefile.File, cfg *config.Config) error {
	h.state = state
	all, err := state.Instances()
	for _, saved := range all {
		// Removals are not saved, so every earlier update must be stale. Its time to live starts again.
		saved.Tick, saved.Instance.EmptySinceMS = saved.Tick+2*statefile.RefreshTicks+ordering.Horizon+1, 0
		kept, err := world.Restore(saved, cfg, h.options.Workers)
		if err != nil {
			return fmt.Errorf("instance %q, in %s, does not fit the world file: %w, with the file as it was; or move that state away",
				saved.Instance.ID, state.Instance(saved.Instance.ID).Path, err)
		}
		h.table.Remember(kept)
	}
	return err
}

// with calls do under the lock, and brings the timer forward if that gave the table work.
func (h *instances) with(do func(now time.Time)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	do(now)
	if next := h.table.NextWake(now); h.due.IsZero() || next.Before(h.due) {
		h.due = next
		h.wake.Reset(next.Sub(now))
	}
}

// run keeps the leases until ctx ends, and then hands the partitions over.
func (h *instances) run(ctx context.Context) {
	defer h.listener.Close()
	for ctx.Err() == nil {
		select {
		case <-h.wake.C:
			h.with(func(now time.Time) {
				h.table.TimerFired(now)
				h.due = time.Time{}
			})
		case <-ctx.Done():
		}
	}
	h.with(h.table.Close)
	h.member.Heartbeats.SendNow()
	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	for closed, giveUp := false, time.Now().Add(stopTimeout); !closed && time.Now().Before(giveUp); <-poll.C {
		h.with(func(time.Time) { closed = h.table.Closed() })
	}
	h.with(func(time.Time) {
		for p := range msg.Partitions {
			h.listener.Set(p)
		}
	})
}

// setConfig notes the config of the world's newest tick, which the instances follow.
func (h *instances) setConfig(cfg *config.Config) {
	if h.library.Current() == cfg {
		return
	}
	h.library.SetCurrent(cfg)
	go func() {
		template := snapshot.New(cfg) // carving its gates may take a while
		h.with(func(now time.Time) {
			if h.library.Current() == cfg {
				h.next.Template = template
				h.observe(now)
				h.member.Heartbeats.SendNow()
			}
		})
	}()
}

func (h *instances) hear(heartbeat *membership.Heartbeat) {
	members := h.member.Heartbeats.Alive()
	h.with(func(now time.Time) {
		c := &h.next
		c.Members, c.Pathfinders = members, membership.Place(members, membership.IsPathfinder)
		if heartbeat.Member.ID == h.member.ID {
			c.HearItself(h.options.OwnerTimeout, now)
		}
		h.observe(now)
	})
}

func (h *instances) observe(now time.Time) {
	if h.next.Template != nil {
		h.cluster.Store(new(h.next))
		h.table.Observe(h.cluster.Load(), now)
	}
}

// attentive reports whether the coordinator has been hearing NATS without a break, for long enough to have read what waited there.
func (h *instances) attentive() bool {
	const backlogFor = 20 * time.Millisecond
	c, now := h.cluster.Load(), time.Now()
	return c != nil && !c.Deaf(h.options.OwnerTimeout, now) && now.Sub(c.DeafUntil) > backlogFor
}

// describe adds the instances to a heartbeat, and reports their problems.
func (h *instances) describe(heartbeat *membership.Heartbeat) {
	able, first, troubled := h.member.Health.Ready() == nil, "", 0
	h.with(func(time.Time) {
		heartbeat.Hosting = h.table.Hosting(able)
		_, heartbeat.Member.Instances = h.table.Counts()
		for _, r := range h.runners {
			if problems := r.Problems(); problems != nil {
				problem := fmt.Sprintf("instance %q: %s", r.start.ID, problems[0].Message)
				if troubled++; first == "" || problem < first {
					first = problem
				}
			}
		}
	})
	if heartbeat.Member.InstanceTicks = h.metrics.committed.Load(); troubled > 1 {
		first += fmt.Sprintf("; %d other instances have problems too", troubled-1)
	}
	h.member.Health.SetProblem(msg.ProblemInstances, first)
}

// Listen implements partition.Host.
func (h *instances) Listen(p int, on bool) {
	if !on {
		h.listener.Set(p)
		return
	}
	all := msg.Subjects(h.member.World).Partition(p, "*")
	var topics []service.Topic
	for _, subject := range []string{all.Update(), all.Status(), membership.Subjects(all).Claims(), membership.Subjects(all).Wake(), membership.Subjects(h.member.World).Partition(p)} {
		topics = append(topics, service.Topic{Subject: subject, Queue: queueGroup})
	}
	h.listener.Set(p, topics...)
}

// take passes a message to its partition or its instance.
func (h *instances) take(m *nats.Msg) {
	id, rest, ok := membership.SplitInstance(m.Subject)
	if !ok {
		if p, err := strconv.Atoi(m.Subject[strings.LastIndexByte(m.Subject, '.')+1:]); err == nil && p >= 0 && p < msg.Partitions {
			h.takeRequest(p, m)
		}
		return
	}
	h.with(func(now time.Time) {
		h.table.Find(id, func(found partition.Runner, why *msg.Error) {
			r, _ := found.(*runner)
			switch {
			case r != nil:
				r.take(rest, m)
			case rest == updateSubject || rest == statusSubject:
				h.refuse(m, why)
			}
		}, now)
	})
}

// takeRequest takes a gateway's request about one partition.
func (h *instances) takeRequest(p int, m *nats.Msg) {
	request := new(msg.InstancesRequest)
	if err := msg.Decode(m.Data, request); err != nil || !strings.HasPrefix(m.Reply, m.Subject+".") {
		return
	}
	h.with(func(now time.Time) {
		h.table.Ask(p, request, func(reply msg.InstancesReply) {
			if room := pageRoom(h.member); len(reply.Instances) > room {
				reply.Instances, reply.More = reply.Instances[:room], true
			}
			reply.V = msg.Version
			service.Publish(h.member, m.Reply, &reply)
		}, now)
	})
}

// takeMaps reports whether a result is of an instance's job.
func (h *instances) takeMaps(result *mapjob.Result) bool {
	serial := result.Job >> jobBits
	if serial != 0 {
		h.with(func(time.Time) {
			if r := h.runners[serial]; r != nil {
				r.Post(core.MapsReceived{Result: result})
			}
		})
	}
	return serial != 0
}

// Start implements partition.Host.
func (h *instances) Start(start core.Start) partition.Runner {
	for h.serial = (h.serial + 1) % (1 << (64 - jobBits)); h.serial == 0 || h.runners[h.serial] != nil; {
		h.serial = (h.serial + 1) % (1 << (64 - jobBits))
	}
	r := newRunner(h, start, h.serial)
	h.runners[h.serial] = r
	return r
}

// Claim implements partition.Host.
func (h *instances) Claim(c store.Claim) {
	go func() {
		grant, err := h.member.Store.Claim(h.ctx, c)
		h.with(func(now time.Time) { h.table.Claimed(c, grant, err, now) })
	}()
}

// Renew implements partition.Host.
func (h *instances) Renew(hold *store.Hold) {
	go func() {
		err := h.member.Store.Renew(h.ctx, hold, h.table.Lease)
		h.with(func(now time.Time) { h.table.Renewed(hold, err, now) })
	}()
}

// Release implements partition.Host.
func (h *instances) Release(hold *store.Hold, linger time.Duration) {
	go func() {
		err := h.member.Store.Release(h.ctx, hold, linger)
		h.with(func(now time.Time) { h.table.Released(hold, err, now) })
	}()
}

// Warn implements partition.Host.
func (h *instances) Warn(what string, err error) {
	if h.ctx.Err() == nil {
		h.member.Health.Warn(what, err)
	}
}
