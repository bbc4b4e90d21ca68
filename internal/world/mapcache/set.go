package mapcache

import (
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Set is the maps of one emission on one level. Profiles, reloads and worlds that define the same emission share one.
type Set struct {
	influence.Emission
	Level *graph.Level
	arena

	encoded                 []byte
	entries                 map[Key]*Entry
	missing                 [numPriorities]int // maps asked for and not supplied
	supplied, suppliedBytes int64
}

// A Key tells apart the maps of one Set.
type Key struct {
	Anchor influence.Pose
	Gates  uint64 // a hash of the shut gates in its reach; 0 for none
}

// An Entry is the place of a map that is not in the arena: it is missing, or not plain.
type Entry struct {
	Key
	Map influence.Map // nil until it is supplied

	set      *Set
	index    int32    // in Cache.entries; -1 once evicted
	pinned   bool     // during a Sweep
	priority Priority // while it is asked for
	wanted   *Ground  // set while it is asked for
}

// A Ground is what maps are computed on: a level, and the gates that are shut.
type Ground struct {
	Level *graph.Level
	Shut  []graph.Box
}

// AtNode reports whether an anchor is just a node, so that other agents are likely to need its map.
func (s *Set) AtNode(anchor influence.Pose) bool { return !s.Exact && anchor.Node != graph.NoNode }

// plain reports whether a key's map belongs in the arena.
func (s *Set) plain(k Key) bool { return k.Gates == 0 && s.AtNode(k.Anchor) }

// Pin keeps a map through the Sweep that is under way. With a nil entry, it is the arena's map of the node.
func (s *Set) Pin(e *Entry, node graph.NodeID) {
	if e != nil {
		e.pinned = true
	} else {
		s.pinned.set(node)
	}
}

// mapBytes estimates the size of one map: from its range, until some have been seen.
func (s *Set) mapBytes() int64 {
	if s.supplied >= leastSamples {
		return 1 + s.suppliedBytes/s.supplied
	}
	const nodesPerCell, bytesPerNode = 2, 3
	across := 2 * s.Range / s.Level.Spacing()
	return 1 + bytesPerNode*int64(min(nodesPerCell*across*across, float64(s.Level.NumNodes())))
}
