package query_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const twoSides = "factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}\n"

const shortWorld = twoSides + `
profiles:
  mine: {threat: {range: 1}}
  pin: {threat: {range: 1, anchor: exact}}
  pike: {threat: {range: 12}}
  archer: {threat: {range: 30}}
  scout: {visited: {range: 1.5}}
kinds: {visited: {half_life: 10s}}
maps: {danger: threat(enemies), squared: danger * danger, scaled: normalize(squared)}
`

func coarseFloor(tb testing.TB, world string) *arena {
	return newArena(tb, world, testlevel.Build(tb, 4, testlevel.Rect(0, 120, 0, 120, 0)))
}

func TestSampleIsNearTheClosedForm(t *testing.T) {
	ranges, world := []float64{1, 1.5, 3, 6, 15, 24.5, 29, 30, 35, 45}, twoSides+"profiles:\n"
	for i, r := range ranges {
		world += fmt.Sprintf("  p%d: {k%d: {range: %g}}\n", i, i, r)
	}
	a, rng := coarseFloor(t, world), rand.New(rand.NewPCG(4, 4))
	for i, r := range ranges {
		worst, bar := 0.0, 0.001
		if r >= 30 {
			bar = 0.1
		}
		for range 40 {
			x, z := 50+20*rng.Float64(), 50+20*rng.Float64()
			a.put(unit(1, "blue", fmt.Sprint("p", i), x, z))
			for range 40 {
				sin, cos := math.Sincos(7 * rng.Float64())
				d := 1.1 * r * rng.Float64()
				worst = max(worst, math.Abs(a.sample(red, fmt.Sprintf("k%d(blue)", i), spot(x+d*cos, z+d*sin))-max(0, 1-d/r)))
			}
		}
		if t.Logf("range %g: %.3f", r, worst); worst > bar {
			t.Errorf("at range %g the error is up to %g", r, worst)
		}
	}
}

// The oracle is each agent's own map with an exact anchor, which spreads the other way, from the agent.
func TestShortRangesEqualEachAgentsMap(t *testing.T) {
	for seed, settings := range []string{
		"curve: {power: 2}", "links: true", "spread: sight", "spread: sight_or_walk, links: true", "spread: radial", "cone: 100",
	} {
		l, rng := testlevel.BuildMesh(t, 4, testlevel.Realistic(uint64(seed))), rand.New(rand.NewPCG(uint64(seed), 5))
		a := newArena(t, twoSides+"profiles: {p: {k: {range: 12, anchor: exact, "+settings+"}}}", l)
		for id := range msg.AgentID(10 + 30*(seed%3)) {
			a.put(msg.Agent{ID: id, Faction: "blue", Profile: "p", At: l.Up().Out(testlevel.RandomSpot(l, rng).Pos), Facing: 360 * rng.Float64()})
		}
		wrong, field := 0, a.field("k(blue)", red)
		for n, want := range field {
			if got := a.sample(red, "k(blue)", new(msg.Point(l.Up().Out(l.NodePos(graph.NodeID(n)))))); math.Abs(got-want) > 0.02 {
				wrong++
			}
		}
		// A node on a step, or on a line that grazes a corner, may go either way.
		if t.Logf("%s: %d of %d", settings, wrong, len(field)); wrong > len(field)/50 || !slices.ContainsFunc(field, nonZero) {
			t.Errorf("%s: %d of %d nodes differ", settings, wrong, len(field))
		}
	}
}

func TestShortRangesRoundWallsAndThroughLinks(t *testing.T) {
	mesh := &graph.Mesh{
		Polygons: []graph.Polygon{testlevel.Rect(0, 10, 0, 10, 3), testlevel.Rect(0, 20, 0, 10, 0), testlevel.Rect(100, 110, 0, 10, 0)},
		Links: []graph.Link{
			{From: testlevel.At(9, 3, 5), To: testlevel.At(11, 0, 5), Kind: graph.Drop, Cost: 4},
			{From: testlevel.At(15, 0, 5), To: testlevel.At(105, 0, 5), Kind: graph.Custom, Cost: 1},
		},
	}
	a := newArena(t, twoSides+"profiles: {p: {k: {range: 10, links: true}, plain: {range: 10}}}", testlevel.BuildMesh(t, 4, mesh))
	a.put(msg.Agent{ID: 1, Faction: "blue", Profile: "p", At: msg.Point{8, 3, 5}}, unit(2, "red", "p", 13, 5))
	a.wantSample(red, "k(blue)", spot(12, 5), 0.4, 1e-9)
	a.wantSample(red, "plain(blue)", spot(8, 5), 0, 0)
	a.wantSample(red, "k(red)", &msg.Point{8, 3, 5}, 0, 0)
	a.wantSample(red, "k(red)", spot(107, 5), 0.5, 1e-9)
	a.shut("wall", msg.Point{14, -1, -1}, msg.Point{14.5, 2, 7})
	a.wantSample(red, "plain(red)", spot(15.5, 5), 1-(2*math.Sqrt(5)+0.5)/10, 0.005)
}

