package formula

import (
	"math"
	"slices"
)

// A Source supplies the values of a Program's terms at a list of places.
type Source interface {
	// Load fills dst with the values of Terms()[term] at the places first,
	// first+1 and so on. They must lie within MaxValue of zero.
	Load(dst []float64, term, first int)
}

// vectorLen is how many places are evaluated together.
// It keeps the stack in the processor's nearest cache.
const vectorLen = 1024

// An Evaluator runs Programs in memory that it reuses, so that it allocates
// nothing once warm. The zero value is ready. Keep one per goroutine.
type Evaluator struct {
	stack [][]float64
}

// Eval fills dst with the formula's values at the places first, first+1 and so
// on. maxima comes from AppendMaxima, for the same Program.
func (e *Evaluator) Eval(dst []float64, p *Program, src Source, first int, maxima []float64) {
	for done := 0; done < len(dst); done += vectorLen {
		part := dst[done:min(done+vectorLen, len(dst))]
		copy(part, e.run(p.steps, src, first+done, len(part), maxima))
	}
}

// AppendMaxima appends the highest value that the argument of each normalize
// and invert takes over the places 0 to count-1.
func (e *Evaluator) AppendMaxima(dst []float64, p *Program, src Source, count int) []float64 {
	base := len(dst)
	for i, s := range p.steps {
		if !s.op.normalizes() {
			continue
		}
		// Steps are in postfix order, so the maxima within this one are known.
		maximum := -MaxValue
		for first := 0; first < count; first += vectorLen {
			values := e.run(p.steps[s.start:i], src, first, min(vectorLen, count-first), dst[base:])
			maximum = max(maximum, highest(values))
		}
		dst = append(dst, maximum)
	}
	return dst
}

// Argument is Eval for the argument of the first normalize or invert whose maximum is not yet in maxima.
func (e *Evaluator) Argument(dst []float64, p *Program, src Source, first int, maxima []float64) {
	end := slices.IndexFunc(p.steps, func(s step) bool { return s.op.normalizes() && s.index == len(maxima) })
	for done := 0; done < len(dst); done += vectorLen {
		part := dst[done:min(done+vectorLen, len(dst))]
		copy(part, e.run(p.steps[p.steps[end].start:end], src, first+done, len(part), maxima))
	}
}

// run evaluates steps at n places. The result is valid until the next call.
func (e *Evaluator) run(steps []step, src Source, first, n int, maxima []float64) []float64 {
	top := -1
	for i := range steps {
		s := &steps[i]
		if s.op.pushes() {
			if top++; top == len(e.stack) {
				e.stack = append(e.stack, nil)
			}
			e.stack[top] = slices.Grow(e.stack[top][:0], n)[:n]
		}
		values := e.stack[top]
		switch {
		case s.op == opNumber:
			for j := fillInLanes(values, s.number); j < len(values); j++ {
				values[j] = s.number
			}
		case s.op == opTerm:
			src.Load(values, s.index, first)
		case s.op.isBinary():
			top--
			binary(s.op, e.stack[top], values)
		case !s.op.normalizes():
			unary(s.op, values, 0)
		default:
			unary(s.op, values, maxima[s.index])
		}
	}
	return e.stack[0]
}

func highest(values []float64) float64 {
	maximum := math.Inf(-1)
	for _, v := range values {
		if v > maximum {
			maximum = v
		}
	}
	return maximum
}
