package e2e

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// arena has guards, whose every move needs a propagator, and beacons, which
// nothing else adds to.
const arena = `
world: test
level: test.kehai
tick_rate: 10
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  soldier:
    threat: {range: 12}
  guard:
    threat: {range: 8, spread: sight, anchor: exact, cone: 90}
  beacon:
    light: {range: 500, spread: radial, curve: flat}
routes:
  careful: {avoid: "min(1, threat(enemies))"}
gates:
  door: {min: [50, 0, 20], max: [52, 3, 60]}
`

func writeArena(t testing.TB) (string, *config.Config) {
	t.Helper()
	return writeWorld(t, arena, testlevel.Build(t, 2, testlevel.Rect(0, 120, 0, 80, 0)))
}

const (
	walkers      = 300
	firstPebble  = 1_000_000
	pebblesKept  = 200
	beaconsTotal = 100
)

// traffic is a game on the arena that checks the promises as it plays.
//
// One client moves a crowd. Two of its agents are beacons whose strengths
// change with every update and always sum to beaconsTotal, so a reply that mixes
// ticks shows. Another puts down one new agent, a pebble, after another, and
// removes old ones. Nothing sends a pebble twice, so a lost update shows.
type traffic struct {
	t                     testing.TB
	cfg                   *config.Config
	mover, layer, watcher *client.Client
	stop                  func()
	begun                 msg.Fresh // a tick that has the beacons

	mu         sync.Mutex
	crowd      []msg.Agent
	pebbles    []msg.Agent
	pebbleSent time.Time // when the newest pebble that a query has seen was sent
	lastTick   time.Time
	longestGap time.Duration // between ticks, since takeGap
	queries    int
}

func startTraffic(t testing.TB, cfg *config.Config, url string) *traffic {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	g := &traffic{t: t, cfg: cfg, mover: connect(t, url, cfg.Name), layer: connect(t, url, cfg.Name), watcher: connect(t, url, cfg.Name)}
	g.stop = func() { cancel(); running.Wait() }
	t.Cleanup(g.stop)
	var last msg.Tick
	testenv.Must(g.watcher.WatchTicks(func(r msg.TickReport) {
		if r.Epoch == 0 {
			return // a test's own message, not a leader's
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		if r.Tick <= last {
			t.Errorf("tick %d was announced after %d", r.Tick, last)
		}
		if last > 0 {
			g.longestGap = max(g.longestGap, time.Since(g.lastTick))
		}
		last, g.lastTick = r.Tick, time.Now()
	}))(t)
	testenv.Check(t, g.move(rand.New(rand.NewPCG(0, 0))))
	g.begun.MinTick = testenv.Must(g.mover.Status(ctx))(t).Tick
	for i, turn := range []func(*rand.Rand) error{g.move, g.lay, g.ask} {
		running.Go(func() {
			rng, pace := rand.New(rand.NewPCG(uint64(i), 1)), time.NewTicker(50*time.Millisecond)
			defer pace.Stop()
			for ; ctx.Err() == nil; <-pace.C {
				if err := turn(rng); err != nil {
					t.Errorf("at %s: %v", time.Now().Format(time.RFC3339Nano), err)
					return
				}
			}
		})
	}
	return g
}

func refusal(ack msg.Ack, err error) error {
	if err == nil && ack.Refused > 0 {
		return fmt.Errorf("refused: %+v", ack.Errors[0])
	}
	return err
}

func (g *traffic) move(rng *rand.Rand) error {
	agents := make([]msg.Agent, walkers)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: somewhere(g.cfg, rng), Faction: g.cfg.Factions[i%2].Name, Profile: "soldier"}
		if i%10 == 9 {
			agents[i].Profile, agents[i].Facing = "guard", 360*rng.Float64()
		}
	}
	// They stay put, so that neither ever waits for a map while the other doesn't.
	share := float64(1 + rng.IntN(beaconsTotal-1))
	for i, strength := range []float64{share, beaconsTotal - share} {
		agents[i].At, agents[i].Profile, agents[i].Strength = msg.Point{5, 0, 5}, "beacon", &strength
	}
	err := refusal(g.mover.Upsert(context.Background(), agents))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.crowd = agents
	return err
}

