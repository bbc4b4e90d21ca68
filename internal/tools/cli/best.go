package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type bestCmd struct {
	Formula   string        `required:"" placeholder:"F" help:"The formula that scores each spot."`
	Radius    float64       `required:"" placeholder:"R" help:"How far the asker will walk."`
	Lowest    bool          `help:"Look for the lowest score, not the highest."`
	MinScore  *float64      `placeholder:"S" help:"The least score that a spot may have."`
	Count     int           `default:"1" placeholder:"N" help:"The most spots to list."`
	Apart     float64       `placeholder:"D" help:"The least distance between them."`
	Clearance *float64      `placeholder:"D" help:"The least distance from the mesh's edge and shut gates."`
	Margin    float64       `placeholder:"S" help:"By how much a spot must beat the asker's own place."`
	Random    bool          `help:"Pick by --seed among the spots near the best."`
	Within    float64       `placeholder:"S" help:"With --random, how near the best score a spot must be."`
	Seed      uint64        `placeholder:"N" help:"With --random, which pick to make."`
	Claim     float64       `placeholder:"D" help:"With --hold, how far other holders must keep from the first spot."`
	Hold      string        `placeholder:"KEY" help:"Hold the first spot under this key, or renew it."`
	Group     string        `placeholder:"NAME" help:"With --hold, the claims that keep apart from each other."`
	TTL       time.Duration `name:"ttl" placeholder:"T" help:"With --hold, for how long. The default is 5s."`
	Follow    string        `placeholder:"NAME" help:"With --hold, the named agent or point that the claim moves with."`
	Slack     *float64      `placeholder:"S" help:"With --hold, how much worse than the best the held spot may score. The default is a fifth of the best."`
	Route     string        `placeholder:"NAME" help:"Go only by this route's links, areas and radius."`
	Path      bool          `help:"Also give the way to the first spot."`
	Avoid     string        `placeholder:"F" help:"With --path, a formula to keep away from."`

	Fresh  freshFlags `embed:""`
	Asker  askerFlags `embed:""`
	Target worldFlags `embed:""`
}

// Validate is called by kong.
func (c *bestCmd) Validate() error {
	if c.Count < 1 {
		return fmt.Errorf("--count is %d; give 1 or more", c.Count)
	}
	switch {
	case c.Hold == "" && (c.Claim != 0 || c.Group != "" || c.TTL != 0 || c.Follow != "" || c.Slack != nil):
		return errors.New("--claim, --group, --ttl, --follow and --slack describe a held claim; give --hold KEY too")
	case c.Hold != "" && c.Claim == 0:
		return errors.New("--hold keeps a claim; give --claim, the distance that others must keep")
	case c.TTL != 0 && c.TTL < time.Millisecond:
		return fmt.Errorf("--ttl is %v; give 1ms or more", c.TTL)
	}
	return nil
}

func (c *bestCmd) hold() *msg.Hold {
	if c.Hold == "" {
		return nil
	}
	return &msg.Hold{Key: c.Hold, Group: c.Group, TTLMS: c.TTL.Milliseconds(), Follow: c.Follow, Slack: c.Slack}
}

func (c *bestCmd) Run(ctx context.Context, out *output) error {
	at, err := c.Asker.place()
	if err != nil {
		return err
	}
	answer, err := askOne(ctx, out, &c.Target, msg.BestQuery{
		Fresh: c.Fresh.fresh(), Asker: c.Asker.asker(), Formula: c.Formula, At: at, Radius: c.Radius, Lowest: c.Lowest,
		Count: c.Count, Apart: c.Apart, Clearance: c.Clearance, Margin: c.Margin, MinScore: c.MinScore, Claim: c.Claim, Hold: c.hold(),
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
		fmt.Fprintf(w, "status\t%s\n", answer.Status)
		if answer.Held != "" {
			fmt.Fprintf(w, "held\t%s\n", answer.Held)
		}
		fmt.Fprintf(w, "tick\t%s\n\nAT\tSCORE\tDISTANCE\n", formatStamp(answer.Stamp))
		for _, spot := range answer.Spots {
			fmt.Fprintf(w, "%s\t%.6g\t%s\n", formatPoint(spot.At), spot.Score, formatNumber(spot.Distance))
		}
		if answer.Path != nil {
			fmt.Fprintln(w)
			writePath(w, answer.Path)
		}
	})
}
