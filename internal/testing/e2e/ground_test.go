//go:build unix

package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// rebuild changes smallLevel's ground under a crowd, with the obstacles in batches of a size, and returns the last tick.
func rebuild(t *testing.T, api client.API, cfg *config.Config, batch int) msg.Tick {
	ctx, rng := t.Context(), rand.New(rand.NewPCG(7, 7))
	accepted(api.Put(ctx, crowd(cfg, rng, 60)))(t)
	var changes []msg.ObstacleChange
	for range 24 {
		at := somewhere(cfg, rng)
		changes = append(changes, msg.ObstacleChange{
			Name: fmt.Sprint("crate", rng.IntN(12)), Min: &at, Max: &msg.Point{at[0] + 3, 2, at[2] + 2},
			Yaw: 90 * rng.Float64(), Round: rng.IntN(4) == 0, Remove: rng.IntN(4) == 0,
		})
	}
	for part := range slices.Chunk(changes, batch) {
		accepted(api.SetObstacles(ctx, part))(t)
	}
	return accepted(api.SetPatches(ctx, []msg.PatchChange{
		{Name: "pier", Vertices: []float64{0, 0, 0, 9, 0, 0, 9, 0, 4, 0, 0, 4}, Polygons: [][]uint32{{0, 1, 2, 3}}, At: msg.Point{28, 0, 10}, Yaw: 10},
		{Name: "pit", Min: &msg.Point{10, 0, 10}, Max: &msg.Point{14, 0, 30}},
	}))(t)
}

// describe returns a world's ground and some answers, as text.
func describe(t *testing.T, api client.API, cfg *config.Config, tick msg.Tick) []string {
	ctx, rng, fresh := t.Context(), rand.New(rand.NewPCG(8, 8)), msg.Fresh{MinTick: tick}
	var paths []msg.PathQuery
	var samples []msg.SampleQuery
	for range 12 {
		paths = append(paths, msg.PathQuery{Fresh: fresh, From: new(somewhere(cfg, rng)), To: msg.Point{35, 0, 13}})
		samples = append(samples, msg.SampleQuery{Fresh: fresh, At: new(somewhere(cfg, rng)), Formula: "threat(red)"})
	}
	answers := appendAnswers(t, appendAnswers(t, nil, testenv.Must(api.Path(ctx, paths))(t)), testenv.Must(api.Sample(ctx, samples))(t))
	return append(answers, testenv.Must(api.Status(ctx))(t).Checksum,
		fmt.Sprint(testenv.Must(api.Obstacles(ctx, ""))(t), testenv.Must(api.Patches(ctx, ""))(t)))
}

func TestAChangedGroundIsTheEnginesThroughFailoverAndTheLossOfRedis(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, oneProfile, smallLevel(t))
	local := testenv.Must(engine.Open(file, engine.Options{}))(t)
	defer local.Close()
	want := describe(t, local, cfg, rebuild(t, local, cfg, 24))

	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	testenv.Must(f.Service(t.Context(), "standby", "coordinator", "--config", file))(t)
	testenv.Equal(t, describe(t, c, cfg, rebuild(t, c, cfg, 3)), want)
	nextTick := func() msg.Tick { return accepted(c.Remove(t.Context(), []msg.AgentID{1 << 40}))(t) }
	f.Coordinator.Kill()
	testenv.Equal(t, describe(t, c, cfg, nextTick()), want)
	testenv.Check(t, f.Redis.Restart())
	testenv.Check(t, f.Pathfinders[0].Restart())
	testenv.Equal(t, describe(t, c, cfg, nextTick()), want)

	r := redis.NewClient(&redis.Options{Addr: f.Redis.Addr})
	defer r.Close()
	closed, nodes, _ := readColumn(t, r, "test", "node:closed")
	xs, _, _ := readColumn(t, r, "test", "node:x")
	zs, _, _ := readColumn(t, r, "test", "node:z")
	farthest := 0.0
	for n, at := range nodes {
		if n >= cfg.Level.NumNodes() {
			at[0], at[2] = float64(xs[n])/1000, float64(zs[n])/1000
		}
		if closed[n] != 0 {
			continue
		}
		if farthest = max(farthest, at[0]); math.Abs(at[0]-12) < 1.9 && math.Abs(at[2]-20) < 9.9 {
			t.Errorf("node %d, at %v in the pit, is open", n, at)
		}
	}
	if farthest < 36 || farthest > 37 {
		t.Errorf("the open nodes reach x = %v, and the pier 36.9", farthest)
	}
}

func TestSixtyFiveThousandObstaclesOutliveKill9(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, _ := writeWorld(t, oneProfile, testlevel.Build(t, 4, testlevel.Rect(0, 256, 0, 256, 0))) // a sixteenth of them are on it
	p, c := startServe(t, file)
	changes := make([]msg.ObstacleChange, 1<<16)
	for i := range changes {
		x, z := float64(i%256*4+1), float64(i/256*4+1)
		changes[i] = msg.ObstacleChange{Name: fmt.Sprint("post", i), Min: &msg.Point{x, 0, z}, Max: &msg.Point{x + 1, 2, z + 1}}
	}
	accepted(c.SetObstacles(t.Context(), changes))(t)
	testenv.Equal(t, len(testenv.Must(c.Obstacles(t.Context(), ""))(t)), len(changes))
	p.Kill()
	_, c = startServe(t, file)
	testenv.Equal(t, testenv.Must(c.Status(t.Context()))(t).Obstacles, len(changes))
	testenv.Equal(t, len(testenv.Must(c.Obstacles(t.Context(), "post6553"))(t)), 7)
}
