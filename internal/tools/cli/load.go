package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const defaultCrates = 200

type loadCmd struct {
	Config       string         `required:"" placeholder:"FILE" help:"The world file."`
	Level        string         `placeholder:"FILE" help:"The level, in place of the one that the world file names."`
	Scenario     string         `default:"crowd" placeholder:"NAME|FILE" help:"crowd (the default), movers, instances, siege, spawn, teleport, cones, queries or still, or a scenario file."`
	NPCs         *int           `name:"npcs" placeholder:"N" help:"How many agents. The default is the scenario's."`
	QPS          *float64       `name:"qps" placeholder:"N" help:"Queries a second. The default is the scenario's: 1000 for most."`
	ObstacleRate float64        `placeholder:"N" help:"Add, move or remove this many crates a second."`
	Crates       *int           `placeholder:"N" help:"How many crates stand on the level. The default is 200 with --obstacle-rate, and otherwise none."`
	Watches      int            `placeholder:"N" help:"Keep this many watches: nine in ten of enemies in sight within 10 m, and the rest of a formula."`
	Instances    *int           `placeholder:"N" help:"Play the scenario in this many instances, with --npcs in each. The default is the scenario's."`
	Lifetime     *time.Duration `placeholder:"T" help:"Replace each of those after this long; 0 for never. The default is the scenario's."`
	Instance     string         `placeholder:"ID" help:"Load this instance of a running world, in place of the world itself."`
	Duration     time.Duration  `default:"30s" help:"The time measured."`
	Warmup       time.Duration  `default:"10s" help:"The time before that, which starts once every agent is placed."`
	Seed         *uint64        `placeholder:"N" help:"Repeat a run's places and queries. The default is random, so that generators differ."`
	FirstID      *uint64        `name:"first-id" placeholder:"ID" help:"The lowest agent id. The default is a random multiple of 2^32."`

	Verify     bool          `group:"Judging" help:"At the end, check that the world holds the last positions sent and that its layers equal a sum from scratch."`
	VerifyWait time.Duration `group:"Judging" default:"1m" help:"How long --verify waits for other generators' agents to stand still."`
	Max        []string      `group:"Judging" placeholder:"FIGURE=N" help:"Fail if a figure is higher, as in late_percent=1,visible_ms.p99=300."`
	Min        []string      `group:"Judging" placeholder:"FIGURE=N" help:"Fail if a figure is lower, as in tick_rate=9.9."`
	Search     bool          `group:"Judging" help:"Find the most agents that hold the tick rate, starting from --npcs."`
	SearchUpTo int           `group:"Judging" default:"2000000" help:"The most agents that --search tries."`
	WatchPID   []string      `group:"Judging" name:"watch-pid" placeholder:"NAME=PID" help:"Also measure this process on this machine, such as the NATS or Redis server."`
	HTML       string        `group:"Judging" name:"html" placeholder:"FILE" help:"Write a report with plots."`

	NATS bus.Options `embed:""`
}

func (c *loadCmd) Help() string {
	return "Without --nats, it starts every role in this process. However it ends, it takes its agents and crates away."
}

func (c *loadCmd) Run(ctx context.Context, out *output) error {
	o, err := c.options()
	if err != nil {
		return err
	}
	nats := c.NATS
	if nats.URL == "" {
		cluster, err := standalone.Start(ctx, standalone.Options{World: o.World})
		if err != nil {
			return err
		}
		defer cluster.Close()
		nats = cluster.NATS()
		out.Notef("no --nats: every role runs in this process, on embedded servers")
	}
	o.Connect = func(ctx context.Context) (loadtest.Cluster, error) {
		return connect(ctx, nats, client.Options{World: o.World.Name, Instance: c.Instance})
	}
	run := func(ctx context.Context, npcs int) (*loadtest.Result, error) {
		o := o
		o.NPCs = npcs
		defer showLoadProgress(out, &o)()
		return loadtest.Run(ctx, o)
	}
	var result *loadtest.Result
	if c.Search {
		result, err = loadtest.Search(ctx, o.NPCs, c.SearchUpTo, run)
	} else {
		result, err = run(ctx, o.NPCs)
	}
	if ctx.Err() != nil {
		return msg.Errorf(msg.CodeUnavailable, "interrupted before the run ended, so there are no figures")
	}
	if err != nil {
		return err
	}
	return c.report(out, result)
}

