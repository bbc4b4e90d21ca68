package crowd

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// escapeMetres is the furthest that a body goes to get out of a solid, and fallMetres the furthest
// that it is put from where its ground has gone. Past them it is stranded.
const (
	escapeMetres = 256
	fallMetres   = 8
)

const trappedSeconds = 3

func (c *Crowd) useLevel(l *graph.Level) {
	c.level, c.metre = l, l.Metre()
	height := l.AgentHeight()
	if height == 0 {
		height = c.metres(2)
	}
	c.storey = greater(height*0.9, l.Climb()+c.metres(0.1))
}

// SetLevel puts the crowd on another version of its level, or on another level. With another version,
// only the bodies on cells that differ are disturbed.
func (c *Crowd) SetLevel(l *graph.Level) {
	old := c.level
	if l == old {
		return
	}
	c.useLevel(l)
	related := l.Base() == old.Base()
	if related {
		c.changed = l.AppendChangedCells(c.changed[:0], old)
		c.cellBits = resize(c.cellBits, max(l.NumCells(), old.NumCells())/64+1)
		for _, cell := range c.changed {
			c.cellBits[cell/64] |= 1 << (cell % 64)
		}
	}
	c.forgetNarrows(old)
	for r := range c.movers {
		m, cell := &c.movers[r], c.marks[r].cell
		if c.status[r] == edited {
			cell = m.at.Cell
		}
		if related && cell != graph.NoCell && c.cellBits[cell/64]&(1<<(cell%64)) == 0 && (c.status[r] != edited || !m.inSolid) {
			continue
		}
		if w, _ := c.edit(m.slot); m.state == Flying {
			m.at.Cell = w.groundAt(m.flight.To).Cell
		} else {
			w.standOn(m, w.groundUnder(m))
		}
	}
	if related {
		for _, cell := range c.changed {
			c.cellBits[cell/64] = 0
		}
	}
}

// groundAt returns the ground, open or closed, at or near a point. Its cell is NoCell if there is none.
func (w *worker) groundAt(p graph.Vec) graph.Spot {
	if at, ok := w.level.SnapWith(p, w.level.DefaultReach(), graph.MasterKey); ok {
		return at
	}
	if at, ok := w.level.Nearest(p, w.metres(fallMetres), graph.Filter{Keys: graph.MasterKey}); ok {
		return at
	}
	return graph.Spot{Pos: p, Cell: graph.NoCell}
}

// groundUnder is groundAt for a body, which is told if that is not where it stands.
func (w *worker) groundUnder(m *mover) graph.Spot {
	at := w.groundAt(m.at.Pos)
	if at.Pos.DistXZ(m.at.Pos) > w.metres(seamMetres) || math.Abs(at.Pos.Y-m.at.Pos.Y) > w.level.Climb() {
		m.tell(SteppedOut)
	}
	m.changed = m.changed || at.Pos != m.at.Pos
	return at
}

// standOn puts a body on a spot. If that is closed to it, it starts for the nearest open ground.
func (w *worker) standOn(m *mover, at graph.Spot) {
	wasIn, wasStranded := m.inSolid, m.at.Cell == graph.NoCell
	m.at, m.inSolid, m.climbing = at, false, false
	if at.Cell != graph.NoCell && !w.level.Allows(at.Cell, graph.Filter{Keys: m.Filter.Keys}) {
		exit, ok := w.exitFrom(at.Pos, m.Filter.Keys)
		switch {
		case !ok:
			m.at.Cell = graph.NoCell
		case exit.Pos.DistXZ(at.Pos) <= w.metres(1e-3):
			m.at = exit
		default:
			if m.inSolid, m.exit, m.wish = true, exit.Pos, (geom.Vec2{}); !wasIn {
				m.trapped = 0
				m.tell(SteppedOut)
			}
		}
	}
	if m.at.Cell == graph.NoCell {
		if m.wish = (geom.Vec2{}); !wasStranded {
			m.tell(Stranded)
		}
	} else if (wasIn || wasStranded) && m.state == Walking {
		w.join(m)
	}
}

