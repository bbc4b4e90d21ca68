package e2e

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// patience bounds a call, generously, since the machine may be busy.
const patience = time.Minute

// everySpread is a world for the town with each spread, anchor and curve.
const everySpread = `
world: test
level: test.kehai
tick_rate: 20
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  soldier:
    proximity: {range: 8, links: true}
    threat: {range: 18, curve: {power: 2}, exclude: [water]}
  tank:
    threat: {range: 30, spread: sight, curve: {points: [[0, 0], [0.5, 1], [1, 0]]}}
  guard:
    vision: {range: 20, spread: sight, curve: flat, anchor: exact, cone: 100}
  scout:
    proximity: {range: 12, spread: sight_or_walk}
  drone:
    threat: {range: 15, spread: radial}
maps:
  tension: threat(allies) * threat(enemies)
routes:
  careful: {avoid: "4 * threat(enemies) + tension", areas: {water: 3}}
gates:
  bridge: {min: [149, 0, 112], max: [151, 3, 128]}
`

var (
	binDir   string
	buildBin = sync.OnceValue(func() error { return testcluster.Build(context.Background(), binDir) })
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "kehai-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binDir = dir
	m.Run()
}

// servicesOnly marks a test of what other processes do. The race detector's run, which is a short one, cannot see into those.
func servicesOnly(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the services as other processes")
	}
}

// writeWorld saves a level as test.kehai beside a world file, and returns that
// file's path and what it loads as.
func writeWorld(t testing.TB, text string, level *graph.Level) (string, *config.Config) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "world.yaml")
	testenv.Check(t, level.Save(filepath.Join(dir, "test.kehai")))
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path, testenv.Must(config.Load(path, ""))(t)
}

func writeTown(t testing.TB) (string, *config.Config) {
	t.Helper()
	return writeWorld(t, everySpread, testenv.Must(town.Level())(t))
}

// startFleet runs the world as real processes until the test ends.
func startFleet(t testing.TB, worldFile string, propagators int, serviceArgs ...string) *testcluster.Fleet {
	t.Helper()
	return startNamedFleet(t, "test", worldFile, propagators, serviceArgs...)
}

func startNamedFleet(t testing.TB, world, worldFile string, propagators int, serviceArgs ...string) *testcluster.Fleet {
	t.Helper()
	testenv.Program(t, "redis-server")
	testenv.Check(t, buildBin())
	f := testenv.Must(testcluster.Start(t.Context(), testcluster.Options{
		Bin: binDir, Dir: t.TempDir(), World: world, Config: worldFile, Propagators: propagators, Pathfinders: 1, ServiceArgs: serviceArgs,
	}))(t)
	t.Cleanup(func() {
		f.Kill()
		for _, p := range f.Processes() {
			if t.Failed() {
				t.Logf("%s:\n%s", p.Name, p.LogTail())
			}
		}
	})
	return f
}

func connect(t testing.TB, url, world string) *client.Client {
	t.Helper()
	c := testenv.Must(client.Connect(t.Context(), client.Options{URL: url, World: world, Timeout: patience}))(t)
	t.Cleanup(func() { _ = c.Close() }) // the cluster may be gone by then
	return c
}

func somewhere(cfg *config.Config, rng *rand.Rand) msg.Point {
	return cfg.Level.Up().Out(testlevel.RandomSpot(cfg.Level, rng).Pos)
}

// crowd returns agents 1 to n, of every faction and profile, with a few high
// above the mesh.
func crowd(cfg *config.Config, rng *rand.Rand, n int) []msg.Agent {
	agents := make([]msg.Agent, n)
	for i := range agents {
		agents[i] = msg.Agent{
			ID: msg.AgentID(i + 1), At: somewhere(cfg, rng), Facing: 360 * rng.Float64(), Strength: new(3 * rng.Float64()),
			Faction: cfg.Factions[rng.IntN(len(cfg.Factions))].Name, Profile: cfg.Profiles[rng.IntN(len(cfg.Profiles))].Name,
		}
		if i%25 == 24 {
			agents[i].At[1] += 12
		}
	}
	return agents
}

// accepted fails the test unless every row was, and returns the tick.
func accepted(ack msg.Ack, err error) func(testing.TB) msg.Tick {
	return func(t testing.TB) msg.Tick {
		t.Helper()
		if err != nil || ack.Refused > 0 {
			t.Fatalf("update: %v, %+v", err, ack.Errors)
		}
		return ack.Tick
	}
}

func smallLevel(t testing.TB) *graph.Level {
	return testlevel.Build(t, 1, testlevel.Rect(0, 30, 0, 40, 0))
}
