package links

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Lengths in metres. A lip is where the real ground ends, some way past the eroded navmesh.
const (
	inset       = 0.05 // how far inside the mesh a link's ends are put
	landingStep = 0.25 // between the landings that are tried for a drop
	lipStep     = 0.1  // between the rays that look for a cliff's lip
	lipSearch   = 1.5  // how far past the level's known margin a lip is looked for
	rounding    = 1e-3 // allowed when a height or a gap is compared with its limit
)

// maxLandings bounds the steps tried for one drop. A longer reach is covered in longer steps.
const maxLandings = 100

// A jumpFinder looks outward from samples of the boundary for a floor to drop, climb or leap to.
// It sees patches, and does not see solids: closed ground is ground to it.
type jumpFinder struct {
	level   *graph.Level
	o       *Options
	capsule *capsule
	metre   float64
	slope   float64 // the most that a fall may go outward for each unit down
	deepest float64 // the greatest depth of a ledge
	reach   float64 // how far out a landing may be

	sample  graph.Spot // the point of the boundary that is being tried
	outward graph.Vec
	floors  []floor // in order of near
	voids   []void

	// Scratch.
	baseFloors []floor
	cells      []graph.CellID
	triangles  []int
	patches    []*graph.Patch
	distances  []float64
}

func newJumpFinder(l *graph.Level, o *Options) *jumpFinder {
	s := &jumpFinder{level: l, o: o, capsule: newCapsule(l, o), metre: l.Metre(), slope: detmath.Tan(o.Slant)}
	s.deepest = max(o.Drop, o.Climb) + float64(rounding*s.metre)
	widestMargin := l.AgentRadius() + float64(lipSearch*s.metre)
	s.reach = float64(2*widestMargin) + max(o.Leap, o.AgentRadius+float64(s.deepest*s.slope))
	return s
}

// A floor is where the line out from a sample passes over or under a cell.
type floor struct {
	cell      graph.CellID
	near, far float64 // distances from the sample
}

// out returns the point at a distance out from the sample, level with it.
func (s *jumpFinder) out(distance float64) graph.Vec {
	return s.sample.Pos.Add(s.outward.Scale(distance))
}

// appendJumps appends the ledge link and the leap that start at a spot on the boundary, if any.
func (s *jumpFinder) appendJumps(jumps []jump, sample graph.Spot, outward graph.Vec) []jump {
	s.sample, s.outward = sample, outward
	s.findVoids()
	reach := s.firstWall() // nothing beyond it can be reached
	if s.floors = s.appendFloors(s.floors[:0], s.level, reach); len(s.floors) == 0 {
		return jumps
	}
	start, _ := s.level.Ray(sample, s.out(-inset*s.metre), graph.MasterKey)
	lip, isCliff := s.findLip(sample, outward)
	if isCliff && (s.o.Drop > 0 || s.o.Climb > 0) {
		if j, ok := s.ledge(start, lip, reach); ok {
			jumps = append(jumps, j)
		}
	}
	if j, ok := s.leap(start, lip); ok {
		jumps = append(jumps, j)
	}
	return jumps
}

// firstWall returns the distance out to the first geometry at waist height, or else the reach.
func (s *jumpFinder) firstWall() float64 {
	waist := s.o.AgentHeight / 2
	for from := 0.0; from < s.reach; {
		t, hit := s.level.Hit(lifted(s.out(from-float64(inset*s.metre)), waist), lifted(s.out(s.reach), waist))
		if !hit {
			break
		}
		distance := from + float64((s.reach-from)*t)
		v := s.voidAt(lifted(s.out(distance), waist))
		if v == nil {
			return distance
		}
		from = v.far + float64(2*inset*s.metre)
	}
	return s.reach
}

// appendFloors appends a level's cells along the line outward, from the deepest ledge to head height.
func (s *jumpFinder) appendFloors(floors []floor, l *graph.Level, reach float64) []floor {
	bounds := geom.BoxOf(lifted(s.sample.Pos, -max(s.deepest, l.Climb())), lifted(s.out(reach), s.o.AgentHeight))
	s.cells = l.AppendCellsWith(s.cells[:0], bounds, graph.MasterKey)
	for _, c := range s.cells {
		f := floor{c, 0, reach}
		edges := l.Edges(c)
		for i, e := range edges {
			along := edges[(i+1)%len(edges)].A.Sub(e.A)
			// The slack keeps a line that runs between two cells from missing both.
			inside := along.XZ().Cross(s.sample.Pos.Sub(e.A).XZ()) + float64(1e-7*s.metre*along.Len())
			switch rate := along.XZ().Cross(s.outward.XZ()); {
			case rate > 0:
				f.near = max(f.near, -inside/rate)
			case rate < 0:
				f.far = min(f.far, -inside/rate)
			case inside < 0:
				f.far = 0
			}
		}
		if f.far-f.near > rounding*s.metre {
			floors = append(floors, f)
		}
	}
	slices.SortFunc(floors, func(a, b floor) int { return cmp.Or(cmp.Compare(a.near, b.near), l.CompareCells(a.cell, b.cell)) })
	return floors
}

