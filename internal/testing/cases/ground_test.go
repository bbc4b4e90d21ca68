package cases

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	hall = rect{0, 40, 0, 8}
	door = rect{21.9, 22.1, 0, 8}
	me   = msg.Asker{Agent: new(msg.AgentID(1))}
)

// twoFloors has a gap from x = 10 to 14, and a two-way link over it at each z.
func (f frame) twoFloors(zs ...float64) *graph.Mesh {
	m := f.floors(rect{0, 10, 0, 8}, rect{14, 24, 0, 8})
	for _, z := range zs {
		m.Links = append(m.Links, graph.Link{From: f.vec(9, 0, z), To: f.vec(15, 0, z), Kind: graph.Leap, TwoWay: true})
	}
	return m
}

func TestNothingCrossesALinkThatAGateBars(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.profile(30, "links: true")+s.gate(rect{11.9, 12.1, 0, 8}), s.twoFloors(4))
		s.put(6, 4)
		interest := fmt.Sprintf("interest(%v)", 30*s.metre)
		beyond := msg.BestQuery{Asker: s.target(20, 4), At: new(s.at(6, 4)), Formula: fmt.Sprintf("ring(t, 0, %v)", 5*s.metre), Radius: 40}
		s.wantValue(me, "threat(all)", 17, 4, 0, 0)
		s.wantValue(me, interest, 17, 4, 0, 0)
		testenv.Equal(t, s.best(beyond).Status, msg.BestNone)
		testenv.Equal(t, s.path(6, 4, 17, 4).Status, msg.PathPartial)

		s.openDoor()
		s.wantValue(me, "threat(all)", 17, 4, 0.4, 0.8)
		s.wantValue(me, interest, 17, 4, 0.4, 0.8)
		testenv.Equal(t, s.best(beyond).Status, msg.BestFound)
		s.wantLength(s.path(6, 4, 17, 4), 11, 0.01)
	})
}

func TestALinkThatIsGoneIsNotTakenForAnother(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.twoFloors(1, 7))
		path := s.path(2, 1, 22, 1)
		along := msg.PathQuery{Along: &msg.Waypoints{Points: path.Points, Links: path.Links}}
		onLink := msg.PathQuery{From: new(s.at(12, 1)), To: s.at(22, 1), OnLink: &path.Links[0]}
		s.wantLength(s.ask(along), 20, 0.01)
		s.wantLength(s.ask(onLink), 10, 0.01)

		testenv.Must(s.Replace(t.Context(), []byte("world: cases"), s.build(s.twoFloors(7))))(t)
		for _, q := range []msg.PathQuery{along, onLink} {
			if answer := s.ask(q); answer.Status == msg.PathComplete || len(answer.Links) > 0 {
				t.Errorf("got %+v", answer)
			}
		}
	})
}

func TestAPostDoesNotSealAHall(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		post := rect{21.9, 22.1, 3.9, 4.1}
		s.open(s.gate(post), s.floors(hall))
		s.wantLength(s.path(2, 1, 38, 1), 36, 0.001)
		s.openDoor()
		s.set(s.box("post", post))
		s.wantLength(s.path(2, 1, 38, 1), 36, 0.001)
		if path := s.path(2, 4, 38, 4); len(path.Points) < 3 {
			t.Errorf("a path goes through the post: %v", path.Points)
		}
	})
}

func TestSightStopsAtADoorAndNotBefore(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.profile(15, "spread: sight, curve: flat")+s.gate(door), s.floors(hall))
		s.wantValue(s.target(21, 2), "visible(t)", 30, 2, 0, 0)
		s.wantValue(s.target(16, 2), "visible(t)", 21, 2, 1, 1)
		s.put(16, 2)
		s.wantValue(me, "threat(all)", 22.5, 2, 0, 0)
		s.wantValue(me, "threat(all)", 21.5, 2, 0.999, 1.001)
		testenv.Equal(t, s.path(2, 2, 38, 2).Status, msg.PathPartial)
	})
}

func TestThereAreSpotsBesideATargetThatLeansOnADoor(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.gate(door), s.floors(hall))
		for _, z := range []float64{1, 2, 3, 4, 5.5} {
			for _, side := range []float64{-1, 1} {
				x := 22 + 0.4*side
				answer := s.best(msg.BestQuery{Asker: s.target(x, z), At: new(s.at(22+6*side, 2)), Formula: fmt.Sprintf("ring(t, 0, %v)", 1.4*s.metre), Radius: 20})
				if spotX, _ := s.plan(answer.Spots[0].At); answer.Status != msg.BestFound || (spotX-22)*side < 0.1 {
					t.Errorf("for a target at (%v,%v) the answer is %s, at x = %.2f", x, z, answer.Status, spotX)
				}
			}
		}
	})
}

func TestAGapMustFitTheAgent(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		floor := s.floors(rect{0, 20, 0, 6})
		floor.AgentRadius = 0.5 * s.metre
		s.open("", floor)
		leave := func(gap float64) { s.set(s.box("a", rect{9, 11, 0, 3 - gap/2}), s.box("b", rect{9, 11, 3 + gap/2, 6})) }
		leave(0.8)
		testenv.Equal(t, s.path(2, 3, 18, 3).Status, msg.PathPartial)
		leave(1.6)
		s.wantLength(s.path(2, 3, 18, 3), 16, 0.001)
	})
}

