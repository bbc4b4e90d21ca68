// Package formula parses and evaluates the language of working maps.
//
// Parse turns text into an immutable Program: a short list of steps for a
// stack machine, whose leaves are Terms. An Evaluator runs each step over a
// whole slice of places at once. The package knows no level and no layer: the
// caller's Source supplies the values of the terms.
package formula

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
)

// Limits on a formula. Parse refuses one that passes any of them.
const (
	MaxLength = 2048 // bytes of text
	MaxDepth  = 32   // levels of nested brackets
	MaxSteps  = 256  // terms, numbers, operators and calls
	// MaxDistances bounds the different distance terms, each of which takes a walk.
	MaxDistances = 4
)

// MaxValue bounds the magnitude of every value, final or intermediate. Larger
// results saturate, so all of them are finite, as a float32 too.
const MaxValue = 1e30

// Names lists what a world lets its formulas mention. A Term refers to kinds,
// factions and areas by their index here.
type Names struct {
	Kinds, Factions, Maps, Areas []string
}

// A Reading says what a Term reads.
type Reading uint8

// The leaves of the language.
const (
	Layer    Reading = iota // KIND(who)
	NamedMap                // a named working map
	Interest                // interest(r)
	Ring                    // ring(p, near, far)
	Cone                    // cone(p, degrees)
	Visible                 // visible(p)
	Distance                // distance(p)
	Area                    // area(name)
)

// Who says whose influence a Layer term reads, or where a Ring, Cone, Visible or
// Distance term is centred (Me or Named).
type Who uint8

// The subjects of a term.
const (
	Faction Who = iota // one faction, by name
	Allies
	Enemies
	All
	Me    // the asker
	Named // a point or agent named in the request
)

// A Term is a leaf of a formula: a value at every place, which the Source
// supplies.
type Term struct {
	Reads Reading
	Who   Who
	// Kind and Faction index Names. Kind is set for a Layer, and Faction when
	// its Who is Faction.
	Kind, Faction int
	Area          int // indexes Names, for an Area
	// Name is that of the NamedMap, or of the Named point or agent.
	Name string
	// Near and Far are a Ring's distances; Far is also an Interest's radius.
	// For a Distance, the formula has one value for all distances over Far.
	Near, Far float64
	Degrees   float64 // a Cone's full angle
	Text      string  // the term in canonical spelling, which identifies it
	Column    int     // of its first use, from 1
	// NameColumn is the column of the term's first argument, if it has one.
	NameColumn int
}

// NeedsAsker reports whether the term depends on more than a faction.
func (t *Term) NeedsAsker() bool {
	return t.Who == Me || t.Who == Named
}

// A Program is a parsed formula. It never changes, so goroutines may share it.
type Program struct {
	source   string
	steps    []step
	terms    []Term
	factions []string // for suggestions
	maxima   int      // how many steps are normalize or invert
}

// String returns the formula as it was written.
func (p *Program) String() string { return p.source }

// Terms returns the distinct terms in order of first use. The caller must not
// change them.
func (p *Program) Terms() []Term { return p.terms }

// Maps returns the names of the named maps that the formula reads.
func (p *Program) Maps() []string {
	var names []string
	for i := range p.terms {
		if p.terms[i].Reads == NamedMap {
			names = append(names, p.terms[i].Name)
		}
	}
	return names
}

// Normalizes reports whether the formula uses normalize or invert, so that its
// value at one place depends on the whole extent.
func (p *Program) Normalizes() bool { return p.maxima > 0 }

// NumMaxima returns how many times it uses them.
func (p *Program) NumMaxima() int { return p.maxima }

// NormalizesAny reports whether any of some terms is inside a normalize or invert.
func (p *Program) NormalizesAny(terms []int) bool {
	for i, s := range p.steps {
		if s.op.normalizes() && slices.ContainsFunc(p.steps[s.start:i], func(s step) bool { return s.op == opTerm && slices.Contains(terms, s.index) }) {
			return true
		}
	}
	return false
}

// CheckShared explains why the formula cannot serve a whole faction, as a
// named map or a route does. It returns nil if it can.
func (p *Program) CheckShared() error {
	for i := range p.terms {
		t := &p.terms[i]
		switch {
		case t.Reads == Layer && t.Who == Named:
			return p.UnknownName(t, nil)
		case t.NeedsAsker():
			return errorAt(t.Column, "%s depends on who asks, so only a query's own formula can use it", t.Text)
		}
	}
	return nil
}

// UnknownName returns the error for a Named term whose name is not among
// those that the request gives.
func (p *Program) UnknownName(t *Term, given []string) error {
	if t.Reads == Layer {
		valid := slices.Concat(p.factions, []string{"allies", "enemies", "all", "me"}, given)
		return errorAt(t.NameColumn, "%q is neither a faction nor an agent named in the request%s", t.Name, hint(t.Name, valid))
	}
	valid := slices.Concat([]string{"me"}, given)
	return errorAt(t.NameColumn, "%q is not a point or agent named in the request%s", t.Name, hint(t.Name, valid))
}

// An Error is a fault at one place in a formula.
type Error struct {
	Column  int // in characters from the start of the formula, from 1
	Message string
	Limit   bool // the formula may be right, but it is too long or too deep
}

// OverLimit reports whether err refuses a formula for its length or depth.
func OverLimit(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.Limit
}

func limitAt(column int, format string, args ...any) error {
	return &Error{Column: column, Message: fmt.Sprintf(format, args...), Limit: true}
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %s", e.Column, e.Message) }

func errorAt(column int, format string, args ...any) error {
	return &Error{Column: column, Message: fmt.Sprintf(format, args...)}
}

var (
	subjects  = map[string]Who{"me": Me, "all": All, "allies": Allies, "enemies": Enemies}
	functions = []string{"min", "max", "clamp", "abs", "normalize", "invert", "interest", "ring", "cone", "visible"}
	// unreserved are the functions whose names a world may use for its own things. A kind hides its namesake.
	unreserved = []string{"distance", "area"}
	// parserWords are read by the parser as operators or literals.
	parserWords = []string{
		"true", "false", "nil", "not", "in", "or", "and", "let", "if", "else",
		"matches", "contains", "startsWith", "endsWith",
	}
)

// Reserved reports whether the language has its own use for name, so that no
// kind, faction, map, point or agent may have it.
func Reserved(name string) bool {
	_, isSubject := subjects[name]
	return isSubject || slices.Contains(functions, name) || slices.Contains(parserWords, name)
}

// hint ends a message about a mistyped name with the nearest valid one.
func hint(name string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	return fmt.Sprintf(": did you mean %q?", suggest.Nearest(name, valid))
}
