// Package town generates the level that the demo runs on: a walled town of 300 by 240 m with a base
// at each end, a canal, squares, a courtyard, a raised quarter and roofs to leap between.
// Y is up, the unit is the metre, x runs from west to east and z from north to south.
package town

import (
	_ "embed"
	"sync"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// WorldFile is the text of a world file for the town. It expects the level beside it as town.kehai.
//
//go:embed town.yaml
var WorldFile string

// The town's types of ground.
const (
	Ground graph.AreaID = iota
	Water
	Grass
)

// The middle of each side's base, a little above the street.
var (
	RedBase  = graph.Vec{X: 22, Y: 1.5, Z: 120}
	BlueBase = graph.Vec{X: 278, Y: 1.5, Z: 120}
)

// Mesh returns the town's navmesh and collision geometry, without links.
// Every part of it can be walked to from every other.
func Mesh() *graph.Mesh {
	s := layOut()
	return &graph.Mesh{
		Polygons:    s.navmesh(),
		Geometry:    s.geometry(),
		Areas:       []string{Ground: "ground", Water: "water", Grass: "grass"},
		AgentRadius: square,
		AgentHeight: 2,
	}
}

// Level returns the town at a spacing of 4 m, with generated links. It is built once.
var Level = sync.OnceValues(build)

func build() (*graph.Level, error) {
	l, err := graph.Build(Mesh(), graph.Options{})
	if err != nil {
		return nil, err
	}
	o := links.Defaults(l)
	o.AgentRadius, o.Spacing = l.AgentRadius(), 6
	return links.Generate(l, o)
}
