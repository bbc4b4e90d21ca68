package route

import "github.com/kehai-mesh/kehai/internal/geom"

// An opening is a stretch of a portal, or of a line across a face, that a polyline must go through.
type opening struct {
	right, left geom.Vec2 // as seen by someone who goes through
	crossed     int32     // the end, in Polyline.portals, of those that lead up to it
	onPortal    bool      // it is on the last of those
	// toRight and toLeft say that it reaches that end of its portal.
	toRight, toLeft bool
}

// setOpening sets o to all of a portal that a polyline may cross.
func (m *mesh) setOpening(o *opening, s *side, crossed int) {
	along := s.b.Sub(s.a)
	in := along.Scale(geom.Clamp(m.inset/along.Len(), 0, 0.5))
	o.right, o.left, o.crossed = s.a.Add(in), s.b.Sub(in), int32(crossed)
	o.onPortal, o.toRight, o.toLeft = true, true, true
}

// nextCorner is the funnel algorithm. It narrows the view from apex through openings[from:] until it
// closes, and returns the opening whose end closed it: -1 for its right and 1 for its left. If it
// never does, that is the last opening.
func nextCorner(apex geom.Vec2, openings []opening, from int) (index int, corner int8) {
	right, left := openings[from].right.Sub(apex), openings[from].left.Sub(apex)
	if from+1 < len(openings) && right.Cross(left) <= 0 && right.Dot(left) <= 0 {
		// The apex is on the first opening, which then hides nothing.
		return nextCorner(apex, openings, from+1)
	}
	rightAt, leftAt := from, from
	for i := from + 1; i < len(openings); i++ {
		r, l := openings[i].right.Sub(apex), openings[i].left.Sub(apex)
		if right.Cross(r) >= 0 {
			if left.Cross(r) > 0 {
				return leftAt, 1
			}
			right, rightAt = r, i
		}
		if left.Cross(l) <= 0 {
			if right.Cross(l) < 0 {
				return rightAt, -1
			}
			left, leftAt = l, i
		}
	}
	return len(openings) - 1, 0
}

// appendTaut appends the shortest line from a waypoint through s.openings, of which the last is a point.
// It leaves that point out. Its segments have only their portals and lengths.
func (s *smoother) appendTaut(out []waypoint, start *waypoint, first int32) []waypoint {
	out = append(out, *start)
	last := &out[len(out)-1]
	last.segment = segment{first: first}
	for from := 0; ; {
		i, corner := nextCorner(last.at, s.openings, from)
		o := &s.openings[i]
		at, held := o.right, o.toRight
		if corner > 0 {
			at, held = o.left, o.toLeft
		}
		if last.end, last.length, from = o.crossed, last.at.Dist(at), i+1; from == len(s.openings) {
			return out
		}
		out = append(out, waypoint{})
		last = &out[len(out)-1]
		last.at, last.face, last.first = at, start.face, o.crossed
		if o.crossed > first {
			last.face = s.portals[o.crossed-1].across
		}
		if o.onPortal {
			if last.portal = s.portals[o.crossed-1]; held {
				last.corner = corner
			}
		}
	}
}
