package cases

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// ring is two ways from x = 0 to x = 60: a short one along z = 2, and a long one along z = 18.
var ring = []rect{{0, 60, 0, 4}, {0, 60, 16, 20}, {0, 4, 4, 16}, {56, 60, 4, 16}}

func (w *walk) setDoor(shut bool) {
	w.accepted(w.SetGates(w.t.Context(), []msg.GateChange{{Name: "door", Shut: shut}}))
}

// furthest returns a check that keeps the most that a mover has had of one coordinate in plan.
func (w *walk) furthest(id msg.AgentID, x, z *float64) func() {
	return func() {
		atX, atZ := w.where(id)
		*x, *z = max(*x, atX), max(*z, atZ)
	}
}

func TestAMoverFindsAnotherWayWhenADoorShuts(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk(s.gate(rect{50, 50.2, -1, 5}), s.floors(ring...))
		w.setDoor(false)
		w.send(1, 2, 2, 58, 2, 0)
		w.run(2)
		w.setDoor(true)
		var x, z float64
		w.run(4, w.furthest(1, &x, &z))
		if x > 10 {
			t.Errorf("it went on to x = %v, towards a door that had shut", x)
		}
		w.until(msg.MoverArrived, 30, w.onMesh, w.furthest(1, &x, &z))
		if w.wantTold(1, "arrived"); z < 15.99 {
			t.Error("it did not take the long way")
		}
	})
}

func TestAMoverTakesTheShortWayWhenADoorOpens(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk(s.gate(rect{50, 50.2, -1, 5}), s.floors(ring...))
		w.send(1, 2, 2, 58, 2, 0)
		w.run(1)
		w.setDoor(false)
		var x, z float64
		if w.until(msg.MoverArrived, 20, w.furthest(1, &x, &z)); z > 8 {
			t.Errorf("it went on to z = %v", z)
		}
	})
}

func TestAMoverWaitsAtAShutDoorUnlessItHasTheKey(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk(s.gate(rect{20, 20.2, -1, 9})+"routes: {warden: {passes: [door]}}\n", s.floors(rect{0, 30, 0, 8}))
		w.send(1, 10, 2, 28, 2, 0)
		w.spawn(2, w.at(10, 6))
		w.order(msg.Order{ID: 2, To: w.at(28, 6), Route: "warden"})
		w.run(10)
		w.wantAt(1, 20, 2, 0.1)
		w.wantTold(1, "blocked no_path")
		w.wantAt(2, 28, 6, 0.05)
		w.setDoor(false)
		w.until(msg.MoverArrived, 4)
		w.wantTold(1, "blocked no_path", "arrived")
	})
}

func TestAMoverIsNotNearWhatIsBehindAShutDoor(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk(s.gate(rect{20, 20.2, -1, 9}), s.floors(rect{0, 30, 0, 8}, rect{0, 30, 20, 28}, rect{0, 30, 28.5, 32}))
		fence := w.box("fence", rect{20, 20.2, 19, 28.2})
		fence.Blocks = msg.BlocksWalk
		w.set(fence, w.box("chest", rect{4, 6, 3, 5}))
		const within = 3
		w.spawn(9, w.at(21, 6))
		for id, order := range map[msg.AgentID][2]msg.Point{
			1: {w.at(10, 2), w.at(21, 2)}, 2: {w.at(10, 6)}, 3: {w.at(10, 22), w.at(21, 22)}, 4: {w.at(10, 4), w.at(5, 4)}, 5: {w.at(5, 22), w.at(5, 29)},
		} {
			w.spawn(id, order[0])
			if id == 2 {
				w.order(msg.Order{ID: id, Kind: msg.OrderFollow, Target: 9, Within: within})
			} else {
				w.order(msg.Order{ID: id, To: order[1], Within: within})
			}
		}
		w.run(8)
		for id, want := range map[msg.AgentID]string{1: "blocked no_path", 2: "blocked no_path", 3: "arrived", 4: "arrived", 5: "blocked no_path"} {
			w.wantTold(id, want)
		}
		w.setDoor(false)
		w.run(3)
		w.wantTold(1, "blocked no_path", "arrived")
		w.wantTold(2, "blocked no_path", "arrived")
	})
}

