package mapcache

import (
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// borrowerBytes is the limit of a Cache that has a Shared behind it. It keeps the maps in use besides.
	borrowerBytes = 256 << 10
	// sharedOverhead is about what a map in a Shared costs beyond its bytes.
	sharedOverhead = 80
	shelfPage      = 256
)

// A Shared keeps the maps that are anchored at nodes for many worlds, each of which has a small Cache of its own
// too. So no world waits for another's tick, or queues behind its missing maps. It is safe for concurrent use.
//
// Maps are only ever added to a generation. When the young one has half of the limit, it replaces the old one. A map that
// is found in that is put in the young again.
type Shared struct {
	limit int64

	mu         sync.Mutex
	young, old generation
}

type generation struct {
	shelves  map[uint64]shelf // by set
	variants map[sharedVariant]influence.Map
	bytes    int64
}

// A shelf has one set's maps on the base level, by node. Worlds read it in place, without a lock.
type shelf []atomic.Pointer[[shelfPage]atomic.Pointer[influence.Map]]

type sharedVariant struct {
	set uint64
	variantKey
}

// at returns nil for a map that the shelf lacks, which includes every variant.
func (s shelf) at(slot Slot) *influence.Map {
	if n := int(slot / shelfPage); n < len(s) {
		if page := s[n].Load(); page != nil {
			return page[slot%shelfPage].Load()
		}
	}
	return nil
}

// NewShared returns one that holds about limit bytes.
func NewShared(limit int64) *Shared { return &Shared{limit: limit} }

// NewCache returns a cache that looks in s before it asks for a map, and adds to s what it is supplied.
func (s *Shared) NewCache() *Cache { return &Cache{limit: borrowerBytes, shared: s} }

func setID(base *graph.Level, emission []byte) uint64 {
	return xxhash.Sum64(append([]byte(base.Hash()), emission...))
}

func (g *generation) find(set *Set, k Key) influence.Map {
	if k.Ground != 0 {
		return g.variants[sharedVariant{set.id, variantKey{k.Ground, uint64(k.Anchor.Node)}}]
	}
	if m := g.shelves[set.id].at(Slot(k.Anchor.Node)); m != nil {
		return *m
	}
	return nil
}

// put is called with the lock held.
func (s *Shared) put(set *Set, k Key, m influence.Map) {
	if s.young.shelves == nil || s.young.bytes > s.limit/2 {
		s.old, s.young = s.young, generation{shelves: map[uint64]shelf{}, variants: map[sharedVariant]influence.Map{}}
	}
	g := &s.young
	if g.bytes += sharedOverhead + int64(len(m)); k.Ground != 0 {
		g.variants[sharedVariant{set.id, variantKey{k.Ground, uint64(k.Anchor.Node)}}] = m
		return
	}
	if g.shelves[set.id] == nil {
		g.shelves[set.id] = make(shelf, set.Base.NumNodes()/shelfPage+1)
	}
	page := &g.shelves[set.id][k.Anchor.Node/shelfPage]
	if page.Load() == nil {
		page.Store(new([shelfPage]atomic.Pointer[influence.Map]))
		g.bytes += 8 * shelfPage
	}
	page.Load()[k.Anchor.Node%shelfPage].Store(&m)
}

// take returns a map, or nil. A set that has no shelf gets the young one.
func (s *Shared) take(set *Set, k Key) influence.Map {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.young.find(set, k)
	if m == nil {
		if m = s.old.find(set, k); m != nil {
			s.put(set, k, m)
		}
	}
	if set.shelf == nil {
		set.shelf = s.young.shelves[set.id]
	}
	return m
}

// Borrow gives a slot its map from the Shared, if there is one and it has the map.
func (c *Cache) Borrow(s *Set, slot Slot) bool {
	if c.shared == nil {
		return false
	}
	m := c.shared.take(s, s.KeyOf(slot))
	if m != nil && !s.Has(slot) {
		s.store(slot, m)
	}
	return m != nil
}

// borrowEntry supplies a queued map from the Shared, if another world has put it there meanwhile.
func (c *Cache) borrowEntry(e *Entry) bool {
	if c.shared == nil || !e.set.AtNode(e.Anchor) {
		return false
	}
	m := c.shared.take(e.set, e.Key)
	if m != nil {
		c.supply(e, m)
	}
	return m != nil
}

func (c *Cache) share(e *Entry, m influence.Map) {
	if s := c.shared; s != nil && e.set.AtNode(e.Anchor) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.young.find(e.set, e.Key) == nil {
			s.put(e.set, e.Key, append(influence.Map{}, m...))
		}
	}
}

// TakeShelves lets a tick read the Shared's maps in place, if there is one, until the next Sweep.
func (c *Cache) TakeShelves() {
	if c.shared == nil {
		return
	}
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	for _, s := range c.sets {
		if s.shelf == nil {
			s.shelf = c.shared.young.shelves[s.id]
		}
	}
}

// returnShelves lets go of the shelves between ticks, so that a world at rest keeps no generation alive.
func (c *Cache) returnShelves() {
	for _, s := range c.sets {
		s.shelf = nil
	}
}
