package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func create(t testing.TB, c *client.Client, ids ...string) (handles []*client.Client) {
	t.Helper()
	var changes []msg.InstanceChange
	for _, id := range ids {
		changes, handles = append(changes, msg.InstanceChange{ID: id}), append(handles, testenv.Must(c.Instance(id))(t))
	}
	accepted(c.SetInstances(t.Context(), changes))(t)
	return handles
}

func numbered(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint("crypt-", i))
	}
	return ids
}

func removeAll(t testing.TB, c *client.Client) {
	t.Helper()
	var changes []msg.InstanceChange
	for _, in := range testenv.Must(c.Instances(t.Context(), ""))(t) {
		changes = append(changes, msg.InstanceChange{ID: in.ID, Remove: true})
	}
	accepted(c.SetInstances(t.Context(), changes))(t)
}

func wantNoInstance(t testing.TB, c *client.Client) {
	t.Helper()
	_, statusErr := c.Status(t.Context())
	_, putErr := c.Remove(t.Context(), []msg.AgentID{1})
	_, queryErr := c.Nearest(t.Context(), []msg.NearestQuery{{}})
	for _, err := range []error{statusErr, putErr, queryErr} {
		if !errors.Is(err, msg.CodeNoInstance) {
			t.Fatalf("a call to an instance that is not there: %v", err)
		}
	}
}

func awaitKeys(t testing.TB, url string, want func(key string) bool) {
	t.Helper()
	r := redis.NewClient(testenv.Must(redis.ParseURL(url))(t))
	defer r.Close()
	testenv.Eventually(t, func() error {
		if left := slices.DeleteFunc(testenv.Must(r.Keys(t.Context(), "*").Result())(t), want); len(left) > 0 {
			return fmt.Errorf("Redis still has %v", left)
		}
		return nil
	})
}

func worldsOwn(key string) bool { return strings.HasPrefix(key, "kehai:{test}:") }

