package world

import (
	"encoding/binary"
	"slices"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	warnAloft = [...]*msg.Error{
		snapshot.Gate:     msg.Errorf(msg.CodeOffMesh, "the gate touches no ground and no link; check its corners, axes and units"),
		snapshot.Obstacle: msg.Errorf(msg.CodeOffMesh, "the obstacle touches no ground and no link; check its corners, axes and units"),
	}
	warnOccupied = msg.Errorf(msg.CodeInside, "agents stand in it; move out those that the reply lists as inside")
	warnIsland   = msg.Errorf(msg.CodeOffMesh, "the patch joins no other ground, and no link leads off it; check that its edges meet their neighbours, and its axes and units")
	warnAdrift   = msg.Errorf(msg.CodeOffMesh, "the geometry is near no other, so nothing can walk onto it; check its place, axes and units")
	warnNoHole   = msg.Errorf(msg.CodeOffMesh, "the hole takes no ground away; check its corners, axes and units")
)

// occupants returns the agents that stand in each solid of the last tick.
func (w *World) occupants() map[graph.Solid][]msg.AgentID {
	occupants := map[graph.Solid][]msg.AgentID{}
	var solids []graph.Solid
	for record := range w.table.AllInside {
		solids = w.last.Level.AppendSolidsAround(solids[:0], record.Vec())
		for _, s := range solids {
			if ids := occupants[s]; len(ids) == 0 || ids[len(ids)-1] != record.ID { // equal solids may repeat
				occupants[s] = append(ids, record.ID)
			}
		}
	}
	return occupants
}

// entryWarnings returns the warnings about an update's gates, obstacles or patches as the last tick
// has them, and the ids of the agents that stand in them.
func (w *World) entryWarnings(b *unacked, occupants func() map[graph.Solid][]msg.AgentID) (_ []msg.RowGroup, inside []byte) {
	level, listed := w.last.Level, map[msg.AgentID]bool{}
	for _, r := range b.entries {
		var why *msg.Error
		switch e := w.last.Table.Get(r.key); {
		case r.remove || !e.Live():
		case e.Kind == snapshot.Patch:
			why = checkPatch(level, e.Patch)
		case e.Shut && occupants()[e.Solid] != nil:
			why = warnOccupied
			for _, id := range occupants()[e.Solid] {
				if len(listed) == msg.MaxInside {
					break
				}
				if !listed[id] {
					listed[id], inside = true, binary.LittleEndian.AppendUint64(inside, uint64(id))
				}
			}
		case !level.TouchesGround(e.Solid):
			why = warnAloft[e.Kind]
		}
		if why != nil {
			b.warnings = batch.AddRow(b.warnings, r.row, why)
		}
	}
	return b.warnings, inside
}

// checkPatch says if a patch of a level looks misplaced.
func checkPatch(level *graph.Level, p *graph.Patch) *msg.Error {
	if p.Kind() == graph.GeometryPatch {
		reach := level.DefaultReach()
		near := p.Box().Grown(reach.Side, reach.Vertical)
		other := func(q *graph.Patch) bool { return q.Name() != p.Name() && q.Kind() != graph.BakedPatch }
		if len(level.AppendTrianglesIn(nil, near)) > 0 || slices.ContainsFunc(level.AppendPatchesIn(nil, near), other) {
			return nil
		}
		return warnAdrift
	}
	if p.NumCells() == 0 {
		if level.Base().TouchesGround(graph.Solid{Shape: graph.Shape{Box: *p.Box()}}) || len(level.AppendPatchesIn(nil, *p.Box())) > 1 {
			return nil
		}
		return warnNoHole
	}
	own := func(c graph.CellID) bool {
		of := level.Origin(c).Patch
		return of != nil && of.Name() == p.Name()
	}
	var why *msg.Error
	for _, c := range level.AppendCellsIn(nil, *p.Box()) {
		if !own(c) {
			continue
		}
		why = warnIsland
		edges := level.Edges(c)
		for i := range edges {
			// Ground under a solid may lead on, and is not worth following.
			if beyond := level.Beyond(c, &edges[i]); beyond != graph.NoCell && (!own(beyond) || level.Closed(beyond) != 0) {
				return nil
			}
		}
		if slices.ContainsFunc(level.ArcsFrom(c), func(a graph.Arc) bool { return !own(a.To.Cell) }) {
			return nil
		}
	}
	return why
}
