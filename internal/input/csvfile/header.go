package csvfile

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
)

// open finds the header: the first line that has the required columns, under any separator.
func open(path string, data []byte, s schema) (*table, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; in a spreadsheet, save it as CSV", path, err)
	}
	if err := checkLines(path, text); err != nil {
		return nil, err
	}
	best, bestFound := &table{}, 0
	// A header that starts with # is a comment if another comes before any row.
	var marked func() (*table, error)
	for above, rest := 0, text; above < maxTitleLines && rest != ""; above++ {
		line, after, _ := strings.Cut(rest, "\n")
		for _, separator := range separators {
			t := &table{path: path, line: above + 1, semicolons: separator == ';'}
			cells, _ := newReader(line, separator).Read() // a line that does not parse is no header
			t.setHeader(cells, s)
			found := len(s.required) - len(t.missing(s.required))
			if found == len(s.required) {
				start := func() (*table, error) { return t, t.start(after, separator, s) }
				if line[0] != '#' {
					return start()
				}
				if marked == nil || !strings.HasPrefix(line, "# ") {
					marked = start
				}
			}
			if found > bestFound {
				best, bestFound = t, found
			}
		}
		if rest = after; marked != nil && strings.TrimSpace(line) != "" && line[0] != '#' {
			break
		}
	}
	if marked != nil {
		return marked()
	}
	wanted := strings.Join(s.required, ",")
	if bestFound == 0 {
		return nil, fmt.Errorf("%s:1: there is no header; start the file with the line %s", path, wanted)
	}
	lost := best.missing(s.required)[0]
	if near := suggest.Nearest(lost, best.unknownColumns(s)); near != "" {
		return nil, best.errorf("the header has no column %q (is it %s?); it needs %s", lost, textfile.Quote(near), wanted)
	}
	return nil, best.errorf("the header has no column %q; it needs %s", lost, wanted)
}

// checkLines refuses a line that is too long.
func checkLines(path, text string) error {
	at := table{path: path}
	for line := range strings.Lines(text) {
		if at.line++; len(line) > maxLineBytes {
			return at.errorf("%w: the line is over %d KiB; check that this is a CSV file", textfile.ErrTooLarge, maxLineBytes>>10)
		}
	}
	return nil
}

// start readies t to read the rows after its header.
func (t *table) start(rows string, separator rune, s schema) error {
	if err := t.checkHeader(s); err != nil {
		return err
	}
	t.above = t.line
	rows, err := t.blankComments(rows, separator, s)
	t.reader = newReader(rows, separator)
	return err
}

func newReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t'
	return r
}

var joinWords = strings.NewReplacer(" ", "_", "-", "_")

// columnName makes "Two Way" and "two-way" the same as "two_way".
func columnName(cell string) string {
	return joinWords.Replace(strings.ToLower(strings.Join(strings.Fields(cell), " ")))
}

func (t *table) setHeader(cells []string, s schema) {
	t.columns = map[string]int{}
	t.written, t.filled = cells, make([]bool, len(cells))
	for i, cell := range cells {
		if name, marked := strings.CutPrefix(cell, "#"); marked && i == 0 && strings.TrimSpace(name) != "" {
			cell = name // as NumPy writes a header
		}
		t.header = append(t.header, columnName(cell))
	}
	t.resolveAliases(s)
	for i, name := range t.header {
		t.columns[name] = i
	}
}

var dropSeparators = strings.NewReplacer("_", "", ".", "")

// resolveAliases gives each column that the header lacks the first of its aliases that it has.
func (t *table) resolveAliases(s schema) {
	if s.aliases == nil {
		return
	}
	bare := make([]string, len(t.header))
	for i, name := range t.header {
		bare[i] = dropSeparators.Replace(name)
	}
	for _, column := range t.missing(s.columns()) {
		at := slices.IndexFunc(s.aliases[column], func(alias string) bool { return slices.Contains(bare, alias) })
		for i := range bare {
			if at >= 0 && bare[i] == s.aliases[column][at] {
				t.header[i], bare[i] = column, ""
			}
		}
	}
}

func (t *table) missing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(t.header, name) })
}

// unknownColumns returns the header's columns that are not read.
func (t *table) unknownColumns(s schema) []string {
	return slices.DeleteFunc(slices.Clone(t.header), func(name string) bool {
		return name == "" || slices.Contains(s.required, name) || slices.Contains(s.optional, name)
	})
}

// ignored lists the columns that are not read: by name, or by place if one has values and no name.
func (t *table) ignored(s schema) string {
	const listed = 12
	var names []string
	for i, name := range t.header {
		if name == "" && t.filled[i] {
			names = append(names, fmt.Sprintf("number %d, which has no name", i+1))
		} else if name != "" && !slices.Contains(s.columns(), name) {
			names = append(names, textfile.Quote(strings.TrimSpace(t.written[i])))
		}
	}
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return strings.Join(names, ", ")
}

// checkHeader refuses a column that appears twice, and one that would be ignored by mistake.
func (t *table) checkHeader(s schema) error {
	for _, name := range s.columns() {
		if first := slices.Index(t.header, name); first >= 0 && first != t.columns[name] {
			return t.errorf("the header has the column %q twice; remove or rename one", name)
		}
	}
	for _, name := range t.missing(s.optional) {
		if near := suggest.Nearest(name, t.unknownColumns(s)); suggest.IsTypo(near, name) {
			return t.errorf("unknown column %s: did you mean %q?", textfile.Quote(near), name)
		}
	}
	return nil
}
