package formats

import "github.com/kehai-mesh/kehai/pkg/graph"

// A transform is an affine map: three rows, each with its translation last. Products are
// rounded before they are added, so that a level has the same bytes on every architecture.
type transform [3][4]float64

var identity = transform{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

func (t *transform) apply(p graph.Vec) graph.Vec {
	row := func(r [4]float64) float64 { return float64(r[0]*p.X) + float64(r[1]*p.Y) + float64(r[2]*p.Z) + r[3] }
	return graph.Vec{X: row(t[0]), Y: row(t[1]), Z: row(t[2])}
}

// after returns the transform that applies inner and then t.
func (t *transform) after(inner transform) transform {
	var product transform
	for i := range 3 {
		for j := range 4 {
			for k := range 3 {
				product[i][j] += float64(t[i][k] * inner[k][j])
			}
		}
		product[i][3] += t[i][3]
	}
	return product
}

// compose scales, then rotates by the quaternion (x, y, z, w), then translates.
func compose(translation [3]float64, rotation [4]float64, scale [3]float64) transform {
	mul := func(i, j int) float64 { return float64(rotation[i] * rotation[j]) }
	const x, y, z, w = 0, 1, 2, 3
	// Dividing by the squared length forgives a quaternion that was rounded in the file.
	norm := mul(x, x) + mul(y, y) + mul(z, z) + mul(w, w)
	t := transform{
		{float64(norm/2) - mul(y, y) - mul(z, z), mul(x, y) - mul(z, w), mul(x, z) + mul(y, w)},
		{mul(x, y) + mul(z, w), float64(norm/2) - mul(x, x) - mul(z, z), mul(y, z) - mul(x, w)},
		{mul(x, z) - mul(y, w), mul(y, z) + mul(x, w), float64(norm/2) - mul(x, x) - mul(y, y)},
	}
	for i := range 3 {
		for j := range 3 {
			t[i][j] = t[i][j] * 2 / norm * scale[j]
		}
		t[i][3] = translation[i]
	}
	return t
}

// isMirror reports whether an affine map turns right hands into left ones.
func isMirror(move func(graph.Vec) graph.Vec) bool {
	way := func(v graph.Vec) graph.Vec { return move(v).Sub(move(graph.Vec{})) }
	return way(graph.Vec{X: 1}).Cross(way(graph.Vec{Y: 1})).Dot(way(graph.Vec{Z: 1})) < 0
}
