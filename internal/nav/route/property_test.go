package route

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A scene is a random level with links, shut gates, rules and a field.
type scene struct {
	routetest.World
	rng     *rand.Rand
	terrain *Terrain
	// eitherSide lets a segment that runs along the border of two areas be priced on either.
	eitherSide bool
}

func newScene(t *testing.T, seed uint64) *scene {
	rng := rand.New(rand.NewPCG(seed, 7))
	mesh := testlevel.Random(seed)
	if seed%3 == 0 {
		mesh = testlevel.Maze(seed, 9, 9)
	}
	l := testlevel.BuildMesh(t, []float64{1, 2, 4}[rng.IntN(3)], mesh)
	s := &scene{rng: rng}
	s.Links = graph.AllLinks
	if rng.IntN(4) == 0 {
		s.Links = 1 << graph.Custom
	}
	if seed%3 != 0 {
		s.AreaCosts = [][]float64{nil, {1, 3}, {2, 0.5}, {1, math.Inf(1)}}[rng.IntN(4)]
	}
	var boxes []graph.Box
	for range rng.IntN(3) * 2 {
		at := testlevel.RandomSpot(l, rng).Pos
		boxes = append(boxes, graph.Box{Min: at.Sub(testlevel.At(0.1, 1, 0.1)), Max: at.Add(testlevel.At(3*rng.Float64(), 1, 3*rng.Float64()))})
	}
	// The links keep clear of the gates, of which the reference search knows only the cells.
	gated := l.Block(boxes)
	links := slices.Clone(l.Links())
	for range rng.IntN(8) {
		links = append(links, graph.Link{
			From: testlevel.RandomSpot(l, rng).Pos, To: testlevel.RandomSpot(l, rng).Pos,
			Kind: graph.Leap + graph.LinkKind(rng.IntN(2)), TwoWay: rng.IntN(3) == 0, Cost: 0.5 + 60*rng.Float64(),
		})
	}
	l, err := l.WithLinks(slices.DeleteFunc(links, func(k graph.Link) bool { return gated.BlocksLink(k.From, k.To) }))
	if err != nil {
		t.Fatal(err)
	}
	s.Level, s.Shut = l, l.Block(boxes)
	if rng.IntN(4) != 0 {
		s.Avoid = s.randomField()
	}
	s.terrain = New(l).Terrain(s.Shut, Rules{AreaCosts: s.AreaCosts, Links: s.Links})
	return s
}

// randomField returns a few threats, and at times an attraction.
func (s *scene) randomField() routetest.Values {
	field := make(routetest.Values, s.Level.NumNodes())
	for range 4 {
		centre, height := testlevel.RandomSpot(s.Level, s.rng).Pos, 8*s.rng.Float64()-1
		for n := range field {
			field[n] += height * max(0, 1-s.Level.NodePos(graph.NodeID(n)).Dist(centre)/12)
		}
	}
	return field
}

func (s *scene) field() Field {
	if s.Avoid == nil {
		return nil
	}
	return s.Avoid
}

func (s *scene) openSpot() graph.Spot {
	for {
		if spot := testlevel.RandomSpot(s.Level, s.rng); s.terrain.open(spot.Cell) {
			return spot
		}
	}
}

func eachScene(t *testing.T, count uint64, test func(*testing.T, *scene)) {
	if testing.Short() {
		count /= 4
	}
	for seed := range count {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, newScene(t, seed)) })
	}
}

