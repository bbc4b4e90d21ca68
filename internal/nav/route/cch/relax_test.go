package cch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsEqualTheirSlowVersions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []cost {
		costs := make([]cost, n)
		for i := range costs {
			if costs[i] = infinity; rng.IntN(3) != 0 {
				costs[i] = math.Float32bits(float32(rng.IntN(20)) / 3)
			}
		}
		return costs
	}
	for range 200 {
		n := 1 + rng.IntN(30)
		stride, k := wholeLanes(n), rng.IntN(n)
		costs, hops := random(n*stride), random(n*stride)
		wantCosts, wantHops := slices.Clone(costs), slices.Clone(hops)
		relaxThrough(costs, hops, stride, k)
		relaxThroughSlowly(wantCosts, wantHops, stride, k)
		if !slices.Equal(costs, wantCosts) || !slices.Equal(hops, wantHops) {
			t.Fatalf("through %d of %d: the costs are %v and the hops %v, want %v and %v", k, n, costs, hops, wantCosts, wantHops)
		}

		from, got := random(k), random(stride)
		want := slices.Clone(got)
		relaxRows(got, from, costs)
		if relaxRowsSlowly(want, from, costs); !slices.Equal(got, want) {
			t.Fatalf("%d rows of %d give %v, want %v", k, stride, got, want)
		}
	}
}
