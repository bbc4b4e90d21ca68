package mapcache

import (
	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// borrowerBytes is the limit of a Cache that has a Shared behind it. It keeps the maps in use besides.
	borrowerBytes = 256 << 10
	// sharedOverhead is about what a map in a Shared costs beyond its bytes.
	sharedOverhead = 160
)

// A Shared keeps the maps that are anchored at nodes for many worlds, each of which copies the few that it
// is using into a small Cache of its own. So no world waits for another's tick, or queues behind its
// missing maps. It is safe for concurrent use.
type Shared struct {
	maps  *lru.Cache[sharedKey, influence.Map]
	limit int64
}

type sharedKey struct {
	set, ground uint64
	node        graph.NodeID
}

// NewShared returns one that holds about limit bytes, and drops the maps that were used longest ago.
func NewShared(limit int64) *Shared {
	return &Shared{lru.New[sharedKey, influence.Map](int(limit)), limit}
}

// NewCache returns a cache that looks in s before it asks for a map, and adds to s what it is supplied.
func (s *Shared) NewCache() *Cache { return &Cache{limit: borrowerBytes, shared: s} }

func setID(base *graph.Level, emission []byte) uint64 {
	return xxhash.Sum64(append([]byte(base.Hash()), emission...))
}

// Borrow fills a slot from the Shared, if there is one and it has the map.
func (c *Cache) Borrow(s *Set, slot Slot) bool {
	if c.shared == nil {
		return false
	}
	k := s.KeyOf(slot)
	m, ok := c.shared.maps.Get(sharedKey{s.id, k.Ground, k.Anchor.Node})
	if ok {
		s.store(slot, m)
	}
	return ok
}

// borrowEntry supplies a queued map from the Shared, if another world has put it there meanwhile.
func (c *Cache) borrowEntry(e *Entry) bool {
	if c.shared == nil || !e.set.AtNode(e.Anchor) {
		return false
	}
	m, ok := c.shared.maps.Get(sharedKey{e.set.id, e.Ground, e.Anchor.Node})
	if ok {
		c.supply(e, m)
	}
	return ok
}

func (c *Cache) share(e *Entry, m influence.Map) {
	if c.shared != nil && e.set.AtNode(e.Anchor) {
		c.shared.maps.Put(sharedKey{e.set.id, e.Ground, e.Anchor.Node}, append(influence.Map{}, m...), sharedOverhead+len(m))
	}
}
