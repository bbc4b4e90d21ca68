package query

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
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

	probe  prober
	nearby neighbourFinder
}

func newScratch(shared *Shared) *scratch {
	w := &scratch{shared: shared}
	w.eval = evaluator{asker: &w.asker, influence: recomputer{shared: shared}}
	w.eval.short = shortReader{asker: &w.asker, influence: &w.eval.influence}
	w.best = spotFinder{asker: &w.asker, eval: &w.eval, path: &w.path}
	w.path = pathFinder{asker: &w.asker, eval: &w.eval}
	w.standOn(shared.level)
	return w
}

// standOn makes every part answer on one version of the level.
func (w *scratch) standOn(l *graph.Level) {
	w.eval.level, w.eval.influence.level, w.best.level, w.path.level, w.path.links.level = l, l, l, l, l
}

// begin starts a row.
func (w *scratch) begin(given *msg.Asker) *msg.Error {
	w.eval.walked.Limit = 0
	w.eval.influence.keepWalks(false)
	w.eval.short.memory.forget()
	w.standOn(w.snapshot.Level)
	return w.asker.resolve(w.snapshot, given)
}

// beginFormula starts a row that only reads a formula, and binds that.
func (w *scratch) beginFormula(given *msg.Asker, formula string) (*compiled, *msg.Error) {
	if err := w.begin(given); err != nil {
		return nil, err
	}
	return w.eval.bind(formula)
}

// release gives w back to its level, without what would keep a world alive.
func (w *scratch) release() {
	w.snapshot, w.asker.snapshot = nil, nil
	w.eval.release()
	w.probe.release()
	w.best.q, w.best.body = nil, nil
	w.standOn(w.shared.level)
	w.path.routes, w.path.pricing = nil, pricing{}
	select {
	case w.shared.idle <- w:
	default:
	}
}

// resized returns s with n elements, of any value.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
