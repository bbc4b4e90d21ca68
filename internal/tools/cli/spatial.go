package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// probeFlags are those that every question about the ground takes.
type probeFlags struct {
	Route  string     `placeholder:"NAME" help:"Keep to this route's areas, layers and radius, and pass its gates."`
	Fresh  freshFlags `embed:""`
	Target worldFlags `embed:""`
}

type nearestCmd struct {
	At     msg.Point  `required:"" placeholder:"X,Y,Z" help:"The point to look from."`
	Within float64    `placeholder:"D" help:"Fail if there is no ground this near (default: look any distance)."`
	Probe  probeFlags `embed:""`
}

func (c *nearestCmd) Run(ctx context.Context, out *output) error {
	query := msg.NearestQuery{Fresh: c.Probe.Fresh.fresh(), At: c.At, Within: c.Within, Route: c.Probe.Route}
	answer, err := askOne(ctx, out, &c.Probe.Target, query, client.API.Nearest)
	if err != nil {
		return err
	}
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "at\t%s\ndistance\t%s\narea\t%q\ntick\t%s\n", formatPoint(answer.At), formatNumber(answer.Distance), answer.Area, formatStamp(answer.Stamp))
	})
}

type rayCmd struct {
	From  msg.Point  `required:"" placeholder:"X,Y,Z" help:"Where the ray starts."`
	To    msg.Point  `required:"" placeholder:"X,Y,Z" help:"Where it is aimed."`
	Sight bool       `help:"Follow the line through the air between those very points, not the ground."`
	Probe probeFlags `embed:""`
}

func (c *rayCmd) Run(ctx context.Context, out *output) error {
	query := msg.RayQuery{Fresh: c.Probe.Fresh.fresh(), From: c.From, To: c.To, Sight: c.Sight, Route: c.Probe.Route}
	answer, err := askOne(ctx, out, &c.Probe.Target, query, client.API.Ray)
	if err != nil {
		return err
	}
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "clear\t%t\nat\t%s\n", answer.Clear, formatPoint(answer.At))
		if !answer.Clear {
			fmt.Fprintf(w, "normal\t%s\n", formatPoint(answer.Normal))
		}
		fmt.Fprintf(w, "tick\t%s\n", formatStamp(answer.Stamp))
	})
}

type slideCmd struct {
	From  msg.Point  `required:"" placeholder:"X,Y,Z" help:"Where the body stands."`
	To    msg.Point  `required:"" placeholder:"X,Y,Z" help:"Where it would end if nothing were in its way."`
	Probe probeFlags `embed:""`
}

func (c *slideCmd) Run(ctx context.Context, out *output) error {
	query := msg.SlideQuery{Fresh: c.Probe.Fresh.fresh(), From: c.From, To: c.To, Route: c.Probe.Route}
	answer, err := askOne(ctx, out, &c.Probe.Target, query, client.API.Slide)
	if err != nil {
		return err
	}
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "at\t%s\ntick\t%s\n", formatPoint(answer.At), formatStamp(answer.Stamp))
	})
}

type randomCmd struct {
	At     *msg.Point `placeholder:"X,Y,Z" and:"around" help:"Keep to the ground round this point."`
	Radius float64    `placeholder:"R" and:"around" help:"The walking distance from --at."`
	Count  int        `default:"1" placeholder:"N" help:"How many points, up to 1,048,576."`
	Seed   uint64     `placeholder:"S" help:"The same seed gives the same points on the same ground (default 0)."`
	Probe  probeFlags `embed:""`
}

func (c *randomCmd) Run(ctx context.Context, out *output) error {
	if c.Count < 1 {
		return msg.Errorf(msg.CodeInvalid, "--count is %d; give 1 or more", c.Count)
	}
	world, err := c.Probe.Target.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	query := msg.RandomQuery{Fresh: c.Probe.Fresh.fresh(), At: c.At, Radius: c.Radius, Count: c.Count, Seed: c.Seed, Route: c.Probe.Route}
	answer, err := client.RandomPoints(ctx, world, query)
	if err != nil {
		return err
	}
	return out.Result(answer, func(w io.Writer) {
		for _, p := range answer.Points {
			fmt.Fprintf(w, "point\t%s\n", formatPoint(p))
		}
		fmt.Fprintf(w, "tick\t%s\n", formatStamp(answer.Stamp))
	})
}
