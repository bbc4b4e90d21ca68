package route

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// clearance returns how far a spot is from the nearest wall on its own storey, up to a limit, from the cells alone.
func clearance(l *graph.Level, s graph.Spot, limit float64) float64 {
	cells, least := []graph.CellID{s.Cell}, limit
	for i := 0; i < len(cells); i++ {
		edges := l.Edges(cells[i])
		for k, e := range edges {
			switch gap := s.Pos.XZ().Dist(s.Pos.XZ().Closest(e.A.XZ(), edges[(k+1)%len(edges)].A.XZ())); {
			case e.Across == graph.NoCell:
				least = min(least, gap)
			case gap < limit && !slices.Contains(cells, e.Across):
				cells = append(cells, e.Across)
			}
		}
	}
	return least
}

func TestARadiusTakesWhatIsNearWallsAndNoMore(t *testing.T) {
	eachScene(t, 18, func(t *testing.T, sc *scene) {
		l, radius := sc.Level, 0.1+1.4*sc.rng.Float64()
		terrain := sc.router.Terrain(l, Rules{Radius: radius})
		for range 200 {
			s := testlevel.RandomSpot(l, sc.rng)
			entered, room := terrain.enter(s, endStep, nil), clearance(l, s, 2*radius)
			if on := entered.face != none && entered.Spot == s; on && room < radius-1e-3 || !on && room > radius+0.1 {
				t.Fatalf("radius %g: %v is %g from a wall, and enters at %v", radius, s, room, entered)
			}
		}
	})
}

// reprice prices a path's waypoints anew.
func reprice(t *Terrain, p *Path) *Path {
	var spots []graph.Spot
	for _, at := range p.Points {
		s, _ := t.level.SnapWith(at, graph.Reach{Side: 0.05, Vertical: 0.5}, t.rules.Keys)
		spots = append(spots, graph.Spot{Pos: at, Cell: s.Cell})
	}
	again, _ := new(Searcher).Reprice(nil, t, nil, spots, p.Links)
	return again
}

func TestPathsKeepTheirRadius(t *testing.T) {
	checked := 0
	eachScene(t, 18, func(t *testing.T, sc *scene) {
		l, rules := sc.Level, sc.terrain.rules
		rules.Radius = 0.1 + sc.rng.Float64()
		terrain := sc.router.Terrain(l, rules)
		w := terrain.Weigh(sc.field(), nil, nil)
		var s Searcher
		for i := range 12 {
			q := Query{From: sc.openSpot(), Goals: []graph.Spot{sc.openSpot()}, Ground: true}
			p := s.LookUp(w, q)
			if i%2 == 0 {
				p = s.Search(terrain, sc.field(), q)
			}
			if p.Status == Complete && p.Points[len(p.Points)-1] != q.Goals[0].Pos {
				t.Fatalf("%v ends at %v", q, p.Points[len(p.Points)-1])
			}
			// Only the steps at the ends, and at those of links, may be nearer.
			stepping := func(at graph.Vec) bool {
				near := func(end graph.Vec, radii float64) bool { return at.DistXZ(end) <= terrain.stepReach(radii) }
				return near(q.From.Pos, startStep) || p.Status == Complete && near(q.Goals[0].Pos, endStep) ||
					slices.ContainsFunc(p.Links, func(c Crossing) bool { return near(c.Arc.From.Pos, endStep) || near(c.Arc.To.Pos, endStep) })
			}
			for k := range len(p.Points) - 1 {
				for share := 0.0; share <= 1 && !slices.ContainsFunc(p.Links, func(c Crossing) bool { return c.Segment == k }); share += 1.0 / 16 {
					at := p.Points[k].Lerp(p.Points[k+1], share)
					spot, ok := l.Snap(at, graph.Reach{Side: 0.03, Vertical: 0.5})
					if checked++; !ok || !stepping(at) && clearance(l, spot, rules.Radius) < rules.Radius-0.03 {
						t.Fatalf("radius %g: %v of %v is too near a wall", rules.Radius, at, p.Points)
					}
				}
			}
			q.Ground = false
			if p = s.LookUp(w, q); reprice(terrain, p).Status != Complete {
				t.Errorf("radius %g: %v is refused after %v", rules.Radius, p.Points, reprice(terrain, p).Points)
			}
		}
	})
	if checked < 1000 {
		t.Errorf("only %d points were checked", checked)
	}
}

