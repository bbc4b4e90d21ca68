// Package lru is a bounded cache that evicts the least recently used entry first. Each entry has
// a cost, so that the bound can be a count or a size in bytes.
package lru

import (
	"container/list"
	"sync"
)

// A Cache holds entries up to a limit on their total cost. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu          sync.Mutex
	cost, limit int
	byKey       map[K]*list.Element
	byUse       list.List // of *entry, the most recently used first
}

type entry[K comparable, V any] struct {
	key   K
	value V
	cost  int
}

// New returns an empty Cache.
func New[K comparable, V any](limit int) *Cache[K, V] {
	return &Cache[K, V]{limit: limit, byKey: map[K]*list.Element{}}
}

// Get returns the value of a key, and counts that as a use.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.byKey[key]
	if at == nil {
		return value, false
	}
	c.byUse.MoveToFront(at)
	return at.Value.(*entry[K, V]).value, true
}

// Peek is Get that does not count as a use.
func (c *Cache[K, V]) Peek(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.byKey[key]; at != nil {
		return at.Value.(*entry[K, V]).value, true
	}
	return value, false
}

// Delete removes a key's entry, if it has one.
func (c *Cache[K, V]) Delete(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.byKey[key]; at != nil {
		c.remove(at)
	}
}

// FindOrPut is Get for keys that == cannot compare. It tries each in turn, the most recently used
// first. If none matches, it puts what create returns, at a cost of 1. Neither may call the Cache.
func (c *Cache[K, V]) FindOrPut(match func(K) bool, create func() (K, V)) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	for at := c.byUse.Front(); at != nil; at = at.Next() {
		if e := at.Value.(*entry[K, V]); match(e.key) {
			c.byUse.MoveToFront(at)
			return e.value
		}
	}
	key, value := create()
	c.put(key, value, 1)
	return value
}

// Put sets the value of a key, and evicts others to make room. A value that costs more than the
// limit is not kept.
func (c *Cache[K, V]) Put(key K, value V, cost int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(key, value, cost)
}

// DeleteFunc removes the entries that del accepts, in no set order. del must not call the Cache.
func (c *Cache[K, V]) DeleteFunc(del func(K, V) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, at := range c.byKey {
		if del(key, at.Value.(*entry[K, V]).value) {
			c.remove(at)
		}
	}
}

func (c *Cache[K, V]) put(key K, value V, cost int) {
	if old := c.byKey[key]; old != nil {
		c.remove(old)
	}
	if cost > c.limit {
		return
	}
	for c.cost += cost; c.cost > c.limit; {
		c.remove(c.byUse.Back())
	}
	c.byKey[key] = c.byUse.PushFront(&entry[K, V]{key, value, cost})
}

func (c *Cache[K, V]) remove(at *list.Element) {
	e := c.byUse.Remove(at).(*entry[K, V])
	delete(c.byKey, e.key)
	c.cost -= e.cost
}
