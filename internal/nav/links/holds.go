package links

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A heldLink is what has become of one of the file's links on the changed level.
type heldLink struct {
	jump
	holds bool
}

func (k *linker) held(id graph.LinkID) heldLink {
	h, known := k.holding[id]
	if !known {
		h.jump, h.holds = k.hold(&k.base.Links()[id])
		k.holding[id] = h
	}
	return h
}

func (k *linker) hold(link *graph.Link) (jump, bool) {
	l := k.level
	from, _ := k.base.Snap(link.From, l.DefaultReach())
	to, _ := k.base.Snap(link.To, l.DefaultReach())
	old := jump{from: from, to: to, kind: link.Kind, twoWay: link.TwoWay}
	if !link.Generated {
		// Such a link stays whatever is said here. It stands in for a new one only while it is open.
		j, ok := onGround(l, old)
		return j, ok && l.Closed(j.from.Cell)|l.Closed(j.to.Cell) == 0 && !l.Bars(j.from.Pos, j.to.Pos, 0)
	}
	j, ok := k.admit(old)
	limit := old.shortWalk(l)
	if !ok || !k.anyPatchIn(geom.BoxOf(from.Pos, to.Pos).Grown(limit/2, limit/2)) {
		return j, ok
	}
	// The base is asked too, so that only the patch can decide, and never rounding or a newer method.
	if _, ok := k.finder.findAgain(old); !ok {
		if _, was := k.onBase.findAgain(old); was {
			return j, false
		}
	}
	return j, !canWalk(l, j.from, j.to, limit/detour, j.keys) || canWalk(k.base, from, to, limit, 0)
}

// findAgain looks out from the boundary where a generated jump starts, perhaps on another level,
// and returns the jump that it finds if that is much the same.
func (s *jumpFinder) findAgain(j jump) (jump, bool) {
	from, to := j.ends()
	start, ok := groundAt(s.level, from.Pos)
	if !ok {
		return jump{}, false
	}
	outward := to.Pos.Sub(from.Pos).XZ().At(0).Scale(1 / from.Pos.DistXZ(to.Pos))
	edge, open := s.level.Ray(start, start.Pos.Add(outward.Scale(sameJump*s.metre)), graph.MasterKey)
	if open {
		return jump{}, false
	}
	for _, again := range s.appendJumps(nil, edge, outward) {
		if _, landing := again.ends(); again.kind == j.kind && again.twoWay == j.twoWay && landing.Pos.DistXZ(to.Pos) <= sameJump*s.metre &&
			math.Abs(landing.Pos.Y-to.Pos.Y) <= s.level.Climb() {
			return again, true
		}
	}
	return jump{}, false
}

// sameJump is how far, in metres, an end of a jump can move while it is still that jump.
const sameJump = 1.2 * landingStep

// groundAt returns the ground, open or closed, that is at a point or within a step of it.
func groundAt(l *graph.Level, p graph.Vec) (graph.Spot, bool) {
	spot, ok := l.SnapWith(p, graph.Reach{Side: rounding * l.Metre(), Vertical: max(l.Climb(), rounding*l.Metre())}, graph.MasterKey)
	return graph.Spot{Pos: p, Cell: spot.Cell}, ok
}

// onGround returns a jump with the cells that its ends have on a level.
func onGround(l *graph.Level, j jump) (_ jump, ok bool) {
	if j.from, ok = groundAt(l, j.from.Pos); ok {
		j.to, ok = groundAt(l, j.to.Pos)
	}
	return j, ok
}

// admit puts a generated jump on the changed level, and reports whether the solids let anyone make it.
func (k *linker) admit(j jump) (jump, bool) {
	l := k.level
	j, ok := onGround(l, j)
	if !ok {
		return j, false
	}
	// The level sees only the ends and the straight line. Whoever it lets pass must pass all else too.
	from, to := l.Closed(j.from.Cell), l.Closed(j.to.Cell)
	if from|to != 0 || l.Bars(j.from.Pos, j.to.Pos, 0) {
		for key := graph.Keys(1); key != graph.MasterKey; key <<= 1 {
			if (from == 0 || from&key != 0) && (to == 0 || to&key != 0) && !l.Bars(j.from.Pos, j.to.Pos, key) {
				j.keys |= key
			}
		}
		ok = j.keys != 0
	}
	return j, ok && k.clearsSolids(&j)
}

// clearsSolids reports whether the capsule touches only solids that all of the jump's keys open.
func (k *linker) clearsSolids(j *jump) bool {
	l, c := k.level, k.finder.capsule
	start, landing := j.ends()
	legs := leapLegs(start.Pos, landing.Pos)
	if j.kind != graph.Leap {
		out := l.AgentRadius() + k.finder.o.AgentRadius + float64(inset*l.Metre())
		takeOff := start.Pos.Lerp(landing.Pos, min(1, out/start.Pos.DistXZ(landing.Pos))).XZ().At(start.Pos.Y)
		legs = fallLegs(start.Pos, takeOff, landing.Pos)
	}
	for _, g := range legs {
		k.solids = l.AppendSolidsIn(k.solids[:0], c.bounds(g))
		for _, s := range k.solids {
			opened := j.keys != 0 && j.keys&^s.Keys == 0
			if s.Blocks&graph.BlocksWalk != 0 && !opened && c.meetsPrism(g, l.Outline(s.Shape, 0), s.Box.Min.Y, s.Box.Max.Y) {
				return false
			}
		}
	}
	return true
}
