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

// Open places at street level. Each box is 3 m high, and may have a few obstacles in it.
var (
	RedBase   = place(4, 40, 92, 148)
	BlueBase  = place(260, 296, 92, 148)
	Courtyard = place(178, 234, 14, 64)
	Market    = place(78, 134, 92, 148)
	Square    = place(166, 222, 92, 148)
	Park      = place(168, 238, 166, 228)
)

// A Gate is a doorway that WorldFile declares. All of them start open.
type Gate struct {
	Name string
	Box  graph.Box
}

// Gates lists the town's gates in order of name. Shutting both of the courtyard's seals it.
var Gates = []Gate{
	{"blue_gate", place(256, 258, 114, 126)},
	{"courtyard_south", place(200, 212, 66, 68)},
	{"courtyard_west", place(174, 176, 36, 44)},
	{"great_bridge", place(149, 151, 112, 128)},
	{"red_gate", place(42, 44, 114, 126)},
}

func place(x0, x1, z0, z1 float64) graph.Box {
	return graph.Box{Min: graph.Vec{X: x0, Z: z0}, Max: graph.Vec{X: x1, Y: 3, Z: z1}}
}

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
func Level() (*graph.Level, error) { return level() }

var level = sync.OnceValues(build)

func build() (*graph.Level, error) {
	l, err := graph.Build(Mesh(), graph.Options{})
	if err != nil {
		return nil, err
	}
	o := links.Defaults(l)
	o.AgentRadius, o.Spacing = l.AgentRadius(), 6
	return links.Generate(l, o)
}
