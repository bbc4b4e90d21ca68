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
	// pages have the slots by node, and NoSlot for one that has not been looked up since the ground near
	// it changed. Where there is no page, a node below asBase has the base's map, and any other NoSlot.
	pages  []*[pageNodes]Slot
	asBase graph.NodeID
}

const pageNodes = 512

// View returns a view of an emission's maps on a ground.
func (c *Cache) View(g *Ground, emission *influence.Emission) *View {
	v := &View{Set: c.set(g.Level.Base(), emission), cache: c, ground: g}
	if g.Level.GroundHash() == 0 {
		v.asBase = graph.NodeID(v.Base.NumNodes())
	}
	return v
}

// Known returns a node's slot, or NoSlot if that takes a Find. It may be called from several goroutines.
func (v *View) Known(node graph.NodeID) Slot {
	if page := int(node / pageNodes); page < len(v.pages) && v.pages[page] != nil {
		return v.pages[page][node%pageNodes]
	}
	if node < v.asBase {
		return Slot(node)
	}
	return NoSlot
}

func (v *View) remember(node graph.NodeID, slot Slot) {
	n := node / pageNodes
	for len(v.pages) <= int(n) {
		v.pages = append(v.pages, nil)
	}
	if v.pages[n] == nil {
		page := new([pageNodes]Slot)
		for i := range graph.NodeID(pageNodes) {
			page[i] = v.Known(n*pageNodes + i)
		}
		v.pages[n] = page
	}
	v.pages[n][node%pageNodes] = slot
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
	v.remember(node, slot)
}

// Move puts the view on another ground of the same base. stale has the nodes whose keys may differ there.
func (v *View) Move(g *Ground, stale iter.Seq[graph.NodeID]) {
	for node := range stale {
		if slot := v.Known(node); slot != NoSlot {
			v.cache.Retire(v.Set, slot)
			v.remember(node, NoSlot)
		}
	}
	v.ground = g
}

// Close releases the view's slots.
func (v *View) Close() {
	for _, page := range v.pages {
		for i := 0; page != nil && i < pageNodes; i++ {
			v.Release(page[i])
		}
	}
	v.pages, v.asBase = nil, 0
}
