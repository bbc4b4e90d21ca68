package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A detailedField is a formula that reads short ranges. It gives the router their sources and the
// values that sample would.
type detailedField struct {
	formulaField
	eval       *evaluator
	shortest   float64
	sources    []shortSource
	normalized bool // the extent of normalize and invert has been set
}

// detail returns the bound formula as a detailedField, or nil if it reads no short range in this tick.
func (pf *pathFinder) detail(normalized bool) *detailedField {
	e := pf.eval
	if !e.readsShort() {
		return nil
	}
	shortest := e.shortestRange()
	if math.IsInf(shortest, 1) {
		return nil
	}
	e.influence.keepWalks(true)
	pf.detailed = detailedField{formulaField{&e.reader, e.formula.lowest}, e, shortest, pf.detailed.sources, normalized}
	return &pf.detailed
}

// detailOf returns the detail of a query's field. With no field bound, it binds the route's, whose weights answer.
func (pf *pathFinder) detailOf(field route.Field) route.Detail {
	if field == nil && pf.avoid != nil && pf.eval.isShort(pf.avoid) {
		pf.eval.bindRoute(pf.avoid)
		if d := pf.detail(false); d != nil {
			return d
		}
	}
	d, _ := field.(route.Detail)
	return d
}

func (f *detailedField) Shortest() float64 { return f.shortest }

func (f *detailedField) AppendSources(dst []route.Source, a, b graph.Vec, margin float64, most int) (_ []route.Source, crowd float64) {
	f.sources = f.eval.appendShortSources(f.sources[:0], a, b, margin, most)
	for _, s := range f.sources {
		dst = append(dst, route.Source{At: s.At, Range: s.Range})
	}
	return dst, f.eval.short.leftOut
}

func (f *detailedField) At(spot graph.Spot) (value float64, work int) {
	if !f.normalized {
		f.eval.normalizeOverLevel(f.eval.formula)
		f.normalized = true
	}
	before := f.eval.work()
	value = f.eval.valueAt(spot, wholeFormula)
	return value, f.eval.work() - before
}
