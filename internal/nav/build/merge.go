package build

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A merger makes one polygon of those that overlap within a step of each other in height. An agent
// there stands on the upper one, so the lower is cut away beneath it, and joining then connects
// the two along the cut. That also joins a ramp to the floor that it starts in the middle of.
type merger struct {
	cfg      *Config
	polygons []Polygon
	parts    [][]part // what is left of each polygon that overlaps another
	work     int      // pairs of parts looked at
}

// A part is a convex piece of a polygon.
type part struct {
	corners []geom.Vec
	box     geom.Box // in plan
	area    uint8
}

func newPart(corners []geom.Vec, area uint8) part {
	return part{corners, geom.BoxOf(corners...).Grown(0, math.Inf(1)), area}
}

// Merge returns polygons of which no two overlap within a step. A mesh without overlaps stays as it is.
func Merge(cfg *Config, polygons []Polygon) ([]Polygon, error) {
	pairs, err := overlappingPairs(cfg, polygons)
	if len(pairs) == 0 {
		return polygons, err
	}
	m := merger{cfg: cfg, polygons: polygons, parts: make([][]part, len(polygons))}
	for _, pair := range pairs {
		for _, id := range pair {
			if m.parts[id] == nil {
				m.parts[id] = []part{newPart(polygons[id].corners, polygons[id].Area)}
			}
		}
		if err := m.merge(pair[0], pair[1]); err != nil {
			return nil, err
		}
		if m.work > 500_000_000 {
			return nil, cfg.tooManyOverlaps(polygons[pair[0]].corners[0])
		}
	}
	return m.finish(), nil
}

// overlappingPairs returns, in order, the pairs that reach further into each other in plan than
// joining allows for, and that may be within a step in height.
func overlappingPairs(cfg *Config, polygons []Polygon) ([][2]uint32, error) {
	boxes := make([]geom.Box, len(polygons))
	for i, p := range polygons {
		b, detail := geom.BoxOf(p.corners...), p.Surface.DetailBounds()
		b.Min.Y, b.Max.Y = min(b.Min.Y, detail.Min.Y), max(b.Max.Y, detail.Max.Y)
		boxes[i] = b
	}
	depth := float64(JoinTolerance * cfg.Metre)
	var pairs [][2]uint32
	var err error
	compared := 0
	geom.NearPairs(boxes, 0, cfg.highestStep(), func(i, j int) bool {
		if geom.OverlapXZ(polygons[i].corners, polygons[j].corners, depth) {
			pairs = append(pairs, [2]uint32{uint32(min(i, j)), uint32(max(i, j))})
		}
		if compared++; compared > 200_000_000+100*len(polygons) || len(pairs) > 1_000_000+20*len(polygons) {
			pairs, err = nil, cfg.tooManyOverlaps(polygons[i].corners[0])
		}
		return err == nil
	})
	slices.SortFunc(pairs, func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) })
	return pairs, err
}

// rise returns how far one polygon is above another at a point.
func (m *merger) rise(upper, lower uint32, p geom.Vec) float64 {
	return m.polygons[upper].Surface.Height(p.X, p.Z) - m.polygons[lower].Surface.Height(p.X, p.Z)
}

// merge settles what two polygons share.
func (m *merger) merge(a, b uint32) error {
	step := m.cfg.highestStep()
	if m.polygons[b].bridge { // bridges come after all other polygons, and only fill what those leave
		return m.trim(a, b, -step)
	}
	// At one height, mud laid on a road is mud: the dearer area stays, or else the one named later.
	areaA, areaB := m.polygons[a].Area, m.polygons[b].Area
	if cmp.Or(cmp.Compare(m.cfg.Areas.Cost(areaA), m.cfg.Areas.Cost(areaB)), cmp.Compare(areaA, areaB)) < 0 {
		a, b = b, a
	}
	shared, _ := geom.Clip(m.polygons[a].corners, m.polygons[b].corners, 0)
	least, most := 0.0, 0.0
	for _, p := range shared {
		least, most = min(least, m.rise(a, b, p)), max(most, m.rise(a, b, p))
	}
	even := JoinTolerance * m.cfg.Metre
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

// trim cuts the lower polygon away wherever the upper is from least to a step above it. Only what is
// left of the upper counts, so no order of trimming can leave a hole.
func (m *merger) trim(upper, lower uint32, least float64) error {
	for i := len(m.parts[upper]) - 1; i >= 0; i-- {
		top := m.parts[upper][i]
		var gained []part // where the upper polygon takes over layers that only the lower was on
		m.work += len(m.parts[lower]) + 1
		for j := len(m.parts[lower]) - 1; j >= 0; j-- {
			if !top.box.Overlaps(m.parts[lower][j].box) {
				continue
			}
			m.work += 100
			under := m.parts[lower][j]
			hole := m.hole(top.corners, under.corners, least, func(p geom.Vec) float64 { return m.rise(upper, lower, p) })
			if hole == nil {
				continue
			}
			m.parts[lower][j] = m.parts[lower][len(m.parts[lower])-1]
			m.parts[lower] = m.appendRest(m.parts[lower][:len(m.parts[lower])-1], under, hole)
			m.polygons[lower].trimmed = true
			if m.polygons[lower].bridge {
				continue
			}
			area, err := m.cfg.Areas.Shared(top.area, under.area)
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
			m.polygons[upper].trimmed = true
		}
	}
	return nil
}

// hole returns what two outlines share where rise is from least to a step, or nil if that is only a line.
func (m *merger) hole(top, under []geom.Vec, least float64, rise func(geom.Vec) float64) []geom.Vec {
	slack, step := float64(WeldTolerance*m.cfg.Metre), m.cfg.highestStep()
	hole, _ := geom.Clip(under, top, slack)
	_, hole = geom.Split(hole, 0, func(p geom.Vec) float64 { return rise(p) - least })
	_, hole = geom.Split(hole, 0, func(p geom.Vec) float64 { return step - rise(p) })
	hole = geom.WithoutRepeats(hole, slack)
	if b := geom.BoxOf(hole...); len(hole) < 3 || geom.AreaXZ(hole) <= slack*b.Min.DistXZ(b.Max)/2 {
		return nil
	}
	return hole
}

// appendRest appends what is left of p round a hole.
func (m *merger) appendRest(dst []part, p part, hole []geom.Vec) []part {
	slack := float64(WeldTolerance * m.cfg.Metre)
	_, rest := geom.Clip(p.corners, hole, slack)
	for _, corners := range rest {
		if corners = geom.WithoutRepeats(corners, slack/2); !m.cfg.isDegenerate(corners) {
			dst = append(dst, newPart(corners, p.area))
		}
	}
	return dst
}

// finish makes a polygon of each part, on the surface of the polygon that it came from.
func (m *merger) finish() []Polygon {
	var merged []Polygon
	for id, whole := range m.polygons {
		if m.parts[id] == nil {
			merged = append(merged, whole)
		}
		for _, p := range m.parts[id] {
			next := whole
			next.corners, next.Area = p.corners, p.area
			if whole.trimmed {
				next.corners = slices.Clone(p.corners)
				for i, c := range p.corners {
					next.corners[i].Y = whole.Surface.Height(c.X, c.Z)
				}
				apart := func(t [3]geom.Vec) bool { return !p.box.Overlaps(geom.BoxOf(t[:]...)) }
				if near := slices.DeleteFunc(slices.Clone(whole.Surface.Detail), apart); len(near) > 0 {
					next.Surface.Detail = near
				}
			}
			merged = append(merged, next)
		}
	}
	return merged
}
