// Package examples_test runs the examples against a cluster, and holds their answers to each other.
package examples_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/examples/game"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// startTown runs the town with quick ticks, and returns its URL, a client, and an engine on the same level.
func startTown(t *testing.T) (string, *client.Client, *engine.Engine) {
	level, err := town.Level()
	testenv.Check(t, err)
	text := []byte(strings.Replace(town.WorldFile, "tick_rate: 10", "tick_rate: 50", 1))
	cfg, err := config.Parse("town.yaml", text, level)
	testenv.Check(t, err)
	cluster, err := standalone.Start(t.Context(), standalone.Options{World: cfg})
	testenv.Check(t, err)
	t.Cleanup(cluster.Close)
	remote, err := client.Connect(t.Context(), client.Options{URL: cluster.NATS().URL, World: cfg.Name})
	testenv.Check(t, err)
	t.Cleanup(func() { _ = remote.Close() })
	local, err := engine.New(text, level, engine.Options{})
	testenv.Check(t, err)
	t.Cleanup(func() { _ = local.Close() })
	return cluster.NATS().URL, remote, local
}

func TestTheGamePlaysTheSameOnAClusterAndInProcess(t *testing.T) {
	_, remote, local := startTown(t)
	var onCluster, inProcess strings.Builder
	testenv.Check(t, game.Run(t.Context(), remote, &onCluster))
	testenv.Check(t, game.Run(t.Context(), local, &inProcess))
	if onCluster.String() != inProcess.String() || strings.Count(inProcess.String(), "takes cover") != 4 {
		t.Errorf("on a cluster:\n%s\nin-process:\n%s", &onCluster, &inProcess)
	}
}

// inNodeFolder runs a program in the Node example's folder and returns what it prints.
func inNodeFolder(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = "node", &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", program, args, err, out, &stderr)
	}
	return out
}

// needNodePackages installs them only in a strict run, so that a plain one needs no network.
func needNodePackages(t *testing.T) {
	if _, err := os.Stat("node/node_modules"); err == nil {
		return
	}
	if !testenv.Strict() {
		testenv.Missing(t, "the Node example's packages are not installed: run npm ci in examples/node")
	}
	inNodeFolder(t, "npm", "ci", "--no-audit", "--no-fund")
}

func TestTheNodeClientGetsTheGoClientsAnswers(t *testing.T) {
	needNodePackages(t)
	url, world, _ := startTown(t)
	var node struct {
		Path msg.PathAnswer
		Best msg.BestAnswer
	}
	testenv.Check(t, json.Unmarshal(inNodeFolder(t, "node", "main.js", url, "town"), &node))
	// An acknowledged change is no older than the goodbye, which came before it.
	later, err := world.Remove(t.Context(), []msg.AgentID{0})
	testenv.Check(t, err)
	if status, err := world.FreshStatus(t.Context(), msg.Fresh{MinTick: later.Tick}); err != nil || status.Agents != 0 {
		t.Fatalf("after its goodbye: %+v, %v", status, err)
	}

	runner := msg.AgentID(math.MaxUint64)
	ack, err := world.Upsert(t.Context(), []msg.Agent{ // the last frame of main.js
		{ID: runner, At: msg.Point{92, 0, 120}, Faction: "red", Profile: "soldier"},
		{ID: runner - 1, At: msg.Point{100, 0, 117.5}, Faction: "blue", Profile: "soldier"},
		{ID: runner - 2, At: msg.Point{112.25, 0, 125}, Faction: "blue", Profile: "tank"},
	})
	testenv.Check(t, err)
	fresh, asker := msg.Fresh{MinTick: ack.Tick}, msg.Asker{Agent: &runner}
	paths, err := world.Path(t.Context(), []msg.PathQuery{{Fresh: fresh, Asker: asker, To: msg.Point{140, 0, 120}, Avoid: "4 * threat(enemies)"}})
	testenv.Check(t, err)
	bests, err := world.Best(t.Context(), []msg.BestQuery{{Fresh: fresh, Asker: asker, Formula: "threat(enemies)", Radius: 20, Lowest: true, Count: 3, Apart: 5}})
	testenv.Check(t, err)

	path, best := paths[0], bests[0]
	if path.Status != msg.PathComplete || path.Exposure == 0 || len(best.Spots) != 3 {
		t.Fatalf("the scene shows nothing: %+v, %+v", path, best)
	}
	node.Path.Stamp, node.Path.Micros, node.Best.Stamp = path.Stamp, path.Micros, best.Stamp
	if !reflect.DeepEqual(node.Path, path) || !reflect.DeepEqual(node.Best, best) {
		t.Errorf("Node got %+v\nGo got %+v %+v", node, path, best)
	}
}

func TestTheNodeClientsTypesCheck(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs no Go")
	}
	needNodePackages(t)
	inNodeFolder(t, "node", "node_modules/typescript/bin/tsc")
}