func TestAFollowerThatHasArrivedNoticesWhatComesBetweenItAndItsTarget(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk(s.gate(rect{20, 20.2, -1, 9}), s.floors(rect{0, 30, 0, 8}, rect{0, 30, 20, 28}, rect{0, 30, 40, 48}, rect{0, 30, 60, 68}))
		w.setDoor(false)
		for i, z := range []float64{4, 22, 44, 64} {
			id := msg.AgentID(i + 1)
			w.spawn(10+id, w.at(21, z))
			w.spawn(id, w.at(15, z))
			w.order(msg.Order{ID: id, Kind: msg.OrderFollow, Target: 10 + id, Within: 3})
		}
		w.run(3)
		fence := w.box("fence", rect{20, 20.2, 39, 49})
		fence.Blocks = msg.BlocksWalk
		w.set(w.box("wall", rect{20, 20.2, 19, 26}), fence, w.box("aside", rect{19, 20, 66, 67}))
		w.setDoor(true)
		w.run(5)
		w.wantTold(1, "arrived", "blocked no_path")
		if x, _ := w.where(2); x < 20.1 {
			t.Errorf("it is at %v, and not round the wall", w.movers[2].At)
		}
		w.wantTold(2, "arrived", "arrived")
		w.wantTold(3, "arrived")
		w.wantTold(4, "arrived")
		w.setDoor(false)
		w.run(3)
		w.wantTold(1, "arrived", "blocked no_path", "arrived")
	})
}

func TestAMoverGoesRoundAWallToATargetThatIsAlreadyNear(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk(s.gate(rect{10, 10.2, -1, 12}), s.floors(rect{0, 20, 0, 16}))
		w.spawn(9, w.at(12, 2))
		w.spawn(1, w.at(8, 2))
		w.order(msg.Order{ID: 1, Kind: msg.OrderFollow, Target: 9, Within: 8})
		w.run(8)
		if x, _ := w.where(1); x < 10.1 || w.distance(w.movers[1].At, w.at(12, 2)) > 8.01 {
			t.Errorf("it is at %v", w.movers[1].At)
		}
		w.wantTold(1, "arrived")
	})
}

func TestAMoverChoosesAgainAsDangerShifts(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("routes: {careful: {avoid: 50 * threat(enemies)}}\n", s.floors(ring...))
		mine := func(z float64) {
			w.accepted(w.Put(t.Context(), []msg.Agent{{ID: 9, At: w.at(45, z), Faction: "blue", Profile: "mine"}}))
		}
		w.spawn(1, w.at(2, 2))
		w.order(msg.Order{ID: 1, To: w.at(58, 2), Route: "careful"})
		w.run(2)
		mine(2)
		var x, z float64
		if w.run(9, w.furthest(1, &x, &z)); z < 15.99 {
			t.Fatalf("with a mine on the short way, it has got to (%v,%v)", x, z)
		}
		mine(18)
		w.until(msg.MoverArrived, 40, func() {
			if d := w.distance(w.movers[1].At, w.at(45, 18)); d < 6 {
				t.Errorf("it came within %v of the mine", d)
			}
		})
	})
}

