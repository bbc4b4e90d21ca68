package world

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A transition changes the gates, or the whole config. It re-keys every agent
// that it affects in one tick: the first in which all their maps are at hand.
// Until then rows wait, so that the set of maps that it needs stays the same.
type transition struct {
	resolver *reducer.Resolver
	gates    snapshot.Table
	since    ordering.Arrival // the earliest gate update that it stands for
	// rebuilt is set if the layers are to be summed afresh. It is the live agents,
	// in slot order, as they will be.
	rebuilt []snapshot.Record
	cause   ReloadCause
	// untilMS is set for a reload. It is the world time after which rows stop waiting for it.
	untilMS int64
}

// runTransitions starts and ends transitions, as far as it can. It reports
// whether none is under way.
func (w *World) runTransitions() bool {
	if w.admitted {
		return true
	}
	// One change of gates a tick lets rows and reloads through, however many follow.
	if w.change == nil {
		w.change = w.planUpgrade()
	}
	if w.change == nil {
		w.change = w.planGates()
	}
	if w.change != nil && !w.tryTransition() {
		return false
	}
	w.change = w.prepareReload()
	return w.change == nil || w.tryTransition()
}

// tryTransition reports whether the transition is over.
func (w *World) tryTransition() bool {
	change := w.change
	switch {
	case change.rebuilt == nil && w.reducer.Rekey(change.resolver, w.table.Applied):
	case change.rebuilt != nil && w.rebuild(change):
	case change.untilMS != 0 && w.head.TimeMS > change.untilMS:
		w.change = nil
		w.cache.Demote() // the rows that need some of those maps ask again
		return true
	default:
		return false
	}
	if !slices.Equal(snapshot.ShutBoxes(change.gates), snapshot.ShutBoxes(w.gates.applied)) {
		w.head.GatesTick = w.head.Tick + 1
	}
	w.gates.applied, w.change = change.gates, nil
	return true
}

// planUpgrade sums the layers afresh if they are another version's, whose maps can't be subtracted.
func (w *World) planUpgrade() *transition {
	if w.head.Kernel == influence.Version {
		return nil
	}
	return w.planRebuild(w.Config(), Edit)
}

func (w *World) planGates() *transition {
	if w.gates.since == 0 {
		return nil
	}
	change := &transition{gates: w.gates.next, since: w.gates.since}
	change.resolver, w.gates.since = reducer.NewResolver(w.cache, w.Config(), snapshot.ShutBoxes(change.gates)), 0
	return change
}

func (w *World) planRebuild(cfg *config.Config, cause ReloadCause) *transition {
	gates, _ := redeclare(w.gates.applied, w.Config().Level, cfg, cause)
	change := &transition{
		gates: gates, cause: cause,
		rebuilt: make([]snapshot.Record, 0, w.last.Agents.Count),
	}
	names := newRenumbering(w.Config(), cfg)
	for record := range w.table.Applied {
		moved := names.apply(*record)
		_, moved.Node = cfg.Level.Locate(moved.Vec(), cfg.Reach, graph.NoCell)
		change.rebuilt = append(change.rebuilt, moved)
	}
	change.resolver = reducer.NewResolver(w.cache, cfg, snapshot.ShutBoxes(change.gates))
	return change
}

// rebuild sums the layers under a new config and moves the table to it, unless
// a map is missing.
func (w *World) rebuild(change *transition) bool {
	fresh := reducer.Restart(change.resolver, w.last)
	if !fresh.Fill(change.rebuilt) {
		return false
	}
	from, to := w.Config(), change.resolver.Config
	names := newRenumbering(from, to)
	w.table.Replace(change.rebuilt, names.apply)
	w.redeclareNext(from.Level, to, change.cause)
	w.reducer, w.head.Kernel = fresh, influence.Version
	if change.untilMS != 0 {
		w.setReload(nil) // it is done, and the old config's maps can go
	}
	return true
}
