// Package bake makes a level of its geometry, as kehai bake does. docs/baking.md describes the settings.
package bake

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ErrNoGround means that the agent can stand nowhere in the geometry.
var ErrNoGround = bake.ErrNoGround

// Options adjust a bake. The zero value gives the defaults, and so does each nil field: set one as in
// AgentRadius: new(0.5). Lengths are in the level's unit, and points in its own axes.
type Options struct {
	AgentRadius *float64 // 0.6 m
	AgentHeight *float64 // 2 m
	AgentClimb  *float64 // 0.9 m
	Slope       *float64 // 45 degrees
	Voxel       *float64 // 0.3 m
	MinIsland   *float64 // 4 square m
	Spacing     float64  // 4 m

	// Up is "y" or "z", Units "m" or "cm", and Coords "unreal", "trinity" or "mirror-x", as for kehai import.
	Up, Units, Coords string
	// AreaNames renames materials, and merges those given one name.
	AreaNames map[string]string

	// Min and Max bound the ground.
	Min, Max *[3]float64
	// Seeds leave only the ground that can be reached from one of them.
	Seeds [][3]float64
	// Links, if not nil, has drops, climbs and leaps generated.
	Links *LinkOptions

	// Previous is an earlier bake of the level, or nil. The tiles whose geometry and settings are the
	// same are taken from it, which changes nothing in the result.
	Previous *graph.Level

	// Warn is told what was left out or assumed. It may be nil.
	Warn func(string)
	// Progress is told how much of each stage is done, by one goroutine at a time; a total of 0 is
	// unknown. It may be nil.
	Progress func(stage string, done, total int)
}

// LinkOptions say what jumps the agent can make. A nil field keeps its default.
type LinkOptions struct {
	Drop    *float64 // 5 m
	Climb   *float64 // 1.5 m
	Leap    *float64 // 3 m
	Slant   *float64 // 45 degrees
	Spacing *float64 // 2 m
}

// A Triangle is a face of geometry. It may be wound either way.
type Triangle struct {
	Corners [3][3]float64
	Area    string // its material; empty means "default"
}

// File bakes an OBJ or glTF file, gzipped or not, on all cores.
func File(path string, o Options) (*graph.Level, error) {
	baked, err := importer.Bake(path, o.internal())
	return baked.Level, err
}

// Triangles bakes geometry that a program made, and gives the level that a file of it would.
// It does not keep the slice.
func Triangles(triangles []Triangle, o Options) (*graph.Level, error) {
	file := formats.Options{Up: o.Up, Units: o.Units, Coords: o.Coords, AreaNames: o.AreaNames}
	scene, err := formats.NewScene(len(triangles), file, func(i int) (corners [3]graph.Vec, area string) {
		for k, p := range triangles[i].Corners {
			corners[k] = graph.UpY.In(p)
		}
		return corners, cmp.Or(triangles[i].Area, formats.DefaultArea)
	})
	if err != nil {
		return nil, err
	}
	baked, err := importer.BakeScene(scene, o.internal())
	return baked.Level, err
}

func (o *Options) internal() importer.BakeOptions {
	all := importer.BakeOptions{
		Options: importer.Options{
			Spacing: o.Spacing, Up: o.Up, Units: o.Units, Coords: o.Coords, AreaNames: o.AreaNames,
			AgentRadius: o.AgentRadius, Warn: o.Warn, Progress: o.Progress,
		},
		AgentHeight: o.AgentHeight, AgentClimb: o.AgentClimb, Slope: o.Slope, Voxel: o.Voxel, MinIsland: o.MinIsland,
		Min: o.Min, Max: o.Max, Seeds: slices.Clone(o.Seeds),
	}
	if l := o.Links; l != nil {
		all.Links = &importer.LinkOptions{Drop: l.Drop, Climb: l.Climb, Leap: l.Leap, Slant: l.Slant, Spacing: l.Spacing}
	}
	if o.Previous != nil {
		all.Previous = o.Previous.Attachment(bake.TilesAttachment)
	}
	return all
}
