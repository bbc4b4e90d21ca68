package crowd

import "github.com/kehai-mesh/kehai/internal/geom"

// Bodies at rest are in a heap when they are nearer than these shares of their radii together.
const shallowHeap, deepHeap = 0.89, 0.7

// heapGirth is the share to which those in a shallow heap shove each other: a little past pressGirth, or after a press none could.
const heapGirth = 0.76

// A limit lets a step go no further than room in one direction. No room is negative, so standing
// still is always allowed, and so is any part of a step that is.
type limit struct {
	toward geom.Vec2 // of length 1
	room   float64
}

// keepApart limits a body's step so that it cannot come to overlap a neighbour. The two share out the
// gap between them by the same rule, from the same record, so whatever each does within its share is
// safe. The one that presses harder gets more: in a file, the one behind has it all.
func (w *worker) keepApart(r row, m *mover) {
	shown, stride := w.peers[r].wish, m.Speed*w.seconds
	// A heap of bodies at rest spreads by shoving those round it, or its rim would set and hold the rest in.
	// They come no nearer than heapGirth, unless some are much nearer already.
	nearest := 1.0
	for i := 0; m.state == Resting && i < len(w.neighbours); i++ {
		if n := &w.neighbours[i]; n.role == idle {
			nearest = lesser(nearest, n.distance/(m.Radius+n.radius))
		}
	}
	for i := range w.neighbours {
		n := &w.neighbours[i]
		if !n.close || nearest < deepHeap && n.role == idle || n.gap < -n.distance && n.role != fixed {
			continue // of two that are half in each other, either may leave by any side
		}
		room := n.gap
		if n.role != fixed && !n.asleep {
			room = float64((n.gap + float64(shown.Add(n.wish).Dot(n.toward)*w.seconds)) * 0.5)
		}
		if room = max(0, min(room, n.gap)); nearest < shallowHeap && n.role == idle {
			room += float64(max(0, min(n.gap, 0)+float64((1-heapGirth)*(m.Radius+n.radius))) * 0.5)
		}
		if room < stride {
			w.limits = append(w.limits, limit{n.toward, room})
		}
	}
}

// allowed reports whether a step is within some limits.
func allowed(step geom.Vec2, limits []limit) bool {
	for _, l := range limits {
		if step.Dot(l.toward) > l.room {
			return false
		}
	}
	return true
}

// nearestAllowed returns the step within some limits that is nearest to the one wanted, and so no
// longer. It takes the limits in turn: if one is broken, the answer so far lies on its line.
func nearestAllowed(wanted geom.Vec2, limits []limit) geom.Vec2 {
	const parallel = 1e-9
	step := wanted
	for i, l := range limits {
		if step.Dot(l.toward) <= l.room {
			continue
		}
		foot, along := l.toward.Scale(l.room), l.toward.Left()
		t := wanted.Dot(along)
		for _, earlier := range limits[:i] {
			rate, room := along.Dot(earlier.toward), earlier.room-foot.Dot(earlier.toward)
			if t*rate > room && (rate > parallel || rate < -parallel) {
				t = room / rate
			}
		}
		step = foot.Add(along.Scale(t))
	}
	return step
}
