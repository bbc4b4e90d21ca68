package build

import (
	"fmt"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// nearMiss is the widest gap, in metres, that is reported as a likely mistake.
const nearMiss = 0.25

// A gap is the ground missing between two walls that face each other.
type gap struct {
	corners [4]geom.Vec // two on each wall, anticlockwise
	between [2]uint32   // polygons
}

// width returns the gap's width at its wider end, in plan and in space.
func (g *gap) width() (inPlan, inSpace float64) {
	c := &g.corners
	return max(c[0].DistXZ(c[3]), c[1].DistXZ(c[2])), max(c[0].Dist(c[3]), c[1].Dist(c[2]))
}

// isStep reports whether the gap's walls are within a step in height.
func (g *gap) isStep(cfg *Config) bool {
	c := &g.corners
	return max(math.Abs(c[0].Y-c[3].Y), math.Abs(c[1].Y-c[2].Y)) <= cfg.highestStep()
}

// Bridge fills with new polygons the gaps up to joinWithin wide in plan, and those between regions up
// to margin wide in space.
func Bridge(cfg *Config, polygons []Polygon, joinWithin, margin float64) ([]Polygon, error) {
	widest := max(margin, joinWithin)
	if widest <= JoinTolerance*cfg.Metre {
		return polygons, nil
	}
	whole := make([]Cell, len(polygons))
	for id, p := range polygons {
		whole[id] = Cell{p.corners, uint32(id)}
	}
	quiet := *cfg
	quiet.Progress = nil
	edges, err := Join(&quiet, polygons, whole)
	if err != nil {
		return nil, err
	}
	slack := float64(WeldTolerance * cfg.Metre)
	gaps, complete := findGaps(cfg, whole, edges, widest+slack, func(g *gap) bool {
		inPlan, inSpace := g.width()
		a, b := polygons[g.between[0]].region, polygons[g.between[1]].region
		return (inPlan <= joinWithin+slack && g.isStep(cfg)) || (inSpace <= margin+slack && a != b && a != 0 && b != 0)
	})
	if !complete {
		return nil, fmt.Errorf("a great many edges are within %g of each other; lower --join-within or the project's edge connection margin, and check --units", widest)
	}
	for _, g := range gaps {
		corners := geom.WithoutRepeats(g.corners[:], slack)
		if cfg.isDegenerate(corners) {
			continue
		}
		area, other := polygons[g.between[0]].Area, polygons[g.between[1]].Area
		if cfg.Areas.Cost(other) < cfg.Areas.Cost(area) {
			area = other
		}
		bridge := newPolygon(cfg, corners, Face{Area: area})
		bridge.bridge = true
		polygons = append(polygons, bridge)
	}
	return Merge(cfg, polygons)
}

// WarnOfGaps warns of the narrow gaps that are left. The ends of bridges are no such gaps.
func WarnOfGaps(cfg *Config, polygons []Polygon, cells []Cell, edges []Edge) {
	if cfg.Warn == nil {
		return
	}
	gaps, _ := findGaps(cfg, cells, edges, float64(nearMiss*cfg.Metre), func(g *gap) bool {
		return g.isStep(cfg) && !polygons[g.between[0]].bridge && !polygons[g.between[1]].bridge
	})
	pairs, widest := map[[2]uint32]bool{}, 0.0
	for _, g := range gaps {
		inPlan, _ := g.width()
		pairs[[2]uint32{min(g.between[0], g.between[1]), max(g.between[0], g.between[1])}] = true
		widest = max(widest, inPlan)
	}
	if len(gaps) > 0 {
		cfg.Warn(fmt.Sprintf("%d of the gaps between faces are narrow but not joined; one is near %.6g, and the widest is %.3g; if agents should cross them, use --join-within %g",
			len(pairs), cfg.Out(gaps[0].corners[0].Lerp(gaps[0].corners[2], 0.5)), widest, nearMiss*cfg.Metre))
	}
}

// findGaps returns the wanted gaps that are no wider than widest in plan. It stops short, and says so,
// if too many walls are near each other.
func findGaps(cfg *Config, cells []Cell, edges []Edge, widest float64, wanted func(*gap) bool) (found []gap, complete bool) {
	var walls []Edge
	var boxes []geom.Box
	for i := range edges {
		s := &edges[i]
		s.Intervals(JoinTolerance*cfg.Metre, func(p Portal) {
			if p.ID == Wall {
				w := Edge{a: s.at(p.From), b: s.at(p.To), cell: s.cell}
				walls, boxes = append(walls, w), append(boxes, geom.BoxOf(w.a, w.b))
			}
		})
	}
	compared := 0
	complete = geom.NearPairs(boxes, widest, max(widest, cfg.highestStep()), func(i, j int) bool {
		for _, pair := range [2][2]*Edge{{&walls[i], &walls[j]}, {&walls[j], &walls[i]}} {
			if corners, ok := gapBetween(cfg, pair[0], pair[1], widest); ok {
				g := gap{corners, [2]uint32{cells[pair[0].cell].polygon, cells[pair[1].cell].polygon}}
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
func gapBetween(cfg *Config, s, t *Edge, widest float64) (corners [4]geom.Vec, ok bool) {
	touching := float64(JoinTolerance * cfg.Metre)
	first, last := s.share(t.b), s.share(t.a)
	from, to := max(0, first), min(1, last)
	if (to-from)*s.length() <= touching {
		return corners, false
	}
	across := func(share float64) geom.Vec { return t.b.Lerp(t.a, (share-first)/(last-first)) }
	corners = [4]geom.Vec{s.at(to), s.at(from), across(from), across(to)}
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
