package cli

import (
	"context"
	"errors"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

type importCmd struct {
	Navmesh string `arg:"" help:"A Detour or Unreal tile set, a folder of .mmtile files, OBJ, glTF, a Godot text scene or a Polyanya mesh, gzipped or not. Or a level, to redo its links."`
	Output  string `short:"o" required:"" placeholder:"LEVEL" help:"The level file to write."`

	Spacing    *float64          `placeholder:"D" help:"The width of a cell, in the level's unit (default 4 m)."`
	JoinWithin float64           `placeholder:"D" help:"Bridge gaps between faces up to this wide, in the level's unit (default 0.01 m)."`
	Up         string            `placeholder:"y|z" help:"The file's vertical axis (default y)."`
	Units      string            `placeholder:"m|cm" help:"The file's unit (default cm for Unreal, else m)."`
	Coords     string            `placeholder:"GAME" help:"Turn the file's coordinates into the game's own: unreal, trinity or mirror-x."`
	AreaNames  map[string]string `mapsep:"," placeholder:"OLD=NEW,..." help:"Name areas, by Detour number or material: 0=ground,1=water."`
	Geometry   string            `placeholder:"FILE" help:"Collision geometry for sight and links: OBJ or glTF, in the navmesh file's coordinates."`
	AddLinks   string            `placeholder:"CSV" help:"Add the links in this file: sx,sy,sz,ex,ey,ez,two_way,cost."`

	AgentRadius    *float64 `placeholder:"D" help:"The radius that the navmesh was baked for, by which obstacles and gates are grown (default: the file's, else 0). Also that of the agent that must clear a link (default 0.6 m)."`
	SkipUnreadable bool     `help:"Leave out, with a warning, parts that cannot be read, such as a Godot scene's missing instances."`

	Links     bool      `group:"Generating links (lengths are in the level's unit)" help:"Place drop, climb and leap links, replacing those placed before."`
	LinkFlags linkFlags `embed:"" group:"Generating links (lengths are in the level's unit)"`
}

// linkFlags is importer.LinkOptions, with tags.
type linkFlags struct {
	Drop        *float64 `placeholder:"D" help:"The highest ledge to drop from; 0 for no drops (default 5 m)."`
	Climb       *float64 `placeholder:"D" help:"The highest ledge to climb; 0 for no climbs (default 1.5 m)."`
	Leap        *float64 `placeholder:"D" help:"The widest gap to leap; 0 for no leaps (default 3 m)."`
	Slant       *float64 `placeholder:"DEGREES" help:"How far from straight down a drop may lean (default 45)."`
	AgentHeight *float64 `placeholder:"D" help:"The height of the agent that must clear a link (default 2 m)."`
	Spacing     *float64 `name:"link-spacing" xor:"sampling" placeholder:"D" help:"Try each boundary edge this often."`
	Divisions   int      `xor:"sampling" placeholder:"N" help:"Try each boundary edge at this many places instead."`
}

func (c *importCmd) Run(ctx context.Context, out *output) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	if err := checkOutput(c.Output, c.Geometry, c.AddLinks); err != nil {
		return err
	}
	if !importer.IsLevel(c.Navmesh) { // a level may be redone in place
		if err := checkOutput(c.Output, c.Navmesh); err != nil {
			return err
		}
	}
	bar := newProgress(out.Stderr)
	options.Progress = bar.show
	options.Warn = func(warning string) { bar.above(func() { out.Notef("warning: %s", warning) }) }
	level, err := untilDone(ctx, func() (*graph.Level, error) { return importer.Import(c.Navmesh, options) })
	bar.close()
	if err != nil {
		return err
	}
	if err := level.Save(c.Output); err != nil {
		return err
	}
	return describeLevel(out, c.Output, level)
}

func (c *importCmd) options() (importer.Options, error) {
	o := importer.Options{JoinWithin: c.JoinWithin, Up: c.Up, Units: c.Units, Coords: c.Coords, AreaNames: c.AreaNames, AgentRadius: c.AgentRadius, Geometry: c.Geometry, AddLinks: c.AddLinks, SkipUnreadable: c.SkipUnreadable}
	if c.Spacing != nil {
		if o.Spacing = *c.Spacing; o.Spacing == 0 {
			return o, errors.New("--spacing is 0; give a length above 0, in the level's unit")
		}
	}
	if c.Links {
		o.Links = new(importer.LinkOptions(c.LinkFlags))
	} else if c.LinkFlags != (linkFlags{}) {
		return o, errors.New("--drop, --climb, --leap and the like adjust how links are generated; add --links")
	}
	return o, nil
}

// untilDone runs work that cannot be cancelled, and stops waiting for it when ctx ends. It is
// for a command that then exits.
func untilDone[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, nothing T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nothing, ctx.Err()
	}
}
