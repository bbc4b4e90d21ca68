package graph

import (
	"fmt"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// nearMiss is the widest gap, in metres, that is reported as a likely mistake.
const nearMiss = 0.25

// A gap is the ground missing between two walls that face each other.
type gap struct {
	corners [4]Vec // two on each wall, anticlockwise
	between [2]PolyID
}

// width returns the gap's width at its wider end, in plan and in space.
func (g *gap) width() (inPlan, inSpace float64) {
	c := &g.corners
	return max(c[0].DistXZ(c[3]), c[1].DistXZ(c[2])), max(c[0].Dist(c[3]), c[1].Dist(c[2]))
}

// isStep reports whether the gap's sides are within a step in height.
func (l *Level) isStep(g *gap) bool {
	c := &g.corners
	return max(math.Abs(c[0].Y-c[3].Y), math.Abs(c[1].Y-c[2].Y)) <= l.highestStep()
}

// bridgeGaps fills with new floors the gaps up to o.JoinWithin, and those between regions up to
// the mesh's margin.
func (l *Level) bridgeGaps(floors []floor, margin float64, o *Options) ([]floor, error) {
	widest := max(margin, o.JoinWithin)
	if widest <= joinTolerance*l.metre {
		return floors, nil
	}
	whole := make([]piece, len(floors))
	for id, f := range floors {
		whole[id] = piece{f.corners, PolyID(id)}
	}
	sides, err := l.join(whole, floors, &Options{})
	if err != nil {
		return nil, err
	}
	slack := float64(weldTolerance * l.metre)
	gaps, complete := l.gaps(whole, sides, widest+slack, func(g *gap) bool {
		inPlan, inSpace := g.width()
		a, b := floors[g.between[0]].region, floors[g.between[1]].region
		return (inPlan <= o.JoinWithin+slack && l.isStep(g)) || (inSpace <= margin+slack && a != b && a != 0 && b != 0)
	})
	if !complete {
		return nil, fmt.Errorf("a great many edges are within %g of each other; lower --join-within or the project's edge connection margin, and check --units", widest)
	}
	for _, g := range gaps {
		corners := geom.WithoutRepeats(g.corners[:], slack)
		if l.isDegenerate(corners) {
			continue
		}
		area, other := l.polygons[g.between[0]].area, l.polygons[g.between[1]].area
		if l.AreaDefaults(other).Cost < l.AreaDefaults(area).Cost {
			area = other
		}
		l.addGround(corners, Polygon{Area: area})
		floors = append(floors, floor{corners: corners, bridge: true})
	}
	return l.mergeOverlaps(floors)
}

// reportNearMisses warns of the narrow gaps that are left. The ends of bridges are no such gaps.
func (l *Level) reportNearMisses(floors []floor, pieces []piece, sides []side, o *Options) {
	if o.Warn == nil {
		return
	}
	gaps, _ := l.gaps(pieces, sides, float64(nearMiss*l.metre), func(g *gap) bool {
		return l.isStep(g) && !floors[g.between[0]].bridge && !floors[g.between[1]].bridge
	})
	pairs, widest := map[[2]PolyID]bool{}, 0.0
	for _, g := range gaps {
		inPlan, _ := g.width()
		pairs[[2]PolyID{min(g.between[0], g.between[1]), max(g.between[0], g.between[1])}] = true
		widest = max(widest, inPlan)
	}
	if len(gaps) > 0 {
		o.warn(fmt.Sprintf("%d of the gaps between faces are narrow but not joined; one is near %.6g, and the widest is %.3g; if agents should cross them, use --join-within %g",
			len(pairs), l.up.Out(gaps[0].corners[0].Lerp(gaps[0].corners[2], 0.5)), widest, nearMiss*l.metre))
	}
}

// gaps returns the wanted gaps that are no wider than widest in plan. It stops short, and says so,
// if walls are heaped.
func (l *Level) gaps(pieces []piece, sides []side, widest float64, wanted func(*gap) bool) (found []gap, complete bool) {
	var walls []side
	var boxes []Box
	for i := range sides {
		s := &sides[i]
		s.stretches(joinTolerance*l.metre, func(m seam) {
			if m.id == wall {
				w := side{a: s.at(m.from), b: s.at(m.to), piece: s.piece}
				walls, boxes = append(walls, w), append(boxes, geom.BoxOf(w.a, w.b))
			}
		})
	}
	compared := 0
	complete = geom.NearPairs(boxes, widest, max(widest, l.highestStep()), func(i, j int) bool {
		for _, pair := range [2][2]*side{{&walls[i], &walls[j]}, {&walls[j], &walls[i]}} {
			if corners, ok := l.gapBetween(pair[0], pair[1], widest); ok {
				g := gap{corners, [2]PolyID{pieces[pair[0].piece].polygon, pieces[pair[1].piece].polygon}}
				if wanted(&g) {
					found = append(found, g)
					break
				}
			}
		}
		compared++
		return compared <= 20_000_000+100*len(walls) && len(found) <= 100_000+4*len(walls)
	})
	return found, complete
}

// gapBetween looks straight out from wall s. All that it sees of t must face it within widest.
func (l *Level) gapBetween(s, t *side, widest float64) (corners [4]Vec, ok bool) {
	touching := float64(joinTolerance * l.metre)
	first, last := s.share(t.b), s.share(t.a)
	from, to := max(0, first), min(1, last)
	if (to-from)*s.length() <= touching {
		return corners, false
	}
	across := func(share float64) Vec { return t.b.Lerp(t.a, (share-first)/(last-first)) }
	corners = [4]Vec{s.at(to), s.at(from), across(from), across(to)}
	most := 0.0
	for i := range 2 {
		far := &corners[3-i]
		out := -geom.Turn(s.a, s.b, *far) / s.length()
		if out < -touching || out > widest {
			return corners, false
		}
		if most = max(most, out); out < 0 {
			*far = corners[i]
		}
	}
	return corners, most > touching
}
