package query_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestWithNothingToFleeTheAskerStays(t *testing.T) {
	a, rng := openFloor(t, 10), rand.New(rand.NewPCG(1, 1))
	for range 30 {
		at := spot(10*rng.Float64(), 10*rng.Float64())
		for _, c := range []struct {
			formula string
			lowest  bool
			want    msg.BestStatus
		}{
			{"normalize(threat(enemies))", true, msg.BestStay},
			{"1 - normalize(threat(enemies))", false, msg.BestStay},
			{"0.1 + threat(enemies)", false, msg.BestStay},
			{"invert(normalize(threat(enemies))) * interest(5)", false, msg.BestNone},
		} {
			got := a.best(msg.BestQuery{Asker: red, Formula: c.formula, Lowest: c.lowest, At: at, Radius: 5})
			if got.Status != c.want || len(got.Spots) != 1 || got.Spots[0].At != *at {
				t.Fatalf("%s from %v: %+v", c.formula, at, got)
			}
		}
	}
}

func TestRandomPicks(t *testing.T) {
	for _, spacing := range []float64{0.5, 4, 20} {
		a := newArena(t, skirmish, testlevel.Build(t, spacing, testlevel.Rect(0, 10, 0, 10, 0)))
		rng, qs := rand.New(rand.NewPCG(1, 1)), make([]msg.BestQuery, 1000)
		for i := range qs {
			qs[i] = msg.BestQuery{Formula: []string{"1", "0"}[i%2], At: spot(10*rng.Float64(), 10*rng.Float64()), Radius: 1, Random: true, Seed: uint64(i)}
		}
		for i, got := range a.bests(qs...) {
			if len(got.Spots) != 1 || apart(got.Spots[0].At, *qs[i].At) > 1+1e-6 {
				t.Fatalf("spacing %v, from %v: %+v", spacing, qs[i].At, got)
			}
		}
	}

	// The 13 candidates within 0.6 of the asker are equally likely, and no other is picked.
	a, counts := openFloor(t, 10), map[msg.Point]int{}
	q := msg.BestQuery{Formula: "interest(10)", At: spot(5, 5), Radius: 3, Random: true, Within: 0.06}
	for q.Seed = range 1300 {
		counts[a.best(q).Spots[0].At]++
	}
	for at, n := range counts {
		if apart(at, *q.At) > 0.6 || n < 60 || n > 140 {
			t.Errorf("%v was picked %d times in 1300", at, n)
		}
	}
	if first, again := a.best(q), a.best(q); !reflect.DeepEqual(first, again) {
		t.Error("one seed gave two picks")
	}
}

func TestHighestLowestAndMargin(t *testing.T) {
	a := openFloor(t, 30)
	a.put(unit(1, "blue", "soldier", 10.25, 15))
	q := msg.BestQuery{Asker: red, Formula: "threat(enemies)", At: spot(15.25, 15), Radius: 12}
	if got := a.best(q); got.Status != msg.BestFound || got.Spots[0] != (msg.Spot{At: *spot(10.25, 15), Score: 1, Distance: 5}) {
		t.Errorf("highest: %+v", got)
	}
	q.Lowest = true // much of the floor is 0, and the nearest of it wins
	if got := a.best(q); got.Spots[0] != (msg.Spot{At: *spot(20.25, 15), Score: 0, Distance: 5}) {
		t.Errorf("lowest: %+v", got)
	}
	for margin, want := range map[float64]msg.BestStatus{0.49: msg.BestFound, 0.51: msg.BestStay} {
		if q.Margin = margin; a.best(q).Status != want {
			t.Errorf("margin %v: %+v", margin, a.best(q))
		}
	}
}

