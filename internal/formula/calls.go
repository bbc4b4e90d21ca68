package formula

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// usage shows how each function is called.
var usage = map[string]string{
	"min":       "min(a, b, ...)",
	"max":       "max(a, b, ...)",
	"clamp":     "clamp(m, low, high)",
	"abs":       "abs(m)",
	"normalize": "normalize(m)",
	"invert":    "invert(m)",
	"interest":  "interest(radius)",
	"ring":      "ring(point, near, far)",
	"cone":      "cone(point, degrees)",
	"visible":   "visible(point)",
	"distance":  "distance(point)",
	"area":      "area(name)",
}

// takes reports whether a function's usage allows so many arguments.
func takes(name string, args int) bool {
	fixed, variadic := strings.CutSuffix(usage[name], ", ...)")
	want := strings.Count(fixed, ",") + 1
	return args == want || variadic && args > want
}

func (c *compiler) call(n *ast.CallNode) error {
	callee, ok := n.Callee.(*ast.IdentifierNode)
	if !ok {
		return errorAt(columnOf(n), "only a kind or a function can be called")
	}
	name, args, column := callee.Value, n.Arguments, columnOf(callee)
	if usage[name] == "" || slices.Contains(c.names.Kinds, name) {
		return c.layer(name, args, column)
	}
	if !takes(name, len(args)) {
		return errorAt(column, "wrong number of arguments (%d); write %s", len(args), usage[name])
	}
	switch name {
	case "min":
		return c.fold(opMin, args...)
	case "max":
		return c.fold(opMax, args...)
	case "clamp":
		return c.clamp(args)
	case "abs":
		return c.apply(opAbs, args[0])
	case "normalize":
		return c.apply(opNormalize, args[0])
	case "invert":
		return c.apply(opInvert, args[0])
	case "interest":
		return c.interest(args[0], column)
	case "area":
		return c.area(args[0], column)
	}
	return c.shape(name, args, column)
}

// clamp compiles min(max(m, low), high).
func (c *compiler) clamp(args []ast.Node) error {
	if err := c.fold(opMax, args[0], args[1]); err != nil {
		return err
	}
	if err := c.expression(args[2]); err != nil {
		return err
	}
	c.combine(opMin)
	return nil
}

// layer compiles KIND(who).
func (c *compiler) layer(name string, args []ast.Node, column int) error {
	kind := slices.Index(c.names.Kinds, name)
	if kind < 0 && slices.Contains(c.names.Maps, name) {
		return errorAt(column, "%s is a named map; write it without brackets", name)
	}
	if kind < 0 {
		return errorAt(column, "unknown kind or function %q%s", name, hint(name, slices.Concat(c.names.Kinds, functions, unreserved)))
	}
	var who *ast.IdentifierNode
	if len(args) == 1 {
		who, _ = args[0].(*ast.IdentifierNode)
	}
	if who == nil {
		return errorAt(column, "%s takes one name: a faction, allies, enemies, all, me or an agent named in the request", name)
	}
	t := Term{Reads: Layer, Kind: kind, Text: spell(name, who.Value), Column: column, NameColumn: columnOf(who)}
	if subject, ok := subjects[who.Value]; ok {
		t.Who = subject
	} else if faction := slices.Index(c.names.Factions, who.Value); faction >= 0 {
		t.Who, t.Faction = Faction, faction
	} else {
		t.Who, t.Name = Named, who.Value
	}
	c.term(t)
	return nil
}

func (c *compiler) interest(arg ast.Node, column int) error {
	radius, err := c.constant(arg)
	if err != nil {
		return err
	}
	if radius <= 0 {
		return errorAt(column, "the radius of interest is %g; it must be above 0", radius)
	}
	c.term(Term{Reads: Interest, Who: Me, Far: radius, Text: spell("interest", "", radius), Column: column})
	return nil
}

// shape compiles ring, cone, visible and distance.
func (c *compiler) shape(name string, args []ast.Node, column int) error {
	centre, ok := args[0].(*ast.IdentifierNode)
	if !ok || centre.Value != "me" && Reserved(centre.Value) {
		return errorAt(columnOf(args[0]), "%s needs one place first: me, or a point or agent named in the request", name)
	}
	numbers := make([]float64, len(args)-1)
	for i, arg := range args[1:] {
		var err error
		if numbers[i], err = c.constant(arg); err != nil {
			return err
		}
	}
	t := Term{Reads: Visible, Who: Me, Text: spell(name, centre.Value, numbers...), Column: column, NameColumn: columnOf(centre)}
	if centre.Value != "me" {
		t.Who, t.Name = Named, centre.Value
	}
	switch name {
	case "distance":
		t.Reads = Distance
	case "ring":
		t.Reads, t.Near, t.Far = Ring, numbers[0], numbers[1]
		if t.Near < 0 || t.Near > t.Far {
			return errorAt(column, "the ring runs from %g to %g; it needs 0 <= near <= far", t.Near, t.Far)
		}
	case "cone":
		t.Reads, t.Degrees = Cone, numbers[0]
		if t.Degrees <= 0 || t.Degrees > 360 {
			return errorAt(column, "the cone is %g degrees wide; it must be above 0 and at most 360", t.Degrees)
		}
	}
	c.term(t)
	return nil
}

// constant returns the value of an argument that must be the same everywhere.
func (c *compiler) constant(arg ast.Node) (float64, error) {
	if err := c.expression(arg); err != nil {
		return 0, err
	}
	steps := c.program.steps
	last := steps[len(steps)-1]
	if last.op != opNumber {
		return 0, errorAt(columnOf(arg), "expected a number here, not a map")
	}
	c.program.steps = steps[:len(steps)-1]
	return last.number, nil
}
