package query

import (
	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An evaluator reads one formula at a time, as the row's asker sees it. It adds to a compose.Reader
// the terms that depend on the asker, and values between nodes.
type evaluator struct {
	level     *graph.Level
	asker     *asker
	formulas  *formulaCache
	influence recomputer

	binding // the query's formula
	walked  walk
	// walks serve the distance terms, of which measured are bound.
	walks    [formula.MaxDistances]walk
	measured int
	// named has, by index, the named maps that are read by their formulas.
	named []*namedMap
	binds uint64 // how many formulas have been bound

	// at is the spot being read, around its nodes, and reads the number of spots so far.
	at      graph.Spot
	around  interpolator
	reads   uint64
	rough   bool // short ranges are read from the layers too
	machine formula.Evaluator
	short   shortReader
	peaks   peakFinder
}

// A binding is a formula with its terms resolved.
type binding struct {
	formula *compiled
	reader  compose.Reader
	terms   []boundTerm
	values  termValues // at the spot being read
}

// bind points e.reader at a query's own formula, as the asker reads it.
func (e *evaluator) bind(source string) (*compiled, *msg.Error) {
	f, err := e.formulas.compile(e.asker.snapshot.Config, source)
	if err != nil {
		return nil, err
	}
	if t := f.factionTerm; t != nil && e.asker.faction == compose.NoFaction {
		return nil, msg.Errorf(msg.CodeInvalid, "formula: column %d: %s depends on who asks; give a faction or an agent", t.Column, t.Text)
	}
	if err := e.bindTerms(f.Program); err != nil {
		return nil, err
	}
	e.formula = f
	e.binds++
	e.reader.Bind(e.asker.snapshot, f.Program, e.asker.faction, e)
	return f, nil
}

// bindRoute points e.reader at a route's formula. A route is the same for a whole faction, so the
// asker's own map stays in it.
func (e *evaluator) bindRoute(f *compiled) {
	e.binds++
	e.bindShared(e.asker.snapshot, f, e.asker.faction)
}

// bindShared binds a formula that needs no more of an asker than a faction.
func (b *binding) bindShared(s *snapshot.Snapshot, f *compiled, faction int) {
	terms := f.Terms()
	b.formula, b.terms = f, resized(b.terms, len(terms))
	for i := range terms {
		b.terms[i] = boundTerm{Term: &terms[i]}
	}
	b.reader.Bind(s, f.Program, faction, nil)
}

// release lets go of the snapshot.
func (e *evaluator) release() {
	e.formulas = nil
	e.reader.Release()
	for _, m := range e.named {
		m.reader.Release()
	}
	e.short.release()
	e.influence.keepWalks(false)
}

// An interpolator finds the value at a spot from those at the nodes round it.
type interpolator struct {
	nodes   []graph.NodeID
	values  []float64 // the caller's to fill in
	weights []graph.Weight
}

// surround sets p.nodes to the nodes that a spot's value comes from, and
// makes room for theirs in p.values.
func (p *interpolator) surround(l *graph.Level, spot graph.Spot) {
	p.weights, p.nodes = l.AppendWeights(p.weights[:0], spot), p.nodes[:0]
	for _, weight := range p.weights {
		p.nodes = append(p.nodes, weight.Node)
	}
	p.values = resized(p.values, len(p.nodes))
}

// interpolate blends p.values. Rounding never takes the result outside their
// range, so level ground reads exactly level and a tie stays a tie.
func (p *interpolator) interpolate() float64 {
	sum, low, high := 0.0, p.values[0], p.values[0]
	for i, v := range p.values {
		sum += float64(p.weights[i].Share * v)
		low, high = min(low, v), max(high, v)
	}
	return positiveZero(max(low, min(sum, high)))
}

// positiveZero returns x, with 0 for negative zero.
func positiveZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}
