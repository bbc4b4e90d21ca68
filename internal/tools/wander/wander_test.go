package wander

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestWalkersStayOnTheMeshAndKeepTheirSpeed(t *testing.T) {
	const walkers, steps, stride = 100, 200, 0.5
	for seed := range uint64(6) {
		mesh := testlevel.Random(seed)
		if seed%2 == 0 {
			mesh = testlevel.Maze(seed, 8, 8)
		}
		level := testlevel.BuildMesh(t, 4, mesh)
		c := New(Everywhere(level), walkers, seed)
		before := make([]graph.Spot, walkers)
		covered := 0.0
		for range steps {
			for i := range before {
				before[i] = c.Spot(i)
			}
			c.Step(stride)
			for i, from := range before {
				to := c.Spot(i)
				if on := level.ClosestIn(to.Cell, to.Pos).Pos; !(on.DistXZ(to.Pos) < 0.05 && on.Dist(to.Pos) < 0.5) {
					t.Fatalf("seed %d: walker %d is at %v, but the nearest point of its cell is %v", seed, i, to.Pos, on)
				}
				moved := from.Pos.DistXZ(to.Pos)
				if moved > stride+1e-6 || level.Component(from.Cell) != level.Component(to.Cell) {
					t.Fatalf("seed %d: walker %d jumped from %v to %v", seed, i, from, to)
				}
				covered += moved
			}
		}
		if share := covered / (walkers * steps * stride); share < 0.85 {
			t.Errorf("seed %d: the walkers covered %.2f of the distance asked for", seed, share)
		}
	}
}

func TestTheSpreadIsEvenByAreaAndStaysSo(t *testing.T) {
	// A quarter of the area is cut into many small polygons.
	floors := []graph.Polygon{testlevel.Rect(10, 40, 0, 10, 0)}
	for x := 0.0; x < 10; x++ {
		floors = append(floors, testlevel.Rect(x, x+1, 0, 10, 0))
	}
	c := New(Everywhere(testlevel.Build(t, 50, floors...)), 8000, 1)
	for round := range 4 {
		var quarters [4]float64
		for i := range c.Len() {
			quarters[min(3, int(c.Spot(i).Pos.X/10))] += 1 / float64(c.Len())
		}
		for _, share := range quarters {
			if math.Abs(share-0.25) > 0.02 {
				t.Fatalf("after %d m the quarters hold %.3f", round*30, quarters)
			}
		}
		c.Step(30)
	}
}

func TestACourtyardHoldsItsCrowd(t *testing.T) {
	level := testlevel.Build(t, 2, testlevel.Rect(0, 100, 0, 100, 0))
	centre, _ := level.Snap(graph.Vec{X: 51, Z: 51}, level.DefaultReach())
	c := New(Around(level, centre, 10), 200, 1)
	c.Step(300)
	for i := range c.Len() {
		if d := c.Spot(i).Pos.Dist(centre.Pos); d > 13 {
			t.Fatalf("walker %d is %.1f from the centre", i, d)
		}
	}
	if area := Courtyard(level, 10).Area(); area < 300 || area > 450 {
		t.Errorf("a courtyard of radius 10 on open floor has area %.0f", area)
	}
}

func TestTheSeedDecidesTheCrowd(t *testing.T) {
	ground := Everywhere(testlevel.BuildMesh(t, 4, testlevel.Maze(1, 6, 6)))
	last := func(seed uint64) graph.Spot {
		c := New(ground, 10, seed)
		c.Step(50)
		return c.Spot(9)
	}
	if first := last(1); first != last(1) || first == last(2) {
		t.Errorf("seeds 1, 1 and 2 end at %v, %v and %v", first, last(1), last(2))
	}
}

func TestNearKeepsToTheRadiusAndTheComponent(t *testing.T) {
	level := testlevel.Build(t, 4, testlevel.Rect(0, 100, 0, 40, 0), testlevel.Rect(0, 100, 45, 100, 0))
	from, _ := level.Snap(graph.Vec{X: 50, Z: 35}, level.DefaultReach())
	rng := rand.New(rand.NewPCG(1, 1))
	farthest := 0.0
	for range 200 {
		to := Near(level, from, 30, rng)
		farthest = max(farthest, to.Pos.Dist(from.Pos))
		if to.Pos.Z > 40 {
			t.Fatalf("%v is on the other island", to.Pos)
		}
	}
	if farthest < 27 || farthest > 30 {
		t.Errorf("the farthest of the goals within 30 is %.1f away", farthest)
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	c := New(Everywhere(testlevel.BuildMesh(t, 4, testlevel.Maze(1, 6, 6))), 500, 1)
	if n := testing.AllocsPerRun(20, func() { c.Step(0.5) }); n != 0 {
		t.Errorf("a step allocates %v times", n)
	}
}

func BenchmarkStep(b *testing.B) {
	ground := Everywhere(testlevel.Build(b, 8, testlevel.Rect(0, 2000, 0, 1500, 0)))
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c := New(ground, n, 1)
			for b.Loop() {
				c.Step(0.5)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/walker")
		})
	}
}
