package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type shape uint8

const (
	null shape = iota // left empty, or left out
	scalar
	list
	mapping
)

// A value is one part of a world file, with its place for errors.
type value struct {
	file string
	line int
	path string // such as profiles.soldier.threat.range
	key  string // in the mapping that holds it

	shape    shape
	scalar   string // as written, without quotes
	children []*value
}

// errorf returns an error that begins with v's file, line and field.
func (v *value) errorf(format string, args ...any) error {
	place := v.file
	if v.line > 0 {
		place += fmt.Sprintf(":%d", v.line)
	}
	if v.path != "" {
		place += ": " + v.path
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

func (v *value) isNull() bool { return v.shape == null }

func (v *value) describe() string {
	switch v.shape {
	case scalar:
		return textfile.Quote(v.scalar)
	case list:
		return "a list"
	case mapping:
		return "a mapping"
	}
	return "empty"
}

// expected refuses v for not being what the field takes.
func (v *value) expected(what string) error {
	hint := ""
	if strings.ContainsAny(v.scalar, ":=") {
		hint = " (write \"key: value\", with a colon and a space)"
	}
	return v.errorf("this must be %s, but it is %s%s", what, v.describe(), hint)
}

func (v *value) text() (string, error) {
	if v.shape != scalar {
		return "", v.expected("text")
	}
	return strings.TrimSpace(v.scalar), nil
}

// number returns v, which must lie from low to high.
func (v *value) number(low, high float64) (float64, error) {
	if v.shape != scalar {
		return 0, v.expected("a number")
	}
	x, err := textfile.Number(strings.ReplaceAll(strings.TrimSpace(v.scalar), "_", ""))
	if err != nil {
		return 0, v.errorf("%w", err)
	}
	if x < low || x > high {
		return 0, v.errorf("%g is out of range; give a number from %g to %g", x, low, high)
	}
	return x + 0, nil // adding 0 turns -0 into 0
}

// numbers returns a list of count numbers, shown in errors by example.
func (v *value) numbers(count int, example string) ([]float64, error) {
	if v.shape != list {
		return nil, v.expected("a list such as " + example)
	}
	if len(v.children) != count {
		return nil, v.errorf("this has %d numbers and needs %d, as in %s; decimals take a point, not a comma", len(v.children), count, example)
	}
	values := make([]float64, count)
	for i, item := range v.children {
		var err error
		if values[i], err = item.number(-msg.MaxCoordinate, msg.MaxCoordinate); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// truth returns v as a boolean, and whether it is one.
func (v *value) truth() (truth, ok bool) {
	switch strings.ToLower(v.scalar) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// choice returns the index of v among fixed words, in any letter case.
func (v *value) choice(what string, words ...string) (int, error) {
	if v.shape != scalar {
		return 0, v.expected("one of " + strings.Join(words, ", "))
	}
	index := slices.Index(words, strings.ToLower(strings.TrimSpace(v.scalar)))
	if index < 0 {
		return 0, v.errorf("%s", suggest.Unknown(what, v.scalar, words))
	}
	return index, nil
}

// items returns the items of a list. A lone value stands for a list of one.
func (v *value) items() []*value {
	if v.shape == list || v.shape == null {
		return v.children
	}
	return []*value{v}
}

// indices returns the ascending places in names of the names that v lists.
func (v *value) indices(what string, names []string) ([]int, error) {
	var found []int
	for _, item := range v.items() {
		name, err := item.text()
		if err != nil {
			return nil, item.expected("a name")
		}
		index := slices.Index(names, name)
		if index < 0 {
			return nil, item.errorf("%s", suggest.Unknown(what, name, names))
		}
		found = append(found, index)
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// fields are the entries of a mapping whose keys are fixed.
type fields struct {
	whole *value
	byKey map[string]*value
}

// fields checks that v is a mapping, or empty, with no keys but these, in any letter case.
func (v *value) fields(keys ...string) (fields, error) {
	f := fields{whole: v, byKey: map[string]*value{}}
	if v.shape != mapping && v.shape != null {
		return f, v.expected("a mapping with keys from " + strings.Join(keys, ", "))
	}
	for _, child := range v.children {
		key := strings.ToLower(child.key)
		_, notNumber := textfile.Number(key)
		at := *v
		at.line = child.line
		switch {
		case f.byKey[key] != nil:
			return f, child.errorf("this duplicate key is also at line %d; keep one of them", f.byKey[key].line)
		case slices.Contains(keys, key):
			f.byKey[key] = child
		case child.isNull() && notNumber == nil:
			return f, at.errorf("there is a stray %s after a comma; write decimals with a point, as in 1.5", key)
		case child.isNull() && strings.ContainsAny(key, ":="):
			return f, at.errorf("%s is not a key and a value; write \"key: value\", with a colon and a space", textfile.Quote(child.key))
		default:
			return f, at.errorf("%s", suggest.Unknown("key", child.key, keys))
		}
	}
	return f, nil
}

// get returns the entry with the key. One that was left out is null, and placed at the mapping.
func (f fields) get(key string) *value {
	if v := f.byKey[key]; v != nil {
		return v
	}
	return &value{file: f.whole.file, line: f.whole.line, path: join(f.whole.path, key), key: key}
}

// setNumber stores the entry with the key in target, unless it was left out.
func (f fields) setNumber(target *float64, key string, low, high float64) (err error) {
	if v := f.byKey[key]; v != nil {
		*target, err = v.number(low, high)
	}
	return err
}

// A naming says what one section of the file may call its entries.
type naming struct {
	what       string
	most       int
	inFormulas bool
}

// entries returns the entries of a mapping whose keys are the user's names, in order of name.
func (v *value) entries(n naming) ([]*value, error) {
	if v.shape != mapping && v.shape != null {
		return nil, v.expected("a mapping, with a line \"name: ...\" for each " + n.what)
	}
	if len(v.children) > n.most {
		return nil, v.errorf("there are %d of these and the limit is %d; merge or remove some", len(v.children), n.most)
	}
	for _, child := range v.children {
		if err := n.check(child, child.key); err != nil {
			return nil, err
		}
	}
	byKey := func(a, b *value) int { return cmp.Compare(a.key, b.key) }
	return slices.SortedFunc(slices.Values(v.children), byKey), nil
}

func (n naming) check(at *value, name string) error {
	quoted := textfile.Quote(name)
	switch {
	case !n.inFormulas && !msg.ValidName(name):
		return at.errorf("%s cannot name a %s; use 1 to %d letters, digits, _ or -", quoted, n.what, msg.MaxNameBytes)
	case !n.inFormulas:
		return nil
	case !msg.ValidName(name) || strings.Contains(name, "-") || name[0] >= '0' && name[0] <= '9':
		return at.errorf("%s cannot name a %s, because formulas use the name; use 1 to %d letters, digits or _, and do not start with a digit", quoted, n.what, msg.MaxNameBytes)
	case formula.Reserved(name):
		return at.errorf("%s is reserved, because formulas give it a meaning of their own; choose another name for the %s", quoted, n.what)
	}
	return nil
}

func keysOf(entries []*value) []string {
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.key
	}
	return keys
}
