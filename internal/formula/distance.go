package formula

// limitDistances sets each Distance term's Far, which tells how far its walk need go.
func (p *Program) limitDistances() error {
	count := 0
	for i := range p.terms {
		if t := &p.terms[i]; t.Reads == Distance {
			if count++; count > MaxDistances {
				return limitAt(t.Column, "the formula measures the distance from more than %d places", MaxDistances)
			}
		}
	}
	for i, s := range p.steps {
		if s.op == opTerm && p.terms[s.index].Reads == Distance {
			p.terms[s.index].Far = max(p.terms[s.index].Far, p.ceiling(i))
		}
	}
	return nil
}

// ceiling returns a number above which it makes no difference what step i pushes: one that the
// value is compared with, or cut down to.
func (p *Program) ceiling(i int) float64 {
	caps := func(op opcode) bool { return op == opMin || op >= opLess }
	rest := p.steps[i+1:]
	if i > 0 && p.steps[i-1].op == opNumber && len(rest) > 0 && caps(rest[0].op) {
		return p.steps[i-1].number
	}
	for ; len(rest) >= 2 && rest[0].op == opNumber; rest = rest[2:] {
		if caps(rest[1].op) {
			return rest[0].number
		}
		if rest[1].op != opMax { // with which clamp begins
			break
		}
	}
	return MaxValue
}
