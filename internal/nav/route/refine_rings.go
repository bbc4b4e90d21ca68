package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// ringScale puts the sides of an octagon just outside a source's range.
	ringScale = 1.09
	// maxRinged and maxRingPoints bound the rings of a walk. Past either, sources get none.
	maxRinged     = 128
	maxRingPoints = 384
)

var octagon = [...]geom.Vec2{
	{X: 1}, {X: math.Sqrt2 / 2, Z: math.Sqrt2 / 2}, {Z: 1}, {X: -math.Sqrt2 / 2, Z: math.Sqrt2 / 2},
	{X: -1}, {X: -math.Sqrt2 / 2, Z: -math.Sqrt2 / 2}, {Z: -1}, {X: math.Sqrt2 / 2, Z: -math.Sqrt2 / 2},
}

// rings are points round fine sources, by which a walk may pass them.
type rings struct {
	points []ringPoint
	done   int // of closeUp.touched
	near   []Source
	visits []ringVisit
}

type ringPoint struct {
	at      geom.Vec2
	outward geom.Vec2 // zero if a walk may come to it from any side
	face    int32
}

func (r *rings) reset() { r.points, r.done = r.points[:0], 0 }

// extend rings the sources that estimates have crossed since it was last called, and those that overlap
// them in turn, so that a row is ringed to its ends. It reports whether there are new points.
func (r *rings) extend(m *costModel) bool {
	c, before := &m.close, len(r.points)
	for ; r.done < min(len(c.touched), maxRinged) && len(r.points) < maxRingPoints; r.done++ {
		source := c.sources[c.touched[r.done]].Source
		r.near, _ = c.detail.AppendSources(r.near[:0], source.At, source.At, 1.2*source.Range, maxInBlock)
		r.near = slices.DeleteFunc(r.near, func(s Source) bool {
			return s == source || s.Range >= min(m.fineBelow(), 3*source.Range) || math.Abs(s.At.Y-source.At.Y) > s.Range+source.Range
		})
		for _, s := range r.near {
			c.touch(c.index(s))
		}
		r.ring(m, source)
	}
	return len(r.points) > before
}

// ring adds the points round a source that are not in r.near. Walls draw them in.
func (r *rings) ring(m *costModel, source Source) {
	t := m.terrain
	centre := t.placeNear(source.At, source.Range)
	if centre.face != none && m.lowest < 0 {
		r.points = append(r.points, ringPoint{at: centre.Pos.XZ(), face: centre.face}) // it may attract
	}
	for _, outward := range octagon {
		p := ringPoint{source.At.XZ().Add(outward.Scale(ringScale * source.Range)), outward, none}
		if centre.face != none {
			if at, f := t.goTowards(centre, p.at); at == p.at {
				p.face = f
			} else {
				p = ringPoint{at: at, face: f}
			}
		}
		if p.face != none && !slices.ContainsFunc(r.near, func(s Source) bool { return p.at.Within(s.At.XZ(), 0.8*s.Range) }) {
			r.points = append(r.points, p)
		}
	}
}

// placeNear returns the place that a path can be at which is closest to p, just inside its face. Its
// face is none if there is none within about that distance.
func (t *Terrain) placeNear(p graph.Vec, distance float64) place {
	spot, ok := t.level.SnapWith(p, graph.Reach{Side: distance, Vertical: distance + t.level.Climb()}, t.rules.Keys)
	if !ok {
		return place{face: none}
	}
	at := t.enter(spot, startStep, t.allowsArea)
	if !t.allows(at.face) {
		return place{face: none}
	}
	var middle geom.Vec2
	outline := t.outline(at.face)
	for i := range outline {
		middle = middle.Add(outline[i].a.Sub(at.Pos.XZ()))
	}
	at.Pos = at.Pos.XZ().Add(middle.Scale(1e-4 / float64(len(outline)))).At(at.Pos.Y)
	return at
}

// goTowards returns how far a straight walk from a place gets towards p, to within a hundredth of the way.
func (t *Terrain) goTowards(from place, p geom.Vec2) (at geom.Vec2, face int32) {
	var room [8]*side
	at, face = from.Pos.XZ(), from.face
	for try, blocked := 0, p; try < 8; try++ {
		if _, f := t.raycast(room[:0], from.face, from.Pos.XZ(), p); f == none {
			blocked = p
		} else if at, face = p, f; try == 0 {
			break
		}
		p = at.Lerp(blocked, 0.5)
	}
	return at, face
}

