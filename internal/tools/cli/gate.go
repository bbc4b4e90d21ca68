package cli

import (
	"context"
	"errors"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type gateCmd struct {
	Names   []string     `arg:"" name:"name" help:"The gates to change."`
	Shut    bool         `xor:"action" help:"Shut them."`
	Open    bool         `xor:"action" help:"Open them."`
	Remove  bool         `xor:"action" help:"Remove gates that were added at run time."`
	Solid   solidFlags   `embed:""`
	Cluster clusterFlags `embed:""`
}

// Validate is called by kong.
func (c *gateCmd) Validate() error {
	switch {
	case !c.Shut && !c.Open && !c.Remove:
		return errors.New("give --shut, --open or --remove")
	case c.Solid.Min != nil && (c.Remove || len(c.Names) > 1):
		return errors.New("--min and --max go with one gate, and with --shut or --open")
	}
	return nil
}

func (c *gateCmd) Run(ctx context.Context, out *output) error {
	changes, s := make([]msg.GateChange, len(c.Names)), &c.Solid
	for i, name := range c.Names {
		changes[i] = msg.GateChange{
			Name: name, Shut: c.Shut, Remove: c.Remove,
			Min: s.Min, Max: s.Max, Yaw: s.Yaw, Round: s.Round, Blocks: s.Blocks, Lease: s.TTL.lease(),
		}
	}
	return change(ctx, out, &c.Cluster, changes, (*client.Client).SetGates, namedRows("gate", c.Names))
}