// exitFrom returns the nearest open ground round a point in a solid. Most solids are small, so it looks near first.
func (w *worker) exitFrom(p graph.Vec, keys graph.Keys) (exit graph.Spot, ok bool) {
	reach := w.level.DefaultReach()
	for ; !ok && reach.Side <= w.metres(escapeMetres); reach.Side *= 2 {
		exit, ok = w.level.SnapWith(p, reach, keys)
	}
	return exit, ok
}

// stepOut takes a body towards its exit from a solid. It goes before all others, and pushes them. Since they
// may have nowhere to go, after trappedSeconds it goes straight through them.
func (w *worker) stepOut(r row, m *mover) {
	way := m.exit.Sub(m.at.Pos).XZ()
	wanted := atMost(way, m.Speed*w.seconds)
	w.limits = w.limits[:0]
	if m.trapped += w.seconds; m.trapped < trappedSeconds {
		w.look(r, m)
		w.keepApart(r, m)
		for i := range w.neighbours {
			if n := &w.neighbours[i]; n.close && n.role == idle {
				w.woken = append(w.woken, n.row)
			}
		}
	}
	if step := nearestAllowed(wanted, w.limits); step != wanted {
		end, _ := w.level.Ray(m.at, m.at.Pos.Add(step.At(0)), graph.MasterKey)
		w.standOn(m, end)
	} else {
		w.goOut(m)
	}
	if m.wish, m.pushed = (geom.Vec2{}), 0; m.inSolid {
		m.wish, m.pushed = way.Unit().Scale(m.Speed), topRank-1
	}
}

// goOut takes a body in a solid one step straight towards its exit.
func (w *worker) goOut(m *mover) {
	if share := m.Speed * w.seconds / m.at.Pos.DistXZ(m.exit); share < 1 {
		to := m.at.Pos.Lerp(m.exit, share)
		if end, clear := w.level.Ray(m.at, to, graph.MasterKey); clear {
			m.at = end
		} else {
			m.at.Pos = to
		}
		return
	}
	at, ok := w.level.SnapWith(m.exit, w.level.DefaultReach(), m.Filter.Keys)
	if !ok {
		at = w.groundAt(m.exit)
	}
	w.standOn(m, at)
}

// ray moves a body straight over the ground, and gives the normal of any wall that stops it.
func (w *worker) ray(m *mover, from graph.Spot, to geom.Vec2) (end graph.Spot, normal geom.Vec2, clear bool) {
	if m.Clearance == 0 && w.level.Contains(from.Cell, to.At(0)) {
		return graph.Spot{Pos: to.At(w.level.Height(from.Cell, to.X, to.Z)), Cell: from.Cell}, normal, true
	}
	p := &w.probe
	p.Level, p.Filter, p.Radius = w.level, m.Filter, m.Clearance
	if p.Filter.Exclude != nil && p.Filter.Exclude.Has(w.level.CellArea(from.Cell)) {
		p.Filter.Exclude = nil
	}
	return p.Ray(from, to.At(0))
}

// slide is a ray that goes on along any wall that it meets.
func (w *worker) slide(m *mover, from graph.Spot, to geom.Vec2) graph.Spot {
	end, normal, clear := w.ray(m, from, to)
	if !clear {
		end, _, _ = w.ray(m, end, to.Add(normal.Scale(end.Pos.XZ().Sub(to).Dot(normal))))
	}
	return end
}

// maxWalls is the most walls that one move slides along. At the next, it stops.
const maxWalls = 2

