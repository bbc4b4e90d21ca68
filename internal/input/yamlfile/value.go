package yamlfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Shape is what sort of value a Value is.
type Shape uint8

// The shapes.
const (
	Null Shape = iota // left empty, or left out
	Scalar
	List
	Mapping
)

// A Value is one part of a file, with its place for errors. Reading it as what it is
// not gives a zero result and notes the fault. The file's first fault is the one reported.
type Value struct {
	fault *error // shared by the file's values
	File  string
	line  int
	path  string // such as profiles.soldier.threat.range
	Key   string // in the mapping that holds it

	Shape    Shape
	Scalar   string // as written, without quotes
	Children []*Value
}

// Errorf returns an error that begins with v's file, line and field.
func (v *Value) Errorf(format string, args ...any) error {
	place := v.File
	if v.line > 0 {
		place += fmt.Sprintf(":%d", v.line)
	}
	if v.path != "" {
		place += ": " + v.path
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// IsNull reports whether v was left empty, or left out.
func (v *Value) IsNull() bool { return v.Shape == Null }

func (v *Value) describe() string {
	switch v.Shape {
	case Scalar:
		return textfile.Quote(v.Scalar)
	case List:
		return "a list"
	case Mapping:
		return "a mapping"
	}
	return "empty"
}

// Err returns the file's first fault, if there is one.
func (v *Value) Err() error { return *v.fault }

// Refuse notes a fault at v.
func (v *Value) Refuse(format string, args ...any) {
	if *v.fault == nil {
		*v.fault = v.Errorf(format, args...)
	}
}

// Check refuses v for an error that is not nil.
func (v *Value) Check(err error) {
	if err != nil {
		v.Refuse("%w", err)
	}
}

// Must reports ok, and if that is false refuses v for not being what the field takes.
func (v *Value) Must(ok bool, what string) bool {
	switch {
	case ok:
	case strings.ContainsAny(v.Scalar, ":="):
		v.Refuse("this must be %s, but it is %s (write \"key: value\", with a colon and a space)", what, v.describe())
	default:
		v.Refuse("this must be %s, but it is %s", what, v.describe())
	}
	return ok
}

// Text returns v, which must be a scalar: what the field takes.
func (v *Value) Text(what string) string {
	v.Must(v.Shape == Scalar, what)
	return strings.TrimSpace(v.Scalar)
}

// Number returns v, which must lie from low to high.
func (v *Value) Number(low, high float64) float64 {
	x, err := textfile.Number(strings.ReplaceAll(v.Text("a number"), "_", ""))
	if v.Check(err); x < low || x > high {
		v.Refuse("%g is out of range; give a number from %g to %g", x, low, high)
	}
	return x + 0 // adding 0 turns -0 into 0
}

// Numbers fills dst from a list of that many numbers, shown in errors by example.
func (v *Value) Numbers(dst []float64, example string) {
	if v.Must(v.Shape == List, "a list such as "+example); len(v.Children) != len(dst) {
		v.Refuse("this has %d numbers and needs %d, as in %s; decimals take a point, not a comma", len(v.Children), len(dst), example)
		return
	}
	for i, item := range v.Children {
		dst[i] = item.Number(-msg.MaxCoordinate, msg.MaxCoordinate)
	}
}

// Duration returns a time that is written with its unit.
func (v *Value) Duration() time.Duration {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.Scalar, " ", "")))
	v.Must(err == nil, "a time with its unit, such as 30s, 1.5m or 500ms")
	return d
}

// Truth returns v as a boolean, and whether it is one.
func (v *Value) Truth() (truth, ok bool) {
	switch strings.ToLower(v.Scalar) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Choice returns the index of v among fixed words, in any letter case.
func (v *Value) Choice(what string, words ...string) int {
	return v.Index(what, strings.ToLower(v.Text("one of "+strings.Join(words, ", "))), words)
}

// Index returns the place in names of a name that v gives.
func (v *Value) Index(what, name string, names []string) int {
	index := slices.Index(names, name)
	if index < 0 && *v.fault == nil {
		v.Refuse("%s", suggest.Unknown(what, name, names))
	}
	return max(index, 0)
}

// Items returns the items of a list. A lone value stands for a list of one.
func (v *Value) Items() []*Value {
	if v.Shape == List || v.Shape == Null {
		return v.Children
	}
	return []*Value{v}
}

// Indices returns the ascending places in names of the names that v lists.
func (v *Value) Indices(what string, names []string) (found []int) {
	for _, item := range v.Items() {
		found = append(found, item.Index(what, item.Text("a name"), names))
	}
	if *v.fault != nil {
		return nil
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Fields are the entries of a mapping whose keys are fixed.
type Fields struct {
	*Value
	Given map[string]*Value
}

// Fields checks that v is a mapping, or empty, with no keys but these, in any letter case.
func (v *Value) Fields(keys ...string) Fields {
	f := Fields{Value: v, Given: map[string]*Value{}}
	v.Must(v.Shape == Mapping || v.IsNull(), "a mapping with keys from "+strings.Join(keys, ", "))
	for _, child := range v.Children {
		key := strings.ToLower(child.Key)
		_, notNumber := textfile.Number(key)
		at := *v
		at.line = child.line
		switch {
		case f.Given[key] != nil:
			child.Refuse("this duplicate key is also at line %d; keep one of them", f.Given[key].line)
		case slices.Contains(keys, key):
			f.Given[key] = child
		case child.IsNull() && notNumber == nil:
			at.Refuse("there is a stray %s after a comma; write decimals with a point, as in 1.5", key)
		case child.IsNull() && strings.ContainsAny(key, ":="):
			at.Refuse("%s is not a key and a value; write \"key: value\", with a colon and a space", textfile.Quote(child.Key))
		default:
			at.Index("key", child.Key, keys)
		}
	}
	return f
}

// Get returns the entry with the key. One that was left out is null, and placed at the mapping.
func (f Fields) Get(key string) *Value {
	if v := f.Given[key]; v != nil {
		return v
	}
	return &Value{fault: f.fault, File: f.File, line: f.line, path: join(f.path, key), Key: key}
}

// SetNumber stores the entry with the key in target, unless it was left out.
func (f Fields) SetNumber(target *float64, key string, low, high float64) {
	if v := f.Given[key]; v != nil {
		*target = v.Number(low, high)
	}
}
