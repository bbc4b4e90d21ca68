package influence

import (
	"fmt"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
)

// A Shape is a family of curves of x in [0, 1].
type Shape uint8

// The shapes.
const (
	Linear Shape = iota // 1 - x
	Power               // 1 - x^n
	Flat                // 1
	Points              // piecewise linear
)

// MaxCurvePoints is the most points that a curve may have.
const MaxCurvePoints = 64

// A Curve says how influence falls off with distance over range.
type Curve struct {
	Shape Shape
	Power float64 // the n of a Power curve
	// Points are the (x, y) of a Points curve, both in [0, 1], with x never
	// falling. The curve is level before the first and after the last. Two
	// points with one x make a step.
	Points [][2]float64
}

// Check reports what, if anything, is wrong with c.
func (c *Curve) Check() error {
	switch c.Shape {
	case Linear, Flat:
		return nil
	case Power:
		if !(c.Power > 0 && c.Power <= 1000) {
			return fmt.Errorf("the curve's power is %g; it must be above 0 and at most 1000", c.Power)
		}
		return nil
	case Points:
		return c.checkPoints()
	}
	return fmt.Errorf("unknown curve shape %d", c.Shape)
}

func (c *Curve) checkPoints() error {
	if n := len(c.Points); n < 2 || n > MaxCurvePoints {
		return fmt.Errorf("a curve needs 2 to %d points, not %d", MaxCurvePoints, n)
	}
	for i, p := range c.Points {
		switch {
		case !(p[0] >= 0 && p[0] <= 1):
			return fmt.Errorf("point %d of the curve has x = %g; x is a share of the range, from 0 to 1", i+1, p[0])
		case !(p[1] >= 0 && p[1] <= 1):
			return fmt.Errorf("point %d of the curve has y = %g; y runs from 0 to 1, and strength scales it", i+1, p[1])
		case i > 0 && p[0] < c.Points[i-1][0]:
			return fmt.Errorf("point %d of the curve has x = %g, after %g; list the points by rising x", i+1, p[0], c.Points[i-1][0])
		}
	}
	return nil
}

// At returns the curve's value, in [0, 1], for x in [0, 1].
func (c *Curve) At(x float64) float64 {
	switch c.Shape {
	case Linear:
		return 1 - x
	case Power:
		return 1 - detmath.UnitPow(x, c.Power)
	case Points:
		return c.between(x)
	}
	return 1
}

func (c *Curve) between(x float64) float64 {
	previous := c.Points[0]
	if x <= previous[0] {
		return previous[1]
	}
	for _, p := range c.Points[1:] {
		if x <= p[0] {
			t := (x - previous[0]) / (p[0] - previous[0])
			return previous[1] + float64(t*(p[1]-previous[1]))
		}
		previous = p
	}
	return previous[1]
}

// peak returns an x at which the curve is highest, clear of any step.
func (c *Curve) peak() float64 {
	if c.Shape != Points {
		return 0
	}
	const aside = 1e-6
	best := 0.0
	for _, p := range c.Points {
		for _, x := range [...]float64{max(p[0]-aside, 0), min(p[0]+aside, 1-aside)} {
			if c.between(x) > c.between(best) {
				best = x
			}
		}
	}
	return best
}
