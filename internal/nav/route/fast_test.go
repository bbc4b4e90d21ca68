package route

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// fastScene returns a level under threats of a given range. With a vertexGap, the level is routed
// as one that is too large to afford a finer graph.
func fastScene(seed uint64, l *graph.Level, threats int, threatRange, vertexGap float64) *scene {
	sc := &scene{World: routetest.World{Level: l, AreaCosts: []float64{1, 2}}, rng: rand.New(rand.NewPCG(seed, 9))}
	sc.Avoid = make(routetest.Values, l.NumNodes())
	for range threats {
		centre, height := testlevel.RandomSpot(l, sc.rng).Pos, 2+8*sc.rng.Float64()
		for _, n := range l.AppendNodesWithin(nil, centre, threatRange) {
			sc.Avoid[n] += height * max(0, 1-l.NodePos(n).Dist(centre)/threatRange)
		}
	}
	sc.terrain = coarseRouter(l, vertexGap).Terrain(l, Rules{AreaCosts: sc.AreaCosts})
	return sc
}

// coarseRouter returns a router whose vertices are a given distance apart, unless that is 0.
func coarseRouter(l *graph.Level, vertexGap float64) *Router {
	r := New(l)
	if vertexGap > 0 {
		r.graph = sync.OnceValue(func() *portalGraph {
			m, faces := newMesh(r.level)
			return newPortalGraph(m, faces, vertexGap)
		})
	}
	return r
}

// A fastTally sums the paths that were smoothed in fast mode.
type fastTally struct {
	paths, far      int
	cost, reference float64
}

// check holds each fast path between random spots to a slow walk along it, and to a search of all the nodes.
func (f *fastTally) check(t *testing.T, sc *scene, queries int) {
	w := sc.terrain.Weigh(sc.Avoid, nil, nil)
	var s Searcher
	for i := range queries {
		q := Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}}
		p := s.LookUp(w, q)
		if i%2 == 0 {
			p = s.Search(sc.terrain, sc.Avoid, q)
		}
		if p.Status != Complete || !s.smoother.fast {
			continue
		}
		sc.checkPath(t, q, p)
		reference := sc.Dijkstra(q.From, q.Goals[0])
		if math.IsInf(reference, 1) || p.Cost > 1.25*reference {
			t.Errorf("%v costs %g, but a search of the nodes %g", q, p.Cost, reference)
		}
		f.paths, f.cost, f.reference = f.paths+1, f.cost+p.Cost, f.reference+reference
		if p.Length > 64*sc.Level.Spacing() {
			f.far++
		}
	}
}

// require asks for enough paths of both lengths, and for a total cost of at most a share of the reference.
// Paths are the same on every machine, so the share is set just above what they cost.
func (f *fastTally) require(t *testing.T, share float64) {
	t.Logf("%d fast paths, %d of them far, cost %.4f times a search of the nodes", f.paths, f.far, f.cost/f.reference)
	if f.far < 5 || f.paths == f.far {
		t.Error("too few paths were smoothed in fast mode")
	}
	if f.cost > share*f.reference {
		t.Errorf("they should cost at most %g times as much", share)
	}
}

func TestFastModeOnALargeLevel(t *testing.T) {
	if testing.Short() {
		t.Skip("a large level")
	}
	const squares, size = 130, 3.0
	rng := rand.New(rand.NewPCG(1, 8))
	var floor []graph.Polygon
	for x := 0.0; x < squares*size; x += size {
		for z := 0.0; z < squares*size; z += size {
			if rng.IntN(16) != 0 {
				floor = append(floor, testlevel.Rect(x, x+size, z, z+size, 0))
			}
		}
	}
	var tally fastTally
	tally.check(t, fastScene(1, testlevel.Build(t, 2, floor...), 300, 16, 0), 12)
	tally.require(t, 0.967)
}

func TestFastModeOnRealisticMeshes(t *testing.T) {
	var tally fastTally
	for seed := range max(testenv.Seeds(6), 2) {
		l := testlevel.BuildMesh(t, 0.6, testlevel.Realistic(seed))
		sc := fastScene(seed, l, 12, 7, 9)
		sc.eitherSide = true // water ends at tile borders, and so do obstacles, at whose corners paths turn
		tally.check(t, sc, 16)
	}
	tally.require(t, 0.972)
}

