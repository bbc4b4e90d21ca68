package route

import "github.com/kehai-mesh/kehai/internal/geom"

// An opening is the part of a portal that a path may cross, as seen by someone who goes through.
type opening struct{ right, left geom.Vec2 }

// end returns the right end for -1, and the left for 1.
func (o *opening) end(corner int8) geom.Vec2 {
	if corner > 0 {
		return o.left
	}
	return o.right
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
