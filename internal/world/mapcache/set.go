package mapcache

import (
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Set is the maps of one emission on every ground of one base level. Profiles, reloads and worlds
// that define the same emission share one.
type Set struct {
	influence.Emission
	Base *graph.Level
	arena
	variants

	id                      uint64 // in a Shared
	shelf                   shelf  // of that, during a tick
	encoded                 []byte
	entries                 map[Key]*Entry
	missing                 [numPriorities]int // maps asked for and not supplied
	supplied, suppliedBytes int64
}

// A Key tells apart the maps of one Set.
type Key struct {
	Anchor influence.Pose
	Ground uint64 // a hash of the ground in its reach; 0 if that is as in the base
}

// An Entry is the place of a map that is not in the arena: it is missing, or not anchored at a node.
type Entry struct {
	Key
	Map influence.Map // nil until it is supplied, and once it is evicted

	set      *Set
	index    int32        // in Cache.entries; -1 once evicted
	pinned   bool         // during a Sweep
	priority Priority     // while it is asked for
	wanted   *graph.Level // the ground to compute it on; set while it is asked for
}

// AtNode reports whether an anchor is just a node, so that other agents are likely to need its map.
func (s *Set) AtNode(anchor influence.Pose) bool { return !s.Exact && anchor.Node != graph.NoNode }

// Has reports whether a slot's map is at hand. It may be called from several goroutines.
func (s *Set) Has(slot Slot) bool { return s.arena.Has(slot) || s.shelf.at(slot) != nil }

// At returns a map that is at hand. It is good until the next Sweep.
func (s *Set) At(slot Slot) influence.Map {
	if m := s.shelf.at(slot); m != nil {
		return *m
	}
	return s.arena.At(slot)
}

// Pin keeps a map through the Sweep that is under way: an entry's, or if that is nil a slot's.
func (s *Set) Pin(e *Entry, slot Slot) {
	if e != nil {
		e.pinned = true
	} else if s.arena.Has(slot) {
		s.pinned.set(slot)
	} else if asked := s.entries[s.KeyOf(slot)]; asked != nil {
		asked.pinned = true // or its map would be thrown away when it came
	}
}

// store copies a map into the arena, unless that has it.
func (s *Set) store(slot Slot, m influence.Map) {
	if s.arena.Has(slot) {
		return
	}
	room := len(m)
	if s.isVariant(slot) {
		room = sizeClass(room)
	}
	s.extend(s.Base.NumNodes() + len(s.list))
	s.put(slot, m, room)
}

// mapBytes estimates the size of one map: from its range, until some have been seen.
func (s *Set) mapBytes() int64 {
	if s.supplied >= leastSamples {
		return 1 + s.suppliedBytes/s.supplied
	}
	const nodesPerCell, bytesPerNode = 2, 3
	across := 2 * s.Range / s.Base.Spacing()
	return 1 + bytesPerNode*int64(min(nodesPerCell*across*across, float64(s.Base.NumNodes())))
}
