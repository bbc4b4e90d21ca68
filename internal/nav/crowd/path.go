package crowd

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A course is a body's path, and its place on it. Most steps read only the fields before points.
type course struct {
	corner   geom.Vec2 // where it heads: points[next], or on a detour a point of the path before that
	heading  geom.Vec2 // towards the corner, as the step began
	toCorner float64
	onward   geom.Vec2 // the way that the path goes from the corner
	behind   geom.Vec2 // from the corner to the point before
	beyond   float64   // the length of the path after the corner
	ends     legEnd
	lost     bool // it knows no clear way to its corner
	// settled says that it rests because it has arrived, so that others with its goal may rest by it.
	settled bool
	posted  bool // and that it got to the very point, which is then its corner
	within  float64
	recheck float64 // the time before which it casts no more rays to find its way
	recut   float64 // and none to cut its corner

	goal      graph.Vec
	goalSpeed float64 // how fast a goal that it chases draws away
	goalMoved float64 // when that last moved
	askAgain  float64 // when it next says that it is lost

	points []graph.Vec // empty if it has no path
	links  []Link
	next   int
}

// A legEnd says what comes at a body's corner.
type legEnd uint8

const (
	atTurn legEnd = iota
	atDetour
	atLink
	atGoal
)

// Lengths in metres.
const (
	chaseMetres   = 24   // the furthest that a body chases without a path
	joinMetres    = 12   // the furthest that it goes back to its path
	sightOfPath   = 16   // how much of the way to a corner is checked at once
	bearingMetres = 4    // how far along its path a body takes its bearing
	cutMetres     = 5    // how near a corner must be for a jostled body to try the next
	seamMetres    = 0.03 // a ray that ends this near its target has reached it
)

// Times in seconds.
const (
	recheckSeconds = 0.35 // between the rays of a body that is off its line
	askSeconds     = 3    // between one body's WantsPath events
	stillSeconds   = 0.45 // a chased goal that has not moved for this long has stopped
)

// Follow gives a body a path, which is copied. The body keeps its speed, and joins the path wherever
// it has got to since it asked. One in flight lands first, so its path should begin at the landing.
func (c *Crowd) Follow(s Slot, p Path) {
	if len(p.Points) == 0 {
		c.Stop(s)
		return
	}
	w, m := c.edit(s)
	if !(p.Within > 0) {
		p.Goal, p.Within = p.Points[len(p.Points)-1], 0
	}
	before := m.remaining()
	m.points, m.links = append(m.points[:0], p.Points...), append(m.links[:0], p.Links...)
	m.next, m.goal, m.within, m.settled, m.askAgain = 0, p.Goal, p.Within, false, 0
	if m.state != Flying {
		w.join(m)
		m.setOff(before)
	}
}

// Chase sends a body straight to within a distance of a goal, if that is near and the ground between
// is clear, and reports whether it is. If not, nothing changes. It is cheap enough for every step. The
// body keeps pace with a goal that moves, and arrives once that stops. It then rests until the goal moves away.
func (c *Crowd) Chase(s Slot, goal graph.Vec, within float64) bool {
	m, r := c.mover(s), c.rows[s]
	if m.state == Flying || m.at.Cell == graph.NoCell || m.inSolid || !(m.at.Pos.Dist(goal) <= c.metres(chaseMetres)+within) {
		return false
	}
	same := within == m.within
	if same && m.settled && m.goal.Dist(goal) <= m.Radius/2 && m.at.Pos.Dist(goal) <= m.record+m.Radius && (m.record > within || m.at.Pos.Dist(goal) <= within) {
		return true
	}
	chasing := same && m.state == Walking && len(m.points) == 1 && !m.lost
	if chasing && m.goal == goal {
		return true
	}
	w := c.workers[0]
	end, _, clear := w.ray(m, m.at, goal.XZ())
	if !clear && !c.standsFor(m, end, goal, within) || math.Abs(end.Pos.Y-goal.Y) >= c.storey {
		return false
	}
	if m.state == Resting && m.at.Pos.Dist(goal) <= within {
		m.goal, m.within, m.record = goal, within, m.at.Pos.Dist(goal)
		m.settled, c.peers[r].settled, c.nextPeers[r].settled = true, true, true
		c.recount(m)
		return true
	}
	if m.state == Walking && m.goal != goal {
		away := goal.Sub(m.goal).XZ().Dot(m.heading) / geom.Clamp(c.now-m.goalMoved, c.seconds, stillSeconds)
		m.goalSpeed, m.goalMoved = float64((m.goalSpeed+geom.Clamp(away, 0, m.Speed))*0.5), c.now
	}
	before := m.remaining()
	c.edit(s)
	m.points, m.links = append(m.points[:0], end.Pos), m.links[:0]
	m.goal, m.within, m.settled, m.lost = goal, within, false, false
	m.headFor(0)
	m.setOff(before)
	return true
}

