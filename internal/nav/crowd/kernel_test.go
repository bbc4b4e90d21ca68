package crowd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func randomVec(rng *rand.Rand, size float64) geom.Vec2 {
	return geom.Vec2{X: rng.Float64() - 0.5, Z: rng.Float64() - 0.5}.Scale(2 * size)
}

// The nearest allowed point is the one wanted, its foot on a line, or where two lines cross.
func TestNearestAllowedAgainstEveryCandidate(t *testing.T) {
	for seed := range testenv.Seeds(3000) {
		rng := rand.New(rand.NewPCG(seed, 1))
		wanted, limits := randomVec(rng, 1), make([]limit, rng.IntN(8))
		for i := range limits {
			limits[i] = limit{randomVec(rng, 1).Unit(), max(0, rng.Float64()-0.3)}
			if i > 0 && rng.IntN(4) == 0 {
				limits[i].toward = limits[i-1].toward.Scale(float64(rng.IntN(2)*2 - 1))
			}
		}
		breaks := func(p geom.Vec2) bool {
			return slices.ContainsFunc(limits, func(l limit) bool { return !(p.Dot(l.toward) <= l.room+1e-9) })
		}
		candidates := []geom.Vec2{wanted}
		for i, a := range limits {
			candidates = append(candidates, wanted.Add(a.toward.Scale(a.room-wanted.Dot(a.toward))))
			for _, b := range limits[:i] {
				candidates = append(candidates, a.toward.Left().Scale(b.room).Sub(b.toward.Left().Scale(a.room)).Scale(1/a.toward.Cross(b.toward)))
			}
		}
		least := math.Inf(1)
		for _, p := range slices.DeleteFunc(candidates, breaks) {
			least = min(least, p.Dist(wanted))
		}
		if got := nearestAllowed(wanted, limits); breaks(got) || got.Dist(wanted) > least+1e-9 {
			t.Fatalf("seed %d: got %v, %g away, where %g is possible", seed, got, got.Dist(wanted), least)
		}
	}
}

func TestGridsAgainstEveryMark(t *testing.T) {
	var gs grids
	for seed := range testenv.Seeds(200) {
		rng := rand.New(rand.NewPCG(seed, 2))
		size, centre := 5+rng.Float64()*200, randomVec(rng, 1e5)
		marks := make([]mark, 1+rng.IntN(maxFound-1))
		for i := range marks {
			marks[i] = mark{pos: centre.Add(randomVec(rng, size)), y: float32(rng.IntN(3)), reach: float32(math.Exp(rng.Float64()*5 - 2)), row: row(i)}
		}
		gs.fill(marks, nil, 1, seed%2 == 0)
		for range 20 {
			at, radius := centre.Add(randomVec(rng, size)), rng.Float64()*60
			var got, want []row
			var found [maxFound]*mark
			for _, g := range gs.used {
				for _, k := range found[:g.near(&found, at, 0, radius, 1.5)] {
					got = append(got, k.row)
				}
			}
			for _, k := range marks {
				if k.pos.Within(at, radius) && k.y < 1.5 {
					want = append(want, k.row)
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	}
}