func TestAMoverCrossesALink(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		mesh := s.floors(rect{0, 10, 0, 6}, rect{13, 23, 0, 6})
		mesh.Links = []graph.Link{{From: s.vec(9.8, 0, 3), To: s.vec(13.2, 0, 3), Kind: graph.Leap}}
		w := s.walk("", mesh)
		w.send(1, 2, 1, 21, 5, 0)
		w.until(msg.MoverOnLink, 5)
		// Another order in mid-flight must wait for the landing.
		w.order(msg.Order{ID: 1, To: w.at(21, 1), Tag: 7})
		w.until(msg.MoverArrived, 8, w.onMesh)
		w.wantAt(1, 21, 1, 0.05)
		if w.wantTold(1, "link_begun leap", "link_ended leap", "arrived"); t.Failed() {
			return
		}
		begun, ended := w.events[0], w.events[1]
		took := float64(ended.Tick-begun.Tick-1) / 10 // the order made a tick too
		if w.distance(begun.At, w.at(9.8, 3)) > 0.05 || w.distance(begun.To, w.at(13.2, 3)) > 0.05 || math.Abs(took-float64(begun.Seconds)) > 0.101 || w.events[2].Tag != 7 {
			t.Errorf("the events are %+v", w.events)
		}
	})
}

func TestAPatrolGoesRoundAndSkipsAPointThatItCannotReach(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 20}))
		points := []msg.Point{w.at(2, 2), w.at(12, 2), w.at(12, 12)}
		w.spawn(1, points[0])
		patrol := msg.Order{ID: 1, Kind: msg.OrderPatrol, Points: points}
		for len(w.events) < 7 && w.last.Tick < 1000 {
			w.order(patrol)
			w.run(0.1)
		}
		w.wantTold(1, slices.Repeat([]string{"arrived"}, 7)...)
		for i, e := range w.events {
			if w.distance(e.At, points[i%3]) > 0.05 {
				t.Errorf("arrival %d is at %v, want %v", i, e.At, points[i%3])
			}
		}
		w.set(w.box("crate", rect{11, 13, 1, 3}))
		w.events = nil
		w.run(11)
		w.wantTold(1, "blocked no_path", "arrived")
	})
}

func TestAFollowerKeepsUpAndLosesItsTarget(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(ring...))
		w.spawn(1, w.at(30, 2))
		w.spawn(2, w.at(50, 2))
		w.order(msg.Order{ID: 1, Kind: msg.OrderFollow, Target: 2, Within: 2, Speed: 5})
		x, z := 50.0, 2.0
		w.run(16, func() { // round two corners, at 3 m/s
			if z < 18 && x < 58 {
				x += 0.3
			} else if z < 18 {
				z += 0.3
			} else {
				x -= 0.3
			}
			w.spawn(2, w.at(x, z))
		}, w.onMesh)
		w.wantAt(1, x, z, 3.5)
		w.until(msg.MoverArrived, 3)
		w.wantAt(1, x, z, 2.01)
		w.run(0.5)
		w.run(1, w.still)
		if n := len(w.events); n > 3 {
			t.Errorf("it has told %q", w.told(1))
		}

		w.events = nil
		w.accepted(w.Remove(t.Context(), []msg.AgentID{2}))
		w.until(msg.MoverStopped, 0.1)
		w.spawn(2, w.at(2, 2))
		w.run(1, w.still)
		w.wantTold(1, "target_lost")
		w.order(msg.Order{ID: 1, Kind: msg.OrderFollow, Target: 2, Within: 2, Speed: 5})
		w.until(msg.MoverArrived, 15)
	})
}

func TestAFollowerDoesNotStopBehindAWall(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 20}))
		w.set(w.box("wall", rect{9.9, 10.1, -1, 15}))
		w.spawn(1, w.at(9, 3))
		w.spawn(2, w.at(12, 3))
		w.order(msg.Order{ID: 1, Kind: msg.OrderFollow, Target: 2, Within: 3.5})
		w.until(msg.MoverArrived, 10)
		if x, _ := w.where(1); x < 10 {
			t.Errorf("it has arrived at x = %v, behind the wall", x)
		}
	})
}

