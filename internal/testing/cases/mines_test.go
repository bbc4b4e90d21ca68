package cases

import (
	"fmt"
	"math"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// openMined opens a world whose agents are mines 1 m wide, on which a metre costs 101.
func (s *scene) openMined(settings string, floors ...rect) {
	s.open(s.profile(0.5, "curve: flat"+settings)+`
maps: {danger: 100 * threat(all)}
routes: {careful: {avoid: 100 * threat(all)}, mapped: {avoid: danger}}
`, s.floors(floors...))
}

func (s *scene) lay(mines ...[2]float64) {
	s.t.Helper()
	var agents []msg.Agent
	for i, m := range mines {
		agents = append(agents, msg.Agent{ID: msg.AgentID(i + 1), At: s.at(m[0], m[1]), Faction: "red", Profile: "npc"})
	}
	s.accepted(s.Put(s.t.Context(), agents))
}

// wantSafe checks that each way of asking gives a path that touches no mine, with a length in a range.
func (s *scene) wantSafe(x0, z0, x1, z1, shortest, longest float64) {
	s.t.Helper()
	for _, q := range []msg.PathQuery{{Avoid: "100 * threat(all)"}, {Avoid: "danger"}, {Route: "careful"}, {Route: "mapped"}} {
		q.From, q.To, q.Faction = new(s.at(x0, z0)), s.at(x1, z1), "red"
		p := s.ask(q)
		if length := p.Length / s.metre; p.Status != msg.PathComplete || p.Exposure != 0 || length < shortest || length > longest || math.Abs(p.Cost/p.Length-1) > 1e-6 {
			s.t.Errorf("by %s%s the path is %s with length %v, cost %v and exposure %v; want a length of %v to %v; error %v",
				q.Avoid, q.Route, p.Status, length, p.Cost/s.metre, p.Exposure/s.metre, shortest, longest, p.Error)
		}
	}
}

func TestAPathGoesRoundAMineWhereverItIsAmongTheNodes(t *testing.T) {
	for _, anchor := range []string{"", ", anchor: exact", ", spread: radial"} {
		t.Run(anchor, func(t *testing.T) {
			inEachFrame(t, func(t *testing.T, s *scene) {
				s.openMined(anchor, rect{0, 40, 0, 16})
				for _, x := range []float64{3, 20, 21.3, 22} {
					for _, z := range []float64{0.2, 8, 9.1, 10} {
						s.lay([2]float64{x, z})
						s.wantSafe(2, z, 38, z, 36.01, 36.25)
						s.wantSafe(x-1, z, x+1, z, 2.2, 2.36)
						s.wantSafe(2, z+0.6, 38, z+0.6, 35.999, 36.001)
					}
				}
			})
		})
	}
}

func TestAPathFindsTheGapInARowOfMines(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.openMined("", rect{0, 40, 0, 20})
		var row [][2]float64
		for z := 0.0; z < 20.5; z += 0.8 {
			if z < 14 || z > 15 {
				row = append(row, [2]float64{21, z})
			}
		}
		s.lay(row...)
		by := 2 * math.Hypot(19, 14.1-4)
		s.wantSafe(2, 4, 40, 4, by, by*1.01)
	})
}

// twoWays has two corridors between rooms, 2 m wide, at z = 4 and z = 16.
var twoWays = []rect{{0, 8, 0, 20}, {8, 32, 3, 5}, {8, 32, 15, 17}, {32, 40, 0, 20}}

func TestMinesCloseACorridorOnlyIfTheyFillIt(t *testing.T) {
	for _, anchor := range []string{"", ", anchor: exact"} {
		t.Run(anchor, func(t *testing.T) {
			inEachFrame(t, func(t *testing.T, s *scene) {
				s.openMined(anchor, twoWays...)
				for _, x := range []float64{20, 22} {
					s.lay([2]float64{x, 3.3}, [2]float64{x, 4}, [2]float64{x, 4.7})
					around := 24 + 2*math.Hypot(4, 11)
					s.wantSafe(4, 4, 36, 4, around-0.01, around*1.01)
					s.lay([2]float64{x, 3.3}, [2]float64{x, 4}, [2]float64{x, 4})
					s.wantSafe(4, 4, 36, 4, 32.01, 32.1)
				}
			})
		})
	}
}

func TestAFollowerNoticesAMineDroppedOnItsPath(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.openMined(", anchor: exact", hall)
		f := client.NewFollower(s.Engine, client.FollowOptions{})
		f.Follow(9, msg.PathQuery{Route: "careful"})
		f.Step(9, s.at(2, 2), s.at(38, 2))
		refresh := func() int { return testenv.Must(f.Refresh(t.Context()))(t) }
		testenv.Equal(t, refresh(), 1)
		straight, _ := f.Path(9)

		s.put(22, 2)
		along := s.ask(msg.PathQuery{Route: "careful", Along: &msg.Waypoints{Points: straight.Points}})
		testenv.Equal(t, fmt.Sprintf("%.1f %.1f", along.Cost/s.metre, along.Exposure/s.metre), "136.0 100.0")
		testenv.Equal(t, refresh(), 1)
		testenv.Equal(t, refresh(), 0)
		round, _ := f.Path(9)
		testenv.Equal(t, round.Exposure, 0)
	})
}
