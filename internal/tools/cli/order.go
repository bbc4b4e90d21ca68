package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type orderCmd struct {
	IDs     []msg.AgentID `arg:"" name:"id" help:"The agents, which must have been put."`
	To      *msg.Point    `xor:"goal" placeholder:"X,Y,Z" help:"Go to this point."`
	Follow  *msg.AgentID  `xor:"goal" placeholder:"ID" help:"Follow this agent."`
	Patrol  []msg.Point   `xor:"goal" sep:"none" placeholder:"X,Y,Z" help:"Walk to each of these points in turn, for ever. Give it for each point."`
	Stop    bool          `xor:"goal" help:"Come to rest, and still make way for others."`
	Release bool          `xor:"goal" help:"Stop being movers."`

	Within float64 `placeholder:"D" help:"Stop this near the goal."`
	Route  string  `placeholder:"NAME" help:"Go by this route of the world file. The default is the shortest way."`
	Speed  float64 `placeholder:"V" help:"The speed, in the level's unit a second. The default is that of the profile's body."`
	Radius float64 `placeholder:"R" help:"The body's radius. The default is that of the profile's body."`

	Cluster clusterFlags `embed:""`
}

// Validate is called by kong.
func (c *orderCmd) Validate() error {
	switch {
	case c.To == nil && c.Follow == nil && c.Patrol == nil && !c.Stop && !c.Release:
		return errors.New("give --to, --follow, --patrol, --stop or --release")
	case len(c.Patrol) == 1:
		return errors.New("a patrol needs two points or more; give --patrol for each")
	case (c.Stop || c.Release) && c.Within != 0:
		return errors.New("--within goes with --to, --follow or --patrol")
	case c.Release && (c.Route != "" || c.Speed != 0 || c.Radius != 0):
		return errors.New("--release takes no --route, --speed or --radius")
	}
	return nil
}

func (c *orderCmd) Run(ctx context.Context, out *output) error {
	order := msg.Order{Within: c.Within, Route: c.Route, Speed: c.Speed, Radius: c.Radius}
	switch {
	case c.To != nil:
		order.Kind, order.To = msg.OrderGo, *c.To
	case c.Follow != nil:
		order.Kind, order.Target = msg.OrderFollow, *c.Follow
	case c.Patrol != nil:
		order.Kind, order.Points = msg.OrderPatrol, c.Patrol
	case c.Stop:
		order.Kind = msg.OrderStop
	default:
		order.Kind = msg.OrderRelease
	}
	orders := make([]msg.Order, len(c.IDs))
	for i, id := range c.IDs {
		orders[i], orders[i].ID = order, id
	}
	return change(ctx, out, &c.Cluster, orders, (*client.Client).Order, idRows(c.IDs))
}

// idRows locates agents that the command line names.
func idRows(ids []msg.AgentID) rowLocator {
	return func(e *rowReport) string {
		e.ID = &ids[e.Row]
		return fmt.Sprintf("agent %d", *e.ID)
	}
}
