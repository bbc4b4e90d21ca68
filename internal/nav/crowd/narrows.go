package crowd

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A narrows is a stretch of ground on which two bodies cannot pass, and its traffic light. It is
// measured from the mesh when two first meet there, and forgotten once it is no longer contested.
type narrows struct {
	mouths    [2]mouth
	length    float64
	width     float64 // at its narrowest
	green     int     // the mouth by which walkers may enter
	draining  bool    // none may, until those inside are out
	since     float64 // when the light last changed
	contested float64 // when walkers last came from both sides, and not all were small enough to pass
	// By the mouth that they enter by, in the present step.
	coming, inside [2]int
	needed         bool // by a walker that could not pass its like
}

// A mouth is a line from wall to wall.
type mouth struct {
	a, b   geom.Vec2
	y      float64
	inward geom.Vec2 // of length 1
}

func (m *mouth) centre() geom.Vec2 { return m.a.Lerp(m.b, 0.5) }

// Lengths in metres.
const (
	surveyMetres   = 0.25 // between the places at which the width is measured
	overhangMetres = 0.1  // by which a mouth goes into each wall, so that a path along that crosses it
	nearbyMetres   = 1.5  // how far from a meeting a narrows may begin
	longestMetres  = 16   // how far from there it is followed, each way
	approachMetres = 9    // how far from a mouth walkers heed the light
)

// Times in seconds.
const (
	greenSeconds  = 8  // the least that a side keeps the light while it uses it
	forgetSeconds = 30 // uncontested for this long, a narrows is forgotten
	surveySeconds = 3  // between one walker's surveys
)

const (
	// passingWidth is the width, over their radii together, below which two bodies take turns.
	passingWidth = 1.25
	// A step makes at most maxSurveys, and a crowd keeps at most maxNarrows. Past them, tickets decide alone.
	maxSurveys = 16
	maxNarrows = 4096
)

// A survey is a walker's request to have the ground round it measured.
type survey struct {
	row   row
	width float64 // below which it cannot pass the one that it met
}

// A vote says that a walker is in a narrows or is coming to it.
type vote struct {
	narrows, side int
	inside, large bool
}

// heedLights finds the narrows that a walker is in or comes to first, and returns the velocity that
// the light there leaves it.
func (w *worker) heedLights(m *mover, alone geom.Vec2) geom.Vec2 {
	m.yielding, m.inNarrows = false, false
	if w.now < m.heedAgain {
		return alone
	}
	at, first, nearest := m.at.Pos.XZ(), vote{}, math.Inf(1)
	for _, g := range w.lights.used {
		for _, k := range w.found[:g.near(&w.found, at, m.at.Pos.Y, g.reach, g.reach)] {
			if !at.Within(k.pos, float64(k.reach)) {
				continue
			}
			if side, distance := w.entry(m, &w.narrows[k.row]); distance < nearest {
				first, nearest = vote{int(k.row), side, distance < 0, 2*m.Radius*passingWidth > w.narrows[k.row].width}, distance
			}
		}
	}
	if nearest > w.metres(approachMetres) {
		m.heedAgain = w.now + recheckSeconds
		return alone
	}
	n, size := &w.narrows[first.narrows], float64(2*m.Radius)
	green := first.side == n.green
	first.inside = first.inside || green && nearest < size // too near to stop
	if !green || nearest < float64(4*size)+float64(m.Speed*0.5) {
		w.votes = append(w.votes, first)
	}
	if green && (first.inside || !n.draining) {
		m.greenUntil, m.inNarrows = w.now+calmSeconds, true
		return alone
	}
	m.yielding, m.greenUntil, m.ticket = true, 0, 0
	if first.inside {
		return w.wayBack(m).Scale(m.Speed)
	}
	// It waits well back from the mouth and to its right, which leaves a lane for those who come out.
	mouth := &n.mouths[first.side]
	out := at.Sub(mouth.centre())
	back, right := float64(2.5*size)-out.Len(), float64(1.5*size)+mouth.inward.Cross(out)
	wish := alone.Scale(geom.Clamp(-back/size-0.5, 0, 1))
	if back > 0 {
		wish = out.Unit().Sub(mouth.inward).Unit().Scale(m.Speed * lesser(1, back/size))
	}
	if fade := geom.Clamp((w.metres(approachMetres*0.75)-nearest)/w.metres(2), 0, 1); right > -size {
		left := mouth.inward.Left()
		wish = wish.Sub(left.Scale(fade * (greater(0, wish.Dot(left)) + float64(m.Speed*geom.Clamp(right/size, 0, 0.7)))))
	}
	return atMost(wish, m.Speed)
}

