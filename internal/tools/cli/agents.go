package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type agentsCmd struct {
	Radius  float64    `required:"" placeholder:"R" help:"How far to look."`
	Who     string     `placeholder:"WHO" help:"Whom to list: all (the default), allies, enemies or a faction."`
	Walk    bool       `help:"Measure distance on foot, not in a straight line."`
	Visible bool       `help:"Keep to those in sight."`
	Cone    float64    `placeholder:"DEGREES" help:"Keep to this full angle about the agent's facing, or --facing me=DEGREES."`
	Count   int        `placeholder:"N" help:"The most to list (default 10,000, which is the limit)."`
	Route   string     `placeholder:"NAME" help:"With --walk, go only by this route's links, areas and gates."`
	Fresh   freshFlags `embed:""`
	Asker   askerFlags `embed:""`
	Target  worldFlags `embed:""`
}

func (c *agentsCmd) Run(ctx context.Context, out *output) error {
	at, err := c.Asker.place()
	if err != nil {
		return err
	}
	answer, err := askOne(ctx, out, &c.Target, msg.NearbyQuery{
		Fresh: c.Fresh.fresh(), Asker: c.Asker.asker(), At: at, Radius: c.Radius,
		Who: c.Who, Walk: c.Walk, Visible: c.Visible, Cone: c.Cone, Count: c.Count, Route: c.Route,
	}, client.API.Nearby)
	if err != nil {
		return err
	}
	if answer.Agents = orEmpty(answer.Agents); answer.More && c.Count == 0 {
		out.warn(fmt.Sprintf("there are more than %d agents, and only the nearest are listed", msg.MaxNearby))
	}
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "agents\t%d\ntick\t%s\n", len(answer.Agents), formatStamp(answer.Stamp))
		if len(answer.Agents) > 0 {
			fmt.Fprintln(w, "\nID\tAT\tDISTANCE")
		}
		for _, agent := range answer.Agents {
			fmt.Fprintf(w, "%d\t%s\t%s\n", agent.ID, formatPoint(agent.At), formatNumber(agent.Distance))
		}
	})
}