// A ringVisit is a vertex of the search among a run of waypoints and the rings.
type ringVisit struct {
	waypoint
	outward        geom.Vec2
	reached, ahead float64 // from the start, and at least to the end
	from           int32
	by             segment // from there
	expanded       bool
}

// passes reports whether a line in some direction, of some length, goes past the visit's source and not into it.
func (v *ringVisit) passes(way geom.Vec2, length float64) bool {
	return math.Abs(way.Dot(v.outward)) <= 0.45*length
}

// rerouteAll reroutes each run of segments near sources, with a segment more at either end.
func (s *smoother) rerouteAll() {
	waypoints, out := s.waypoints, s.spare[:0]
	last := len(waypoints) - 1
	wanted := func(i int) bool {
		return waypoints[i].nearSource || waypoints[max(i-1, 0)].nearSource || waypoints[i+1].nearSource
	}
	for i := 0; i < last; {
		j := i
		for j < last && wanted(j) {
			j++
		}
		if j == i {
			out, i = append(out, waypoints[i]), i+1
		} else {
			out, i = s.appendRerouted(out, waypoints[i:j+1]), j
		}
	}
	s.waypoints, s.spare = append(out, waypoints[last]), waypoints
}

// appendRerouted appends all but the last waypoint of the cheapest way along a run, by A* over the
// straight lines between its waypoints and the rings. A line is estimated only if it might pay.
func (s *smoother) appendRerouted(out, run []waypoint) []waypoint {
	last, least := len(run)-1, s.leastRate()
	visits, whole := s.rings.visits[:0], 0.0
	for i, w := range run {
		v := ringVisit{waypoint: w, reached: whole, ahead: least * w.at.Dist(run[last].at), from: int32(i - 1)}
		if i > 0 {
			v.by = run[i-1].segment
		}
		if visits = append(visits, v); i < last {
			whole += w.cost
		}
	}
	for _, p := range s.rings.points {
		if ahead := float64(least * p.at.Dist(run[last].at)); ahead+float64(least*p.at.Dist(run[0].at)) < whole {
			visits = append(visits, ringVisit{waypoint: waypoint{at: p.at, face: p.face}, outward: p.outward, reached: math.Inf(1), ahead: ahead})
		}
	}
	s.rings.visits = visits
	for s.close.work > 0 {
		next := last
		for i := range visits {
			if v := &visits[i]; !v.expanded && v.reached+v.ahead < visits[next].reached+visits[next].ahead {
				next = i
			}
		}
		if next == last {
			break
		}
		s.expandVisit(next, last)
	}

	first := len(out)
	for v := &visits[last]; v.from != none; v = &visits[v.from] {
		w := visits[v.from].waypoint
		w.segment = v.by
		out = append(out, w)
	}
	slices.Reverse(out[first:])
	return out
}

// expandVisit offers the lines from one visit to the others. Those up to last are the run's waypoints.
func (s *smoother) expandVisit(from, last int) {
	visits, least, worth := s.rings.visits, s.leastRate(), float64(s.worth()/4)
	here := &visits[from]
	here.expanded = true
	s.close.work -= len(visits) / 8
	for i := range visits {
		there := &visits[i]
		way := there.at.Sub(here.at)
		length := way.Len()
		toBeat := min(there.reached-worth, visits[last].reached-there.ahead) - here.reached
		line := here.waypoint
		switch {
		case there.expanded:
			continue
		case i == from+1 && i <= last:
			toBeat = there.reached - here.reached // the run's own segment
		case float64(least*length) >= toBeat || length < s.terrain.seam:
			continue
		case from > last && i > last && !(here.passes(way, length) && there.passes(way, length)):
			continue
		case !s.connect(&line, &there.waypoint):
			s.close.work--
			continue
		}
		if line.cost < toBeat {
			there.reached, there.from, there.by = here.reached+line.cost, int32(from), line.segment
		}
	}
}
