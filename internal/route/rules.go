// Package route finds cheap paths over a level.
//
// A path's cost is the integral along it of area cost * max(0.1, 1 + avoid), plus the costs of its links.
// The package knows no snapshot or formula: the avoid field reaches it through [Field].
package route

import "github.com/kehai-mesh/kehai/pkg/graph"

// Rules say what ground costs and which links a path may take. The zero value allows no link.
type Rules struct {
	// AreaCosts is indexed by AreaID. An area past its end costs 1, and +Inf excludes an area.
	AreaCosts []float64
	// Links are the kinds of link allowed.
	Links graph.LinkKinds
}
