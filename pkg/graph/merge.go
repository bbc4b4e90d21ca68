package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A merger makes one floor of those that overlap within a step of each other in height. An agent
// there stands on the upper one, so the lower is cut away beneath it, and joining then connects
// the two along the cut. That also joins a ramp to the floor that it starts in the middle of.
type merger struct {
	level  *Level
	floors []floor
	parts  [][]part // what is left of each floor that overlaps another
	work   int      // pairs of parts looked at
}

// A part is a convex piece of a floor.
type part struct {
	corners []Vec
	box     Box // in plan
	area    AreaID
}

func newPart(corners []Vec, area AreaID) part {
	return part{corners, geom.BoxOf(corners...).Grown(0, math.Inf(1)), area}
}

// mergeOverlaps returns floors of which no two overlap within a step, and gives the level their
// polygons. A mesh without overlaps stays as it is.
func (l *Level) mergeOverlaps(floors []floor) ([]floor, error) {
	pairs, err := l.overlappingFloors(floors)
	if len(pairs) == 0 {
		return floors, err
	}
	m := merger{level: l, floors: floors, parts: make([][]part, len(floors))}
	for _, pair := range pairs {
		for _, id := range pair {
			if m.parts[id] == nil {
				m.parts[id] = []part{newPart(floors[id].corners, l.polygons[id].area)}
			}
		}
		if err := m.merge(pair[0], pair[1]); err != nil {
			return nil, err
		}
		if m.work > 500_000_000 {
			return nil, l.heaped(floors[pair[0]].corners[0])
		}
	}
	return m.finish(), nil
}

// overlappingFloors returns, in order, the pairs that reach further into each other in plan than
// joining allows for, and that may be within a step in height.
func (l *Level) overlappingFloors(floors []floor) ([][2]PolyID, error) {
	boxes := l.polygonBoxes()
	for i, f := range floors {
		b := geom.BoxOf(f.corners...)
		b.Min.Y, b.Max.Y = min(b.Min.Y, boxes[i].Min.Y), max(b.Max.Y, boxes[i].Max.Y)
		boxes[i] = b
	}
	depth := float64(joinTolerance * l.metre)
	var pairs [][2]PolyID
	var err error
	compared := 0
	geom.NearPairs(boxes, 0, l.highestStep(), func(i, j int) bool {
		if a, b := floors[i].corners, floors[j].corners; !geom.Separates(a, b, depth) && !geom.Separates(b, a, depth) {
			pairs = append(pairs, [2]PolyID{PolyID(min(i, j)), PolyID(max(i, j))})
		}
		if compared++; compared > 200_000_000+100*len(floors) || len(pairs) > 1_000_000+20*len(floors) {
			pairs, err = nil, l.heaped(floors[i].corners[0])
		}
		return err == nil
	})
	slices.SortFunc(pairs, func(a, b [2]PolyID) int { return slices.Compare(a[:], b[:]) })
	return pairs, err
}

// heaped refuses faces that would take time and memory that grow with the square of their number.
func (l *Level) heaped(near Vec) error {
	return fmt.Errorf("a great many faces overlap each other near %.6g; export one copy of the navmesh, and check --units", l.up.Out(near))
}

// rise returns how far one floor is above another at a point.
func (m *merger) rise(upper, lower PolyID, p Vec) float64 {
	return m.level.polygonHeight(upper, p.X, p.Z) - m.level.polygonHeight(lower, p.X, p.Z)
}

// merge settles what two floors share.
func (m *merger) merge(a, b PolyID) error {
	l := m.level
	step := l.highestStep()
	if m.floors[b].bridge { // bridges come after all other floors, and only fill what those leave
		return m.trim(a, b, -step)
	}
	// At one height, mud laid on a road is mud: the dearer area stays, or else the one named later.
	areaA, areaB := l.polygons[a].area, l.polygons[b].area
	if cmp.Or(cmp.Compare(l.AreaDefaults(areaA).Cost, l.AreaDefaults(areaB).Cost), cmp.Compare(areaA, areaB)) < 0 {
		a, b = b, a
	}
	shared, _ := geom.Clip(m.floors[a].corners, m.floors[b].corners, 0)
	least, most := 0.0, 0.0
	for _, p := range shared {
		least, most = min(least, m.rise(a, b, p)), max(most, m.rise(a, b, p))
	}
	even := joinTolerance * l.metre
	if least >= -even {
		return m.trim(a, b, -step)
	}
	if most > even { // they pass through each other
		if err := m.trim(a, b, 0); err != nil {
			return err
		}
	}
	return m.trim(b, a, -step)
}