// entry returns the mouth by which a walker's path enters a narrows, and how far off that is. The
// distance is negative if the walker is inside already, and infinite if its path does not go through.
func (w *worker) entry(m *mover, n *narrows) (side int, distance float64) {
	from, gone, inside := m.at.Pos, 0.0, -1
	for next := m.next; next < len(m.points) && gone < n.length+w.metres(approachMetres); next++ {
		to := m.points[next]
		if m.ends == atDetour && next == m.next && gone == 0 && from.XZ() != m.corner {
			to, next = m.corner.At(from.Y), next-1
		}
		leg := to.Sub(from).XZ()
		for k := range n.mouths {
			mouth := &n.mouths[k]
			before, after := mouth.inward.Dot(from.XZ().Sub(mouth.a)), mouth.inward.Dot(to.XZ().Sub(mouth.a))
			if (before < 0) == (after < 0) || leg.Cross(mouth.a.Sub(from.XZ()))*leg.Cross(mouth.b.Sub(from.XZ())) > 0 {
				continue
			}
			share := before / (before - after)
			switch {
			case math.Abs(from.Lerp(to, share).Y-mouth.y) >= w.storey:
			case before < 0:
				return k, gone + float64(share*leg.Len())
			default:
				inside = 1 - k
			}
		}
		if inside >= 0 {
			return inside, -1
		}
		if _, jump := m.linkFrom(next); jump && next >= m.next {
			break
		}
		from, gone = to, gone+leg.Len()
	}
	return 0, math.Inf(1)
}

// changeLights counts the step's votes, changes the lights that are due, and measures new narrows.
func (w *worker) changeLights() {
	c := w.Crowd
	c.surveys = c.surveys[:0]
	for _, each := range c.workers {
		c.surveys = append(c.surveys, each.asked...)
		for _, v := range each.votes {
			n := &c.narrows[v.narrows]
			n.coming[v.side]++
			n.needed = n.needed || v.large
			n.inside[v.side] += branchless.OneIf(v.inside)
		}
	}
	for i := range c.narrows {
		c.narrows[i].change(c.now, c.metre)
	}
	before := len(c.narrows)
	c.narrows = slices.DeleteFunc(c.narrows, func(n narrows) bool { return c.now-n.contested > forgetSeconds })
	changed := len(c.narrows) < before

	slices.SortFunc(c.surveys, func(a, b survey) int { return c.byID(a.row, b.row) })
	for _, s := range c.surveys[:min(len(c.surveys), maxSurveys)] {
		m := &c.movers[s.row]
		if m.surveyAgain = c.now + surveySeconds; m.state != Walking || len(c.narrows) == maxNarrows {
			continue
		}
		if n, ok := w.survey(m, s.width); ok && !slices.ContainsFunc(c.narrows, func(old narrows) bool { return w.sameNarrows(&n, &old) }) {
			c.narrows, changed = append(c.narrows, n), true
		}
	}
	if changed {
		c.fileLights()
	}
}

// forgetNarrows drops the narrows round which the ground is not as it was. If they are still there,
// they are measured again.
func (c *Crowd) forgetNarrows(old *graph.Level) {
	before := len(c.narrows)
	c.narrows = slices.DeleteFunc(c.narrows, func(n narrows) bool {
		centre, radius := n.mouths[0].centre().Lerp(n.mouths[1].centre(), 0.5).At(n.mouths[0].y), float64(n.length/2)+n.width
		return c.level.Base() != old.Base() || c.level.HashGroundNear(centre, radius) != old.HashGroundNear(centre, radius)
	})
	if len(c.narrows) < before {
		c.fileLights()
	}
}

func (c *Crowd) fileLights() {
	c.lightMarks = c.lightMarks[:0]
	for i := range c.narrows {
		n := &c.narrows[i]
		c.lightMarks = append(c.lightMarks, mark{
			pos: n.mouths[0].centre().Lerp(n.mouths[1].centre(), 0.5), y: float32(n.mouths[0].y),
			reach: float32(float64(n.length/2) + c.metres(approachMetres)), row: row(i),
		})
	}
	c.lights.fill(c.lightMarks, nil, c.metre, false)
}

