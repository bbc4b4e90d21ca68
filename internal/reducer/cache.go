package reducer

import (
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// entryOverhead is about what an entry costs beyond its map's bytes.
	entryOverhead = 128
	// staleAfter is how far, in ticks, the mark of an entry's last use may lag.
	// Marking every use would cost more than it tells.
	staleAfter = 64
)

// An emitter is one emission on one level, with the cache's entries for it.
// Profiles and reloads that define the same emission share one.
type emitter struct {
	influence.Emission
	encoded []byte
	level   *graph.Level
	byNode  []*entry // maps anchored at a node that feel no shut gate: nearly all
	have    []uint64 // a bit for each node whose entry in byNode has its map
	byKey   map[key]*entry
}

// A key tells apart the maps of one emitter.
type key struct {
	anchor influence.Stand
	gates  uint64 // a hash of the shut gates that it feels; 0 for none
}

// An entry is the place of one agent map, which may not have been computed yet.
type entry struct {
	data    influence.Map // nil until a propagator supplies it
	used    uint32        // the Cache.clock of its last lookup
	index   int32         // in Cache.entries; -1 once evicted
	wanted  *Rules        // set while it is asked for: rules under which it has this key
	emitter *emitter
	self    *entry // see home
	key
}

// plain reports whether the entry belongs in its emitter's byNode.
func (e *entry) plain() bool { return e.gates == 0 && e.emitter.atNode(e.anchor) }

// home returns the one place that a delta finds the entry through.
func (e *entry) home() **entry {
	if e.plain() {
		return &e.emitter.byNode[e.anchor.Node]
	}
	return &e.self
}

// setData gives the entry its map, or with nil takes it away.
func (e *entry) setData(m influence.Map) {
	e.data = m
	if e.plain() {
		word, bit := &e.emitter.have[e.anchor.Node/64], uint64(1)<<(e.anchor.Node%64)
		if *word &^= bit; m != nil {
			*word |= bit
		}
	}
}

// has reports whether the map of a node with no shut gate near is at hand.
func (e *emitter) has(node graph.NodeID) bool {
	return int(node/64) < len(e.have) && e.have[node/64]>>(node%64)&1 != 0
}

// atNode reports whether an anchor is just a node, so that other agents are
// likely to need its map.
func (e *emitter) atNode(anchor influence.Stand) bool { return !e.Exact && anchor.Node != graph.NoNode }

// A Cache holds agent maps by key, and the queue of those that are missing.
// A map is a pure function of its key, so any of them can be dropped and asked
// for again.
type Cache struct {
	limit    int64
	bytes    int64
	floor    int64 // what the last Sweep could not go below
	clock    uint32
	emitters []*emitter
	entries  []*entry

	queue   []*entry // wanted, and not in a Shard
	sorted  int      // the length of the part of queue that is in node order
	missing int      // wanted, in the queue or not

	hits, misses int
}

// NewCache returns a cache that Sweep keeps to about limit bytes.
func NewCache(limit int64) *Cache { return &Cache{limit: limit} }

// Bytes returns the cache's size.
func (c *Cache) Bytes() int64 { return c.bytes }

// Missing returns how many maps have been asked for and not supplied.
func (c *Cache) Missing() int { return c.missing }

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

// lookup returns a key's entry, making an empty one if need be.
func (c *Cache) lookup(em *emitter, k key) *entry {
	var e *entry
	if k.gates == 0 && em.atNode(k.anchor) {
		if em.byNode == nil {
			em.byNode, em.have = make([]*entry, em.level.NumNodes()), make([]uint64, em.level.NumNodes()/64+1)
		}
		if e = em.byNode[k.anchor.Node]; e == nil {
			e = c.insert(em, k)
			em.byNode[k.anchor.Node] = e
		}
	} else if e = em.byKey[k]; e == nil {
		e = c.insert(em, k)
		em.byKey[k] = e
	}
	e.used = c.clock
	return e
}

func (c *Cache) insert(em *emitter, k key) *entry {
	e := &entry{emitter: em, key: k, index: int32(len(c.entries))}
	e.self = e
	c.entries = append(c.entries, e)
	c.bytes += entryOverhead
	return e
}

func (c *Cache) evict(e *entry) {
	if e.index < 0 {
		return
	}
	if e.plain() {
		e.emitter.byNode[e.anchor.Node] = nil
	} else {
		delete(e.emitter.byKey, e.key)
	}
	last := len(c.entries) - 1
	c.entries[e.index] = c.entries[last]
	c.entries[e.index].index = e.index
	c.entries[last] = nil
	c.entries = c.entries[:last]
	c.bytes -= entryOverhead + int64(len(e.data))
	c.unwant(e)
	e.setData(nil)
	e.index = -1
}

// evictIf evicts the entries that doomed picks.
func (c *Cache) evictIf(doomed func(*entry) bool) {
	for i := len(c.entries) - 1; i >= 0; i-- {
		if e := c.entries[i]; doomed(e) {
			c.evict(e)
		}
	}
	c.queue = slices.DeleteFunc(c.queue, func(e *entry) bool { return e.wanted == nil })
	c.sorted = 0
}

// Retain drops every map that rules have no emission for.
func (c *Cache) Retain(rules *Rules) {
	c.emitters = slices.DeleteFunc(c.emitters, func(em *emitter) bool { return !rules.uses(em) })
	c.evictIf(func(e *entry) bool { return !slices.Contains(c.emitters, e.emitter) })
}

// Sweep makes room if the cache is past its limit. It calls inUse and then
// pinned, which each look up maps by Rules.Touch. It drops the maps that were
// least recently used, those in use last, and pinned ones never.
func (c *Cache) Sweep(inUse, pinned func()) {
	c.clock++
	if c.bytes <= max(c.limit, c.floor+c.floor/4) {
		return
	}
	inUse()
	c.clock++
	pinned()
	// Ages are grouped by powers of two, which saves sorting. Group 0 is pinned.
	var groups [33]int64
	for _, e := range c.entries {
		groups[bits.Len32(c.clock-e.used)] += entryOverhead + int64(len(e.data))
	}
	excess := c.bytes - (c.limit - c.limit/8)
	last := len(groups) - 1 // the youngest group to lose maps; it loses only the rest of the excess
	for ; last > 1 && groups[last] < excess; last-- {
		excess -= groups[last]
	}
	c.evictIf(func(e *entry) bool {
		group := bits.Len32(c.clock - e.used)
		if group == last && excess > 0 {
			excess -= entryOverhead + int64(len(e.data))
			return true
		}
		return group > last
	})
	c.floor = groups[0]
	c.clock++
}
