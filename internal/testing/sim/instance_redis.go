package sim

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A storedPartition models one partition's keys, and its methods the scripts of package store.
type storedPartition struct {
	holder               string
	expires, markExpires time.Duration
	mark                 storedMark
	instances            map[string]*storedInstance
}

type storedMark struct {
	epoch, count, fence uint64
	holder              string
	open                bool
	other               snapshot.TickID
	keepMS              int64
}

// A storedInstance never changes.
type storedInstance struct {
	keys
	tick *snapshot.Snapshot // that it holds
}

func clonePartitions(all map[int]*storedPartition) map[int]*storedPartition {
	clone := map[int]*storedPartition{}
	for i, p := range all {
		clone[i] = new(*p)
		clone[i].instances = maps.Clone(p.instances)
	}
	return clone
}

func (r *realm) partition(index int) *storedPartition {
	p := r.partitions[index]
	if p == nil {
		p = &storedPartition{markExpires: never, instances: map[string]*storedInstance{}}
		r.partitions[index] = p
	}
	if r.now >= p.markExpires {
		p.mark, p.markExpires = storedMark{}, never
	}
	return p
}

func (p *storedPartition) lease(now time.Duration) string {
	if now >= p.expires {
		return ""
	}
	return p.holder
}

func (p *storedPartition) claim(c store.Claim, now time.Duration) store.Grant {
	m := &p.mark
	at := snapshot.TickID{Epoch: m.epoch, Tick: msg.Tick(m.count)}
	switch holder := p.lease(now); {
	case holder != "" && holder != c.Member || c.AtLeast.After(at) || holder != "" && m.epoch >= c.Floor.Epoch:
		return store.Grant{}
	case c.Peek && len(p.instances) == 0 && !m.open:
		return store.Grant{Outcome: store.Empty}
	case m.holder != "" && m.holder != c.Member:
		if m.other = at; m.open {
			m.keepMS = c.NowMS + store.Linger.Milliseconds()
		}
	}
	m.epoch, m.count = max(m.fence+1, c.Floor.Epoch), max(m.count, uint64(c.Floor.Tick))
	m.fence, m.holder, m.open = m.epoch, c.Member, true
	p.holder, p.expires, p.markExpires = c.Member, now+c.Lease, never
	return store.Grant{
		Outcome: store.Granted, Mark: snapshot.TickID{Epoch: m.epoch, Tick: msg.Tick(m.count)},
		Other: m.other, KeepMS: m.keepMS, IDs: slices.Sorted(maps.Keys(p.instances)),
	}
}

// guarded runs a script that begins with the guard. It returns whether it has written.
func (r *realm) guarded(from *process, h *store.Hold, script func(*storedPartition) (wrote bool), done func(error)) {
	fence, writes := h.Guard()
	var (
		refusal error
		count   uint64
	)
	r.redis.call(from, patience/2, func() {
		switch p := r.partition(h.Partition); {
		case p.lease(r.now) != h.Member && r.Bug != NoFence || p.mark.holder == "" || p.mark.count < writes && r.Bug != NoCount:
			refusal = store.ErrHoldLost
		case p.mark.fence > fence && r.Bug != NoFence:
			refusal = store.ErrFenced
		default:
			if p.mark.fence = fence; script(p) {
				p.mark.count++
				count = p.mark.count
			}
			if r.chance(0.1) {
				r.backups = append(r.backups, clonePartitions(r.partitions))
			}
		}
	}, func(err error) {
		if err != nil {
			h.Doubt(fence)
		} else if count > 0 {
			h.Wrote(count)
		}
		done(cmp.Or(err, refusal))
	})
}

func (p *storedPartition) release(linger, now time.Duration) {
	p.holder, p.mark.open = "", false
	if len(p.instances) == 0 {
		p.markExpires = now + max(linger, 0)
	}
}

// commit plans for what Redis has, and writes if that is still so.
func (r *realm) commit(from *process, h *store.Hold, c *core.Commit, done func(error)) {
	id := c.Next.Instance.ID
	stored := func(p *storedPartition) *storedInstance { return cmp.Or(p.instances[id], new(storedInstance)) }
	found := stored(r.partition(h.Partition))
	w, err := c.Plan(store.Found{Head: found.head, Lease: c.Next.Leader, HasIndex: true, Chunks: len(found.chunks)})
	if err != nil {
		from.after(ms, func() { done(err) })
		return
	}
	var changed error
	r.guarded(from, h, func(p *storedPartition) bool {
		if !bytes.Equal(stored(p).head, found.head) {
			changed = errAborted
			return false
		}
		next := &storedInstance{found.clone(), c.Next}
		if w.Rewrite && c.Base != nil {
			r.count("instance written again")
		}
		next.write(w)
		p.instances[id] = next
		r.checkWrite(h, c)
		return true
	}, func(err error) { done(cmp.Or(err, changed)) })
}

// catchUp reads an instance with the real replica.
func (r *realm) catchUp(from *process, id string, base *snapshot.Snapshot, done func(store.View, error)) {
	var (
		replica store.Replica
		round   func(store.Want)
	)
	round = func(want store.Want) {
		var in *storedInstance
		r.redis.call(from, patience, func() { in = cmp.Or(r.partition(msg.PartitionOf(id)).instances[id], new(storedInstance)) }, func(err error) {
			if err != nil {
				done(store.View{}, err)
				return
			}
			if in.tick != nil {
				replica.Known = in.tick.Config // as the library finds it
			}
			switch view, next, err := replica.Absorb(in.read(want, "")); {
			case errors.Is(err, store.ErrDamaged):
				r.fail(WholeTicks, "%s reads %s: %v", from.id, id, err)
			case err != nil || view != nil:
				r.checkRead(id, view)
				done(*cmp.Or(view, new(store.View)), err)
			default:
				round(next)
			}
		})
	}
	round(replica.Start(base, false))
}

func (r *realm) checkRead(id string, view *store.View) {
	if view == nil || view.Snapshot == nil {
		return
	}
	if want, err := oracle.Of(view.Snapshot); err != nil || view.Snapshot.Checksum() != want {
		r.fail(SameLayers, "tick %d of %s is not the sum of its agents (%v)", view.Snapshot.Tick, id, err)
	}
}
