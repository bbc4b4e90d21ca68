package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The promises of instances, besides those of worlds.
const (
	StayRemoved Promise = "a removed instance stays removed"
	Spread      Promise = "partitions go where they belong"
	Still       Promise = "a still instance costs nothing"
)

// A realm is a run of a world's instances: three coordinators make, run, move and remove them. The
// partition tables and the instances' cores are the real ones.
type realm struct {
	*sim
	hosts      []*host
	partitions map[int]*storedPartition
	backups    []map[int]*storedPartition
	tenants    []*tenant
	writes     int
	// mayLose says that Redis has lost data while something else was wrong.
	mayLose bool
}

// RunInstances simulates one seed of a world's instances.
func RunInstances(seed uint64, o Options) Result {
	s := &sim{
		Options: o, rng: rand.New(rand.NewPCG(seed, 0x696e7374)), scene: slowScene(),
		Result: Result{Counts: map[string]int{}, Recoveries: map[string]time.Duration{}},
	}
	s.redis.sim, s.nats.sim, s.config = s, s, s.scene.configs[0]
	s.schedule, s.maxSkew = pick(s, oneAtATime, oneAtATime, overlapping, overlapping, disastrous), pick(s, 0, 50*ms, 20*time.Second)
	s.limits.OwnerTimeout, s.cacheBytes = 2*time.Second, pick[int64](s, 1, 1<<20)
	s.note("%s, skew up to %v", s.schedule, s.maxSkew)
	r := &realm{sim: s, partitions: map[int]*storedPartition{}}
	for range 3 {
		r.hosts = append(r.hosts, r.newHost())
	}
	// Two to a partition, so that one can empty it or leave it in use.
	for i, taken := 0, map[int]int{}; len(r.tenants) < 8; i++ {
		id := fmt.Sprint("crypt", i)
		if p := msg.PartitionOf(id); taken[p] == 1 || taken[p] == 0 && len(taken) < 4 {
			taken[p]++
			r.tenants = append(r.tenants, r.newTenant(id))
		}
	}
	s.after(2*time.Second, func() {
		if s.nats.echo = pick(s, 0, 0.05, 0.3); s.schedule != oneAtATime {
			s.nats.loss, s.nats.delay = pick(s, 0, 0, 0.02, 0.2), pick(s, 0, 0, 0.05, 0.3)
			s.redis.loss, s.redis.delay = pick(s, 0, 0, 0.01, 0.05), pick(s, 0, 0.01, 0.05)
		}
		r.nextFault(s.now + 2*faultsFor)
	})
	for !s.over && s.Violation == nil {
		s.step()
	}
	return s.Result
}

// A realmFault starts when it is called, and ends by itself after length.
type realmFault struct {
	name   string
	strike func(r *realm, h *host, length time.Duration)
	losing bool // Redis loses data
}

var realmFaults = []realmFault{
	{name: "coordinator crashes", strike: func(r *realm, h *host, d time.Duration) { h.dead = true; r.replace(h, d) }},
	{name: "coordinator drains", strike: func(r *realm, h *host, d time.Duration) { h.do(h.drain); r.replace(h, max(d, time.Second)) }},
	{name: "coordinator pauses", strike: func(r *realm, h *host, d time.Duration) { r.extend(&h.paused, d) }},
	{name: "coordinator is cut off Redis", strike: func(r *realm, h *host, d time.Duration) { r.extend(&h.offRedis, d) }},
	{name: "coordinator is cut off NATS", strike: func(r *realm, h *host, d time.Duration) { r.extend(&h.offNATS, d) }},
	{name: "instances' NATS restarts", strike: func(r *realm, _ *host, d time.Duration) { r.extend(&r.nats.down, d) }},
	{name: "instances' Redis restarts", strike: func(r *realm, _ *host, d time.Duration) { r.stopRedis(d) }},
	{name: "instances' Redis restarts empty", losing: true, strike: func(r *realm, _ *host, d time.Duration) {
		r.stopRedis(d)
		clear(r.partitions)
	}},
	{name: "instances' Redis goes back", losing: true, strike: func(r *realm, _ *host, d time.Duration) {
		r.stopRedis(pick(r.sim, 5*ms, d))
		if n := len(r.backups); n > 0 {
			was := r.partitions
			r.partitions = clonePartitions(r.backups[pick(r.sim, n-1, r.rng.IntN(n))])
			for index, p := range r.partitions { // nobody remembers a partition that has been emptied
				r.mayLose = r.mayLose || len(p.instances) > 0 && (was[index] == nil || len(was[index].instances) == 0)
			}
		}
	}},
	{name: "instances' world file changes", strike: func(r *realm, _ *host, d time.Duration) {
		r.config = r.scene.configs[pick(r.sim, 0, 1, 3, 4)]
		for _, h := range r.hosts {
			h.after(r.between(0, min(d, time.Second)), h.follow)
		}
	}},
}

