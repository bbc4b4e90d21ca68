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
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.SampleQuery, out *msg.SampleAnswer) *msg.Error {
		spot, err := beginSample(w, q, &out.Stamp)
		if err == nil {
			out.Value = w.eval.valueAt(spot, wholeFormula)
		}
		return err
	})
}

// beginSample binds a query's formula and returns its point.
func beginSample(w *scratch, q *msg.SampleQuery, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	if err := w.begin(&q.Asker); err != nil {
		return graph.Spot{}, err
	}
	spot, err := w.asker.place("at", q.At, stamp)
	if err != nil {
		return spot, err
	}
	if !w.asker.isAgent {
		w.asker.setMe(spot.Pos)
	}
	f, err := w.eval.bind(q.Formula)
	if err != nil {
		return spot, err
	}
	w.eval.normalizeOverLevel(f)
	return spot, nil
}

// Field returns a formula's value at every node of s.Level, as an asker reads it, and 0 at those
// that are not open. It is only as fine as the layers: see Detail. Errors are of type *msg.Error.
func (a *Answerer) Field(s *snapshot.Snapshot, formula string, asker msg.Asker) ([]float64, error) {
	w := a.acquire(s)
	defer w.release()
	f, err := w.beginFormula(&asker, formula)
	if err != nil {
		return nil, err
	}
	w.eval.normalizeOverLevel(f)
	field := make([]float64, s.Level.NumNodes())
	w.eval.reader.Range(field, 0)
	for n := range graph.NodeID(len(field)) {
		if !s.Level.NodeOpen(n) {
			field[n] = 0
		}
	}
	return field, nil
}
