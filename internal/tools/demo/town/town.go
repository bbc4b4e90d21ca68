// Package town bakes the level that the demo runs on from its geometry: a walled town of 300 by 240 m with a base
// at each end, a canal, squares, a courtyard, a raised quarter and roofs to leap between.
// Y is up, the unit is the metre, x runs from west to east and z from north to south.
package town

import (
	_ "embed"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/bake"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// WorldFile is the text of a world file for the town. It expects the level beside it as town.kehai.
//
//go:embed town.yaml
var WorldFile string

// The town's materials, which become its areas.
const (
	ground = "ground"
	water  = "water"
	grass  = "grass"
)

// The middle of each side's base, a little above the street.
var (
	RedBase  = graph.Vec{X: 22, Y: 1.5, Z: 120}
	BlueBase = graph.Vec{X: 278, Y: 1.5, Z: 120}
)

// Level returns the town with generated links, less the roofs that nobody can reach. It is baked once.
var Level = sync.OnceValues(build)

func build() (*graph.Level, error) {
	return bake.Triangles(layOut().geometry(), bake.Options{
		AgentRadius: new(0.5), AgentClimb: new(0.4), Voxel: new(0.25),
		Seeds: [][3]float64{{RedBase.X, 0, RedBase.Z}}, Links: &bake.LinkOptions{Spacing: new(6.0)},
	})
}
