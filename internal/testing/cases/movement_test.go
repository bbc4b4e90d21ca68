package cases

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestTwoSwapPlaces(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 10}))
		w.send(1, 2, 5, 18, 5, 2)
		w.send(2, 18, 5, 2, 5, 2)
		w.until(msg.MoverArrived, 11.9, w.apart, w.onMesh)
		w.wantAt(1, 18, 5, 0.05)
		w.wantAt(2, 2, 5, 0.05)
		w.wantTold(1, "arrived")
	})
}

func TestFiveEachWayInANarrowCorridor(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 1.5}))
		for i := range 5 {
			near, far := 1+1.2*float64(i), 14.2+1.2*float64(i)
			w.send(msg.AgentID(i), near, 0.75, far, 0.75, 0)
			w.send(msg.AgentID(10+i), far, 0.75, near, 0.75, 0)
		}
		w.until(msg.MoverArrived, 60, w.onMesh)
		for i := range 5 {
			w.wantAt(msg.AgentID(i), 14.2+1.2*float64(i), 0.75, 1.5)
			w.wantAt(msg.AgentID(10+i), 1+1.2*float64(i), 0.75, 1.5)
		}
	})
}

func TestAVeryFastMoverTakesACorner(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 10, 0, 2}, rect{8, 10, 2, 10}))
		w.send(1, 1, 1, 9, 9, 50)
		left := math.Inf(1)
		w.until(msg.MoverArrived, 10, w.onMesh, func() {
			was := left
			if left = w.ask(msg.PathQuery{From: new(w.movers[1].At), To: w.at(9, 9)}).Length / w.metre; left > was+0.002 {
				t.Errorf("it turned back, from %v to go to %v", was, left)
			}
		})
		w.run(0.2)
		w.run(1, w.still)
		w.wantAt(1, 9, 9, 0.01)
	})
}

// slope returns a floor that rises along x from one height to another.
func (f frame) slope(r rect, y0, y1 float64) graph.Polygon {
	return graph.Polygon{Corners: []graph.Vec{f.vec(r[0], y0, r[2]), f.vec(r[1], y1, r[2]), f.vec(r[1], y1, r[3]), f.vec(r[0], y0, r[3])}}
}

func TestNeitherSwervesOnTwoStoreys(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		mesh := s.floors(rect{0, 20, 0, 10})
		mesh.Polygons = append(mesh.Polygons, s.slope(rect{0, 20, 0, 10}, 3, 3))
		w := s.walk("", mesh)
		w.send(1, 2, 5, 18, 5, 0)
		w.spawn(2, s.above(18, 3, 5))
		w.order(msg.Order{ID: 2, To: s.above(2, 3, 5)})
		w.until(msg.MoverArrived, 6, func() {
			for id := range w.movers {
				if _, z := w.where(id); math.Abs(z-5) > 0.005 {
					t.Errorf("mover %d has swerved to z = %v", id, z)
				}
			}
		})
		if d := w.distance(w.movers[2].At, s.above(2, 3, 5)); d > 0.05 {
			t.Errorf("the upper one ended %v from its goal", d)
		}
	})
}

func TestTenSpawnedAtOnePointSpreadOut(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 20}))
		for id := range msg.AgentID(10) {
			w.spawn(id, w.at(10, 10))
			w.order(msg.Order{ID: id, Kind: msg.OrderStop})
		}
		w.run(3, w.onMesh)
		w.apart()
	})
}

