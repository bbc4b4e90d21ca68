package partition

import (
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A partition remembers up to maxRecent requests that it has carried out, for rememberFor.
	rememberFor = 30 * time.Second
	maxRecent   = 4096
	// maxCopies bounds the copies of one request that wait for its reply, and maxWaiters the requests that wait for one instance.
	maxCopies, maxWaiters = 8, 256
)

// A request is changes to one partition's instances.
type request struct {
	key     string
	left    int // rows that are not yet committed
	reply   msg.InstancesReply
	copies  []func(msg.InstancesReply)
	failed  bool
	endedAt time.Time
}

// A waiter is a row of a request, which waits for its instance to be removed, or to commit a core.SetTTL.
type waiter struct {
	*request
	removes bool
	serial  uint64
}

// recentRequests are those that are under way or have succeeded lately, so that a late copy undoes nothing.
type recentRequests struct {
	byKey map[string]*request
	done  []*request // the oldest first
}

func (r *recentRequests) expire(now time.Time) {
	for len(r.done) > maxRecent || len(r.done) > 0 && now.Sub(r.done[0].endedAt) > rememberFor {
		delete(r.byKey, r.done[0].key)
		r.done[0], r.done = nil, r.done[1:]
	}
	if len(r.byKey) == 0 {
		*r = recentRequests{}
	}
}

// Ask takes a request whose changes are all well formed, of distinct instances, and of one partition. It calls reply once.
func (t *Table) Ask(partition int, r *msg.InstancesRequest, reply func(msg.InstancesReply), now time.Time) {
	p := &t.partitions[partition]
	t.wait(p, waitingCall{
		makes:  slices.ContainsFunc(r.Changes, func(c msg.InstanceChange) bool { return !c.Remove }),
		refuse: func(why *msg.Error) { reply(msg.InstancesReply{Error: why}) },
		serve: func(now time.Time) {
			if r.List {
				reply(p.list(r.Prefix, r.After))
			} else {
				t.change(p, r, reply, now)
			}
		},
	}, now)
}

func (t *Table) change(p *partition, asked *msg.InstancesRequest, reply func(msg.InstancesReply), now time.Time) {
	if r := p.recent.byKey[asked.Key]; r != nil {
		switch {
		case r.left == 0:
			reply(r.reply)
		case len(r.copies) < maxCopies:
			r.copies = append(r.copies, reply)
		default:
			reply(msg.InstancesReply{Error: errChanging})
		}
		return
	}
	for _, c := range asked.Changes {
		if s := p.slots[c.ID]; s != nil && (s.removing && !c.Remove || len(s.waiters) >= maxWaiters) {
			reply(msg.InstancesReply{Error: errChanging})
			return
		}
	}
	r := &request{key: asked.Key, left: 1, copies: []func(msg.InstancesReply){reply}}
	if r.key != "" {
		if p.recent.byKey == nil {
			p.recent.byKey = map[string]*request{}
		}
		p.recent.byKey[r.key] = r
	}
	for row, c := range asked.Changes {
		if why := t.apply(p, c, r); why != nil {
			r.reply.Refused = batch.AddRow(r.reply.Refused, row, why)
		}
	}
	p.rowDone(r, 0, now)
}

func (t *Table) apply(p *partition, c msg.InstanceChange, r *request) *msg.Error {
	s, w := p.slots[c.ID], waiter{request: r, removes: c.Remove}
	switch {
	case s == nil && c.Remove:
		return nil
	case s == nil && len(p.slots) >= msg.MaxPartitionInstances:
		return batch.ErrPartitionFull
	case s == nil:
		s = new(slot)
		p.slots[c.ID] = s
		t.start(p, s, core.Start{ID: c.ID, New: true, TTLMS: c.TTLMS})
	case c.Remove:
		s.removing = true
		s.runner.Post(core.Remove{})
	default:
		t.serial++
		w.serial = t.serial
		s.runner.Post(core.SetTTL{TTLMS: c.TTLMS, Serial: t.serial})
	}
	r.left++
	s.waiters = append(s.waiters, w)
	return nil
}

// settle ends those of an instance's waiters that are done.
func (p *partition) settle(s *slot, done func(waiter) bool, tick msg.Tick, now time.Time) {
	s.waiters = slices.DeleteFunc(s.waiters, func(w waiter) bool {
		if done(w) {
			p.rowDone(w.request, tick, now)
		}
		return done(w)
	})
}

func (p *partition) rowDone(r *request, tick msg.Tick, now time.Time) {
	r.reply.Tick = max(r.reply.Tick, tick)
	if r.left--; r.left > 0 || r.failed {
		return
	}
	r.answer(r.reply)
	if r.endedAt = now; r.key != "" {
		p.recent.done = append(p.recent.done, r)
		p.recent.expire(now)
	}
}

func (p *partition) fail(r *request, why *msg.Error) {
	if !r.failed {
		r.failed = true
		delete(p.recent.byKey, r.key)
		r.answer(msg.InstancesReply{Error: why})
	}
}

func (r *request) answer(reply msg.InstancesReply) {
	for _, send := range r.copies {
		send(reply)
	}
	r.copies = nil
}
