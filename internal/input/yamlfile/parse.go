// Package yamlfile reads the YAML that people write, such as a world file, with errors that give the line and the cure.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
)

// Bounds on the YAML itself, so that no file costs much to refuse.
const (
	maxDepth    = 32
	maxValues   = 200_000 // with every alias counted as what it stands for
	maxKeyBytes = 256
	maxIndent   = 256
	// The parser's time can grow with the square of these two.
	maxBlockKeys = 8000
	maxTokens    = 60_000
)

// Parse turns a file into a tree of values. It works from the syntax tree because the
// library's decoder converts silently (1.7 to the integer 1) and forgets line numbers.
func Parse(file, text string) (root *Value, err error) {
	whole := &Value{File: file, fault: new(error)}
	defer func() {
		// The library indexes past its tokens on some malformed input.
		if fault := recover(); fault != nil {
			root, err = nil, whole.Errorf("this is not valid YAML; check its brackets, quotes and indentation")
		}
	}()
	if err := checkLines(file, text); err != nil {
		return nil, err
	}
	tokens := lexer.Tokenize(text)
	if err := checkTokens(file, tokens); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxError(file, text, err)
	}
	c := converter{file: file, fault: whole.fault, anchors: map[string]*Value{}}
	for _, document := range tree.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		if root != nil {
			return nil, c.at(document.Body, "").Errorf("a second YAML document starts here; remove the --- line before it")
		}
		if root, err = c.convert(document.Body, "", 0); err != nil {
			return nil, err
		}
	}
	return cmp.Or(root, whole), nil
}

// checkLines names the faults that the parser would misread, or report as something else.
func checkLines(file, text string) error {
	at := Value{File: file}
	for line := range strings.Lines(text) {
		at.line++
		content := strings.TrimLeft(line, " \t")
		indent := line[:len(line)-len(content)]
		switch {
		case strings.TrimSpace(content) == "" || content[0] == '#':
		case strings.HasPrefix(indent, "\t"):
			return at.Errorf("the line is indented with a tab, which YAML forbids; indent with spaces")
		case strings.HasPrefix(line, "<<<<<<< "):
			return at.Errorf("this is the start of a merge conflict; resolve it")
		}
	}
	return nil
}

// checkTokens refuses what would make the parser slow.
func checkTokens(file string, tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		whole := Value{File: file}
		return whole.Errorf("the file has more than %d words and marks; check that it is the right file", maxTokens)
	}
	depth, keys := 0, 0
	for _, t := range tokens {
		at := Value{File: file, line: t.Position.Line}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		case token.MappingKeyType:
			keys++
			fallthrough
		case token.SequenceEntryType, token.TagType:
			if t.Position.Column > maxIndent {
				return at.Errorf("this is nested more than %d deep", maxDepth)
			}
		case token.MappingValueType:
			if t.Prev != nil && len(t.Prev.Value) > maxKeyBytes {
				return at.Errorf("the key %s is too long; check the line for a missing quote", textfile.Quote(t.Prev.Value))
			}
			if depth == 0 {
				keys++
			}
		}
		if depth > maxDepth {
			return at.Errorf("this is nested more than %d deep", maxDepth)
		}
		if keys > maxBlockKeys {
			return at.Errorf("the file has more than %d keys; check that it is the right file", maxBlockKeys)
		}
	}
	return nil
}

