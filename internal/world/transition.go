package world

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// What one tick does towards a transition, unless the world is Prompt. An edit whose shapes
// cover more tiles is applied aside, and further agents are re-keyed by later ticks.
const (
	maxTilesInTick  = 32
	maxAgentsInTick = 1 << 13
)

// A transition moves the world to another ground. The agents in reach of what differs are snapped
// again and re-keyed in one tick: the first in which all their maps are at hand. Until then their
// rows wait, so that the set of maps that it needs stays the same. Later changes wait for the next one.
type transition struct {
	gates snapshot.Table
	since ordering.Arrival // the earliest change that it stands for
	// survey carves the ground and finds the region. It is nil once the table has that.
	survey *task[*reducer.Region]
}

// planTransition takes up the accepted changes to gates, obstacles and patches, if there are any.
func (w *World) planTransition() {
	w.advanceBaking(w.options.Prompt)
	if w.change != nil || w.gates.since == 0 || w.reload.catchingUp() {
		return
	}
	w.change = &transition{gates: w.gates.takeable(), since: w.gates.since}
	level, edit, survey := w.level(), w.change.gates.Edit(w.gates.applied), w.reducer.Resolver().Survey()
	w.gates.since = 0
	w.change.survey = start(w, !w.options.Prompt && tilesOf(&edit, level) > maxTilesInTick, func() (*reducer.Region, error) {
		next, err := links.Apply(level, edit)
		if err != nil || next == level {
			return nil, err
		}
		return survey(next), nil
	})
}

// tilesOf estimates the work of an edit, as the number of tiles that it carves.
func tilesOf(edit *graph.Edit, level *graph.Level) (tiles float64) {
	cover := func(b graph.Box) float64 {
		return float64((1 + (b.Max.X-b.Min.X)/level.TileSize()) * (1 + (b.Max.Z-b.Min.Z)/level.TileSize()))
	}
	for _, solids := range [...][]graph.Solid{edit.Add, edit.Remove} {
		for _, s := range solids {
			tiles += cover(s.Bounds())
		}
	}
	if len(edit.AddPatches)+len(edit.RemovePatches) > 0 {
		return math.Inf(1) // a patch may have any number of polygons in one tile
	}
	return tiles
}

// beginTransition gives the table a transition whose region has been found. ApplyPending must follow.
func (w *World) beginTransition() {
	change := w.change
	if change == nil || change.survey == nil || !change.survey.done.Load() {
		return
	}
	switch region, err := change.survey.result, change.survey.err; {
	case err != nil:
		w.refuseChanges(err)
	case region == nil:
		w.gates.applied, w.change = change.gates, nil
	default:
		w.table.BeginTransition(region)
		change.survey = nil
	}
}

// refuseChanges takes back every change that is not in the ground yet, which cannot hold them all.
func (w *World) refuseChanges(cause error) {
	why := msg.Errorf(msg.CodeLimit, "%v", cause)
	since := ordering.Earlier(w.oldestGate(), w.gates.baking.oldest())
	for _, b := range w.waiting {
		if b.arrival >= since {
			w.refuseEntries(b, why, func(key snapshot.Key) bool { return w.gates.next.Get(key) != w.gates.applied.Get(key) })
		}
	}
	w.gates.moveTo(w.gates.applied)
	w.gates.since, w.change = 0, nil
	w.restartBaking(0)
	w.removeOrphanedEntries() // their removal has been taken back too
}

// advanceTransition ends the transition that the table has, if it can.
func (w *World) advanceTransition() {
	if w.change == nil || w.change.survey != nil {
		return
	}
	w.rekeyable -= w.table.AdvanceTransition(w.Config().Reach, w.rekeyable)
	if applied, made := w.table.EndTransition(w.options.Workers, w.head.TimeMS); made != nil {
		w.applied += applied
		w.gates.applied, w.change, w.head.GatesTick = w.change.gates, nil, w.head.Tick+1
		if !w.options.Prompt { // nobody supplies its maps in the background
			w.toPrefetch = made
		}
	}
}

// CanPrefetch reports whether Prefetch has anything to do.
func (w *World) CanPrefetch() bool { return w.toPrefetch != nil }

// Prefetch asks for the maps that a crowd is about to need since the last change of ground.
// It is for the time between ticks.
func (w *World) Prefetch() {
	// A reload waits for the background queue to empty.
	if made := w.toPrefetch; made != nil && w.reload == nil {
		made.Prefetch(w.reducer)
	}
	w.toPrefetch = nil
}
