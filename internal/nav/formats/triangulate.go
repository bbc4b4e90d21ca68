package formats

import (
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom/trapezoid"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxEarTests bounds the work on one file's concave faces, which grows faster than their size.
const maxEarTests = 500_000_000

var errIntricate = fmt.Errorf("%w: its concave faces are too intricate; export it as triangles", ErrTooLarge)

// A triangulator splits the faces of collision geometry, which may be concave and face any
// way. A fan would close a doorway that is cut into a one-piece wall.
type triangulator struct {
	ring  []flatCorner
	tests int
}

// A flatCorner is a corner and its place in the plane of its face.
type flatCorner struct {
	u, v float64
	pos  graph.Vec
}

// turn is positive if a, b, c bend to the left.
func turn(a, b, c flatCorner) float64 {
	return float64((b.u-a.u)*(c.v-a.v)) - float64((b.v-a.v)*(c.u-a.u))
}

// appendTriangles clips ears off the face for as long as it is concave, and fans the rest.
func (t *triangulator) appendTriangles(dst [][3]graph.Vec, corners []graph.Vec) ([][3]graph.Vec, error) {
	if len(corners) == 3 {
		return append(dst, [3]graph.Vec(corners)), nil
	}
	t.flatten(corners)
	if !t.convex() {
		if t.tests += len(t.ring) * len(t.ring); t.tests > maxEarTests {
			return dst, errIntricate
		}
		outline := make([]trapezoid.Point, len(t.ring))
		for i, c := range t.ring {
			outline[i] = trapezoid.Point{U: c.u, V: c.v}
		}
		if !trapezoid.Simple(outline) {
			return t.appendTrapezoids(dst, outline)
		}
	}
	for at, misses := 0, 0; len(t.ring) > 3 && misses < len(t.ring); {
		if misses == 0 && t.convex() {
			break
		}
		if t.tests += len(t.ring); t.tests > maxEarTests {
			return dst, errIntricate
		}
		at %= len(t.ring)
		a, b, c := t.around(at)
		if !t.isEar(a, b, c) {
			at, misses = at+1, misses+1
			continue
		}
		dst = append(dst, [3]graph.Vec{a.pos, b.pos, c.pos})
		t.ring, misses = slices.Delete(t.ring, at, at+1), 0
	}
	for i := 2; i < len(t.ring); i++ {
		dst = append(dst, [3]graph.Vec{t.ring[0].pos, t.ring[i-1].pos, t.ring[i].pos})
	}
	return dst, nil
}

// appendTrapezoids fills a face that touches or crosses itself, where an ear may cover a hole.
func (t *triangulator) appendTrapezoids(dst [][3]graph.Vec, outline []trapezoid.Point) ([][3]graph.Vec, error) {
	trapezoids, ok := trapezoid.Fill(outline)
	if !ok {
		return dst, errIntricate
	}
	for _, places := range trapezoids {
		var c [4]graph.Vec
		for i, at := range places {
			c[i] = t.ring[at.From].pos.Lerp(t.ring[at.To].pos, at.Share)
		}
		for _, triangle := range [][3]graph.Vec{{c[0], c[1], c[2]}, {c[0], c[2], c[3]}} {
			if normal(triangle[:]) != (graph.Vec{}) {
				dst = append(dst, triangle)
			}
		}
	}
	return dst, nil
}

// flatten views the face along the main axis of its normal, so that it runs anticlockwise.
func (t *triangulator) flatten(corners []graph.Vec) {
	n := normal(corners)
	t.ring = t.ring[:0]
	for _, p := range corners {
		u, v, facing := p.X, p.Y, n.Z
		if math.Abs(n.X) > math.Abs(facing) {
			u, v, facing = p.Y, p.Z, n.X
		}
		if math.Abs(n.Y) > math.Abs(facing) {
			u, v, facing = p.Z, p.X, n.Y
		}
		if facing < 0 {
			u, v = v, u
		}
		t.ring = append(t.ring, flatCorner{u, v, p})
	}
	t.ring = slices.Compact(t.ring)
	if last := len(t.ring) - 1; last > 0 && t.ring[0] == t.ring[last] {
		t.ring = t.ring[:last]
	}
}

func (t *triangulator) around(i int) (before, at, after flatCorner) {
	n := len(t.ring)
	return t.ring[(i+n-1)%n], t.ring[i], t.ring[(i+1)%n]
}

func (t *triangulator) convex() bool {
	for i := range t.ring {
		if turn(t.around(i)) < 0 {
			return false
		}
	}
	return true
}

func (t *triangulator) isEar(a, b, c flatCorner) bool {
	if bend := turn(a, b, c); bend <= 0 {
		return bend == 0 // a corner on a straight line can go: it covers nothing
	}
	for _, p := range t.ring {
		if p != a && p != b && p != c && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0 {
			return false
		}
	}
	return true
}

// normal returns a face's normal, whose length is twice its area.
func normal(corners []graph.Vec) graph.Vec {
	var n graph.Vec
	for i := 2; i < len(corners); i++ {
		n = n.Add(corners[i-1].Sub(corners[0]).Cross(corners[i].Sub(corners[0])))
	}
	return n
}
