package testlevel

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// snapToVoxels rounds an outline to a grid of 0.25, on which geom.Turn is exact.
func snapToVoxels(outline []graph.Vec) []graph.Vec {
	var snapped []graph.Vec
	for _, p := range outline {
		snapped = append(snapped, At(math.Round(4*p.X)/4, 0, math.Round(4*p.Z)/4))
	}
	return geom.WithoutRepeats(snapped, 0)
}

func centroid(corners []graph.Vec) (sum graph.Vec) {
	for _, p := range corners {
		sum = sum.Add(p)
	}
	return sum.Scale(1 / float64(len(corners)))
}

// triangulate returns anticlockwise triangles that cover the hull of some points but for the holes.
// It takes the holes' edges, and then the shortest lines that cross none taken before.
func triangulate(points []graph.Vec, holes [][]graph.Vec) (triangles [][]graph.Vec) {
	var walls, lines, taken [][2]graph.Vec
	for _, hole := range holes {
		for i, p := range hole {
			walls = append(walls, [2]graph.Vec{p, hole[(i+1)%len(hole)]})
			if !slices.Contains(points, p) {
				points = append(points, p)
			}
		}
	}
	for i, p := range points {
		for _, q := range points[:i] {
			lines = append(lines, [2]graph.Vec{p, q})
		}
	}
	slices.SortStableFunc(lines, func(a, b [2]graph.Vec) int { return cmp.Compare(a[0].Dist(a[1]), b[0].Dist(b[1])) })
	neighbours := map[graph.Vec][]graph.Vec{}
	for _, line := range slices.Concat(walls, lines) {
		a, b := line[0], line[1]
		touches := func(p graph.Vec) bool { return geom.Turn(a, b, p) == 0 && p.Sub(a).Dot(p.Sub(b)) < 0 }
		crosses := func(other [2]graph.Vec) bool { return cross(line, other) }
		if a != b && !slices.Contains(neighbours[a], b) && !slices.ContainsFunc(taken, crosses) && !slices.ContainsFunc(points, touches) {
			taken, neighbours[a], neighbours[b] = append(taken, line), append(neighbours[a], b), append(neighbours[b], a)
		}
	}
	for i, a := range points {
		for _, b := range neighbours[a] {
			for _, c := range neighbours[b] {
				holds := func(p graph.Vec) bool { return min(geom.Turn(a, b, p), geom.Turn(b, c, p), geom.Turn(c, a, p)) > 0 }
				isFirst := !slices.Contains(points[:i], b) && !slices.Contains(points[:i], c)
				if t := []graph.Vec{a, b, c}; isFirst && geom.Turn(a, b, c) > 0 && slices.Contains(neighbours[c], a) &&
					!slices.ContainsFunc(points, holds) && !encloses(walls, centroid(t)) {
					triangles = append(triangles, t)
				}
			}
		}
	}
	return triangles
}

// cross reports whether each segment has an end on either side of the other.
func cross(s, t [2]graph.Vec) bool {
	return geom.Turn(s[0], s[1], t[0])*geom.Turn(s[0], s[1], t[1]) < 0 && geom.Turn(t[0], t[1], s[0])*geom.Turn(t[0], t[1], s[1]) < 0
}

// encloses reports whether p is inside closed loops of walls, by the even-odd rule.
func encloses(walls [][2]graph.Vec, p graph.Vec) (inside bool) {
	for _, w := range walls {
		if (w[0].Z > p.Z) != (w[1].Z > p.Z) && (geom.Turn(w[0], w[1], p) > 0) == (w[1].Z > p.Z) {
			inside = !inside
		}
	}
	return inside
}

// mergeTriangles makes convex polygons of up to six corners, removing the longest edges first.
func mergeTriangles(polygons [][]graph.Vec) [][]graph.Vec {
	for {
		var best []graph.Vec
		first, second, longest := 0, 0, 0.0
		for j, q := range polygons {
			for i, p := range polygons[:j] {
				if merged, length := union(p, q); length > longest && len(merged) <= 6 && geom.IsConvex(merged, 1e-9) {
					best, first, second, longest = merged, i, j, length
				}
			}
		}
		if best == nil {
			return polygons
		}
		polygons[first] = best
		polygons = slices.Delete(polygons, second, second+1)
	}
}

// union returns the outline of two polygons that share an edge, and that edge's length, or else 0.
func union(p, q []graph.Vec) (outline []graph.Vec, length float64) {
	for i, a := range p {
		b := p[(i+1)%len(p)]
		if j := slices.Index(q, b); j >= 0 && q[(j+1)%len(q)] == a {
			return slices.Concat(p[i+1:], p[:i], q[j+1:], q[:j]), a.Dist(b)
		}
	}
	return nil, 0
}
