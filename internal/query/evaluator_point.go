package query

import (
	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const wholeFormula = -1

// valueAt returns the value at a spot of the bound formula, or of one of its terms. Each term is
// read at the spot, and the formula is evaluated on those values. The extent of normalize and
// invert must have been set.
func (e *evaluator) valueAt(spot graph.Spot, term int) float64 {
	e.moveTo(spot)
	if term != wholeFormula {
		return positiveZero(e.termHere(&e.binding, term))
	}
	return e.valueHere(&e.binding)
}

// valuesAt fills dst with the bound formula's value at each of the spots.
func (e *evaluator) valuesAt(dst []float64, spots []graph.Spot) {
	for i, spot := range spots {
		dst[i] = e.valueAt(spot, wholeFormula)
	}
}

// nodeSpot returns the place of an open node.
func (e *evaluator) nodeSpot(n graph.NodeID) graph.Spot {
	cells := e.level.NodeCells(n)
	if cells[1] != graph.NoCell && e.level.CompareCells(cells[1], cells[0]) < 0 {
		cells[0] = cells[1]
	}
	return graph.Spot{Pos: e.level.NodePos(n), Cell: cells[0]}
}

// readsShort reports whether the bound formula can read a short range. If so, what e.reader gives
// for a node is only as fine as the layers.
func (e *evaluator) readsShort() bool { return e.isShort(e.formula) }

func (e *evaluator) isShort(f *compiled) bool { return f.kinds&e.asker.snapshot.Config.ShortKinds != 0 }

// work counts the spots and sources measured so far. Its rise over the reading of a spot depends
// only on the tick, so a budget may be kept in it. What a named map's extent costs is left out.
func (e *evaluator) work() int { return e.short.work }

func (e *evaluator) moveTo(spot graph.Spot) {
	e.at, e.around.nodes = spot, e.around.nodes[:0]
	e.reads++
	e.short.work++
}

// surrounding returns the interpolator of the spot being read.
func (e *evaluator) surrounding() *interpolator {
	if len(e.around.nodes) == 0 {
		e.around.surround(e.level, e.at)
	}
	return &e.around
}

// termValues are the values of a formula's terms at one place.
type termValues []float64

// Load implements formula.Source.
func (v *termValues) Load(dst []float64, term, _ int) { dst[0] = (*v)[term] }

func (e *evaluator) valueHere(b *binding) float64 {
	e.readTerms(b)
	var value [1]float64
	e.machine.Eval(value[:], b.formula.Program, &b.values, 0, b.reader.Maxima())
	return positiveZero(value[0])
}

func (e *evaluator) readTerms(b *binding) {
	b.values = resized(b.values, len(b.terms))
	for i := range b.terms {
		b.values[i] = e.termHere(b, i)
	}
}

func (e *evaluator) termHere(b *binding, term int) float64 {
	t := &b.terms[term]
	switch t.Reads {
	case formula.Layer:
		if !e.rough && len(e.asker.snapshot.Config.Kinds[t.Kind].Short) > 0 {
			return e.shortTermHere(b, term)
		}
	case formula.NamedMap:
		if e.rough {
			break
		}
		if m := e.openMap(t); m != nil {
			if m.read != e.reads {
				value := e.valueHere(&m.binding)
				m.value, m.read = float64(float32(value)), e.reads
			}
			return m.value
		}
	default:
		return e.shapeAt(t, e.at)
	}
	return e.interpolated(b, term)
}

// interpolated returns the value of a term between the nodes of its layers or its named map.
func (e *evaluator) interpolated(b *binding, term int) float64 {
	around := e.surrounding()
	b.reader.Term(around.values, term, around.nodes)
	return around.interpolate()
}

// A namedMap is bound when a formula that reads it is first read at a spot.
type namedMap struct {
	binding
	bound, read uint64 // the evaluator's binds when it was bound, and its reads when value was set
	value       float64
}

// openMap returns a term's named map if that reads a short range or an area, and so must be read by its
// formula. Otherwise it returns nil.
func (e *evaluator) openMap(t *boundTerm) *namedMap {
	s := e.asker.snapshot
	if s.Config.ShortKinds == 0 && !e.formula.areas || len(s.Config.Factions) == 0 {
		return nil
	}
	index := compose.MapIndex(s.Config, t.Name)
	for len(e.named) <= index {
		e.named = append(e.named, new(namedMap))
	}
	m := e.named[index]
	if m.bound != e.binds {
		f, _ := e.formulas.compile(s.Config, s.Config.Maps[index].Formula.String()) // the config has parsed it
		m.bound, m.read = e.binds, 0
		if m.formula = f; e.isShort(f) || f.areas {
			m.bindShared(s, f, max(e.asker.faction, 0))
			at, work := e.at, e.short.work
			e.setLevelMaxima(&m.binding)
			if f.Normalizes() {
				e.moveTo(at)
			}
			e.short.work = work
		}
	}
	if !e.isShort(m.formula) && !m.formula.areas {
		return nil
	}
	return m
}
