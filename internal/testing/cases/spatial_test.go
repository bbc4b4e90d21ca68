package cases

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// above returns a point at a height.
func (f frame) above(x, y, z float64) msg.Point { return f.up.Out(f.vec(x, y, z)) }

// storey adds a floor at a height to a mesh.
func (f frame) storey(m *graph.Mesh, y float64, r rect) *graph.Mesh {
	corners := []graph.Vec{f.vec(r[0], y, r[2]), f.vec(r[1], y, r[2]), f.vec(r[1], y, r[3]), f.vec(r[0], y, r[3])}
	m.Polygons = append(m.Polygons, graph.Polygon{Corners: corners})
	return m
}

func (s *scene) wantPoint(got msg.Point, x, y, z, within float64) {
	s.t.Helper()
	if !(s.up.In(got).Dist(s.vec(x, y, z)) <= within*s.metre) {
		gotX, gotZ := s.plan(got)
		s.t.Errorf("got (%v,%v,%v), want (%v,%v,%v)", gotX, s.up.In(got).Y/s.metre-s.origin.Y, gotZ, x, y, z)
	}
}

func (s *scene) ray(q msg.RayQuery) msg.RayAnswer {
	return testenv.Must(s.Ray(s.t.Context(), []msg.RayQuery{q}))(s.t)[0]
}

// wantStop checks where a ray is stopped, and by a face with what normal.
func (s *scene) wantStop(q msg.RayQuery, at, normal [3]float64) {
	s.t.Helper()
	answer := s.ray(q)
	want := frame{metre: 1, yaw: s.yaw}.vec(normal[0], normal[1], normal[2])
	if answer.Error != nil || answer.Clear || s.up.In(answer.Normal).Dist(want) > 0.002 {
		s.t.Errorf("the ray gives %+v, want a normal of %v", answer, s.up.Out(want))
	}
	s.wantPoint(answer.At, at[0], at[1], at[2], 0.005)
}

func (s *scene) slide(route string, x0, z0, x1, z1 float64) msg.Point {
	return testenv.Must(s.Slide(s.t.Context(), []msg.SlideQuery{{From: s.at(x0, z0), To: s.at(x1, z1), Route: route}}))(s.t)[0].At
}

func (s *scene) nearest(q msg.NearestQuery) msg.NearestAnswer {
	return testenv.Must(s.Nearest(s.t.Context(), []msg.NearestQuery{q}))(s.t)[0]
}

// wantShare checks the share of a query's random points that are in some place.
func (s *scene) wantShare(q msg.RandomQuery, in func(x, z float64) bool, low, high float64) {
	s.t.Helper()
	q.Radius *= s.metre
	points := testenv.Must(client.RandomPoints(s.t.Context(), s.Engine, q))(s.t).Points
	distinct, count := map[msg.Point]bool{}, 0.0
	for _, p := range points {
		if distinct[p] = true; in(s.plan(p)) {
			count++
		}
	}
	if share := count / float64(q.Count); len(distinct) != q.Count || share < low || share > high {
		s.t.Errorf("%d different points of %d, with a share of %v; want %v to %v", len(distinct), q.Count, share, low, high)
	}
}

func TestARayToAnotherStoreyIsNotClear(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.storey(s.floors(rect{0, 14, 0, 4}), 3, rect{0, 10, 0, 4}))
		s.wantStop(msg.RayQuery{From: s.at(1, 2), To: s.above(9, 3, 2)}, [3]float64{9, 0, 2}, [3]float64{-1, 0, 0})
		s.wantStop(msg.RayQuery{From: s.above(9, 3, 2), To: s.at(1, 2)}, [3]float64{1, 3, 2}, [3]float64{1, 0, 0})
		s.wantStop(msg.RayQuery{From: s.above(1, 1, 2), To: s.above(9, 5, 2), Sight: true}, [3]float64{5, 3, 2}, [3]float64{0, -1, 0})
		s.wantStop(msg.RayQuery{From: s.above(9, 5, 2), To: s.above(1, 1, 2), Sight: true}, [3]float64{5, 3, 2}, [3]float64{0, 1, 0})
		for to, clear := range map[[3]float64]bool{{9, 0, 2}: true, {9, 1.6, 2}: true, {1, 3, 2}: false, {10.3, 3, 2}: false, {13, 30, 2}: false} {
			if got := s.ray(msg.RayQuery{From: s.at(1, 2), To: s.above(to[0], to[1], to[2])}); got.Clear != clear || got.Error != nil {
				t.Errorf("to %v: %+v", to, got)
			}
		}
	})
}