// trim cuts the lower floor away wherever the upper is from least to a step above it. Only what is
// left of the upper counts, so no order of trimming can leave a hole.
func (m *merger) trim(upper, lower PolyID, least float64) error {
	l := m.level
	for i := len(m.parts[upper]) - 1; i >= 0; i-- {
		top := m.parts[upper][i]
		var gained []part // where the upper floor takes over layers that only the lower was on
		m.work += len(m.parts[lower]) + 1
		for j := len(m.parts[lower]) - 1; j >= 0; j-- {
			if !top.box.Overlaps(m.parts[lower][j].box) {
				continue
			}
			m.work += 100
			under := m.parts[lower][j]
			hole := m.hole(top.corners, under.corners, least, func(p Vec) float64 { return m.rise(upper, lower, p) })
			if hole == nil {
				continue
			}
			m.parts[lower][j] = m.parts[lower][len(m.parts[lower])-1]
			m.parts[lower] = m.appendRest(m.parts[lower][:len(m.parts[lower])-1], under, hole)
			m.floors[lower].trimmed = true
			if m.floors[lower].bridge {
				continue
			}
			area, err := l.sharedArea(top.area, under.area)
			if err != nil {
				return err
			}
			if area != top.area {
				gained = append(gained, newPart(hole, area))
			}
		}
		if gained != nil {
			rest := []part{top}
			for _, g := range gained {
				m.work += 100 * len(rest)
				var next []part
				for _, p := range rest {
					next = m.appendRest(next, p, g.corners)
				}
				rest = next
			}
			m.parts[upper] = slices.Replace(m.parts[upper], i, i+1, append(rest, gained...)...)
			m.floors[upper].trimmed = true
		}
	}
	return nil
}

// hole returns what two outlines share where rise is from least to a step, or nil if that is only a line.
func (m *merger) hole(top, under []Vec, least float64, rise func(Vec) float64) []Vec {
	slack, step := float64(weldTolerance*m.level.metre), m.level.highestStep()
	hole, _ := geom.Clip(under, top, slack)
	_, hole = geom.Split(hole, 0, func(p Vec) float64 { return rise(p) - least })
	_, hole = geom.Split(hole, 0, func(p Vec) float64 { return step - rise(p) })
	hole = geom.WithoutRepeats(hole, slack)
	if b := geom.BoxOf(hole...); len(hole) < 3 || geom.AreaXZ(hole) <= slack*b.Min.DistXZ(b.Max)/2 {
		return nil
	}
	return hole
}

// appendRest appends what is left of p round a hole.
func (m *merger) appendRest(dst []part, p part, hole []Vec) []part {
	slack := float64(weldTolerance * m.level.metre)
	_, rest := geom.Clip(p.corners, hole, slack)
	for _, corners := range rest {
		if corners = geom.WithoutRepeats(corners, slack/2); !m.level.isDegenerate(corners) {
			dst = append(dst, newPart(corners, p.area))
		}
	}
	return dst
}

// finish makes a polygon of each part, on the ground of the floor that it came from.
func (m *merger) finish() []floor {
	l := m.level
	var floors []floor
	var polygons []polygon
	var detail [][3]Vec
	for id, f := range m.floors {
		ground := l.polygons[id]
		triangles := l.detail[ground.first : ground.first+ground.count]
		parts := m.parts[id]
		if parts == nil {
			parts = []part{newPart(f.corners, ground.area)}
		}
		for _, p := range parts {
			own := triangles
			if f.corners = p.corners; m.parts[id] != nil && f.trimmed {
				f.corners = slices.Clone(p.corners)
				for i, c := range f.corners {
					f.corners[i].Y = l.polygonHeight(PolyID(id), c.X, c.Z)
				}
				apart := func(t [3]Vec) bool { return !p.box.Overlaps(geom.BoxOf(t[:]...)) }
				if near := slices.DeleteFunc(slices.Clone(triangles), apart); len(near) > 0 {
					own = near
				}
			}
			ground.area, ground.first, ground.count = p.area, uint32(len(detail)), uint32(len(own))
			floors, polygons, detail = append(floors, f), append(polygons, ground), append(detail, own...)
		}
	}
	l.polygons, l.detail = polygons, detail
	return floors
}
