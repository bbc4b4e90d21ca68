package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap/zapcore"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/internal/tools/viewer"
	"github.com/kehai-mesh/kehai/pkg/client"
)

type viewCmd struct {
	AllWorlds bool          `help:"Offer every world that runs on this NATS, and not only those of --world, which may have several with commas between."`
	Viewer    viewerFlags   `embed:""`
	Target    worldFlags    `embed:""`
	Redis     store.Options `embed:""`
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

// viewFiles shows a world in this process. Changes made on the page reach no file.
func (c *viewCmd) viewFiles(ctx context.Context, out *output) error {
	cfg, err := c.Target.Files.loadConfig(out)
	if err != nil {
		return err
	}
	world := viewer.NewLocalWorld(cfg)
	defer world.Close()
	if err := c.Target.Files.populate(ctx, out, world.World); err != nil {
		return err
	}
	noServices := func() []*telemetry.Health { return nil }
	return c.serve(ctx, out, viewer.Options{Worlds: world, Editable: true, Probes: telemetry.Probes(noServices, c.Viewer.Pprof)})
}

func (c *viewCmd) viewCluster(ctx context.Context, out *output) error {
	if c.Redis.URL == "" {
		return errors.New("the viewer reads a cluster's layers from Redis: give --redis URL or set KEHAI_REDIS")
	}
	target := c.Target.Cluster
	named := strings.Split(strings.ReplaceAll(target.World, " ", ""), ",")
	host, err := service.Connect("viewer", target.NATS, c.Redis, out.logger(zapcore.WarnLevel))
	if err != nil {
		return err
	}
	defer host.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	names, err := c.worldNames(ctx, host, named)
	if err != nil {
		return err
	}
	worlds, err := viewer.OpenCluster(ctx, viewer.ClusterOptions{
		Home: viewer.Address{World: named[0], Instance: target.Instance}, Names: names, Host: host,
		Connect: func(ctx context.Context, world string) (*client.Client, error) {
			its := target
			its.World, its.Instance = world, ""
			return its.connect(ctx)
		},
	})
	if err != nil {
		return err
	}
	defer worlds.Close()
	if target.Instance != "" {
		if err := worlds.Check(ctx); err != nil {
			return err
		}
	}
	probes := telemetry.Probes(func() []*telemetry.Health { return []*telemetry.Health{worlds.Health} }, c.Viewer.Pprof)
	return c.serve(ctx, out, viewer.Options{Worlds: worlds, Probes: probes})
}

// worldNames returns what lists the worlds on offer. With --all-worlds it listens for them until ctx ends.
func (c *viewCmd) worldNames(ctx context.Context, host *service.Host, named []string) (func() []string, error) {
	for _, name := range named[1:] {
		if err := natsconn.CheckWorld(name); err != nil {
			return nil, err
		}
	}
	if !c.AllWorlds {
		return func() []string { return named }, nil
	}
	heard, err := host.Serve(ctx, service.Plan{Any: bystander{}}, prometheus.Labels{})
	return func() []string {
		names := slices.Clone(named)
		for _, member := range heard.Members() {
			names = append(names, member.World)
		}
		return names
	}, err
}

// A bystander is in a world and does nothing there.
type bystander struct{}

func (bystander) Serve(ctx context.Context, _ *service.Member) error {
	<-ctx.Done()
	return nil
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