// standsFor reports whether the end of a ray that was stopped will do for its goal. It does for one that is a little off the
// ground, or too near a wall, if the body need not get to it. It does not for one beyond the wall.
func (c *Crowd) standsFor(m *mover, end graph.Spot, goal graph.Vec, within float64) bool {
	seam := c.metres(seamMetres)
	if short := end.Pos.DistXZ(goal); short <= seam || short > within/2 {
		return short <= seam
	}
	ground, ok := c.level.SnapWith(goal, c.level.DefaultReach(), m.Filter.Keys)
	if !ok {
		return true
	}
	// From the body, since the end may lie on the very wall that the ground is beside.
	reached, _ := c.level.Ray(m.at, ground.Pos, m.Filter.Keys)
	return reached.Pos.DistXZ(ground.Pos) <= seam
}

// setOff starts a body on a new path. If it was walking, the time for which it has been held up still counts.
func (m *mover) setOff(remainingBefore float64) {
	if m.state == Walking {
		longer := m.remaining() - remainingBefore
		m.best, m.record, m.skirtFrom = m.best+longer, m.record+longer, m.skirtFrom+longer
		if math.Abs(longer) > m.Radius {
			m.gathering, m.pressed = false, 0
		}
		return
	}
	m.state, m.goalSpeed, m.goalMoved = Walking, 0, math.Inf(-1)
	m.restart(m.remaining())
}

// rest takes a body's path away.
func (m *mover) rest() {
	if m.state == Walking {
		m.state = Resting
	}
	m.points, m.next, m.settled, m.lost = m.points[:0], 0, false, false
	m.intent, m.progress, m.heading = intent{girth: 1}, progress{}, geom.Vec2{}
}

// remaining returns the length of the rest of the path, in plan.
func (m *mover) remaining() float64 { return m.at.Pos.XZ().Dist(m.corner) + m.beyond }

// linkFrom returns the link that starts at a point of the path, if one does.
func (m *mover) linkFrom(point int) (Link, bool) {
	i, ok := slices.BinarySearchFunc(m.links, point, func(l Link, point int) int { return l.Segment - point })
	if !ok || point+1 >= len(m.points) {
		return Link{}, false
	}
	return m.links[i], true
}

// headFor makes any point of the path the body's corner.
func (m *mover) headFor(next int) {
	m.beyond = 0
	for i := next + 1; i < len(m.points); i++ {
		m.beyond += m.points[i-1].DistXZ(m.points[i])
	}
	m.setCorner(next)
}

// advance makes the next point the body's corner.
func (m *mover) advance() {
	next := m.next + 1
	if m.ends == atDetour {
		next = m.next
	}
	m.beyond, m.lost = greater(0, m.beyond-m.corner.Dist(m.points[next].XZ())), false
	m.setCorner(next)
}

