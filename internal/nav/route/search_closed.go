package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxWayOutCells bounds the search for a way out. Past it there is taken to be none.
const maxWayOutCells = 1 << 14

// appendWayOut appends a short way to open ground from a spot in a solid or an excluded area, or nothing
// if there is none. Each spot of it is in the cell of the segment that leaves it, and the last is open.
// It leaves only what the spot is in, and so is no way through a door or a river.
func (t *Terrain) appendWayOut(way []graph.Spot, start graph.Spot) []graph.Spot {
	type visit struct {
		spot   graph.Spot
		from   int32
		seat   int32
		length float64
	}
	inSolid, inExcluded := !t.admits(start.Cell), t.excluded(start.Cell)
	var open frontier
	open.reset()
	visits := []visit{{start, none, open.reserve(), 0}}
	left := map[graph.CellID]bool{}
	for open.put(visits[0].seat, 0, 0); open.len() > 0 && len(left) < maxWayOutCells; {
		i := open.top()
		here := visits[i]
		open.vacate(here.seat)
		if t.open(here.spot.Cell) {
			first := len(way)
			for ; i != none; i = visits[i].from {
				way = append(way, visits[i].spot)
			}
			slices.Reverse(way[first:])
			return append(way[:first], t.straightened(way[first:])...)
		}
		if left[here.spot.Cell] {
			continue
		}
		left[here.spot.Cell] = true
		edges := t.level.Edges(here.spot.Cell)
		for k := range edges {
			across := t.level.Beyond(here.spot.Cell, &edges[k])
			if across == graph.NoCell || left[across] || !inExcluded && t.excluded(across) || !t.admits(across) && t.admits(here.spot.Cell) {
				continue
			}
			a, b := edges[k].A, edges[(k+1)%len(edges)].A
			closest := geom.Clamp(here.spot.Pos.XZ().Project(a.XZ(), b.XZ()), 0.01, 0.99)
			for _, share := range [...]float64{closest, 0.5, 0.01, 0.99} {
				if p := a.Lerp(b, share); !inSolid || !t.meetsOtherSolid(start.Pos, here.spot.Pos, p) {
					next := visit{graph.Spot{Pos: p, Cell: across}, i, open.reserve(), here.length + here.spot.Pos.Dist(p)}
					open.put(next.seat, next.length, int32(len(visits)))
					visits = append(visits, next)
					break
				}
			}
		}
	}
	return way
}

// straightened returns a way out as one straight step to the closest point of its last cell, if that is as good.
func (t *Terrain) straightened(way []graph.Spot) []graph.Spot {
	start, end := way[0], t.level.ClosestIn(way[len(way)-1].Cell, way[0].Pos)
	pieces, clear := t.cutByRaycast(nil, start, end.Pos, graph.MasterKey)
	strays := func(p piece) bool {
		return p.cell != end.Cell && (t.admits(p.cell) != t.admits(start.Cell) || t.excluded(p.cell) != t.excluded(start.Cell))
	}
	if !clear || slices.ContainsFunc(pieces, strays) || t.meetsOtherSolid(start.Pos, start.Pos, end.Pos) {
		return way
	}
	return append(way[:1], end)
}

// meetsOtherSolid reports whether a step from p to q goes through the shape of a solid that start is not in.
func (t *Terrain) meetsOtherSolid(start, p, q graph.Vec) bool {
	l := t.level
	return slices.ContainsFunc(l.AppendSolidsIn(nil, geom.BoxOf(p, q)), func(s graph.Solid) bool {
		if s.Blocks&graph.BlocksWalk == 0 || (s.Keys|graph.MasterKey)&t.rules.Keys != 0 || s.Box.Max.Y < min(p.Y, q.Y)+t.seam {
			return false
		}
		corners := l.Outline(s.Shape, 0)
		shape := geom.Prism{Bounds: geom.BoxOf(start, p, q)}
		for i, a := range corners {
			if along := corners[(i+1)%len(corners)].Sub(a).XZ(); along.Len() > t.inset {
				out := along.Left().Scale(-1 / along.Len())
				shape.Sides = append(shape.Sides, geom.HalfPlane{Normal: out, Offset: out.Dot(a.XZ())})
			}
		}
		return shape.Meets(p, q, t.inset) && !shape.Meets(start, start, 0)
	})
}
