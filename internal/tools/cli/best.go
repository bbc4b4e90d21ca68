package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type bestCmd struct {
	Formula   string   `required:"" placeholder:"F" help:"The formula that scores each spot."`
	Radius    float64  `required:"" placeholder:"R" help:"How far the asker will walk."`
	Lowest    bool     `help:"Look for the lowest score, not the highest."`
	Count     int      `default:"1" placeholder:"N" help:"How many spots to list."`
	Apart     float64  `placeholder:"D" help:"The least distance between them."`
	Clearance *float64 `placeholder:"D" help:"The least distance from the mesh's edge and shut gates."`
	Margin    float64  `placeholder:"S" help:"By how much a spot must beat the asker's own place."`
	Random    bool     `help:"Pick by --seed among the spots near the best."`
	Within    float64  `placeholder:"S" help:"With --random, how near the best score a spot must be."`
	Seed      uint64   `placeholder:"N" help:"With --random, which pick to make."`
	Route     string   `placeholder:"NAME" help:"Go only by this route's links and areas."`
	Path      bool     `help:"Also give the way to the first spot."`
	Avoid     string   `placeholder:"F" help:"With --path, a formula to keep away from."`

	Fresh  freshFlags `embed:""`
	Asker  askerFlags `embed:""`
	Target worldFlags `embed:""`
}

// Validate is called by kong.
func (c *bestCmd) Validate() error {
	if c.Count < 1 {
		return fmt.Errorf("--count is %d; give 1 or more", c.Count)
	}
	return nil
}

func (c *bestCmd) Run(ctx context.Context, out *output) error {
	at, err := c.Asker.place()
	if err != nil {
		return err
	}
	answer, err := askOne(ctx, out, &c.Target, msg.BestQuery{
		Fresh: c.Fresh.fresh(), Asker: c.Asker.asker(), Formula: c.Formula, At: at, Radius: c.Radius, Lowest: c.Lowest,
		Count: c.Count, Apart: c.Apart, Clearance: c.Clearance, Margin: c.Margin,
		Random: c.Random, Within: c.Within, Seed: c.Seed, Route: c.Route, Path: c.Path, Avoid: c.Avoid,
	}, client.API.Best)
	if err != nil {
		return err
	}
	answer.Spots = orEmpty(answer.Spots)
	if answer.Path != nil {
		fillPath(answer.Path)
	}
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "status\t%s\ntick\t%s\n\nAT\tSCORE\tDISTANCE\n", answer.Status, formatStamp(answer.Stamp))
		for _, spot := range answer.Spots {
			fmt.Fprintf(w, "%s\t%.6g\t%s\n", formatPoint(spot.At), spot.Score, formatNumber(spot.Distance))
		}
		if answer.Path != nil {
			fmt.Fprintln(w)
			writePath(w, answer.Path)
		}
	})
}
