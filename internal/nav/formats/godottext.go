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

// A godotSection is one [kind key=value ...] heading of a .tscn or .tres file, and the
// properties under it. Values stay as text until they are needed.
type godotSection struct {
	kind       string
	line       int
	attributes [][]string // matches of godotAttribute
	properties []godotProperty
}

type godotProperty struct {
	name, value string
	line        int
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

func (s *godotSection) is(typeName string) bool {
	value, _ := s.attribute("type")
	return value == typeName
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
	return godotProperty{line: s.line}
}

func parseGodot(text string) ([]*godotSection, error) {
	var sections []*godotSection
	for line, entries := 1, 0; text != ""; {
		end, closed := godotStatementEnd(text)
		if !closed {
			return nil, &lineError{line, damaged("a bracket or quote is never closed, so the file may be cut short")}
		}
		statement := strings.TrimSpace(text[:end])
		name, value, isProperty := strings.Cut(statement, "=")
		switch {
		case strings.HasPrefix(statement, "["):
			kind, heading, _ := strings.Cut(strings.Trim(statement, "[]"), " ")
			attributes := godotAttribute.FindAllStringSubmatch(heading[:min(len(heading), maxGodotHeading)], -1)
			sections = append(sections, &godotSection{kind: kind, attributes: attributes, line: line})
			entries += 1 + len(attributes)
		case isProperty && len(sections) > 0 && !strings.HasPrefix(statement, ";"):
			last := sections[len(sections)-1]
			last.properties = append(last.properties, godotProperty{strings.TrimSpace(name), strings.TrimSpace(value), line})
			entries++
		}
		if entries > maxGodotEntries {
			return nil, tooMany("sections and properties", maxGodotEntries)
		}
		line += strings.Count(text[:end], "\n")
		text = text[end:]
	}
	return sections, nil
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
			return nil, &lineError{p.line, fmt.Errorf("%w: %s: %w", ErrDamaged, p.name, err)}
		}
		if len(values) == most {
			return nil, &lineError{p.line, tooMany("numbers in "+p.name, most)}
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
		err = &lineError{p.line, damaged("%s has %d numbers and needs %d", p.name, len(values), size)}
	}
	return values, err
}
