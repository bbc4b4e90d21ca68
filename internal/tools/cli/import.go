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

	Geometry    string   `placeholder:"FILE" help:"Collision geometry for sight and links: OBJ or glTF, in the navmesh file's coordinates."`
	AgentRadius *float64 `placeholder:"D" help:"The radius that the navmesh was baked for, by which obstacles and gates are grown (default: the file's, else 0). Also that of the agent that must clear a link (default 0.6 m)."`

	Level       levelFlags `embed:""`
	AgentHeight *float64   `group:"Generating links (lengths are in the level's unit)" placeholder:"D" help:"The height of the agent that must clear a link (default 2 m)."`
}

// levelFlags are those that import and bake share.
type levelFlags struct {
	Spacing    *float64          `placeholder:"D" help:"The width of a cell, in the level's unit (default 4 m)."`
	JoinWithin float64           `placeholder:"D" help:"Bridge gaps between faces up to this wide, in the level's unit (default 0.01 m)."`
	Up         string            `placeholder:"y|z" help:"The file's vertical axis (default y)."`
	Units      string            `placeholder:"m|cm" help:"The file's unit (default cm for Unreal, else m)."`
	Coords     string            `placeholder:"GAME" help:"Turn the file's coordinates into the game's own: unreal, trinity or mirror-x."`
	AreaNames  map[string]string `mapsep:"," placeholder:"OLD=NEW,..." help:"Name areas, by Detour number or material: 0=ground,1=water."`
	AddLinks   string            `placeholder:"CSV" help:"Add the links in this file: sx,sy,sz,ex,ey,ez,two_way,cost."`

	SkipUnreadable bool `help:"Leave out, with a warning, parts that cannot be read, such as a Godot scene's missing instances."`

	Links     bool      `group:"Generating links (lengths are in the level's unit)" help:"Place drop, climb and leap links, replacing those placed before."`
	LinkFlags linkFlags `embed:"" group:"Generating links (lengths are in the level's unit)"`
}

// linkFlags are those of importer.LinkOptions.
type linkFlags struct {
	Drop      *float64 `placeholder:"D" help:"The highest ledge to drop from; 0 for no drops (default 5 m)."`
	Climb     *float64 `placeholder:"D" help:"The highest ledge to climb; 0 for no climbs (default 1.5 m)."`
	Leap      *float64 `placeholder:"D" help:"The widest gap to leap; 0 for no leaps (default 3 m)."`
	Slant     *float64 `placeholder:"DEGREES" help:"How far from straight down a drop may lean (default 45)."`
	Spacing   *float64 `name:"link-spacing" xor:"sampling" placeholder:"D" help:"Try each boundary edge this often."`
	Divisions int      `xor:"sampling" placeholder:"N" help:"Try each boundary edge at this many places instead."`
}

func (c *importCmd) Run(ctx context.Context, out *output) error {
	options, err := c.Level.options(c.AgentHeight)
	if err != nil {
		return err
	}
	options.Geometry, options.AgentRadius = c.Geometry, c.AgentRadius
	if err := checkOutput(c.Output, c.Geometry, c.Level.AddLinks); err != nil {
		return err
	}
	if !importer.IsLevel(c.Navmesh) { // a level may be redone in place
		if err := checkOutput(c.Output, c.Navmesh); err != nil {
			return err
		}
	}
	level, err := withProgress(ctx, out, &options, func() (*graph.Level, error) { return importer.Import(c.Navmesh, options) })
	if err != nil {
		return err
	}
	if err := level.Save(c.Output); err != nil {
		return err
	}
	return describeLevel(out, c.Output, level)
}

// options takes the height of the agent that must clear a link, if one was given for that alone.
func (c *levelFlags) options(linkHeight *float64) (importer.Options, error) {
	o := importer.Options{JoinWithin: c.JoinWithin, Up: c.Up, Units: c.Units, Coords: c.Coords, AreaNames: c.AreaNames, AddLinks: c.AddLinks, SkipUnreadable: c.SkipUnreadable}
	if c.Spacing != nil {
		if o.Spacing = *c.Spacing; o.Spacing == 0 {
			return o, errors.New("--spacing is 0; give a length above 0, in the level's unit")
		}
	}
	if f := c.LinkFlags; c.Links {
		o.Links = &importer.LinkOptions{Drop: f.Drop, Climb: f.Climb, Leap: f.Leap, Slant: f.Slant, AgentHeight: linkHeight, Spacing: f.Spacing, Divisions: f.Divisions}
	} else if f != (linkFlags{}) || linkHeight != nil {
		return o, errors.New("--drop, --climb, --leap and the like adjust how links are generated; add --links")
	}
	return o, nil
}

// withProgress has o show its progress and its warnings while some work runs.
func withProgress[T any](ctx context.Context, out *output, o *importer.Options, work func() (T, error)) (T, error) {
	bar := newProgress(out.Stderr)
	defer bar.close()
	o.Progress = bar.show
	o.Warn = func(warning string) { bar.above(func() { out.Notef("warning: %s", warning) }) }
	return untilDone(ctx, work)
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
