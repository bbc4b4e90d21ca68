// Package build holds the stages that turn a navmesh's faces into a level's cells and nodes.
// graph.Build runs them in this order:
//
//	Clean   faces     → convex polygons, with welded corners
//	Merge   polygons  → polygons of which no two overlap
//	Bridge  polygons  → the same, and more that fill narrow gaps
//	Cut     polygons  → cells, on a grid
//	Join    cells     → edges, with the portals between them
//	Number  edges     → a Layout of cells and nodes along a Hilbert curve
//
// Carve divides one finished cell along the outlines of obstacles, for graph.Level.Apply.
//
// The package knows nothing of a finished level, and the same input always gives the same bits.
package build

import (
	"fmt"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// MaxCells is the most cells that [Cut] will make, by its estimate.
const MaxCells = 4_000_000

// Tolerances, in metres.
const (
	WeldTolerance = 0.001 // corners this close are one corner
	JoinTolerance = 0.01  // edges this close in plan can join
	cutTolerance  = 0.05  // a grid line this close to a corner bends to pass through it
)

// A Config is what all stages share. Lengths are in the level's unit.
type Config struct {
	Metre   float64 // units in a metre
	Spacing float64 // of the grid that polygons are cut on
	Climb   float64 // the highest step between edges that join
	Areas   Areas

	Out      func(geom.Vec) [3]float64           // converts a point to the user's axes, for messages
	Warn     func(string)                        // optional
	Progress func(stage string, done, total int) // optional
}

// Areas are the types of ground, which decide what becomes of polygons that overlap.
type Areas interface {
	Cost(area uint8) float64
	// Shared returns the area of ground where upper covers lower. It may be a new one.
	Shared(upper, lower uint8) (uint8, error)
}

// highestStep is the climb, with room for rounding.
func (cfg *Config) highestStep() float64 { return cfg.Climb + float64(WeldTolerance*cfg.Metre) }

// progress reports every 1,024th step of a stage, and its last.
func (cfg *Config) progress(stage string, done, total int) {
	if cfg.Progress != nil && (done%1024 == 0 || done == total) {
		cfg.Progress(stage, done, total)
	}
}

// tooManyOverlaps refuses faces that would take time and memory that grow with the square of their number.
func (cfg *Config) tooManyOverlaps(near geom.Vec) error {
	return fmt.Errorf("a great many faces overlap each other near %.6g; export one copy of the navmesh, and check --units", cfg.Out(near))
}

// A Tally counts the faces or links that have one kind of fault, so that it is reported once.
type Tally struct{ count, first int }

// Add counts the face or link with an index.
func (t *Tally) Add(index int) {
	if t.count == 0 {
		t.first = index
	}
	t.count++
}

// Report warns if any were counted. The format takes the count and the number of the first.
func (t *Tally) Report(warn func(string), format string) {
	if t.count > 0 && warn != nil {
		warn(fmt.Sprintf(format, t.count, t.first+1))
	}
}
