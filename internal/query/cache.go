package query

import "sync"

// A cache holds values up to a limit on their total size. It keeps two
// generations and drops the older when the newer is half the limit, so what has
// not been used for longest goes first. It is safe for concurrent use.
type cache[K comparable, V any] struct {
	limit int

	mu           sync.Mutex
	newer, older map[K]entry[V]
	size         int // of newer
}

type entry[V any] struct {
	value V
	size  int
}

// entryBytes is roughly what an entry costs besides its value.
const entryBytes = 128

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.newer[key]
	if !ok {
		if e, ok = c.older[key]; ok {
			c.add(key, e)
		}
	}
	return e.value, ok
}

// put stores a value of that many bytes, unless it is too large to be kept.
func (c *cache[K, V]) put(key K, value V, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if size := bytes + entryBytes; size <= c.limit/2 {
		c.add(key, entry[V]{value, size})
	}
}

func (c *cache[K, V]) add(key K, e entry[V]) {
	if c.newer == nil || c.size+e.size > c.limit/2 {
		c.newer, c.older, c.size = map[K]entry[V]{}, c.newer, 0
	}
	c.newer[key] = e
	c.size += e.size
}
