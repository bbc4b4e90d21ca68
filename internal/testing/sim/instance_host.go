package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/partition"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A host models a coordinator's loop round a real partition.Table. It has a propagator of its own, over NATS.
type host struct {
	*process
	realm     *realm
	table     *partition.Table
	roster    membership.Roster
	cluster   *core.Cluster
	listening [msg.Partitions]bool
	runners   map[*runner]bool
	maps      *mapcache.Shared
	grounds   map[string]*mapjob.Grounds
	computer  mapjob.Computer
	started   uint64 // runners
}

func (r *realm) newHost() *host {
	h := &host{
		process: r.newProcess("coordinator"), realm: r, cluster: &core.Cluster{Template: snapshot.New(r.config)},
		runners: map[*runner]bool{}, maps: mapcache.NewShared(r.cacheBytes), grounds: map[string]*mapjob.Grounds{},
	}
	h.table = partition.New(partition.Options{Member: h.id, World: "sim", Lease: core.DefaultLease, Host: h})
	h.every(membership.Interval, func() { h.sendHeartbeat(false) })
	var wake func()
	wake = func() {
		if h.table.TimerFired(h.clock()); h.table.Closed() {
			h.sendHeartbeat(true)
			h.dead = true
		}
		h.after(h.table.NextWake(h.clock()).Sub(h.clock()), wake)
	}
	h.after(0, wake)
	return h
}

func (h *host) drain() {
	h.table.Close(h.clock())
	h.sendHeartbeat(false)
}

func (h *host) sendHeartbeat(leaving bool) {
	r := h.realm
	heartbeat := &membership.Heartbeat{Member: msg.Member{ID: h.id, Role: msg.RoleStandby}, Hosting: h.table.Hosting(r.redis.reaches(h.process)), Leaving: leaving}
	for _, other := range r.hosts {
		r.nats.send(h.process, other.process, func() { other.hear(heartbeat) })
	}
}

func (h *host) hear(heartbeat *membership.Heartbeat) {
	now, next := h.clock(), *h.cluster
	if h.roster.Hear(heartbeat, now) {
		h.sendHeartbeat(false)
	}
	propagator := &membership.Heartbeat{Member: msg.Member{ID: "propagator", Role: msg.RolePropagator}, Kernel: influence.Version}
	for _, cfg := range h.sim.scene.configs {
		propagator.Levels = append(propagator.Levels, cfg.Level.Hash())
	}
	if next.Members = append(h.roster.Alive(now), propagator); heartbeat.Member.ID == h.id {
		next.HearItself(h.sim.limits.OwnerTimeout, now)
	}
	h.cluster = &next
	h.table.Observe(h.cluster, now)
}

// follow takes up the world's config.
func (h *host) follow() {
	h.cluster = new(*h.cluster)
	h.cluster.Template = snapshot.New(h.sim.config)
	h.table.Observe(h.cluster, h.clock())
}

// Listen implements partition.Host, as do the next five.
func (h *host) Listen(partition int, on bool) { h.listening[partition] = on }

func (h *host) Warn(what string, err error) {
	s := h.sim
	if s.note("%s warns: %s: %v", h.id, what, err); s.healed && s.now > s.history.faultsEndedAt+lastEcho {
		s.fail(Progress, "%s still warns: %s: %v", h.id, what, err)
	}
}

func (h *host) Claim(c store.Claim) {
	var grant store.Grant
	h.sim.redis.call(h.process, c.Lease/2, func() { grant = h.realm.partition(c.Partition).claim(c, h.sim.now) }, func(err error) {
		if grant.Outcome == store.Granted {
			h.sim.note("%s claims partition %d: %+v (%v)", h.id, c.Partition, grant, err)
		}
		h.table.Claimed(c, grant, err, h.clock())
	})
}

func (h *host) Renew(hold *store.Hold) {
	h.realm.guarded(h.process, hold, func(p *storedPartition) bool {
		p.expires = h.sim.now + core.DefaultLease
		return false
	}, func(err error) { h.table.Renewed(hold, err, h.clock()) })
}

func (h *host) Release(hold *store.Hold, linger time.Duration) {
	h.realm.guarded(h.process, hold, func(p *storedPartition) bool {
		p.release(linger, h.sim.now)
		return false
	}, func(err error) {
		h.sim.note("%s releases partition %d (%v)", h.id, hold.Partition, err)
		h.table.Released(hold, err, h.clock())
	})
}