func TestASearcherForgetsItsPlanesWhenItsCountStartsAgain(t *testing.T) {
	l := testlevel.Build(t, 2, testlevel.Rect(0, 40, 0, 40, 0))
	sc, other := fastScene(1, l, 6, 12, 0), fastScene(2, l, 6, 12, 0)
	q := Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}}
	var fresh, used Searcher
	used.Search(sc.terrain, other.Avoid, q)
	used.model.firstFit = math.MaxInt32/2 + 1
	if got, want := used.Search(sc.terrain, sc.Avoid, q), fresh.Search(sc.terrain, sc.Avoid, q); got.Cost != want.Cost {
		t.Errorf("the path costs %g, but %g from a new searcher", got.Cost, want.Cost)
	}
}

func TestChooseChainEqualsItsSlowVersion(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		got := make([]station, 2+rng.IntN(20))
		for i := range got {
			st := &got[i]
			st.x, st.z, st.area = float32(10*i), 8*rng.Float32(), []float32{1, 1, 0.5, maxAvoid}[rng.IntN(4)]
			st.dx, st.dz = float32(rng.IntN(3)-1), float32(rng.IntN(3))*rng.Float32()
			for k := range st.rates {
				st.rates[k] = []float32{1, minRate, 1 + 9*rng.Float32(), maxAvoid}[rng.IntN(4)]
			}
		}
		want := slices.Clone(got)
		chooseChain(got)
		if chooseChainSlowly(want); !slices.Equal(got, want) {
			t.Fatalf("the stations are %v, want %v", got, want)
		}
	}
}

func TestNarrowEqualsItsSlowVersion(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	sameBits := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }
	for n := range 70 {
		values := make([]float64, n)
		rates, stored := make([]float32, n+1), make([]float32, n+1)
		for i := range values {
			values[i] = []float64{0, math.Copysign(0, -1), minRate - 1, 3 * rng.NormFloat64(), 2 * maxAvoid * rng.NormFloat64(), math.Inf(1)}[rng.IntN(6)]
			rates[i], stored[i] = rate32(capped(values[i])), capped(values[i])
		}
		got := make([]float32, n+1)
		if storeRates(got, values); !slices.EqualFunc(got, rates, sameBits) {
			t.Fatalf("the rates under %v are %v, want %v", values, got, rates)
		}
		if storeCapped(got, values); !slices.EqualFunc(got, stored, sameBits) {
			t.Fatalf("%v are stored as %v, want %v", values, got, stored)
		}
	}
}

func TestAFrontierGivesItsCheapestLabelFirst(t *testing.T) {
	type entry struct {
		cost        float64
		label, seat int32
	}
	rng := rand.New(rand.NewPCG(7, 8))
	var f frontier
	for _, labels := range []int32{1000, 10, 300} {
		var open []entry
		f.reset()
		for next := int32(0); next < labels || len(open) > 0; {
			switch cost, choice := float64(rng.IntN(50)), rng.IntN(4); {
			case next < labels && (choice < 2 || len(open) == 0):
				open = append(open, entry{cost, next, f.reserve()})
				f.put(open[len(open)-1].seat, cost, next)
				next++
			case choice == 2:
				e := &open[rng.IntN(len(open))]
				e.cost = cost
				f.put(e.seat, cost, e.label)
			default:
				want := slices.MinFunc(open, func(a, b entry) int { return cmp.Compare(a.cost, b.cost) })
				if f.top() != want.label || float64(f.least()) != want.cost || f.len() != len(open) {
					t.Fatalf("of %d labels, %d is first at %g; want %+v of %d", f.len(), f.top(), f.least(), want, len(open))
				}
				f.vacate(want.seat)
				open = slices.DeleteFunc(open, func(e entry) bool { return e == want })
			}
		}
		if !math.IsInf(float64(f.least()), 1) {
			t.Fatalf("an empty frontier's least cost is %g", f.least())
		}
	}
}