func TestAMoverKeepsOutOfAgentsThatHaveBodies(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 30, 0, 10}))
		// So many agents are far away that only the near ones are shown to the crowd.
		agents := []msg.Agent{{ID: 8, At: w.at(20, 5), Faction: "red", Profile: "npc"}, {ID: 9, At: w.at(8, 5), Faction: "blue", Profile: "mine"}}
		for i := range 300 {
			agents = append(agents, msg.Agent{ID: msg.AgentID(100 + i), At: w.at(float64(100+i), 0), Faction: "red", Profile: "npc"})
		}
		w.accepted(w.Put(t.Context(), agents))
		w.send(1, 2, 5, 28, 5, 0)
		toAgent, toMine := math.Inf(1), math.Inf(1)
		w.until(msg.MoverArrived, 12, func() {
			toAgent, toMine = min(toAgent, w.distance(w.movers[1].At, agents[0].At)), min(toMine, w.distance(w.movers[1].At, agents[1].At))
		})
		if toAgent < 0.95 || toMine > 0.2 {
			t.Errorf("it came within %v of the agent, and %v of the mine", toAgent, toMine)
		}
	})
}

func TestAnUpdateMovesAMoverByForce(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(ring...))
		w.send(1, 2, 2, 58, 2, 0)
		w.run(2)

		// A change of strength with a position from an earlier frame is no move.
		stale := w.movers[1].At
		w.run(0.3)
		at := w.movers[1].At
		w.accepted(w.Put(t.Context(), []msg.Agent{{ID: 1, At: stale, Faction: "red", Profile: "npc", Strength: new(0.5)}}))
		w.poll()
		testenv.Equal(t, w.movers[1].At, at)

		w.spawn(1, w.at(50, 18))
		w.poll()
		w.wantAt(1, 50, 18, 0.002)
		w.until(msg.MoverArrived, 8, w.onMesh)

		w.spawn(1, w.at(30, 10))
		w.run(1)
		w.wantAt(1, 30, 10, 0.002)
		w.spawn(1, w.at(55, 2))
		w.until(msg.MoverArrived, 3)
		w.wantAt(1, 58, 2, 0.05)
		w.wantTold(1, "arrived", "blocked off_mesh", "arrived")
	})
}

func TestAMoverThatASolidLandsOnGoesOnToItsGoal(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 40, 0, 20}))
		w.send(1, 2, 10, 38, 10, 0)
		w.run(2)
		x, _ := w.where(1)
		w.set(w.box("house", rect{x - 3, x + 8, 5, 15}))
		w.until(msg.MoverArrived, 20)
		w.wantTold(1, "arrived")
	})
}

func TestAGoalOffTheMeshIsReported(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		w := s.walk("", s.floors(rect{0, 20, 0, 10}))
		w.send(1, 2, 5, 50, 5, 0)
		w.run(3)
		w.wantAt(1, 2, 5, 0.002)
		w.order(msg.Order{ID: 1, To: w.at(21, 5)}) // which snaps
		w.until(msg.MoverArrived, 7)
		w.wantAt(1, 20, 5, 0.05)
		w.wantTold(1, "blocked off_mesh", "arrived")
	})
}

func TestOrdersOutliveAReload(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		const route = "routes: {road: {}}\n"
		w := s.walk(route, s.floors(ring...))
		reload := func(file string, level *graph.Level) {
			testenv.Must(w.Replace(t.Context(), w.worldFile(file), level))(t)
		}
		w.spawn(1, w.at(2, 2))
		w.order(msg.Order{ID: 1, To: w.at(58, 2), Route: "road"})
		w.run(1)
		reload("", w.level)
		w.run(2)
		w.run(1, w.still)
		w.wantTold(1, "blocked route")

		reload("routes: {alley: {}, road: {}}\n", w.level)
		w.run(1)
		w.level = s.build(s.floors(append([]rect{{0, 20, 0, 4}, {40, 60, 0, 4}}, ring[1:]...)...))
		reload(route, w.level)
		w.until(msg.MoverArrived, 35, w.onMesh)
		w.wantTold(1, "blocked route", "arrived")
	})
}
