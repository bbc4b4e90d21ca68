package bake

// outlines are the loops round a tile's regions and their holes, with the region on the left.
type outlines struct {
	points  []point // loop after loop; the first is not used
	firstAt []int32 // by corner of the tile's voxels: a point that is there, or 0
	traced  []uint8 // by floor: a bit for each side

	stamps []int32 // by corner: scratch for simplify
	stamp  int32
	chain  []*point
	kept   []int
}

// A point is a corner of a voxel on an outline.
type point struct {
	x, z, y int32 // in voxels from the tile's corner, and in millimetres
	region  int32
	across  int32 // the region, wall or border to the right, from here to the next point
	nextAt  int32 // another point at the same place in plan, or 0
	keep    bool
}

func (p *point) vertex() vertex { return vertex{p.x * subvoxel, p.y, p.z * subvoxel} }

// Where each side of a voxel starts, going anticlockwise.
var startX, startZ = [4]int32{1, 1, 0, 0}, [4]int32{0, 1, 1, 0}

// trace finds the loops of every region.
func (b *baker) trace() {
	o, f, r := &b.outlines, &b.floors, &b.regions
	for i := range o.points {
		o.firstAt[b.corner(o.points[i].x, o.points[i].z)] = 0
	}
	o.traced = resize(o.traced, len(f.all))
	clear(o.traced)
	// With room for all, the loops can be slices of it.
	o.points = resize(o.points, 1+4*len(r.rims))[:1]
	for number := range r.all {
		region := &r.all[number]
		for _, id := range region.rims {
			for side, other := range f.links[id] {
				if r.of[other] != r.of[id] && o.traced[id]&(1<<side) == 0 {
					region.loops = append(region.loops, b.traceLoop(id, side))
				}
			}
		}
	}
}

// traceLoop goes round with one hand on the outline, from a side of a floor until it is back there.
func (b *baker) traceLoop(id int32, side int) []point {
	o, f, of := &b.outlines, &b.floors, b.regions.of
	first, number := len(o.points), of[id]
	for o.traced[id]&(1<<side) == 0 {
		other := f.links[id][side]
		if of[other] == number {
			id, side = other, (side+3)&3
			continue
		}
		o.traced[id] |= 1 << side
		p := point{region: number, across: of[other]}
		p.x, p.z = b.cornerOf(id, side)
		p.y, _ = f.cornerHeight(id, side)
		at := &o.firstAt[b.corner(p.x, p.z)]
		p.nextAt, *at = *at, int32(len(o.points))
		o.points = append(o.points, p)
		side = (side + 1) & 3
	}
	return o.points[first:]
}

// cornerOf returns where a side of a floor starts, in voxels from the tile's corner.
func (b *baker) cornerOf(id int32, side int) (x, z int32) {
	p := &b.floors.all[id]
	return int32(p.x) - b.margin + startX[side], int32(p.z) - b.margin + startZ[side]
}

// corner numbers the corners of a tile's voxels.
func (g *grid) corner(x, z int32) int32 { return z*(g.side+1) + x }
