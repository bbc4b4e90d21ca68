package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A gate blocks whole cells, so someone who stands by a shut door is often in a blocked cell.
// This file gets paths out of such cells and into them without going through the door itself,
// and out of an excluded area that they start in.

// maxWayOutCells bounds the search for a way out. Past it there is taken to be none.
const maxWayOutCells = 1 << 14

// besideGate reports whether a spot is in a blocked cell, but not in a gate or an excluded area.
func (t *Terrain) besideGate(s graph.Spot) bool {
	return t.faceOf[s.Cell] == none && !t.excluded(s.Cell) && !t.shut.BlocksWalk(s.Cell, s.Pos, s.Pos)
}

// wayOut returns a short way from a spot on closed ground to open ground, or nil if there is
// none. Each spot of it is in the cell of the segment that leaves it, and the last is open.
func (t *Terrain) wayOut(start graph.Spot) []graph.Spot {
	type visit struct {
		spot   graph.Spot
		from   int32
		length float64
	}
	gates, inExcluded := t.shut.Leaving(start.Pos), t.excluded(start.Cell)
	visits := []visit{{start, none, 0}}
	left := map[graph.CellID]bool{}
	var open heap
	for open.push(0, 0); len(open) > 0 && len(left) < maxWayOutCells; {
		i := open.pop()
		here := visits[i]
		if t.open(here.spot.Cell) {
			var way []graph.Spot
			for ; i != none; i = visits[i].from {
				way = append(way, visits[i].spot)
			}
			slices.Reverse(way)
			return way
		}
		if left[here.spot.Cell] {
			continue
		}
		left[here.spot.Cell] = true
		edges := t.level.Edges(here.spot.Cell)
		for k, e := range edges {
			if e.Across == graph.NoCell || left[e.Across] || !inExcluded && t.excluded(e.Across) {
				continue
			}
			end := edges[(k+1)%len(edges)].A
			closest := geom.Clamp(here.spot.Pos.XZ().Project(e.A.XZ(), end.XZ()), 0.01, 0.99)
			for _, share := range [...]float64{closest, 0.5, 0.01, 0.99} {
				if p := e.A.Lerp(end, share); !gates.BlocksWalk(here.spot.Cell, here.spot.Pos, p) {
					next := visit{graph.Spot{Pos: p, Cell: e.Across}, i, here.length + here.spot.Pos.Dist(p)}
					open.push(next.length, int32(len(visits)))
					visits = append(visits, next)
					break
				}
			}
		}
	}
	return nil
}

// findTargetsInsideGate lists the goals that can be reached from a start in a blocked cell in a
// straight line over blocked cells alone, clear of the gates themselves. It reports whether any can.
func (f *finder) findTargetsInsideGate() bool {
	for i, goal := range f.query.Goals {
		if f.terrain.besideGate(goal) && f.cutInsideGate(goal) {
			f.targets = append(f.targets, target{kind: insideGate, goal: i, spot: goal})
		}
	}
	return len(f.targets) > 0
}

// cutInsideGate sets f.pieces to those of the line to a goal, and reports whether it is such a line.
func (f *finder) cutInsideGate(goal graph.Spot) (ok bool) {
	t := f.terrain
	f.pieces, ok = t.cutByRaycast(f.pieces[:0], f.start, goal.Pos, t.shut.Leaving(f.start.Pos))
	return ok && !slices.ContainsFunc(f.pieces, func(p piece) bool { return t.faceOf[p.cell] != none || t.excluded(p.cell) })
}
