package route

import "github.com/kehai-mesh/kehai/pkg/graph"

// Rules say what ground costs and which links a path may take. The zero value allows no link.
type Rules struct {
	// AreaCosts is indexed by AreaID. An area past its end costs 1, and +Inf excludes an area.
	AreaCosts []float64
	// Links are the kinds of link allowed, and Layers the layers of which a link must be on one.
	Links  graph.LinkKinds
	Layers graph.Layers
}

// LevelRules returns a level's own rules for paths that keep to the given layers.
func LevelRules(l *graph.Level, layers graph.Layers) Rules {
	return Rules{AreaCosts: l.AreaCosts(layers), Links: graph.AllLinks, Layers: layers}
}

func (r *Rules) allows(link *graph.Arc) bool {
	return r.Links.Has(link.Kind) && r.Layers.Meets(link.Layers)
}
