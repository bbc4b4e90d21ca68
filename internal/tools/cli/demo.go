package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kehai-mesh/kehai/internal/tools/demo"
	"github.com/kehai-mesh/kehai/internal/tools/viewer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

type demoCmd struct {
	Duration time.Duration `placeholder:"TIME" help:"Stop after this long. The default is to run until Ctrl-C."`
	NPCs     int           `name:"npcs" default:"3000" help:"How many NPCs, in both armies together."`
	Level    string        `placeholder:"FILE" help:"Fight on this level, from kehai import, instead of the town."`
	Seed     uint64        `default:"1" help:"Decides where the NPCs start and what they make for."`
	Export   string        `placeholder:"DIR" help:"Write the level and the world file into this folder. Without --duration, do nothing else."`

	Viewer viewerFlags `embed:""`
}

func (c *demoCmd) Run(ctx context.Context, out *output) error {
	if c.Duration < 0 {
		return errors.New("--duration is negative; give a time such as 30s")
	}
	field, err := c.field(ctx)
	if err != nil {
		return err
	}
	if c.Export != "" {
		level, world, err := field.Export(c.Export)
		if err != nil {
			return fmt.Errorf("--export: %w", err)
		}
		if c.Duration == 0 {
			return out.Result(map[string]string{"level": level, "config": world}, func(w io.Writer) {
				fmt.Fprintf(w, "level\t%s\nworld file\t%s\n", level, world)
			})
		}
		out.Notef("Wrote %s and %s.", level, world)
	}

	d, err := demo.Start(ctx, demo.Options{Field: field, NPCs: c.NPCs, Seed: c.Seed, Log: out.logger(zapcore.WarnLevel)})
	if err != nil {
		return err
	}
	defer d.Close()
	server, err := c.Viewer.openFor(ctx, d.Cluster, viewer.Options{Editable: true, Demo: d, Propagators: d.Cluster})
	if err != nil {
		return err
	}
	defer server.close()
	out.Notef("world   %s\nnats    %s\nredis   %s\nviewer  %s", field.World.Name, d.Cluster.NATS(), d.Cluster.RedisURL(), server.Viewer)
	if c.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Duration)
		defer cancel()
		out.Notef("%d NPCs are fighting for %v.", c.NPCs, c.Duration)
	} else {
		out.Notef("%d NPCs are fighting until Ctrl-C.", c.NPCs)
	}
	summary, err := d.Run(ctx)
	if err != nil {
		return err
	}
	return out.Result(summary, func(w io.Writer) { printBattle(w, &summary) })
}

func (c *demoCmd) field(ctx context.Context) (*demo.Battlefield, error) {
	if err := demo.CheckNPCs(c.NPCs); err != nil {
		return nil, err
	}
	if c.Level == "" {
		return demo.Town()
	}
	level, err := graph.Load(c.Level)
	if err != nil {
		return nil, err
	}
	return demo.OnLevel(ctx, level, c.NPCs)
}

func printBattle(w io.Writer, s *demo.Summary) {
	fmt.Fprintf(w, "agents\t%d\nticks\t%d in %.1f s\n", s.Agents, s.Ticks, s.Seconds)
	fmt.Fprintf(w, "queries\t%d, of which %d failed\n", s.Queries, s.QueryErrors)
	fmt.Fprintf(w, "tactics\t%d stands on the front, %d flights, %d raids, %d goals given up as blocked\n", s.Stands, s.Flights, s.Raids, s.Detours)
	fmt.Fprintf(w, "links\t%d drops, %d climbs, %d leaps\n", s.Links["drop"], s.Links["climb"], s.Links["leap"])
	fmt.Fprintf(w, "ground\t%d walls raised, %d breaches of the bridge\n", s.Walls, s.Breaches)
	fmt.Fprintf(w, "fighting\t%d shells fired, %d NPCs fell, %d returned\n", s.Shells, s.Fallen, s.Returned)
}