func syntaxError(file, text string, err error) error {
	at := Value{File: file}
	var located yaml.Error
	if !errors.As(err, &located) || located.GetToken() == nil {
		return at.Errorf("this is not valid YAML: %.200s", err.Error())
	}
	at.line = located.GetToken().Position.Line
	cure := "check the indentation, brackets and quotes here and on the line before"
	if lines := strings.Split(text, "\n"); at.line >= 1 && at.line <= len(lines) {
		switch line := lines[at.line-1]; {
		case strings.Contains(line, "\t"):
			cure = "use spaces, not tabs"
		case strings.Contains(line, `\`) && strings.Contains(line, `"`):
			cure = "write a path with / between its folders"
		case strings.Contains(line, "("):
			cure = "put the formula in quotes, and " + cure
		}
	}
	return at.Errorf("this is not valid YAML: %.200s; %s", located.GetMessage(), cure)
}

// A converter builds values from syntax, copying what each alias stands for.
type converter struct {
	file    string
	fault   *error
	anchors map[string]*Value
	values  int
}

func (c *converter) at(node ast.Node, path string) *Value {
	v := &Value{File: c.file, fault: c.fault, path: path}
	if t := node.GetToken(); t != nil {
		v.line = t.Position.Line
	}
	return v
}

func (c *converter) count(v *Value, depth int) error {
	if c.values++; c.values > maxValues {
		return v.Errorf("the file's aliases expand to more than %d values; repeat less", maxValues)
	}
	if depth > maxDepth {
		return v.Errorf("this is nested more than %d deep", maxDepth)
	}
	return nil
}

func (c *converter) convert(node ast.Node, path string, depth int) (*Value, error) {
	v := c.at(node, path)
	if err := c.count(v, depth); err != nil {
		return nil, err
	}
	switch node := node.(type) {
	case *ast.NullNode:
		v.Scalar = node.Token.Value
	case *ast.StringNode:
		v.Shape, v.Scalar = Scalar, node.Value
	case *ast.LiteralNode:
		v.Shape, v.Scalar = Scalar, node.Value.Value
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		v.Shape, v.Scalar = Scalar, node.GetToken().Value
	case *ast.MappingNode:
		return v, c.mapping(v, node.Values, node.IsFlowStyle, depth)
	case *ast.MappingValueNode:
		return v, c.mapping(v, []*ast.MappingValueNode{node}, node.IsFlowStyle, depth)
	case *ast.SequenceNode:
		v.Shape = List
		for _, item := range node.Values {
			child, err := c.convert(item, path, depth+1)
			if err != nil {
				return nil, err
			}
			v.Children = append(v.Children, child)
		}
	case *ast.MappingKeyNode:
		return c.convert(node.Value, path, depth+1)
	case *ast.AnchorNode:
		anchored, err := c.convert(node.Value, path, depth+1)
		c.anchors[node.Name.GetToken().Value] = anchored
		return anchored, err
	case *ast.AliasNode:
		name := node.Value.GetToken().Value
		if c.anchors[name] == nil {
			return nil, v.Errorf("the alias %s has no anchor above it; define it with &, or put the value in quotes", textfile.Quote("*"+name))
		}
		return c.clone(c.anchors[name], path, depth)
	case *ast.TagNode:
		if !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!map", "!!seq", "!!null"}, node.Start.Value) {
			return nil, v.Errorf("%s is a YAML tag, which means nothing here; remove it, or put the value in quotes", textfile.Quote(node.Start.Value))
		}
		return c.convert(node.Value, path, depth+1)
	default:
		return nil, v.Errorf("%s cannot stand here; put it in quotes", textfile.Quote(node.GetToken().Value))
	}
	return v, nil
}

func (c *converter) clone(original *Value, path string, depth int) (*Value, error) {
	v := *original
	v.path, v.Children = path, nil
	if err := c.count(&v, depth); err != nil {
		return nil, err
	}
	for _, child := range original.Children {
		childPath := path
		if v.Shape == Mapping {
			childPath = join(path, child.Key)
		}
		copied, err := c.clone(child, childPath, depth+1)
		if err != nil {
			return nil, err
		}
		v.Children = append(v.Children, copied)
	}
	return &v, nil
}

// mapping fills v. Its own keys win over those merged in with <<, and earlier merges over later.
func (c *converter) mapping(v *Value, pairs []*ast.MappingValueNode, flow bool, depth int) error {
	v.Shape = Mapping
	lines := map[string]int{}
	var merged []*Value
	for _, pair := range pairs {
		if _, isMerge := pair.Key.(*ast.MergeKeyNode); isMerge {
			sources, err := c.convert(pair.Value, v.path, depth+1)
			if err != nil {
				return err
			}
			for _, source := range sources.Items() {
				if source.Shape != Mapping {
					return source.Errorf("<< merges the keys of a mapping, such as *defaults, but this is %s", source.describe())
				}
				merged = append(merged, source.Children...)
			}
			continue
		}
		child, err := c.pair(pair, v.path, flow, depth)
		if err != nil {
			return err
		}
		if first, repeated := lines[child.Key]; repeated {
			return child.Errorf("this duplicate key is also at line %d; keep one of them", first)
		}
		lines[child.Key] = child.line
		v.Children = append(v.Children, child)
	}
	for _, child := range merged {
		if _, set := lines[child.Key]; !set {
			lines[child.Key] = child.line
			v.Children = append(v.Children, child)
		}
	}
	return nil
}

func (c *converter) pair(pair *ast.MappingValueNode, path string, flow bool, depth int) (*Value, error) {
	key, err := c.convert(pair.Key, path, depth+1)
	if err != nil {
		return nil, err
	}
	if key.Shape == List || key.Shape == Mapping || len(key.Scalar) > maxKeyBytes {
		return nil, key.Errorf("a key must be a name, but this is %s", key.describe())
	}
	converted, err := c.convert(pair.Value, join(path, key.Scalar), depth+1)
	if err != nil {
		return nil, err
	}
	child := *converted // an anchor may hold the original
	child.Key, child.line = key.Scalar, key.line
	if open := strings.Count(child.Scalar, "(") - strings.Count(child.Scalar, ")"); flow && open > 0 && isPlain(pair.Value) {
		return nil, child.Errorf("inside { }, YAML ends a value at the first comma, which leaves %s; put the whole formula in quotes", textfile.Quote(child.Scalar))
	}
	return &child, nil
}

func isPlain(node ast.Node) bool { return node.GetToken().Type == token.StringType }

func join(path, key string) string {
	if !isPrintable(key) {
		key = textfile.Quote(key)
	}
	if path == "" {
		return key
	}
	return fmt.Sprintf("%s.%s", path, key)
}

func isPrintable(key string) bool { return textfile.Quote(key) == `"`+key+`"` }