func TestFollowersOnALedgeTakeTheRamp(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		run := func(again bool) *walk {
			// The ledge is 3 m up, and ends in a ramp that leads down to the far end of the floor.
			mesh := s.floors(rect{0, 30, 8, 20}, rect{24, 30, 0, 8})
			mesh.Polygons = append(mesh.Polygons, s.slope(rect{0, 14, 0, 7.5}, 3, 3), s.slope(rect{14, 24, 0, 4}, 3, 0))
			w := s.walk("", mesh)
			w.spawn(100, w.at(4, 9))
			var orders []msg.Order
			for i := range 20 {
				w.spawn(msg.AgentID(i), s.above(1+1.2*float64(i%5), 3, 7-1.2*float64(i/5)))
				orders = append(orders, msg.Order{ID: msg.AgentID(i), Kind: msg.OrderFollow, Target: 100, Within: 2})
			}
			w.order(orders...)
			w.until(msg.MoverArrived, 60, w.onMesh, func() {
				if again {
					w.order(orders...)
				}
			})
			return w
		}
		once, again := run(false), run(true)
		for id, m := range again.movers {
			if _, z := again.where(id); z < 7.99 || again.distance(m.At, again.at(4, 9)) > 12 {
				t.Errorf("mover %d has not come down to its target: %+v", id, m)
			}
			if m != once.movers[id] || !slices.Equal(again.told(id), once.told(id)) {
				t.Errorf("ordered at every tick, mover %d ends as %+v, and ordered once as %+v", id, m, once.movers[id])
			}
		}
	})
}

func TestACrowdComesToRest(t *testing.T) {
	for name, c := range map[string]struct {
		movers int
		order  msg.Order
		radius float64
	}{
		"at a point":     {50, msg.Order{}, 5},
		"round a target": {12, msg.Order{Kind: msg.OrderFollow, Target: 100, Within: 2}, 3.2},
	} {
		t.Run(name, func(t *testing.T) {
			inEachFrame(t, func(t *testing.T, s *scene) {
				w, order := s.walk("", s.floors(rect{0, 50, 0, 30})), c.order
				if order.To = w.at(35, 15); order.Kind == msg.OrderFollow {
					w.spawn(100, order.To)
				}
				for i := range c.movers {
					order.ID = msg.AgentID(i)
					w.spawn(order.ID, w.at(2+1.3*float64(i/10), 9+1.3*float64(i%10)))
					w.order(order)
				}
				w.until(msg.MoverArrived, 40, func() { w.apartBy(0.75) }) // they may brush as they close in
				w.run(3)
				w.run(5, w.still)
				w.apart()
				for id, m := range w.movers {
					w.wantAt(id, 35, 15, c.radius)
					w.wantTold(id, "arrived")
					if order.Kind == msg.OrderFollow && w.distance(m.At, order.To) < 0.95 {
						t.Errorf("mover %d stands in its target", id)
					}
				}
			})
		})
	}
}

func TestAnObstacleAppearsOnAMover(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 10}))
		w.spawn(1, w.at(8.6, 5))
		w.order(msg.Order{ID: 1, Kind: msg.OrderStop})
		if ack := w.set(w.box("crate", rect{8, 12, 1, 9})); !slices.Equal(ack.Inside, []msg.AgentID{1}) {
			t.Errorf("the crate reports %v inside it", ack.Inside)
		}
		was := w.movers[1].At
		w.run(2, func() {
			if d := w.distance(was, w.movers[1].At); d > 0.53 {
				t.Errorf("it leapt %v", d)
			}
			was = w.movers[1].At
		})
		if x, _ := w.where(1); x > 8.001 {
			t.Errorf("it is at x = %v, want it out on the near side", x)
		}
		w.wantAt(1, 8, 5, 0.6)
	})
}

func TestAnObstacleAppearsOnAGoal(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 10}))
		w.send(1, 2, 5, 14.5, 5, 0)
		w.run(1)
		w.set(w.box("crate", rect{14, 17, 3, 7}))
		w.until(msg.MoverBlocked, 6)
		w.run(0.5)
		w.run(3, w.still)
		w.wantAt(1, 14, 5, 0.1)
		w.wantTold(1, "blocked no_path")

		w.set(msg.ObstacleChange{Name: "crate", Remove: true})
		w.until(msg.MoverArrived, 2)
		w.wantAt(1, 14.5, 5, 0.05)
	})
}