func TestAnInstanceIsAWorldOfItsOwnUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 1))
	_, cfg := writeWorld(t, oneProfile, smallLevel(t))
	cluster := testenv.Must(standalone.Start(ctx, standalone.Options{World: cfg}))(t)
	t.Cleanup(cluster.Close)
	world := connect(t, cluster.NATS().URL, "test")
	wantNoInstance(t, testenv.Must(world.Instance("a"))(t))
	handles := create(t, world, "a", "b")
	a, b := handles[0], handles[1]

	inA, inB := crowd(cfg, rng, 10), crowd(cfg, rng, 20)
	accepted(a.Upsert(ctx, inA))(t)
	accepted(b.Put(ctx, inB))(t)
	awaitWorld(t, a, cfg, inA)
	awaitWorld(t, b, cfg, inB)
	awaitWorld(t, world, cfg, nil)
	list := testenv.Must(world.Instances(ctx, ""))(t)
	if len(list) != 2 || list[0].ID != "a" || list[1].Agents != 20 || list[1].Leader == "" {
		t.Errorf("the instances are %+v", list)
	}

	// While the world makes five ticks a still instance makes none, and is no older for that.
	still := testenv.Must(b.Status(ctx))(t).Tick
	testenv.Must(world.FreshStatus(ctx, msg.Fresh{MinTick: testenv.Must(world.Status(ctx))(t).Tick + 5}))(t)
	near := func(fresh msg.Fresh) msg.Stamp {
		return testenv.Must(b.Nearest(ctx, []msg.NearestQuery{{Fresh: fresh, At: msg.Point{5, 0, 5}}}))(t)[0].Stamp
	}
	testenv.Eventually(t, func() error {
		if got := near(msg.Fresh{MaxAgeMS: 200}); got.Error != nil || got.Tick != still {
			return fmt.Errorf("after tick %d it answers %+v", still, got)
		}
		return nil
	})
	if got := near(msg.Fresh{MinTick: still + 2}); got.Error != nil {
		t.Errorf("a query did not wake it: %v", got.Error)
	}

	// Held claims are an instance's own.
	spot := func(c *client.Client, key string) msg.Point {
		q := msg.BestQuery{At: &msg.Point{15, 0, 20}, Formula: "interest(5)", Radius: 5, Claim: 2, Hold: &msg.Hold{Key: key, TTLMS: 60_000}}
		return testenv.Must(c.Best(ctx, []msg.BestQuery{q}))(t)[0].Spots[0].At
	}
	if first := spot(a, "one"); spot(a, "two") == first || spot(b, "two") != first {
		t.Error("a claim does not hold in its instance, or holds in another")
	}

	walker := msg.Agent{ID: 99, At: msg.Point{2, 0, 2}, Faction: inA[0].Faction, Profile: inA[0].Profile}
	accepted(a.Upsert(ctx, []msg.Agent{walker}))(t)
	accepted(a.Watch(ctx, []msg.Watch{{ID: 1, At: &msg.Point{6, 0, 2}, Radius: 1}}))(t)
	accepted(a.Order(ctx, []msg.Order{{ID: 99, Kind: msg.OrderGo, To: msg.Point{6, 0, 2}, Speed: 20}}))(t)
	for entered := false; !entered; {
		entered = slices.ContainsFunc(testenv.Must(a.WaitEvents(ctx))(t).Events, func(e msg.Event) bool { return e.Agent == 99 })
	}

	// Another client removes it and makes it again, and the first brings nothing back.
	other := connect(t, cluster.NATS().URL, "test")
	accepted(other.SetInstances(ctx, []msg.InstanceChange{{ID: "a", Remove: true}, {ID: "a"}}))(t)
	if _, err := a.Upsert(ctx, inA[:1]); err != nil && !errors.Is(err, msg.CodeNoInstance) {
		t.Fatal(err)
	}
	accepted(a.Upsert(ctx, inA[:1]))(t)
	awaitWorld(t, a, cfg, inA[:1])

	accepted(world.SetInstances(ctx, []msg.InstanceChange{{ID: "a", TTLMS: 50}, {ID: "b", Remove: true}}))(t)
	wantNoInstance(t, b)
	testenv.Check(t, a.Close())
	awaitKeys(t, cluster.RedisURL(), worldsOwn)
	wantNoInstance(t, testenv.Must(world.Instance("a"))(t))
}

func TestInstancesOutliveAProcessThatHasAStateFile(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	_, cfg := writeWorld(t, oneProfile, smallLevel(t))
	agents := crowd(cfg, rand.New(rand.NewPCG(2, 2)), 10)
	run := func(fresh bool, use func(*client.Client)) {
		state := testenv.Must(statefile.Open(dir, "test", fresh))(t)
		defer state.Close()
		cluster := testenv.Must(standalone.Start(ctx, standalone.Options{World: cfg, State: state}))(t)
		defer cluster.Close()
		use(connect(t, cluster.NATS().URL, "test"))
	}
	run(false, func(c *client.Client) {
		accepted(create(t, c, "kept", "Kept", "removed")[0].Put(ctx, agents))(t)
		accepted(c.SetInstances(ctx, []msg.InstanceChange{{ID: "removed", Remove: true}, {ID: "Kept", TTLMS: 3_600_000}}))(t)
	})
	run(false, func(c *client.Client) {
		awaitWorld(t, testenv.Must(c.Instance("kept"))(t), cfg, agents)
		if list := testenv.Must(c.Instances(ctx, ""))(t); len(list) != 2 || list[0].TTLMS != 3_600_000 {
			t.Errorf("after a restart the instances are %+v", list)
		}
	})
	run(true, func(c *client.Client) { testenv.Equal(t, len(testenv.Must(c.Instances(ctx, ""))(t)), 0) })
}

