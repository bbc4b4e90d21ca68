package links

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// deckDepth is how far, in metres, the geometry under ground that a patch took away goes with it.
const deckDepth = 2

// A void is where the line out from a sample passes ground that a patch has taken away. That ground is
// still in the collision geometry, which is disregarded there. The rest of the geometry in a patch's
// bounds counts, since a patch that replaces a whole tile leaves the tile's walls standing.
type void struct {
	near, far   float64 // distances from the sample
	bottom, top float64
}

// findVoids compares the floors along the line outward with those of the level file.
func (s *jumpFinder) findVoids() {
	s.voids = s.voids[:0]
	l, base := s.level, s.level.Base()
	if l == base || !l.HasGeometry() {
		return
	}
	s.floors, s.baseFloors = s.appendFloors(s.floors[:0], l, s.reach), s.appendFloors(s.baseFloors[:0], base, s.reach)
	height := func(l *graph.Level, f floor, distance float64) float64 {
		return l.ClosestIn(f.cell, s.out(distance)).Pos.Y
	}
	// Where ground stays, its margin does. Where it is gone to its edge, the margin beyond goes too.
	margin := l.AgentRadius()
	rim := max(margin, s.o.AgentRadius) + float64(lipStep*s.metre)
	for _, old := range s.baseFloors {
		if !s.navmeshPatchIn(base.CellBounds(old.cell)) {
			continue // what baking takes away, the geometry accounts for
		}
		a, b := height(base, old, old.near), height(base, old, old.far)
		gone := func(after, before float64) {
			if min(before, old.far)-max(after, old.near) <= rounding*s.metre {
				return
			}
			v := void{max(after+margin, old.near-rim), min(before-margin, old.far+rim), min(a, b) - float64(deckDepth*s.metre), max(a, b) + l.Climb()}
			if v.near < v.far {
				s.voids = append(s.voids, v)
			}
		}
		after := math.Inf(-1) // the end of the last ground that stays
		if old.near <= margin+rim && math.Abs(a-s.sample.Pos.Y) <= l.Climb() {
			after = 0 // that behind the sample
		}
		for _, f := range s.floors {
			at := geom.Clamp(old.near, f.near, f.far) // where the two are closest
			if math.Abs(height(l, f, at)-height(base, old, at)) <= l.Climb() {
				gone(after, f.near)
				after = max(after, f.far)
			}
		}
		gone(after, math.Inf(1))
	}
}

func (s *jumpFinder) navmeshPatchIn(b graph.Box) bool {
	s.patches = s.level.AppendPatchesIn(s.patches[:0], b)
	return slices.ContainsFunc(s.patches, func(p *graph.Patch) bool { return p.Kind() == graph.NavmeshPatch })
}

// distanceOut returns how far a point is out from the sample, along the line.
func (s *jumpFinder) distanceOut(p graph.Vec) float64 { return p.Sub(s.sample.Pos).Dot(s.outward) }

// voidAt returns a void that holds a point, or nil.
func (s *jumpFinder) voidAt(p graph.Vec) *void {
	for i := range s.voids {
		if v, d := &s.voids[i], s.distanceOut(p); v.near <= d && d <= v.far && v.bottom <= p.Y && p.Y <= v.top {
			return v
		}
	}
	return nil
}

// meetsOutside reports whether the capsule touches a part of a face that is in none of the voids.
func (s *jumpFinder) meetsOutside(g leg, face []graph.Vec, voids []void) bool {
	if meets := s.capsule.meets(g, face); !meets || len(voids) == 0 {
		return meets
	}
	v := &voids[0]
	for _, inward := range [...]func(graph.Vec) float64{
		func(p graph.Vec) float64 { return s.distanceOut(p) - v.near },
		func(p graph.Vec) float64 { return v.far - s.distanceOut(p) },
		func(p graph.Vec) float64 { return p.Y - v.bottom },
		func(p graph.Vec) float64 { return v.top - p.Y },
	} {
		var outside []graph.Vec
		if outside, face = geom.Split(face, rounding*s.metre, inward); outside != nil && s.meetsOutside(g, outside, voids[1:]) {
			return true
		}
		if face == nil {
			break
		}
	}
	return false
}
