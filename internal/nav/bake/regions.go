package bake

// What a floor has in place of a region, and what an outline has across it.
const (
	unassigned = 0
	wall       = -1 // no floor, or one where the body does not fit
	border     = -2 // less the side: a floor of the next tile
)

// regions divide a tile's floors. Each has one area and is in one piece, and no two of its floors are
// over each other, or side by side without a link, so it can be handled in plan. It may have holes.
type regions struct {
	of     []int32 // by floor; numbered from 1
	floors []int32 // those of one region after another
	rims   []int32 // likewise, those that have a side on an outline
	all    []region
	last   []int32 // by column: the floor that was last given a region
}

type region struct {
	floors, rims []int32
	flat         bool
	loops        [][]point
}

// growRegions floods each region outward from its first floor.
func (b *baker) growRegions() {
	f, r := &b.floors, &b.regions
	r.floors, r.rims = resize(r.floors, len(f.all))[:0], resize(r.rims, len(f.all))[:0]
	r.all = append(r.all[:0], region{})
	if f.stacked {
		clear(r.last)
	}
	// The ring of floors round the tile stops the flood.
	for i := b.margin; i < b.margin+b.side; i++ {
		near, far := b.margin-1, b.margin+b.side
		for side, column := range [4]int32{i*b.width + far, far*b.width + i, i*b.width + near, near*b.width + i} {
			for id := f.start[column]; id < f.start[column+1]; id++ {
				if r.of[id] == unassigned {
					r.of[id] = border - int32(side)
				}
			}
		}
	}
	for z := b.margin; z < b.margin+b.side; z++ {
		row := z*b.width + b.margin
		for id, end := f.start[row], f.start[row+b.side]; id < end; id++ {
			if r.of[id] == unassigned {
				b.flood(id)
			}
		}
	}
}

func (b *baker) flood(seed int32) {
	f, r := &b.floors, &b.regions
	number, first, firstRim := int32(len(r.all)), len(r.floors), len(r.rims)
	area, y, flat := f.all[seed].area, f.all[seed].y, true
	of, queue := r.of, append(r.floors, seed)
	if of[seed] = number; f.stacked {
		b.claim(seed, number)
	}
	all, links, stacked := f.all, f.links, f.stacked
	for next := first; next < len(queue); next++ {
		id, rim := queue[next], false
		for _, other := range &links[id] {
			if has := of[other]; has == number {
				continue
			} else if has == unassigned && all[other].area == area && (!stacked || b.claim(other, number)) {
				of[other], queue = number, append(queue, other)
				flat = flat && all[other].y == y
			} else {
				rim = true
			}
		}
		if rim {
			r.rims = append(r.rims, id)
		}
	}
	r.floors = queue
	r.all = append(r.all, region{floors: queue[first:], rims: r.rims[firstRim:], flat: flat})
}

// claim gives a floor's column to a region, unless the region has come round to it on another storey.
func (b *baker) claim(id, number int32) bool {
	f, r := &b.floors, &b.regions
	column := int32(f.all[id].z)*b.width + int32(f.all[id].x)
	if r.of[r.last[column]] == number && r.last[column] != id {
		return false
	}
	links := &f.links[id]
	for side := range 4 {
		next := (side + 1) & 3
		beside := column + sideZ[side]*b.width + sideX[side]
		if other := r.last[beside]; r.of[other] == number && other != links[side] {
			return false
		}
		other := r.last[beside+sideZ[next]*b.width+sideX[next]]
		if r.of[other] == number && other != f.links[links[side]][next] && other != f.links[links[next]][side] {
			return false
		}
	}
	r.last[column] = id
	return true
}