func TestInstancesSpreadOverCoordinatorsAndSurviveThem(t *testing.T) {
	t.Parallel()
	ctx, rng := t.Context(), rand.New(rand.NewPCG(3, 3))
	file, cfg := writeWorld(t, oneProfile, smallLevel(t))
	f := startFleet(t, file, 1)
	world := connect(t, f.NATSURL(), "test")
	handles := create(t, world, numbered(48)...)
	held := make([][]msg.Agent, len(handles))
	change := func() {
		var waits []func() (msg.Ack, error)
		for i, c := range handles {
			held[i] = crowd(cfg, rng, 5)
			waits = append(waits, c.StartUpsert(ctx, held[i]))
		}
		for _, wait := range waits {
			accepted(wait())(t)
		}
	}
	check := func(leaders int) {
		t.Helper()
		testenv.Eventually(t, func() error {
			seen := map[string]bool{}
			for _, in := range testenv.Must(world.Instances(ctx, ""))(t) {
				seen[in.Leader] = true
			}
			if len(seen) != leaders {
				return fmt.Errorf("the instances are led by %v", seen)
			}
			return nil
		})
		for i, c := range handles {
			awaitWorld(t, c, cfg, held[i])
			testenv.Equal(t, len(testenv.Must(c.Agents(ctx))(t)), len(held[i]))
		}
	}
	change()
	second := testenv.Must(f.Service(ctx, "second", "coordinator", "--config", file))(t)
	testenv.Must(f.Service(ctx, "third", "coordinator", "--config", file))(t)
	testenv.Must(f.Service(ctx, "pathfinder-2", "pathfinder-worker", "--all-worlds"))(t)
	check(3)

	change()
	f.Coordinator.Kill()
	f.Pathfinders[0].Kill()
	check(2)

	r := redis.NewClient(&redis.Options{Addr: f.Redis.Addr})
	defer r.Close()
	testenv.Check(t, r.FlushAll(ctx).Err())
	change()
	check(2)

	level := testlevel.Build(t, 2, testlevel.Rect(0, 30, 0, 50, 0))
	testenv.Check(t, level.Save(strings.Replace(file, "world.yaml", "test.kehai", 1)))
	testenv.Check(t, os.WriteFile(file, []byte(oneProfile+"\nmaps: {calm: \"1\"}\n"), 0o600))
	cfg = testenv.Must(config.Load(file, ""))(t)
	check(2)
	second.Stop()
	check(1)
	testenv.Eventually(t, func() error {
		if blobs := testenv.Must(r.HKeys(ctx, "kehai:{test}:blobs").Result())(t); len(blobs) != 3 {
			return fmt.Errorf("the world's blobs are %v", blobs)
		}
		return nil
	})

	removeAll(t, world)
	awaitKeys(t, f.RedisURL(), func(key string) bool { return worldsOwn(key) || r.PTTL(ctx, key).Val() > time.Minute })
}

func TestWorldsSpreadOverCoordinators(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, _ := writeWorld(t, oneProfile, smallLevel(t))
	names, args := []string{"north", "south", "east", "west"}, []string{}
	for _, name := range names {
		other := strings.Replace(file, "world.yaml", name+".yaml", 1)
		testenv.Check(t, os.WriteFile(other, []byte(strings.Replace(oneProfile, "world: test", "world: "+name, 1)), 0o600))
		args = append(args, "--config", other)
	}
	f := startFleet(t, file, 0)
	start := func(name, program string, args ...string) *testcluster.Process {
		return testenv.Must(f.Service(t.Context(), name, program, args...))(t)
	}
	start("first", "coordinator", args...)
	start("every", "propagator-worker", "--all-worlds")
	start("some", "pathfinder-worker", "--world", strings.Join(names, ","))
	start("second", "coordinator", args...)
	var worlds []*client.Client
	for _, name := range names {
		worlds = append(worlds, connect(t, f.NATSURL(), name))
	}
	testenv.Eventually(t, func() error {
		leads := map[string]int{}
		for _, c := range worlds {
			leads[testenv.Must(c.Status(t.Context()))(t).Leader]++
		}
		for _, n := range leads {
			if n != 2 {
				return fmt.Errorf("the leaders have %v", leads)
			}
		}
		return nil
	})
	cfg := testenv.Must(config.Load(args[1], ""))(t)
	agents := crowd(cfg, rand.New(rand.NewPCG(4, 4)), 5)
	accepted(worlds[0].Put(t.Context(), agents))(t)
	awaitWorld(t, worlds[0], cfg, agents)
}
