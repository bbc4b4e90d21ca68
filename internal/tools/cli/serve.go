package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"go.uber.org/zap/zapcore"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/internal/tools/viewer"
)

type serveCmd struct {
	Config      []string      `required:"" sep:"none" env:"KEHAI_CONFIG" placeholder:"FILE" help:"A world file; repeat it for several worlds. It is read again when it or its level changes, and on SIGHUP."`
	Level       []string      `sep:"none" env:"KEHAI_LEVEL" placeholder:"FILE" help:"The level, in place of the one that the world file names. Give one for each --config, in the same order."`
	StateDir    string        `env:"KEHAI_STATE_DIR" placeholder:"DIR" help:"Where ownerless agents and gates are kept between runs. With no --redis the default is beside the world file: harbor.state for harbor.yaml."`
	Fresh       bool          `help:"Start without the agents and gate changes that were kept."`
	LogLevel    zapcore.Level `env:"KEHAI_LOG_LEVEL" default:"warn" help:"debug, info, warn or error."`
	NATSListen  string        `name:"nats-listen" env:"KEHAI_NATS_LISTEN" placeholder:"ADDR" group:"NATS" help:"With no --nats, where the embedded server listens; by default on a free loopback port."`
	RedisListen string        `name:"redis-listen" env:"KEHAI_REDIS_LISTEN" placeholder:"ADDR" group:"Redis" help:"With no --redis, the same for the embedded Redis."`

	Viewer             viewerFlags `embed:""`
	coordinator.Tuning `embed:""`
	NATS               bus.Options   `embed:""`
	Redis              store.Options `embed:""`
}

// addresses says where a cluster in this process can be reached.
type addresses struct {
	World  string   `json:"world"`
	NATS   string   `json:"nats"`
	Redis  string   `json:"redis"`
	State  string   `json:"state,omitempty"` // the state file
	Others []string `json:"other_worlds,omitempty"`
	*viewerServer
}

// openState opens the state file, which an embedded Redis has by default. It returns nil for none.
func (c *serveCmd) openState(world *coordinator.Role) (*statefile.File, error) {
	dir := c.StateDir
	switch {
	case c.Redis.URL != "" && c.Fresh:
		return nil, errors.New("--fresh cannot empty the Redis of --redis; stop the world's coordinators and delete its keys there")
	case c.Redis.URL != "" && dir == "":
		return nil, nil
	case dir == "":
		dir = strings.TrimSuffix(world.Config, filepath.Ext(world.Config)) + ".state"
	}
	return statefile.Open(dir, world.World.Name, c.Fresh)
}

func (c *serveCmd) Run(ctx context.Context, out *output) error {
	if err := c.Check(); err != nil {
		return err
	}
	worlds, err := coordinator.ReadWorlds(c.Config, c.Level)
	if err != nil {
		return err
	}
	for _, w := range worlds {
		if w.State, err = c.openState(w); err != nil {
			return err
		}
		if w.State != nil {
			defer w.State.Close()
		}
	}
	world, state := worlds[0].World, worlds[0].State
	cluster, err := standalone.Start(ctx, standalone.Options{
		World: world, ConfigFile: c.Config[0], LevelFile: worlds[0].Level, Tuning: c.Tuning, State: state, Others: worlds[1:],
		NATS: c.NATS, Redis: c.Redis, NATSListen: c.NATSListen, RedisListen: c.RedisListen,
		Log: out.logger(c.LogLevel),
	})
	if err != nil {
		return err
	}
	defer cluster.Close()
	// Whoever can open such a viewer can change the world through the embedded NATS already.
	server, err := c.Viewer.openFor(ctx, cluster, viewer.Options{Editable: c.NATS.URL == "" && c.Viewer.isLocal()})
	if err != nil {
		return err
	}
	defer server.close()
	at := addresses{World: world.Name, NATS: cluster.NATS().String(), Redis: natsconn.Redact(cluster.RedisURL()), viewerServer: server}
	if state != nil {
		at.State = state.Path
	}
	for _, w := range worlds[1:] {
		at.Others = append(at.Others, w.World.Name)
	}
	err = out.Result(at, func(w io.Writer) {
		fmt.Fprintf(w, "world\t%s\nnats\t%s\nredis\t%s\nviewer\t%s\n", strings.Join(append([]string{at.World}, at.Others...), ", "), at.NATS, at.Redis, at.Viewer)
		if at.State != "" {
			fmt.Fprintf(w, "state\t%s; --fresh starts without it\n", at.State)
		}
	})
	if err != nil {
		return err
	}
	out.Notef("Serving until Ctrl-C.")
	select {
	case <-ctx.Done():
		return nil
	case err := <-cluster.Failed:
		return err
	}
}
