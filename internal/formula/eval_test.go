package formula

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
)

var names = &Names{Kinds: []string{"threat", "count"}, Factions: []string{"blue", "red"}, Maps: []string{"tension"}, Areas: []string{"0", "water", "deep (é) water", "in"}}

// A table gives each term a column of values.
type table struct {
	program *Program
	columns map[string][]float64
}

func (s *table) Load(dst []float64, term, first int) {
	copy(dst, s.columns[s.program.Terms()[term].Text][first:])
}

// An expression is a formula's text beside a plain interpreter of it, which
// gives the value at one place.
type expression struct {
	text  string
	value func(place int) float64
}

func finite(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return max(-1e30, min(x, 1e30))
}

func quotient(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

var plainOperators = []struct {
	format string
	apply  func(a, b float64) float64
}{
	{"(%s + %s)", func(a, b float64) float64 { return a + b }},
	{"(%s - %s)", func(a, b float64) float64 { return a - b }},
	{"(%s * %s)", func(a, b float64) float64 { return a * b }},
	{"(%s / %s)", quotient},
	{"(%s ^ %s)", func(a, b float64) float64 {
		if a == 0 && b < 0 {
			return 0
		}
		return detmath.Pow(a, b)
	}},
	{"min(%s, %s)", math.Min},
	{"max(%s, %s, -2)", func(a, b float64) float64 { return max(a, b, -2) }},
	{"clamp(%s, -1, %s)", func(a, b float64) float64 { return min(max(a, -1), b) }},
	{"(%s < %s)", func(a, b float64) float64 { return truth(a < b) }},
	{"(%s <= %s)", func(a, b float64) float64 { return truth(a <= b) }},
	{"(%s > %s)", func(a, b float64) float64 { return truth(a > b) }},
	{"(%s >= %s)", func(a, b float64) float64 { return truth(a >= b) }},
	{"(%s == %s)", func(a, b float64) float64 { return truth(a == b) }},
	{"(%s != %s)", func(a, b float64) float64 { return truth(a != b) }},
	{"(0 < %s <= %s)", func(a, b float64) float64 { return truth(0 < a && a <= b) }},
}

var leaves = []string{"threat(enemies)", "count(red)", "tension", "interest(5)", "ring(p, 1, 2)"}

func randomColumns(rng *rand.Rand, places int) map[string][]float64 {
	columns := map[string][]float64{}
	for _, leaf := range leaves {
		allZero := rng.IntN(5) == 0
		for range places {
			choices := []float64{0, 1, rng.Float64(), 1e-200, 1e29, -3 * rng.Float64()}
			v := choices[rng.IntN(len(choices))]
			switch {
			case allZero:
				v = 0
			case leaf == "interest(5)" || leaf == "ring(p, 1, 2)":
				v = min(math.Abs(v), 1)
			case leaf != "tension":
				v = math.Abs(v)
			}
			columns[leaf] = append(columns[leaf], v)
		}
	}
	return columns
}

func randomExpression(rng *rand.Rand, columns map[string][]float64, depth int) expression {
	if depth == 0 || rng.IntN(8) == 0 {
		if rng.IntN(3) == 0 {
			v := []float64{0, 1, 2, 0.5, 1e20}[rng.IntN(5)]
			return expression{fmt.Sprint(v), func(int) float64 { return v }}
		}
		leaf := leaves[rng.IntN(len(leaves))]
		return expression{leaf, func(place int) float64 { return columns[leaf][place] }}
	}
	a, peak := randomExpression(rng, columns, depth-1), math.Inf(-1)
	for place := range columns[leaves[0]] {
		peak = max(peak, a.value(place))
	}
	switch rng.IntN(10) {
	case 0:
		return expression{"(-" + a.text + ")", func(i int) float64 { return -a.value(i) }}
	case 1:
		return expression{"abs(" + a.text + ")", func(i int) float64 { return math.Abs(a.value(i)) }}
	case 2:
		return expression{"normalize(" + a.text + ")", func(i int) float64 {
			if peak <= 0 {
				return a.value(i)
			}
			return finite(quotient(a.value(i), peak))
		}}
	case 3:
		return expression{"invert(" + a.text + ")", func(i int) float64 { return finite(peak - a.value(i)) }}
	}
	b, op := randomExpression(rng, columns, depth-1), plainOperators[rng.IntN(len(plainOperators))]
	return expression{fmt.Sprintf(op.format, a.text, b.text), func(i int) float64 { return finite(op.apply(a.value(i), b.value(i))) }}
}

func TestEvaluatorEqualsAPlainInterpreter(t *testing.T) {
	var e Evaluator // shared, so that what one formula leaves behind would show
	for seed := range uint64(1500) {
		rng := rand.New(rand.NewPCG(seed, 1))
		places := 1 + rng.IntN(20)
		if seed%100 == 0 {
			places = 2*vectorLen + 3
		}
		columns := randomColumns(rng, places)
		want := randomExpression(rng, columns, 4)
		p, err := Parse(want.text, names)
		if err != nil {
			t.Fatalf("seed %d: %s: %v", seed, want.text, err)
		}
		src := &table{p, columns}
		whole, parts := make([]float64, places), make([]float64, places)
		e.Eval(whole, p, src, 0, e.AppendMaxima(nil, p, src, places))
		maxima, cut := e.AppendMaxima(nil, p, src, places), rng.IntN(places)
		e.Eval(parts[cut:], p, src, cut, maxima)
		e.Eval(parts[:cut], p, src, 0, maxima)
		bounds := p.Bounds(nil)
		for i, got := range whole {
			if got != want.value(i) || parts[i] != got || got < bounds.Low || got > bounds.High {
				t.Fatalf("seed %d: %s at place %d is %v whole and %v in parts, want %v within %v", seed, want.text, i, got, parts[i], want.value(i), bounds)
			}
		}
	}
}

func TestEvalAllocatesNothing(t *testing.T) {
	p, err := Parse("invert(normalize(threat(enemies))) * interest(5) - tension ^ 1.5", names)
	if err != nil {
		t.Fatal(err)
	}
	var e Evaluator
	src, dst := &table{p, randomColumns(rand.New(rand.NewPCG(1, 1)), 500)}, make([]float64, 500)
	var maxima []float64
	if n := testing.AllocsPerRun(10, func() {
		maxima = e.AppendMaxima(maxima[:0], p, src, len(dst))
		e.Eval(dst, p, src, 0, maxima)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestBoundsAreTightEnoughToUse(t *testing.T) {
	for src, want := range map[string]Bounds{
		"4 * threat(enemies)":            {0, MaxValue},
		"-5 * normalize(threat(allies))": {-5, 0},
		"clamp(tension, -0.5, 2) / 2":    {-0.25, 1},
		"threat(red) - threat(blue)":     {-MaxValue, MaxValue},
	} {
		p, err := Parse(src, names)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Bounds(nil); got != want {
			t.Errorf("%s lies within %v, want %v", src, got, want)
		}
	}
}

// awkward gives every term the values that arithmetic goes wrong on.
type awkward struct{}

func (awkward) Load(dst []float64, term, first int) {
	values := []float64{0, 1, -1, MaxValue, -MaxValue, 5e-324, 0.5}
	for i := range dst {
		dst[i] = values[(first+i)*(term+1)%len(values)]
	}
}

func FuzzParse(f *testing.F) {
	for _, src := range slices.Concat(leaves, []string{
		"invert(normalize(threat(enemies))) * interest(2 * 10)", "0 < tension <= 1 ^ -2", "cone(me, 90) / visible(p)",
		"clamp(min(1, 2, count(me)), abs(-1), max(1e3, 0x10))", "a.b", "let x = 1", "é(",
		"area(water) + area(0)", `area("deep (é) water") * area('in')`, `area("\"")`, "clamp(distance(p), 1, 9) * (3 < distance(me))",
	}) {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		p, err := Parse(src, names)
		if err != nil {
			checkColumn(t, src, err)
			return
		}
		dst := make([]float64, 14)
		new(Evaluator).Eval(dst, p, awkward{}, 0, new(Evaluator).AppendMaxima(nil, p, awkward{}, len(dst)))
		for _, v := range dst {
			if !(math.Abs(v) <= MaxValue) {
				t.Fatalf("%q gives %v", src, v)
			}
		}
		if b := p.Bounds(nil); !(b.Low <= b.High) {
			t.Fatalf("%q has bounds %v", src, b)
		}
		for _, term := range p.Terms() {
			if again, err := Parse(term.Text, names); term.Reads == Area && (err != nil || again.Terms()[0].Area != term.Area) {
				t.Fatalf("%q has the term %s, which does not read back: %v", src, term.Text, err)
			}
		}
	})
}

func TestManyValuesGiveTheBitsThatEachDoesAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	some := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = []float64{0, math.Copysign(0, -1), 1, rng.NormFloat64(), MaxValue, -MaxValue, 1e-300}[rng.IntN(7)]
		}
		return values
	}
	for op := opAdd; op <= opUnequal; op++ {
		for n := range 60 {
			a, b := some(n), some(n)
			together := slices.Clone(a)
			binary(op, together, b)
			for i, x := range a {
				alone := []float64{x}
				if binary(op, alone, b[i:]); math.Float64bits(together[i]) != math.Float64bits(alone[0]) {
					t.Fatalf("operation %d on %g and %g gives %g among %d values, and %g alone", op, x, b[i], together[i], n, alone[0])
				}
			}
		}
	}
}
