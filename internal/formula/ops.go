package formula

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
)

type opcode uint8

const (
	// These push a value.
	opNumber opcode = iota
	opTerm

	// These change the top value.
	opNegate
	opAbs
	opNormalize
	opInvert

	// These replace the top two values with one.
	opAdd
	opSub
	opMul
	opDiv
	opPow
	opMin
	opMax
	opLess
	opAtMost
	opMore
	opAtLeast
	opEqual
	opUnequal
)

func (op opcode) pushes() bool     { return op <= opTerm }
func (op opcode) isBinary() bool   { return op >= opAdd }
func (op opcode) normalizes() bool { return op == opNormalize || op == opInvert }

// A step is one instruction of the stack machine.
type step struct {
	op     opcode
	number float64 // of opNumber
	index  int     // of the term for opTerm; of the maximum for normalize and invert
	start  int     // for normalize and invert: the first step of the argument
}

// unary applies op to a in place. maximum is the highest value of the argument
// found over the extent. A place that has more is its own highest.
func unary(op opcode, a []float64, maximum float64) {
	switch op {
	case opNegate:
		for i, x := range a {
			a[i] = 0 - x // never negative zero
		}
	case opAbs:
		for i, x := range a {
			a[i] = math.Abs(x)
		}
	case opNormalize:
		for i, x := range a {
			if highest := max(maximum, x); highest > 0 {
				a[i] = saturate(x / highest)
			} else {
				a[i] = min(x, 0) // dividing would flatten the map, or turn it upside down
			}
		}
	case opInvert:
		for i, x := range a {
			a[i] = saturate(max(maximum, x) - x)
		}
	}
}

// binary sets a to a op b.
func binary(op opcode, a, b []float64) {
	done := binaryInLanes(op, a, b)
	a, b = a[done:], b[done:len(a)]
	switch op {
	case opAdd:
		for i, x := range a {
			a[i] = saturate(x + b[i])
		}
	case opSub:
		for i, x := range a {
			a[i] = saturate(x - b[i])
		}
	case opMul:
		for i, x := range a {
			a[i] = saturate(x * b[i])
		}
	case opDiv:
		for i, x := range a {
			a[i] = divide(x, b[i])
		}
	case opPow:
		for i, x := range a {
			a[i] = power(x, b[i])
		}
	case opMin:
		for i, x := range a {
			a[i] = min(x, b[i])
		}
	case opMax:
		for i, x := range a {
			a[i] = max(x, b[i])
		}
	default:
		compare(op, a, b)
	}
}

func compare(op opcode, a, b []float64) {
	less := truth(op == opLess || op == opAtMost || op == opUnequal)
	equal := truth(op == opEqual || op == opAtMost || op == opAtLeast)
	more := truth(op == opMore || op == opAtLeast || op == opUnequal)
	for i, x := range a {
		switch {
		case x < b[i]:
			a[i] = less
		case x > b[i]:
			a[i] = more
		default:
			a[i] = equal
		}
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func saturate(x float64) float64 {
	if math.Abs(x) > MaxValue {
		return math.Copysign(MaxValue, x)
	}
	return x
}

func divide(x, y float64) float64 {
	if y == 0 {
		return 0
	}
	return saturate(x / y)
}

// power gives 0 where x^y has no real value, or divides by zero.
func power(x, y float64) float64 {
	if y == 2 {
		return saturate(x * x)
	}
	v := detmath.Pow(x, y)
	if math.IsNaN(v) || x == 0 && y < 0 {
		return 0
	}
	return saturate(v)
}
