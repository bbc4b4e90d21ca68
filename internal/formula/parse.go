package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// Parse compiles a formula. Its errors are of type *Error.
func Parse(src string, n *Names) (*Program, error) {
	if err := checkText(src); err != nil {
		return nil, err
	}
	tree, err := parser.ParseWithConfig(src, &conf.Config{Functions: parserBuiltins})
	if err != nil {
		return nil, syntaxError(src, err)
	}
	c := compiler{names: n, program: &Program{source: src, factions: n.Factions}}
	if err := c.expression(tree.Node); err != nil {
		return nil, err
	}
	if err := c.program.limitDistances(); err != nil {
		return nil, err
	}
	return c.program, nil
}

// parserBuiltins makes the parser read calls of its own built-in functions as
// plain calls, which leaves names like "count" and "find" free for kinds.
var parserBuiltins = func() conf.FunctionsTable {
	table := conf.FunctionsTable{}
	for _, f := range builtin.Builtins {
		table[f.Name] = f
	}
	return table
}()

// checkText applies the limits that bound the parser's work, and refuses the
// characters that only the parser's wider language has a use for.
func checkText(src string) error {
	if len(src) > MaxLength {
		return limitAt(utf8.RuneCountInString(src[:MaxLength])+1, "the formula is %d bytes long and the limit is %d; move parts of it into named maps", len(src), MaxLength)
	}
	if strings.TrimSpace(src) == "" {
		return errorAt(1, "the formula is empty")
	}
	var open []int // the columns of unclosed brackets
	column, quoted := 0, quotedArea.FindAllStringSubmatchIndex(src, -1)
	for at, r := range src {
		column++
		switch {
		case slices.ContainsFunc(quoted, func(match []int) bool { return match[2] <= at && at < match[3] }):
		case r == '(':
			if open = append(open, column); len(open) > MaxDepth {
				return limitAt(column, "brackets are nested more than %d deep", MaxDepth)
			}
		case r == ')':
			if len(open) == 0 {
				return errorAt(column, "this bracket closes nothing")
			}
			open = open[:len(open)-1]
		case r == '"' || r == '\'':
			return errorAt(column, "write names without quotes")
		case r == '&' || r == '|':
			return errorAt(column, "unexpected %q; %s", r, logicHint)
		case strings.HasPrefix(src[at:], "//") || strings.HasPrefix(src[at:], "/*"):
			return errorAt(column, "unexpected %q; formulas have no comments, and one / divides", src[at:at+2])
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsSpace(r) && !strings.ContainsRune("_.,+-*/^<>=!", r):
			return errorAt(column, "unexpected %q; %s", r, operatorHint)
		}
	}
	if len(open) > 0 {
		return errorAt(open[len(open)-1], "this bracket is never closed")
	}
	return nil
}

const (
	operatorHint = "the operators are + - * / ^ < <= > >= == !="
	logicHint    = `comparisons give 1 or 0, so write a * b for "and", max(a, b) for "or" and 1 - a for "not"`
)

// tokenHints say what a misplaced token was probably meant for.
var tokenHints = map[string]string{
	"=": "; to compare, write ==",
	",": "; commas only separate a function's arguments, so write decimals like 1.5",
}

// syntaxError restates an error of the parser.
func syntaxError(src string, err error) error {
	var at *file.Error
	if !errors.As(err, &at) {
		return errorAt(1, "%v", err)
	}
	text := []rune(src)
	switch {
	case strings.Contains(at.Message, "EOF"), strings.Contains(at.Message, "unexpected end"):
		return errorAt(len(text)+1, "the formula ends too soon")
	case strings.HasPrefix(at.Message, "unexpected token") && at.From < at.To && at.To <= len(text):
		token := string(text[at.From:at.To])
		return errorAt(at.From+1, "unexpected %q%s", token, tokenHints[token])
	}
	return errorAt(min(at.From, len(text))+1, "%s", at.Message)
}

// A compiler turns the parser's tree into steps, in postfix order.
type compiler struct {
	names   *Names
	program *Program
	visited int // nodes of the tree, which bounds the work even where constants fold
}

func columnOf(n ast.Node) int { return n.Location().From + 1 }

var operators = map[string]opcode{
	"+": opAdd, "-": opSub, "*": opMul, "/": opDiv, "^": opPow, "**": opPow,
	"<": opLess, "<=": opAtMost, ">": opMore, ">=": opAtLeast, "==": opEqual, "!=": opUnequal,
	// checkText lets no & through: this is how the parser joins a < b < c.
	"&&": opMul,
}