// change gives the light to the other side if that is waiting, and this one is done or has had its time.
func (n *narrows) change(now, metre float64) {
	red, crossing := 1-n.green, n.length/metre // in seconds, at a slow walk
	if n.coming[red] > 0 && n.coming[n.green] > 0 && n.needed {
		n.contested = now
	}
	switch {
	case n.coming[red] == 0:
		n.draining, n.since = false, now
	case n.coming[n.green] == 0, n.draining && (n.inside[n.green] == 0 || now-n.since > greenSeconds+crossing):
		n.green, n.draining, n.since = red, false, now
	case !n.draining && now-n.since > greenSeconds+crossing:
		n.draining, n.since = true, now
	}
	n.coming, n.inside, n.needed = [2]int{}, [2]int{}, false
}

// sameNarrows reports whether two share a mouth.
func (w *worker) sameNarrows(a, b *narrows) bool {
	for i := range 4 {
		p, q := &a.mouths[i/2], &b.mouths[i%2]
		if p.centre().Within(q.centre(), w.metres(1)) && math.Abs(p.y-q.y) < w.storey {
			return true
		}
	}
	return false
}

// survey measures the width of the ground along a walker's path, behind it and ahead, and returns the
// stretch by the walker that is less than a width.
func (w *worker) survey(m *mover, width float64) (n narrows, found bool) {
	var low, high float64 // how far ahead the mouths are
	n.width = width
	for _, way := range [2]int{1, -1} {
		at, next, step := m.at, m.next+min(way, 0), w.metres(surveyMetres)
		var heading geom.Vec2
		for gone, last := 0.0, 0.0; gone <= w.metres(longestMetres) && gone-last <= w.metres(nearbyMetres); {
			stride := step
			_, jump := m.linkFrom(next - max(way, 0))
			if next >= 0 && next < len(m.points) && !jump {
				to := m.points[next].XZ().Sub(at.Pos.XZ())
				if to.Len() <= step {
					stride, next = to.Len(), next+way
				}
				if stride < w.metres(1e-3) {
					continue
				}
				heading = to.Unit()
			} else if heading == (geom.Vec2{}) {
				heading = m.heading.Scale(float64(way))
			}
			var clear bool
			if at, _, clear = w.ray(m, at, at.Pos.XZ().Add(heading.Scale(stride))); !clear {
				break
			}
			gone += stride
			across, narrow := w.across(m, at, heading.Scale(float64(way)), width)
			if !narrow {
				continue
			}
			last, n.width = gone, lesser(n.width, across.a.Dist(across.b)-w.metres(2*overhangMetres))
			if ahead := float64(way) * gone; !found {
				low, high, n.mouths, found = ahead, ahead, [2]mouth{across, across}, true
			} else if way > 0 {
				high, n.mouths[1] = ahead, across
			} else {
				low, n.mouths[0] = ahead, across
			}
		}
	}
	n.mouths[1].inward = n.mouths[1].inward.Scale(-1)
	n.length, n.since, n.contested = high-low, w.now, w.now
	return n, found
}

// across looks for a line from wall to wall through a spot that is shorter than a width. A path may
// go through a door aslant, so it tries three ways.
func (w *worker) across(m *mover, at graph.Spot, heading geom.Vec2, width float64) (best mouth, found bool) {
	for _, slant := range [...]float64{0, 0.7, -0.7} {
		inward := heading.Add(heading.Left().Scale(slant)).Unit()
		left := inward.Left()
		a, _, clear := w.ray(m, at, at.Pos.XZ().Add(left.Scale(width)))
		if clear {
			continue
		}
		b, _, clear := w.ray(m, at, at.Pos.XZ().Sub(left.Scale(width)))
		if length := a.Pos.DistXZ(b.Pos); !clear && length < width {
			beyond := left.Scale(w.metres(overhangMetres))
			best, found, width = mouth{a.Pos.XZ().Add(beyond), b.Pos.XZ().Sub(beyond), at.Pos.Y, inward}, true, length
		}
	}
	return best, found
}
