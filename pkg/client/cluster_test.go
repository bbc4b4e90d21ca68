package client_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// must ends the test binary on an error in setting a test or an example up.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// field returns a world of one floor, [0,40]x[0,30].
func field(name string) *config.Config {
	level := must(graph.Build(&graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 40, 0, 30, 0)}}, graph.Options{Spacing: 2}))
	return must(config.Parse("field.yaml", []byte("world: "+name+`
tick_rate: 50
factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}
profiles: {soldier: {threat: {range: 8}}, guard: {threat: {range: 5, anchor: exact, cone: 90}}}
`), level))
}

func startField() (url string, stop func()) {
	cluster := must(standalone.Start(context.Background(), standalone.Options{World: field("field")}))
	return cluster.NATS().URL, cluster.Close
}

func join(t *testing.T, o client.Options) *client.Client {
	o.Timeout = time.Minute
	c := must(client.Connect(t.Context(), o))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// wander returns agents, from id first on, at random places on the field.
func wander(r *rand.Rand, first, n int) []msg.Agent {
	agents := soldiers(first, first+n-1)
	for i := range agents {
		agents[i].At = msg.Point{40 * r.Float64(), 0, 30 * r.Float64()}
		if i%16 == 0 {
			agents[i].Faction, agents[i].Profile, agents[i].Facing, agents[i].Strength = "blue", "guard", 2000*r.Float64()-1000, new(9*r.Float64())
		}
	}
	return agents
}

// holds returns nil if a world has exactly those agents' layers.
func holds(t *testing.T, world client.API, agents []msg.Agent) error {
	cfg := field("field")
	reference := must(engine.New(cfg.Text, cfg.Level, engine.Options{}))
	defer reference.Close()
	accepted(t)(reference.Upsert(t.Context(), agents))
	got, err := world.Status(t.Context())
	if want := must(reference.Status(t.Context())); err != nil || got.Checksum != want.Checksum || got.Agents != want.Agents {
		return fmt.Errorf("%d agents with checksum %s, %w; want %d with %s", got.Agents, got.Checksum, err, want.Agents, want.Checksum)
	}
	return nil
}

func TestConcurrentStreamsEndInTheirLastFrames(t *testing.T) {
	t.Parallel()
	s := newStage(t, 64<<10)
	cluster := must(standalone.Start(t.Context(), standalone.Options{World: field("field"), NATS: bus.Options{URL: s.url}}))
	t.Cleanup(cluster.Close)
	c := join(t, client.Options{URL: s.url, World: "field"})
	ticks := make(chan msg.TickReport, 1)
	defer must(c.WatchTicks(func(r msg.TickReport) {
		select {
		case ticks <- r:
		default:
		}
	}))()

	const streams, each = 3, 200
	last := make([]msg.Agent, streams*each)
	var running sync.WaitGroup
	for stream := range streams {
		running.Go(func() {
			r := rand.New(rand.NewPCG(uint64(stream), 0))
			var wait func() (msg.Ack, error)
			for range 20 {
				frame := last[stream*each:][:each]
				copy(frame, wander(r, stream*each, each))
				wait = c.StartUpsert(t.Context(), frame)
			}
			if ack, err := wait(); err != nil || ack.Accepted != each {
				t.Errorf("got %+v, %v", ack, err)
			}
		})
	}
	running.Wait()
	testenv.Eventually(t, func() error { return holds(t, c, last) })
	if agents, err := c.Agents(t.Context()); err != nil || len(agents) != len(last) {
		t.Errorf("listed %d agents, %v", len(agents), err)
	}
	if report := <-ticks; report.Tick == 0 {
		t.Errorf("reported %+v", report)
	}
}

func TestAnAgentIsHandedOverAndLeavesWithItsOwner(t *testing.T) {
	t.Parallel()
	url, stop := startField()
	t.Cleanup(stop)
	options := client.Options{URL: url, World: "field"}
	giver, taker := join(t, options), join(t, options)
	agents := soldiers(1, 2)
	accepted(t)(giver.Upsert(t.Context(), agents))
	if ack, err := taker.Upsert(t.Context(), agents[:1]); err != nil || ack.Refused != 1 || ack.Errors[0].Code != msg.CodeNotOwner {
		t.Fatalf("without a claim: %+v, %v", ack, err)
	}
	accepted(t)(taker.Claim(t.Context(), agents[:1]))
	if ack, err := giver.Upsert(t.Context(), agents); err != nil || ack.Refused != 1 || ack.Errors[0].Row != 0 {
		t.Fatalf("after the claim: %+v, %v", ack, err)
	}
	_ = giver.Close() // on a slow machine it gives up waiting, but has been heard
	testenv.Eventually(t, func() error { return holds(t, taker, agents[:1]) })
}

func TestAgentsComeBackWhenTheWholeWorldIsLost(t *testing.T) {
	t.Parallel()
	first := must(standalone.Start(t.Context(), standalone.Options{World: field("field")}))
	t.Cleanup(first.Close)
	url := first.NATS().URL
	restores := make(chan client.Restore, 8)
	c := join(t, client.Options{URL: url, World: "field", OnRestore: func(r client.Restore) { restores <- r }})
	agents := wander(rand.New(rand.NewPCG(1, 2)), 0, 300)
	accepted(t)(c.Upsert(t.Context(), agents))

	first.Close() // with its NATS and Redis
	agents[7].At = msg.Point{1, 0, 1}
	wait := c.StartUpsert(t.Context(), agents[7:8])
	second := must(standalone.Start(t.Context(), standalone.Options{World: field("field"), NATSListen: strings.TrimPrefix(url, "nats://")}))
	t.Cleanup(second.Close)
	accepted(t)(wait())
	if r := <-restores; !r.WorldLost || r.Restored != len(agents) {
		t.Errorf("reported %+v", r)
	}
	testenv.Eventually(t, func() error { return holds(t, c, agents) })
	_ = c.Close()
}

func TestTheShippedNATSConfigConfinesClients(t *testing.T) {
	for _, user := range []string{"SERVICE", "GAME", "READER"} {
		t.Setenv(user+"_PASSWORD", "secret"+strings.ToLower(user))
	}
	natsServer := must(embedded.NATSWith("", must(server.ProcessConfigFile(filepath.Join(testenv.Root(t), "deployments/nats/nats.conf")))))
	t.Cleanup(natsServer.Close)
	url := natsServer.URL()
	cluster := must(standalone.Start(t.Context(), standalone.Options{World: field("harbor"), NATS: bus.Options{URL: url, User: "service", Password: "secretservice"}}))
	t.Cleanup(cluster.Close)
	as := func(user string) nats.Option { return nats.UserInfo(user, "secret"+user) }
	if _, err := client.Connect(t.Context(), client.Options{URL: url, World: "harbor"}); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("with no password: %v", err)
	}

	game := join(t, client.Options{URL: url, World: "harbor", NATS: []nats.Option{as("game")}})
	reader := join(t, client.Options{URL: url, World: "harbor", NATS: []nats.Option{as("reader")}})
	accepted(t)(game.SetInstances(t.Context(), []msg.InstanceChange{{ID: "crypt"}}))
	for _, users := range [][2]*client.Client{{game, reader}, {must(game.Instance("crypt")), must(reader.Instance("crypt"))}} {
		var ticks atomic.Int64
		for _, c := range users {
			defer must(c.WatchTicks(func(r msg.TickReport) { ticks.Add(int64(min(r.Rows, 1))) }))()
			must(c.Status(t.Context())) // so NATS has the subscription
		}
		ack := accepted(t)(users[0].Upsert(t.Context(), soldiers(1, 1)))
		for _, c := range users {
			answers, err := c.Sample(t.Context(), []msg.SampleQuery{{Fresh: msg.Fresh{MinTick: ack.Tick}, Formula: "threat(red)", At: &msg.Point{1, 0, 1}}})
			if err != nil || answers[0].Value == 0 || must(c.Status(t.Context())).Agents != 1 {
				t.Errorf("got %+v, %v", answers, err)
			}
		}
		testenv.Eventually(t, func() error {
			if ticks.Load() < 2 {
				return errors.New("they have not both heard of the tick")
			}
			return nil
		})
		if _, err := users[1].Remove(t.Context(), []msg.AgentID{1}); !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("a reader's update: %v", err)
		}
	}
	_, changeErr := reader.SetInstances(t.Context(), []msg.InstanceChange{{ID: "crypt", Remove: true}, {ID: "vault"}})
	_, listErr := reader.Instances(t.Context(), "")
	if !errors.Is(changeErr, nats.ErrPermissionViolation) || !errors.Is(listErr, nats.ErrPermissionViolation) {
		t.Errorf("a reader's change to the instances: %v; and its listing: %v", changeErr, listErr)
	}
	if list := must(game.Instances(t.Context(), "")); len(list) != 1 || list[0].ID != "crypt" {
		t.Errorf("the instances are %+v", list)
	}

	world := msg.Subjects("harbor")
	crypt, elsewhere := world.Instance("crypt"), msg.Subjects("other").Instance("crypt")
	neither := []string{
		"kehai.other.update", "kehai.other.query.path", "kehai.other.ticks", "kehai.other.instances", elsewhere.Update(), elsewhere.Ticks(),
		world.Internal() + ".beats", world.Internal() + ".partition.3", crypt.Internal() + ".gone", crypt.Internal() + ".paths.x",
	}
	for _, user := range []string{"game", "reader"} {
		conn := must(nats.Connect(url, as(user), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
		defer conn.Close()
		forbidden := func(what, subject string, err error) {
			t.Helper()
			if err = errors.Join(err, conn.Flush(), conn.LastError()); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), what+` to "`+subject+`"`) {
				t.Errorf("%s, %s: %v", user, subject, err)
			}
		}
		for _, subject := range append(neither, world.Ticks(), crypt.Ticks(), "kehai.harbor.reply.x") {
			forbidden("Publish", subject, conn.Publish(subject, nil))
		}
		for _, subject := range append(neither, world.Update(), world.Instances(), crypt.Update(), crypt.Query(msg.QueryPath), world.Query(msg.QueryPath),
			"kehai.harbor.internal.>", "kehai.harbor.>", "kehai.harbor.in.*.*.>", "kehai.harbor.in.*.*.*", "kehai.*.in.*.*.ticks") {
			_, err := conn.SubscribeSync(subject)
			forbidden("Subscription", subject, err)
		}
	}
}

