package query_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func nonZero(v float64) bool { return v != 0 }

func TestOneLargePolygon(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	a := openFloor(t, 100)
	a.put(unit(1, "blue", "soldier", 50, 50))
	for angle := 0.0; angle < 2*math.Pi; angle += 0.1 {
		a.wantSample(red, "threat(enemies)", spot(50+5*math.Cos(angle), 50+5*math.Sin(angle)), 0.5, 0.05)
	}
}

func TestAnAgentLeavesNoTrace(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	a, rng := openFloor(t, 12), rand.New(rand.NewPCG(1, 1))
	for i := range 1000 {
		moved := unit(1, []string{"red", "blue"}[i/100%2], []string{"soldier", "guard"}[i/70%2], 12*rng.Float64(), 12*rng.Float64())
		moved.Strength, moved.Facing = new(1000*rng.Float64()), 360*rng.Float64()
		a.put(moved)
	}
	if !slices.ContainsFunc(a.field("threat(all)", red), nonZero) {
		t.Fatal("the agent gives off nothing")
	}
	a.remove(1)
	for _, formula := range []string{"threat(all)", "proximity(all)", "heat", "hottest", "normalize(threat(all))"} {
		if slices.ContainsFunc(a.field(formula, red), nonZero) {
			t.Errorf("%s is not 0 everywhere", formula)
		}
	}
}

func TestWhoseInfluence(t *testing.T) {
	a := openFloor(t, 12)
	for i, faction := range []string{"red", "red", "green", "blue"} {
		soldier := unit(msg.AgentID(i+1), faction, "soldier", 5.25, 5)
		soldier.Strength = new(float64(int(1) << i))
		a.put(soldier)
	}
	asker := agent(1)
	asker.Agents = map[string]msg.AgentID{"boss": 4}
	for formula, want := range map[string]float64{
		"threat(me)": 1, "threat(allies)": 6, "threat(red)": 3, "threat(enemies)": 8, "threat(all)": 15, "threat(boss)": 8,
		"visited(me)": 0, "tension": 7 * 8,
	} {
		a.wantSample(asker, formula, nil, want, 0)
	}
	a.wantSample(red, "threat(allies)", spot(5.25, 5), 7, 0)
	a.wantSample(msg.Asker{}, "heat + threat(blue)", spot(5.25, 5), 23, 0)
}

func TestAloneAnAskerReadsExactlyNoAllies(t *testing.T) {
	a := openFloor(t, 12)
	a.shut("door", msg.Point{7, 0, 0}, msg.Point{7.3, 3, 8})
	for _, profile := range []string{"soldier", "guard"} {
		me := unit(1, "red", profile, 5.123, 4.567)
		me.Strength, me.Facing = new(777.77), 33.3
		a.put(me)
		if slices.ContainsFunc(a.field("threat(allies)", agent(1)), nonZero) {
			t.Errorf("a lone %s reads some allies", profile)
		}
		own := a.field("threat(me)", agent(1))
		if !slices.ContainsFunc(own, nonZero) || !slices.Equal(own, a.field("threat(allies)", red)) {
			t.Errorf("a %s's own map is not its layer", profile)
		}
	}
}

