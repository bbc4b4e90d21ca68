// Package csvfile reads the CSV files of agents, movers, traces, obstacles, points, path queries and links, as
// spreadsheets save them, and writes links. Each reader tells its warn, which may be nil, of the columns that it ignores.
package csvfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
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
	// aliases has other names of some columns, in order of preference and without separators.
	aliases map[string][]string
}

func (s schema) columns() []string { return slices.Concat(s.required, s.optional) }

// A table is a file whose header has been found. It is read a row at a time.
type table struct {
	path       string
	reader     *csv.Reader
	above      int // lines before the first row
	header     []string
	written    []string // the header as the file has it
	filled     []bool   // by column: some row has a value there
	columns    map[string]int
	semicolons bool // cells are separated by semicolons, as they are where the comma is the decimal mark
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
