package crowd

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

const (
	horizonSeconds = 1.5  // how far ahead a collision is worth steering for
	swerveSeconds  = 0.15 // over which a sidestep is smoothed
	berth          = 1.15 // the distance at which a walker means to pass another, over their radii together
	keepRight      = 0.35 // the share of that distance by which two that meet head on favour their right
	veer           = 1.3  // how far a walker bears right for each unit ahead, when a crowd comes the other way
	orbit          = 3    // and when it goes round a gathering behind others
	wideCorner     = 1.5  // the radii by which a walker in a crowd aims outside its corner
)

// steer turns a walker's velocity aside from what it is on course to meet. That only makes its way
// smoother: the limits are what keep it out of others.
func (w *worker) steer(m *mover, alone geom.Vec2, met *meeting) geom.Vec2 {
	speed := alone.Dot(m.heading)
	if speed <= 0 {
		return alone
	}
	if m.skirt != 0 {
		if way, ok := w.skirtWay(m); ok {
			m.swerve = float64(way.Dot(m.heading.Left()) * speed)
			return way.Scale(speed)
		}
	}
	// If all bear right, two crowds shear past each other, and lanes form.
	aside := float64(-speed * veer)
	if m.orbits && met.blocker != nil {
		aside = float64(-speed * orbit)
	} else if m.opposed == 0 {
		aside = geom.Clamp(w.dodge(m, alone), -speed, speed)
		if m.ends == atTurn && met.close > 0 {
			turn := geom.Clamp(m.heading.Cross(m.onward)*2, -1, 1)
			aside -= speed * turn * wideCorner * m.Radius / greater(m.toCorner, 1.75*m.Radius)
		}
	}
	if m.stalled > deadlockSeconds && m.ticket != 0 {
		aside = float64(aside * 0.3) // going round has failed, so it presses on
	}
	m.swerve += float64((aside - m.swerve) * (w.seconds / (w.seconds + swerveSeconds)))
	if math.Abs(m.swerve) < speed*0.01 {
		m.swerve = 0
		return alone
	}
	return atMost(alone.Add(m.heading.Left().Scale(m.swerve)), speed)
}

// dodge returns the speed to its left with which a walker would miss those ahead.
func (w *worker) dodge(m *mover, alone geom.Vec2) float64 {
	var toLeft, toRight float64
	for i := range w.neighbours {
		n := &w.neighbours[i]
		// It queues behind those who go its way, unless they are slower by nature.
		if n.ahead <= 0 || n.like > likeWay && (n.speed > 0.9*m.Speed || m.held > 0) {
			continue
		}
		closing := alone.Sub(n.velocity)
		approach, squared := closing.Dot(n.toward), closing.LenSquared()
		if approach <= 0 || n.gap > approach*horizonSeconds || n.gap > m.toCorner+m.beyond-m.within {
			continue
		}
		pass := float64((m.Radius + n.radius) * berth)
		miss := closing.Cross(n.toward) * n.distance / math.Sqrt(squared) // positive if the neighbour passes on the left
		if math.Abs(miss) >= pass || n.role != walker && m.goalIsUnder(n) {
			continue
		}
		bias := 0.0
		if n.like < oppositely {
			bias = float64(pass * keepRight)
		}
		when := greater(approach*n.distance/squared, 0.2)
		if miss+bias >= 0 {
			toRight = greater(toRight, (pass-miss)/when)
		} else {
			toLeft = greater(toLeft, (pass+miss)/when)
		}
	}
	return toLeft - toRight
}

// goalIsUnder reports whether a neighbour stands on a walker's goal.
func (m *mover) goalIsUnder(n *neighbour) bool { return m.ends == atGoal && m.cornerIsUnder(n) }

func (m *mover) cornerIsUnder(n *neighbour) bool {
	return m.at.Pos.XZ().Add(n.toward.Scale(n.distance)).Within(m.corner, m.Radius+n.radius)
}
