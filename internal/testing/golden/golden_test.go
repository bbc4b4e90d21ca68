// Package golden holds tests alone. They hold every build of Kehai to one set of answers, bit for bit.
package golden

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var update = flag.Bool("update", false, "rewrite the golden answers")

const worldFile = `
world: golden
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  soldier:
    threat: {range: 14, links: true}
    visited: {range: 7, curve: {power: 1.7}}
  guard:
    threat: {range: 18, spread: sight_or_walk, anchor: exact, cone: 110}
  turret:
    threat: {range: 9, spread: radial, curve: {points: [[0, 0.3], [0.4, 1], [1, 0]]}}
kinds:
  visited: {half_life: 7s}
maps:
  tension: normalize(threat(allies) * threat(enemies)) + 0.3 * visited(allies)
routes:
  careful: {avoid: 3.7 * threat(enemies), areas: {water: 2.3}}
  dry: {exclude: [water]}
`

// town returns 4 by 4 patches of uneven ground, each with a deck above it and a ramp down from that.
// Gaps part the patches, for generated links to cross.
func town() *graph.Mesh {
	m := &graph.Mesh{Areas: []string{"ground", "water"}}
	for i := range 16 {
		patch, shift := testlevel.Random(uint64(2*i+1)), testlevel.At(float64(43*(i%4)), 0, float64(43*(i/4)))
		patch.Polygons = append(patch.Polygons, testlevel.Ramp(27, 38, 11.3, 17.1, 4, 1.6))
		for _, p := range patch.Polygons {
			moved := graph.Polygon{Area: p.Area}
			for _, corner := range p.Corners {
				moved.Corners = append(moved.Corners, corner.Add(shift))
			}
			m.Polygons = append(m.Polygons, moved)
		}
		for _, link := range patch.Links {
			link.From, link.To = link.From.Add(shift), link.To.Add(shift)
			m.Links = append(m.Links, link)
		}
	}
	m.Geometry = testlevel.Floor(m.Polygons...)
	return m
}

func TestGoldenAnswers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	maze := testlevel.Maze(5, 24, 24)
	maze.Areas = []string{"ground", "water"}
	for i := 0; i < len(maze.Polygons); i += 11 {
		maze.Polygons[i].Area = 1
	}
	for _, c := range []struct {
		name    string
		mesh    *graph.Mesh
		spacing float64
	}{{"town", town(), 1.3}, {"hills", testlevel.Random(7), 0.9}, {"maze", maze, 1.1}} {
		t.Run(c.name, func(t *testing.T) {
			level := testlevel.BuildMesh(t, c.spacing, c.mesh)
			if level.HasGeometry() {
				options := links.Defaults(level)
				options.Slant = 38
				var err error
				if level, err = links.Generate(level, options); err != nil {
					t.Fatal(err)
				}
			}
			compare(t, "testdata/"+c.name+".txt", play(t, level))
		})
	}
}

func compare(t *testing.T, file string, got []string) {
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(got, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(strings.TrimSpace(string(text)), "\n")
	if len(got) != len(want) {
		t.Fatalf("there are %d lines of answers, and %d in %s; if the change is meant, run with -update", len(got), len(want), file)
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("%s:%d differs; if the change is meant, run with -update\n got %s\nwant %s", file, i+1, got[i], want[i])
		}
	}
}

// A game plays seeded moves on a level, and keeps a line for each group of answers.
type game struct {
	t     *testing.T
	world *inprocess.World
	level *graph.Level
	rng   *rand.Rand
	now   time.Time
	lines []string
}

const (
	agents  = 60
	queries = 60 // in each group
)

