package formula

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
)

// quotedArea finds the one place for quotes. Levels name their own areas, and may use any text.
var quotedArea = regexp.MustCompile(`\barea\s*\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*\)`)

// area compiles area(name).
func (c *compiler) area(arg ast.Node, column int) error {
	var name string
	switch arg := arg.(type) {
	case *ast.IdentifierNode:
		name = arg.Value
	case *ast.StringNode:
		name = arg.Value
	case *ast.IntegerNode:
		name = strconv.Itoa(arg.Value)
	default:
		return errorAt(column, `area takes an area's name; put one that is not a word or a whole number in quotes, as in area("deep-water")`)
	}
	index := slices.Index(c.names.Areas, name)
	if index < 0 {
		return errorAt(columnOf(arg), "%s", suggest.Unknown("area", name, c.names.Areas))
	}
	if !plainName.MatchString(name) || slices.Contains(parserWords, name) {
		name = strconv.Quote(name)
	}
	c.term(Term{Reads: Area, Area: index, Text: spell("area", name), Column: column, NameColumn: columnOf(arg)})
	return nil
}

var plainName = regexp.MustCompile(`^([A-Za-z_]\w*|0|[1-9]\d{0,8})$`)
