//go:build linux || darwin

// Command ramp measures how soon a ramp that is placed in a running world can be walked on, and whether
// any tick is late meanwhile. It runs the services as processes, so it needs redis-server, and is no
// part of the product.
//
//	kehai bake aurora.obj.gz -o aurora.kehai --links
//	go run ./bench/ramp -level aurora.kehai [-ramps 30] [-agents 10000] [-engine]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	levelFile = flag.String("level", "", "a baked level, in metres with y up")
	worldFile = flag.String("config", "bench/worlds/crowd.yaml", "the world file")
	ramps     = flag.Int("ramps", 30, "how many ramps to place, one after another")
	agents    = flag.Int("agents", 10_000, "how many agents stand on the level")
	inProcess = flag.Bool("engine", false, "run the world in this process, and report CPU time too")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("ramp: ")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *levelFile == "" || *ramps < 1 {
		return errors.New("give -level, and at least one ramp")
	}
	cfg, err := config.Load(*worldFile, *levelFile)
	if err != nil {
		return err
	}
	if *inProcess {
		text, err := os.ReadFile(*worldFile)
		if err != nil {
			return err
		}
		world, err := engine.New(text, cfg.Level, engine.Options{})
		if err != nil {
			return err
		}
		defer world.Close()
		return measure(ctx, world, cfg, func() {})
	}

	dir, err := os.MkdirTemp("", "kehai-ramp-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	o := testcluster.Options{Bin: dir, Dir: dir, World: cfg.Name, Propagators: 1, Pathfinders: 1}
	o.Config, _ = filepath.Abs(*worldFile)
	o.Level, _ = filepath.Abs(*levelFile)
	if err := testcluster.Build(ctx, dir); err != nil {
		return err
	}
	fleet, err := testcluster.Start(ctx, o)
	if err != nil {
		return err
	}
	defer fleet.Kill()
	world, err := client.Connect(ctx, client.Options{URL: fleet.NATSURL(), World: cfg.Name, Timeout: time.Minute})
	if err != nil {
		return err
	}
	defer world.Close()
	var measuring atomic.Bool
	var ticks, late, longest atomic.Int64
	stop, err := world.WatchTicks(func(r msg.TickReport) {
		if !measuring.Load() {
			return
		}
		if ticks.Add(1); r.Late {
			late.Add(1)
		}
		longest.Store(max(longest.Load(), int64(r.TotalMS)))
	})
	if err != nil {
		return err
	}
	defer stop()
	if err := measure(ctx, world, cfg, func() { measuring.Store(true) }); err != nil {
		return err
	}
	fmt.Printf("%d of %d ticks were late; the longest took %d ms of %.0f\n", late.Load(), ticks.Load(), longest.Load(), 1000/cfg.TickRate)
	return nil
}

// measure times each ramp from the call that places it to the answer of a path that reaches its top.
func measure(ctx context.Context, world client.API, cfg *config.Config, begin func()) error {
	level, rng := cfg.Level, rand.New(rand.NewPCG(1, 1))
	crowd := make([]msg.Agent, *agents)
	for i := range crowd {
		crowd[i] = msg.Agent{
			ID: msg.AgentID(i + 1), At: graph.UpY.Out(testlevel.RandomSpot(level, rng).Pos),
			Faction: cfg.Factions[i%len(cfg.Factions)].Name, Profile: cfg.Profiles[0].Name,
		}
	}
	if err := msg.FirstError(world.Put(ctx, crowd)); err != nil {
		return err
	}
	// The first path of all sets the router up.
	start := msg.Point(graph.UpY.Out(level.NodePos(0)))
	if _, err := world.Path(ctx, []msg.PathQuery{{From: &start, To: start}}); err != nil {
		return err
	}
	begin()
	var walls, cpus []float64
	for i := range *ramps {
		foot, found := findRoom(level, rng)
		if !found {
			return errors.New("the level has no flat, open ground 20 m long")
		}
		time.Sleep(time.Duration(rng.Float64() / cfg.TickRate * float64(time.Second))) // so that ramps come at any time in a tick
		began, used := time.Now(), cpu.Micros()
		ack, err := world.SetPatches(ctx, []msg.PatchChange{{
			Name: fmt.Sprint("ramp", i), At: graph.UpY.Out(foot),
			Vertices:  []float64{2, 0, -2, 2, 0, 2, 12, 3, -2, 12, 3, 2, 16, 3, -2, 16, 3, 2},
			Triangles: []uint32{0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4},
		}})
		if err := msg.FirstError(ack, err); err != nil {
			return err
		}
		from, top := msg.Point(graph.UpY.Out(foot)), foot.Add(graph.Vec{X: 14, Y: 3})
		paths, err := world.Path(ctx, []msg.PathQuery{{Fresh: msg.Fresh{MinTick: ack.Tick}, From: &from, To: graph.UpY.Out(top)}})
		if err != nil {
			return err
		}
		walls, cpus = append(walls, time.Since(began).Seconds()*1000), append(cpus, (cpu.Micros()-used)/1000)
		if p := paths[0]; p.Status != msg.PathComplete || graph.UpY.In(p.Points[len(p.Points)-1]).Dist(top) > 0.3 {
			return fmt.Errorf("the ramp at %v is not walkable: %+v", foot, p)
		}
	}
	fmt.Printf("%d ramps, %d agents, %d nodes, %d links\n", *ramps, *agents, level.NumNodes(), len(level.Links()))
	if report("until walkable", walls); *inProcess {
		report("CPU", cpus)
	}
	return nil
}

func report(what string, ms []float64) {
	first := ms[0]
	slices.Sort(ms)
	fmt.Printf("%s: median %.0f ms, 90%% %.0f ms, most %.0f ms; the first %.0f ms\n", what, ms[len(ms)/2], ms[(len(ms)-1)*9/10], ms[len(ms)-1], first)
}

// findRoom returns a place from which the ground is flat and open along x.
func findRoom(l *graph.Level, rng *rand.Rand) (graph.Vec, bool) {
	for range 100_000 {
		foot := testlevel.RandomSpot(l, rng)
		at, open := foot, true
		for _, corner := range []graph.Vec{{Z: 3}, {X: 18, Z: 3}, {X: 18, Z: -3}, {Z: -3}, {}, {X: 18}} {
			if open {
				at, open = l.Ray(at, foot.Pos.Add(corner), 0)
				open = open && at.Pos.Dist(foot.Pos.Add(corner)) < 0.2
			}
		}
		if open {
			return foot.Pos, true
		}
	}
	return graph.Vec{}, false
}