func play(t *testing.T, level *graph.Level) []string {
	cfg, err := config.Parse("golden.yaml", []byte(worldFile), level)
	if err != nil {
		t.Fatal(err)
	}
	g := &game{t: t, level: level, rng: rand.New(rand.NewPCG(1, 2)), now: time.Unix(1e9, 0)}
	g.world = inprocess.New(cfg, func() time.Time { return g.now })
	defer g.world.Close()
	g.note("level %s with %d nodes and %d links", level.Hash(), level.NumNodes(), len(level.Links()))
	for _, stage := range []string{"open", "shut"} {
		if stage == "shut" {
			g.shutGates()
		}
		// The second move leaves a past to fade.
		for range 2 {
			g.moveAgents()
			g.now = g.now.Add(3217 * time.Millisecond)
		}
		g.moveAgents()
		status, err := g.world.Status(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		g.note("%s: layers %s", stage, status.Checksum)
		g.samples(stage)
		g.bests(stage)
		g.paths(stage)
	}
	return g.lines
}

func (g *game) note(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

// digest notes a hash of some answers, and a total that shows a reader how far they have moved.
// JSON gives each float64 the digits that tell it from every other.
func (g *game) digest(name string, total float64, answers any) {
	text, err := json.Marshal(answers)
	if err != nil {
		g.t.Fatal(err)
	}
	if total == 0 {
		g.t.Errorf("%s: the answers are all 0, and so test nothing", name)
	}
	g.note("%s: total %v, hash %.8x", name, total, sha256.Sum256(text))
}

func (g *game) check(err error, refusal *msg.Error) {
	g.t.Helper()
	if err != nil || refusal != nil {
		g.t.Fatal(err, refusal)
	}
}

func (g *game) accepted(ack msg.Ack, err error) {
	g.t.Helper()
	if err != nil || ack.Refused > 0 {
		g.t.Fatal(err, ack.Errors)
	}
}

func (g *game) place() msg.Point { return g.level.Up().Out(testlevel.RandomSpot(g.level, g.rng).Pos) }

// placeNear returns a place within 12 of another.
func (g *game) placeNear(p msg.Point) msg.Point {
	for {
		if q := g.place(); g.level.Up().In(q).Dist(g.level.Up().In(p)) < 12 {
			return q
		}
	}
}

func (g *game) asker() msg.Asker {
	id := msg.AgentID(g.rng.IntN(agents))
	return msg.Asker{Agent: &id}
}

func (g *game) moveAgents() {
	var all []msg.Agent
	for id := range msg.AgentID(agents) {
		strength := float64(1+g.rng.IntN(30)) / 10
		all = append(all, msg.Agent{
			ID: id, At: g.place(), Faction: []string{"red", "blue"}[id%2], Profile: []string{"soldier", "guard", "turret"}[id%3],
			Strength: &strength, Facing: float64(g.rng.IntN(360)),
		})
	}
	g.accepted(g.world.Put(g.t.Context(), all))
}

// shutGates shuts some gates on the ground, and some across links.
func (g *game) shutGates() {
	var gates []msg.GateChange
	for i := range 12 {
		at, half := g.level.Up().In(g.place()), testlevel.At(0.1, 1, 1.7)
		if links := g.level.Links(); i%3 == 0 && len(links) > 0 {
			link := links[g.rng.IntN(len(links))]
			at = link.From.Lerp(link.To, 0.5)
		}
		low, high := msg.Point(g.level.Up().Out(at.Sub(half))), msg.Point(g.level.Up().Out(at.Add(half)))
		gates = append(gates, msg.GateChange{Name: fmt.Sprint("gate", i), Shut: true, Min: &low, Max: &high})
	}
	g.accepted(g.world.SetGates(g.t.Context(), gates))
}

func (g *game) samples(stage string) {
	for _, formula := range []string{
		"threat(allies) - 0.3 * threat(enemies)", "visited(all)", "tension", "invert(threat(all)) ^ 3",
		"threat(all) ^ 1.37", "interest(25) + visible(t) * cone(t, 130)",
	} {
		var qs []msg.SampleQuery
		for range queries {
			at := g.place()
			q := msg.SampleQuery{Asker: g.asker(), Formula: formula, At: &at}
			q.Points = map[string]msg.Point{"t": g.placeNear(at)}
			qs = append(qs, q)
		}
		answers, err := g.world.Sample(g.t.Context(), qs)
		g.check(err, nil)
		total, values := 0.0, []float64{}
		for _, a := range answers {
			g.check(nil, a.Error)
			total, values = total+a.Value, append(values, a.Value)
		}
		g.digest(stage+": sample "+formula, total, values)
	}
}

func (g *game) bests(stage string) {
	for _, q := range []msg.BestQuery{
		{Formula: "interest(20) / (1 + 0.7 * threat(enemies)) - 0.4 * visited(allies)", Radius: 15, Count: 3, Apart: 2.5, Margin: 0.01},
		{Formula: "normalize(threat(enemies)) * visible(me)", Radius: 11, Random: true, Within: 0.2, Seed: 9, Claim: 1.5},
	} {
		var qs []msg.BestQuery
		for range queries {
			q.Asker = g.asker()
			qs = append(qs, q)
		}
		answers, err := g.world.Best(g.t.Context(), qs)
		g.check(err, nil)
		total, kept := 0.0, []any{}
		for _, a := range answers {
			g.check(nil, a.Error)
			for _, spot := range a.Spots {
				total += spot.Score
			}
			kept = append(kept, a.Status, a.Spots)
		}
		g.digest(stage+": best "+q.Formula, total, kept)
	}
}

func (g *game) paths(stage string) {
	for _, kind := range []struct {
		name  string
		query msg.PathQuery
	}{
		{"plain", msg.PathQuery{}},
		{"on the ground", msg.PathQuery{Ground: true, Within: 1.9}},
		{"careful", msg.PathQuery{Route: "careful", Costs: true}},
		{"dry", msg.PathQuery{Route: "dry"}},
		{"ad hoc", msg.PathQuery{Avoid: "2.9 * threat(enemies) - 0.2 * visited(allies)"}},
	} {
		for _, reach := range []string{"near", "far"} {
			var qs []msg.PathQuery
			for range queries {
				q, from := kind.query, g.place()
				if q.Faction, q.From, q.To = "red", &from, g.place(); reach == "near" {
					q.To = g.placeNear(from)
				}
				qs = append(qs, q)
			}
			name := stage + ": paths, " + kind.name + ", " + reach
			for i, a := range g.digestPaths(name, qs) {
				qs[i].Within, qs[i].Along = 0, &msg.Waypoints{Points: a.Points, Links: a.Links}
			}
			for i, a := range g.digestPaths(name+", along", qs) {
				if a.Status != msg.PathComplete {
					g.t.Errorf("%s: path %d is %s in the tick that it was found in, at %v", name, i, a.Status, qs[i].Along.Points[len(a.Points)-1:][:2])
				}
			}
		}
	}
}

func (g *game) digestPaths(name string, qs []msg.PathQuery) []msg.PathAnswer {
	answers, err := g.world.Path(g.t.Context(), qs)
	g.check(err, nil)
	total, kept := 0.0, []any{}
	for _, a := range answers {
		g.check(nil, a.Error)
		total, kept = total+a.Cost, append(kept, a.Status, a.Points, a.Links, a.Length, a.Cost, a.Exposure, a.Costs)
	}
	g.digest(name, total, kept)
	return answers
}
