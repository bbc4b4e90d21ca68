package detmath

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAgreesWithPackageMath(t *testing.T) {
	check := func(name string, x, y, got, want, tolerance float64) {
		t.Helper()
		if got != want && !(math.Abs(got/want-1) <= tolerance) && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Fatalf("%s of %v, %v is %v, want %v", name, x, y, got, want)
		}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		x := 140*rng.Float64() - 70
		check("Exp2", x, 0, Exp2(x), math.Exp2(x), 5e-16)
		base, y := math.Exp2(x), 16*rng.Float64()-8
		check("Pow", base, y, Pow(base, y), math.Pow(base, y), 1e-13)
		degrees := 80 * rng.Float64()
		check("Tan", degrees, 0, Tan(degrees), math.Tan(degrees*math.Pi/180), 1e-14)
	}
	edges := []float64{0, 1, -1, 0.5, -0.5, 3, -3, 2.5, -2.5, 1e30, -1e30, 1e-300, 400.25, -400.25}
	for _, x := range edges {
		for _, y := range edges {
			check("Pow", x, y, Pow(x, y), math.Pow(x, y), 1e-13)
		}
	}
	check("Tan", 0, 0, Tan(0), 0, 0)
	check("Tan", 45, 0, Tan(45), 1, 0)
}

func TestBearing(t *testing.T) {
	for degrees := 0.0; degrees < 360; degrees += 0.125 {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		if got := Bearing(3*cos, 3*sin); math.Abs(got-degrees) > 0.001 {
			t.Fatalf("the bearing of %v degrees is %v", degrees, got)
		}
	}
}