func TestOwnedGroundComesBackWhenTheWorldIsLost(t *testing.T) {
	t.Parallel()
	s, ctx := newStage(t, 32<<10), t.Context()
	start := func() *standalone.Cluster {
		return must(standalone.Start(ctx, standalone.Options{World: field("field"), NATS: bus.Options{URL: s.url}}))
	}
	first, restores := start(), make(chan client.Restore, 8)
	c := join(t, client.Options{URL: s.url, World: "field", OnRestore: func(r client.Restore) { restores <- r }})
	owned, low, high := msg.Lease{Owned: true}, &msg.Point{5, 0, 5}, &msg.Point{7, 2, 7}
	accepted(t)(c.SetObstacles(ctx, []msg.ObstacleChange{
		{Name: "mine", Min: low, Max: high, Yaw: 20, Lease: owned}, {Name: "gone", Min: low, Max: high, Lease: owned}, {Name: "nobodys", Min: low, Max: high},
	}))
	testenv.Equal(t, must(c.SetObstacles(ctx, []msg.ObstacleChange{{Name: "gone", Remove: true}, {Name: "mine", Min: high, Max: low, Lease: owned}})).Refused, 1)
	accepted(t)(c.SetGates(ctx, []msg.GateChange{{Name: "door", Min: low, Max: high, Lease: owned}, {Name: "door", Shut: true}}))
	ack := must(c.SetPatches(ctx, []msg.PatchChange{{Name: "huge", Vertices: make([]float64, 30_000), Lease: owned}, {Name: "hole", Min: low, Max: high, Lease: owned}}))
	if ack.Accepted != 1 || ack.Errors[0].Code != msg.CodeLimit {
		t.Errorf("a patch larger than a message, and another, get %+v", ack)
	}
	first.Close()
	t.Cleanup(start().Close)
	if r := <-restores; r.RestoredGround != 3 || r.DroppedGround != nil {
		t.Errorf("the restore is %+v", r)
	}
	testenv.Equal(t, must(c.Obstacles(ctx, "")), []msg.Obstacle{{Name: "mine", Min: *low, Max: *high, Yaw: 20, Lease: owned}})
	testenv.Equal(t, must(c.Status(ctx)).Gates, []msg.Gate{{Name: "door", Min: *low, Max: *high, Shut: true, Lease: owned}})

	testenv.Check(t, c.Close())
	status := must(join(t, client.Options{URL: s.url, World: "field"}).Status(ctx))
	testenv.Equal(t, len(status.Gates)+status.Obstacles+status.Patches, 0)
}
