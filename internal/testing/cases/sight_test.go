package cases

import (
	"math"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (s *scene) pathToSee(x0, z0, x1, z1, within float64) msg.PathQuery {
	return msg.PathQuery{From: new(s.at(x0, z0)), To: s.at(x1, z1), Within: within * s.metre, Sight: true}
}

func (s *scene) wantEnd(path msg.PathAnswer, status msg.PathStatus, x, z, within float64) (endX, endZ float64) {
	s.t.Helper()
	if path.Status != status {
		s.t.Fatalf("the path is %s, want %s; error %v", path.Status, status, path.Error)
	}
	if endX, endZ = s.plan(path.Points[len(path.Points)-1]); math.Hypot(endX-x, endZ-z) > within {
		s.t.Errorf("the path ends at (%v,%v), want (%v,%v)", endX, endZ, x, z)
	}
	return endX, endZ
}

func TestAPathGoesOnUntilItSeesItsGoal(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(hall))
		s.wantEnd(s.ask(s.pathToSee(2, 2, 24, 2, 10)), msg.PathComplete, 14, 2, 0.01)
		s.set(s.box("wall", rect{21, 22, -1, 6}))
		x, z := s.wantEnd(s.ask(s.pathToSee(2, 2, 24, 2, 10)), msg.PathComplete, 22, 6, 0.15)
		s.wantValue(s.target(24, 2), "visible(t)", x, z, 1, 1)
		s.wantEnd(s.ask(s.pathToSee(20, 2, 24, 2, 10)), msg.PathComplete, 22, 6, 0.15)
		s.wantLength(s.ask(s.pathToSee(30, 2, 24, 2, 10)), 0, 0)
		testenv.Equal(t, s.ask(s.pathToSee(2, 2, 24, 2, 0)).Error.Code, msg.CodeInvalid)
	})
}

func TestAGoalOutOfReachIsSeenThroughAFenceOrNotAtAll(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(hall))
		fence := s.box("fence", rect{21.9, 22.1, 5, 9})
		s.set(s.box("wall", rect{21.9, 22.1, -1, 5}), fence)
		q := s.pathToSee(2, 2, 24, 2, 10)
		s.wantEnd(s.ask(q), msg.PathPartial, 21.9, 2, 0.05)
		q.Or = []msg.Point{s.at(21, 7.9)}
		q.To, q.From, q.Within = s.at(22.5, 2), new(s.at(21, 2)), 2*s.metre
		testenv.Equal(t, s.ask(q).Goal, 1)

		fence.Blocks = msg.BlocksWalk
		s.set(fence)
		x, z := s.wantEnd(s.ask(s.pathToSee(2, 2, 24, 2, 10)), msg.PathComplete, 21.5, 5.6, 1)
		s.wantValue(s.target(24, 2), "visible(t)", x, z, 1, 1)
	})
}

func TestAFollowerIsNotDoneWhileItsTargetIsHidden(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(hall))
		s.set(s.box("wall", rect{21, 22, -1, 6}))
		f := client.NewFollower(s.Engine, client.FollowOptions{})
		f.Follow(1, msg.PathQuery{Within: 10 * s.metre, Sight: true})
		done := func(x, z float64) bool {
			f.Step(1, s.at(18, 2), s.at(x, z))
			testenv.Must(f.Refresh(t.Context()))(t)
			return f.Step(1, s.at(18, 2), s.at(x, z)).Done
		}
		testenv.Equal(t, done(20, 2), true)
		testenv.Equal(t, f.Step(1, s.at(18, 2), s.at(24, 2)).Done, false)
		testenv.Equal(t, done(24, 2), false)
	})
}
