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

// A value is one part of a world file, with its place for errors. Reading it as what it is
// not gives a zero result and notes the fault. The file's first fault is the one reported.
type value struct {
	fault *error // shared by the file's values
	file  string
	line  int
	path  string // such as profiles.soldier.threat.range
	key   string // in the mapping that holds it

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

func (v *value) refuse(format string, args ...any) {
	if *v.fault == nil {
		*v.fault = v.errorf(format, args...)
	}
}

// check refuses v for an error that is not nil.
func (v *value) check(err error) {
	if err != nil {
		v.refuse("%w", err)
	}
}

// must reports ok, and if that is false refuses v for not being what the field takes.
func (v *value) must(ok bool, what string) bool {
	switch {
	case ok:
	case strings.ContainsAny(v.scalar, ":="):
		v.refuse("this must be %s, but it is %s (write \"key: value\", with a colon and a space)", what, v.describe())
	default:
		v.refuse("this must be %s, but it is %s", what, v.describe())
	}
	return ok
}

func (v *value) text(what string) string {
	v.must(v.shape == scalar, what)
	return strings.TrimSpace(v.scalar)
}

// number returns v, which must lie from low to high.
func (v *value) number(low, high float64) float64 {
	x, err := textfile.Number(strings.ReplaceAll(v.text("a number"), "_", ""))
	if v.check(err); x < low || x > high {
		v.refuse("%g is out of range; give a number from %g to %g", x, low, high)
	}
	return x + 0 // adding 0 turns -0 into 0
}

// numbers fills dst from a list of that many numbers, shown in errors by example.
func (v *value) numbers(dst []float64, example string) {
	if v.must(v.shape == list, "a list such as "+example); len(v.children) != len(dst) {
		v.refuse("this has %d numbers and needs %d, as in %s; decimals take a point, not a comma", len(v.children), len(dst), example)
		return
	}
	for i, item := range v.children {
		dst[i] = item.number(-msg.MaxCoordinate, msg.MaxCoordinate)
	}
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
func (v *value) choice(what string, words ...string) int {
	return v.index(what, strings.ToLower(v.text("one of "+strings.Join(words, ", "))), words)
}

// index returns the place in names of a name that v gives.
func (v *value) index(what, name string, names []string) int {
	index := slices.Index(names, name)
	if index < 0 && *v.fault == nil {
		v.refuse("%s", suggest.Unknown(what, name, names))
	}
	return max(index, 0)
}

// items returns the items of a list. A lone value stands for a list of one.
func (v *value) items() []*value {
	if v.shape == list || v.shape == null {
		return v.children
	}
	return []*value{v}
}

// indices returns the ascending places in names of the names that v lists.
func (v *value) indices(what string, names []string) (found []int) {
	for _, item := range v.items() {
		found = append(found, item.index(what, item.text("a name"), names))
	}
	if *v.fault != nil {
		return nil
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// fields are the entries of a mapping whose keys are fixed.
type fields struct {
	whole *value
	byKey map[string]*value
}

// fields checks that v is a mapping, or empty, with no keys but these, in any letter case.
func (v *value) fields(keys ...string) fields {
	f := fields{whole: v, byKey: map[string]*value{}}
	v.must(v.shape == mapping || v.isNull(), "a mapping with keys from "+strings.Join(keys, ", "))
	for _, child := range v.children {
		key := strings.ToLower(child.key)
		_, notNumber := textfile.Number(key)
		at := *v
		at.line = child.line
		switch {
		case f.byKey[key] != nil:
			child.refuse("this duplicate key is also at line %d; keep one of them", f.byKey[key].line)
		case slices.Contains(keys, key):
			f.byKey[key] = child
		case child.isNull() && notNumber == nil:
			at.refuse("there is a stray %s after a comma; write decimals with a point, as in 1.5", key)
		case child.isNull() && strings.ContainsAny(key, ":="):
			at.refuse("%s is not a key and a value; write \"key: value\", with a colon and a space", textfile.Quote(child.key))
		default:
			at.index("key", child.key, keys)
		}
	}
	return f
}

// get returns the entry with the key. One that was left out is null, and placed at the mapping.
func (f fields) get(key string) *value {
	if v := f.byKey[key]; v != nil {
		return v
	}
	return &value{fault: f.whole.fault, file: f.whole.file, line: f.whole.line, path: join(f.whole.path, key), key: key}
}

// setNumber stores the entry with the key in target, unless it was left out.
func (f fields) setNumber(target *float64, key string, low, high float64) {
	if v := f.byKey[key]; v != nil {
		*target = v.number(low, high)
	}
}

// A naming says what one section of the file may call its entries.
type naming struct {
	what       string
	most       int
	inFormulas bool
}

// entries returns the entries of a mapping whose keys are the user's names, in order of name.
func (v *value) entries(n naming) []*value {
	v.must(v.shape == mapping || v.isNull(), "a mapping, with a line \"name: ...\" for each "+n.what)
	if len(v.children) > n.most {
		v.refuse("there are %d of these and the limit is %d; merge or remove some", len(v.children), n.most)
	}
	for _, child := range v.children {
		n.check(child, child.key)
	}
	if *v.fault != nil {
		return nil
	}
	return slices.SortedFunc(slices.Values(v.children), func(a, b *value) int { return cmp.Compare(a.key, b.key) })
}

func (n naming) check(at *value, name string) {
	quoted := textfile.Quote(name)
	switch {
	case !n.inFormulas && !msg.ValidName(name):
		at.refuse("%s cannot name a %s; use 1 to %d letters, digits, _ or -", quoted, n.what, msg.MaxNameBytes)
	case !n.inFormulas:
	case !msg.ValidName(name) || strings.Contains(name, "-") || name[0] >= '0' && name[0] <= '9':
		at.refuse("%s cannot name a %s, because formulas use the name; use 1 to %d letters, digits or _, and do not start with a digit", quoted, n.what, msg.MaxNameBytes)
	case formula.Reserved(name):
		at.refuse("%s is reserved, because formulas give it a meaning of their own; choose another name for the %s", quoted, n.what)
	}
}

func keysOf(entries []*value) []string {
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.key
	}
	return keys
}