func TestAPathGoesRoundALargeCylinder(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.profile(30, ""), s.floors(rect{0, 60, 0, 60}))
		s.put(10, 30)
		first := s.status().Checksum
		tower := s.box("tower", rect{15, 45, 15, 45})
		tower.Round = true
		s.set(tower)
		s.wantLength(s.path(5, 30, 55, 30), 59.3, 0.1)
		s.set(msg.ObstacleChange{Name: "tower", Remove: true})
		s.wantLength(s.path(5, 30, 55, 30), 50, 0.001)
		testenv.Equal(t, s.status().Checksum, first)
	})
}

func TestAHundredBoxesCarveInOneTick(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(rect{0, 60, 0, 60}))
		var boxes []msg.ObstacleChange
		corner := func(i int) (x, z float64) { return float64(3 + i%10*5), float64(3 + i/10*5) }
		for i := range 100 {
			x, z := corner(i)
			boxes = append(boxes, s.box(fmt.Sprint(i), rect{x, x + 2, z, z + 2}))
		}
		ack := s.set(boxes...)
		testenv.Equal(t, [3]int{ack.Accepted, len(ack.Warnings), s.status().Obstacles}, [3]int{100, 0, 100})
		for i := range 100 {
			x, z := corner(i)
			s.wantLength(s.path(x-1, z+1, x+3, z+1), 4.828, 0.01) // round two corners, where straight through is 4
		}
	})
}

func TestABoxOffTheMeshLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := &scene{frame: frames["plain"], t: t}
	s.open(s.profile(15, ""), s.floors(hall))
	s.put(16, 2)
	first, times := s.status().Checksum, 100_000
	if testing.Short() {
		times = 1000
	}
	for i := range times {
		name := fmt.Sprint("stray", i/2) // some names come again
		if ack := s.set(s.box(name, rect{100, 101, 0, 1})); len(ack.Warnings) != 1 || ack.Warnings[0].Code != msg.CodeOffMesh {
			t.Fatalf("got the warnings %v", ack.Warnings)
		}
		s.set(msg.ObstacleChange{Name: name, Remove: true})
	}
	testenv.Equal(t, []any{s.status().Obstacles, s.status().Checksum}, []any{0, first})
	s.set(s.box("wall", door))
	testenv.Equal(t, s.path(2, 2, 38, 2).Status, msg.PathPartial)
}

func TestAnAgentUnderAnObstacleIsReported(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.profile(15, ""), s.floors(hall))
		s.put(21.2, 2)
		testenv.Equal(t, s.set(s.box("beside", rect{17, 18, 1, 3})).Inside, nil)
		testenv.Equal(t, s.set(s.box("wall", rect{21, 23, 0, 8})).Inside, []msg.AgentID{1})
		if ack := s.put(21.3, 2); !slices.ContainsFunc(ack.Warnings, func(w msg.RowError) bool { return w.Code == msg.CodeInside }) {
			t.Errorf("a move inside it has the warnings %v", ack.Warnings)
		}
		// It counts as standing on the near side.
		s.wantValue(me, "threat(all)", 24, 2, 0, 0)
		testenv.Equal(t, s.ask(msg.PathQuery{Asker: me, To: s.at(2, 6)}).Status, msg.PathComplete)
	})
}

func TestWhatASolidBlocks(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(hall))
		solid := s.box("it", door)
		solid.Blocks = msg.BlocksWalk
		s.set(solid)
		s.wantValue(s.target(16, 2), "visible(t)", 30, 2, 1, 1)
		testenv.Equal(t, s.path(2, 2, 38, 2).Status, msg.PathPartial)
		solid.Blocks = msg.BlocksSight
		s.set(solid)
		s.wantValue(s.target(16, 2), "visible(t)", 30, 2, 0, 0)
		s.wantLength(s.path(2, 2, 38, 2), 36, 0.001)
	})
}

func TestAKeyOpensOnlyItsGates(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.gate(door)+"routes: {guard: {passes: door}, warden: {passes: [door, cell]}}", s.floors(hall))
		by := func(route string) msg.PathAnswer {
			return s.ask(msg.PathQuery{From: new(s.at(2, 2)), To: s.at(38, 2), Route: route})
		}
		testenv.Equal(t, by("").Status, msg.PathPartial)
		s.wantLength(by("guard"), 36, 0.001)
		cell := s.box("cell", rect{30, 31, 0, 8})
		s.accepted(s.SetGates(t.Context(), []msg.GateChange{{Name: "cell", Min: cell.Min, Max: cell.Max, Yaw: cell.Yaw, Shut: true}}))
		testenv.Equal(t, by("guard").Status, msg.PathPartial)
		s.wantLength(by("warden"), 36, 0.001)
		s.set(s.box("door", rect{10, 11, 0, 8})) // an obstacle, whatever its name
		testenv.Equal(t, by("warden").Status, msg.PathPartial)
	})
}

func TestEachBodyTakesTheWaysThatItFits(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(fmt.Sprintf("routes: {rat: {radius: %v}, ogre: {radius: %v}}", 0.2*s.metre, 1.2*s.metre), s.floors(rect{0, 20, 0, 20}))
		s.set(s.box("a", rect{9, 11, 0, 4.5}), s.box("b", rect{9, 11, 5.5, 16}))
		by := func(route string) msg.PathAnswer {
			return s.ask(msg.PathQuery{From: new(s.at(3, 5)), To: s.at(17, 5), Route: route})
		}
		s.wantLength(by("rat"), 14, 0.001)
		s.wantLength(by("ogre"), 29.9, 0.5)
		s.set(s.box("b", rect{9, 11, 5.5, 18}))
		testenv.Equal(t, by("ogre").Status, msg.PathPartial)
	})
}