func (h *host) Start(start core.Start) partition.Runner {
	h.started++
	in := &runner{host: h, start: start, wakeAt: never, replies: map[string]func(msg.UpdateReply){}}
	in.core = core.NewInstance(core.InstanceOptions{
		Start: start, Cluster: func() *core.Cluster { return h.cluster }, Cache: h.maps.NewCache(), World: h.sim.limits, Jobs: h.started << 40,
	}, h.clock())
	h.runners[in] = true
	in.Post(core.TimerFired{})
	return in
}

// A runner models the loop round a real core.Instance.
type runner struct {
	host    *host
	start   core.Start
	core    *core.Instance
	known   *snapshot.Snapshot
	mail    []core.Event
	replies map[string]func(msg.UpdateReply) // by address
	served  int
	wakeAt  time.Duration
	spins   int
}

func (in *runner) Known() *snapshot.Snapshot { return in.known }

func (in *runner) Post(event core.Event) {
	in.mail = append(in.mail, event)
	in.host.after(in.host.sim.between(0, ms/5), func() {
		next := in.mail[0]
		in.mail = in.mail[1:]
		in.step(next)
	})
}

func (in *runner) step(event core.Event) {
	h := in.host
	for _, effect := range in.core.Step(event, h.clock()) {
		in.carryOut(effect)
	}
	wake, needed := in.core.NextWake(h.clock())
	at := h.sim.now + max(wake.Sub(h.clock()), 0)
	if in.spins++; !needed || at > h.sim.now {
		in.spins = 0
	} else if in.spins > 50 {
		h.sim.fail(Bounded, "%s on %s keeps asking to be woken at once", in.start.ID, h.id)
	}
	if needed && at < in.wakeAt {
		in.wakeAt = at
		h.after(at-h.sim.now+h.sim.between(0, ms/5), func() {
			if in.wakeAt == at {
				in.wakeAt = never
				in.step(core.TimerFired{})
			}
		})
	}
}

func (in *runner) carryOut(effect core.Effect) {
	h, r, id := in.host, in.host.realm, in.start.ID
	switch e := effect.(type) {
	case core.Continue:
		in.step(core.Continued{})
	case core.Reply:
		in.reply(world.Reply(e))
	case core.Warn:
		h.Warn(e.What, e.Err)
	case core.SendJob:
		r.nats.send(h.process, h.process, func() { in.compute(e.Job) })
	case core.CatchUp:
		r.catchUp(h.process, id, e.Base, func(view store.View, err error) { in.step(core.CaughtUp{View: view, Err: err}) })
	case core.Erase:
		r.guarded(h.process, in.start.Hold, func(p *storedPartition) bool {
			r.note("%s erases %s", h.id, id)
			delete(p.instances, id)
			return true
		}, func(err error) { in.step(core.Erased{Err: err}) })
	case *core.Commit:
		r.commit(h.process, in.start.Hold, e, func(err error) {
			r.note("%s commits %s at %v of %s, with %d agents (%v)", h.id, id, e.Next.TickID, e.Next.Lineage, e.Next.Agents.Count, err)
			if err == nil {
				in.known = e.Next
				for _, reply := range e.Replies {
					in.reply(reply)
				}
			}
			in.step(core.Committed{Err: err})
		})
	case core.Ended:
		if delete(h.runners, in); len(in.replies) > len(in.mail) {
			r.fail(NotSilent, "%s on %s has ended without answering %v", id, h.id, slices.Sorted(maps.Keys(in.replies)))
		}
		h.table.Hear(in.start, e, h.clock())
	case core.Settled, core.Deposed:
		h.table.Hear(in.start, e, h.clock())
	}
}

func (in *runner) reply(e world.Reply) {
	send := in.replies[e.To]
	if delete(in.replies, e.To); send == nil {
		in.host.sim.fail(NotSilent, "%s answers an update twice", in.host.id)
		return
	}
	send(e.UpdateReply)
}

func (in *runner) compute(job *mapjob.Job) {
	h := in.host
	if h.grounds[job.Level] == nil {
		h.grounds[job.Level] = mapjob.NewGrounds(h.sim.scene.level(job.Level))
	}
	result := &mapjob.Result{Job: job.ID}
	level, err := h.grounds[job.Level].Take(job)
	if level != nil {
		result.Data, err = h.computer.AppendMaps(nil, job, level)
	}
	if err != nil {
		result = mapjob.Failure(job, err)
	}
	h.sim.nats.send(h.process, h.process, func() { in.Post(core.MapsReceived{Result: result}) })
}
