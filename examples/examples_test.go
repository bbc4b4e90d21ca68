// Package examples_test runs the examples against a cluster, and holds their answers to each other.
package examples_test

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/examples/game"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
)

// startTown runs the town with quick ticks, and returns a client, and an engine on the same level.
func startTown(t *testing.T) (*client.Client, *engine.Engine) {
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
	return remote, local
}

func TestTheGamePlaysTheSameOnAClusterAndInProcess(t *testing.T) {
	remote, local := startTown(t)
	var onCluster, inProcess strings.Builder
	testenv.Check(t, game.Run(t.Context(), remote, &onCluster))
	testenv.Check(t, game.Run(t.Context(), local, &inProcess))
	if onCluster.String() != inProcess.String() || strings.Count(inProcess.String(), "takes cover") != 4 {
		t.Errorf("on a cluster:\n%s\nin-process:\n%s", &onCluster, &inProcess)
	}
}
