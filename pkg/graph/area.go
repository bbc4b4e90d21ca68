package graph

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Layers is a set of navigation layers, as Godot has them: layer n is the bit 1<<(n-1).
type Layers uint32

// DefaultLayers holds layer 1, which paths keep to unless they are told otherwise.
const DefaultLayers Layers = 1

// Meets reports whether two sets share a layer. The empty set stands for every layer.
func (s Layers) Meets(other Layers) bool { return s&other != 0 || s == 0 || other == 0 }

// Numbers returns the set's layers in order, counting from 1.
func (s Layers) Numbers() []int {
	numbers := []int{}
	for bit := range 32 {
		if s>>bit&1 != 0 {
			numbers = append(numbers, bit+1)
		}
	}
	return numbers
}

// The range of an area's cost.
const (
	MinAreaCost = 0.001
	MaxAreaCost = 1e6
)

// AreaDefaults are what the navmesh itself says of an area.
type AreaDefaults struct {
	Cost   float64 // of a unit of length
	Layers Layers  // at least one
}

// PlainArea holds the defaults of an area that the navmesh says nothing of.
var PlainArea = AreaDefaults{Cost: 1, Layers: DefaultLayers}

// AreaDefaults returns an area's own cost and layers.
func (l *Level) AreaDefaults(area AreaID) AreaDefaults { return l.areas.defaults[area] }

// AreaCosts returns a new slice with each area's own cost, or +Inf for one on none of the layers.
func (l *Level) AreaCosts(layers Layers) []float64 {
	costs := make([]float64, len(l.areas.names))
	for area, d := range l.areas.defaults {
		costs[area] = math.Inf(1)
		if d.Layers.Meets(layers) {
			costs[area] = d.Cost
		}
	}
	return costs
}

// hasDefaults reports whether any area has a cost or layers of its own, or any link has layers.
func (l *Level) hasDefaults() bool {
	return slices.ContainsFunc(l.areas.defaults, func(d AreaDefaults) bool { return d != PlainArea }) ||
		slices.ContainsFunc(l.links, func(link Link) bool { return link.Layers != 0 })
}

// An areaTable holds the types of ground, by AreaID. Building may add to it, as a build.Areas.
type areaTable struct {
	names    []string
	defaults []AreaDefaults
}

// areasOf gives every area that a mesh names or uses a name and defaults.
func areasOf(m *Mesh) areaTable {
	count := len(m.Areas)
	for _, p := range m.Polygons {
		count = max(count, int(p.Area)+1)
	}
	t := areaTable{make([]string, count), slices.Repeat([]AreaDefaults{PlainArea}, count)}
	copy(t.names, m.Areas)
	copy(t.defaults, m.AreaDefaults)
	for id, name := range t.names {
		t.names[id] = cmp.Or(name, fmt.Sprintf("area%d", id))
	}
	return t
}

func (t *areaTable) check() error {
	if len(t.names) > math.MaxUint8+1 {
		return fmt.Errorf("the mesh has %d areas and the limit is 256; merge some of them", len(t.names))
	}
	for area, d := range t.defaults {
		if !(d.Cost >= MinAreaCost && d.Cost <= MaxAreaCost) || d.Layers == 0 {
			return fmt.Errorf("area %d must cost %g to %g and be on a layer", area, MinAreaCost, MaxAreaCost)
		}
	}
	return nil
}

// Cost returns an area's own cost.
func (t *areaTable) Cost(area uint8) float64 { return t.defaults[area].Cost }

// Shared returns the area of ground where upper covers lower, adding one if need be. It is on
// the layers of both, so that neither floor's paths are cut. It has the upper's cost, unless only
// the lower is on layer 1.
func (t *areaTable) Shared(upper, lower uint8) (uint8, error) {
	a, b := t.defaults[upper], t.defaults[lower]
	both := AreaDefaults{a.Cost, a.Layers | b.Layers}
	if b.Layers&^a.Layers&DefaultLayers != 0 {
		both.Cost = b.Cost
	}
	if both == a {
		return upper, nil
	}
	if area := slices.Index(t.defaults, both); area >= 0 {
		return uint8(area), nil
	}
	if len(t.names) > math.MaxUint8 {
		return 0, errors.New("overlapping regions make more than 256 mixes of cost and layers; use fewer different ones")
	}
	name := t.names[min(upper, lower)] + "+" + t.names[max(upper, lower)]
	for slices.Contains(t.names, name) {
		name += "+"
	}
	t.names, t.defaults = append(t.names, name), append(t.defaults, both)
	return uint8(len(t.names) - 1), nil
}