func (c *compiler) expression(n ast.Node) error {
	if c.visited++; c.visited > MaxSteps {
		return limitAt(columnOf(n), "the formula has more than %d parts; move some into named maps", MaxSteps)
	}
	switch n := n.(type) {
	case *ast.IntegerNode:
		c.number(float64(n.Value))
		return nil
	case *ast.FloatNode:
		if n.Value > MaxValue {
			return errorAt(columnOf(n), "%g is too large; the limit is %g", n.Value, MaxValue)
		}
		c.number(n.Value)
		return nil
	case *ast.IdentifierNode:
		return c.namedMap(n)
	case *ast.CallNode:
		return c.call(n)
	case *ast.UnaryNode:
		switch n.Operator {
		case "+":
			return c.expression(n.Node)
		case "-":
			return c.apply(opNegate, n.Node)
		}
		return unknownOperator(n, n.Operator)
	case *ast.BinaryNode:
		op, ok := operators[n.Operator]
		if !ok {
			return unknownOperator(n, n.Operator)
		}
		return c.fold(op, n.Left, n.Right)
	}
	return errorAt(columnOf(n), "expected a number, a named map or a call such as KIND(enemies)")
}

func unknownOperator(n ast.Node, operator string) error {
	cure := operatorHint
	if slices.Contains([]string{"and", "or", "not", "!"}, operator) {
		cure = logicHint
	}
	return errorAt(columnOf(n), "unexpected %q; %s", operator, cure)
}

func (c *compiler) number(v float64) {
	c.program.steps = append(c.program.steps, step{op: opNumber, number: v})
}

// apply compiles a function of one argument.
func (c *compiler) apply(op opcode, arg ast.Node) error {
	p := c.program
	start := len(p.steps)
	if err := c.expression(arg); err != nil {
		return err
	}
	last := &p.steps[len(p.steps)-1]
	switch {
	case last.op == opNumber:
		value := []float64{last.number}
		unary(op, value, last.number)
		last.number = value[0]
	case op.normalizes():
		p.steps = append(p.steps, step{op: op, index: p.maxima, start: start})
		p.maxima++
	default:
		p.steps = append(p.steps, step{op: op})
	}
	return nil
}

// fold compiles a binary operation over the arguments, from the left.
func (c *compiler) fold(op opcode, args ...ast.Node) error {
	for i, arg := range args {
		if err := c.expression(arg); err != nil {
			return err
		}
		if i > 0 {
			c.combine(op)
		}
	}
	return nil
}

// combine applies op to the two latest values, at once if both are numbers.
func (c *compiler) combine(op opcode) {
	steps := c.program.steps
	left, right := &steps[len(steps)-2], &steps[len(steps)-1]
	if left.op != opNumber || right.op != opNumber {
		c.program.steps = append(steps, step{op: op})
		return
	}
	value := []float64{left.number}
	binary(op, value, []float64{right.number})
	left.number = value[0]
	c.program.steps = steps[:len(steps)-1]
}

func (c *compiler) namedMap(n *ast.IdentifierNode) error {
	name := n.Value
	_, isSubject := subjects[name]
	switch {
	case slices.Contains(c.names.Maps, name):
		c.term(Term{Reads: NamedMap, Name: name, Text: name, Column: columnOf(n)})
		return nil
	case slices.Contains(c.names.Kinds, name):
		return errorAt(columnOf(n), "%s is a kind; say whose, as in %s(enemies)", name, name)
	case usage[name] != "":
		return errorAt(columnOf(n), "%s is a function; write %s", name, usage[name])
	case isSubject || slices.Contains(c.names.Factions, name):
		return errorAt(columnOf(n), "%s has no value by itself; read a kind of it, as in KIND(%s)", name, name)
	}
	return errorAt(columnOf(n), "unknown map %q%s", name, hint(name, slices.Concat(c.names.Maps, c.names.Kinds)))
}

// term adds a step that reads t.
func (c *compiler) term(t Term) {
	p := c.program
	index := slices.IndexFunc(p.terms, func(old Term) bool { return old.Text == t.Text })
	if index < 0 {
		index = len(p.terms)
		p.terms = append(p.terms, t)
	}
	p.steps = append(p.steps, step{op: opTerm, index: index})
}

func spell(name, subject string, numbers ...float64) string {
	var args []string
	if subject != "" {
		args = append(args, subject)
	}
	for _, v := range numbers {
		args = append(args, fmt.Sprint(v))
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}
