package cli

import (
	"context"
	"fmt"
	"io"

	"go.uber.org/zap/zapcore"

	"github.com/kehai-mesh/kehai/internal/bus"
	"github.com/kehai-mesh/kehai/internal/config"
	"github.com/kehai-mesh/kehai/internal/coordinator"
	"github.com/kehai-mesh/kehai/internal/serve"
	"github.com/kehai-mesh/kehai/internal/service"
	"github.com/kehai-mesh/kehai/internal/store"
)

type serveCmd struct {
	Config      string        `required:"" env:"KEHAI_CONFIG" placeholder:"FILE" help:"The world file. It is read again when it changes, and on SIGHUP."`
	Level       string        `env:"KEHAI_LEVEL" placeholder:"FILE" help:"The level, in place of the one that the world file names."`
	LogLevel    zapcore.Level `env:"KEHAI_LOG_LEVEL" default:"warn" help:"debug, info, warn or error."`
	NATSListen  string        `name:"nats-listen" env:"KEHAI_NATS_LISTEN" placeholder:"ADDR" group:"NATS" help:"With no --nats, where the embedded server listens; by default on a free loopback port."`
	RedisListen string        `name:"redis-listen" env:"KEHAI_REDIS_LISTEN" placeholder:"ADDR" group:"Redis" help:"With no --redis, the same for the embedded Redis."`

	Site               siteFlags `embed:""`
	coordinator.Tuning `embed:""`
	NATS               bus.Options   `embed:""`
	Redis              store.Options `embed:""`
}

// addresses says where a cluster in this process can be reached.
type addresses struct {
	World string `json:"world"`
	NATS  string `json:"nats"`
	Redis string `json:"redis"`
	*site
}

// checkNotRunning refuses to run a world on a private Redis when that world
// has a leader on the same NATS. With no lease in common both would lead, and
// queries would be answered by either.
func (c *serveCmd) checkNotRunning(ctx context.Context, name string) error {
	if c.NATS.URL == "" || c.Redis.URL != "" || c.RedisListen != "" {
		return nil
	}
	flags := clusterFlags{World: name, NATS: c.NATS}
	// Starting the roles waits for NATS, and reports whatever is wrong with it.
	if world, err := flags.connect(ctx); err == nil {
		defer world.Close()
		if status, ok := glance(ctx, world); ok && len(leaders(status)) > 0 {
			return fmt.Errorf("world %q is already running at %s; give its --redis to join it, or another name in the world file", name, c.NATS.String())
		}
	}
	return nil
}

func (c *serveCmd) Run(ctx context.Context, out *output) error {
	if err := c.Check(); err != nil {
		return err
	}
	world, err := config.Load(c.Config, c.Level)
	if err != nil {
		return err
	}
	if err := c.checkNotRunning(ctx, world.Name); err != nil {
		return err
	}
	cluster, err := serve.Start(ctx, serve.Options{
		World: world, ConfigFile: c.Config, LevelFile: c.Level, Tuning: c.Tuning,
		NATS: c.NATS, Redis: c.Redis, NATSListen: c.NATSListen, RedisListen: c.RedisListen,
		Log: service.NewLogger(out.Stderr, c.LogLevel),
	})
	if err != nil {
		return err
	}
	defer cluster.Close()
	site, err := c.Site.openFor(ctx, cluster, nil)
	if err != nil {
		return err
	}
	defer site.close()
	at := addresses{World: world.Name, NATS: cluster.NATS().String(), Redis: bus.Redact(cluster.RedisURL()), site: site}
	err = out.Result(at, func(w io.Writer) {
		fmt.Fprintf(w, "world\t%s\nnats\t%s\nredis\t%s\nviewer\t%s\n", at.World, at.NATS, at.Redis, at.Viewer)
	})
	if err != nil {
		return err
	}
	out.Notef("Serving until Ctrl-C.")
	<-ctx.Done()
	return nil
}
