package suggest

import "testing"

func TestUnknown(t *testing.T) {
	for _, c := range []struct {
		word  string
		valid []string
		want  string
	}{
		{"rde", []string{"blue", "red"}, `unknown faction "rde": did you mean "red"? (valid: blue, red)`},
		{"BLUE", []string{"red", "blue"}, `unknown faction "BLUE": did you mean "blue"? (valid: red, blue)`},
		{"a\nb", []string{"red"}, `unknown faction "a\nb": did you mean "red"?`},
		{"red", nil, `unknown faction "red": none is defined`},
	} {
		if got := Unknown("faction", c.word, c.valid); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