// move takes a body as near to where it wishes as its limits, its acceleration and the walls allow.
// unswerving says that it wishes only to follow its path.
func (w *worker) move(m *mover, unswerving bool) {
	from, wanted := m.at.Pos.XZ(), m.wish.Scale(w.seconds)
	for walls := 0; ; walls++ {
		free := nearestAllowed(wanted, w.limits)
		step := w.accelerate(m, free)
		if unswerving && free == wanted && m.ends <= atDetour && from.Within(m.corner, step.Len()) && w.roundCorners(m, step.Len()) {
			return
		}
		// A wish that comes to next to nothing would show as a shiver.
		if least := w.metres(0.02) * w.seconds; free != wanted && free.LenSquared() < least*least {
			return
		}
		end, normal, clear := w.ray(m, m.at, from.Add(step))
		if clear || walls == maxWalls {
			w.stride(m, m.at.Pos, end)
			return
		}
		m.metWall, m.wallOnRight = true, m.heading.Cross(normal) > 0
		w.limits = append(w.limits, limit{normal.Scale(-1), greater(0, from.Sub(end.Pos.XZ()).Dot(normal))})
		if len(w.neighbours) > 0 { // those whom it must push are along the wall
			m.wish = m.wish.Sub(normal.Scale(lesser(0, m.wish.Dot(normal))))
		}
	}
}

// steepPace is the most that a body goes in space, over its speed in plan. It keeps that on a slope of 45 degrees.
const steepPace = 1.45

// stride puts a body on a spot that it has a clear way to, and reports true, unless stairs or a steep
// slope make that too far from where its step began. It then goes as much of the way as it may.
func (w *worker) stride(m *mover, start graph.Vec, end graph.Spot) (whole bool) {
	most := m.Speed * w.seconds * steepPace
	if way := end.Pos.Sub(start); way.Dot(way) <= most*most {
		m.at = end
		return true
	}
	near, far := m.at, end
	for range 6 {
		middle, _, clear := w.ray(m, near, near.Pos.XZ().Lerp(far.Pos.XZ(), 0.5))
		if !clear {
			break
		} else if middle.Pos.Dist(start) <= most {
			near = middle
		} else {
			far = middle
		}
	}
	if m.at = near; near.Pos.Dist(start) < most/2 {
		// The ground has a break in it, whose face takes more than one step.
		plan := far.Pos.DistXZ(start)
		rise := math.Sqrt(greater(0, float64(most*most)-float64(plan*plan)))
		m.at, m.climbing = far, true
		m.at.Pos.Y = geom.Clamp(far.Pos.Y, start.Y-rise, start.Y+rise)
	}
	return false
}

// climb takes a body on up or down the face of a step.
func (w *worker) climb(m *mover) {
	at, most := &m.at.Pos, float64(m.Speed*w.seconds*steepPace)
	ground := w.level.Height(m.at.Cell, at.X, at.Z)
	at.Y = geom.Clamp(ground, at.Y-most, at.Y+most)
	m.climbing = at.Y != ground
}

// accelerate shortens a step to what a body can reach from its last velocity. It keeps all of its
// speed straight on, half through a right angle and none in turning back. In a crowd it may take up
// its pace again after a check. Braking is not limited.
func (w *worker) accelerate(m *mover, step geom.Vec2) geom.Vec2 {
	length, velocity := step.Len(), m.velocity.XZ()
	kept := float64((velocity.Len() + velocity.Dot(step)/length) * 0.5)
	if m.jostled {
		kept = greater(kept, m.pace)
	}
	if most := float64((kept + float64(m.Acceleration*w.seconds)) * w.seconds); length > most {
		return step.Scale(most / length)
	}
	return step
}

// roundCorners walks a length along the path itself, past one corner or more, and reports whether it got anywhere.
func (w *worker) roundCorners(m *mover, length float64) (moved bool) {
	start := m.at.Pos
	for {
		here, to := m.at.Pos.XZ(), m.corner
		distance := here.Dist(to)
		if distance > length {
			to = here.Lerp(to, length/distance)
		}
		end, _, clear := w.ray(m, m.at, to)
		if !clear && end.Pos.XZ().Dist(to) > w.metres(seamMetres) || !allowed(end.Pos.Sub(start).XZ(), w.limits) {
			return moved
		}
		if moved = true; !w.stride(m, start, end) || distance > length || m.ends >= atLink {
			return true
		}
		if m.ends == atTurn && math.Abs(end.Pos.Y-m.points[m.next].Y) >= w.storey {
			w.join(m) // it has been pushed to another storey
			return true
		}
		length -= distance
		m.advance()
	}
}
