package probe

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxLegs is the most walls, and steps round corners, in one slide. After that the body stops.
const maxLegs = 1 << 14

// Slide returns where the body ends if it is pushed steadily in the direction of a target, for the
// time that it would take to get there. Against a wall it keeps the part of the push that is along
// the wall, and past the wall's end it goes straight again. So one slide equals many short ones.
func (p *Probe) Slide(at graph.Spot, to graph.Vec) graph.Spot {
	var cast graph.Raycast
	target := to.XZ()
	left, push := at.Pos.XZ().Dist(target), target.Sub(at.Pos.XZ()).Unit()
	for range maxLegs {
		var clear bool
		from := at
		if p.Radius > 0 {
			at, _, clear = p.sweep(from, target)
		} else {
			at, clear = p.cast(&cast, from, target)
		}
		if clear {
			break
		}
		left -= at.Pos.DistXZ(from.Pos)
		var spent float64
		if p.Radius > 0 {
			at, spent = p.roll(at, push, left)
		} else if at, spent = p.follow(at, push, left, p.metres(contact)); spent == 0 {
			at, spent = p.follow(at, push, left, p.metres(seam))
		}
		if left -= spent; spent == 0 || left <= 0 {
			break
		}
		target = at.Pos.XZ().Add(push.Scale(left))
	}
	return at
}

// follow moves a point along the wall within reach on which the push moves it fastest, as far as
// that wall's end. It returns how much of the push that spends, which is 0 if the point is stuck.
func (p *Probe) follow(at graph.Spot, push geom.Vec2, left, reach float64) (graph.Spot, float64) {
	here, end, fastest, spent := at.Pos.XZ(), at, grazing, 0.0
	for _, w := range p.wallsNear(at.Cell, here, reach) {
		along, last := w.along(), w.b
		if along.Cross(push) > grazing {
			continue // the push leads away from it
		}
		if along.Dot(push) < 0 {
			along, last = along.Scale(-1), w.a
		}
		speed, room := along.Dot(push), along.Dot(last.Sub(here))
		if speed <= fastest || room <= p.metres(contact/10) || push.Dot(last.Sub(here)) <= 0 {
			continue
		}
		if fastest, spent = speed, room/speed; spent > left {
			spent, last = left, here.Add(along.Scale(speed*left)).Closest(w.a, w.b)
		}
		end = graph.Spot{Pos: last.At(p.Level.Height(w.cell, last.X, last.Z)), Cell: w.cell}
	}
	return end, spent
}

// roll is follow for a body with a radius. It rounds a corner in short tangents.
func (p *Probe) roll(at graph.Spot, push geom.Vec2, left float64) (graph.Spot, float64) {
	here := at.Pos.XZ()
	type tangent struct {
		heading geom.Vec2
		room    float64
	}
	var few [8]tangent
	tangents := few[:0]
	for _, w := range p.bodyWalls(at.Cell, here, p.Radius+p.metres(contact)) {
		share := here.Project(w.a, w.b)
		t := tangent{w.along(), p.Radius / 16}
		if corner := w.a.Lerp(w.b, share); (share == 0 || share == 1) && !corner.Within(here, p.metres(contact)) {
			t.heading = corner.Sub(here).Unit().Left()
		}
		if t.heading.Cross(push) > grazing {
			continue
		}
		if t.heading.Dot(push) < 0 {
			t.heading = t.heading.Scale(-1)
		}
		if share > 0 && share < 1 {
			t.room = max(t.room, t.heading.Dot(w.a.Sub(here)), t.heading.Dot(w.b.Sub(here)))
		}
		tangents = append(tangents, t)
	}
	end, fastest, spent := at, grazing, 0.0
	for _, t := range tangents {
		speed := t.heading.Dot(push)
		if speed <= fastest {
			continue
		}
		to, _, _ := p.sweep(at, here.Add(t.heading.Scale(math.Min(t.room, speed*left))))
		if gone := to.Pos.DistXZ(at.Pos); gone > p.metres(contact/10) {
			end, fastest, spent = to, speed, gone/speed
		}
	}
	return end, spent
}
