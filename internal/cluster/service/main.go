// Package service is what the coordinator and the two kinds of worker share. A process connects once,
// as a Host, and is a Member of each world that it serves.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/input/flags"
)

// Where the services look for the servers unless told otherwise.
const (
	defaultNATS  = "nats://127.0.0.1:4222"
	defaultRedis = "redis://127.0.0.1:6379"
)

// Flags are the flags of every service.
type Flags struct {
	NATS       bus.Options      `embed:""`
	Redis      store.Options    `embed:""`
	HTTP       string           `name:"http" env:"KEHAI_HTTP" placeholder:"ADDR" help:"Serve /livez, /readyz and /metrics here. With no host, as in :8080, on loopback."`
	Pprof      bool             `env:"KEHAI_PPROF" help:"Also serve /debug/pprof/ there."`
	LogLevel   zapcore.Level    `env:"KEHAI_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	DrainDelay time.Duration    `env:"KEHAI_DRAIN_DELAY" default:"0s" help:"How long to go on serving after SIGTERM, with /readyz false."`
	Version    kong.VersionFlag `help:"Print the version."`
}

// Common returns f, so that a Command can embed Flags.
func (f *Flags) Common() *Flags { return f }

// A Command is one service, with its flags.
type Command interface {
	Common() *Flags
	// Prepare checks the flags, reads files, and says what worlds to serve.
	Prepare() (Plan, error)
}

// Main runs a service as the process, until SIGTERM or SIGINT.
func Main(name, description string, command Command) {
	parsed := kong.Parse(command, append(flags.Strict(), kong.Name(name), kong.Description(description), kong.Vars{"version": name + " " + version.String()})...)
	common, given := command.Common(), flags.GivenIn(parsed)
	parsed.FatalIfErrorf(cmp.Or(given.RefuseIf(common.HTTP == "", "without --http", "pprof"), common.Redis.CheckFlags(given)))
	log := telemetry.NewLogger(os.Stderr, common.LogLevel)
	if err := run(name, command, log); err != nil {
		log.Error("cannot run", zap.Error(err))
		os.Exit(1)
	}
}

func run(name string, command Command, log *zap.Logger) error {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	common := command.Common()
	common.NATS.URL, common.Redis.URL = cmp.Or(common.NATS.URL, defaultNATS), cmp.Or(common.Redis.URL, defaultRedis)
	plan, err := command.Prepare()
	if err != nil {
		return err
	}
	host, err := Connect(name, common.NATS, common.Redis, log)
	if err != nil {
		return err
	}
	defer host.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	worlds, err := host.Serve(ctx, plan, nil)
	if err != nil {
		return err
	}
	if common.HTTP != "" {
		server, err := telemetry.Listen(common.HTTP, telemetry.Probes(worlds.Healths, common.Pprof))
		if err != nil {
			cancel()
			return errors.Join(fmt.Errorf("--http: %w", err), worlds.Wait())
		}
		defer server.Close()
		host.log.Info("serving probes and metrics", zap.String("http", server.Addr))
	}
	context.AfterFunc(signalled, func() {
		stop() // a second signal ends the process at once
		for _, health := range worlds.Healths() {
			health.Drain()
		}
		time.AfterFunc(common.DrainDelay, cancel)
	})
	return worlds.Wait()
}
