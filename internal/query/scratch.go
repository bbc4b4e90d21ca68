package query

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A scratch is the memory in which one goroutine answers one row at a time. It belongs to a level,
// and serves one world from acquire to release.
type scratch struct {
	shared   *Shared
	snapshot *snapshot.Snapshot // the batch's

	asker asker
	eval  evaluator
	best  spotFinder
	path  pathFinder
}

func newScratch(shared *Shared) *scratch {
	w, level := &scratch{shared: shared}, shared.level
	w.eval = evaluator{level: level, asker: &w.asker, influence: recomputer{shared: shared}}
	w.best = spotFinder{level: level, asker: &w.asker, eval: &w.eval}
	w.path = pathFinder{level: level, asker: &w.asker, eval: &w.eval, links: linkMatcher{level}}
	return w
}

// begin starts a row.
func (w *scratch) begin(given *msg.Asker) *msg.Error {
	w.eval.walked.limit = 0
	return w.asker.resolve(w.snapshot, given)
}

// release gives w back to its level, without what would keep a world alive.
func (w *scratch) release() {
	w.snapshot, w.asker.snapshot, w.eval.formulas = nil, nil, nil
	w.eval.reader.Release()
	w.path.routes, w.path.pricing = nil, pricing{}
	select {
	case w.shared.idle <- w:
	default:
	}
}

// resized returns s with n elements, of any value.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
