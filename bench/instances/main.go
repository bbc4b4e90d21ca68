// Instances measures what instances cost on a cluster of real processes. It needs Linux, Go and redis-server.
// The load of many busy ones is a scenario of bench/scale.
//
//	go run ./bench/instances LEVEL make still spread churn
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/tools/release"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type flags struct {
	Level  string   `arg:"" type:"existingfile" help:"A level."`
	Trials []string `arg:"" enum:"make,still,spread,neighbour,churn" help:"make, still, spread, neighbour or churn. Each has a cluster of its own."`
	Config string   `type:"existingfile" help:"The world file. The default is bench/worlds/crowd.yaml."`
	Route  string   `help:"The route of the paths."`
	Churn  int      `default:"100000" help:"How many instances come and go in churn."`
}

// A trial is one cluster, and a client of its world.
type trial struct {
	*flags
	*testcluster.Fleet
	ctx       context.Context
	world     *client.Client
	config    *config.Config
	worldFile string
}

func main() {
	var f flags
	kong.Parse(&f, kong.Name("instances"), kong.Description("Measures what instances cost."))
	ctx, dir := context.Background(), fatal.Must(os.MkdirTemp("", "kehai-instances"))
	defer os.RemoveAll(dir)
	fatal.Check(testcluster.Build(ctx, dir))
	worldFile := cmp.Or(f.Config, filepath.Join(fatal.Must(release.Root(ctx)), "bench", "worlds", "crowd.yaml"))
	trials := map[string]func(*trial){
		"make": (*trial).making, "still": (*trial).still, "spread": (*trial).spread, "neighbour": (*trial).neighbour, "churn": (*trial).churn,
	}
	for _, name := range f.Trials {
		t := &trial{flags: &f, ctx: ctx, worldFile: worldFile, config: fatal.Must(config.Load(worldFile, f.Level))}
		t.Fleet = fatal.Must(testcluster.Start(ctx, testcluster.Options{
			Bin: dir, Dir: dir, World: t.config.Name, Config: worldFile, Level: f.Level, Propagators: 1, Pathfinders: 1, ServiceArgs: []string{"--pprof"},
		}))
		t.world = fatal.Must(client.Connect(ctx, client.Options{URL: t.NATSURL(), World: t.config.Name, Timeout: time.Minute}))
		t.firstPath(t.world)
		fmt.Printf("\n%s\n", name)
		trials[name](t)
		fatal.Check(t.world.Close())
		t.Kill()
	}
}

func accepted(ack msg.Ack, err error) msg.Tick {
	if fatal.Check(err); ack.Refused > 0 {
		fatal.Check(fmt.Errorf("refused: %+v", ack.Errors[0]))
	}
	return ack.Tick
}

// set makes or removes the instances from first to first+n-1, and returns their clients.
func (t *trial) set(first, n int, remove bool) (handles []*client.Client) {
	changes := make([]msg.InstanceChange, n)
	for i := range changes {
		changes[i] = msg.InstanceChange{ID: fmt.Sprint("i", first+i), Remove: remove}
		handles = append(handles, fatal.Must(t.world.Instance(changes[i].ID)))
	}
	accepted(t.world.SetInstances(t.ctx, changes))
	return handles
}

// point returns a place on the mesh, of many.
func (t *trial) point(i int) msg.Point {
	level := t.config.Level
	return level.Up().Out(level.NodePos(graph.NodeID(geom.Mix(uint64(i)) % uint64(level.NumNodes()))))
}

func (t *trial) agents(n, seed int) []msg.Agent {
	agents := make([]msg.Agent, n)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: t.point(seed + i), Faction: t.config.Factions[i%len(t.config.Factions)].Name, Profile: t.config.Profiles[0].Name}
	}
	return agents
}

func (t *trial) firstPath(c *client.Client) {
	if answer := fatal.Must(c.Path(t.ctx, []msg.PathQuery{{Asker: msg.Asker{Faction: t.config.Factions[0].Name}, From: new(t.point(1)), To: t.point(2), Route: t.Route}}))[0]; answer.Error != nil {
		fatal.Check(answer.Error)
	}
}
