package crowd

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// Times in seconds.
const (
	// A walker stops when it has got no nearer for nestleSeconds against those who came for its own goal,
	// or for pushInSeconds if they should make room.
	nestleSeconds = 0.3
	pushInSeconds = 2
	returnSeconds = 1 // after which a body that has made way goes back, or gives that up if it is held
)

// arrived reports whether a walker, at a distance from its corner, has come as near its goal as it will.
func (w *worker) arrived(m *mover, distance float64, met *meeting) bool {
	if m.ends == atGoal && !m.lost {
		if m.within > 0 && w.chasing(m) {
			return false
		}
		if m.within > 0 && m.at.Pos.Dist(m.goal) <= m.within {
			return true
		}
		if distance <= w.metres(1e-3) || distance <= w.metres(seamMetres) && m.stalled > heldSeconds {
			if math.Abs(m.at.Pos.Y-m.points[m.next].Y) < w.storey {
				return true
			}
			w.join(m)
		}
	}
	if m.gathering || m.orbits || m.pushesIn {
		w.seekPlace(m, distance)
	}
	heldUp := m.held > 0 || m.stalled >= heldSeconds
	if met.close == 0 || w.chasing(m) || !heldUp && !slices.ContainsFunc(w.neighbours, func(n neighbour) bool { return n.settled }) {
		return false
	}
	toGoal := m.goal.Sub(m.at.Pos).XZ()
	straight := toGoal.Len()
	if distance+m.beyond > float64(1.5*straight)+m.Radius {
		return false // the goal is near, but the way there is not
	}
	if m.fruitless >= blockedSeconds && straight <= m.within+float64(4*m.Radius) {
		return true // its goal is in a thoroughfare
	}
	touches := false
	for i := range w.neighbours {
		n := &w.neighbours[i]
		// It does not queue for a place that will be taken.
		m.gathering = m.gathering || n.gathering && n.ahead > 0.5 && n.close && w.sharesGoal(m, n)
		if n.gap > m.Radius/2 || n.role == walker || n.passing {
			continue
		}
		if heldUp && m.goalIsUnder(n) {
			return true
		}
		touches = touches || n.toward.Dot(toGoal) > 0 && w.sharesGoal(m, n)
	}
	if touches || m.pressed > 0 {
		m.pressed, m.gathering = m.pressed+w.seconds, true
	}
	switch {
	case m.orbits:
		return touches && m.skirt == 0 && w.now < m.skirtTime // it has given up
	case m.pushesIn:
		return touches && m.pressed >= pushInSeconds
	}
	return touches && m.pressed >= nestleSeconds
}

// sharesGoal reports whether a neighbour rests by a walker's goal, or is about to, because that is its own too.
func (w *worker) sharesGoal(m *mover, n *neighbour) bool {
	return (n.settled || n.gathering) && w.movers[n.row].goal.Dist(m.goal) < m.Radius+n.radius
}

// settle brings a walker that has arrived to rest.
func (w *worker) settle(m *mover) {
	m.rest()
	m.settled, m.record = true, m.at.Pos.Dist(m.goal)
	m.corner, m.posted = m.at.Pos.XZ(), m.within == 0 && m.record <= w.metres(seamMetres)
	m.tell(Arrived)
}

// displaced reports whether a body that reached the very point that it was sent to has since made way.
func (m *mover) displaced() bool {
	return m.settled && m.posted && !m.at.Pos.XZ().Within(m.corner, m.Radius/100)
}

// goBack returns the velocity that takes a displaced body back to its post. It pushes nobody, and
// if it gets no nearer it stays where it is.
func (w *worker) goBack(m *mover) geom.Vec2 {
	way := m.corner.Sub(m.at.Pos.XZ())
	distance := way.Len()
	if m.calm += w.seconds; m.pushed != 0 || m.calm < returnSeconds {
		if m.best, m.stalled = distance, 0; m.pushed != 0 {
			m.calm = 0
		}
		return geom.Vec2{}
	}
	if m.stalled += w.seconds; distance < m.best-float64(lesser(m.Radius, m.Speed)/8) {
		m.best, m.stalled = distance, 0
	}
	m.posted = m.stalled < returnSeconds
	return atMost(way.Scale(1/w.seconds), m.Speed/2)
}
