package export

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// lifted returns a face's corners on the ground.
func (m *mesh) lifted(f face) []geom.Vec {
	points := f.outline()
	for i, p := range points {
		points[i] = m.ground(f.polygon, p)
	}
	return points
}

func (m *mesh) isFlat(f face) bool { return m.level.Detail(m.cells.Of(f.polygon)[0]) == nil }

// triangles returns at most limit anticlockwise triangles that cover a face and follow its ground.
func (m *mesh) triangles(f face, limit int) [][3]geom.Vec {
	outline, slack := f.outline(), m.metres(1e-4)
	var exact [][3]geom.Vec
	covered := 0.0
	for _, t := range m.level.Detail(m.cells.Of(f.polygon)[0]) {
		if t = [3]geom.Vec{m.turn(t[0]), m.turn(t[1]), m.turn(t[2])}; geom.AreaXZ(t[:]) < 0 {
			t[1], t[2] = t[2], t[1]
		}
		inside, _ := geom.Clip(t[:], outline, slack)
		if inside = geom.WithoutRepeats(inside, slack); len(inside) >= 3 {
			exact, covered = geom.AppendFan(exact, inside), covered+geom.AreaXZ(inside)
		}
	}
	exact = slices.DeleteFunc(exact, func(t [3]geom.Vec) bool { return geom.AreaXZ(t[:]) <= 0 })
	if area := geom.AreaXZ(outline); len(exact) > 0 && len(exact) <= limit && math.Abs(covered-area) <= 1e-4*area {
		return exact
	}
	return m.approximate(f, exact, limit)
}

// approximate divides a face's own triangles at the corners of the true ones, the worst miss first.
func (m *mesh) approximate(f face, exact [][3]geom.Vec, limit int) (triangles [][3]geom.Vec) {
	for _, part := range appendSplit(nil, f, 3) {
		triangles = append(triangles, [3]geom.Vec(m.lifted(part)))
	}
	var samples []geom.Vec
	for _, t := range exact {
		for _, p := range t {
			samples = append(samples, m.ground(f.polygon, p))
		}
	}
	for range samples {
		surface := geom.Surface{Detail: slices.DeleteFunc(slices.Clone(triangles), geom.IsEdgeOn)}
		if len(triangles)+4 > limit || len(surface.Detail) == 0 {
			break
		}
		worst, miss := -1, m.metres(0.01)
		for i, p := range samples {
			if d := math.Abs(surface.Height(p.X, p.Z) - p.Y); d > miss {
				worst, miss = i, d
			}
		}
		if worst < 0 {
			break
		}
		if next := withCorner(triangles, samples[worst], m.metres(2e-4)); len(next) <= limit {
			triangles = next
		}
		samples = slices.Delete(samples, worst, worst+1)
	}
	return triangles
}

// withCorner divides the triangles that a point is in, or within slack of.
func withCorner(triangles [][3]geom.Vec, p geom.Vec, slack float64) (next [][3]geom.Vec) {
	for _, t := range triangles {
		var parts [][3]geom.Vec
		for i, a := range t {
			b := t[(i+1)%3]
			if turn, near := geom.Turn(a, b, p), float64(slack*a.DistXZ(b)); turn > near {
				parts = append(parts, [3]geom.Vec{a, b, p})
			} else if turn < -near {
				parts = nil
				break
			}
		}
		if len(parts) < 2 {
			parts = [][3]geom.Vec{t}
		}
		next = append(next, parts...)
	}
	return next
}
