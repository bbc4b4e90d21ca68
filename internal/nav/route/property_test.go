package route

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A scene is a random level with links, solids, patches, rules and a field.
type scene struct {
	routetest.World
	rng     *rand.Rand
	router  *Router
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
	links := slices.Clone(l.Links())
	for range rng.IntN(8) {
		links = append(links, graph.Link{
			From: testlevel.RandomSpot(l, rng).Pos, To: testlevel.RandomSpot(l, rng).Pos,
			Kind: graph.Leap + graph.LinkKind(rng.IntN(2)), TwoWay: rng.IntN(3) == 0, Cost: 0.5 + 60*rng.Float64(),
		})
	}
	l, err := l.WithLinks(links)
	if err != nil {
		t.Fatal(err)
	}
	for range rng.IntN(3) * 2 {
		l = testlevel.Apply(t, l, testlevel.RandomEdit(t, l, rng))
	}
	s.Level, s.router = l, New(l)
	if rng.IntN(4) != 0 {
		s.Avoid = s.randomField()
	}
	s.terrain = s.router.Terrain(l, Rules{AreaCosts: s.AreaCosts, Links: s.Links})
	return s
}

// randomField returns a few threats, and at times an attraction.
func (s *scene) randomField() routetest.Values {
	field := make(routetest.Values, s.Level.NumNodes())
	for range 4 {
		centre, height := testlevel.RandomSpot(s.Level, s.rng).Pos, 8*s.rng.Float64()-1
		for n := range s.Level.Nodes() {
			field[n] += height * max(0, 1-s.Level.NodePos(n).Dist(centre)/12)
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
	for seed := range testenv.Seeds(count) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, newScene(t, seed)) })
	}
}

// eachArc offers the arcs that a path may take from a vertex, with their faces and costs.
func (w *Weights) eachArc(v int32, offer func(to, face int32, cost float64)) {
	t := w.terrain
	at := t.vertex(v)
	for _, f := range at.faces {
		for a := at.arcsIn(f); len(a) > 0; a = a.rest() {
			if f != none {
				offer(a.to(), f, float64(t.walkCost(a, w.sumRates(a, w.rateAt(at.probe), w.rateAt(t.vertex(a.to()).probe)))))
			} else if !a.incoming() && t.allowsLink(a) {
				offer(a.to(), none, float64(a.step()))
			}
		}
	}
}

// atTimesAsLarge has half of all scenes routed as a large level is, and returns the distance between their vertices, or 0.
func (s *scene) atTimesAsLarge() (vertexGap float64) {
	if s.rng.IntN(2) == 0 {
		vertexGap = 20
		s.router = coarseRouter(s.Level, vertexGap)
		s.terrain = s.router.Terrain(s.Level, s.terrain.rules)
	}
	return vertexGap
}

func TestHierarchyAndSearchCostWhatDijkstraDoes(t *testing.T) {
	eachScene(t, 36, func(t *testing.T, sc *scene) {
		sc.atTimesAsLarge()
		terrain, w := sc.terrain, sc.terrain.Weigh(sc.field(), nil, nil)
		var (
			model  costModel
			search astar
			query  cch.Query
			path   cch.Path
		)
		for range 12 {
			var ends [2]terminal
			for i := range ends {
				for ends[i].endpoints == nil {
					f := terrain.faceOf(sc.openSpot().Cell)
					if vertices := terrain.verticesOf(f); len(vertices) > 0 {
						v := vertices[sc.rng.IntN(len(vertices))]
						ends[i] = terminal{terrain.vertex(v).pos, f, []cch.Endpoint{{Vertex: v}}}
					}
				}
			}
			from, to := ends[0].endpoints[0].Vertex, ends[1].endpoints[0].Vertex
			dijkstra := func(allowed func(to int32) bool) float64 {
				return routetest.Cheapest(int(terrain.vertexIDs.next), int(from), int(to), func(v int, offer func(int, float64)) {
					w.eachArc(int32(v), func(next, _ int32, cost float64) {
						if allowed(next) {
							offer(int(next), cost)
						}
					})
				})
			}
			want := dijkstra(func(int32) bool { return true })
			check := func(method string, got, tolerance float64) {
				if got != want && !(math.Abs(got/want-1) < tolerance) {
					t.Fatalf("%s from %d to %d costs %g, want %g", method, from, to, got, want)
				}
				if math.IsInf(want, 1) {
					return
				}
				at, sum := path.First, 0.0
				for _, step := range path.Steps {
					least := math.Inf(1)
					w.eachArc(at, func(next, face int32, cost float64) {
						if next == step.To && face == step.Element {
							least = min(least, cost)
						}
					})
					at, sum = step.To, sum+least
				}
				if path.First != from || at != to || math.Abs(sum-got) > 1e-5*got {
					t.Fatalf("%s's steps lead from %d to %d for %g, want %d to %d for %g", method, path.First, at, sum, from, to, got)
				}
			}
			end := func(i int) cch.Terminal {
				return cch.Terminal{Key: &terrain.detail(ends[i].face).key, Endpoints: ends[i].endpoints}
			}
			check("the hierarchy", query.Cheapest(&path, w.metric, end(0), end(1), math.Inf(1)), 1e-5)
			model.begin(terrain, sc.field(), nil)
			search.begin(&model, ends, math.Inf(1))
			budget := math.MaxInt
			cost, _ := search.run(&path, &budget, nil)
			if sc.Avoid != nil && !math.IsInf(want, 1) {
				// Only a field can make it pay to touch the mouth of a dead end, which A* never does.
				want = dijkstra(func(v int32) bool {
					return !terrain.inDeadEnd(terrain.vertex(v).faces) || search.labelOf[v] >= search.first
				})
			}
			if search.crosses && sc.Avoid != nil && cost > want && cost < 1.5*want {
				want = cost // nor, on a large level, any portal
			}
			check("A*", cost, 1e-3)
		}
	})
}

func TestPathsAreWalkableCheapAndHonest(t *testing.T) {
	var total, reference float64
	eachScene(t, 30, func(t *testing.T, sc *scene) {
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
	queries := func() {
		s.LookUp(w, q)
		s.Search(sc.terrain, field, q)
	}
	queries()
	if allocs := testing.AllocsPerRun(10, queries); allocs != 0 {
		t.Errorf("the queries allocate %g times", allocs)
	}
}
