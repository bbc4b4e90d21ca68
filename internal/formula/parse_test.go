package formula

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func checkColumn(t *testing.T, src string, err error) {
	t.Helper()
	var e *Error
	if !errors.As(err, &e) || e.Column < 1 || e.Column > utf8.RuneCountInString(src)+1 {
		t.Fatalf("%q: the error has no column in it: %v", src, err)
	}
}

func TestPrecedence(t *testing.T) {
	for src, want := range map[string]float64{
		"1 + 2 * 3": 7, "-2 ^ 2": -4, "2 ^ 3 ^ 2": 512, "2 ^ -1": 0.5, "7 / 2": 3.5, "8 - 2 - 1": 5, ".5 + 1e1": 10.5,
		"1 + 1 > 1": 1, "3 > 2 > 1": 1, "1 / 0": 0, "0 / 0": 0, "(-8) ^ 0.5": 0, "10 ^ 999": MaxValue, " 1\n+\t+2 ": 3,
	} {
		p, err := Parse(src, names)
		if err != nil {
			t.Fatalf("%q: %v", src, err)
		}
		got := []float64{0}
		if new(Evaluator).Eval(got, p, nil, 0, new(Evaluator).AppendMaxima(nil, p, nil, len(got))); got[0] != want {
			t.Errorf("%q is %v, want %v", src, got[0], want)
		}
	}
}

func TestErrorsPointAtTheCause(t *testing.T) {
	for src, want := range map[string]string{
		"":                               "column 1: the formula is empty",
		"2 * thraet(enemies)":            `column 5: unknown kind or function "thraet": did you mean "threat"?`,
		"normalise(tension)":             `column 1: unknown kind or function "normalise": did you mean "normalize"?`,
		"1 + tenson":                     `column 5: unknown map "tenson": did you mean "tension"?`,
		"threat":                         "column 1: threat is a kind; say whose",
		"tension(red)":                   "column 1: tension is a named map",
		"2 * red":                        "column 5: red has no value by itself",
		"1 - abs":                        "column 5: abs is a function; write abs(m)",
		"threat(red, blue)":              "column 1: threat takes one name",
		"threat('red')":                  "column 8: write names without quotes",
		"min(1, (2)":                     "column 4: this bracket is never closed",
		"1 + 2)":                         "column 6: this bracket closes nothing",
		"1 +":                            "column 4: the formula ends too soon",
		"2 tension":                      `column 3: unexpected "tension"`,
		"0,5 * tension":                  `column 2: unexpected ","`,
		"1,5":                            "write decimals like 1.5",
		"tension = 0":                    `column 9: unexpected "="; to compare, write ==`,
		"5 % 2":                          "column 3: unexpected '%'; the operators are",
		"4 // 2":                         `column 3: unexpected "//"`,
		"1 < 2 && 2 < 3":                 "column 7: unexpected '&'; comparisons give 1 or 0",
		"1 and 2":                        `column 3: unexpected "and"; comparisons give 1 or 0`,
		"true":                           "column 1: expected a number",
		"tension.x":                      "expected a number",
		"clamp(tension, 1)":              "column 1: wrong number of arguments (2); write clamp(m, low, high)",
		"interest(tension)":              "column 10: expected a number here",
		"interest(0)":                    "column 1: the radius of interest is 0",
		"ring(me, 5, 2)":                 "column 1: the ring runs from 5 to 2",
		"cone(me, 400)":                  "column 1: the cone is 400 degrees wide",
		"visible(enemies)":               "column 9: visible needs one place first",
		"1e99":                           "column 1: 1e+99 is too large",
		"threat(é) + nope":               `column 13: unknown map "nope"`,
		"threat(all) + len(tension) + 1": `column 15: unknown kind or function "len"`,
	} {
		_, err := Parse(src, names)
		if err == nil || !strings.Contains(err.Error(), want) || OverLimit(err) {
			t.Errorf("%q: got %v, want %s", src, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("abs(", depth) + "1" + strings.Repeat(")", depth) }
	if _, err := Parse(nested(MaxDepth), names); err != nil {
		t.Error(err)
	}
	for name, src := range map[string]string{
		"long":  "1" + strings.Repeat(" ", MaxLength),
		"deep":  nested(MaxDepth + 1),
		"signs": strings.Repeat("-", 2000) + "1",
		"many":  "tension" + strings.Repeat("+1", MaxSteps),
		// Each middle of a chain is read twice, so this would double 30 times.
		"chained": strings.Repeat("0<(", 30) + "tension" + strings.Repeat(")<1", 30),
	} {
		_, err := Parse(src, names)
		if !OverLimit(err) {
			t.Errorf("%s: got %v", name, err)
		}
		checkColumn(t, src, err)
	}
}

func TestWhatAFormulaNeeds(t *testing.T) {
	for src, want := range map[string]string{
		"threat(enemies) * tension + count(all) / threat(red)": "",
		"threat(enemys)":    `column 8: "enemys" is neither a faction nor an agent named in the request: did you mean "enemies"?`,
		"1 + threat(me)":    "column 5: threat(me) depends on who asks",
		"interest(2 * 5)":   "column 1: interest(10) depends on who asks",
		"ring(door, 0, 10)": "column 1: ring(door, 0, 10) depends on who asks",
	} {
		p, err := Parse(src, names)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.CheckShared(); (err != nil) != (want != "") || want != "" && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", src, err, want)
		}
		if want == "" && !slices.Equal(p.Maps(), []string{"tension"}) {
			t.Errorf("%q reads the maps %v", src, p.Maps())
		}
	}
}

// Any name that is not reserved must work, the parser's own functions included.
func TestReserved(t *testing.T) {
	candidates := slices.Concat(slices.Collect(maps.Keys(subjects)), functions, parserWords)
	for name := range parserBuiltins {
		candidates = append(candidates, name)
	}
	for _, name := range candidates {
		_, asKind := Parse(name+"(enemies)", &Names{Kinds: []string{name}})
		_, asMap := Parse("2 * "+name, &Names{Maps: []string{name}})
		if err := errors.Join(asKind, asMap); err != nil && !Reserved(name) {
			t.Errorf("%s is not reserved, yet: %v", name, err)
		}
	}
	if !Reserved("me") || !Reserved("not") || Reserved("count") {
		t.Error("the wrong names are reserved")
	}
}
