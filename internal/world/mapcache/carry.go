package mapcache

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Carry takes the maps that are anchored at nodes from one base level to another, where the two are
// alike, by renumbering them. Call Run once, on any goroutine, and then Finish if they are still wanted.
type Carry struct {
	cache    *Cache
	from, to *Ground
	sets     []carriedSet
}

// A carriedSet has copies of two sets of one emission, which no tick changes.
type carriedSet struct {
	old, made *Set
	target    *Set
}

// Carry prepares to fill those views of one ground whose sets are empty, from views of another.
func (c *Cache) Carry(from, to *Ground, old, next []*View) *Carry {
	carry := &Carry{cache: c, from: from, to: to}
	for _, target := range next {
		i := slices.IndexFunc(old, func(v *View) bool { return slices.Equal(v.encoded, target.encoded) })
		if i < 0 || !target.empty() {
			continue
		}
		was := old[i].Set
		carry.sets = append(carry.sets, carriedSet{
			old: &Set{
				Base: was.Base, variants: variants{list: slices.Clone(was.list)},
				arena: was.frozen(),
			},
			made:   &Set{Emission: target.Emission, Base: target.Base, variants: variants{slots: map[variantKey]Slot{}}},
			target: target.Set,
		})
	}
	c.carrying.Add(1)
	return carry
}

func (s *Set) empty() bool { return len(s.spans)+len(s.list) == 0 }

// Run renumbers the maps whose extents meet nothing that differs.
func (c *Carry) Run(toNew []graph.NodeID, differs func(centre graph.Vec, radius float64) bool) {
	defer c.cache.carrying.Add(-1)
	renumberer := influence.Renumberer{To: toNew}
	for _, s := range c.sets {
		e := &s.made.Emission
		for slot := range Slot(len(s.old.spans) * spanPage) {
			if !s.old.Has(slot) {
				continue
			}
			key := s.old.KeyOf(slot)
			node := key.Anchor.Node
			if int(node) >= len(toNew) || toNew[node] == graph.NoNode || !c.from.Level.NodeOpen(node) || c.from.Key(e, key.Anchor) != key {
				continue // it is of another ground
			}
			if centre, radius := e.Extent(c.from.Level, key.Anchor); differs(centre, radius) || c.from.anyExit(e, centre, radius) {
				continue
			}
			if m, ok := renumberer.Renumber(s.old.At(slot)); ok {
				s.made.store(s.made.slotOf(c.to.Key(e, influence.Pose{Node: toNew[node]})), m)
			}
		}
	}
}

func (g *Ground) anyExit(e *influence.Emission, from graph.Vec, reach float64) bool {
	if len(g.shortcuts) > 0 {
		for range g.Exits(e, from, reach) {
			return true
		}
	}
	return false
}

// Finish puts the maps in the cache. A set that another world has begun to fill goes without.
func (c *Carry) Finish() {
	for _, s := range c.sets {
		if s.target.empty() {
			s.target.arena, s.target.variants = s.made.arena, s.made.variants
		}
	}
}