func TestRaysThroughCornersAreClearBothWays(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(rect{0, 12, 0, 12}, rect{12, 24, 0, 12}, rect{0, 12, 12, 24}, rect{12, 24, 12, 24}))
		var posts []rect
		for i := range 16 {
			x, z := float64(3+i%4*5), float64(4+i/4*5)
			posts = append(posts, rect{x, x + 1, z, z + 1})
			s.set(s.box(fmt.Sprint("post", i), posts[i]))
		}
		rng := rand.New(rand.NewPCG(1, 2))
		whole := func() graph.Vec { return graph.Vec{X: float64(rng.IntN(25)), Z: float64(rng.IntN(25))} }
		for range 1500 {
			a, b := whole(), whole()
			clear := !slices.ContainsFunc(posts, func(r rect) bool {
				return graph.Box{Min: graph.Vec{X: r[0], Z: r[2]}, Max: graph.Vec{X: r[1], Z: r[3]}}.Grown(-1e-6, 1).Meets(a, b)
			})
			there, back := s.ray(msg.RayQuery{From: s.at(a.X, a.Z), To: s.at(b.X, b.Z)}), s.ray(msg.RayQuery{From: s.at(b.X, b.Z), To: s.at(a.X, a.Z)})
			if there.Clear != clear || back.Clear != clear {
				t.Errorf("from %v to %v: clear is %v and back %v, want %v", a, b, there.Clear, back.Clear, clear)
			}
		}
	})
}

func TestASlideKeepsOnWhereARayStops(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(fmt.Sprintf("routes: {ogre: {radius: %v}}", 0.5*s.metre), s.floors(rect{0, 4, 0, 8}, rect{4, 8, 0, 2}))
		s.wantPoint(s.slide("", 3, 5, 5, 6), 4, 0, 6, 1e-4)
		s.wantStop(msg.RayQuery{From: s.at(3, 5), To: s.at(5, 6)}, [3]float64{4, 0, 5.5}, [3]float64{-1, 0, 0})
		s.wantPoint(s.slide("", 3, 5, 9, 20), 4, 0, 8, 1e-4)
		s.wantPoint(s.slide("", 3, 5, 9, 5), 4, 0, 5, 1e-4)
		s.wantPoint(s.slide("", 3, 3, 6, 1), 5.5, 0, 1, 1e-4)
		s.wantPoint(s.slide("", 3, 3, 3, 3), 3, 0, 3, 1e-4)

		s.wantPoint(s.slide("ogre", 3, 5, 5, 6), 3.5, 0, 6, 1e-3)
		s.wantPoint(s.slide("ogre", 3, 5, 9, 20), 3.5, 0, 7.5, 1e-3)
		s.wantPoint(s.slide("ogre", 3.9, 5, 5, 6), 3.9, 0, 6, 1e-3)
		s.wantStop(msg.RayQuery{From: s.at(3, 5), To: s.at(5, 6), Route: "ogre"}, [3]float64{3.5, 0, 5.25}, [3]float64{-1, 0, 0})
		s.wantStop(msg.RayQuery{From: s.at(1, 1.7), To: s.at(7, 1.7), Route: "ogre"}, [3]float64{3.6, 0, 1.7}, [3]float64{-0.8, 0, -0.6})
		s.wantPoint(s.slide("ogre", 1, 1.7, 20, 1.7), 7.5, 0, 1.5, 0.01)
		s.wantPoint(s.nearest(msg.NearestQuery{At: s.at(6, 7.9), Route: "ogre"}).At, 3.5, 0, 7.5, 1e-3)
	})
}

