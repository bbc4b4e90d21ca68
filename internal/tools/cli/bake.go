package cli

import (
	"context"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type bakeCmd struct {
	File   string `arg:"" name:"geometry" help:"The level's floors, walls and ceilings, as OBJ or glTF, gzipped or not."`
	Output string `short:"o" required:"" placeholder:"LEVEL" help:"The level file to write. If it was baked before, only the tiles whose geometry has changed are baked again."`

	AgentRadius *float64 `placeholder:"D" help:"How far the ground keeps from walls and ledges (default 0.6 m)."`
	AgentHeight *float64 `placeholder:"D" help:"The headroom that the agent needs (default 2 m)."`
	AgentClimb  *float64 `placeholder:"D" help:"The highest step that it walks up (default 0.9 m)."`
	Slope       *float64 `placeholder:"DEGREES" help:"The steepest ground that it walks on (default 45)."`
	Voxel       *float64 `placeholder:"D" help:"The width of a voxel. Half the radius is usual; halving it makes baking four times as slow (default 0.3 m)."`

	MinIsland *float64    `placeholder:"AREA" help:"Drop ground that is joined to no other and is smaller than this (default 4 square m)."`
	Seed      []msg.Point `sep:"none" placeholder:"X,Y,Z" help:"Keep only the ground that can be reached from this point, on foot or by links. May be repeated."`
	Min       *msg.Point  `placeholder:"X,Y,Z" help:"Bake no ground below this corner."`
	Max       *msg.Point  `placeholder:"X,Y,Z" help:"Bake no ground above this corner."`
	Fresh     bool        `help:"Bake every tile, whatever is at the output."`

	Geometry string `placeholder:"FILE" help:"Keep this for sight and links in place of what was baked. The level then takes no geometry patches."`

	Level levelFlags `embed:""`
}

func (c *bakeCmd) Run(ctx context.Context, out *output) error {
	common, err := c.Level.options(nil)
	if err != nil {
		return err
	}
	common.AgentRadius, common.Geometry = c.AgentRadius, c.Geometry
	o := importer.BakeOptions{
		Options: common, AgentHeight: c.AgentHeight, AgentClimb: c.AgentClimb, Slope: c.Slope, Voxel: c.Voxel,
		MinIsland: c.MinIsland, Min: (*[3]float64)(c.Min), Max: (*[3]float64)(c.Max),
	}
	for _, seed := range c.Seed {
		o.Seeds = append(o.Seeds, seed)
	}
	if err := checkOutput(c.Output, c.File, c.Geometry, c.Level.AddLinks); err != nil {
		return err
	}
	baked, err := withProgress(ctx, out, &o.Options, func() (importer.Baked, error) {
		if !c.Fresh && importer.IsLevel(c.Output) {
			// A level that cannot be read is only a level with no tiles to reuse.
			o.Previous, _ = graph.LoadAttachment(c.Output, bake.TilesAttachment)
		}
		return importer.Bake(c.File, o)
	})
	if err != nil {
		return err
	}
	if err := baked.Level.Save(c.Output); err != nil {
		return err
	}
	if baked.Reused > 0 {
		out.Notef("baked %d of %d tiles; the rest are as they were", baked.Tiles-baked.Reused, baked.Tiles)
	}
	return describeLevel(out, c.Output, baked.Level)
}
