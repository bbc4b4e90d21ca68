package query_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The slow way to find the best is to sample a fine grid.
func TestBestIsAsGoodAsAFineGrid(t *testing.T) {
	const world = "factions: {red: {}}\nprofiles: {healer: {aura: {range: 2}}}"
	a, rng := newArena(t, world, yard(t)), rand.New(rand.NewPCG(5, 5))
	for trial := range max(testenv.Seeds(12), 6) {
		formula := []string{
			"ring(t, 2, 2.5) * visible(t) * interest(30)", "(1 - visible(t)) * interest(30)", "aura(all) * interest(30)",
			"cone(t, 8) * interest(30)", "(distance(t) < 3) * interest(30) - aura(all)", "visible(t) * visible(me) * ring(t, 0, 4) * interest(30)",
		}[trial%6]
		x, z := 12.5+3*rng.Float64(), 3+4*rng.Float64()
		a.put(unit(1, "red", "healer", x, z), unit(2, "red", "healer", x+1, z+2*rng.Float64()), unit(3, "red", "healer", 13+5*rng.Float64(), 2+7*rng.Float64()))
		asker := naming("t", x, z)
		asker.Agent = new(msg.AgentID(3))
		got := a.best(msg.BestQuery{Asker: asker, Formula: formula, Radius: 25, Clearance: new(0.0)}).Spots[0]
		a.wantSample(asker, formula, &got.At, got.Score, 1e-6)
		var grid []msg.SampleQuery
		for i := range 60 * 50 {
			grid = append(grid, msg.SampleQuery{Asker: asker, Formula: formula, At: spot(7.05+0.25*float64(i%60), 0.05+0.25*float64(i/60))})
		}
		for i, sample := range a.Answerer().Sample(t.Context(), a.Snapshot(), a.clock, grid) {
			if sample.Error == nil && !sample.Snapped && sample.Value > got.Score+0.025 {
				t.Fatalf("trial %d: %s is %v at %v, and best gives %+v", trial, formula, sample.Value, *grid[i].At, got)
			}
		}
	}
}

func TestSpotsThatScoreNothingAreLeftOut(t *testing.T) {
	a := newArena(t, skirmish, testlevel.Build(t, 0, testlevel.Rect(0, 30, 0, 30, 0)))
	a.put(unit(1, "blue", "soldier", 15, 15))
	for _, c := range []struct {
		q            msg.BestQuery
		status       msg.BestStatus
		fewest, most int
		low, high    float64
	}{
		{msg.BestQuery{Formula: "ring(t, 0, 0.6)"}, msg.BestFound, 1, 1, 1, 1},
		{msg.BestQuery{Formula: "ring(t, 0, 0.6)", Random: true, Within: 5}, msg.BestFound, 1, 1, 1, 1},
		{msg.BestQuery{Formula: "-ring(t, 0, 0.6)", Lowest: true}, msg.BestFound, 1, 1, -1, -1},
		{msg.BestQuery{Formula: "ring(t, 0, 0.6)", Margin: 2}, msg.BestStay, 1, 1, 0, 0},
		{msg.BestQuery{Formula: "ring(t, 90, 91)"}, msg.BestNone, 1, 1, 0, 0},
		{msg.BestQuery{Formula: "ring(t, 90, 91)", Random: true}, msg.BestNone, 1, 1, 0, 0},
		{msg.BestQuery{Formula: "threat(enemies)", Lowest: true}, msg.BestFound, 6, 6, 0, 0},
		{msg.BestQuery{Formula: "-threat(enemies)"}, msg.BestFound, 6, 6, 0, 0},
		{msg.BestQuery{Formula: "-1 - threat(enemies)"}, msg.BestFound, 6, 6, -1, -1},
		{msg.BestQuery{Formula: "threat(enemies)", MinScore: new(0.8)}, msg.BestFound, 2, 6, 0.8, 1},
		{msg.BestQuery{Formula: "threat(enemies)", MinScore: new(0.95)}, msg.BestFound, 1, 1, 0.95, 1},
		{msg.BestQuery{Formula: "threat(enemies)", MinScore: new(1.5)}, msg.BestNone, 0, 0, 0, 0},
	} {
		c.q.Asker, c.q.At, c.q.Radius, c.q.Count, c.q.Apart = naming("t", 15.4, 15.3), spot(12, 15), 12, 6, 1.5
		got := a.best(c.q)
		ok := got.Status == c.status && len(got.Spots) >= c.fewest && len(got.Spots) <= c.most
		for _, s := range got.Spots {
			ok = ok && s.Score >= c.low && s.Score <= c.high
		}
		if !ok {
			t.Errorf("%+v: %+v", c.q, got)
		}
	}
}

