package query

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Sample returns each query's value at its point. A row that is refused has an
// Error, as have the rows not yet answered when ctx ends. The same holds for
// Best, Explain and Path.
func (a *Answerer) Sample(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.SampleQuery) []msg.SampleAnswer {
	return answerAll(ctx, a, s, now, qs, func(w *worker, q *msg.SampleQuery, out *msg.SampleAnswer) *msg.Error {
		spot, err := w.beginSample(q, &out.Stamp)
		if err == nil {
			out.Value = w.valueAt(spot, wholeFormula)
		}
		return err
	})
}

// beginSample binds a query's formula and returns its point.
func (w *worker) beginSample(q *msg.SampleQuery, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	if err := w.setAsker(&q.Asker); err != nil {
		return graph.Spot{}, err
	}
	spot, err := w.place("at", q.At, stamp)
	if err != nil {
		return spot, err
	}
	if !w.asker.isAgent {
		w.setMe(spot.Pos)
	}
	f, err := w.bind(q.Formula)
	if err != nil {
		return spot, err
	}
	w.spanLevel(f)
	return spot, nil
}

const wholeFormula = -1

// valueAt returns the value at a spot of the bound formula, or of one of its
// terms. The extent of normalize and invert must have been set.
func (w *worker) valueAt(spot graph.Spot, term int) float64 {
	w.surround(spot)
	w.sampling, w.sampled = true, spot
	if term == wholeFormula {
		w.reader.Values(w.values, w.corners)
	} else {
		w.reader.Term(w.values, term, w.corners)
	}
	w.sampling = false
	return w.interpolate()
}

// surround sets w.corners to the nodes that a spot's value comes from, and
// makes room for theirs in w.values.
func (w *worker) surround(spot graph.Spot) {
	w.weights, w.corners = w.level.AppendWeights(w.weights[:0], spot), w.corners[:0]
	for _, weight := range w.weights {
		w.corners = append(w.corners, weight.Node)
	}
	w.values = resized(w.values, len(w.corners))
}

// interpolate blends w.values. Rounding never takes the result outside their
// range, so level ground reads exactly level and a tie stays a tie.
func (w *worker) interpolate() float64 {
	sum, low, high := 0.0, w.values[0], w.values[0]
	for i, v := range w.values {
		sum += float64(w.weights[i].Share * v)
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

// Field returns a formula's value at every node, as a faction reads it. faction
// may be empty if the formula needs none. Errors are of type *msg.Error.
func (a *Answerer) Field(s *snapshot.Snapshot, formula, faction string) ([]float64, error) {
	return a.FieldFor(s, formula, msg.Asker{Faction: faction})
}

// FieldFor is Field for any asker.
func (a *Answerer) FieldFor(s *snapshot.Snapshot, formula string, asker msg.Asker) ([]float64, error) {
	w := a.acquire(s)
	defer a.release(w)
	if err := w.setAsker(&asker); err != nil {
		return nil, err
	}
	f, err := w.bind(formula)
	if err != nil {
		return nil, err
	}
	w.spanLevel(f)
	field := make([]float64, w.level.NumNodes())
	w.reader.Range(field, 0)
	return field, nil
}
