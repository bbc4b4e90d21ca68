package movers

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A step reviews leastReviewed movers, or as many as it takes to get round them all in reviewSeconds.
	leastReviewed = 1024
	reviewSeconds = 1
	// rethinkSeconds is the least time between two looks for a better way.
	rethinkSeconds = 1
	// maxChanges bounds a groundLog. A mover that has missed more takes its path to be cut.
	maxChanges = 256
)

// A groundLog says where the ground has lately changed.
type groundLog struct {
	version   uint64
	tick      msg.Tick // the first that has this version
	changes   []groundChange
	forgotten uint64 // the latest version that changes has lost any of
}

type groundChange struct {
	box     graph.Box // with no bound in height
	version uint64
}

func (g *groundLog) add(boxes []graph.Box) {
	for _, box := range boxes {
		box.Min.Y, box.Max.Y = -math.MaxFloat32, math.MaxFloat32
		g.changes = append(g.changes, groundChange{box, g.version})
	}
	if over := len(g.changes) - maxChanges; over > 0 {
		g.forgotten = g.changes[over-1].version
		g.changes = slices.Delete(g.changes, 0, over)
	}
}

// concern returns how much the changes since a version matter to a path from a point.
func (g *groundLog) concern(since uint64, from graph.Vec, ahead []graph.Vec, clearance float64) urgency {
	if since < g.forgotten {
		return soon
	}
	length, end := 0.0, from
	for _, p := range ahead {
		length, end = length+end.DistXZ(p), p
	}
	concern := content
	for _, change := range slices.Backward(g.changes) {
		if change.version <= since {
			break
		}
		box := change.box.Grown(clearance, 0)
		if gap(&box, from)+gap(&box, end) > length*1.001 {
			continue // no way through there is as short
		}
		concern = routine
		p := from
		for _, q := range ahead {
			if box.Meets(p, q) {
				return soon
			}
			p = q
		}
	}
	return concern
}

func gap(b *graph.Box, p graph.Vec) float64 {
	return p.XZ().Dist(geom.Vec2{X: geom.Clamp(p.X, b.Min.X, b.Max.X), Z: geom.Clamp(p.Z, b.Min.Z, b.Max.Z)})
}

// MoveTo puts the movers on a tick's ground, under its config. The table must be there already.
func (s *Set) MoveTo(cfg *config.Config, level *graph.Level, tick msg.Tick) {
	was, reloaded := s.level, cfg != s.config
	if level == was && !reloaded {
		return
	}
	s.config, s.level, s.metre, s.ground.tick = cfg, level, level.Metre(), tick
	if s.ground.version++; reloaded {
		s.routes = nil
	}
	if s.Len() == 0 {
		s.crowd = nil
		return
	}
	if level.Up() != was.Up() || level.Metre() != was.Metre() {
		for _, m := range s.active.movers {
			s.disembody(m)
		}
		s.crowd = nil
	} else if level != was {
		s.crowd.SetLevel(level)
	}
	if !reloaded {
		s.ground.add(level.ChangedSince(was))
		return
	}
	s.prepare()
	s.ground.forgotten = s.ground.version
	for _, m := range s.active.movers {
		s.reconfigure(m)
	}
}

// reconfigure gives a mover the body and route of a new config. It walks on meanwhile.
func (s *Set) reconfigure(m *mover) {
	m.way = s.routes[m.Route]
	profile, stood := s.table.Newest(m.slot).Profile, m.body != noBody
	if stood {
		s.crowd.SetBody(m.body, s.bodyOf(m, profile))
	} else {
		s.embody(m, s.position(m), profile)
	}
	switch {
	case m.State == msg.MoverStopped || m.State == msg.MoverArrived && stood:
	case m.way == nil || m.body == noBody:
		s.halt(m)
		s.pursue(m)
	case !stood || m.Cause == msg.CauseRoute:
		s.cancel(m)
		s.setOut(m)
	case m.ticket != 0:
		s.askAgain(m, urgent)
	}
}

// reviewSome looks at the next few movers, for what no event tells of.
func (s *Set) reviewSome(seconds float64) {
	n := s.Len()
	for range min(n, max(leastReviewed, int(math.Ceil(float64(n)*seconds/reviewSeconds)))) {
		if s.swept++; s.swept >= n {
			s.swept = 0
		}
		s.review(s.active.movers[s.swept])
	}
}

func (s *Set) review(m *mover) {
	if m.due > 0 && s.clock >= m.due {
		s.timeUp(m)
	}
	switch {
	case m.ticket != 0:
		if s.clock > m.askedTime+answerTimeout {
			s.askAgain(m, urgent)
		}
	case m.body == noBody:
		if m.ground == s.ground.version {
			return
		}
		m.ground = s.ground.version
		if s.embody(m, s.position(m), s.table.Newest(m.slot).Profile); m.body != noBody && m.State != msg.MoverStopped {
			s.setOut(m)
		}
	case m.State == msg.MoverStopped || m.way == nil || m.wants > routine:
	case m.State == msg.MoverArrived:
		if m.Kind == msg.OrderFollow && m.ground != s.ground.version {
			s.checkStillWithTarget(m)
		}
	case m.partial:
		// A door anywhere may be the one that lets it through.
		if m.ground != s.ground.version && s.clock >= m.planTime+retryPause {
			s.want(m, soon)
		}
	case !m.leads:
	case m.ground != s.ground.version:
		s.want(m, s.ground.concern(m.ground, s.position(m), s.crowd.Ahead(m.body), m.way.clearance))
		m.ground = s.ground.version
		fallthrough
	default:
		if m.way.avoids && !m.OnLink && s.clock >= m.planTime+rethinkSeconds {
			s.want(m, routine)
		}
	}
}

// checkStillWithTarget has a follower that has arrived ask the way again, if the ground has changed between it and its target.
func (s *Set) checkStillWithTarget(m *mover) {
	at := s.crowd.Spot(m.body)
	if s.ground.concern(m.ground, at.Pos, []graph.Vec{m.goal}, 0) == soon {
		if _, clear := s.level.Ray(at, m.goal, m.way.filter.Keys); !clear {
			s.want(m, soon)
		}
	}
	m.ground = s.ground.version
}

// timeUp ends whichever wait a mover's state says that it is in.
func (s *Set) timeUp(m *mover) {
	m.due = 0
	switch {
	case m.Cause == msg.CauseRoute:
		s.want(m, urgent)
	case m.resting() && m.Kind == msg.OrderPatrol:
		s.nextLeg(m)
	case !m.leads && m.body != noBody && s.crowd.State(m.body) != crowd.Resting:
		s.stand(m)
		s.setState(m, msg.MoverWaiting, msg.CauseNone)
	}
}
