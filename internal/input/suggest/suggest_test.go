package suggest

import (
	"strings"
	"testing"
)

func TestUnknown(t *testing.T) {
	for _, c := range []struct {
		word  string
		valid []string
		want  string
	}{
		{"rde", []string{"blue", "red"}, `unknown faction "rde": did you mean "red"? (valid: blue, red)`},
		{"BLUE", []string{"red", "blue"}, `unknown faction "BLUE": did you mean "blue"? (valid: red, blue)`},
		{"a\nb", []string{"red"}, `unknown faction "a\nb" (valid: red)`},
		{"reed", []string{"red"}, `unknown faction "reed": did you mean "red"?`},
		{"sqrt", strings.Fields("threat a b c d e f g h"), `unknown faction "sqrt": the nearest is "threat"`},
		{"red", nil, `unknown faction "red": none is defined`},
	} {
		if got := Unknown("faction", c.word, c.valid); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
