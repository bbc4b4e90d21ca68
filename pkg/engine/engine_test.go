package engine_test

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var _ client.AsyncAPI = (*engine.Engine)(nil)

const worldFile = `
world: test
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  soldier:
    proximity: {range: 5}
    threat: {range: 10, curve: {power: 4}}
  guard:
    threat: {range: 8, spread: sight, anchor: exact, cone: 90}
  drone:
    threat: {range: 9, spread: radial}
  scout:
    visited: {range: 4, curve: flat}
kinds:
  visited: {half_life: 10s}
`

func open(t *testing.T, level *graph.Level, now func() time.Time) *engine.Engine {
	t.Helper()
	e, err := engine.New([]byte(worldFile), level, engine.Options{Now: now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func field(t *testing.T) *graph.Level { return testlevel.Build(t, 1, testlevel.Rect(0, 30, 0, 30, 0)) }

func status(t *testing.T, e *engine.Engine) msg.Status {
	t.Helper()
	s, err := e.Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func upsert(t *testing.T, e *engine.Engine, agents ...msg.Agent) {
	t.Helper()
	if ack, err := e.Upsert(t.Context(), agents); err != nil || ack.Accepted != len(agents) {
		t.Fatalf("upsert: %v, %+v", err, ack)
	}
}

func sample(t *testing.T, e *engine.Engine, formula string, at msg.Point) float64 {
	t.Helper()
	answers, err := e.Sample(t.Context(), []msg.SampleQuery{{Formula: formula, At: &at}})
	if err != nil || answers[0].Error != nil {
		t.Fatalf("sample: %v, %+v", err, answers)
	}
	return answers[0].Value
}

func TestLayersAlwaysEqualTheSumFromScratch(t *testing.T) {
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 0))
		level := testlevel.BuildMesh(t, 2, testlevel.Random(seed))
		cfg, err := config.Parse("world", []byte(worldFile), level)
		if err != nil {
			t.Fatal(err)
		}
		e, agents := open(t, level, nil), map[msg.AgentID]msg.Agent{}
		place := func() msg.Point { return level.Up().Out(testlevel.RandomSpot(level, rng).Pos) }
		for step := range 40 {
			id := msg.AgentID(rng.IntN(30))
			switch rng.IntN(5) {
			case 0:
				delete(agents, id)
				_, err = e.Remove(t.Context(), []msg.AgentID{id})
			case 1:
				p := place()
				_, err = e.SetGates(t.Context(), []msg.GateChange{{
					Name: string(rune('a' + id%3)), Shut: rng.IntN(3) > 0, Min: &msg.Point{p[0] - 1, p[1], p[2] - 1}, Max: &msg.Point{p[0] + 1, p[1] + 2, p[2] + 1},
				}})
			default:
				var batch []msg.Agent
				for range 10 {
					agent := msg.Agent{
						ID: msg.AgentID(rng.IntN(30)), At: place(), Facing: 720*rng.Float64() - 360, Strength: new(float64(rng.IntN(4)) * 300.1),
						Faction: cfg.Factions[rng.IntN(2)].Name, Profile: cfg.Profiles[rng.IntN(4)].Name,
					}
					if was, ok := agents[agent.ID]; ok && rng.IntN(2) == 0 {
						agent = was
						agent.At[rng.IntN(3)] += 3 * rng.NormFloat64()
					}
					agents[agent.ID], batch = agent, append(batch, agent)
				}
				upsert(t, e, batch...)
			}
			if err != nil {
				t.Fatal(err)
			}
			got := status(t, e)
			want, err := oracle.Checksum(cfg, got.Gates, slices.Collect(maps.Values(agents)))
			if err != nil || got.Checksum != want || got.Agents != len(agents) {
				t.Fatalf("seed %d, step %d: %d agents with %s, want %d with %s (%v)", seed, step, got.Agents, got.Checksum, len(agents), want, err)
			}
		}
	}
}

func TestAnAgentThatComesMovesAndLeavesLeavesNothing(t *testing.T) {
	e, rng := open(t, field(t), nil), rand.New(rand.NewPCG(1, 1))
	empty := status(t, e).Checksum
	for range 1000 {
		upsert(t, e, msg.Agent{ID: 7, At: msg.Point{30 * rng.Float64(), 0, 30 * rng.Float64()}, Faction: "red", Profile: "soldier", Strength: new(0.1 + rng.Float64())})
	}
	if status(t, e).Checksum == empty {
		t.Fatal("the agent adds nothing")
	}
	if _, err := e.Remove(t.Context(), []msg.AgentID{7}); err != nil {
		t.Fatal(err)
	}
	if got := status(t, e); got.Checksum != empty || got.Agents != 0 {
		t.Errorf("something is left: %+v", got)
	}
}

func TestABriefAgentExpiresAndItsFadingKindLingers(t *testing.T) {
	now := time.Unix(1000, 0)
	e, at := open(t, field(t), func() time.Time { return now }), msg.Point{15, 0, 15}
	upsert(t, e, msg.Agent{ID: 1, At: at, Faction: "red", Profile: "scout", TTL: 2 * time.Second})
	for _, step := range []struct {
		wait   time.Duration
		agents int
		want   float64
	}{{time.Second, 1, 1}, {time.Second, 0, 1}, {10 * time.Second, 0, 0.5}, {20 * time.Second, 0, 0.125}, {time.Hour, 0, 0}} {
		now = now.Add(step.wait)
		if got, agents := sample(t, e, "visited(red)", at), status(t, e).Agents; math.Abs(got-step.want) > 1e-9 || agents != step.agents {
			t.Errorf("at %v: %v with %d agents, want %v with %d", now.Unix(), got, agents, step.want, step.agents)
		}
	}
}

func TestABadRowIsRefusedAlone(t *testing.T) {
	e := open(t, field(t), nil)
	good := msg.Agent{ID: 1, At: msg.Point{5, 0, 5}, Faction: "red", Profile: "soldier"}
	mistyped, lost, far := good, good, good
	mistyped.ID, mistyped.Faction = 2, "rde"
	lost.ID, lost.At[0] = 3, math.NaN()
	far.ID, far.At[0] = 4, 500
	ack, err := e.Upsert(t.Context(), []msg.Agent{mistyped, good, lost, far})
	if err != nil || ack.Accepted != 2 || len(ack.Errors) != 2 || len(ack.Warnings) != 1 {
		t.Fatalf("%v, %+v", err, ack)
	}
	got := []msg.RowError{ack.Errors[0], ack.Errors[1], ack.Warnings[0]}
	for i, want := range []msg.RowError{{Row: 0, Code: msg.CodeUnknownName}, {Row: 2, Code: msg.CodeInvalid}, {Row: 3, Code: msg.CodeOffMesh}} {
		if got[i].Row != want.Row || got[i].Code != want.Code {
			t.Errorf("got %+v, want %+v", got[i], want)
		}
	}
}

// Two agents always have strengths that sum to 10, so any other total is a torn tick.
func TestReadersSeeOnlyWholeTicks(t *testing.T) {
	e, at := open(t, field(t), nil), msg.Point{15, 0, 15}
	write := func(share float64) {
		upsert(t, e,
			msg.Agent{ID: 1, At: at, Faction: "red", Profile: "soldier", Strength: &share},
			msg.Agent{ID: 2, At: at, Faction: "blue", Profile: "soldier", Strength: new(10 - share)})
	}
	write(0)
	want := sample(t, e, "threat(all)", at)
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for i := range 100 {
				write(float64(i % 10))
				if got := sample(t, e, "threat(red) + threat(blue)", at); math.Abs(got-want) > 1e-9 {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		})
	}
	wg.Wait()
}

func TestALevelAloneAnswersPaths(t *testing.T) {
	file := filepath.Join(t.TempDir(), "field.kehai")
	testenv.Check(t, field(t).Save(file))
	e := testenv.Must(engine.OpenLevel(file, engine.Options{}))(t)
	defer e.Close()
	paths := testenv.Must(e.Path(t.Context(), []msg.PathQuery{{From: &msg.Point{1, 0, 1}, To: msg.Point{4, 0, 5}}}))(t)
	if paths[0].Status != msg.PathComplete || math.Abs(paths[0].Length-5) > 1e-9 {
		t.Errorf("got %+v", paths[0])
	}
}

func TestAClosedEngineRefuses(t *testing.T) {
	e := open(t, field(t), nil)
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Path(t.Context(), []msg.PathQuery{{}}); !errors.Is(err, msg.CodeUnavailable) {
		t.Errorf("got %v", err)
	}
}