func TestHierarchyAndSearchCostWhatDijkstraDoes(t *testing.T) {
	eachScene(t, 40, func(t *testing.T, sc *scene) {
		terrain, w := sc.terrain, sc.terrain.Weigh(sc.field(), nil, nil)
		var (
			model  costModel
			search astar
			query  cch.Query
			path   cch.Path
		)
		for range 12 {
			from, to := sc.rng.IntN(len(terrain.vertices)), sc.rng.IntN(len(terrain.vertices))
			dijkstra := func(allowed func(v, arc int32) bool) float64 {
				return routetest.Cheapest(len(terrain.vertices), from, to, func(v int, offer func(int, float64)) {
					for i := terrain.arcs.Start[v]; i < terrain.arcs.Start[v+1]; i++ {
						if a := &terrain.arcs.Items[i]; !a.incoming && allowed(int32(v), i) {
							offer(int(a.to), float64(terrain.arcCost(int32(v), i, a, w.rates)))
						}
					}
				})
			}
			want := dijkstra(func(_, _ int32) bool { return true })
			var ends [2]terminal
			for i, v := range [2]int{from, to} {
				// Of a vertex's two faces, the one deeper in a dead end leads out through the other.
				f := terrain.vertices[v].faces
				ends[i] = terminal{terrain.vertices[v].pos, f[0], []cch.Endpoint{{Vertex: int32(v)}}}
				if f[1] != none && terrain.deadEndExit[f[1]] == f[0] {
					ends[i].face = f[1]
				}
			}
			check := func(method string, got, tolerance float64) {
				if got != want && !(math.Abs(got/want-1) < tolerance) {
					t.Fatalf("%s from %d to %d costs %g, want %g", method, from, to, got, want)
				}
				if math.IsInf(want, 1) {
					return
				}
				at, sum := path.First, 0.0
				for _, next := range path.Steps {
					a := terrain.arcs.Items[next.Arc]
					if a.to != at && a.to != next.To {
						t.Fatalf("%s takes an arc to %d between %d and %d", method, a.to, at, next.To)
					}
					a.to = next.To
					at, sum = next.To, sum+float64(terrain.arcCost(at, next.Arc, &a, w.rates))
				}
				if int(path.First) != from || int(at) != to || math.Abs(sum-got) > 1e-5*got {
					t.Fatalf("%s's steps lead from %d to %d for %g, want %d to %d for %g", method, path.First, at, sum, from, to, got)
				}
			}
			check("the hierarchy", query.Cheapest(&path, w.metric, ends[0].endpoints, ends[1].endpoints, math.Inf(1)), 1e-5)
			model.begin(terrain, sc.field(), nil)
			search.begin(&model, ends, math.Inf(1))
			budget := math.MaxInt
			cost, _ := search.run(&path, &budget)
			if sc.Avoid != nil && !math.IsInf(want, 1) {
				// Only a field can make it pay to touch the mouth of a dead end, which A* never does.
				want = dijkstra(func(v, arc int32) bool {
					there := search.labels[terrain.arcs.Items[arc].to]
					return arc < terrain.deadEndArcs[v] || there.entersDeadEnds && there.mark == search.mark
				})
			}
			check("A*", cost, 1e-3)
		}
	})
}

func TestReweighingForgetsItsHistory(t *testing.T) {
	eachScene(t, 24, func(t *testing.T, sc *scene) {
		field := sc.randomField()
		w := sc.terrain.Weigh(field, nil, nil)
		for range 6 {
			first := sc.rng.IntN(len(field))
			end := min(first+sc.rng.IntN(80), len(field))
			copy(field[first:end], sc.randomField()[first:])
			w = sc.terrain.Weigh(field, w, []Span{{graph.NodeID(first), graph.NodeID(end)}})
			fresh := sc.terrain.Weigh(field, nil, nil)
			if !reflect.DeepEqual(w.metric, fresh.metric) || !slices.Equal(w.planes, fresh.planes) {
				t.Fatalf("weights differ from fresh ones after nodes %d to %d changed", first, end)
			}
		}
	})
}

func TestPathsAreWalkableCheapAndHonest(t *testing.T) {
	var total, reference float64
	eachScene(t, 60, func(t *testing.T, sc *scene) {
		w := sc.terrain.Weigh(sc.field(), nil, nil)
		var s Searcher
		for i := range 12 {
			q := Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}, Ground: i%4 == 3}
			p := s.LookUp(w, q)
			if i%2 == 0 {
				p = s.Search(sc.terrain, sc.field(), q)
			}
			fine := sc.Dijkstra(q.From, q.Goals[0])
			if reachable := !math.IsInf(fine, 1); reachable != (p.Status == Complete) {
				t.Fatalf("%v: status %d, but a search of the nodes costs %g", q, p.Status, fine)
			}
			sc.checkPath(t, q, p)
			if p.Status == Complete {
				total, reference = total+p.Cost, reference+fine
				if p.Cost > 1.2*fine+2 {
					t.Errorf("%v costs %g, but a search of the nodes only %g", q, p.Cost, fine)
				}
			} else {
				sc.checkClosest(t, q, p)
			}
		}
	})
	t.Logf("paths cost %.4f times a search of the nodes", total/reference)
	if total > reference {
		t.Errorf("paths cost %g in all, but searches of the nodes only %g", total, reference)
	}
}

