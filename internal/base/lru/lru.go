// Package lru is a bounded cache that evicts the least recently used entry first. Each entry has
// a cost, so that the bound can be a count or a size in bytes.
package lru

import "sync"

// A Cache holds entries up to a limit on their total cost. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	room    int // the limit, less the cost of the entries
	limit   int
	entries map[K]*entry[K, V]
	// head closes the ring of entries: head.older is the most recently used, and head.newer the least.
	head entry[K, V]
}

type entry[K comparable, V any] struct {
	key          K
	value        V
	cost         int
	newer, older *entry[K, V]
}

// New returns an empty Cache.
func New[K comparable, V any](limit int) *Cache[K, V] {
	c := &Cache[K, V]{room: limit, limit: limit, entries: map[K]*entry[K, V]{}}
	c.head.newer, c.head.older = &c.head, &c.head
	return c
}

// Get returns the value of a key, and counts that as a use.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.use(c.entries[key])
}

// Find is Get for keys that == cannot compare. It tries each in turn, the most recently used first.
func (c *Cache[K, V]) Find(match func(K) bool) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e := c.head.older; e != &c.head; e = e.older {
		if match(e.key) {
			return c.use(e)
		}
	}
	return c.use(nil)
}

// Put sets the value of a key, and evicts others to make room. A value that costs more than the
// limit is not kept.
func (c *Cache[K, V]) Put(key K, value V, cost int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[key]; old != nil {
		c.remove(old)
	}
	if cost > c.limit {
		return
	}
	for c.room < cost {
		c.remove(c.head.newer)
	}
	e := &entry[K, V]{key: key, value: value, cost: cost}
	c.entries[key], c.room = e, c.room-cost
	c.pushFront(e)
}

// DeleteFunc removes the entries that del accepts. del must not call the Cache.
func (c *Cache[K, V]) DeleteFunc(del func(K, V) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e := c.head.older; e != &c.head; e = e.older {
		if del(e.key, e.value) {
			c.remove(e)
		}
	}
}

func (c *Cache[K, V]) use(e *entry[K, V]) (value V, ok bool) {
	if e == nil {
		return value, false
	}
	if e != c.head.older {
		e.unlink()
		c.pushFront(e)
	}
	return e.value, true
}

func (c *Cache[K, V]) remove(e *entry[K, V]) {
	e.unlink()
	delete(c.entries, e.key)
	c.room += e.cost
}

func (c *Cache[K, V]) pushFront(e *entry[K, V]) {
	e.newer, e.older = &c.head, c.head.older
	e.newer.older, e.older.newer = e, e
}

func (e *entry[K, V]) unlink() { e.newer.older, e.older.newer = e.older, e.newer }
