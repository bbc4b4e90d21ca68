package route

import "github.com/kehai-mesh/kehai/pkg/graph"

// Rules say what ground costs and which links a path may take. The zero value allows no link.
type Rules struct {
	// AreaCosts is indexed by AreaID. An area past its end costs 1, and +Inf excludes an area.
	AreaCosts []float64
	// Links are the kinds of link allowed.
	Links graph.LinkKinds
}