// findLip returns how far the ground goes on beyond a point on the boundary: the margin that the
// navmesh was eroded by there. If the ground does not end, the level's own margin is returned.
func (s *jumpFinder) findLip(edge graph.Spot, outward graph.Vec) (lip float64, isCliff bool) {
	margin := s.level.AgentRadius()
	if !s.level.HasGeometry() {
		return margin, true
	}
	hasGround := func(distance float64) bool {
		p := edge.Pos.Add(outward.Scale(distance))
		_, hit := s.level.Hit(lifted(p, s.o.AgentHeight/2), lifted(p, -s.level.Climb()))
		return hit && s.voidAt(p) == nil
	}
	if s.level.Origin(edge.Cell).Patch != nil && !hasGround(-inset*s.metre) {
		return margin, true // the geometry does not have this ground
	}
	step := max(lipStep*s.metre, margin/maxLandings)
	for ; hasGround(lip + step); lip += step {
		if lip > margin+float64(lipSearch*s.metre) {
			return margin, false
		}
	}
	for range 7 {
		if step = float64(step / 2); hasGround(lip + step) {
			lip += step
		}
	}
	return lip, true
}

// highestFloor returns the first ground below head height at a distance out.
func (s *jumpFinder) highestFloor(distance float64) (best graph.Spot, found bool) {
	for _, f := range s.floors {
		if f.near <= distance && distance <= f.far {
			spot := s.level.ClosestIn(f.cell, s.out(distance))
			if spot.Pos.Y < s.sample.Pos.Y+s.o.AgentHeight && (!found || spot.Pos.Y > best.Pos.Y) {
				best, found = spot, true
			}
		}
	}
	return best, found
}

// ledge finds the steepest fall that lands on the mesh. The agent walks out until its capsule is past
// the lip, and falls from there.
func (s *jumpFinder) ledge(start graph.Spot, lip, reach float64) (jump, bool) {
	takeOff := lip + max(s.o.AgentRadius, inset*s.metre)
	if s.floorInTheWay(takeOff) {
		return jump{}, false
	}
	// The floor below is eroded too, so even a vertical fall may drift by this much.
	drift := max(0, lip-s.o.AgentRadius) + float64(2*landingStep*s.metre)
	steepest := math.Inf(1) // a steeper fall would go through a floor that was passed over
	for _, distance := range s.landings(takeOff, reach) {
		out := distance - takeOff
		landing, found := s.highestFloor(distance)
		depth := s.sample.Pos.Y - landing.Pos.Y
		if !found || depth > s.deepest {
			continue
		}
		if depth <= s.level.Climb() {
			break
		}
		if out <= float64(depth*s.slope)+drift && depth/out <= steepest &&
			s.clears(fallLegs(start.Pos, s.out(takeOff), landing.Pos)) {
			return s.ledgeJump(start, landing, depth-float64(rounding*s.metre)), true
		}
		steepest = min(steepest, depth/out)
	}
	return jump{}, false
}

// landings returns the distances out at which to try a landing, in order: even steps, and the
// start of each floor, since erosion can leave a tread narrower than a step.
func (s *jumpFinder) landings(first, last float64) []float64 {
	s.distances = s.distances[:0]
	for d := first; d <= last; d += max(landingStep*s.metre, last/maxLandings) {
		s.distances = append(s.distances, d)
	}
	for _, f := range s.floors {
		if f.near > first {
			s.distances = append(s.distances, min(f.near+float64(inset*s.metre), (f.near+f.far)/2))
		}
	}
	slices.Sort(s.distances)
	return s.distances
}

// floorInTheWay reports whether the mesh resumes within a distance, at the sample's height or
// between that and the agent's head.
func (s *jumpFinder) floorInTheWay(distance float64) bool {
	return slices.ContainsFunc(s.floors, func(f floor) bool {
		rise := s.level.ClosestIn(f.cell, s.out(f.near)).Pos.Y - s.sample.Pos.Y
		return f.near < distance && rise >= -s.level.Climb() && rise < s.o.AgentHeight
	})
}

func (s *jumpFinder) ledgeJump(top, bottom graph.Spot, depth float64) jump {
	if depth > s.o.Drop {
		return jump{from: bottom, to: top, kind: graph.Climb}
	}
	return jump{from: top, to: bottom, kind: graph.Drop, twoWay: depth <= s.o.Climb}
}

// leap finds the first floor outward that is within a step of the sample's height.
func (s *jumpFinder) leap(start graph.Spot, lip float64) (jump, bool) {
	if s.o.Leap == 0 {
		return jump{}, false
	}
	for _, f := range s.floors {
		farEdge := s.level.ClosestIn(f.cell, s.out(f.near))
		rise := farEdge.Pos.Y - s.sample.Pos.Y
		if rise < -s.level.Climb() || rise >= s.o.AgentHeight {
			continue
		}
		if rise > s.level.Climb() {
			break
		}
		farLip, _ := s.findLip(farEdge, s.outward.Scale(-1))
		landing, _ := s.level.Ray(farEdge, s.out(f.near+float64(inset*s.metre)), graph.MasterKey)
		ok := f.near-lip-farLip <= s.o.Leap+float64(2*rounding*s.metre) && s.clears(leapLegs(start.Pos, landing.Pos))
		return jump{from: start, to: landing, kind: graph.Leap, twoWay: true}, ok
	}
	return jump{}, false
}

// clears reports whether the capsule touches no collision geometry, but for what is in a void.
func (s *jumpFinder) clears(legs [3]leg) bool {
	for _, g := range legs {
		s.triangles = s.level.AppendTrianglesIn(s.triangles[:0], s.capsule.bounds(g))
		for _, i := range s.triangles {
			if s.meetsOutside(g, s.level.Geometry()[i][:], s.voids) {
				return false
			}
		}
		s.patches = s.level.AppendPatchesIn(s.patches[:0], s.capsule.bounds(g))
		for _, p := range s.patches {
			triangles, _ := p.Triangles()
			s.triangles = p.AppendTrianglesIn(s.triangles[:0], s.capsule.bounds(g))
			if slices.ContainsFunc(s.triangles, func(i int) bool { return s.capsule.meets(g, triangles[i][:]) }) {
				return false
			}
		}
	}
	return true
}