// checkPath walks a path in small steps, and compares what it finds with what the path says.
func (sc *scene) checkPath(t *testing.T, q Query, p *Path) {
	t.Helper()
	end := p.Points[len(p.Points)-1]
	if p.Points[0] != q.From.Pos || p.Status == Complete && end != q.Goals[0].Pos {
		t.Fatalf("%v: the path is %v", q, p.Points)
	}
	var length, cost, exposure, doubt float64
	for i := range len(p.Points) - 1 {
		a, b := p.Points[i], p.Points[i+1]
		length += a.Dist(b)
		if k := slices.IndexFunc(p.Links, func(c Crossing) bool { return c.Segment == i }); k >= 0 {
			link := p.Links[k].Arc
			if link.From.Pos != a || link.To.Pos != b || !sc.Links.Has(link.Kind) {
				t.Fatalf("%v: segment %d of %v is marked as %v", q, i, p.Points, link)
			}
			cost += link.Cost
			continue
		}
		c, e, onMesh := sc.Walk(a, b)
		if !onMesh || math.IsInf(c, 1) {
			t.Fatalf("%v: segment %d of %v leaves the open ground", q, i, p.Points)
		}
		// Along a cell's edge the field has a value on each side, and the way back reads the other.
		back, _, _ := sc.Walk(b, a)
		cost, exposure, doubt = cost+c, exposure+e, doubt+math.Abs(back-c)
		if aside := b.XZ().Sub(a.XZ()).Left().Scale(1e-3 / a.DistXZ(b)).At(0); sc.eitherSide {
			left, _, _ := sc.Walk(a.Add(aside), b.Add(aside))
			right, _, _ := sc.Walk(a.Sub(aside), b.Sub(aside))
			doubt += max(0, left-c, right-c)
		}
	}
	doubt += 0.015*cost + 0.1
	if math.Abs(length-p.Length) > 1e-9 || math.Abs(cost-p.Cost) > doubt || math.Abs(exposure-p.Exposure) > doubt {
		t.Errorf("%v: length, cost and exposure are %g, %g, %g, but along %v they are %g, %g, %g",
			q, p.Length, p.Cost, p.Exposure, p.Points, length, cost, exposure)
	}
}

// checkClosest looks for a reachable spot that is closer to the goal than a partial path's end.
func (sc *scene) checkClosest(t *testing.T, q Query, p *Path) {
	t.Helper()
	goal := q.Goals[0].Pos
	gap := p.Points[len(p.Points)-1].Dist(goal)
	for range 20 {
		if spot := sc.openSpot(); spot.Pos.Dist(goal) < gap-0.05 && !math.IsInf(sc.Dijkstra(q.From, spot), 1) {
			t.Fatalf("%v ends %g from the goal, but %v can be reached", q, gap, spot)
		}
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	sc := newScene(t, 1)
	sc.Avoid = sc.randomField()
	field := sc.field()
	w := sc.terrain.Weigh(field, nil, nil)
	q := Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}}
	var s Searcher
	var c Corridor
	var corners []Corner
	queries := func() {
		s.LookUp(w, q)
		s.Search(sc.terrain, field, q)
		s.FindCorridor(&c, w, q.From, q.Goals[0])
		corners = c.AppendCorners(corners[:0], 4)
	}
	queries()
	if allocs := testing.AllocsPerRun(10, queries); allocs != 0 {
		t.Errorf("the queries allocate %g times", allocs)
	}
}
