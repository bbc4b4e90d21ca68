package probe

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Ray moves the body straight in plan, until it is under or over a target or meets a wall. The
// normal is that wall's, in plan and on the body's side. A body that starts too near a wall may
// move along it or away.
func (p *Probe) Ray(from graph.Spot, to graph.Vec) (end graph.Spot, normal geom.Vec2, clear bool) {
	if p.Radius > 0 {
		return p.sweep(from, to.XZ())
	}
	var cast graph.Raycast
	if end, clear = p.cast(&cast, from, to.XZ()); clear {
		return end, normal, true
	}
	if cast.Exit() != nil {
		return end, cast.ExitDirection().XZ().Unit().Left(), false
	}
	return end, p.cornerNormal(end, to.Sub(from.Pos).XZ().Unit()), false
}

// cast is a ray of no width.
func (p *Probe) cast(cast *graph.Raycast, from graph.Spot, to geom.Vec2) (graph.Spot, bool) {
	cast.Start(p.Level, from, to.At(0), p.Filter.Keys)
	for cast.Exclude(p.Filter.Exclude); cast.Next(); {
	}
	return cast.End()
}

// cornerNormal returns the normal of the wall at a spot that faces a heading most squarely.
func (p *Probe) cornerNormal(at graph.Spot, heading geom.Vec2) geom.Vec2 {
	normal, most := heading.Scale(-1), 0.0
	for _, w := range p.wallsNear(at.Cell, at.Pos.XZ(), p.metres(contact)) {
		if n := w.along().Left(); -n.Dot(heading) > most {
			normal, most = n, -n.Dot(heading)
		}
	}
	return normal
}

// sweep is Ray for a body with a radius. It goes in short strides, so that the walls which it
// gathers for each are few and on its own storey.
func (p *Probe) sweep(at graph.Spot, to geom.Vec2) (graph.Spot, geom.Vec2, bool) {
	var cast graph.Raycast
	start := at.Pos.XZ()
	length, heading := start.Dist(to), to.Sub(start).Unit()
	for gone := 0.0; gone < length; {
		stride := min(length-gone, max(p.Radius, p.metres(2)))
		here, free, normal := at.Pos.XZ(), stride, geom.Vec2{}
		walls := p.bodyWalls(at.Cell, here.Add(heading.Scale(stride/2)), p.Radius+float64(stride/2))
		overlap := p.overlap(walls, here)
		for _, w := range walls {
			if d, n := p.meet(&w, here, heading, overlap); d < free {
				free, normal = d, n
			}
		}
		stopped, last := free < stride, stride == length-gone
		gone += free
		next := start.Add(heading.Scale(gone))
		if last && !stopped {
			next, gone = to, length
		}
		var clear bool
		if at, clear = p.cast(&cast, at, next); !clear {
			return at, p.cornerNormal(at, heading), false
		}
		if stopped {
			return at, normal, false
		}
	}
	return at, geom.Vec2{}, true
}

// grazing is the sine of the angle below which a heading runs along a wall, and not into it.
const grazing = 1e-6

// meet returns how far the body goes before it touches a wall, which is infinite if it never does.
func (p *Probe) meet(w *wall, from, heading, overlap geom.Vec2) (distance float64, normal geom.Vec2) {
	along, slack := w.along(), p.metres(contact)
	front := along.Left()
	gap, approach := front.Dot(from.Sub(w.a)), -front.Dot(heading)
	if approach > grazing && gap > -slack {
		d := max(0, gap-p.Radius) / approach
		if share := along.Dot(from.Add(heading.Scale(d)).Sub(w.a)); share >= 0 && share <= w.a.Dist(w.b) {
			return d, front
		}
	}
	distance = math.Inf(1)
	for _, corner := range [2]geom.Vec2{w.a, w.b} {
		way := corner.Sub(from)
		ahead, aside := heading.Dot(way), math.Abs(heading.Cross(way))
		if ahead <= 0 || aside >= p.Radius-slack {
			continue
		}
		if depth := overlap.Len(); depth < p.Radius && heading.Dot(overlap) <= grazing*depth && way.Sub(overlap).Dot(overlap) >= -slack*depth {
			continue // it is in line with the wall that the body is too near, or behind it
		}
		if d := max(0, ahead-math.Sqrt(float64(p.Radius*p.Radius)-float64(aside*aside))); d < distance {
			distance, normal = d, heading.Scale(d).Sub(way).Unit()
		}
	}
	return distance, normal
}

// overlap returns the way from the body's centre to the nearest of some walls, if that is within its
// radius, and otherwise something longer.
func (p *Probe) overlap(walls []wall, at geom.Vec2) geom.Vec2 {
	least := geom.Vec2{X: 2 * p.Radius}
	for _, w := range walls {
		if way := at.Closest(w.a, w.b).Sub(at); way.LenSquared() < least.LenSquared() {
			least = way
		}
	}
	return least
}
