package cch

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRelaxEqualsItsSlowTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float32 {
		costs := make([]float32, n)
		for i := range costs {
			costs[i] = []float32{infinity, 0, float32(rng.IntN(4)), rng.Float32(), 1e30}[rng.IntN(5)]
		}
		return costs
	}
	for range 500 {
		from, row := random(1+rng.IntN(9)), random(lanes*(1+rng.IntN(4)))
		stride, tag := len(row)+lanes*rng.IntN(3), shortcut(rng.Uint32())
		costs, by := random(len(from)*stride), make([]shortcut, len(from)*stride)
		wantCosts, wantBy := slices.Clone(costs), slices.Clone(by)
		relax(costs, by, stride, from, row, tag)
		relaxSlowly(wantCosts, wantBy, stride, from, row, tag)
		if !slices.Equal(costs, wantCosts) || !slices.Equal(by, wantBy) {
			t.Fatalf("from %v by %v gives %v and %v, want %v and %v", from, row, costs, by, wantCosts, wantBy)
		}
	}
}
