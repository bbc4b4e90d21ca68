// Package importer makes a level of an engine's navmesh, or of geometry: all that kehai import and kehai
// bake do but saving.
package importer

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Options adjust an import. The zero value gives the defaults. Lengths are in the level's unit.
type Options struct {
	// Spacing is the width of a cell. 0 means 4 m.
	Spacing float64
	// JoinWithin is the widest gap between faces that is bridged.
	JoinWithin float64
	// Up, Units, Coords, AreaNames and SkipUnreadable are as in [formats.Options].
	Up, Units, Coords string
	AreaNames         map[string]string
	SkipUnreadable    bool
	// AgentRadius, if not nil, replaces the radius that the file states, and is that of the agent
	// that must clear generated links.
	AgentRadius *float64
	// Geometry is the path of the collision geometry, if there is any.
	Geometry string
	// AddLinks is the path of a CSV file of links to add, if there is one.
	AddLinks string
	// Links, if not nil, has links generated in place of any that were generated before.
	Links *LinkOptions
	// Warn is told what was left out or assumed. It may be nil.
	Warn func(string)
	// Progress is told how much of each stage is done; a total of 0 is unknown. It may be nil.
	Progress func(stage string, done, total int)

	placed []graph.Link // to add, besides those of AddLinks
}

// Import reads the navmesh at path and builds its level. If path is a level already, its cells
// stay as they are, and only its agent radius, geometry and links can change.
func Import(path string, o Options) (*graph.Level, error) {
	if err := o.prepare(); err != nil {
		return nil, err
	}
	o.Progress("reading the navmesh", 0, 0)
	level, err := o.open(path)
	if err != nil {
		return nil, err
	}
	if o.AgentRadius != nil {
		if level, err = level.WithAgentRadius(*o.AgentRadius); err != nil {
			return nil, err
		}
	}
	if level, err = o.withGeometry(level); err != nil {
		return nil, err
	}
	if o.Geometry != "" && bake.IsBaked(level) {
		o.Warn(path + ": its geometry is no longer what it was baked from, so it will take no geometry patches")
		level = bake.Forget(level)
	}
	linked, err := o.withLinks(level)
	if err != nil {
		return nil, err
	}
	level = bake.Carry(level, linked)
	o.Progress("ordering for routes", 0, 0)
	return route.Prepare(level), nil
}

// prepare checks what no later stage does, and fills in the callbacks.
func (o *Options) prepare() error {
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(string, int, int) {}
	}
	if !(o.Spacing >= 0) || math.IsInf(o.Spacing, 0) {
		return fmt.Errorf("--spacing is %g; give a length above 0, in the level's unit", o.Spacing)
	}
	if !(o.JoinWithin >= 0) || math.IsInf(o.JoinWithin, 0) {
		return fmt.Errorf("--join-within is %g; give a length of 0 or more, in the level's unit", o.JoinWithin)
	}
	return nil
}

func (o *Options) fileOptions() formats.Options {
	return formats.Options{Up: o.Up, Units: o.Units, Coords: o.Coords, AreaNames: o.AreaNames, SkipUnreadable: o.SkipUnreadable, Warn: o.Warn}
}

func (o *Options) open(path string) (*graph.Level, error) {
	if err := o.fileOptions().Check(); err != nil {
		return nil, err
	}
	if IsLevel(path) {
		level, err := graph.Load(path)
		if err != nil {
			return nil, err
		}
		return level, o.checkRedo(path, level)
	}
	mesh, err := formats.Read(path, o.fileOptions())
	if err != nil {
		return nil, err
	}
	if err := checkAreaNames(mesh.Areas); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	warn := func(warning string) { o.Warn(path + ": " + warning) }
	level, err := graph.Build(mesh, graph.Options{Spacing: o.Spacing, JoinWithin: o.JoinWithin, Warn: warn, Progress: o.Progress})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return level, nil
}

func checkAreaNames(names []string) error {
	for _, area := range names {
		// Two such names may have become one.
		if strings.ContainsRune(area, utf8.RuneError) {
			return fmt.Errorf("the name of the area %.80q is not UTF-8; save the file as UTF-8, or rename the material", area)
		}
	}
	return nil
}

// IsLevel reports whether the file at path begins as a level does.
func IsLevel(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // looking into a pipe would use it up
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 64)
	n, _ := file.Read(head) // whoever reads the file next reports the failure
	return graph.IsLevel(head[:n])
}

// checkRedo refuses the options that a finished level cannot follow. Repeating those that it
// was made with is harmless.
func (o *Options) checkRedo(path string, level *graph.Level) error {
	up, metre := o.fileOptions().Frame()
	flag := ""
	switch {
	case o.Spacing != 0 && o.Spacing != level.Spacing():
		flag = "--spacing"
	case o.JoinWithin != 0:
		flag = "--join-within"
	case o.Up != "" && o.Coords == "" && up != level.Up():
		flag = "--up"
	case o.Coords != "" && up != level.Up():
		flag = "--coords"
	case o.Units != "" && metre != level.Metre():
		flag = "--units"
	}
	for _, name := range o.AreaNames {
		if !slices.Contains(level.Areas(), name) {
			flag = "--area-names"
		}
	}
	if flag != "" {
		return fmt.Errorf("%s: this is a level already, and %s cannot change it; import its navmesh again", path, flag)
	}
	return nil
}

func (o *Options) withGeometry(level *graph.Level) (*graph.Level, error) {
	if o.Geometry == "" {
		return level, nil
	}
	o.Progress("reading the geometry", 0, 0)
	file := o.fileOptions()
	if file.Coords == "" {
		file.Up = level.Up().String()
	}
	triangles, err := formats.ReadGeometry(o.Geometry, file)
	if err != nil {
		return nil, err
	}
	if !touches(triangles, level) {
		o.Warn(o.Geometry + ": none of it is near the navmesh; export both with the same axes, unit and origin")
	}
	o.Progress("indexing the geometry", 0, 0)
	return level.WithGeometry(triangles), nil
}

// touches reports whether any triangle's box comes within snapping reach of the mesh's.
func touches(triangles [][3]graph.Vec, level *graph.Level) bool {
	reach := level.DefaultReach()
	near := level.Bounds().Grown(reach.Side, reach.Vertical)
	return slices.ContainsFunc(triangles, func(t [3]graph.Vec) bool { return near.Overlaps(geom.BoxOf(t[:]...)) })
}