// options reads and checks all that it can before anything is started.
func (c *loadCmd) options() (o loadtest.Options, err error) {
	if o.Scenario, err = loadtest.LoadScenario(c.Scenario); err != nil {
		return o, err
	}
	o.Warmup, o.Duration, o.Verify, o.StillWait = c.Warmup, c.Duration, c.Verify, c.VerifyWait
	o.NPCs, o.Watches = given(c.NPCs, int(o.Scenario.NPCs)), c.Watches
	o.Instances, o.Lifetime = given(c.Instances, int(o.Scenario.Instances)), given(c.Lifetime, o.Scenario.Lifetime)
	switch {
	case c.Instance != "" && (o.Instances > 0 || c.NATS.URL == ""):
		return o, errors.New("--instance loads one instance that is running already; give --nats, and a scenario that makes none of its own")
	case c.Lifetime != nil && o.Instances == 0:
		return o, errors.New("--lifetime is that of each instance; give --instances too")
	}
	o.QPS = given(c.QPS, o.Scenario.QPS)
	if o.ObstacleRate = c.ObstacleRate; o.ObstacleRate > 0 {
		o.Crates = defaultCrates
	}
	o.Crates = given(c.Crates, o.Crates)
	o.Seed = given(c.Seed, rand.Uint64N(1e9))
	// Below 2^53, so that the ids are exact in any language.
	o.FirstID = msg.AgentID(given(c.FirstID, (1+rand.Uint64N(1<<21-2))<<32))
	for i, text := range append(c.Max, c.Min...) {
		threshold, err := loadtest.ParseThreshold(text, i >= len(c.Max))
		if err != nil {
			return o, fmt.Errorf("--max or --min: %w", err)
		}
		o.Thresholds = append(o.Thresholds, threshold)
	}
	for _, text := range c.WatchPID {
		process, err := loadtest.ParseProcess(text)
		if err != nil {
			return o, fmt.Errorf("--watch-pid: %w", err)
		}
		o.Watch = append(o.Watch, process)
	}
	if runtime.GOOS == "linux" {
		o.Watch = append(o.Watch, loadtest.Process{Name: "kehai load", PID: os.Getpid()})
	}
	if c.SearchUpTo < 1 || c.SearchUpTo > loadtest.MaxNPCs {
		return o, fmt.Errorf("--search-up-to is %d; give 1 to %d", c.SearchUpTo, loadtest.MaxNPCs)
	}
	if err := errors.Join(o.Check(), c.checkHTML()); err != nil {
		return o, err
	}
	o.World, err = config.Load(c.Config, c.Level)
	return o, err
}

// given returns a flag's value, or otherwise if it was left out.
func given[T any](flag *T, otherwise T) T {
	if flag != nil {
		return *flag
	}
	return otherwise
}

// checkHTML finds out before a long run whether its report could be written.
// It leaves the folder as it was.
func (c *loadCmd) checkHTML() error {
	if c.HTML == "" {
		return nil
	}
	_, statErr := os.Lstat(c.HTML)
	file, err := os.OpenFile(c.HTML, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	if err := file.Close(); err != nil || statErr == nil {
		return err
	}
	return os.Remove(c.HTML)
}

func (c *loadCmd) report(out *output, result *loadtest.Result) error {
	if err := out.Result(result, func(w io.Writer) { _ = result.WriteText(w) /* out.Result reports a failed write */ }); err != nil {
		return err
	}
	if c.HTML != "" {
		file, err := os.Create(c.HTML)
		if err != nil {
			return err
		}
		if err := errors.Join(result.WriteHTML(file), file.Close()); err != nil {
			return err
		}
	}
	for _, failure := range result.Failures {
		out.Notef("kehai: %s", failure)
	}
	if len(result.Failures) > 0 {
		return errReported
	}
	return nil
}
