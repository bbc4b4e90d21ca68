package query

import (
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Field returns a formula's value at every node, as an asker reads it. Errors are of type *msg.Error.
func (a *Answerer) Field(s *snapshot.Snapshot, formula string, asker msg.Asker) ([]float64, error) {
	w := a.acquire(s)
	defer w.release()
	if err := w.begin(&asker); err != nil {
		return nil, err
	}
	f, err := w.eval.bind(formula)
	if err != nil {
		return nil, err
	}
	w.eval.normalizeOverLevel(f)
	field := make([]float64, s.Config.Level.NumNodes())
	w.eval.reader.Range(field, 0)
	return field, nil
}