func (m *mover) setCorner(next int) {
	m.turns = [2]uint32{m.turnKey(next - 1), m.turnKey(next)}
	m.next, m.corner, m.ends = next, m.points[next].XZ(), atTurn
	if next == len(m.points)-1 {
		m.ends, m.beyond = atGoal, 0
		return
	}
	m.onward, m.behind = m.points[next+1].XZ().Sub(m.corner).Unit(), m.points[max(next-1, 0)].XZ().Sub(m.corner)
	if _, ok := m.linkFrom(next); ok {
		m.ends = atLink
	}
}

// wayBack returns the direction in which a body goes back along its path.
func (w *worker) wayBack(m *mover) geom.Vec2 {
	if m.next == 0 || m.ends == atDetour {
		return m.heading.Scale(-1)
	}
	if m.next > 1 && m.at.Pos.DistXZ(m.points[m.next-1]) < greater(m.Radius, m.Speed*w.seconds) {
		if _, ok := w.sees(m, m.at, m.points[m.next-2]); ok {
			m.headFor(m.next - 1)
		}
	}
	if way := m.points[m.next-1].Sub(m.at.Pos).XZ(); m.next > 1 && way.Len() > 0 || way.Dot(m.heading) < -m.Radius {
		return atMost(way.Scale(1/(m.Speed*w.seconds)), 1)
	}
	return m.heading.Scale(-1)
}

// turnKey identifies a point at which the path turns, and in its last bit which way. It is 0 at an end.
func (m *mover) turnKey(i int) uint32 {
	if i < 1 || i+1 >= len(m.points) {
		return 0
	}
	p := m.points[i]
	hash := geom.Mix(geom.Mix(uint64(geom.Thousandths(p.X))) + uint64(geom.Thousandths(p.Z)))
	return uint32(hash)&^1 | 2 | uint32(branchless.OneIf(geom.Turn(m.points[i-1], p, m.points[i+1]) > 0))
}

// sees reports whether the ground is clear from a spot to a point, or for the first part of a long way.
func (w *worker) sees(m *mover, from graph.Spot, to graph.Vec) (end graph.Spot, ok bool) {
	if distance := from.Pos.DistXZ(to); distance > w.metres(sightOfPath) {
		end, _, ok = w.ray(m, from, from.Pos.XZ().Lerp(to.XZ(), w.metres(sightOfPath)/distance))
		return end, ok
	}
	end, _, ok = w.ray(m, from, to.XZ())
	return end, (ok || end.Pos.DistXZ(to) <= w.metres(seamMetres)) && math.Abs(end.Pos.Y-to.Y) < w.storey
}

// join puts a body on the nearest part of its path that it can walk straight to.
func (w *worker) join(m *mover) {
	m.lost, m.recheck = false, w.now+recheckSeconds
	if m.at.Cell == graph.NoCell || m.inSolid {
		m.headFor(m.next) // it joins once it has ground
		return
	}
	if m.next == 0 && m.at.Pos.Dist(m.points[0]) <= w.metres(1e-3) {
		if m.headFor(0); m.ends == atTurn {
			m.advance()
		}
		return
	}
	next, least, on := -1, w.metres(joinMetres), graph.Spot{}
	for i, b := range m.points {
		a := b
		if _, jump := m.linkFrom(i - 1); i > 0 && !jump {
			a = m.points[i-1]
		}
		p := a.Lerp(b, m.at.Pos.XZ().Project(a.XZ(), b.XZ()))
		distance := m.at.Pos.DistXZ(p)
		if distance > least+w.metres(1e-6) {
			continue
		}
		// A leg need not follow the ground's height, so the storey is told by where the leg leads.
		end, _, clear := w.ray(m, m.at, p.XZ())
		if !clear && end.Pos.DistXZ(p) > w.metres(seamMetres) {
			continue
		}
		if math.Abs(end.Pos.Y-p.Y) >= w.storey {
			if distance += w.metres(joinMetres / 2); distance > least {
				continue
			}
			if at, _, _ := w.ray(m, end, b.XZ()); at.Pos.Dist(b) >= w.storey {
				continue
			}
		}
		next, least, on = i, distance, end
	}
	if next < 0 {
		m.headFor(m.next)
		w.lose(m)
		return
	}
	m.headFor(next)
	if _, ok := w.sees(m, m.at, m.points[next]); ok {
		return
	}
	if _, ok := w.sees(m, on, m.points[next]); !ok {
		w.lose(m)
		return
	}
	m.corner, m.beyond, m.ends = on.Pos.XZ(), m.beyond+on.Pos.DistXZ(m.points[next]), atDetour
	m.onward = m.points[next].XZ().Sub(m.corner).Unit()
}

