// Package suggest helps an error message name the valid word nearest to a mistyped one.
package suggest

import (
	"fmt"
	"strings"
)

const (
	maxCompared = 64 // characters of a word that count, which bounds the work
	maxListed   = 8  // more valid words than this are not listed
)

// Nearest returns the valid word with the least edit distance from word,
// ignoring case, and the first of several that tie. It returns "" if there are none.
func Nearest(word string, valid []string) string {
	best, least := "", 0
	typed := letters(word)
	for _, v := range valid {
		if d := distance(typed, letters(v)); best == "" || d < least {
			best, least = v, d
		}
	}
	return best
}

// Unknown words the refusal of a name, such as:
//
//	unknown faction "rde": did you mean "red"? (valid: blue, red)
func Unknown(what, word string, valid []string) string {
	text := fmt.Sprintf("unknown %s %.80q", what, word)
	if len(valid) == 0 {
		return text + ": none is defined"
	}
	nearest, listed := Nearest(word, valid), len(valid) <= maxListed
	switch {
	case resembles(word, nearest):
		text += fmt.Sprintf(": did you mean %q?", nearest)
		listed = listed && len(valid) > 1
	case !listed:
		text += fmt.Sprintf(": the nearest is %q", nearest)
	}
	if listed {
		text += " (valid: " + strings.Join(valid, ", ") + ")"
	}
	return text
}

// resembles reports whether two words share about half their letters, or one contains the other.
func resembles(word, valid string) bool {
	a, b := letters(word), letters(valid)
	return 5*distance(a, b) <= 3*max(len(a), len(b)) || strings.Contains(string(a), string(b)) || strings.Contains(string(b), string(a))
}

func letters(word string) []rune {
	return []rune(strings.ToLower(word[:min(len(word), maxCompared)]))
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			d := last[j]
			if a[i] != b[j] {
				d++
			}
			d = min(d, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row[j+1] = d
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}

// IsTypo reports whether word is so near to valid that it was probably meant for it.
func IsTypo(word, valid string) bool {
	return word != "" && valid != "" && distance(letters(word), letters(valid)) <= 1+len(valid)/8
}