func TestShapes(t *testing.T) {
	floors := []graph.Polygon{testlevel.Rect(0, 9, 0, 8, 0), testlevel.Rect(11, 20, 0, 8, 0), testlevel.Rect(0, 20, 8, 12, 0)}
	wall := testlevel.Block(graph.Box{Min: testlevel.At(9.2, 0, 0), Max: testlevel.At(10.8, 3, 7.8)})
	for _, geometry := range [][][3]graph.Vec{nil, wall} {
		a := newArena(t, skirmish, testlevel.BuildMesh(t, 2, &graph.Mesh{Polygons: floors, Geometry: geometry}))
		me := unit(1, "red", "soldier", 6, 4)
		me.Facing = 90
		a.put(me)
		asker := agent(1)
		asker.Points, asker.Facings = map[string]msg.Point{"p": {14, 0, 4}, "q": {14, 0, 4}}, map[string]float64{"q": -180}
		for _, c := range []struct {
			formula    string
			x, z, want float64
		}{
			{"interest(20)", 6, 4, 1}, {"interest(20)", 3, 8, 0.75}, {"interest(20)", 14, 4, 0.4}, {"interest(10)", 14, 4, 0},
			{"ring(me, 2, 8)", 14, 4, 1}, {"ring(me, 2, 8)", 14.1, 4, 0}, {"ring(p, 2, 8)", 13, 4, 0},
			{"cone(me, 90)", 7, 6, 1}, {"cone(me, 90)", 8, 5, 0}, {"cone(p, 90)", 16, 5, 1}, {"cone(q, 90)", 16, 5, 0}, {"cone(q, 90)", 12, 5, 1},
			{"visible(me)", 8, 11, 1}, {"visible(me)", 14, 4, 0}, {"visible(p)", 18, 1, 1},
		} {
			a.wantSample(asker, c.formula, spot(c.x, c.z), c.want, 1e-9)
		}
		// At a node, reading the point and reading the whole level agree.
		const all = "interest(15) + 2 * ring(p, 2, 8) + 4 * cone(me, 100) + 8 * visible(p)"
		for n, want := range a.field(all, asker) {
			at := a.level.NodePos(graph.NodeID(n))
			a.wantSample(asker, all, spot(at.X, at.Z), want, 1e-6)
		}
	}
}

func TestExtent(t *testing.T) {
	a := openFloor(t, 30)
	boss := unit(1, "blue", "soldier", 25.25, 5)
	boss.Strength = new(4.0)
	a.put(boss, unit(2, "blue", "soldier", 5.25, 5))
	a.wantSample(red, "normalize(threat(enemies))", spot(5.25, 5), 0.25, 0)
	a.wantSample(red, "invert(threat(enemies))", spot(5.25, 5), 3, 0)
	if got := a.best(msg.BestQuery{Asker: red, Formula: "normalize(threat(enemies))", At: spot(6, 6), Radius: 4}); got.Spots[0].Score != 1 {
		t.Errorf("within a radius, the highest is %v", got.Spots)
	}
	a.remove(1)
	a.wantSample(red, "normalize(threat(enemies))", spot(5.25, 5), 1, 0)
}

// Composed tick after tick, a named map must equal its formula read afresh.
func TestNamedMapsFollowTheirInputs(t *testing.T) {
	a, rng := openFloor(t, 40), rand.New(rand.NewPCG(2, 2))
	for step := range 30 {
		moved := unit(msg.AgentID(rng.IntN(6)), []string{"red", "blue", "green"}[rng.IntN(3)], []string{"soldier", "scout"}[step%2], 40*rng.Float64(), 40*rng.Float64())
		moved.Strength = new(float64(1 + rng.IntN(3)))
		a.clock = a.clock.Add(time.Duration(rng.IntN(2)) * time.Second)
		a.put(moved)
		for _, m := range a.Snapshot().Config.Maps {
			asker := msg.Asker{Faction: []string{"red", "blue"}[step%2]}
			var reader compose.Reader
			faction, _ := a.Snapshot().Config.Faction(asker.Faction)
			reader.Bind(a.Snapshot(), m.Formula, faction, nil)
			reader.LevelMaxima()
			want := make([]float64, a.level.NumNodes())
			reader.Range(want, 0)
			for n, got := range a.field(m.Name, asker) {
				if got != float64(float32(want[n])) {
					t.Fatalf("step %d: %s is %v at node %d, and its formula %v", step, m.Name, got, n, want[n])
				}
			}
		}
	}
}

