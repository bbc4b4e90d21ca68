package reducer

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// entryOverhead is about what an entry costs beyond its map's bytes.
const entryOverhead = 160

// An emitter is one emission on one level, with the cache's maps of it.
// Profiles and reloads that define the same emission share one.
type emitter struct {
	influence.Emission
	encoded []byte
	level   *graph.Level
	shelf
	byKey map[key]*entry

	missing                 [numPriorities]int // maps asked for and not supplied
	supplied, suppliedBytes int64
}

// A key tells apart the maps of one emitter.
type key struct {
	anchor influence.Stand
	gates  uint64 // a hash of the shut gates that it feels; 0 for none
}

// An entry is the place of a map that is not on a shelf: it is missing, or not plain.
type entry struct {
	data     influence.Map // nil until a propagator supplies it
	inUse    bool          // during a Sweep
	index    int32         // in Cache.entries; -1 once evicted
	wanted   *Rules        // set while it is asked for: rules under which it has this key
	priority Priority      // while it is asked for
	emitter  *emitter
	key
}

// atNode reports whether an anchor is just a node, so that other agents are
// likely to need its map.
func (e *emitter) atNode(anchor influence.Stand) bool { return !e.Exact && anchor.Node != graph.NoNode }

// plain reports whether a key's map belongs on the shelf.
func (e *emitter) plain(k key) bool { return k.gates == 0 && e.atNode(k.anchor) }

// A Cache holds agent maps by key, and the queue of those that are missing.
// A map is a pure function of its key, so any of them can be dropped and asked
// for again.
type Cache struct {
	limit    int64
	bytes    int64 // of the entries
	floor    int64 // what the last Sweep could not go below, if that was past the limit
	emitters []*emitter
	entries  []*entry

	queues [numPriorities]wantQueue

	hits, misses int
}

// NewCache returns a cache that Sweep keeps to about limit bytes.
func NewCache(limit int64) *Cache { return &Cache{limit: limit} }

// Bytes returns the cache's size.
func (c *Cache) Bytes() int64 {
	bytes := c.bytes
	for _, em := range c.emitters {
		bytes += em.bytes
	}
	return bytes
}

// Limit returns the size that Sweep keeps it to.
func (c *Cache) Limit() int64 { return c.limit }

// Counts returns how many maps were at hand and how many had to be asked for,
// since the last call.
func (c *Cache) Counts() (hits, misses int) {
	hits, misses = c.hits, c.misses
	c.hits, c.misses = 0, 0
	return hits, misses
}

func (c *Cache) emitter(level *graph.Level, emission *influence.Emission) *emitter {
	encoded, _ := emission.AppendBinary(nil) // appending cannot fail
	for _, e := range c.emitters {
		if e.level.Hash() == level.Hash() && slices.Equal(e.encoded, encoded) {
			return e
		}
	}
	e := &emitter{Emission: *emission, encoded: encoded, level: level, byKey: map[key]*entry{}}
	c.emitters = append(c.emitters, e)
	return e
}

// lookup returns nil if a key's map is on the shelf, and otherwise its entry,
// making an empty one if need be.
func (c *Cache) lookup(em *emitter, k key) *entry {
	if em.plain(k) && em.have.has(k.anchor.Node) {
		return nil
	}
	e := em.byKey[k]
	if e == nil {
		e = &entry{emitter: em, key: k, index: int32(len(c.entries))}
		em.byKey[k], c.entries = e, append(c.entries, e)
		c.bytes += entryOverhead
	}
	return e
}

// supply copies in the map of an entry that is wanted.
func (c *Cache) supply(e *entry, m influence.Map) {
	em := e.emitter
	em.supplied, em.suppliedBytes = em.supplied+1, em.suppliedBytes+int64(len(m))
	if em.plain(e.key) {
		em.put(e.anchor.Node, m, em.level.NumNodes())
		c.evict(e)
		return
	}
	e.data = slices.Clone(m)
	c.bytes += int64(len(m))
	c.unwant(e)
}

func (c *Cache) evict(e *entry) {
	if e.index < 0 {
		return
	}
	delete(e.emitter.byKey, e.key)
	last := len(c.entries) - 1
	c.entries[e.index] = c.entries[last]
	c.entries[e.index].index = e.index
	c.entries[last] = nil
	c.entries = c.entries[:last]
	c.bytes -= entryOverhead + int64(len(e.data))
	c.unwant(e)
	e.data, e.index = nil, -1
}

// evictIf evicts the entries that doomed picks.
func (c *Cache) evictIf(doomed func(*entry) bool) {
	for i := len(c.entries) - 1; i >= 0; i-- {
		if e := c.entries[i]; doomed(e) {
			c.evict(e)
		}
	}
	for p := range c.queues {
		q := &c.queues[p]
		q.entries, q.sorted = slices.DeleteFunc(q.entries, func(e *entry) bool { return e.wanted == nil }), 0
	}
}

// Retain drops every map that none of the rules has an emission for.
func (c *Cache) Retain(rules ...*Rules) {
	c.emitters = slices.DeleteFunc(c.emitters, func(em *emitter) bool {
		return !slices.ContainsFunc(rules, func(r *Rules) bool { return r.uses(em) })
	})
	c.evictIf(func(e *entry) bool { return !slices.Contains(c.emitters, e.emitter) })
}

// Sweep makes room if the cache is past its limit. It calls touch, which calls
// Rules.Touch for every record whose maps must stay. Of the others it drops the
// entries, and then from the fullest shelf the maps that came first.
func (c *Cache) Sweep(touch func()) {
	if c.Bytes() <= max(c.limit, c.floor+c.floor/4) {
		return
	}
	touch()
	c.evictIf(func(e *entry) bool {
		unused := !e.inUse
		e.inUse = false
		return unused
	})
	emitters := slices.Clone(c.emitters)
	slices.SortStableFunc(emitters, func(a, b *emitter) int { return cmp.Compare(b.bytes, a.bytes) })
	target := c.limit - c.limit/32
	for _, em := range emitters {
		for slabs := len(em.slabs); slabs > 0 && c.Bytes() > target; slabs-- {
			em.dropOldest()
		}
		clear(em.inUse)
	}
	if c.floor = c.Bytes(); c.floor <= c.limit {
		c.floor = 0
	}
}
