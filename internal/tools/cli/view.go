package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.uber.org/zap/zapcore"

	"github.com/kehai-mesh/kehai/internal/cluster/pathfinder"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/tools/viewer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

type viewCmd struct {
	Viewer viewerFlags   `embed:""`
	Target worldFlags    `embed:""`
	Redis  store.Options `embed:""`
}

func (c *viewCmd) Run(ctx context.Context, out *output) error {
	inProcess, err := c.Target.inProcess()
	switch {
	case err != nil:
		return err
	case inProcess:
		return c.viewFiles(ctx, out)
	}
	return c.viewCluster(ctx, out)
}

// viewFiles shows one tick, in which nothing moves.
func (c *viewCmd) viewFiles(ctx context.Context, out *output) error {
	world, err := c.Target.Files.openLocal(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	var latest snapshot.Latest
	latest.Set(world.Snapshot())
	noServices := func() []*telemetry.Health { return nil }
	return c.serve(ctx, out, viewer.Options{Latest: &latest, Probes: telemetry.Probes(noServices, c.Viewer.Pprof)})
}

// viewCluster follows Redis as a pathfinder does, but takes no queries.
func (c *viewCmd) viewCluster(ctx context.Context, out *output) error {
	if c.Redis.URL == "" {
		return errors.New("the viewer reads a cluster's layers from Redis: give --redis URL or set KEHAI_REDIS")
	}
	flags := &c.Target.Cluster
	cluster, err := flags.connect(ctx)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if flags.Instance != "" {
		if _, err := cluster.Status(ctx); err != nil {
			return err
		}
	}
	host, err := service.Connect("viewer", flags.NATS, c.Redis, out.logger(zapcore.WarnLevel))
	if err != nil {
		return err
	}
	defer host.Close()
	member, err := host.Join(flags.World, nil)
	if err != nil {
		return err
	}

	var latest snapshot.Latest
	member.Health.SetReady(func() error {
		if latest.Get() == nil {
			return errors.New("waiting for the world's first tick")
		}
		return nil
	})
	ctx, stop := context.WithCancel(ctx)
	stopped, err := pathfinder.Replicate(ctx, member, flags.Instance, nil, latest.Set)
	defer func() {
		stop()
		<-stopped
	}()
	if err != nil {
		return err
	}
	probes := telemetry.Probes(func() []*telemetry.Health { return []*telemetry.Health{member.Health} }, c.Viewer.Pprof)
	return c.serve(ctx, out, viewer.Options{Latest: &latest, Cluster: cluster, Probes: probes})
}

func (c *viewCmd) serve(ctx context.Context, out *output, o viewer.Options) error {
	server, err := c.Viewer.open(o)
	if err != nil {
		return err
	}
	defer server.close()
	if err := out.Result(server, func(w io.Writer) { fmt.Fprintf(w, "viewer\t%s\n", server.Viewer) }); err != nil {
		return err
	}
	out.Notef("Serving until Ctrl-C.")
	<-ctx.Done()
	return nil
}
