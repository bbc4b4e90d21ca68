package erode

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// Each cut runs right across a polygon, and so leaves slivers and divides the polygon's own edges.
// This file joins the parts again, and divides them only from corner to corner.

// maxRingCorners bounds the work on one ring.
const maxRingCorners = 256

// simplified returns fewer parts that cover the same ground, or the same ones if their outline is too fine to follow.
func (e *Eroder) simplified(parts []Polygon) []Polygon {
	var (
		outline  []labelled
		simple   []Polygon
		lost     float64
		boundary float64
	)
	for _, p := range parts {
		lost += p.area()
		for i, c := range p {
			if !c.Label.IsCut() {
				outline = append(outline, labelled{Segment{c.At, p.at(i + 1)}, c.Label})
				continue
			}
			e.edges = AppendEdges(e.edges[:0], p, i, parts, c.Label.Twin(), e.Slack/4)
			for _, edge := range e.edges {
				if edge.Across < 0 {
					outline = append(outline, labelled{edge.Segment, Wall})
				}
			}
		}
	}
	for _, edge := range outline {
		boundary += edge.A.Dist(edge.B)
	}
	for len(outline) > 0 {
		var ring Polygon
		ring, outline = e.takeRing(outline)
		ok := len(ring) >= 3 && len(ring) <= maxRingCorners && ring.area() > 0
		if ok {
			simple, ok = e.appendConvex(simple, ring)
		}
		if !ok {
			return parts
		}
	}
	for _, p := range simple {
		lost -= p.area()
	}
	if math.Abs(lost) > e.Slack*boundary {
		return parts
	}
	return simple
}

type labelled struct {
	Segment
	label Label
}

// takeRing follows the first of some edges round to its start, and returns that ring, or nil, and the other edges.
func (e *Eroder) takeRing(edges []labelled) (Polygon, []labelled) {
	var ring Polygon
	for next := 0; ; {
		edge := edges[next]
		ring, edges = append(ring, Corner{edge.A, edge.label}), slices.Delete(edges, next, next+1)
		least := edge.B.Sub(ring[0].At).LenSquared()
		next = -1
		for i := range edges {
			if gap := edge.B.Sub(edges[i].A).LenSquared(); gap < least {
				next, least = i, gap
			}
		}
		if least > e.Slack*e.Slack {
			return nil, edges
		}
		if next < 0 {
			break
		}
	}
	for i := len(ring) - 1; i >= 0 && len(ring) > 3; i-- {
		before := ring[(i+len(ring)-1)%len(ring)]
		if before.Label == ring[i].Label && (Segment{before.At, ring.at(i + 1)}).DistanceTo(ring[i].At) <= e.Slack/4 {
			ring = slices.Delete(ring, i, i+1)
		}
	}
	return ring, edges
}

// juts reports whether a ring turns right at a corner, by more than rounding would make it.
func (e *Eroder) juts(ring Polygon, i int) bool {
	return e.turnsRight(ring.at(i-1), ring[i].At, ring.at(i+1))
}

func (e *Eroder) turnsRight(a, b, c geom.Vec2) bool {
	turn := b.Sub(a).Cross(c.Sub(b))
	return turn < 0 && -turn > e.Slack/100*a.Dist(c)
}

// appendConvex divides a ring into convex parts, and reports whether it could.
func (e *Eroder) appendConvex(parts []Polygon, ring Polygon) ([]Polygon, bool) {
	i := 0
	for i < len(ring) && !e.juts(ring, i) {
		i++
	}
	if i == len(ring) {
		return append(parts, ring), ring.area() > 0
	}
	// A cut is best if it leaves no corner jutting out at either end, and then if it is short.
	best, least := -1, math.Inf(1)
	for j := range ring {
		if j == i || j == (i+1)%len(ring) || i == (j+1)%len(ring) {
			continue
		}
		score := ring[i].At.Dist(ring[j].At)
		if !e.settles(ring, i, j) {
			score *= 1000
		}
		if !e.juts(ring, j) || !e.settles(ring, j, i) {
			score *= 4
		}
		if score < least && e.isDiagonal(ring, i, j) {
			best, least = j, score
		}
	}
	if best < 0 {
		return parts, false
	}
	i, best = min(i, best), max(i, best)
	e.lastCut -= 2
	first, second := slices.Clone(ring[i:best+1]), slices.Concat(ring[best:], ring[:i+1])
	first[len(first)-1].Label, second[len(second)-1].Label = e.lastCut, e.lastCut.Twin()
	parts, ok := e.appendConvex(parts, first)
	if !ok {
		return parts, false
	}
	return e.appendConvex(parts, second)
}

// settles reports whether a cut to corner j leaves both sides of corner i convex.
func (e *Eroder) settles(ring Polygon, i, j int) bool {
	return !e.turnsRight(ring.at(i-1), ring[i].At, ring[j].At) && !e.turnsRight(ring[j].At, ring[i].At, ring.at(i+1))
}

// isDiagonal reports whether the line between two corners is inside a ring, and clear of all its other corners.
func (e *Eroder) isDiagonal(ring Polygon, i, j int) bool {
	line := Segment{ring[i].At, ring[j].At}
	way := line.B.Sub(line.A)
	leftOfIn, leftOfOut := line.A.Sub(ring.at(i-1)).Cross(way) > 0, ring.at(i+1).Sub(line.A).Cross(way) > 0
	if !leftOfIn && !leftOfOut || way.Len() <= e.Slack {
		return false
	}
	for k := range ring {
		if k == i || k == j {
			continue
		}
		if next := (k + 1) % len(ring); line.DistanceTo(ring[k].At) <= e.Slack/4 || next != i && next != j && line.crosses(Segment{ring[k].At, ring[next].At}) {
			return false
		}
	}
	return true
}
