package mapcache

import (
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// variantOverhead is about what a variant costs beyond its map's bytes.
const variantOverhead = 80

// The variants of a Set are its maps that are anchored at a node and in reach of changed ground. One
// keeps its slot for as long as anyone holds it, though a Sweep may take its map.
type variants struct {
	slots map[variantKey]Slot
	list  []variant // by slot, less the base's nodes
	free  []Slot
}

type variantKey struct{ ground, node uint64 }

type variant struct {
	variantKey // zero if the slot is free
	holders    int32
	releases   uint32 // tells its last place among the stale from earlier ones
}

// A staleMap is a variant that a change of ground has left with no holder. The latest are kept,
// since a door that opens is likely to shut again.
type staleMap struct {
	set      *Set
	slot     Slot
	releases uint32
	bytes    int64
}

func (s *Set) isVariant(slot Slot) bool { return int(slot) >= s.Base.NumNodes() }

func (s *Set) variant(slot Slot) *variant { return &s.list[int(slot)-s.Base.NumNodes()] }

// find returns the slot of a key that is at a node, if it has one.
func (s *Set) find(k Key) (Slot, bool) {
	if k.Ground == 0 {
		return Slot(k.Anchor.Node), true
	}
	slot, ok := s.slots[variantKey{k.Ground, uint64(k.Anchor.Node)}]
	return slot, ok
}

// slotOf is find that gives the key a slot if it has none.
func (s *Set) slotOf(k Key) Slot {
	slot, ok := s.find(k)
	if ok {
		return slot
	}
	if n := len(s.free); n > 0 {
		slot, s.free = s.free[n-1], s.free[:n-1]
	} else {
		slot, s.list = Slot(s.Base.NumNodes()+len(s.list)), append(s.list, variant{})
	}
	key := variantKey{k.Ground, uint64(k.Anchor.Node)}
	s.slots[key], s.variant(slot).variantKey = slot, key
	return slot
}

// KeyOf returns the key of a slot that is held.
func (s *Set) KeyOf(slot Slot) Key {
	if !s.isVariant(slot) {
		return Key{Anchor: influence.Pose{Node: graph.NodeID(slot)}}
	}
	v := s.variant(slot)
	return Key{Anchor: influence.Pose{Node: graph.NodeID(v.node)}, Ground: v.ground}
}

// Hold returns the slot of a key that is at a node. It stays that key's until Release or Retire.
func (s *Set) Hold(k Key) Slot {
	slot := s.slotOf(k)
	if s.isVariant(slot) {
		s.variant(slot).holders++
	}
	return slot
}

// Release ends a Hold, and reports whether that leaves a variant with no holder. Its map stays until
// the cache is full, for a successor.
func (s *Set) Release(slot Slot) bool {
	if slot == NoSlot || !s.isVariant(slot) {
		return false
	}
	v := s.variant(slot)
	v.holders--
	v.releases++
	return v.holders == 0
}

// Retire is Release for a map whose ground has changed. With no other holder, it soon goes.
func (c *Cache) Retire(s *Set, slot Slot) {
	if !s.Release(slot) {
		return
	}
	if !s.Has(slot) {
		if e := s.entries[s.KeyOf(slot)]; e != nil {
			c.Evict(e)
		}
		s.forget(slot)
		return
	}
	stale := staleMap{s, slot, s.variant(slot).releases, variantOverhead + int64(len(s.At(slot)))}
	c.stale, c.staleBytes = append(c.stale, stale), c.staleBytes+stale.bytes
}

// forget frees a variant's slot and its map.
func (s *Set) forget(slot Slot) {
	v := s.variant(slot)
	delete(s.slots, v.variantKey)
	v.variantKey = variantKey{}
	v.releases++
	s.remove(slot)
	s.free = append(s.free, slot)
}

// dropStale drops the oldest stale maps until they come to no more than limit bytes.
func (c *Cache) dropStale(limit int64) {
	for ; c.staleBytes > limit; c.stale = c.stale[1:] {
		stale := c.stale[0]
		if v := stale.set.variant(stale.slot); v.holders == 0 && v.releases == stale.releases {
			stale.set.forget(stale.slot)
		}
		c.stale[0], c.staleBytes = staleMap{}, c.staleBytes-stale.bytes
	}
}

// forgetEmpty frees the slots of variants that have neither a holder nor a map.
func (s *Set) forgetEmpty() {
	for i, v := range s.list {
		if slot := Slot(s.Base.NumNodes() + i); v.ground != 0 && v.holders == 0 && !s.Has(slot) {
			s.forget(slot)
		}
	}
}
