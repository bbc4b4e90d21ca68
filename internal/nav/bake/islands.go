package bake

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// An island is ground that is joined, across tiles, and joined to no other.
type island struct {
	area    float64
	box     geom.Box
	point   geom.Vec // well inside it
	roomy   float64  // the area of the triangle round that
	dropped bool
}

// findIslands joins the parts of tiles where they meet on a border.
func (r *Result) findIslands() {
	g := r.grid
	var joined unionfind.Forest[int32]
	for i := range r.tiles {
		t := &r.tiles[i]
		t.firstPart = int32(len(joined))
		joined.Add(numParts(t.polygons))
		for _, side := range [2]int{west, south} {
			beside := Tile{t.X + sideX[side], t.Z + sideZ[side]}
			at, found := slices.BinarySearchFunc(r.tiles, beside, func(t tile, want Tile) int { return t.Compare(want) })
			if !found {
				continue
			}
			other := &r.tiles[at]
			theirs := g.portals(other.polygons, side^2)
			for _, p := range g.portals(t.polygons, side) {
				for _, q := range theirs {
					if g.meet(p, q) {
						joined.Join(t.firstPart+p.part, other.firstPart+q.part)
					}
				}
			}
		}
	}

	r.islandOf = slices.Repeat([]int32{-1}, len(joined))
	for i := range r.tiles {
		t := &r.tiles[i]
		for _, p := range t.polygons {
			part := t.firstPart + p.part
			number := &r.islandOf[joined.Root(part)]
			if *number < 0 {
				*number, r.islands = int32(len(r.islands)), append(r.islands, island{box: geom.EmptyBox})
			}
			r.islandOf[part] = *number
			r.islands[*number].add(g, t.Tile, p)
		}
	}
}

func numParts(polygons []polygon) int {
	parts := 0
	for _, p := range polygons {
		parts = max(parts, int(p.part)+1)
	}
	return parts
}

func (i *island) add(g *grid, t Tile, p polygon) {
	p.eachTriangle(func(u, v, w vertex) {
		a, b, c := g.place(t, u), g.place(t, v), g.place(t, w)
		box, area := geom.BoxOf(a, b, c), float64(geom.Turn(a, b, c)/2)
		i.box.Merge(&box)
		if i.area += area; area > i.roomy {
			i.roomy, i.point = area, a.Add(b).Add(c).Scale(1.0/3)
		}
	})
}

// eachTriangle visits the triangles of a polygon's ground.
func (p *polygon) eachTriangle(visit func(a, b, c vertex)) {
	for c := range slices.Chunk(p.detail, 3) {
		visit(c[0], c[1], c[2])
	}
	for i := 2; i < len(p.corners) && p.detail == nil; i++ {
		visit(p.corners[0], p.corners[i-1], p.corners[i])
	}
}

// A portal is a straight stretch of ground along a tile's border.
type portal struct {
	from, to   int32
	fromY, toY int32
	part       int32
}

func (g *grid) portals(polygons []polygon, side int) (found []portal) {
	line := max(0, sideX[side]+sideZ[side]) * g.side * subvoxel
	for _, p := range polygons {
		edge := func(a, b vertex) {
			if side == north || side == south {
				a.x, a.z, b.x, b.z = a.z, a.x, b.z, b.x
			}
			if a.z > b.z {
				a, b = b, a
			}
			if a.x == line && b.x == line && a.z < b.z {
				found = append(found, portal{a.z, b.z, a.y, b.y, p.part})
			}
		}
		p.eachTriangle(func(a, b, c vertex) {
			edge(a, b)
			edge(b, c)
			edge(c, a)
		})
	}
	return found
}

func (g *grid) meet(p, q portal) bool {
	from, to := max(p.from, q.from), min(p.to, q.to)
	height := func(p portal) float64 {
		return float64(p.fromY) + float64(p.toY-p.fromY)*float64((from+to)/2-p.from)/float64(p.to-p.from)
	}
	return from < to && math.Abs(height(p)-height(q)) <= g.millimetres(g.step())
}

func (r *Result) isDropped(t *tile, part int32) bool {
	return r.islands[r.islandOf[t.firstPart+part]].dropped
}

// dropSmallIslands spares the largest, and those under seeds.
func (r *Result) dropSmallIslands(seeds []geom.Vec) {
	least := min(r.grid.MinIsland, slices.MaxFunc(r.islands, func(a, b island) int { return cmp.Compare(a.area, b.area) }).area)
	for n := range r.islands {
		i := &r.islands[n]
		near := i.box.Grown(r.grid.Radius+r.grid.Voxel, r.grid.Height/2)
		i.dropped = i.area < least && !slices.ContainsFunc(seeds, func(p geom.Vec) bool { return near.Overlaps(geom.Box{Min: p, Max: p}) })
	}
}

// KeepIslands asks of each island, by a point on it, whether it is wanted. It drops the others, and
// returns how many those were.
func (r *Result) KeepIslands(wanted func(point geom.Vec) bool) (dropped int) {
	for n := range r.islands {
		if i := &r.islands[n]; !i.dropped && !wanted(i.point) {
			i.dropped = true
			dropped++
		}
	}
	return dropped
}
