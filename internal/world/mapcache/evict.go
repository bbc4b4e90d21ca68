package mapcache

import (
	"cmp"
	"slices"
)

// A User is a world that keeps maps in a cache.
type User interface {
	// Uses reports whether it may need maps of a set.
	Uses(*Set) bool
	// Busy reports whether it counts on every map that it has looked up, as in the middle of a tick.
	Busy() bool
	// PinMaps calls Set.Pin for each map that it would soon have to ask for again.
	PinMaps()
}

// Join makes eviction mind a user, until Leave.
func (c *Cache) Join(u User) { c.users = append(c.users, u) }

// Leave forgets a user. Its maps stay until the next Prune, for a successor.
func (c *Cache) Leave(u User) {
	c.users = slices.DeleteFunc(c.users, func(other User) bool { return other == u })
}

// Prune drops the sets that no user needs.
func (c *Cache) Prune() {
	c.sets = slices.DeleteFunc(c.sets, func(s *Set) bool {
		return !slices.ContainsFunc(c.users, func(u User) bool { return u.Uses(s) })
	})
	c.evictIf(func(e *Entry) bool { return !slices.Contains(c.sets, e.set) })
	c.stale = slices.DeleteFunc(c.stale, func(stale staleMap) bool {
		gone := !slices.Contains(c.sets, stale.set)
		if gone {
			c.staleBytes -= stale.bytes
		}
		return gone
	})
}

// Sweep makes room, unless a user is busy. It keeps the stale maps to a small share of the limit. If
// the cache is past that limit, then of the maps that no user pins it drops the entries, and from the
// fullest arena those that came first.
func (c *Cache) Sweep() {
	if c.carrying.Load() > 0 || slices.ContainsFunc(c.users, User.Busy) {
		return
	}
	c.returnShelves()
	c.dropStale(c.limit / 32)
	if c.Bytes() <= max(c.limit, c.floor+c.floor/4) {
		return
	}
	for _, u := range c.users {
		u.PinMaps()
	}
	c.evictIf(func(e *Entry) bool {
		unused := !e.pinned
		e.pinned = false
		return unused
	})
	sets := slices.Clone(c.sets)
	slices.SortStableFunc(sets, func(a, b *Set) int { return cmp.Compare(b.bytes, a.bytes) })
	target := c.limit - c.limit/32
	for _, s := range sets {
		for slabs := len(s.slabs); slabs > 0 && c.Bytes() > target; slabs-- {
			s.dropOldest()
		}
		clear(s.pinned)
		s.forgetEmpty()
	}
	if c.floor = c.Bytes(); c.floor <= c.limit {
		c.floor = 0
	}
}

// Evict drops an entry, unless it has gone.
func (c *Cache) Evict(e *Entry) {
	if e.index < 0 {
		return
	}
	delete(e.set.entries, e.Key)
	last := len(c.entries) - 1
	c.entries[e.index] = c.entries[last]
	c.entries[e.index].index = e.index
	c.entries[last] = nil
	c.entries = c.entries[:last]
	c.bytes -= entryOverhead + int64(len(e.Map))
	if e.wanted != nil {
		c.lapses++
	}
	c.unwant(e)
	e.Map, e.index = nil, -1
}

func (c *Cache) evictIf(doomed func(*Entry) bool) {
	for i := len(c.entries) - 1; i >= 0; i-- {
		if e := c.entries[i]; doomed(e) {
			c.Evict(e)
		}
	}
	for p := range c.queues {
		q := &c.queues[p]
		q.entries, q.sorted = slices.DeleteFunc(q.entries, func(e *Entry) bool { return e.wanted == nil }), 0
	}
}