// lose has a body ask for a new path. It goes on towards its corner meanwhile, as far as walls allow.
func (w *worker) lose(m *mover) {
	if m.lost = true; w.now >= m.askAgain {
		m.askAgain = w.now + askSeconds
		m.tell(WantsPath)
	}
}

// findWay is for a body that has met a wall, or is lost: it checks that the corner is still in sight.
func (w *worker) findWay(m *mover) {
	if w.now < m.recheck {
		return
	}
	m.recheck = w.now + recheckSeconds
	if _, ok := w.sees(m, m.at, m.points[m.next]); !ok {
		w.join(m)
	} else if m.lost = false; m.ends == atDetour {
		m.advance()
	}
}

// cutCorner lets a jostled body head for the point after its corner, if it has been carried round that
// or is kept from it. Otherwise all would fight for the very point at which their paths turn.
func (w *worker) cutCorner(m *mover) {
	at := m.at.Pos.XZ()
	if w.now < m.recut || !at.Within(m.corner, w.metres(cutMetres)) {
		return
	}
	if here := at.Sub(m.corner); m.held < heldSeconds && !at.Within(m.corner, m.Radius) &&
		m.onward.Cross(m.behind)*m.onward.Cross(here) > 0 && m.behind.Dot(here) > 0 {
		return
	}
	if _, ok := w.sees(m, m.at, m.points[m.next+1]); ok {
		m.advance()
	} else {
		m.recut = w.now + recheckSeconds
	}
}

// pursue sets a walker's heading, and returns the velocity that it would have alone.
func (w *worker) pursue(m *mover) geom.Vec2 {
	switch {
	case m.lost || m.ends == atDetour:
		w.findWay(m)
	case m.jostled && m.ends == atTurn && !m.yielding:
		w.cutCorner(m)
	}
	way := m.corner.Sub(m.at.Pos.XZ())
	distance := way.Len()
	for distance <= w.metres(1e-6) && m.ends <= atDetour {
		m.advance()
		way = m.corner.Sub(m.at.Pos.XZ())
		distance = way.Len()
	}
	if distance <= w.metres(1e-6) {
		return geom.Vec2{}
	}
	m.heading, m.toCorner = way.Scale(1/distance), distance
	m.bearing = m.heading
	if past := w.metres(bearingMetres) - distance; past > 0 && m.ends != atGoal {
		m.bearing = way.Add(m.onward.Scale(past)).Unit()
	}
	speed, left := m.Speed, distance+m.beyond
	if m.ends >= atLink {
		speed = lesser(speed, distance/w.seconds)
	}
	if m.within > 0 && m.ends == atGoal {
		// It aims a little inside the range, so that it does not creep up to the edge.
		left = lesser(left, m.at.Pos.Dist(m.goal)-float64(m.within*0.95))
		if w.chasing(m) {
			return m.heading.Scale(geom.Clamp(m.goalSpeed+left/greater(0.4, w.seconds), 0, speed))
		}
		if m.at.Pos.Dist(m.goal) <= m.within {
			return geom.Vec2{}
		}
		speed = lesser(speed, left/w.seconds)
	}
	if braking := 2 * m.Acceleration * left; braking < speed*speed {
		speed = math.Sqrt(braking)
	}
	return m.heading.Scale(speed)
}

// chasing reports whether a body's goal is on the move.
func (w *worker) chasing(m *mover) bool { return w.now-m.goalMoved < stillSeconds+w.seconds }