func (r *realm) replace(h *host, after time.Duration) {
	r.extend(&r.history.healedAt, after)
	r.after(after, func() {
		if i := slices.Index(r.hosts, h); i >= 0 {
			h.dead, r.hosts[i] = true, r.newHost()
		}
	})
}

func (r *realm) nextFault(end time.Duration) {
	if r.now >= end {
		r.after(max(r.history.healedAt-r.now, 0), r.endFaults)
		return
	}
	f, length := pick(r.sim, realmFaults...), r.between(ms, pick(r.sim, 300*ms, 2500*ms, 6*time.Second))
	if f.losing && r.schedule == overlapping {
		r.nextFault(end)
		return
	}
	h := pick(r.sim, r.hosts...)
	r.note("FAULT %s (%s) for %v", f.name, h.id, length)
	r.count(f.name)
	r.mayLose = r.mayLose || f.losing && r.schedule == disastrous
	r.extend(&r.history.healedAt, length)
	f.strike(r, h, length)
	if r.schedule != oneAtATime {
		r.after(r.between(0, pick(r.sim, 10*ms, 2*time.Second, 3*time.Second)), func() { r.nextFault(end) })
		return
	}
	struck := r.now
	if f.name == "coordinator crashes" || f.name == "coordinator drains" {
		r.after(afterServer, func() { r.checkAnswering(f.name, struck) })
	}
	// Once it has healed, the partitions that it moved come back.
	r.after(max(length, afterServer/2)+afterServer, func() { r.nextFault(end) })
}

func (r *realm) checkAnswering(after string, struck time.Duration) {
	for _, t := range r.tenants {
		if t.callBegan != never && t.callBegan < struck+time.Second {
			r.fail(Progress, "%s has had no answer for %v after %q", t.id, r.now-t.callBegan, after)
		}
	}
}

func (r *realm) endFaults() {
	r.note("the faults end")
	r.healed, r.history.faultsEndedAt = true, r.now
	r.nats.loss, r.nats.delay, r.nats.echo, r.redis.loss, r.redis.delay = 0, 0, 0, 0, 0
	r.after(lastEcho, func() { r.awaitRest(-1) })
}

// awaitRest ends the run once all is as it should be, and nothing has been written since it last was.
func (r *realm) awaitRest(writes int) {
	promise, problem := r.unsettled()
	if problem == "" && writes == r.writes {
		r.over = true
		return
	}
	if writes = -1; problem == "" {
		promise, problem, writes = Still, "instances keep ticking", r.writes
	}
	if r.now > r.history.faultsEndedAt+3*settleWithin {
		r.fail(promise, "%v after the faults ended, %s", 3*settleWithin, problem)
	}
	r.after(time.Second, func() { r.awaitRest(writes) })
}

func (r *realm) unsettled() (Promise, string) {
	running := 0
	for _, h := range r.hosts {
		running += len(h.runners)
	}
	for _, t := range r.tenants {
		if promise, problem := t.unsettled(); problem != "" {
			return promise, t.id + problem
		}
	}
	placement := membership.Place(r.hosts[0].cluster.Members, membership.IsCoordinator)
	for index := range msg.Partitions {
		p := r.partition(index)
		running -= len(p.instances)
		switch {
		case len(p.instances) > 0 && !placement.Has(index, p.lease(r.now)):
			return Spread, fmt.Sprintf("partition %d is with %q", index, p.lease(r.now))
		case len(p.instances) == 0 && (p.lease(r.now) != "" || p.mark != storedMark{} && p.markExpires == never):
			return Bounded, fmt.Sprintf("partition %d is empty, and has keys that will stay", index)
		}
	}
	if running != 0 {
		return Bounded, fmt.Sprintf("%d more instances run than Redis has", running)
	}
	return "", ""
}

// route returns the coordinator that NATS would give a partition's message to, or nil.
func (r *realm) route(partition int) *host {
	listening := slices.DeleteFunc(slices.Clone(r.hosts), func(h *host) bool { return h.dead || !h.listening[partition] })
	if len(listening) == 0 {
		return nil
	}
	return pick(r.sim, listening...)
}

// checkWrite is called when an instance's commit lands.
func (r *realm) checkWrite(hold *store.Hold, c *core.Commit) {
	r.writes++
	p, s := r.partition(hold.Partition), c.Next
	if p.lease(r.now) != hold.Member || p.mark.epoch != hold.Epoch && !r.mayLose {
		r.fail(Fenced, "%s writes %s in epoch %d, and the partition is in %d with %q", hold.Member, s.Instance.ID, hold.Epoch, p.mark.epoch, cmp.Or(p.lease(r.now), "nobody"))
	}
	if c.Base != nil && c.Base.Leader != s.Leader {
		r.count("instance moved")
	}
	if c.Base != nil && c.Base.Config != s.Config {
		r.count("instance reloaded")
	}
}
