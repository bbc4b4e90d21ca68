package csvfile

import (
	"fmt"
	"math"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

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
	if strings.Contains(text, ",") && (t.semicolons || t.sawComma || !couldBeThousands(text)) {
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

// truth reads a boolean, which is false if the cell is empty.
func (t *table) truth(column string) bool {
	switch text := t.cell(column); strings.ToLower(text) {
	case "1", "1.0", "true", "t", "yes", "y":
		return true
	case "0", "0.0", "false", "f", "no", "n", "":
	default:
		t.fail(column, "%s is neither true nor false; write true or false, or 1 or 0", textfile.Quote(text))
	}
	return false
}
