package geom

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomVec(rng *rand.Rand, size float64) Vec {
	return Vec{rng.Float64(), rng.Float64(), rng.Float64()}.Scale(size)
}

// star returns a simple, anticlockwise outline with corners from 5 to 5+spikes from the centre.
// Without spikes it is convex.
func star(rng *rand.Rand, centre Vec, spikes float64) []Vec {
	corners := make([]Vec, 4+rng.IntN(12))
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.9*rng.Float64()) / float64(len(corners)))
		corners[i] = centre.Add(Vec{X: cos, Z: sin}.Scale(5 + spikes*rng.Float64()))
	}
	return corners
}

// covers reports whether an outline winds round p, by adding up the angles that its edges subtend.
func covers(corners []Vec, p Vec) bool {
	angle := 0.0
	for i, corner := range corners {
		a, b := corner.Sub(p).XZ(), corners[(i+1)%len(corners)].Sub(p).XZ()
		angle += math.Atan2(a.Cross(b), a.Dot(b))
	}
	return math.Abs(angle) > math.Pi
}

// checkCover checks that parts cover once each point that is wanted, and no other.
func checkCover(t *testing.T, rng *rand.Rand, parts [][]Vec, wanted func(Vec) bool) {
	t.Helper()
	for range 200 {
		p, times := randomVec(rng, 24).Sub(Vec{X: 12, Z: 12}), 0
		for _, part := range parts {
			if covers(part, p) {
				times++
			}
		}
		if times > 1 || (times == 1) != wanted(p) {
			t.Fatalf("%v is in %d of %v", p, times, parts)
		}
	}
}

func TestNormalAndAreaAgreeWithTheShoelaceFormula(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		corners, want := star(rng, randomVec(rng, 50), 6), 0.0
		for i, p := range corners {
			q := corners[(i+1)%len(corners)]
			want += (p.X*q.Z - q.X*p.Z) / 2
		}
		if math.Abs(AreaXZ(corners)-want) > 1e-9 || Normal(corners).Dist(Vec{Y: -2 * want}) > 1e-9 {
			t.Fatalf("%v: area %g and normal %v, want an area of %g", corners, AreaXZ(corners), Normal(corners), want)
		}
	}
}

func TestConvexity(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for range 200 {
		corners := star(rng, Vec{}, 0)
		dented := slices.Insert(slices.Clone(corners), 1, corners[0].Lerp(corners[1], 0.5).Scale(0.99))
		if !IsConvex(corners, 1e-9) || IsConvex(dented, 1e-9) || IsConvex(slices.Concat(corners, corners), 1e-9) {
			t.Fatalf("only %v is convex, and not when dented or gone round twice", corners)
		}
		smooth, _ := WithoutDents(dented, 0.1)
		if _, ok := WithoutDents(dented, 1e-6); ok || !slices.Equal(smooth, corners) {
			t.Fatalf("%v without its dent is %v", dented, smooth)
		}
	}
}

func TestEarsCoverASimpleOutline(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	var o Outline
	for range 200 {
		corners := star(rng, Vec{}, 6)
		if o.SetPlan(corners); !o.IsSimple() || o.IsConcave() == IsConvex(corners, 1e-9) {
			t.Fatalf("%v: simple %v, concave %v", corners, o.IsSimple(), o.IsConcave())
		}
		var ears [][]Vec
		for len(o.Corners()) >= 3 {
			ear, _, found := o.ClipEar(rng.IntN(20), false)
			if !found {
				t.Fatalf("%v has no ear", o.Corners())
			}
			ears = append(ears, slices.Clone(ear[:]))
		}
		checkCover(t, rng, ears, func(p Vec) bool { return covers(corners, p) })
	}
}

func TestTrapezoidsCoverAnOutlineThatCrossesItself(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	var o Outline
	crossed := 0
	for range 200 {
		corners := star(rng, Vec{}, 6)
		rng.Shuffle(len(corners), func(i, j int) { corners[i], corners[j] = corners[j], corners[i] })
		if o.SetPlan(corners); !o.IsSimple() {
			crossed++
		}
		trapezoids, _ := o.Trapezoids()
		var parts [][]Vec
		for i := range trapezoids {
			parts = append(parts, trapezoids[i][:])
		}
		checkCover(t, rng, parts, func(p Vec) bool { return covers(corners, p) })
	}
	if crossed < 150 {
		t.Errorf("only %d of 200 shuffled outlines cross themselves", crossed)
	}
}

func TestSplitsCoverEachSide(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	for i := range 200 {
		corners, axis, at := star(rng, Vec{}, 0), PlanAxis(i%2 == 0), 12*rng.Float64()-6
		low, high := SplitAt(corners, axis, at, 0)
		below, above := Split(corners, 0, func(p Vec) float64 { return axis.Of(p) - at })
		for side, part := range [][]Vec{low, high, below, above} {
			checkCover(t, rng, [][]Vec{part}, func(p Vec) bool { return covers(corners, p) && (axis.Of(p) < at) == (side%2 == 0) })
		}
	}
}

func TestSplitAtGivesNeighboursTheSameCorner(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 0))
	for range 200 {
		a, b := randomVec(rng, 1), randomVec(rng, 1).Add(Vec{X: 9})
		at := 2 + 6*rng.Float64()
		left, _ := SplitAt([]Vec{a, b, {Z: 9}}, AlongX, at, 0.01)
		right, _ := SplitAt([]Vec{b, a, {Z: -9}}, AlongX, at, 0.01)
		if !slices.ContainsFunc(left, func(p Vec) bool { return p.X == at && slices.Contains(right, p) }) {
			t.Fatalf("%v and %v share no corner on the cut", left, right)
		}
	}
}

func TestClipDividesInsideFromOutside(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 0))
	for range 200 {
		a, b := star(rng, Vec{}, 0), star(rng, randomVec(rng, 10), 0)
		inside, outside := Clip(a, b, 0)
		checkCover(t, rng, [][]Vec{inside}, func(p Vec) bool { return covers(a, p) && covers(b, p) })
		checkCover(t, rng, outside, func(p Vec) bool { return covers(a, p) && !covers(b, p) })
		if apart := !OverlapXZ(a, b, 0); apart != (inside == nil) {
			t.Fatalf("%v and %v share %v, but apart is %v", a, b, inside, apart)
		}
	}
}

func TestSurfacesPassThroughTheirCorners(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 0))
	for i := range 200 {
		corners, flat := star(rng, Vec{}, 0), i%2 == 0
		for k, p := range corners {
			if corners[k].Y = p.X/3 - p.Z/5; !flat {
				corners[k].Y += rng.Float64()
			}
		}
		s := NewSurface(corners, nil, 1e-9)
		if (s.Detail == nil) != flat {
			t.Fatalf("%v has %d detail triangles", corners, len(s.Detail))
		}
		for _, tri := range AppendFan(nil, corners) {
			if p := tri[0].Lerp(tri[1], rng.Float64()).Lerp(tri[2], rng.Float64()); math.Abs(s.Height(p.X, p.Z)-p.Y) > 1e-9 {
				t.Fatalf("%v has height %g at %v", corners, s.Height(p.X, p.Z), p)
			}
		}
	}
}