func TestRandomPointsAreEvenByArea(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(rect{-3, -2, 0, 1}, rect{0, 11, 0, 9}))
		small := func(x, _ float64) bool { return x < -1 }
		s.wantShare(msg.RandomQuery{Count: 100_000, Seed: 1}, small, 0.009, 0.011)
		s.wantShare(msg.RandomQuery{Count: 1000, At: new(s.at(-2.5, 0.5)), Radius: 100}, small, 1, 1)
		s.wantShare(msg.RandomQuery{Count: 4000, At: new(s.at(5, 5)), Radius: 0.01}, func(x, z float64) bool { return math.Hypot(x-5, z-5) < 0.005 }, 0.22, 0.28)
		s.set(s.box("most", rect{-0.5, 12, -1, 10}), s.box("more", rect{-4, -1, 0.02, 2}))
		s.wantShare(msg.RandomQuery{Count: 200}, func(x, z float64) bool { return x < -2.5 && z < 0.021 }, 0.35, 0.65)
	})
}

func TestNearestFindsTheStorey(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.storey(s.floors(rect{0, 12, 0, 12}), 1, rect{4, 7, 4, 7}))
		for y, want := range map[float64]float64{1.1: 1, 0.7: 1, 0.3: 0, 500: 1, -9: 0} {
			answer := s.nearest(msg.NearestQuery{At: s.above(5.5, y, 5.5)})
			s.wantPoint(answer.At, 5.5, want, 5.5, 1e-6)
			if math.Abs(answer.Distance/s.metre-math.Abs(y-want)) > 1e-6 || answer.Area != "area0" {
				t.Errorf("from a height of %v: %+v", y, answer)
			}
		}
		s.wantPoint(s.nearest(msg.NearestQuery{At: s.at(300, 3)}).At, 12, 0, 3, 1e-4)
		testenv.Equal(t, s.nearest(msg.NearestQuery{At: s.at(300, 3), Within: 200 * s.metre}).Error.Code, msg.CodeOffMesh)
	})
}

func TestProbesKeepToARoute(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		m := s.floors(rect{0, 30, 0, 8}, rect{30, 40, 0, 8})
		m.Areas, m.Polygons[1].Area = []string{"land", "water"}, 1
		s.open(s.gate(door)+fmt.Sprintf("routes: {guard: {passes: door, exclude: [water]}, ogre: {radius: %v}, titan: {radius: %v}}", 3*s.metre, 5*s.metre), m)
		s.wantStop(msg.RayQuery{From: s.at(2, 4), To: s.at(38, 4)}, [3]float64{21.9, 0, 4}, [3]float64{-1, 0, 0})
		s.wantStop(msg.RayQuery{From: s.at(2, 4), To: s.at(38, 4), Route: "guard"}, [3]float64{30, 0, 4}, [3]float64{-1, 0, 0})
		s.wantStop(msg.RayQuery{From: s.above(38, 1, 4), To: s.above(2, 1, 4), Sight: true}, [3]float64{22.1, 1, 4}, [3]float64{1, 0, 0})
		testenv.Equal(t, s.ray(msg.RayQuery{From: s.above(38, 3.5, 4), To: s.above(2, 3.5, 4), Sight: true}).Clear, true)
		testenv.Equal(t, s.ray(msg.RayQuery{From: s.at(38, 4), To: s.at(2, 4), Route: "guard"}).Error.Code, msg.CodeOffMesh)
		s.wantPoint(s.slide("guard", 2, 2, 38, 6), 30, 0, 6, 1e-3)
		s.wantPoint(s.nearest(msg.NearestQuery{At: s.at(38, 3), Route: "guard"}).At, 30, 0, 3, 1e-3)
		testenv.Equal(t, s.nearest(msg.NearestQuery{At: s.at(38, 3)}).Area, "water")
		testenv.Equal(t, s.nearest(msg.NearestQuery{At: s.at(38, 3), Route: "titan"}).Error.Code, msg.CodeOffMesh)
		s.wantShare(msg.RandomQuery{Count: 500, Route: "guard"}, func(x, _ float64) bool { return x <= 30 }, 1, 1)
		s.wantShare(msg.RandomQuery{Count: 500, Route: "ogre"}, func(_, z float64) bool { return math.Abs(z-4) < 1.001 }, 1, 1)
		beyond := func(x, _ float64) bool { return x > 22 }
		s.wantShare(msg.RandomQuery{Count: 500, At: new(s.at(21, 4)), Radius: 5}, beyond, 0, 0)
		s.wantShare(msg.RandomQuery{Count: 500, At: new(s.at(21, 4)), Radius: 5, Route: "guard"}, beyond, 0.3, 0.45)
		for _, q := range []msg.RandomQuery{{Route: "titan"}, {At: new(s.at(4, 4)), Radius: 1, Route: "ogre"}, {Radius: 1}, {At: new(s.at(4, 4))}, {Count: -1}, {Skip: -1}, {Route: "none"}} {
			if _, err := client.RandomPoints(t.Context(), s.Engine, q); err == nil {
				t.Errorf("%+v is not refused", q)
			}
		}
	})
}

