package query_test

import (
	"container/heap"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const minefield = `
world: minefield
factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}
profiles:
  mine: {threat: {range: 0.5, curve: flat}}
  trap: {threat: {range: 1.5, anchor: exact}}
  brute: {threat: {range: 3}}
  sentry: {threat: {range: 5, spread: sight, cone: 120}}
  captain: {threat: {range: 8}}
  tower: {threat: {range: 40, spread: radial}}
routes:
  careful: {avoid: 20 * threat(enemies)}
  wide: {avoid: 20 * threat(enemies), radius: 0.4}
`

const minefieldAvoid = "20 * threat(enemies)"

// minedHouse has a ground floor, a ramp and a storey above it, with walls and crates at random.
func minedHouse(tb testing.TB, rng *rand.Rand) *arena {
	a := newArena(tb, minefield, testlevel.Build(tb, 4,
		testlevel.Rect(0, 24, 0, 12, 0), testlevel.Rect(0, 4, 12, 15, 0), testlevel.Ramp(4, 20, 12, 15, 0, 4),
		testlevel.Rect(20, 24, 12, 15, 4), testlevel.Rect(8, 24, 4, 11.5, 4), testlevel.Rect(20, 24, 11.5, 12, 4)))
	for i := range 5 {
		x, z, w, d := 2+18*rng.Float64(), 9*rng.Float64(), 0.3+rng.Float64(), 0.5+4*rng.Float64()
		if i%2 == 0 {
			w, d = d, w
		}
		a.shut(fmt.Sprint("wall", i), msg.Point{x, -0.5, z}, msg.Point{x + w, 2.5, z + d})
	}
	return a
}

func (a *arena) openPoint(rng *rand.Rand) msg.Point {
	l := a.Snapshot().Level
	for {
		p := graph.Vec{X: 24 * rng.Float64(), Y: 4 * float64(rng.IntN(2)), Z: 15 * rng.Float64()}
		if s, ok := l.Snap(p, graph.Reach{Side: 1e-6, Vertical: 2}); ok {
			return l.Up().Out(s.Pos)
		}
	}
}

func (a *arena) values(spots []graph.Vec) (values []float64) {
	for some := range slices.Chunk(spots, 1000) {
		qs := make([]msg.SampleQuery, len(some))
		for i, p := range some {
			qs[i] = msg.SampleQuery{Asker: red, Formula: minefieldAvoid, At: new(msg.Point(graph.UpY.Out(p)))}
		}
		for _, answer := range testenv.Must(a.Sample(a.tb.Context(), qs))(a.tb) {
			values = append(values, answer.Value)
		}
	}
	return values
}

// slowCost sums samples 1 cm apart along a path.
func (a *arena) slowCost(points []msg.Point) (cost, exposure float64) {
	for i := 1; i < len(points); i++ {
		from, to := graph.UpY.In(points[i-1]), graph.UpY.In(points[i])
		var spots []graph.Vec
		n := math.Ceil(from.Dist(to) / 0.01)
		for k := 0.5; k < n; k++ {
			p := from.Lerp(to, k/n)
			if s, ok := a.Snapshot().Level.Snap(p, graph.Reach{Side: 1e-6, Vertical: 1}); ok {
				p = s.Pos // up a step, the line is nearer to the floor beside it
			}
			spots = append(spots, p)
		}
		for _, v := range a.values(spots) {
			cost, exposure = cost+(1+v)*from.Dist(to)/n, exposure+v*from.Dist(to)/n
		}
	}
	return cost, exposure
}

// A fineGrid is the open ground at every gridStep, with the formula's values.
type fineGrid struct {
	level  *graph.Level
	spots  []graph.Spot
	values []float64
	at     map[[2]int][]int
}

const gridStep = 0.125

func gridSquare(p graph.Vec) [2]int { return [2]int{int(p.X / gridStep), int(p.Z / gridStep)} }

func newFineGrid(a *arena) *fineGrid {
	g := &fineGrid{level: a.Snapshot().Level, at: map[[2]int][]int{}}
	var places []graph.Vec
	for x := gridStep / 2; x < 24; x += gridStep {
		for z := gridStep / 2; z < 15; z += gridStep {
			for _, y := range []float64{0, 4} {
				if s, ok := g.level.Snap(graph.Vec{X: x, Y: y, Z: z}, graph.Reach{Side: 1e-6, Vertical: 2}); ok {
					g.at[gridSquare(s.Pos)] = append(g.at[gridSquare(s.Pos)], len(g.spots))
					g.spots, places = append(g.spots, s), append(places, s.Pos)
				}
			}
		}
	}
	g.values = a.values(places)
	return g
}

type gridVisit struct {
	spot int
	cost float64
}

type gridQueue []gridVisit

func (q gridQueue) Len() int           { return len(q) }
func (q gridQueue) Less(i, j int) bool { return q[i].cost < q[j].cost }
func (q gridQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *gridQueue) Push(v any)        { *q = append(*q, v.(gridVisit)) }
func (q *gridQueue) Pop() (v any) {
	v, *q = (*q)[len(*q)-1], (*q)[:len(*q)-1]
	return v
}

// wayBack returns the way from a spot to the start of a search.
func (g *fineGrid) wayBack(spot int, before []int) (points []msg.Point) {
	for ; spot >= 0; spot = before[spot] {
		points = append(points, graph.UpY.Out(g.spots[spot].Pos))
	}
	return points
}

// search runs Dijkstra's algorithm, with steps in 16 directions, and returns the spot before each, or -1.
func (g *fineGrid) search(start int) (before []int) {
	costs, before := slices.Repeat([]float64{math.Inf(1)}, len(g.spots)), slices.Repeat([]int{-1}, len(g.spots))
	costs[start] = 0
	for open := (gridQueue{{start, 0}}); len(open) > 0; {
		v := heap.Pop(&open).(gridVisit)
		from := g.spots[v.spot]
		for k := 0; k < 25 && v.cost == costs[v.spot]; k++ {
			dx, dz, square := k/5-2, k%5-2, gridSquare(from.Pos)
			if dx%2 == 0 && dz%2 == 0 {
				continue
			}
			for _, next := range g.at[[2]int{square[0] + dx, square[1] + dz}] {
				to := g.spots[next].Pos
				cost := v.cost + from.Pos.Dist(to)*(1+(g.values[v.spot]+g.values[next])/2)
				if cost >= costs[next] {
					continue
				}
				if end, clear := g.level.Ray(from, to, 0); clear && end.Pos.Dist(to) < 0.1 {
					costs[next], before[next] = cost, v.spot
					heap.Push(&open, gridVisit{next, cost})
				}
			}
		}
	}
	return before
}

func (a *arena) onePath(q msg.PathQuery) msg.PathAnswer {
	a.tb.Helper()
	answer := testenv.Must(a.Path(a.tb.Context(), []msg.PathQuery{q}))(a.tb)[0]
	if answer.Error != nil {
		a.tb.Fatal(answer.Error)
	}
	answer.Micros, answer.Stamp = 0, msg.Stamp{}
	return answer
}

func TestPathsAmongShortRangesMatchAFineGrid(t *testing.T) {
	if testing.Short() {
		t.Skip("samples every centimetre of 72 paths")
	}
	t.Parallel()
	var ratios []float64
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 15))
		a := minedHouse(t, rng)
		for i := range 24 {
			profile := []string{"mine", "trap", "mine", "brute", "mine", "trap", "sentry", "mine"}[i%(3+int(seed))]
			if seed%3 == 2 && i < 2 {
				profile = "captain"
			}
			a.put(msg.Agent{ID: msg.AgentID(i + 1), Faction: "blue", Profile: profile, At: a.openPoint(rng)})
		}
		g := newFineGrid(a)
		start := rng.IntN(len(g.spots))
		before := g.search(start)
		for i := range 12 {
			goal := rng.IntN(len(g.spots))
			if before[goal] < 0 {
				continue
			}
			q := msg.PathQuery{Asker: red, From: new(msg.Point(graph.UpY.Out(g.spots[start].Pos))), To: graph.UpY.Out(g.spots[goal].Pos), Ground: true, Costs: true, Route: "careful"}
			if i%2 == 0 {
				q.Route, q.Avoid = "", minefieldAvoid
			}
			p := a.onePath(q)
			cost, exposure := a.slowCost(p.Points)
			if math.Abs(p.Cost-cost) > 0.01*cost || math.Abs(p.Exposure-exposure) > 0.01*exposure+0.2 {
				t.Errorf("seed %d, path %d: cost %v and exposure %v, but samples sum to %v and %v", seed, i, p.Cost, p.Exposure, cost, exposure)
			}
			onGrid, _ := a.slowCost(g.wayBack(goal, before))
			if ratios = append(ratios, cost/onGrid); p.Status != msg.PathComplete || cost > 1.25*onGrid {
				t.Errorf("seed %d, path %d is %s and costs %v; the grid's costs %v", seed, i, p.Status, cost, onGrid)
			}
			testenv.Equal(t, reflect.DeepEqual(a.onePath(q), p), true)
			a.wantWalkable(q, p)
			q.Route, q.Avoid = "wide", ""
			a.wantWalkable(q, a.onePath(q))
		}
	}
	slices.Sort(ratios)
	median, decile := ratios[len(ratios)/2], ratios[len(ratios)*9/10]
	t.Logf("of the grid's cost, over %d paths: median %.3f, 9th decile %.3f, worst %.3f", len(ratios), median, decile, ratios[len(ratios)-1])
	if median > 1.005 || decile > 1.05 {
		t.Error("the paths cost too much more than the grid's")
	}
}

