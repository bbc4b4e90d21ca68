package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type releaseCmd struct {
	Key     string       `arg:"" help:"The key that the claim is held under."`
	Group   string       `placeholder:"NAME" help:"The claim's group."`
	Cluster clusterFlags `embed:""`
}

func (c *releaseCmd) Run(ctx context.Context, out *output) error {
	answer, err := askOne(ctx, out, &worldFlags{Cluster: c.Cluster}, msg.ReleaseQuery{Key: c.Key, Group: c.Group}, client.API.Release)
	if err != nil {
		return err
	}
	return out.Result(answer, func(w io.Writer) { fmt.Fprintf(w, "tick\t%s\n", formatStamp(answer.Stamp)) })
}