func (g *traffic) lay(rng *rand.Rand) error {
	ctx, sent := context.Background(), time.Now()
	pebble := msg.Agent{ID: firstPebble, At: somewhere(g.cfg, rng), Faction: "red", Profile: "guard"}
	if n := len(g.pebbles); n > 0 {
		pebble.ID = g.pebbles[n-1].ID + 1
	}
	ack, err := g.layer.Put(ctx, []msg.Agent{pebble})
	if err := refusal(ack, err); err != nil {
		return fmt.Errorf("put: %w", err)
	}
	seen, err := g.layer.Sample(ctx, []msg.SampleQuery{{Fresh: msg.Fresh{MinTick: ack.Tick}, Asker: msg.Asker{Agent: &pebble.ID}, Formula: "threat(me)"}})
	if err != nil || seen[0].Error != nil {
		return fmt.Errorf("asking as an agent acknowledged in tick %d: %w, %+v", ack.Tick, err, seen)
	}
	g.mu.Lock()
	g.pebbles, g.pebbleSent = append(g.pebbles, pebble), sent
	g.mu.Unlock()
	switch {
	case len(g.pebbles) > pebblesKept || rng.IntN(8) == 0 && len(g.pebbles) > 1:
		err = refusal(g.layer.Remove(ctx, []msg.AgentID{g.pebbles[0].ID}))
		g.pebbles = g.pebbles[1:]
	case rng.IntN(8) == 0:
		err = refusal(g.layer.SetGates(ctx, []msg.GateChange{{Name: "door", Shut: rng.IntN(2) == 0}}))
	}
	return err
}

func (g *traffic) ask(rng *rand.Rand) error {
	ctx, red := context.Background(), msg.Asker{Faction: "red"}
	samples, err := g.watcher.Sample(ctx, []msg.SampleQuery{
		{Fresh: g.begun, Formula: "light(red)", At: new(somewhere(g.cfg, rng))},
		{Fresh: g.begun, Formula: "light(blue)", At: new(somewhere(g.cfg, rng))},
	})
	if err != nil {
		return fmt.Errorf("sample: %w", err)
	}
	if samples[0].Tick != samples[1].Tick || math.Abs(samples[0].Value+samples[1].Value-beaconsTotal) > 1e-6 {
		return fmt.Errorf("a reply mixes ticks: %+v", samples)
	}
	paths, err := g.watcher.Path(ctx, []msg.PathQuery{{Asker: red, From: &msg.Point{5, 0, 40}, To: msg.Point{110, 0, 40}, Route: "careful"}})
	if err != nil || paths[0].Status != msg.PathComplete {
		return fmt.Errorf("path: %w, %+v", err, paths)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.queries += 3
	return nil
}

// awaitFlow waits until an update made from now on has been committed and seen by a query.
func (g *traffic) awaitFlow() {
	g.t.Helper()
	since := time.Now()
	testenv.Eventually(g.t, func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.pebbleSent.Before(since) && !g.t.Failed() {
			return errors.New("no new update has got through")
		}
		return nil
	})
	if g.t.Failed() {
		g.t.FailNow()
	}
}

// untilTick returns how long after since the first tick heard of from now on came.
func (g *traffic) untilTick(since time.Time) (wait time.Duration) {
	g.t.Helper()
	now := time.Now()
	testenv.Eventually(g.t, func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if wait = g.lastTick.Sub(since); g.lastTick.Before(now) {
			return errors.New("no tick has come")
		}
		return nil
	})
	return wait
}

// takeGap returns the longest time without a tick since the last call.
func (g *traffic) takeGap() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	gap := g.longestGap
	g.longestGap = 0
	return gap
}

// verify stops the game, and checks that a pathfinder holds exactly what was
// acknowledged, and that the layers are exactly its sum.
func (g *traffic) verify() {
	t := g.t
	t.Helper()
	g.stop()
	want := slices.Concat(g.crowd, g.pebbles)
	// A pathfinder may not have the last acknowledged tick yet. Removing an agent that never was
	// gives the watcher a later one, which its reads then wait for.
	last := testenv.Must(g.watcher.Remove(context.Background(), []msg.AgentID{firstPebble - 1}))(t)
	status := testenv.Must(g.watcher.FreshStatus(context.Background(), msg.Fresh{MinTick: last.Tick}))(t)
	got := testenv.Must(g.watcher.Agents(context.Background()))(t)
	slices.SortFunc(got, func(a, b msg.Agent) int { return int(a.ID) - int(b.ID) })
	if len(got) != len(want) {
		t.Fatalf("the world has %d agents, want %d", len(got), len(want))
	}
	for i := range want {
		if got[i].ID != want[i].ID || math.Abs(got[i].At[0]-want[i].At[0]) > 0.001 || math.Abs(got[i].At[2]-want[i].At[2]) > 0.001 {
			t.Fatalf("got %+v, want %+v", got[i], want[i])
		}
	}
	if sum := testenv.Must(oracle.Checksum(g.cfg, status.Gates, want))(t); status.Checksum != sum {
		t.Errorf("the checksum is %s, want %s", status.Checksum, sum)
	}
	t.Logf("verified at tick %d, after %d queries and %d single updates", status.Tick, g.queries, g.pebbles[len(g.pebbles)-1].ID-firstPebble)
}
