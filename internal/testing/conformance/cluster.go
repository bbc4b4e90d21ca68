package conformance

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/testing/testbake"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	worldName = "keep"
	worldFile = `
world: keep
level: keep.kehai
tick_rate: 50
factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}
profiles:
  soldier: {threat: {range: 20}}
  guard: {vision: {range: 16, spread: sight, curve: flat, anchor: exact, cone: 90}}
  ghost: {presence: {range: 1, spread: radial}}
bodies: {soldier: {speed: 30, acceleration: 300}}
maps: {tension: threat(allies) * threat(enemies)}
routes: {careful: {avoid: "9 * threat(enemies)"}}
gates: {door: {min: [31, 0, 12], max: [33, 3, 18]}}
`
	// nodeArg makes a test program run as a node, and nodeReady is what it then prints.
	nodeArg   = "conformance-node"
	nodeReady = "the node is ready"
)

// clusterOptions are what a case may ask of its servers.
type clusterOptions struct {
	Baked        bool   `json:"baked"`
	MaxPayload   int32  `json:"max_payload"`
	Lease        string `json:"lease"`
	OwnerTimeout string `json:"owner_timeout"`
}

// A cluster is NATS and Redis in this process, and nodes: processes that each run all three roles.
type cluster struct {
	t           *testing.T
	options     clusterOptions
	dir         string
	nats, redis *embedded.Server
	conn        *nats.Conn // the harness's own
	proxy       *proxy     // through which the driver connects
	nodes       []*testcluster.Process
	started     int // nodes
}

// keep is two halls with a door between them, a ledge that a leap reaches, a field, and an
// island so far out that its coordinates do not fit a float32.
func keep(t *testing.T) *graph.Level {
	return testlevel.BuildMesh(t, 2, &graph.Mesh{
		Polygons: []graph.Polygon{
			testlevel.Rect(0, 30, 0, 30, 0), testlevel.Rect(30, 34, 13, 17, 0), testlevel.Rect(34, 64, 0, 30, 0),
			testlevel.Rect(67, 75, 0, 30, 0), testlevel.Rect(0, 70, 40, 110, 0), testlevel.Rect(70000, 70010, 0, 10, 0),
		},
		Links: []graph.Link{{From: testlevel.At(64, 0, 15), To: testlevel.At(67, 0, 15), Kind: graph.Leap, TwoWay: true}},
	})
}

func startCluster(t *testing.T, o clusterOptions) *cluster {
	c := &cluster{t: t, options: o, dir: filepath.Dir(testenv.File(t, "keep.yaml", worldFile))}
	level := keep(t)
	if o.Baked {
		level = testenv.Must(testbake.Level(bake.Defaults(1), level.Up(), testbake.Yard()))(t)
	}
	testenv.Check(t, level.Save(filepath.Join(c.dir, "keep.kehai")))
	c.nats = testenv.Must(embedded.NATSWith("", &server.Options{MaxPayload: o.MaxPayload}))(t)
	t.Cleanup(c.nats.Close)
	c.redis = testenv.Must(embedded.Redis(""))(t)
	t.Cleanup(c.redis.Close)
	c.conn = testenv.Must(nats.Connect(c.nats.URL()))(t)
	t.Cleanup(c.conn.Close)
	c.proxy = testenv.Must(startProxy(c.nats.Addr(), c.conn))(t)
	t.Cleanup(c.proxy.close)
	testenv.Check(t, c.startNode())
	return c
}

func (c *cluster) startNode() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	c.started++
	node, err := testcluster.Launch(c.dir, fmt.Sprint("node-", c.started), "", program,
		nodeArg, c.nats.URL(), c.redis.URL(), cmp.Or(c.options.Lease, "0s"), cmp.Or(c.options.OwnerTimeout, "20s"))
	if err != nil {
		return err
	}
	c.nodes = append(c.nodes, node)
	c.t.Cleanup(node.Kill)
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	return node.Await(ctx, func() error {
		if !strings.Contains(node.LogTail(), nodeReady) {
			return fmt.Errorf("it has not said %q", nodeReady)
		}
		return nil
	})
}

// The test program is its own node, so that none has to be built.
func init() {
	if len(os.Args) == 6 && os.Args[1] == nodeArg {
		fmt.Println(serve(os.Args[2], os.Args[3], os.Args[4], os.Args[5]))
		os.Exit(1)
	}
}

// serve runs the world in the present folder until a role fails. With no lease, it is the only node.
func serve(natsURL, redisURL, lease, ownerTimeout string) error {
	world, err := config.Load("keep.yaml", "")
	if err != nil {
		return err
	}
	var tuning coordinator.Tuning
	if tuning.Lease, err = time.ParseDuration(lease); err != nil {
		return err
	}
	alone := tuning.Lease == 0
	if alone {
		tuning.Lease = 4 * time.Second
	}
	if tuning.OwnerTimeout, err = time.ParseDuration(ownerTimeout); err != nil {
		return err
	}
	roles, err := standalone.Start(context.Background(), standalone.Options{
		World: world, NATS: bus.Options{URL: natsURL}, Redis: store.Options{URL: redisURL}, Tuning: tuning, Alone: alone,
	})
	if err != nil {
		return err
	}
	fmt.Println(nodeReady)
	return <-roles.Failed
}