func TestAgentsComeNearestFirst(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		m := s.floors(hall, rect{-210, -200, 0, 8})
		m.Links = []graph.Link{{From: s.vec(16, 0, 4), To: s.vec(-201, 0, 4), Kind: graph.Custom, Cost: s.metre}}
		s.open("factions: {red: {enemies: [blue]}, blue: {}}\nprofiles: {npc: {threat: {range: 1}}}\n"+s.gate(rect{21.9, 22.1, 0, 7}), m)
		var agents []msg.Agent
		for id, x := range map[msg.AgentID]float64{1: 20, 9: 17, 4: 17, 6: 17, 3: 24, 2: 13, 8: -204, 5: 39} {
			agents = append(agents, msg.Agent{ID: id, At: s.at(x, 4), Facing: s.yaw, Faction: []string{"blue", "red"}[id%2], Profile: "npc"})
		}
		s.accepted(s.Put(t.Context(), agents))
		want := func(q msg.NearbyQuery, more bool, ids ...msg.AgentID) []msg.Neighbour {
			t.Helper()
			q.Radius = 9 * s.metre
			answer := testenv.Must(s.Nearby(t.Context(), []msg.NearbyQuery{q}))(t)[0]
			if answer.Error != nil || answer.More != more || !slices.EqualFunc(answer.Agents, ids, func(a msg.Neighbour, id msg.AgentID) bool { return a.ID == id }) {
				t.Fatalf("got %+v, want %v", answer, ids)
			}
			return answer.Agents
		}
		s.wantPoint(want(msg.NearbyQuery{Asker: me}, false, 4, 6, 9, 3, 2)[3].At, 24, 0, 4, 0.001)
		want(msg.NearbyQuery{At: new(s.at(20, 4)), Count: 2}, true, 1, 4)
		want(msg.NearbyQuery{Asker: me, Who: "enemies"}, false, 4, 6, 2)
		want(msg.NearbyQuery{Asker: me, Who: "red"}, false, 9, 3)
		want(msg.NearbyQuery{Asker: me, Visible: true, Count: 4}, false, 4, 6, 9, 2)
		want(msg.NearbyQuery{Asker: me, Cone: 90}, false, 3)
		want(msg.NearbyQuery{Asker: msg.Asker{Agent: me.Agent, Facings: map[string]float64{"me": s.yaw + 180}}, Cone: 90, Who: "allies"}, false, 9)
		if far := want(msg.NearbyQuery{Asker: me, Walk: true}, false, 4, 6, 9, 2, 3, 8)[5]; math.Abs(far.Distance/s.metre-8) > 0.01 {
			t.Errorf("through the link: %+v", far)
		}
	})
}
