package agents

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// unchanged is in chunk.staged for a slot that is in a transition with no change of its own. It keeps
// newer rows back as any staged change does, and is later than every update, so that none waits for it.
const unchanged ordering.Arrival = math.MaxUint64

// A transition is the agents in the region of a change of ground. They go to the new ground together,
// each with the row that it had waiting, so an agent gets through however often the ground changes.
type transition struct {
	region *reducer.Region
	rekey  *reducer.Rekey // nil until the rows are gathered
	rows   []stagedRow
	places []place // of the leading rows, which have been given to rekey
}

// A place is where an agent stands on the new ground.
type place struct {
	cell   graph.CellID
	inside bool // in a solid
}

// BeginTransition starts a move to another ground, which the next ApplyPending gathers the agents for. From
// then until EndTransition succeeds, rows that leave or enter the region wait, and all others go on.
func (t *Table) BeginTransition(region *reducer.Region) { t.transition = transition{region: region} }

// closed returns the region that no row may enter, or nil.
func (t *transition) closed() *reducer.Region {
	if t.rekey == nil {
		return nil
	}
	return t.region
}

// gather takes every slot that is in the region, or has a staged row that would bring it there.
func (t *Table) gather(r *reducer.Reducer) {
	tr := &t.transition
	tr.rekey = r.Rekey(tr.region)
	t.staged = slices.DeleteFunc(t.staged, func(row stagedRow) bool {
		c, i := t.at(row.slot)
		touches := c.touches(i, &row.record, tr.region)
		if touches {
			tr.rows = append(tr.rows, row)
		}
		return touches
	})
	for n, c := range t.chunks {
		for i, node := range c.applied.Node {
			if node != graph.NoNode && !tr.region.HasNode(node) || c.staged.has(int32(i)) || !c.applied.Traits[i].State.Live() {
				continue
			}
			if record := c.applied.Record(int32(i)); tr.region.Has(&record.Pose) {
				tr.rows = append(tr.rows, stagedRow{slot: int32(n<<column.ChunkShift | i), record: record})
				c.staged.add(int32(i), unchanged)
				c.sources[i] = reducer.Source{}
			}
		}
	}
}

// AdvanceTransition snaps up to limit more of the transition's agents on the new ground, and asks for
// their maps. It returns how many that was.
func (t *Table) AdvanceTransition(reach graph.Reach, limit int) int {
	tr := &t.transition
	rows := tr.rows[len(tr.places):]
	rows = rows[:min(len(rows), limit)]
	for k := range rows {
		row := &rows[k]
		c, i := t.at(row.slot)
		cell := graph.NoCell
		if row.record.State.Live() {
			cell, row.record.Node = tr.region.Level().Locate(row.record.Vec(), reach, c.cells[i])
		}
		was := c.applied.Record(i)
		tr.rekey.Change(&was, &row.record)
		tr.places = append(tr.places, place{cell, standsInside(&row.record, tr.region.Level())})
	}
	return len(rows)
}

// EndTransition moves the table and the reducer to the new ground, unless an agent has yet to be
// snapped or a map is missing. It returns how many rows that applied, and the move that it made, or nil.
func (t *Table) EndTransition(workers int, nowMS int64) (applied int, made *reducer.Rekey) {
	tr := &t.transition
	if tr.rekey == nil || len(tr.places) < len(tr.rows) || !tr.rekey.Commit(workers, nowMS) {
		return 0, nil
	}
	for k := range tr.rows {
		row := &tr.rows[k]
		c, i := t.at(row.slot)
		if c.staged.of(i) != unchanged {
			applied++
		}
		c.staged.drop(i)
		c.cells[i] = tr.places[k].cell
		t.set(c, i, &row.record, tr.places[k].inside)
	}
	made, t.transition = tr.rekey, transition{}
	return applied, made
}

// PinWaiting keeps through a Sweep the maps that have come for staged rows and for a transition.
func (t *Table) PinWaiting(r *reducer.Resolver) {
	for i := range t.staged {
		r.Pin(&t.staged[i].record)
	}
	if rekey := t.transition.rekey; rekey != nil {
		rekey.Pin()
	}
}

// Close gives up any transition. The table is of no more use.
func (t *Table) Close() {
	if rekey := t.transition.rekey; rekey != nil {
		rekey.Abandon()
	}
	t.transition = transition{}
}

// waiting yields the rows that wait for maps.
func (t *Table) waiting(yield func(*stagedRow) bool) {
	for _, rows := range [...][]stagedRow{t.staged, t.transition.rows} {
		for k := range rows {
			if c, i := t.at(rows[k].slot); c.staged.of(i) != unchanged && !yield(&rows[k]) {
				return
			}
		}
	}
}
