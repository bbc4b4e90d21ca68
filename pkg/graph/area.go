package graph

import (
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
func (l *Level) AreaDefaults(area AreaID) AreaDefaults {
	if int(area) < len(l.areaDefaults) {
		return l.areaDefaults[area]
	}
	return PlainArea
}

// AreaCosts returns a new slice with each area's own cost, or +Inf for one on none of the layers.
func (l *Level) AreaCosts(layers Layers) []float64 {
	costs := make([]float64, len(l.areas))
	for area := range costs {
		costs[area] = math.Inf(1)
		if d := l.AreaDefaults(AreaID(area)); d.Layers.Meets(layers) {
			costs[area] = d.Cost
		}
	}
	return costs
}

func (l *Level) checkAreaDefaults() error {
	for area, d := range l.areaDefaults {
		if !(d.Cost >= MinAreaCost && d.Cost <= MaxAreaCost) || d.Layers == 0 {
			return fmt.Errorf("area %d must cost %g to %g and be on a layer", area, MinAreaCost, MaxAreaCost)
		}
	}
	return nil
}

// hasDefaults reports whether any area has a cost or layers of its own, or any link has layers.
func (l *Level) hasDefaults() bool {
	return slices.ContainsFunc(l.areaDefaults, func(d AreaDefaults) bool { return d != PlainArea }) ||
		slices.ContainsFunc(l.links, func(link Link) bool { return link.Layers != 0 })
}

// sharedArea returns the area of ground where upper covers lower, adding one if need be. It is on
// the layers of both, so that neither floor's paths are cut. It has the upper's cost, unless only
// the lower is on layer 1.
func (l *Level) sharedArea(upper, lower AreaID) (AreaID, error) {
	a, b := l.AreaDefaults(upper), l.AreaDefaults(lower)
	both := AreaDefaults{a.Cost, a.Layers | b.Layers}
	if b.Layers&^a.Layers&DefaultLayers != 0 {
		both.Cost = b.Cost
	}
	if both == a {
		return upper, nil
	}
	if area := slices.Index(l.areaDefaults, both); area >= 0 {
		return AreaID(area), nil
	}
	if len(l.areas) > math.MaxUint8 {
		return 0, errors.New("overlapping regions make more than 256 mixes of cost and layers; use fewer different ones")
	}
	name := l.areas[min(upper, lower)] + "+" + l.areas[max(upper, lower)]
	for slices.Contains(l.areas, name) {
		name += "+"
	}
	l.areas, l.areaDefaults = append(l.areas, name), append(l.areaDefaults, both)
	return AreaID(len(l.areas) - 1), nil
}