// wantWalkable checks that along accepts a path, and prices it as it was.
func (a *arena) wantWalkable(q msg.PathQuery, p msg.PathAnswer) {
	a.tb.Helper()
	q.Along = &msg.Waypoints{Points: p.Points}
	if along := a.onePath(q); along.Status != msg.PathComplete || math.Abs(along.Cost-p.Cost) > 0.01*p.Cost {
		a.tb.Errorf("along is %s with cost %v, for %+v", along.Status, along.Cost, p)
	}
}

func TestAFarMineChangesNoBitOfAPath(t *testing.T) {
	a := newArena(t, minefield, testlevel.Build(t, 4, testlevel.Rect(0, 200, 0, 200, 0)))
	a.put(unit(1, "blue", "tower", 50, 45))
	for _, q := range []msg.PathQuery{{Route: "careful"}, {Avoid: minefieldAvoid}} {
		q.Asker, q.From, q.To, q.Costs = red, spot(5, 50), *spot(100, 50), true
		before := a.onePath(q)
		a.put(unit(2, "blue", "mine", 60, 130))
		testenv.Equal(t, reflect.DeepEqual(a.onePath(q), before), true)
		a.remove(2)
	}
}

func TestACrowdHidesNoMine(t *testing.T) {
	a := newArena(t, minefield, testlevel.Build(t, 4, testlevel.Rect(0, 100, 0, 20, 0)))
	rng := rand.New(rand.NewPCG(1, 2))
	crowd := make([]msg.Agent, 300)
	for i := range crowd {
		crowd[i] = unit(msg.AgentID(i+2), "blue", "brute", 100*rng.Float64(), 16+4*rng.Float64())
	}
	a.put(append(crowd, unit(1, "blue", "mine", 50, 6))...)
	p := a.onePath(msg.PathQuery{Asker: red, From: spot(2, 6), To: *spot(98, 6), Route: "careful"})
	if _, exposure := a.slowCost(p.Points); exposure > 0.01 || p.Length > 96.1 {
		t.Errorf("the path has length %v and exposure %v", p.Length, exposure)
	}
}
