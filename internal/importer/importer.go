// Package importer makes a level of an engine's navmesh: all that kehai import does but saving.
package importer

import (
	"fmt"

	"github.com/kehai-mesh/kehai/internal/navfile"
	"github.com/kehai-mesh/kehai/internal/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Options adjust an import. The zero value gives the defaults.
type Options struct {
	// Spacing is the width of a cell, in the level's unit. 0 means 4 m.
	Spacing float64
	// Geometry is the path of the collision geometry, if there is any.
	Geometry string
}

// Import reads the navmesh at path and builds its level.
func Import(path string, o Options) (*graph.Level, error) {
	mesh, err := navfile.Read(path, navfile.Options{})
	if err != nil {
		return nil, err
	}
	if o.Geometry != "" {
		if mesh.Geometry, err = navfile.ReadGeometry(o.Geometry, navfile.Options{}); err != nil {
			return nil, err
		}
	}
	level, err := graph.Build(mesh, graph.Options{Spacing: o.Spacing})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return route.Prepare(level), nil
}
