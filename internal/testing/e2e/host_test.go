package e2e

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/pathfinder"
	"github.com/kehai-mesh/kehai/internal/cluster/propagator"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

func TestOneHostOfEachRoleServesTwoWorlds(t *testing.T) {
	nats, redis := testenv.Must(embedded.NATS(""))(t), testenv.Must(embedded.Redis(""))(t)
	t.Cleanup(nats.Close)
	t.Cleanup(redis.Close)
	var hosts [3]*service.Host
	for i, role := range []string{"coordinator", "propagator", "pathfinder"} {
		hosts[i] = testenv.Must(service.Connect(role, bus.Options{URL: nats.URL()}, store.Options{URL: redis.URL()}, zap.NewNop()))(t)
		t.Cleanup(hosts[i].Close)
	}
	level := smallLevel(t)
	start := func(name string, n int) (check, stop func()) {
		cfg := testenv.Must(config.Parse(name, []byte(strings.Replace(oneProfile, "world: test", "world: "+name, 1)), level))(t)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		for i, command := range []service.Role{&coordinator.Role{World: cfg, Alone: true}, new(propagator.Command), new(pathfinder.Command)} {
			member := testenv.Must(hosts[i].Join(name, nil))(t)
			running.Go(func() {
				if err := member.Run(ctx, command); err != nil {
					t.Error(err)
				}
			})
		}
		stop = func() { cancel(); running.Wait() }
		t.Cleanup(stop)
		c, rng := connect(t, nats.URL(), name), rand.New(rand.NewPCG(1, uint64(n)))
		return func() {
			agents := crowd(cfg, rng, n)
			accepted(c.Put(t.Context(), agents))(t)
			awaitWorld(t, c, cfg, agents)
			testenv.Equal(t, len(testenv.Must(c.Agents(t.Context()))(t)), n)
		}, stop
	}
	checkNorth, stopNorth := start("north", 10)
	checkSouth, _ := start("south", 20)
	checkNorth()
	checkSouth()
	stopNorth()
	checkSouth()
}
