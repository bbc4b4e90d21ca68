package formula

import (
	"strings"
	"testing"
)

func TestAreaNames(t *testing.T) {
	for src, want := range map[string]int{"area(0)": 0, `area("0")`: 0, "area(water)": 1, `2 * area ( 'deep (é) water' )`: 2, `area("in")`: 3} {
		if p, err := Parse(src, names); err != nil || p.Terms()[0].Area != want || p.CheckShared() != nil {
			t.Errorf("%s: %v, %v", src, p, err)
		}
	}
	for src, want := range map[string]string{
		"area(watr)": `column 6: unknown area "watr"`, "area(7)": `unknown area "7"`, "area(deep-water)": "in quotes", "area()": "write area(name)",
		`area("water`: "column 6", `area("0") + "0"`: "column 13: write names without quotes", "distance": "write distance(point)",
		"distance(3)": "needs one place", "distance(a)+distance(b)+distance(c)+distance(d)+distance(e)": "more than 4 places",
	} {
		if _, err := Parse(src, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", src, err, want)
		}
	}
}

func TestAWorldMayHaveItsOwnAreaAndDistance(t *testing.T) {
	p, err := Parse("area(all) + distance + distance(area)", &Names{Kinds: []string{"area"}, Maps: []string{"distance"}})
	if err != nil {
		t.Fatal(err)
	}
	if terms := p.Terms(); terms[0].Reads != Layer || terms[1].Reads != NamedMap || terms[2].Reads != Distance {
		t.Errorf("%+v", terms)
	}
}

func TestADistanceGoesAsFarAsTheFormulaCanTell(t *testing.T) {
	for src, want := range map[string]float64{
		"distance(p) < 30": 30, "30 >= distance(p)": 30, "5 < distance(p) <= 2 * 6": 12, "min(distance(p), 8) / 8": 8, "clamp(distance(p), 2, 9)": 9,
		"distance(p)": MaxValue, "(distance(p) < 3) - distance(p)": MaxValue, "2 - distance(p) < 1": MaxValue, "max(distance(p), 4)": MaxValue,
		"distance(p) < tension": MaxValue, "distance(p) / 2 < 5": MaxValue,
	} {
		if p, err := Parse(src, names); err != nil || p.Terms()[0].Far != want {
			t.Errorf("%s: %+v, %v; want %v", src, p, err, want)
		}
	}
}
