package movers

import (
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Distances, in metres.
const (
	// nudge is how far a target may move, or a mover be put from its goal, before one at rest sets out again.
	nudge = 0.25
	// elbowRoom is the gap that a follower leaves round its target's body.
	elbowRoom = 0.1
	// lastStretch is how far short of its goal any route may go straight.
	lastStretch = 1.5
	// A path is replaced when its target has moved by leastDrift, and by driftShare of its distance.
	leastDrift, driftShare = 0.5, 0.1
)

// Times, in seconds.
const (
	// grace is how long a mover goes on along its old path while it waits for one that leads elsewhere.
	grace = 0.5
	// retryPause is the least time between two paths to a target that could not be reached.
	retryPause = 0.5
	// patrolPause is how long a patrol waits by a point that it cannot reach.
	patrolPause = 2
)

// A plan is how a mover is carrying out its order. A new leader makes it afresh.
type plan struct {
	goal  graph.Vec // the point, or where the target is
	reach float64   // how near to that is enough

	// planned is the goal that the body's path was made for, or that it came to rest for.
	planned graph.Vec
	leads   bool      // the body's path is for this order, and no earlier one
	partial bool      // that path falls short,
	end     graph.Vec // and ends here
	links   []msg.PathLink
	ground  uint64 // the version of the ground that the path has been held against

	// Times on the Set's clock.
	due       float64 // if positive, when review is to act
	planTime  float64 // of the last answer
	askedTime float64

	ticket  uint32 // of the query that is out, or 0
	tickets uint32
	wants   urgency
	queued  [numUrgencies]bool // it has a place in that queue, whether or not it still wants it
}

// resting reports whether a mover has finished with its path, well or badly.
func (m *mover) resting() bool {
	return m.State == msg.MoverArrived || m.State == msg.MoverBlocked && m.Cause != msg.CauseCrowd
}

// aim sets a mover's goal from its order. It reports false if its target is gone.
func (s *Set) aim(m *mover) bool {
	m.reach = float64(m.Within)
	point := m.To
	switch m.Kind {
	case msg.OrderFollow:
		slot, known := s.table.Find(m.Target, m.target)
		if !known || !s.table.Newest(slot).State.Live() {
			return false
		}
		target := s.table.Newest(slot)
		radius := s.config.Profiles[target.Profile].Body.Radius
		if other := s.at(slot); other != nil && other.body != noBody {
			radius = other.radius
		}
		m.target, m.goal, m.reach = slot, target.Vec(), max(m.reach, m.radius+radius+float64(elbowRoom*s.metre))
		return true
	case msg.OrderPatrol:
		point = m.Patrol[m.Leg]
	case msg.OrderGo, msg.OrderStop, msg.OrderRelease:
	}
	m.goal = s.level.Up().In(snapshot.PointOf(point))
	return true
}

// setOut starts a mover towards a goal that may be new.
func (s *Set) setOut(m *mover) {
	before := m.goal
	if !s.aim(m) {
		s.loseTarget(m)
		return
	}
	alike := m.goal.Dist(before) <= max(2*s.metre, s.position(m).Dist(m.goal)/3)
	walking := m.body != noBody && s.crowd.State(m.body) != crowd.Resting
	switch {
	case !walking || !alike && m.Cause == msg.CauseCrowd:
		s.stand(m)
		s.setState(m, msg.MoverWaiting, msg.CauseNone)
	case m.leads && alike:
		s.walk(m)
	default:
		if m.leads = false; m.due == 0 {
			m.due = s.clock + grace
		}
		s.walk(m)
	}
	if !alike {
		s.cancel(m)
	}
	s.pursue(m)
}

// pursue finds a mover a way to its goal.
func (s *Set) pursue(m *mover) {
	switch {
	case m.body == noBody:
		s.block(m, msg.CauseOffMesh)
	case m.way == nil:
		s.halt(m)
		s.block(m, msg.CauseRoute)
	case !s.chase(m):
		s.want(m, urgent)
	}
}

// chase sends a mover straight to its goal if that needs no path, and reports whether it did.
func (s *Set) chase(m *mover) bool {
	if m.OnLink || !m.way.straight && s.position(m).Dist(m.goal) > m.reach+float64(lastStretch*s.metre) || !s.crowd.Chase(m.body, m.goal, m.reach) {
		return false
	}
	s.cancel(m)
	m.planned, m.leads, m.partial, m.links, m.ground, m.due = m.goal, true, false, nil, s.ground.version, 0
	if s.crowd.State(m.body) == crowd.Resting {
		s.arrive(m)
	} else {
		s.walk(m)
	}
	return true
}

// walk notes that a mover has been given a path. If a crowd has blocked it, that says when it gets on.
func (s *Set) walk(m *mover) {
	if m.Cause != msg.CauseCrowd {
		s.setState(m, msg.MoverWalking, msg.CauseNone)
	}
}

// halt takes a mover's path away, and any that is coming.
func (s *Set) halt(m *mover) {
	s.cancel(m)
	s.stand(m)
}

func (s *Set) stand(m *mover) {
	if m.leads, m.due = false, 0; m.body != noBody {
		s.crowd.Stop(m.body)
	}
}

// track keeps a follower on its target's heels.
func (s *Set) track(m *mover) {
	before := m.goal
	if !s.aim(m) {
		s.loseTarget(m)
		return
	}
	drift := m.goal.Dist(m.planned)
	if drift == 0 || m.body == noBody || m.way == nil || m.resting() && drift <= nudge*s.metre {
		return
	}
	at := s.crowd.Spot(m.body)
	distance := at.Pos.Dist(m.goal)
	if m.State == msg.MoverArrived && distance <= m.reach {
		if _, clear := s.level.Ray(at, m.goal, m.way.filter.Keys); clear {
			m.planned = m.goal
			return
		}
	}
	if (m.goal != before || m.resting()) && s.chase(m) {
		return
	}
	outdated := m.resting() || drift > max(leastDrift*s.metre, driftShare*distance)
	if outdated && m.ticket == 0 && (!m.partial || s.clock >= m.planTime+retryPause) {
		s.want(m, urgent)
	}
}

func (s *Set) loseTarget(m *mover) {
	s.halt(m)
	s.followers.set(m, false)
	s.setState(m, msg.MoverStopped, msg.CauseNone)
	s.tell(m, msg.MoveTargetLost, msg.CauseNone)
}

// isNear reports whether a mover is within reach of a goal. If it has no way there, it must also see the goal: a fence
// leaves it near, and a shut door does not. A goal inside a solid is seen from nowhere, and so need not be.
func (s *Set) isNear(m *mover, goal graph.Vec, cutOff bool) bool {
	at := s.crowd.Spot(m.body)
	if near := s.position(m).Dist(goal) <= m.reach; !near || !cutOff {
		return near
	}
	if !s.level.HasGeometry() { // then the mesh's edges stand for walls
		ground, ok := s.level.SnapWith(goal, s.config.Reach, graph.MasterKey)
		if end, _ := s.level.Ray(at, ground.Pos, graph.MasterKey); ok && end.Pos.DistXZ(ground.Pos) > nudge*s.metre {
			return false
		}
	}
	eye := graph.Vec{Y: float64(config.DefaultEyeMetres * s.metre)}
	if s.level.Sees(at.Pos.Add(eye), goal.Add(eye)) {
		return true
	}
	beside, ok := s.level.Snap(goal, s.config.Reach)
	return !ok || !s.level.Sees(beside.Pos.Add(eye), goal.Add(eye))
}

// finish decides what it means that a body has come to the end of its path.
func (s *Set) finish(m *mover) {
	near := s.isNear(m, m.goal, m.partial)
	drift := m.goal.Dist(m.planned)
	switch {
	case m.State == msg.MoverStopped:
	case m.leads && m.partial && !near && (drift == 0 || m.Kind == msg.OrderFollow):
		s.block(m, msg.CauseNoPath)
	case m.leads && (drift == 0 || m.Kind == msg.OrderFollow && (near || drift <= nudge*s.metre)):
		m.planned = m.goal
		s.arrive(m)
	default:
		m.leads, m.due = false, 0
		s.setState(m, msg.MoverWaiting, msg.CauseNone)
		s.pursue(m)
	}
}

func (s *Set) arrive(m *mover) {
	if m.State != msg.MoverArrived {
		s.tell(m, msg.MoveArrived, msg.CauseNone)
	}
	s.cancel(m)
	if s.setState(m, msg.MoverArrived, msg.CauseNone); m.Kind == msg.OrderPatrol {
		s.paths.between = append(s.paths.between, m)
	}
}

// nextLeg sends a patrol on to its next point.
func (s *Set) nextLeg(m *mover) {
	m.Leg = uint8((int(m.Leg) + 1) % len(m.Patrol))
	s.change(m)
	s.halt(m)
	s.setOut(m)
}

// block says that a mover cannot get on, unless it has said so for that cause.
func (s *Set) block(m *mover, cause msg.MoveCause) {
	if cause != msg.CauseCrowd {
		m.planned, m.partial = m.goal, true
	}
	if m.State == msg.MoverBlocked && m.Cause == cause {
		return
	}
	s.setState(m, msg.MoverBlocked, cause)
	s.tell(m, msg.MoveBlocked, cause)
	s.pausePatrol(m)
}

// pausePatrol has a patrol give up a point that it cannot reach, after a while.
func (s *Set) pausePatrol(m *mover) {
	if m.Kind == msg.OrderPatrol && m.body != noBody && (m.Cause == msg.CauseNoPath || m.Cause == msg.CauseOffMesh) {
		m.due = s.clock + patrolPause
	}
}