func TestAWideBodyGetsNoSpotBehindANarrowDoor(t *testing.T) {
	l := testlevel.Build(t, 0, testlevel.Rect(0, 10, 0, 10, 0), testlevel.Rect(10, 12, 4.5, 5.5, 0), testlevel.Rect(12, 22, 0, 10, 0))
	a := newArena(t, "factions: {red: {}}\nroutes: {ogre: {radius: 1}, rat: {radius: 0.2}}", l)
	for route, want := range map[string][2]float64{"rat": {17, 17}, "ogre": {8.9, 9.2}} {
		got := a.best(msg.BestQuery{Asker: naming("t", 17, 5), Formula: "-distance(t)", At: spot(3, 3), Radius: 30, Route: route, Path: true})
		if x := got.Spots[0].At[0]; x < want[0] || x > want[1] || got.Path.Status != msg.PathComplete || math.Abs(got.Path.Length-got.Spots[0].Distance) > 1e-6 {
			t.Errorf("%s: %+v by %+v", route, got, got.Path)
		}
	}
}

func TestBestKeepsToOneSideOfAnAreasBorder(t *testing.T) {
	pond := testlevel.Rect(10, 10.7, 0, 6, 0)
	pond.Area = 1
	mesh := &graph.Mesh{Areas: []string{"0", "water"}, Polygons: []graph.Polygon{testlevel.Rect(0, 10, 0, 6, 0), pond, testlevel.Rect(10.7, 20, 0, 6, 0)}}
	a := newArena(t, "factions: {red: {}}", testlevel.BuildMesh(t, 0, mesh))
	for _, x := range []float64{3, 17} {
		got := a.best(msg.BestQuery{Formula: "area(water)", At: spot(x, 3), Radius: 10, Count: 20, Apart: 1})
		for _, s := range got.Spots {
			a.wantSample(red, "area(water)", &s.At, 1, 0)
		}
		if len(got.Spots) < 4 {
			t.Errorf("from %v: %+v", x, got)
		}
	}
}

func TestBestDoesNotDependOnHowTheGroundCameAbout(t *testing.T) {
	var answers [2][]msg.BestAnswer
	for order := range answers {
		a := newArena(t, skirmish, yard(t))
		for i := range 3 {
			x := 14 + 4*float64([]int{i, 2 - i}[order])
			a.shut(fmt.Sprint("crate", x), msg.Point{x, 0, x - 4}, msg.Point{x + 1.3, 3, x - 2.9})
		}
		a.put(unit(1, "blue", "soldier", 17, 13))
		for i, formula := range []string{"ring(t, 1, 3)", "1 - visible(t)", "threat(enemies)", "1"} {
			for _, random := range []bool{false, true} {
				q := msg.BestQuery{Asker: naming("t", 17, 13), Formula: formula, At: spot(16, 16), Radius: 12, Count: 9, Apart: 1, Random: random, Seed: uint64(i)}
				answers[order] = append(answers[order], a.best(q))
			}
		}
	}
	if !reflect.DeepEqual(answers[0], answers[1]) {
		t.Errorf("%+v\n%+v", answers[0], answers[1])
	}
}

// BenchmarkBest asks for one spot within 20 m in the yard, by formulas of each sort.
func BenchmarkBest(b *testing.B) {
	const world = "factions: {red: {}}\nprofiles: {npc: {threat: {range: 30}, aura: {range: 2}}}"
	l, rng := yard(b), rand.New(rand.NewPCG(1, 1))
	a, answerer := newArena(b, world, l), query.New(query.Options{Workers: 1})
	for id := range msg.AgentID(10) {
		a.put(msg.Agent{ID: id, Faction: "red", Profile: "npc", At: l.Up().Out(testlevel.RandomSpot(l, rng).Pos)})
	}
	for _, c := range [][2]string{
		{"plain", "threat(all) * interest(30)"}, {"lowest", "-threat(all)"}, {"visible", "threat(all) * interest(30) * visible(t)"},
		{"ring", "ring(t, 1, 2) * interest(30)"}, {"short", "aura(all) * interest(30)"},
	} {
		qs := make([]msg.BestQuery, 100)
		for i := range qs {
			me, t := testlevel.RandomSpot(l, rng).Pos, testlevel.RandomSpot(l, rng).Pos
			qs[i] = msg.BestQuery{Asker: naming("t", t.X, t.Z), Formula: c[1], At: spot(me.X, me.Z), Radius: 20}
		}
		b.Run(c[0], func(b *testing.B) {
			for s, i := a.Snapshot(), 0; b.Loop(); i++ {
				if err := answerer.Best(b.Context(), s, a.clock, qs[i%len(qs):][:1])[0].Error; err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
