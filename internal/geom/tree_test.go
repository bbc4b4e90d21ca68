package geom

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomTriangles(rng *rand.Rand, count int) (triangles [][3]Vec, boxes []Box) {
	for range count {
		p := randomVec(rng, 30)
		t := [3]Vec{p, p.Add(randomVec(rng, 5)), p.Add(randomVec(rng, 5))}
		triangles, boxes = append(triangles, t), append(boxes, BoxOf(t[:]...))
	}
	return triangles, boxes
}

func TestTreesFindWhatOverlaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, count := range []int{0, 1, 4, 5, 17, 300} {
		triangles, boxes := randomTriangles(rng, count)
		boxTree, triangleTree := NewBoxTree(boxes), NewTriangleTree(triangles)
		for range 100 {
			query := BoxOf(randomVec(rng, 35), randomVec(rng, 35))
			var want, got []int
			for i, b := range boxes {
				if b.Overlaps(query) {
					want = append(want, i)
				}
			}
			boxTree.Overlapping(query, func(i int) bool { got = append(got, i); return true })
			found := triangleTree.AppendOverlapping(nil, query)
			if slices.Sort(found); !slices.Equal(got, want) || !slices.Equal(found, want) {
				t.Fatalf("%v overlaps %v; the trees found %v and %v", query, want, got, found)
			}
		}
	}
}

func TestNearPairsEqualBruteForce(t *testing.T) {
	_, boxes := randomTriangles(rand.New(rand.NewPCG(2, 0)), 200)
	visits := map[[2]int]int{}
	NearPairs(boxes, 2, 0.5, func(i, j int) bool { visits[[2]int{min(i, j), max(i, j)}]++; return true })
	for j := range boxes {
		for i := range j {
			if n := visits[[2]int{i, j}]; n > 1 || (n == 1) != boxes[i].Grown(2, 0.5).Overlaps(boxes[j]) {
				t.Fatalf("%v and %v were visited %d times", boxes[i], boxes[j], n)
			}
		}
	}
}

func TestHilbertOrderStepsBetweenNeighbours(t *testing.T) {
	var points []Vec
	for i := range 256 {
		points = append(points, Vec{X: float64(i % 16), Z: float64(i / 16)})
	}
	order := HilbertOrder(points)
	for i := 1; i < len(points); i++ {
		if a, b := points[order[i-1]], points[order[i]]; a.Dist(b) != 1 {
			t.Fatalf("%v follows %v", b, a)
		}
	}
}

func TestCastFindsTheFirstTriangle(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	triangles, _ := randomTriangles(rng, 500)
	tree := NewTriangleTree(triangles)
	for range 500 {
		a, b, want := randomVec(rng, 30), randomVec(rng, 30), 1.0
		for _, tri := range triangles {
			n := Normal(tri[:])
			at := n.Dot(tri[0].Sub(a)) / n.Dot(b.Sub(a))
			inside := at > 0
			for k := range tri {
				inside = inside && Normal([]Vec{tri[k], tri[(k+1)%3], a.Lerp(b, at)}).Dot(n) >= 0
			}
			if inside {
				want = min(want, at)
			}
		}
		_, anyHit := tree.Cast(a, b.Sub(a), true)
		if got, hit := tree.Cast(a, b.Sub(a), false); math.Abs(got-want) > 1e-9 || hit != (want < 1) || anyHit != hit {
			t.Fatalf("%v to %v: hit %v at %g, want %g", a, b, hit, got, want)
		}
	}
}
