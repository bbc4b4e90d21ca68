package route

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestNoPathCrossesASolidThatItHasNoKeyTo(t *testing.T) {
	eachScene(t, 18, func(t *testing.T, sc *scene) {
		l, rules := sc.Level, sc.terrain.rules
		for range 6 {
			l = testlevel.Apply(t, l, testlevel.RandomEdit(t, l, sc.rng))
		}
		rules.Keys = graph.Keys(sc.rng.IntN(4))
		sc.Level, sc.terrain = l, sc.router.Terrain(l, rules)
		w := sc.terrain.Weigh(sc.randomField(), nil, nil)
		var s Searcher
		for i := range 20 {
			p := s.LookUp([]*Weights{w, sc.terrain.Plain()}[i%2], Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}, Ground: true})
			for k := range len(p.Points) - 1 {
				// The ground strays a little from the waypoints, and a solid may end just above or below it.
				barred := func(rise float64) bool {
					up := graph.Vec{Y: rise}
					return l.Bars(p.Points[k].Add(up), p.Points[k+1].Add(up), rules.Keys)
				}
				if barred(0) && barred(groundSlack) && barred(-groundSlack) {
					t.Fatalf("with keys %b, segment %d of %v crosses a solid", rules.Keys, k, p.Points)
				}
			}
		}
	})
}

func TestKeysOpenOnlyTheirOwnDoors(t *testing.T) {
	door := testlevel.Solid(box(9.9, 10.1, 0, 8))
	door.Keys = 1
	l := testlevel.Apply(t, testlevel.Build(t, 4, testlevel.Rect(0, 20, 0, 8, 0)), graph.Edit{Add: []graph.Solid{door}})
	from, to := testlevel.At(1, 0, 3), testlevel.At(19, 0, 3)
	holder, through := lookUp(t, l, Rules{Keys: 1}, from, to)
	if through.Status != Complete || len(through.Points) != 2 || reprice(holder, through).Status != Complete {
		t.Errorf("with the key, the path is %+v", through)
	}
	other, short := lookUp(t, l, Rules{Keys: 2}, from, to)
	if short.Status != Partial || math.Abs(short.Length-8.9) > 1e-6 || reprice(other, through).Status != Partial {
		t.Errorf("with another key, the path is %+v", short)
	}
}

func TestAPathStepsOutOfASolidOnTheNearSide(t *testing.T) {
	floor := testlevel.Build(t, 4, testlevel.Rect(0, 40, 0, 8, 0))
	wall := box(10, 20, 0, 8)
	for _, c := range []struct {
		name     string
		boxes    []graph.Box
		from, to float64
		status   Status
		end      float64
	}{
		{"away from the wall", []graph.Box{wall}, 14, 1, Complete, 1},
		{"not through it", []graph.Box{wall}, 14, 39, Partial, 10},
		{"from its far half", []graph.Box{wall}, 16, 39, Complete, 39},
		{"to a goal deep in it", []graph.Box{wall}, 1, 16, Partial, 10},
		{"not through a door that it touches", []graph.Box{wall, box(20, 20.2, 0, 8)}, 19, 39, Partial, 10},
	} {
		l := testlevel.WithBoxes(t, floor, c.boxes...)
		terrain, p := lookUp(t, l, Rules{}, testlevel.At(c.from, 0, 3), testlevel.At(c.to, 0, 3))
		if p.Status != c.status || p.Points[len(p.Points)-1].Dist(testlevel.At(c.end, 0, 3)) > 1e-6 || math.Abs(p.Length-math.Abs(c.from-c.end)) > 1e-6 {
			t.Errorf("%s: the path is %+v", c.name, p)
		}
		start, _ := l.SnapWith(p.Points[0], l.DefaultReach(), graph.MasterKey)
		for x, want := range map[float64]Status{c.end: Complete, 39: c.status} {
			if again, _ := new(Searcher).Reprice(nil, terrain, nil, []graph.Spot{start, {Pos: testlevel.At(x, 0, 3)}}, nil); c.to == 39 && again.Status != want {
				t.Errorf("%s: going straight to %g is %+v", c.name, x, again)
			}
		}
	}
}

func TestManyLongLinksAreSearchedWithoutAHierarchy(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	l := testlevel.BuildMesh(t, 1, testlevel.Maze(1, 30, 30))
	links := slices.Clone(l.Links())
	for range 3000 {
		links = append(links, graph.Link{From: testlevel.RandomSpot(l, rng).Pos, To: testlevel.RandomSpot(l, rng).Pos, Kind: graph.Custom, Cost: 1 + 100*rng.Float64()})
	}
	l, err := l.WithLinks(links)
	if err != nil {
		t.Fatal(err)
	}
	sc := &scene{World: routetest.World{Level: l, Links: graph.AllLinks}, rng: rng, terrain: New(l).Terrain(l, Rules{Links: graph.AllLinks})}
	sc.Avoid = sc.randomField()
	w := sc.terrain.Weigh(sc.Avoid, nil, nil)
	if w.metric != nil {
		t.Fatal("the terrain has a hierarchy")
	}
	var s Searcher
	for range 8 {
		q := Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}, Budget: 1}
		p := s.LookUp(w, q)
		if fine := sc.Dijkstra(q.From, q.Goals[0]); p.Status != Complete || p.Cost > 1.1*fine {
			t.Errorf("%v has status %d and costs %g, but a search of the nodes %g", q, p.Status, p.Cost, fine)
		}
		sc.checkPath(t, q, p)
	}
}
