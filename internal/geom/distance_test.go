package geom

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestClosestPointsEqualSampling(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for i := range 300 {
		a, b, p := randomVec(rng, 1), randomVec(rng, 1), randomVec(rng, 1)
		if i%10 == 0 {
			b = a
		}
		inPlan, inSpace := math.Inf(1), math.Inf(1)
		for k := range 1001 {
			q := a.Lerp(b, float64(k)/1000)
			inPlan, inSpace = min(inPlan, p.DistXZ(q)), min(inSpace, p.Dist(q))
		}
		q, share := p.ClosestXZ(a, b)
		if !(math.Abs(p.DistXZ(q)-inPlan) < 1e-3 && q.Dist(a.Lerp(b, share)) < 1e-12 && math.Abs(p.distToSegment(a, b)-inSpace) < 1e-3) {
			t.Fatalf("%v is %g in plan and %g in space from %v-%v; got %v and %g", p, inPlan, inSpace, a, b, q, p.distToSegment(a, b))
		}
	}
}

func TestPolygonsWithinEqualsSampling(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	const n = 12
	triangle := func() (corners, points []Vec) {
		for range 3 {
			corners = append(corners, randomVec(rng, 1))
		}
		for i := 0.0; i <= n; i++ {
			for j := 0.0; i+j <= n; j++ {
				points = append(points, corners[0].Scale(i/n).Add(corners[1].Scale(j/n)).Add(corners[2].Scale((n-i-j)/n)))
			}
		}
		return corners, points
	}
	for range 300 {
		p, ps := triangle()
		q, qs := triangle()
		gap := math.Inf(1)
		for _, a := range ps {
			for _, b := range qs {
				gap = min(gap, a.Dist(b))
			}
		}
		if !PolygonsWithin(p, q, gap+1e-9) || (gap > 0.1 && PolygonsWithin(p, q, gap-0.1)) {
			t.Fatalf("%v and %v are about %g apart", p, q, gap)
		}
	}
}