func TestAMineBetweenNodes(t *testing.T) {
	a := coarseFloor(t, shortWorld)
	at, beside := spot(61, 61), spot(61.5, 61)
	for _, profile := range []string{"mine", "pin"} {
		mine := unit(1, "blue", profile, 61, 61)
		mine.Strength = new(2.0)
		a.put(mine)
		for formula, want := range map[string]float64{
			"threat(enemies)": 1, "squared": 1, "scaled": 0.25, "normalize(threat(enemies))": 0.5, "invert(danger)": 1, "threat(blue) > 0.9": 1,
		} {
			a.wantSample(red, formula, beside, want, 1e-9)
		}
		a.wantSample(red, "threat(enemies)", spot(62, 60), 0, 0)
		a.wantSample(agent(1), "threat(me) + 10 * threat(allies)", beside, 1, 1e-9)
	}
	a.remove(1)
	a.put(unit(2, "blue", "archer", 50, 60))
	archer := a.sample(red, "threat(enemies)", at)
	a.put(unit(1, "blue", "mine", 61, 61))
	a.wantSample(red, "threat(enemies)", at, archer+1, 1e-9)
	a.wantSample(agent(1), "threat(allies)", at, archer, 1e-9)

	a.put(unit(3, "red", "scout", 21, 21))
	a.wantSample(red, "visited(red)", spot(21, 21.75), 0.5, 1e-9)
	a.wantSample(red, "visited(red)", spot(22.5, 20), 0, 0)
	a.remove(3)
	a.clock = a.clock.Add(10 * time.Second)
	if past := max(a.sample(red, "visited(red)", spot(22, 20)), a.sample(red, "visited(red)", spot(20, 22))); math.Abs(past-0.5) > 0.01 {
		t.Errorf("the scout's node remembers %v", past)
	}
}

func TestACrowdPassesToTheLayerAndHidesNoMine(t *testing.T) {
	a, rng := coarseFloor(t, shortWorld), rand.New(rand.NewPCG(6, 6))
	at, last := spot(61, 61), 0.0
	for id := range msg.AgentID(400) {
		a.put(unit(id+10, "blue", "pike", 51+20*rng.Float64(), 51+20*rng.Float64()))
		value := a.sample(red, "threat(blue)", at)
		if math.Abs(value-last) > 1.2 {
			t.Fatalf("agent %d takes the value from %v to %v", id, last, value)
		}
		if last = value; id%50 != 0 {
			continue
		}
		a.put(unit(1, "blue", "mine", 61.5, 61))
		a.wantSample(red, "threat(blue)", at, value+0.5, 1e-9)
		a.remove(1)
	}
	var layer float64
	field := a.field("threat(blue)", red)
	for _, w := range a.level.AppendWeights(nil, testlevel.Snap(t, a.level, 61, 0, 61)) {
		layer += w.Share * field[w.Node]
	}
	a.wantSample(red, "threat(blue)", at, layer, 1e-9)
}

func TestDetailShowsAMineAsADisc(t *testing.T) {
	a := coarseFloor(t, shortWorld)
	a.put(unit(1, "blue", "mine", 61, 61))
	scope := query.DetailScope{View: a.level.Bounds(), Finest: 0.05, Work: 100_000}
	d, err := a.Answerer().Detail(a.Snapshot(), "danger", red, scope)
	if err != nil {
		t.Fatal(err)
	}
	volume := 0.0
	for _, cell := range d.Cells {
		for _, c := range cell.Triangles {
			area := math.Abs(d.Points[c[1]].Sub(d.Points[c[0]]).Cross(d.Points[c[2]].Sub(d.Points[c[0]])).Y) / 2
			volume += area * (d.Values[c[0]] + d.Values[c[1]] + d.Values[c[2]]) / 3
		}
	}
	wantNear(t, "the cone's volume", volume, math.Pi/3, 0.02)
	scope.Work = 100
	if d, _ = a.Answerer().Detail(a.Snapshot(), "danger", red, scope); len(d.Points) > 110 {
		t.Errorf("%d points for a work of 100", len(d.Points))
	}
}

// BenchmarkSampleInACrowd reads the crowd scene's kinds, on the level that KEHAI_BENCH_LEVEL names or on open floor.
func BenchmarkSampleInACrowd(b *testing.B) {
	l := testlevel.Build(b, 8, testlevel.Rect(0, 1000, 0, 1000, 0))
	if path := os.Getenv("KEHAI_BENCH_LEVEL"); path != "" {
		var err error
		if l, err = graph.Load(path); err != nil {
			b.Fatal(err)
		}
	}
	for _, count := range []int{1000, 100_000} {
		a := newArena(b, twoSides+"profiles: {soldier: {proximity: {range: 15}, threat: {range: 30, curve: {power: 4}}}}", l)
		rng, agents := rand.New(rand.NewPCG(7, 7)), make([]msg.Agent, count)
		for i := range agents {
			at := l.Up().Out(l.NodePos(graph.NodeID(rng.IntN(l.NumNodes()))).Add(graph.Vec{X: rng.Float64(), Z: rng.Float64()}))
			agents[i] = msg.Agent{ID: msg.AgentID(i), Faction: []string{"red", "blue"}[i%2], Profile: "soldier", At: at}
		}
		a.put(agents...)
		answerer, s := query.New(query.Options{Workers: 1}), a.Snapshot()
		for _, formula := range []string{"threat(enemies)", "proximity(enemies)"} {
			b.Run(fmt.Sprintf("%d/%s", count, formula), func(b *testing.B) {
				qs := make([]msg.SampleQuery, 1000)
				for i := range qs {
					qs[i] = msg.SampleQuery{Asker: red, Formula: formula, At: &agents[rng.IntN(count)].At}
				}
				answerer.Sample(b.Context(), s, a.clock, qs)
				for b.Loop() {
					answerer.Sample(b.Context(), s, a.clock, qs)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(qs)), "ns/sample")
			})
		}
	}
}
