// Package csvfile reads the CSV files of agents, path queries and links, as spreadsheets save
// them, and writes links. Each reader tells its warn, which may be nil, of the columns that it ignores.
package csvfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Limits on one file. Past either, it is refused.
const (
	MaxBytes = 256 << 20 // decompressed
	MaxRows  = 4_000_000
)

const (
	maxTitleLines = 50      // that may come before the header
	maxLineBytes  = 1 << 16 // keeps a line of bare separators from costing much memory
	separators    = ",;\t|"
)

// A schema names the columns that a file is read for.
type schema struct {
	required, optional []string
}

func (s schema) columns() []string { return slices.Concat(s.required, s.optional) }

// A table is a file whose header has been found. It is read a row at a time.
type table struct {
	path     string
	reader   *csv.Reader
	above    int // lines before the first row
	header   []string
	written  []string // the header as the file has it
	filled   []bool   // by column: some row has a value there
	columns  map[string]int
	mayComma bool // cells are separated by semicolons, as they are where the comma is the decimal mark
	// Once a number has shown which decimal mark the file uses, the other is refused.
	sawComma, sawPoint bool

	cells []string
	line  int
	err   error // the first fault in the row
}

// eachRow calls visit for every row of data, and stops at the first that it finds fault with.
func eachRow(path string, s schema, warn func(string), visit func(*table)) error {
	data, err := textfile.ReadBytes(path, MaxBytes)
	if err != nil {
		return err
	}
	return eachRowOf(path, data, s, warn, visit)
}

func eachRowOf(path string, data []byte, s schema, warn func(string), visit func(*table)) error {
	t, err := open(path, data, s)
	if err != nil {
		return err
	}
	for rows := 0; t.next(); rows++ {
		if rows == MaxRows {
			return fmt.Errorf("%s: %w: more than %d rows; split the file", path, textfile.ErrTooLarge, MaxRows)
		}
		visit(t)
	}
	if ignored := t.ignored(s); t.err == nil && warn != nil && ignored != "" {
		warn(fmt.Sprintf("%s:%d: ignored columns: %s (those that are read: %s)", path, t.above, ignored, strings.Join(s.columns(), ", ")))
	}
	return t.err
}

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
			t := &table{path: path, line: above + 1, mayComma: separator == ';'}
			cells, _ := newReader(line, separator).Read() // a line that does not parse is no header
			t.setHeader(cells)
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
	if near := suggest.Nearest(lost, best.strangers(s)); near != "" {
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

func (t *table) setHeader(cells []string) {
	t.columns = map[string]int{}
	t.written, t.filled = cells, make([]bool, len(cells))
	for i, cell := range cells {
		if name, marked := strings.CutPrefix(cell, "#"); marked && i == 0 && strings.TrimSpace(name) != "" {
			cell = name // as NumPy writes a header
		}
		t.header = append(t.header, columnName(cell))
		t.columns[t.header[i]] = i
	}
}

func (t *table) missing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(t.header, name) })
}

// strangers returns the header's columns that are not read.
func (t *table) strangers(s schema) []string {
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
		if near := suggest.Nearest(name, t.strangers(s)); suggest.IsSlip(near, name) {
			return t.errorf("unknown column %s: did you mean %q?", textfile.Quote(near), name)
		}
	}
	return nil
}

func (t *table) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.path, t.line, fmt.Errorf(format, args...))
}

// next moves to the next row that holds data. It is false at the end, and after a fault.
func (t *table) next() bool {
	for t.err == nil {
		cells, err := t.reader.Read()
		var syntax *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return false
		case errors.As(err, &syntax):
			t.line = t.above + syntax.StartLine
			t.err = t.errorf("%w; put a cell that has a quote in quotes, and double the quote inside", syntax.Err)
			return false
		}
		line, _ := t.reader.FieldPos(0)
		t.line = t.above + line
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) == 0 || t.repeatsHeader(cells) {
			continue
		}
		if t.cells = cells; len(cells) > len(t.header) {
			t.err = t.errorf("the row has %d cells and the header %d; look for a decimal comma, or a separator outside quotes", len(cells), len(t.header))
			return false
		}
		for i, cell := range cells {
			t.filled[i] = t.filled[i] || cell != ""
		}
		return true
	}
	return false
}

// repeatsHeader spots the seam between two files that were joined.
func (t *table) repeatsHeader(cells []string) bool {
	return len(cells) <= len(t.header) && len(cells) > 1 && slices.EqualFunc(cells, t.written[:len(cells)], func(cell, name string) bool {
		return strings.EqualFold(cell, strings.TrimSpace(name))
	})
}

// fail records the row's first fault.
func (t *table) fail(column, format string, args ...any) {
	if t.err == nil {
		t.err = t.errorf("column %s: %w", column, fmt.Errorf(format, args...))
	}
}

// cell returns a column's text, which is empty if the row or the header lacks it.
func (t *table) cell(column string) string {
	if index, found := t.columns[column]; found && index < len(t.cells) {
		return t.cells[index]
	}
	return ""
}

func (t *table) text(column string) string {
	text := t.cell(column)
	if text == "" {
		t.fail(column, "the cell is empty; fill it in or remove the row")
	}
	return text
}

func (t *table) number(column string) float64 {
	text := t.text(column)
	parse := textfile.Number
	// Without one of these signs, the comma could as well separate thousands.
	if strings.Contains(text, ",") && (t.mayComma || t.sawComma || !couldBeThousands(text)) {
		t.sawComma, parse = true, textfile.CommaNumber
	}
	if t.sawPoint = t.sawPoint || strings.Contains(text, "."); t.sawComma && t.sawPoint {
		t.fail(column, "at %s, the file's numbers have both points and commas; write them all like 1234.5", textfile.Quote(text))
	}
	value, err := parse(text)
	if err != nil {
		t.fail(column, "%w", err)
	}
	return value
}

// couldBeThousands is true of 1,234 and false of 0,234 and 1,23.
func couldBeThousands(text string) bool {
	whole, rest, _ := strings.Cut(strings.TrimLeft(text, "+-\u2212"), ",")
	return len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && len(rest) >= 3 && (len(rest) == 3 || rest[3] == ',' || rest[3] == '.')
}

func (t *table) point(x, y, z string) msg.Point {
	var p msg.Point
	for i, column := range []string{x, y, z} {
		if p[i] = t.number(column); math.Abs(p[i]) > msg.MaxCoordinate {
			t.fail(column, "%g is too far out; coordinates lie within %g of the origin", p[i], float64(msg.MaxCoordinate))
		}
	}
	return p
}
