// Package mapcache holds agent maps by key, and the queue of those that are missing. A map is a pure
// function of its key, so worlds may share maps, and any map may be dropped and asked for again.
package mapcache

import (
	"slices"
	"sync/atomic"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// DefaultBytes is the usual limit of a cache.
const DefaultBytes = 512 << 20

// entryOverhead is about what an Entry costs beyond its map's bytes.
const entryOverhead = 160

// A Cache is not safe for concurrent use.
type Cache struct {
	limit   int64
	shared  *Shared // or nil
	bytes   int64   // of the entries
	floor   int64   // what the last Sweep could not go below, if that was past the limit
	sets    []*Set
	entries []*Entry
	users   []User
	queues  [numPriorities]wantQueue
	misses  int
	lapses  int

	stale      []staleMap // the oldest first
	staleBytes int64

	carrying atomic.Int32 // how many Carries may be reading the arenas
}

// New returns a cache that Sweep keeps to about limit bytes.
func New(limit int64) *Cache { return &Cache{limit: limit} }

// Bytes returns the cache's size.
func (c *Cache) Bytes() int64 {
	bytes := c.bytes
	for _, s := range c.sets {
		bytes += s.bytes + variantOverhead*int64(len(s.slots))
	}
	return bytes
}

// Limit returns the size that Sweep keeps it to, or that of the Shared behind it.
func (c *Cache) Limit() int64 {
	if c.shared != nil {
		return c.shared.limit
	}
	return c.limit
}

// TakeMisses returns how many maps have been asked for since the last call.
func (c *Cache) TakeMisses() (misses int) {
	misses, c.misses = c.misses, 0
	return misses
}

// set returns the set of an emission on a base level.
func (c *Cache) set(base *graph.Level, emission *influence.Emission) *Set {
	encoded, _ := emission.AppendBinary(nil) // appending cannot fail
	for _, s := range c.sets {
		if s.Base.Hash() == base.Hash() && slices.Equal(s.encoded, encoded) {
			return s
		}
	}
	s := &Set{Emission: *emission, Base: base, id: setID(base, encoded), encoded: encoded, entries: map[Key]*Entry{}}
	s.slots = map[variantKey]Slot{}
	c.sets = append(c.sets, s)
	return s
}

// Lookup returns the entry of a map that is not in the arena, making an empty one if need be.
func (c *Cache) Lookup(s *Set, k Key) *Entry {
	e := s.entries[k]
	if e == nil {
		e = &Entry{Key: k, set: s, index: int32(len(c.entries))}
		s.entries[k], c.entries = e, append(c.entries, e)
		c.bytes += entryOverhead
	}
	return e
}

// supply copies in the map of an entry that is wanted.
func (c *Cache) supply(e *Entry, m influence.Map) {
	s := e.set
	s.supplied, s.suppliedBytes = s.supplied+1, s.suppliedBytes+int64(len(m))
	if s.AtNode(e.Anchor) {
		if slot, ok := s.find(e.Key); ok {
			s.store(slot, m)
			c.unwant(e)
		}
		c.Evict(e)
		return
	}
	e.Map = append(influence.Map{}, m...)
	c.bytes += int64(len(m))
	c.unwant(e)
}
