package formats

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
)

const (
	maxGodotEntries = 2_000_000 // sections, attributes and properties together
	maxGodotHeading = 4096      // bytes of a heading that are looked at; what is read comes first
)

// A godotFile is a .tscn or a .tres. That of an imported model is empty.
type godotFile struct {
	path      string // empty for the file being imported
	sections  []*godotSection
	resources map[string]*godotSection // by kind and id, such as "sub_resource 1", or "resource " for one with no id
}

// A godotSection is one [kind key=value ...] heading and the properties under it. Values stay as
// text until they are needed.
type godotSection struct {
	godotLine
	kind       string
	attributes [][]string // matches of godotAttribute
	properties []godotProperty
}

type godotProperty struct {
	godotLine
	name, value string
}

// A godotLine is where a section or a property is written.
type godotLine struct {
	file *godotFile
	line int
}

func (at godotLine) fault(err error) error { return at.file.within(&lineError{at.line, err}) }

// within names the file in an error, unless it is the one being imported.
func (f *godotFile) within(err error) error {
	if f.path == "" {
		return err
	}
	return withPath(f.path, err)
}

// navigationMesh returns the mesh if that is what the file is, or else nil.
func (f *godotFile) navigationMesh() *godotSection {
	if len(f.sections) > 0 {
		if kind, _ := f.sections[0].attribute("type"); kind == "NavigationMesh" {
			return f.resources["resource "]
		}
	}
	return nil
}

var godotAttribute = regexp.MustCompile(`(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|\w+\([^)]*\)|[^\s\]]+)`)

// attribute returns a value from the heading, without its quotes.
func (s *godotSection) attribute(name string) (value string, found bool) {
	for _, match := range s.attributes {
		if match[1] == name {
			return strings.Trim(match[2], `"`), true
		}
	}
	return "", false
}

// property returns the first of the named properties that is set: Godot 3 and 4 differ in
// their names. If none is, its value is empty.
func (s *godotSection) property(names ...string) godotProperty {
	for _, name := range names {
		for _, p := range s.properties {
			if p.name == name {
				return p
			}
		}
	}
	return godotProperty{}
}

func parseGodot(path, text string) (*godotFile, error) {
	f := &godotFile{path: path, resources: map[string]*godotSection{}}
	var section *godotSection
	for at, entries := (godotLine{f, 1}), 0; text != ""; {
		end, closed := godotStatementEnd(text)
		if !closed {
			return nil, at.fault(damaged("a bracket or quote is never closed, so the file may be cut short"))
		}
		statement := strings.TrimSpace(text[:end])
		name, value, isProperty := strings.Cut(statement, "=")
		switch {
		case strings.HasPrefix(statement, "["):
			kind, heading, _ := strings.Cut(strings.Trim(statement, "[]"), " ")
			attributes := godotAttribute.FindAllStringSubmatch(heading[:min(len(heading), maxGodotHeading)], -1)
			section = &godotSection{godotLine: at, kind: kind, attributes: attributes}
			id, _ := section.attribute("id")
			f.sections, f.resources[kind+" "+id] = append(f.sections, section), section
			entries += 1 + len(attributes)
		case isProperty && section != nil && !strings.HasPrefix(statement, ";"):
			section.properties = append(section.properties, godotProperty{at, strings.TrimSpace(name), strings.TrimSpace(value)})
			entries++
		}
		if entries > maxGodotEntries {
			return nil, f.within(tooMany("sections and properties", maxGodotEntries))
		}
		at.line += strings.Count(text[:end], "\n")
		text = text[end:]
	}
	return f, nil
}

// godotStatementEnd finds the first line end that is outside brackets and strings.
func godotStatementEnd(text string) (end int, closed bool) {
	depth, quoted, comment := 0, false, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' && !quoted && depth <= 0:
			return i + 1, true
		case comment:
			comment = c != '\n'
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ';':
			comment = true
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	return len(text), !quoted && depth <= 0
}

// arguments returns what lies between the first pair of round brackets, and what follows.
func arguments(value string) (inside, rest string) {
	_, rest, _ = strings.Cut(value, "(")
	inside, rest, _ = strings.Cut(rest, ")")
	return strings.TrimSpace(inside), rest
}

// numbers reads a list with commas between, of at most the given length.
func (p godotProperty) numbers(list string, most int) ([]float64, error) {
	var values []float64
	for word := range strings.SplitSeq(list, ",") {
		if word = strings.TrimSpace(word); word == "" {
			continue
		}
		value, err := textfile.Number(word)
		if err != nil {
			return nil, p.fault(fmt.Errorf("%w: %s: %w", ErrDamaged, p.name, err))
		}
		if len(values) == most {
			return nil, p.fault(tooMany("numbers in "+p.name, most))
		}
		values = append(values, value)
	}
	return values, nil
}

// tuple reads a value such as Vector3(1, 2, 3), which must have size numbers.
func (p godotProperty) tuple(size int) ([]float64, error) {
	inside, _ := arguments(p.value)
	values, err := p.numbers(inside, 64)
	if err == nil && len(values) != size {
		err = p.fault(damaged("%s has %d numbers and needs %d", p.name, len(values), size))
	}
	return values, err
}

// number reads a value from 0 to most.
func (p godotProperty) number(ifUnset, most float64) (float64, error) {
	if p.value == "" {
		return ifUnset, nil
	}
	number, err := textfile.Number(p.value)
	if err != nil || number < 0 || number > most {
		return 0, p.fault(fmt.Errorf("%s is %s; use a number from 0 to %.0f", p.name, textfile.Quote(p.value), most))
	}
	return number, nil
}

func (p godotProperty) isResource() bool {
	return strings.HasPrefix(p.value, "SubResource") || strings.HasPrefix(p.value, "ExtResource")
}

// resource returns the section that a SubResource(id) or an ExtResource(id) names.
func (p godotProperty) resource() (*godotSection, error) {
	id, _ := arguments(p.value)
	id, kind := strings.Trim(id, `"`), "ext_resource "
	if strings.HasPrefix(p.value, "SubResource") {
		kind = "sub_resource "
	}
	if section := p.file.resources[kind+id]; section != nil {
		return section, nil
	}
	return nil, p.fault(damaged("there is no resource %s", textfile.Quote(id)))
}
