package erode

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// An Edge is a stretch of a polygon's outline with one polygon across it, or none.
type Edge struct {
	Segment
	Across   int // the index of that polygon, or -1
	from, to float64
}

// AppendEdges divides the edge that begins at corner i of p by what is across it: those edges of
// others that have a label. Overlaps and gaps no longer than slack are passed over.
func AppendEdges(dst []Edge, p Polygon, i int, others []Polygon, label Label, slack float64) []Edge {
	a, b := p[i].At, p.at(i+1)
	length := a.Dist(b)
	var room [8]Edge
	found := room[:0]
	for k, other := range others {
		for j := range other {
			if other[j].Label != label {
				continue
			}
			from, to := other.at(j+1).Project(a, b), other[j].At.Project(a, b)
			if float64((to-from)*length) > slack {
				found = append(found, Edge{Across: k, from: from, to: to})
			}
		}
	}
	slices.SortStableFunc(found, func(x, y Edge) int { return cmp.Compare(x.from, y.from) })
	at, done := a, 0.0
	extend := func(to float64, across int) {
		end := a.Lerp(b, to)
		if float64((1-to)*length) <= slack {
			end, to = b, 1
		}
		dst, at, done = append(dst, Edge{Segment: Segment{at, end}, Across: across}), end, to
	}
	for _, f := range found {
		if float64((f.from-done)*length) > slack {
			extend(f.from, -1)
		}
		if f.to > done {
			extend(f.to, f.Across)
		}
	}
	if done < 1 {
		extend(1, -1)
	}
	return dst
}

// Distance returns the least distance between two segments.
func (s Segment) Distance(t Segment) float64 {
	if s.crosses(t) {
		return 0
	}
	return min(s.DistanceTo(t.A), s.DistanceTo(t.B), t.DistanceTo(s.A), t.DistanceTo(s.B))
}

// DistanceTo returns the distance from a segment to a point.
func (s Segment) DistanceTo(p geom.Vec2) float64 { return p.Dist(p.Closest(s.A, s.B)) }

func (s Segment) crosses(t Segment) bool {
	parts := func(s, t Segment) bool {
		along := s.B.Sub(s.A)
		return along.Cross(t.A.Sub(s.A))*along.Cross(t.B.Sub(s.A)) < 0
	}
	return parts(s, t) && parts(t, s)
}
