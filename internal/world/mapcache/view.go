package mapcache

import (
	"iter"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A View is a Set as one world sees it: it remembers which slot has each node's map on that world's
// ground, and holds those slots.
type View struct {
	*Set
	cache  *Cache
	ground *Ground
	// byNode has NoSlot for a node that has not been looked up since the ground near it changed.
	// It is nil until the ground first differs from the base.
	byNode []Slot
}

// View returns a view of an emission's maps on a ground.
func (c *Cache) View(g *Ground, emission *influence.Emission) *View {
	v := &View{Set: c.set(g.Level.Base(), emission), cache: c, ground: g}
	if g.Level.GroundHash() != 0 {
		v.byNode = []Slot{}
	}
	return v
}

// Known returns a node's slot, or NoSlot if that takes a Find. It may be called from several goroutines.
func (v *View) Known(node graph.NodeID) Slot {
	switch {
	case v.byNode == nil:
		return Slot(node)
	case int(node) < len(v.byNode):
		return v.byNode[node]
	}
	return NoSlot
}

// Find returns a node's slot.
func (v *View) Find(node graph.NodeID) Slot {
	slot := v.Known(node)
	if slot == NoSlot {
		slot = v.Hold(v.ground.Key(&v.Emission, influence.Pose{Node: node}))
		v.Adopt(node, slot)
	}
	return slot
}

// Adopt takes over a Hold on the slot that Find would give.
func (v *View) Adopt(node graph.NodeID, slot Slot) {
	if v.Known(node) != NoSlot {
		v.Release(slot)
		return
	}
	for len(v.byNode) <= int(node) {
		v.byNode = append(v.byNode, NoSlot)
	}
	v.byNode[node] = slot
}

// Move puts the view on another ground of the same base. stale has the nodes whose keys may differ there.
func (v *View) Move(g *Ground, stale iter.Seq[graph.NodeID]) {
	if v.byNode == nil {
		v.byNode = make([]Slot, v.Base.NumNodes())
		for node := range v.byNode {
			v.byNode[node] = Slot(node)
		}
	}
	for node := range stale {
		if int(node) < len(v.byNode) {
			v.cache.Retire(v.Set, v.byNode[node])
			v.byNode[node] = NoSlot
		}
	}
	v.ground = g
}

// Close releases the view's slots.
func (v *View) Close() {
	for _, slot := range v.byNode {
		v.Release(slot)
	}
	v.byNode = []Slot{}
}
