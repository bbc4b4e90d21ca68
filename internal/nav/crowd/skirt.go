package crowd

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A walker that others hold up follows their outline, as one leaves a maze by keeping a hand on the
// wall, until it is nearer its goal than where it began. It gives that up after skirtSeconds, or when
// walls have closed both ways round, and tries again after skirtPause.
const (
	skirtSeconds = 30
	skirtPause   = 3
)

// stands reports whether a neighbour is an other on the ground.
func (n *neighbour) stands() bool { return n.role == fixed && !n.passing }

// bars reports whether a neighbour is one that a walker must go round.
func (w *worker) bars(m *mover, n *neighbour) bool {
	return n.stands() || m.orbits && n.settled && w.sharesGoal(m, n)
}

// nearestBar returns the nearest of those, if the walker is against it, or nil.
func (w *worker) nearestBar(m *mover) (nearest *neighbour) {
	for i := range w.neighbours {
		if n := &w.neighbours[i]; n.gap < m.Radius*1.5 && (nearest == nil || n.gap < nearest.gap) && w.bars(m, n) {
			nearest = n
		}
	}
	return nearest
}

// skirtWay returns the direction in which the outline goes on, if the walker is by it.
func (w *worker) skirtWay(m *mover) (way geom.Vec2, ok bool) {
	guide := w.nearestBar(m)
	if guide == nil {
		return way, false
	}
	round := func(n *neighbour) geom.Vec2 {
		return n.toward.Left().Scale(float64(m.skirt)).Add(n.toward.Scale(geom.Clamp(n.gap/m.Radius, 0.1, 0.5))).Unit()
	}
	way = round(guide)
	for range 2 { // the way round one may lead into the next
		for i := range w.neighbours {
			if n := &w.neighbours[i]; n != guide && n.gap < m.Radius/4 && way.Dot(n.toward) > 0.2 && w.bars(m, n) {
				guide, way = n, round(n)
			}
		}
	}
	return way, true
}

// reviewSkirt starts or ends a walker's way round others.
func (w *worker) reviewSkirt(m *mover, blocker *neighbour) {
	barred := blocker != nil && w.bars(m, blocker)
	switch {
	case m.skirt == 0:
		if barred && (m.held >= heldSeconds || m.orbits) && w.now >= m.skirtTime {
			if m.skirt, m.turnsBack = -1, 0; !m.orbits {
				m.skirt = int8(math.Copysign(1, blocker.toward.Cross(m.heading)))
			}
			m.skirtFrom, m.skirtTime = m.remaining(), w.now+skirtSeconds
		}
	case w.now >= m.skirtTime || m.turnsBack >= 2:
		m.skirt, m.skirtTime = 0, w.now+skirtPause
	case !barred && (m.remaining() < m.skirtFrom || w.nearestBar(m) == nil):
		m.skirt, m.skirtTime = 0, 0
	}
}