func lookUp(t *testing.T, l *graph.Level, rules Rules, from, to graph.Vec) (*Terrain, *Path) {
	t.Helper()
	var ends [2]graph.Spot
	for i, p := range [2]graph.Vec{from, to} {
		var ok bool
		if ends[i], ok = l.SnapWith(p, l.DefaultReach(), graph.MasterKey); !ok {
			t.Fatalf("%v is off the mesh", p)
		}
	}
	terrain := New(l).Terrain(l, rules)
	return terrain, new(Searcher).LookUp(terrain.Plain(), Query{From: ends[0], Goals: ends[1:]})
}

func box(x0, x1, z0, z1 float64) graph.Box {
	return geom.BoxOf(testlevel.At(x0, 0, z0), testlevel.At(x1, 2, z1))
}

func TestEachBodyTakesTheWaysThatItFits(t *testing.T) {
	// A wall with a gap of 1 in line with the ends, and one of 3 further along.
	floor := testlevel.Build(t, 4, testlevel.Rect(0, 20, 0, 20, 0))
	l := testlevel.WithBoxes(t, floor, box(9, 11, 0, 3.5), box(9, 11, 4.5, 14), box(9, 11, 17, 20))
	from, to := testlevel.At(3, 0, 4), testlevel.At(17, 0, 4)
	_, rat := lookUp(t, l, Rules{Radius: 0.49}, from, to)
	if rat.Status != Complete || math.Abs(rat.Length-14) > 1e-9 {
		t.Errorf("the rat's path is %+v", rat)
	}
	// Two tangents and two arcs of the circles round the gap's corners, and the gap's length.
	reach := math.Hypot(6, 10)
	want := 2*(math.Sqrt(reach*reach-1)+math.Atan2(10, 6)+math.Asin(1/reach)) + 2
	terrain, ogre := lookUp(t, l, Rules{Radius: 1}, from, to)
	if ogre.Status != Complete || ogre.Length < want || ogre.Length > want+0.1 {
		t.Errorf("the ogre's path is %+v, want a length of %g", ogre, want)
	}
	if got := reprice(terrain, rat); got.Status != Partial {
		t.Errorf("the ogre can follow the rat: %+v", got)
	}
	if _, giant := lookUp(t, l, Rules{Radius: 1.51}, from, to); giant.Status != Partial || giant.Points[len(giant.Points)-1].X > 9 {
		t.Errorf("the giant's path is %+v", giant)
	}
	// Ends in corners are stepped out of and into.
	_, cornered := lookUp(t, l, Rules{Radius: 1}, testlevel.At(0, 0, 0), testlevel.At(0, 0, 20))
	if cornered.Status != Complete || math.Abs(cornered.Length-18-2*math.Sqrt2) > 1e-6 {
		t.Errorf("from corner to corner the path is %+v", cornered)
	}
}

func TestALinkNeedsRoomAtBothEnds(t *testing.T) {
	l, err := testlevel.Build(t, 4, testlevel.Rect(0, 8, 0, 8, 3), testlevel.Rect(9, 20, 3, 5, 0), testlevel.Rect(20, 28, 0, 8, 0)).
		WithLinks([]graph.Link{{From: testlevel.At(8, 3, 4), To: testlevel.At(9, 0, 4), Kind: graph.Drop}})
	if err != nil {
		t.Fatal(err)
	}
	for radius, want := range map[float64]Status{0.9: Complete, 1.1: Partial} {
		_, p := lookUp(t, l, Rules{Links: graph.AllLinks, Radius: radius}, testlevel.At(4, 3, 4), testlevel.At(24, 0, 4))
		if p.Status != want || (len(p.Links) == 1) != (want == Complete) {
			t.Errorf("with radius %g the path is %+v", radius, p)
		}
	}
}
