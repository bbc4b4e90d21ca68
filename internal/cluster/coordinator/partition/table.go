// Package partition decides which of a world's instances a coordinator runs. Instances fall into
// msg.Partitions partitions, each of which has a lease in Redis while it has any. Like package core, it
// does no I/O and reads no clock.
package partition

import (
	"maps"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Host carries out a Table's decisions. No method blocks, or calls the Table before it returns.
type Host interface {
	// Start runs a core.Instance, whose Settled, Deposed and Ended it gives to Table.Hear.
	Start(core.Start) Runner
	// Claim, Renew and Release are each answered once, in bounded time, by Claimed, Renewed or Released.
	Claim(store.Claim)
	Renew(*store.Hold)
	Release(hold *store.Hold, linger time.Duration)
	// Listen says whether a partition's calls should come here.
	Listen(partition int, on bool)
	Warn(what string, err error)
}

// A Runner is a core.Instance that a Host runs.
type Runner interface {
	Post(core.Event)
	// Known returns its newest committed tick, or nil.
	Known() *snapshot.Snapshot
}

// Options set a Table up.
type Options struct {
	Member, World string
	Lease         time.Duration
	// Alone says that there can be no other coordinator.
	Alone bool
	Host  Host
}

// A Table is one coordinator's part in a world's instances. It is not safe for concurrent use.
type Table struct {
	Options
	partitions [msg.Partitions]partition
	cluster    *core.Cluster // nil until there is a template
	closing    bool
	serial     uint64 // of the last core.SetTTL
}

// New returns a table that leads nothing, until it has been told of the cluster.
func New(o Options) *Table {
	t := &Table{Options: o}
	for i := range t.partitions {
		t.partitions[i].index = i
	}
	return t
}

// Observe takes what the coordinator now knows. It must be called whenever that changes.
func (t *Table) Observe(c *core.Cluster, now time.Time) {
	before := t.cluster
	t.cluster = c
	placement := membership.Place(c.Members, membership.IsCoordinator)
	var others [msg.Partitions]snapshot.TickID
	for _, h := range c.Members {
		if h.Hosting == nil || h.Member.ID == t.Member {
			continue
		}
		for _, mark := range h.Hosting.Marks {
			if p := mark.Partition; p >= 0 && p < msg.Partitions && mark.At.After(others[p]) {
				others[p] = mark.At
			}
		}
	}
	// It cannot have heard of a successor, whose mark may be gone by now.
	outlived := before != nil && !t.Alone && c.HeardItself.Sub(before.HeardItself) > store.Linger/2
	for i := range t.partitions {
		p := &t.partitions[i]
		p.place(t.Alone || placement.Has(i, t.Member), others[i], outlived, now)
		if before != nil && before.Template != c.Template {
			p.tell(core.Reloaded{})
		}
		t.advance(p, now)
	}
}

// TimerFired says that NextWake has come.
func (t *Table) TimerFired(now time.Time) {
	for i := range t.partitions {
		t.advance(&t.partitions[i], now)
	}
}

// NextWake returns when the table next needs a TimerFired. That is never more than retryEvery away while
// anything is under way. Any other call may bring it forward.
func (t *Table) NextWake(now time.Time) time.Time {
	for i := range t.partitions {
		if p := &t.partitions[i]; p.hold != nil || p.remembers || p.assigned && !p.empty || len(p.waiting) > 0 {
			return now.Add(min(retryEvery, t.Lease/renewals/2))
		}
	}
	return now.Add(t.Lease / renewals)
}

// Close hands every partition over; see Closed.
func (t *Table) Close(now time.Time) {
	t.closing = true
	t.TimerFired(now)
}

// Closed reports whether, after Close, there is nothing left to hand over.
func (t *Table) Closed() bool {
	return t.closing && !slices.ContainsFunc(t.partitions[:], func(p partition) bool { return p.hold != nil || p.asking })
}

// Hosting returns what the coordinator tells the other members. able says that it reaches NATS and Redis.
func (t *Table) Hosting(able bool) *membership.Hosting {
	h := &membership.Hosting{Open: able && t.cluster != nil && !t.closing}
	levels := map[string]bool{}
	if t.cluster != nil {
		levels[t.cluster.Template.Config.Level.Hash()] = true
	}
	for i := range t.partitions {
		p := &t.partitions[i]
		if p.hold != nil || p.remembers {
			h.Marks = append(h.Marks, membership.Mark{Partition: i, At: p.mark()})
		}
		accounted := p.hold != nil || p.assigned && p.empty
		var last *config.Config
		for _, s := range p.slots {
			switch known := s.known(); {
			case known == nil:
				accounted = accounted && s.made
			case known.Config != last:
				last, levels[known.Config.Level.Hash()] = known.Config, true
			}
		}
		if accounted {
			h.Accounted |= 1 << i
		}
	}
	h.Levels = slices.Sorted(maps.Keys(levels))
	return h
}

// Counts returns how many partitions it leads, and how many instances are in them.
func (t *Table) Counts() (partitions, instances int) {
	for i := range t.partitions {
		if p := &t.partitions[i]; p.hold != nil {
			partitions, instances = partitions+1, instances+len(p.slots)
		}
	}
	return partitions, instances
}

// Unled returns how many partitions belong here and may have instances, but are not held.
func (t *Table) Unled() (n int) {
	for i := range t.partitions {
		if p := &t.partitions[i]; p.assigned && p.hold == nil && !p.empty {
			n++
		}
	}
	return n
}

// able reports whether the coordinator may lead.
func (t *Table) able(now time.Time) bool {
	return t.cluster != nil && !t.closing && (t.Alone || !t.cluster.Isolated(t.Lease, now))
}
