package query

import (
	"slices"
	"weak"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/compose"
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

	reader compose.Reader
	terms  []boundTerm // of the bound formula
	walked walk
	// walks serve the distance terms, of which measured are bound.
	walks    [formula.MaxDistances]walk
	measured int
	around   interpolator
	// While sampling, terms that are shapes are read at the point itself, and
	// not at the nodes round it.
	sampling bool
	sampled  graph.Spot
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
	e.reader.Bind(e.asker.snapshot, f.Program, e.asker.faction, e)
	return f, nil
}

// normalizeOverLevel makes the whole level the extent of the bound formula. The pass
// over it is shared by a tick's queries, unless it depends on the asker.
func (e *evaluator) normalizeOverLevel(f *compiled) {
	if !f.Normalizes() {
		return
	}
	if !f.shared || slices.ContainsFunc(e.terms, func(t boundTerm) bool { return t.weights != nil }) {
		e.reader.LevelMaxima()
		return
	}
	key := maximaKey{weak.Make(e.asker.snapshot), f, e.asker.faction}
	if maxima, ok := e.formulas.maxima.Get(key); ok {
		e.reader.SetMaxima(maxima)
		return
	}
	maxima := slices.Clone(e.reader.LevelMaxima())
	e.formulas.maxima.Put(key, maxima, entryBytes+8*len(maxima)+len(f.String()))
}

const wholeFormula = -1

// valueAt returns the value at a spot of the bound formula, or of one of its
// terms. The extent of normalize and invert must have been set.
func (e *evaluator) valueAt(spot graph.Spot, term int) float64 {
	e.around.surround(e.level, spot)
	e.sampling, e.sampled = true, spot
	if term == wholeFormula {
		e.reader.Values(e.around.values, e.around.nodes)
	} else {
		e.reader.Term(e.around.values, term, e.around.nodes)
	}
	e.sampling = false
	return e.around.interpolate()
}

// bindRoute points e.reader at a route's formula. A route is the same for a whole faction, so the
// asker's own map stays in it.
func (e *evaluator) bindRoute(f *compiled) {
	e.terms = e.terms[:0]
	e.reader.Bind(e.asker.snapshot, f.Program, e.asker.faction, nil)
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
