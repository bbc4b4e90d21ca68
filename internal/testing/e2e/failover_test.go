//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const plainWorld = `
world: test
level: test.kehai
tick_rate: 20
factions: {red: {}}
profiles: {soldier: {threat: {range: 8}}}
`

// A rig runs processes of a test's own choosing, where a fleet's servers won't do.
type rig struct {
	t   *testing.T
	dir string
}

func newRig(t *testing.T) rig {
	testenv.Program(t, "redis-server")
	testenv.Check(t, buildBin())
	return rig{t, t.TempDir()}
}

func (r rig) launch(name, addr, program string, args ...string) *testcluster.Process {
	p := testenv.Must(testcluster.Launch(r.dir, name, addr, program, args...))(r.t)
	r.t.Cleanup(func() {
		if p.Kill(); r.t.Failed() {
			r.t.Logf("%s:\n%s", p.Name, p.LogTail())
		}
	})
	return p
}

func (r rig) freeAddr() (addr, port string) {
	addr = testenv.Must(testcluster.FreeAddr())(r.t)
	_, port, _ = strings.Cut(addr, ":")
	return addr, port
}

// nats starts a server from the file nats.conf, which it writes.
func (r rig) nats(config string) *testcluster.Process {
	addr, port := r.freeAddr()
	testenv.Check(r.t, os.WriteFile(filepath.Join(r.dir, "nats.conf"), []byte(config), 0o600))
	p := r.launch("nats", addr, filepath.Join(binDir, "nats-server"), "--addr", "127.0.0.1", "--port", port, "--config", "nats.conf")
	r.awaitLog(p, "Server is ready")
	return p
}

type redisNode struct {
	*testcluster.Process
	client *redis.Client
}

func (r rig) redis(config string, args ...string) redisNode {
	addr, port := r.freeAddr()
	config = fmt.Sprintf("bind 127.0.0.1\nport %s\ndir %q\n%s\n", port, r.t.TempDir(), config)
	n := redisNode{
		r.launch("redis-"+port, addr, "redis-server", append([]string{testenv.File(r.t, "redis.conf", config)}, args...)...),
		redis.NewClient(&redis.Options{Addr: addr}),
	}
	r.t.Cleanup(func() { _ = n.client.Close() })
	r.awaitReply(n, "PONG", "ping")
	return n
}

func (r rig) awaitReply(n redisNode, want string, command ...any) {
	r.t.Helper()
	testenv.Eventually(r.t, func() error {
		reply, err := n.client.Do(r.t.Context(), command...).Result()
		if err == nil && !strings.Contains(fmt.Sprint(reply), want) {
			err = fmt.Errorf("%v gave %v, without %q", command, reply, want)
		}
		return err
	})
}

// services starts two coordinators and a worker of each kind, for plainWorld.
func (r rig) services(natsURL, redisURL string) (all []*testcluster.Process) {
	world, _ := writeWorld(r.t, plainWorld, smallLevel(r.t))
	for i, program := range []string{"coordinator", "coordinator", "propagator-worker", "pathfinder-worker"} {
		which := "--world=test"
		if program == "coordinator" {
			which = "--config=" + world
		}
		all = append(all, r.launch(fmt.Sprint(program, i), "", filepath.Join(binDir, program), which, "--nats", natsURL, "--redis", redisURL))
	}
	return all
}

const replicated = "save \"\"\nrepl-diskless-sync-delay 0\n"

// redisCluster and redisSentinel return a URL, and the processes on the machine of the world's master.
func (r rig) redisCluster() (url string, doomed []redisNode) {
	ctx := r.t.Context()
	var nodes []redisNode
	for i := range 4 {
		_, bus := r.freeAddr()
		n := r.redis(replicated + "cluster-enabled yes\ncluster-node-timeout 2000\ncluster-port " + bus)
		testenv.Check(r.t, n.client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
		for _, other := range nodes {
			host, port, _ := strings.Cut(n.Addr, ":")
			testenv.Check(r.t, other.client.Do(ctx, "cluster", "meet", host, port, bus).Err())
		}
		nodes = append(nodes, n)
	}
	// Three masters, so that two can outvote the first, which has the world.
	for i, slots := range [][2]int{{0, 8191}, {8192, 12287}, {12288, 16383}} {
		testenv.Check(r.t, nodes[i].client.ClusterAddSlotsRange(ctx, slots[0], slots[1]).Err())
	}
	master := testenv.Must(nodes[0].client.ClusterMyID(ctx).Result())(r.t)
	r.awaitReply(nodes[3], "OK", "cluster", "replicate", master)
	r.awaitReply(nodes[3], "master_link_status:up", "info", "replication")
	for _, n := range nodes {
		r.awaitReply(n, "cluster_state:ok", "cluster", "info")
		r.awaitReply(n, "slave "+master, "cluster", "nodes")
	}
	return "redis+cluster://" + nodes[0].Addr, nodes[:1]
}

func (r rig) redisSentinel() (url string, doomed []redisNode) {
	master := r.redis(replicated)
	at := strings.Replace(master.Addr, ":", " ", 1)
	r.awaitReply(r.redis(replicated+"replicaof "+at), "master_link_status:up", "info", "replication")
	var sentinels []redisNode
	for range 3 {
		sentinels = append(sentinels, r.redis("sentinel monitor main "+at+" 2\nsentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 3000", "--sentinel"))
	}
	for _, n := range sentinels {
		r.awaitReply(n, "slaves=1,sentinels=3", "info", "sentinel")
	}
	return "redis+sentinel://" + sentinels[0].Addr + "/main", []redisNode{master, sentinels[0]}
}

func TestEveryRoleFollowsARedisFailover(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for Redis's elections")
	}
	t.Parallel()
	for name, c := range map[string]struct {
		start func(rig) (string, []redisNode)
		death syscall.Signal // a stopped process is as silent as a dead machine
	}{
		"cluster, killed": {rig.redisCluster, syscall.SIGKILL}, "cluster, silent": {rig.redisCluster, syscall.SIGSTOP},
		"sentinel, killed": {rig.redisSentinel, syscall.SIGKILL}, "sentinel, silent": {rig.redisSentinel, syscall.SIGSTOP},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			natsURL := "nats://" + r.nats("").Addr
			redisURL, doomed := c.start(r)
			r.services(natsURL, redisURL)
			game := connect(t, natsURL, "test")
			// step returns once a new tick is committed, and both coordinators and the pathfinder have it.
			step := func(ctx context.Context, id msg.AgentID) {
				tick := accepted(game.Put(ctx, []msg.Agent{{ID: id, At: msg.Point{5, 0, 5}, Faction: "red", Profile: "soldier"}}))(t)
				testenv.Eventually(t, func() error {
					status, err := game.Status(ctx)
					testenv.Check(t, ctx.Err())
					current := slices.DeleteFunc(status.Members, func(m msg.Member) bool { return m.Role == msg.RolePropagator || m.Tick < tick })
					if len(current) < 3 {
						return errors.Join(err, fmt.Errorf("only %+v have tick %d", current, tick))
					}
					return nil
				})
			}
			step(t.Context(), 1)
			instances := create(t, game, numbered(16)...)
			put := func(ctx context.Context, id msg.AgentID) {
				for _, in := range instances {
					accepted(in.Put(ctx, []msg.Agent{{ID: id, At: msg.Point{5, 0, 5}, Faction: "red", Profile: "soldier"}}))(t)
				}
			}
			put(t.Context(), 1)
			if here := len(doomed[0].client.Keys(t.Context(), "*:in:*").Val()); here == 0 || here < len(instances) != strings.HasPrefix(name, "cluster") {
				t.Errorf("the master that will die has %d of the %d instances", here, len(instances))
			}

			for _, n := range doomed {
				testenv.Check(t, n.Signal(c.death))
			}
			died := time.Now()
			// Well short of the minute for which go-redis keeps a slot map, and long enough for a busy machine.
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			step(ctx, 2)
			t.Logf("every role had a new tick %.1f s after the master's death", time.Since(died).Seconds())
			put(ctx, 2)
			for _, c := range append(instances, game) {
				testenv.Equal(t, len(testenv.Must(c.Agents(ctx))(t)), 2)
			}
		})
	}
}
