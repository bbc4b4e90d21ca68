// Scale measures a whole cluster of real processes under load, beside two
// baselines from the same run. It needs Linux, Go and redis-server.
//
//	go run ./bench/scale NAVMESH --npcs 20000 --duration 10s
//	go run ./bench/scale NAVMESH --all --out results
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/internal/base/collector"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/tools/release"
)

type flags struct {
	Level   string  `arg:"" type:"existingfile" help:"A level, or a navmesh to import."`
	Spacing float64 `default:"8" help:"The spacing to import a navmesh with."`
	Config  string  `type:"existingfile" help:"The world file. The default is one of bench/worlds."`

	Scenario    []string `default:"crowd" help:"Scenarios, by name or file. Every combination of these three lists is run."`
	NPCs        []int    `name:"npcs" help:"Numbers of agents. The default is the scenario's."`
	Propagators []int    `default:"2" help:"Numbers of propagators."`
	All         bool     `help:"Instead, run all that docs/performance.md reports."`

	Duration     time.Duration `default:"60s" help:"The time measured in each run."`
	Warmup       time.Duration `default:"20s" help:"The time before that."`
	QPS          *float64      `name:"qps" help:"Queries a second. The default is the scenario's."`
	ObstacleRate float64       `help:"Crates to add, move or remove a second."`
	Crates       int           `help:"How many crates stand on the level."`
	Watches      int           `help:"How many watches the agents keep."`
	Verify       bool          `default:"true" negatable:"" help:"Check the world at the end of each run."`
	Baselines    bool          `default:"true" negatable:"" help:"Measure the plain method and the floor."`
	Out          string        `type:"path" placeholder:"DIR" help:"Keep the programs, and each run's logs, JSON and HTML report, here."`
	Profile      bool          `help:"Also keep each service's CPU and heap profile in --out."`
	ServiceArgs  []string      `name:"service-arg" sep:"none" placeholder:"ARG" help:"An argument for every service."`
}

// A plan is one run. With npcs at 0 it has the scenario's number.
type plan struct {
	scenario          string
	npcs, propagators int
}

var everything = []plan{
	{"crowd", 25_000, 2}, {"crowd", 50_000, 2}, {"crowd", 100_000, 2}, {"crowd", 250_000, 2}, {"still", 100_000, 2},
	{"movers", 50_000, 2}, {"movers", 100_000, 2},
	{"cones", 0, 1}, {"cones", 0, 2}, {"cones", 0, 4},
	{"siege", 0, 2}, {"spawn", 0, 2}, {"teleport", 0, 2}, {"queries", 0, 2},
	{"crowd", 1_000_000, 2},
}

func (f *flags) plans() []plan {
	if f.All {
		return everything
	}
	counts := f.NPCs
	if len(counts) == 0 {
		counts = []int{0}
	}
	var plans []plan
	for _, scenario := range f.Scenario {
		for _, npcs := range counts {
			for _, propagators := range f.Propagators {
				plans = append(plans, plan{scenario, npcs, propagators})
			}
		}
	}
	return plans
}

func main() {
	var f flags
	kong.Parse(&f, kong.Name("scale"), kong.Description("Measures a cluster of real processes under load."))
	collector.Pace(100)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, &f)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, f *flags) (err error) {
	b := &bench{flags: f, dir: f.Out}
	if f.Out == "" {
		if f.Profile {
			return errors.New("--profile needs --out, to keep the profiles in")
		}
		if b.dir, err = os.MkdirTemp("", "kehai-scale"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	var all []*outcome
	var failures []error
	for _, p := range f.plans() {
		o, err := b.run(ctx, p)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.scenario, err))
			continue
		}
		if err := o.print(os.Stdout); err != nil {
			return err
		}
		for _, failure := range o.Failures {
			failures = append(failures, fmt.Errorf("%s: %s", o.name, failure))
		}
		all = append(all, o)
	}
	return errors.Join(append(failures, printSummary(os.Stdout, all))...)
}

// prepare builds the programs and the level.
func (b *bench) prepare(ctx context.Context) (err error) {
	if b.root, err = release.Root(ctx); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "building")
	if err := testcluster.Build(ctx, filepath.Join(b.dir, "bin")); err != nil {
		return err
	}
	if filepath.Ext(b.Level) == ".kehai" {
		return nil
	}
	level, err := importer.Import(b.Level, importer.Options{Spacing: b.Spacing})
	if err != nil {
		return err
	}
	b.Level = filepath.Join(b.dir, "level.kehai")
	return level.Save(b.Level)
}