// Each spot must be as good as any node that is clear of walls and of the spots before it.
func TestTopSpotsEqualAPlainSearch(t *testing.T) {
	a := openFloor(t, 12)
	a.put(unit(1, "blue", "soldier", 0.1, 3), unit(2, "blue", "soldier", 8, 9))
	const formula = "proximity(enemies)"
	got := a.best(msg.BestQuery{Asker: red, Formula: formula, At: spot(0, 12), Radius: 20, Count: 8, Apart: 2, Clearance: new(1.0)}).Spots
	if len(got) != 8 {
		t.Fatal(got)
	}
	field := make([]float64, a.level.NumNodes())
	for n := range field {
		field[n] = a.sample(red, formula, new(msg.Point(a.level.Up().Out(a.level.NodePos(graph.NodeID(n))))))
	}
	for i, s := range got {
		want := 0.0
		for n, v := range field {
			p := a.level.NodePos(graph.NodeID(n))
			usable := min(p.X, p.Z, 12-p.X, 12-p.Z) >= 1
			for _, earlier := range got[:i] {
				usable = usable && apart(earlier.At, *spot(p.X, p.Z)) >= 2
			}
			if usable {
				want = max(want, v)
			}
		}
		if s.Score < want || min(s.At[0], s.At[2], 12-s.At[0], 12-s.At[2]) < 1 {
			t.Errorf("spot %d is %+v, want it clear with a score of %v or more", i, s, want)
		}
		a.wantSample(red, formula, &s.At, s.Score, 1e-9)
	}
}

func TestOnlyWhereTheAskerCanGo(t *testing.T) {
	drop := graph.Link{From: testlevel.At(9.5, 3, 2), To: testlevel.At(11, 0, 2), Kind: graph.Drop}
	mesh := &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 10, 0, 4, 3), testlevel.Rect(10, 30, 0, 4, 0)}, Links: []graph.Link{drop}}
	a := newArena(t, skirmish, testlevel.BuildMesh(t, 0.5, mesh))
	top, bottom := msg.Point{5.25, 3, 2}, msg.Point{20.25, 0, 2}
	seek := func(from, to msg.Point, route string) msg.BestAnswer {
		asker := msg.Asker{Faction: "red", Points: map[string]msg.Point{"p": to}}
		return a.best(msg.BestQuery{Asker: asker, Formula: "ring(p, 0, 0.1)", At: &from, Radius: 25, Route: route, Path: true})
	}
	down := seek(top, bottom, "")
	if path := down.Path; apart(down.Spots[0].At, bottom) > 0.1 || path.Status != msg.PathComplete || len(path.Links) != 1 || math.Abs(path.Length-down.Spots[0].Distance) > 0.1 {
		t.Errorf("down the ledge: %+v by %+v", down, path)
	}
	if got := seek(bottom, top, ""); got.Status != msg.BestNone {
		t.Errorf("up the ledge: %+v", got)
	}
	if got := seek(top, bottom, "grounded"); got.Status != msg.BestNone {
		t.Errorf("by a route with no links: %+v", got)
	}
	a.shut("door", msg.Point{15, 0, 0}, msg.Point{15.2, 3, 4})
	if got := seek(top, bottom, "careful"); got.Status != msg.BestNone {
		t.Errorf("through a shut gate: %+v", got)
	}
}

func TestClaims(t *testing.T) {
	a := openFloor(t, 20)
	a.put(unit(1, "blue", "soldier", 10, 10))
	var qs []msg.BestQuery
	for i := range 100 {
		q := msg.BestQuery{Asker: red, Formula: "threat(enemies)", At: spot(8, 8), Radius: 8}
		if i%5 == 0 {
			q.Claim, q.Formula = 1.5, []string{q.Formula, "0"}[i/5%2]
		}
		qs = append(qs, q)
	}
	ask := func(workers int) []msg.BestAnswer {
		answerer := query.New(query.Options{Workers: workers})
		return answerer.Best(t.Context(), a.Snapshot(), a.clock, qs)
	}
	answers := ask(1)
	for i, got := range answers {
		if qs[i].Claim == 0 && got.Spots[0] != answers[0].Spots[0] {
			t.Errorf("row %d claims nothing, yet was given %v", i, got.Spots)
		}
		for j := range i {
			if qs[i].Claim > 0 && qs[j].Claim > 0 && apart(got.Spots[0].At, answers[j].Spots[0].At) < 1.5 {
				t.Errorf("rows %d and %d share %v", j, i, got.Spots)
			}
		}
	}
	if !reflect.DeepEqual(ask(5), answers) {
		t.Error("the answers depend on the number of workers")
	}
	tight := msg.BestQuery{Formula: "1", At: spot(3, 3), Radius: 1, Claim: 5}
	if got := a.bests(tight, tight)[1]; got.Status != msg.BestNone || len(got.Spots) != 0 {
		t.Errorf("with every place claimed: %+v", got)
	}
}

