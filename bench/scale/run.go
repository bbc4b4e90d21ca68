package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
)

// generator is this process's name among the watched ones.
const generator = "generator"

// A bench runs plans, each on a cluster of its own.
type bench struct {
	*flags
	root string // the checkout
	dir  string // for all that it writes
}

// An outcome is what one plan gave.
type outcome struct {
	name string
	*loadtest.Result
	Propagators int       `json:"propagators"`
	Baselines   baselines `json:"baselines"`
	Leader      *cpuSplit `json:"leader_cpu,omitempty"` // with --profile
}

func (b *bench) run(ctx context.Context, p plan) (*outcome, error) {
	scenario, err := loadtest.LoadScenario(p.scenario)
	if err != nil {
		return nil, err
	}
	worldFile := cmp.Or(b.Config, b.defaultWorld(scenario))
	world, err := config.Load(worldFile, b.Level)
	if err != nil {
		return nil, err
	}
	o := loadtest.Options{
		World: world, Scenario: scenario, NPCs: cmp.Or(p.npcs, int(scenario.NPCs)), QPS: scenario.QPS,
		Warmup: b.Warmup, Duration: b.Duration, Seed: 1, FirstID: 1, Verify: b.Verify, StillWait: time.Minute,
		ObstacleRate: b.ObstacleRate, Crates: b.Crates, Watches: b.Watches,
		Instances: int(scenario.Instances), Lifetime: scenario.Lifetime,
	}
	if b.QPS != nil && len(scenario.Queries) > 0 {
		o.QPS = *b.QPS
	}
	out := &outcome{name: fmt.Sprintf("%s-%d-p%d", filepath.Base(p.scenario), o.NPCs, p.propagators), Propagators: p.propagators}
	dir := filepath.Join(b.dir, out.name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	o.Phase = func(s loadtest.Phase) { fmt.Fprintf(os.Stderr, "%s: %s\n", out.name, s) }
	out.Result, err = b.load(ctx, o, testcluster.Options{
		Bin: filepath.Join(b.dir, "bin"), Dir: dir, World: world.Name, Config: worldFile, Level: b.Level,
		Propagators: p.propagators, Pathfinders: 1, ServiceArgs: append(b.ServiceArgs, "--pprof"),
	})
	if err != nil {
		return nil, err
	}
	if b.Profile {
		if out.Leader, err = splitCPU(ctx, filepath.Join(dir, "coordinator.cpu.pprof")); err != nil {
			return nil, err
		}
	}
	if b.Baselines {
		population, err := loadtest.NewPopulation(world, scenario, o.NPCs, o.Seed, o.FirstID)
		if err != nil {
			return nil, err
		}
		if out.Baselines, err = measureBaselines(world, population.AppendAgents(nil)); err != nil {
			return nil, err
		}
	}
	debug.FreeOSMemory() // so that the next run's generator starts clean
	return out, out.save(dir)
}

func (b *bench) defaultWorld(s *loadtest.Scenario) string {
	name := "crowd.yaml"
	if slices.ContainsFunc(s.Groups, func(g loadtest.Group) bool { return slices.Contains(g.Emits, "cone") }) {
		name = "guards.yaml"
	}
	return filepath.Join(b.root, "bench", "worlds", name)
}

// load starts a cluster, loads it and ends it.
func (b *bench) load(ctx context.Context, o loadtest.Options, layout testcluster.Options) (*loadtest.Result, error) {
	cluster, err := testcluster.Start(ctx, layout)
	if err != nil {
		return nil, err
	}
	defer cluster.Kill()
	for _, p := range cluster.Processes() {
		o.Watch = append(o.Watch, loadtest.Process{Name: p.Name, PID: p.PID()})
	}
	o.Watch = append(o.Watch, loadtest.Process{Name: generator, PID: os.Getpid()})
	o.Connect = func(ctx context.Context) (loadtest.Cluster, error) {
		return client.Connect(ctx, client.Options{URL: cluster.NATSURL(), World: o.World.Name})
	}
	var profiles errgroup.Group
	announce := o.Phase
	o.Phase = func(s loadtest.Phase) {
		announce(s)
		if s == loadtest.Measuring && b.Profile {
			for _, p := range slices.Concat([]*testcluster.Process{cluster.Coordinator}, cluster.Propagators, cluster.Pathfinders) {
				profiles.Go(func() error { return b.profile(ctx, p, layout.Dir) })
			}
			profiles.Go(func() error { return b.profileSelf(ctx, layout.Dir) })
		}
	}
	result, err := loadtest.Run(ctx, o)
	err = errors.Join(err, profiles.Wait())
	for _, p := range cluster.Processes() {
		err = errors.Join(err, p.Check())
	}
	return result, err
}

func (o *outcome) save(dir string) error {
	var page bytes.Buffer
	text, err := json.MarshalIndent(o, "", "  ")
	if err := errors.Join(err, o.WriteHTML(&page)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "result.json"), text, 0o644),
		os.WriteFile(filepath.Join(dir, "report.html"), page.Bytes(), 0o644))
}
