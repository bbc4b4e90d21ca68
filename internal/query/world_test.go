package query_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const skirmish = `
world: skirmish
factions:
  red: {enemies: [blue], allies: [green]}
  blue: {enemies: [red, green]}
  green: {enemies: [blue]}
profiles:
  soldier:
    proximity: {range: 5}
    threat: {range: 10}
  guard:
    threat: {range: 12, spread: sight, anchor: exact, cone: 90}
  scout:
    visited: {range: 4, curve: flat}
kinds:
  visited: {half_life: 10s}
maps:
  tension: threat(allies) * threat(enemies)
  heat: threat(all)
  hottest: normalize(heat)
  trail: 2 * visited(allies)
routes:
  grounded: {links: []}
  careful: {avoid: 4 * threat(enemies)}
`

// An arena is a world with a clock that the test moves.
type arena struct {
	*inprocess.World
	tb    testing.TB
	level *graph.Level
	clock time.Time
}

func newArena(tb testing.TB, worldFile string, l *graph.Level) *arena {
	tb.Helper()
	cfg, err := config.Parse("world.yaml", []byte(worldFile), l)
	if err != nil {
		tb.Fatal(err)
	}
	a := &arena{tb: tb, level: l, clock: time.Unix(1_000_000, 0)}
	a.World = inprocess.New(cfg, func() time.Time { return a.clock })
	tb.Cleanup(func() { a.Close() })
	return a
}

// openFloor returns the skirmish on a square floor at spacing 0.5.
func openFloor(tb testing.TB, size float64) *arena {
	return newArena(tb, skirmish, testlevel.Build(tb, 0.5, testlevel.Rect(0, size, 0, size, 0)))
}

func spot(x, z float64) *msg.Point { return &msg.Point{x, 0, z} }

func unit(id msg.AgentID, faction, profile string, x, z float64) msg.Agent {
	return msg.Agent{ID: id, Faction: faction, Profile: profile, At: *spot(x, z)}
}

func agent(id msg.AgentID) msg.Asker { return msg.Asker{Agent: &id} }

var red = msg.Asker{Faction: "red"}

func (a *arena) put(agents ...msg.Agent) {
	a.tb.Helper()
	if ack, err := a.Upsert(a.tb.Context(), agents); err != nil || ack.Refused > 0 {
		a.tb.Fatal(err, ack.Errors)
	}
}

func (a *arena) remove(ids ...msg.AgentID) {
	a.tb.Helper()
	if ack, err := a.Remove(a.tb.Context(), ids); err != nil || ack.Refused > 0 {
		a.tb.Fatal(err, ack.Errors)
	}
}

func (a *arena) shut(name string, low, high msg.Point) {
	a.tb.Helper()
	if ack, err := a.SetGates(a.tb.Context(), []msg.GateChange{{Name: name, Shut: true, Min: &low, Max: &high}}); err != nil || ack.Refused > 0 {
		a.tb.Fatal(err, ack.Errors)
	}
}

func (a *arena) sample(asker msg.Asker, formula string, at *msg.Point) float64 {
	a.tb.Helper()
	answers, err := a.Sample(a.tb.Context(), []msg.SampleQuery{{Asker: asker, Formula: formula, At: at}})
	if err != nil || answers[0].Error != nil {
		a.tb.Fatal(formula, err, answers)
	}
	return answers[0].Value
}

func (a *arena) wantSample(asker msg.Asker, formula string, at *msg.Point, want, tolerance float64) {
	a.tb.Helper()
	if got := a.sample(asker, formula, at); !(math.Abs(got-want) <= tolerance) {
		a.tb.Errorf("%s at %v is %v, want %v", formula, at, got, want)
	}
}

func (a *arena) bests(qs ...msg.BestQuery) []msg.BestAnswer {
	a.tb.Helper()
	answers, err := a.Best(a.tb.Context(), qs)
	if err != nil {
		a.tb.Fatal(err)
	}
	for i, answer := range answers {
		if answer.Error != nil {
			a.tb.Fatalf("query %d: %v", i, answer.Error)
		}
	}
	return answers
}

func (a *arena) best(q msg.BestQuery) msg.BestAnswer {
	a.tb.Helper()
	return a.bests(q)[0]
}

func (a *arena) field(formula string, asker msg.Asker) []float64 {
	a.tb.Helper()
	field, err := a.Answerer().Field(a.Snapshot(), formula, asker)
	if err != nil {
		a.tb.Fatal(err)
	}
	return field
}

func apart(a, b msg.Point) float64 { return graph.UpY.In(a).Dist(graph.UpY.In(b)) }

func wantRefusal(t *testing.T, got *msg.Error, code msg.Code, text string) {
	t.Helper()
	if got == nil || got.Code != code || !strings.Contains(got.Message, text) {
		t.Errorf("got %#v, want %s: %s", got, code, text)
	}
}