func TestBestRefusals(t *testing.T) {
	a := openFloor(t, 4)
	for _, c := range []struct {
		q    msg.BestQuery
		code msg.Code
		text string
	}{
		{msg.BestQuery{}, msg.CodeInvalid, "radius is 0"},
		{msg.BestQuery{Radius: math.NaN()}, msg.CodeInvalid, "radius is NaN"},
		{msg.BestQuery{Radius: 1001}, msg.CodeLimit, "the limit is 1000"},
		{msg.BestQuery{Radius: 1, Count: -1}, msg.CodeInvalid, "count is -1"},
		{msg.BestQuery{Radius: 1, Count: 257}, msg.CodeLimit, "count is 257"},
		{msg.BestQuery{Radius: 1, Apart: -1}, msg.CodeInvalid, "apart is -1"},
		{msg.BestQuery{Radius: 1, Claim: math.Inf(1)}, msg.CodeInvalid, "claim is +Inf"},
		{msg.BestQuery{Radius: 1, Clearance: new(11.0)}, msg.CodeLimit, "clearance is 11"},
		{msg.BestQuery{Radius: 1, Within: 1}, msg.CodeInvalid, "set random too"},
		{msg.BestQuery{Radius: 1, Route: "carfeul"}, msg.CodeUnknownName, `did you mean "careful"?`},
		{msg.BestQuery{Radius: 1, Path: true, Avoid: "1 +"}, msg.CodeBadFormula, "column 4"},
	} {
		c.q.Formula, c.q.At = "1", spot(2, 2)
		answers, err := a.Best(t.Context(), []msg.BestQuery{c.q})
		if err != nil || len(answers[0].Spots) > 0 {
			t.Fatal(err, answers)
		}
		wantRefusal(t, answers[0].Error, c.code, c.text)
	}
}

// A longer batch allocates only each further answer's list of spots.
func TestBestAllocatesOnlyItsAnswers(t *testing.T) {
	a := openFloor(t, 12)
	a.put(unit(1, "red", "soldier", 5, 5), unit(2, "blue", "soldier", 7, 6))
	answerer, s := query.New(query.Options{Workers: 1}), a.Snapshot()
	qs := make([]msg.BestQuery, 11)
	for i := range qs {
		qs[i] = msg.BestQuery{Asker: agent(1), Formula: flee + " - proximity(allies)", Radius: 4}
	}
	allocations := func(rows int) float64 {
		return testing.AllocsPerRun(10, func() { answerer.Best(t.Context(), s, a.clock, qs[:rows]) })
	}
	if more := allocations(11) - allocations(1); more != 10 {
		t.Errorf("10 more rows make %v more allocations", more)
	}
}

func TestNormalizeKeepsTheOrderOfANegativeMap(t *testing.T) {
	a := openFloor(t, 30)
	a.put(unit(1, "red", "soldier", 15, 15), unit(2, "blue", "soldier", 14, 15))
	want := a.best(msg.BestQuery{Asker: agent(1), Formula: "-threat(enemies)", Radius: 12}).Spots[0].At
	for _, formula := range []string{"normalize(-threat(enemies))", "normalize(-1 - threat(enemies))"} {
		if got := a.best(msg.BestQuery{Asker: agent(1), Formula: formula, Radius: 12}).Spots[0].At; got != want {
			t.Errorf("%s is highest at %v, want %v", formula, got, want)
		}
	}
}
