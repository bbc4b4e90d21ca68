package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type levelCmd struct {
	Output string     `short:"o" placeholder:"LEVEL" help:"Fetch the level file, check it, and write it here."`
	Target worldFlags `embed:""`
}

// A levelSummary is the part of a status that is about the level.
type levelSummary struct {
	Hash        string    `json:"level_hash"`
	Min         msg.Point `json:"min"`
	Max         msg.Point `json:"max"`
	Up          string    `json:"up"`
	Metre       float64   `json:"metre"`
	AgentRadius float64   `json:"agent_radius"`
	Areas       []string  `json:"areas"`
}

func (c *levelCmd) Run(ctx context.Context, out *output) error {
	if c.Output != "" {
		if err := checkOutput(c.Output, c.Target.Files.Config); err != nil {
			return err
		}
	}
	world, err := c.Target.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	var s levelSummary
	if c.Output != "" {
		s, err = c.fetch(ctx, world)
	} else {
		s, err = describeLevelOf(ctx, world)
	}
	if err != nil {
		return err
	}
	return out.Result(s, func(w io.Writer) {
		fmt.Fprintf(w, "bounds\t%s to %s, with %s up\nmetre\t%g\nagent radius\t%g\nareas\t%q\nhash\t%s\n",
			formatPoint(s.Min), formatPoint(s.Max), s.Up, s.Metre, s.AgentRadius, s.Areas, s.Hash)
	})
}

func describeLevelOf(ctx context.Context, world client.API) (levelSummary, error) {
	s, err := world.Status(ctx)
	return levelSummary{s.LevelHash, s.Min, s.Max, s.Up, s.Metre, s.AgentRadius, s.Areas}, err
}

func (c *levelCmd) fetch(ctx context.Context, world client.API) (levelSummary, error) {
	file, err := client.FetchLevel(ctx, world, msg.Fresh{})
	if err != nil {
		return levelSummary{}, err
	}
	l, err := graph.Decode(file)
	if err != nil {
		return levelSummary{}, fmt.Errorf("the world's level: %w", err)
	}
	up := l.Up()
	return levelSummary{l.Hash(), up.Out(l.Bounds().Min), up.Out(l.Bounds().Max), up.String(), l.Metre(), l.AgentRadius(), l.Areas()}, l.Save(c.Output)
}