func TestFading(t *testing.T) {
	a := openFloor(t, 12)
	a.put(unit(1, "red", "scout", 2, 2))
	a.wantSample(agent(1), "visited(allies)", nil, 1, 0) // a fading kind cannot leave the asker out
	a.put(unit(1, "red", "scout", 10, 10))
	a.clock = a.clock.Add(20 * time.Second)
	a.wantSample(red, "visited(allies)", spot(2, 2), 0.25, 0.01)
	a.wantSample(red, "trail", spot(2, 2), 0.5, 0.02)
	a.wantSample(red, "trail", spot(10, 10), 2, 0)
}

func TestOneBadRowSparesTheRest(t *testing.T) {
	a := openFloor(t, 10)
	a.put(unit(1, "red", "soldier", 5, 5), unit(2, "red", "soldier", 50, 50))
	in, crowded := spot(1, 1), msg.Asker{Points: map[string]msg.Point{}}
	for i := range msg.MaxNamed + 1 {
		crowded.Points[fmt.Sprint("p", i)] = *in
	}
	named := func(name string, p msg.Point) msg.Asker { return msg.Asker{Points: map[string]msg.Point{name: p}} }
	rows := []struct {
		q    msg.SampleQuery
		code msg.Code
		text string
	}{
		{msg.SampleQuery{Formula: "1 + thret(all)", At: in}, msg.CodeBadFormula, `column 5: unknown kind or function "thret": did you mean "threat"?`},
		{msg.SampleQuery{Formula: "threat(bleu)", At: in}, msg.CodeBadFormula, `did you mean "blue"?`},
		{msg.SampleQuery{Formula: "visible(dor)", At: in, Asker: named("door", *in)}, msg.CodeBadFormula, `column 9: "dor" is not a point or agent named in the request: did you mean "door"?`},
		{msg.SampleQuery{Formula: strings.Repeat("1+", 5000) + "1", At: in}, msg.CodeLimit, "bytes long"},
		{msg.SampleQuery{Formula: "interest(5000)", At: in}, msg.CodeLimit, "the limit is 1000"},
		{msg.SampleQuery{Formula: "threat(enemies)", At: in}, msg.CodeInvalid, "give a faction or an agent"},
		{msg.SampleQuery{Formula: "tension", At: in}, msg.CodeInvalid, "give a faction or an agent"},
		{msg.SampleQuery{Formula: "threat(me)", At: in, Asker: red}, msg.CodeInvalid, "given only a place"},
		{msg.SampleQuery{Formula: "1"}, msg.CodeInvalid, "no place"},
		{msg.SampleQuery{Formula: "1", At: spot(math.NaN(), 1)}, msg.CodeInvalid, "NaN"},
		{msg.SampleQuery{Formula: "1", At: spot(60, 1)}, msg.CodeOffMesh, "[60 0 1]"},
		{msg.SampleQuery{Formula: "1", Asker: agent(2)}, msg.CodeOffMesh, "[50 0 50]"},
		{msg.SampleQuery{Formula: "interest(3)", At: in, Asker: agent(2)}, msg.CodeOffMesh, "interest(3)"},
		{msg.SampleQuery{Formula: "1", Asker: agent(3)}, msg.CodeUnknownAgent, "no agent 3"},
		{msg.SampleQuery{Formula: "1", At: in, Asker: msg.Asker{Faction: "rde"}}, msg.CodeUnknownName, `did you mean "red"?`},
		{msg.SampleQuery{Formula: "1", Asker: msg.Asker{Agent: agent(1).Agent, Faction: "blue"}}, msg.CodeInvalid, `of faction "red"`},
		{msg.SampleQuery{Formula: "1", At: in, Asker: named("me", *in)}, msg.CodeInvalid, "reserved"},
		{msg.SampleQuery{Formula: "1", At: in, Asker: named("p", *spot(math.Inf(1), 0))}, msg.CodeInvalid, "+Inf"},
		{msg.SampleQuery{Formula: "1", At: in, Asker: msg.Asker{Facings: map[string]float64{"me": math.NaN()}}}, msg.CodeInvalid, "NaN"},
		{msg.SampleQuery{Formula: "1", At: in, Asker: crowded}, msg.CodeLimit, "the limit is 32"},
		{msg.SampleQuery{Formula: "1", At: in, Fresh: msg.Fresh{MinTick: 1 << 60}}, msg.CodeNotReady, "min_tick"},
	}
	var qs []msg.SampleQuery
	for _, row := range rows {
		qs = append(qs, row.q, msg.SampleQuery{Formula: "7", At: spot(-0.2, 1)})
	}
	answers, err := a.Sample(t.Context(), qs)
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range rows {
		wantRefusal(t, answers[2*i].Error, row.code, row.text)
		if good := answers[2*i+1]; good.Error != nil || good.Value != 7 || !good.Snapped || good.Tick != a.Snapshot().Tick {
			t.Errorf("after %q, the good row is %+v", row.text, good)
		}
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantRefusal(t, a.Answerer().Sample(ended, a.Snapshot(), a.clock, qs[1:2])[0].Error, msg.CodeUnavailable, "ended")
}

func TestExplain(t *testing.T) {
	a := openFloor(t, 30)
	a.put(unit(1, "red", "soldier", 10.25, 10), unit(2, "green", "soldier", 15.25, 10), unit(9, "blue", "soldier", 29, 29))
	for i := range 4 {
		a.put(unit(msg.AgentID(10+i), "blue", "soldier", 10.25, 18-2*float64(i)))
	}
	const formula = "threat(enemies) - 2 * threat(allies) + interest(5) + tension"
	answers, err := a.Explain(t.Context(), []msg.ExplainQuery{{SampleQuery: msg.SampleQuery{Asker: agent(1), Formula: formula}, Top: 2}})
	if err != nil || answers[0].Error != nil {
		t.Fatal(err, answers)
	}
	a.wantSample(agent(1), formula, nil, answers[0].Value, 0)
	var got []string
	for _, term := range answers[0].Terms {
		line := fmt.Sprintf("%s/%s = %.2f of %d", term.In, term.Term, term.Value, term.Contributors)
		for _, c := range term.Agents {
			line += fmt.Sprintf(", %d: %.2f", c.ID, c.Value)
		}
		got = append(got, line)
	}
	want := []string{
		"/threat(enemies) = 2.00 of 4, 13: 0.80, 12: 0.60",
		"/threat(allies) = 0.50 of 1, 2: 0.50",
		"/interest(5) = 1.00 of 0",
		"/tension = 3.00 of 0",
		"tension/threat(allies) = 1.50 of 2, 1: 1.00, 2: 0.50",
		"tension/threat(enemies) = 2.00 of 4, 13: 0.80, 12: 0.60",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// Explain must find every agent that counts, however coarse the level.
func TestContributionsAddUp(t *testing.T) {
	l, rng := testlevel.BuildMesh(t, 4, testlevel.Random(3)), rand.New(rand.NewPCG(3, 3))
	a := newArena(t, skirmish, l)
	for id := range msg.AgentID(msg.MaxContributors) {
		a.put(msg.Agent{ID: id, Faction: "blue", Profile: []string{"soldier", "guard"}[id%2], At: l.Up().Out(testlevel.RandomSpot(l, rng).Pos)})
	}
	for range 200 {
		at := msg.Point(l.Up().Out(testlevel.RandomSpot(l, rng).Pos))
		answers, err := a.Explain(t.Context(), []msg.ExplainQuery{{SampleQuery: msg.SampleQuery{Formula: "threat(blue)", At: &at}, Top: msg.MaxContributors}})
		if err != nil || answers[0].Error != nil {
			t.Fatal(err, answers)
		}
		sum := 0.0
		for _, c := range answers[0].Terms[0].Agents {
			sum += c.Value
		}
		if math.Abs(sum-answers[0].Value) > 1e-9 {
			t.Fatalf("at %v the agents add up to %v of %v", at, sum, answers[0].Value)
		}
	}
}
