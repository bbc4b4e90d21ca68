package formula

// Bounds enclose the values that a formula can take.
type Bounds struct {
	Low, High float64
}

var (
	unbounded = Bounds{-MaxValue, MaxValue}
	zeroToOne = Bounds{0, 1}
)

// Bounds returns limits that hold whatever the agents do. ofMap gives those of
// a named map; if it is nil, a named map may have any value.
func (p *Program) Bounds(ofMap func(name string) Bounds) Bounds {
	return p.BoundsOver(func(term int) Bounds { return p.terms[term].Bounds(ofMap) })
}

// BoundsOver returns limits that hold while each term is within its own.
func (p *Program) BoundsOver(ofTerm func(term int) Bounds) Bounds {
	stack := make([]Bounds, 0, 16)
	for _, s := range p.steps {
		top := len(stack) - 1
		switch {
		case s.op == opNumber:
			stack = append(stack, Bounds{s.number, s.number})
		case s.op == opTerm:
			stack = append(stack, ofTerm(s.index))
		case s.op.isBinary():
			stack[top-1] = binaryBounds(s.op, stack[top-1], stack[top])
			stack = stack[:top]
		default:
			stack[top] = unaryBounds(s.op, stack[top])
		}
	}
	return stack[0]
}

// Bounds is Program.Bounds for one term.
func (t *Term) Bounds(ofMap func(name string) Bounds) Bounds {
	switch {
	case t.Reads == Layer || t.Reads == Distance:
		return Bounds{0, MaxValue}
	case t.Reads != NamedMap:
		return zeroToOne
	case ofMap != nil:
		return ofMap(t.Name)
	}
	return unbounded
}

func unaryBounds(op opcode, a Bounds) Bounds {
	switch {
	case op == opNegate:
		return Bounds{-a.High, -a.Low}
	case op == opAbs:
		return Bounds{max(0, a.Low, -a.High), max(-a.Low, a.High)}
	case op == opInvert:
		return Bounds{0, saturate(a.High - a.Low)}
	case a.Low >= 0:
		return zeroToOne
	}
	return unbounded
}

func binaryBounds(op opcode, a, b Bounds) Bounds {
	switch op {
	case opDiv, opPow:
		switch {
		case op == opDiv && (b.Low > 0 || b.High < 0):
			return atCorners(op, a, b)
		case a.Low >= 0 && (op == opPow || b.Low >= 0):
			return Bounds{0, MaxValue}
		}
		return unbounded
	case opAdd, opSub, opMul, opMin, opMax:
		return atCorners(op, a, b)
	}
	return zeroToOne
}

// atCorners bounds an operation that is monotonic in each argument.
func atCorners(op opcode, a, b Bounds) Bounds {
	v := []float64{a.Low, a.Low, a.High, a.High}
	binary(op, v, []float64{b.Low, b.High, b.Low, b.High})
	return Bounds{min(v[0], v[1], v[2], v[3]), max(v[0], v[1], v[2], v[3])}
}
