package bake

import "math"

// The sides of a column, anticlockwise: +X, +Z, -X, -Z.
var sideX, sideZ = [4]int32{1, 0, -1, 0}, [4]int32{0, 1, 0, -1}

const (
	east = iota
	north
	west
	south
)

// floors are the places in a tile and its margin where there is room to stand. They are numbered from 1,
// column by column and upward, so a floor's neighbours to the west and south come before it.
type floors struct {
	start []int32 // column c has the floors from start[c] up to start[c+1]
	all   []floor
	links [][4]int32 // by floor and side: the floor that is a step away, or 0
	// stacked is false if floors that are side by side in plan and survive erosion are always linked.
	stacked bool

	doomed      []int32 // scratch for trimLedges
	runs, carry []int16 // scratch for erode
}

type floor struct {
	y       int32 // the height on the column's axis
	ground  int32 // the highest walkable point in the column
	rise    int32 // the most that a slope in the column gains in a voxel
	top     int32 // of whatever lies on the ground and is low enough to step over
	ceiling int32
	x, z    int16 // from the corner of the margin
	area    uint8
}

// findFloors finds the floors on the field's spans, and links them.
func (b *baker) findFloors() {
	f, spans := &b.floors, b.field.spans
	f.all, f.links = resize(f.all, len(spans)), resize(f.links, len(spans))
	f.all[0], f.links[0], f.stacked, f.doomed = floor{}, [4]int32{}, false, f.doomed[:0]
	low, high := b.snap(b.Bounds.Min), b.snap(b.Bounds.Max)
	firstX, endX := voxelRange(low.X+0.5, high.X-0.5, b.x0, b.width)
	firstZ, endZ := voxelRange(low.Z+0.5, high.Z-0.5, b.z0, b.width)
	lowest, highest := int32(low.Y), int32(high.Y)

	all, links, start, width := f.all, f.links, f.start, b.width
	count := int32(1)
	for z := range width {
		row := b.field.first[z*width:][:width]
		if b.z0+z < firstZ || b.z0+z >= endZ {
			clear(row)
		}
		clear(row[:firstX-b.x0])
		clear(row[max(firstX, endX)-b.x0:])
		for x, at := range row {
			column := z*width + int32(x)
			start[column] = count
			var under *span // the last span with ground in it
			for at != 0 {
				s, ceiling := &spans[at], int32(maxMillimetres+100_000)
				if s.ground != nothing {
					under = s
				}
				if at = s.next; at != 0 {
					ceiling = spans[at].low
				}
				if under == nil || s.high-under.ground > b.climb || ceiling-s.high < b.height || s.high < lowest || s.high > highest {
					continue
				}
				p := &all[count]
				p.y, p.ground, p.rise, p.top, p.ceiling = under.centre, under.ground, under.rise, s.high, ceiling
				p.x, p.z, p.area = int16(x), int16(z), under.centreArea
				if under.centre < under.ground-under.rise-b.climb { // the ground does not reach the axis
					p.y, p.area = under.ground-under.rise/2, under.area
					f.doomed = append(f.doomed, count)
				}
				var toWest, toSouth int32
				if x > 0 {
					if toWest = start[column-1]; toWest == start[column] || !p.isLevelWith(&all[toWest]) {
						toWest = b.findStep(p, column-1, east)
					}
				}
				if z > 0 {
					if toSouth = start[column-width]; toSouth == start[column-width+1] || !p.isLevelWith(&all[toSouth]) {
						toSouth = b.findStep(p, column-width, north)
					}
				}
				links[count] = [4]int32{west: toWest, south: toSouth}
				links[toWest][east], links[toSouth][north] = count, count
				if count++; count-start[column] > 1 {
					f.stacked = true
				}
			}
		}
	}
	links[0], start[width*width] = [4]int32{}, count
	f.all, f.links = all[:count], links[:count]
	b.trimLedges()
}

// isLevelWith is a quick test that implies a step. Then neither floor has room for a step to any other.
func (p *floor) isLevelWith(q *floor) bool {
	return p.ground == q.ground && p.top == q.top && p.ceiling == q.ceiling
}

// findStep returns the floor in a column that the agent can step to from p, and that has no link on a side yet.
func (b *baker) findStep(p *floor, column int32, side int) int32 {
	f := &b.floors
	for other := f.start[column]; other < f.start[column+1]; other++ {
		q := &f.all[other]
		// The rise makes an even slope no step at all, whatever the voxel and the climb. The ground
		// counts as well as the top, or else a low stone would be a stair to the wall behind it.
		up := max(q.ground-p.ground, q.top-p.top) - q.rise
		down := max(p.ground-q.ground, p.top-q.top) - p.rise
		if max(up, down) <= b.climb && min(p.ceiling, q.ceiling)-max(p.top, q.top) >= b.height && f.links[other][side] == 0 {
			return other
		}
	}
	return 0
}

// trimLedges removes the floors that are mostly past an edge. Other floors whose ground misses their
// axis stay, and close the cracks between planks.
func (b *baker) trimLedges() {
	f := &b.floors
	partial := f.doomed
	f.doomed = f.doomed[:0]
	for _, id := range partial {
		if l := f.links[id]; min(l[0], l[1], l[2], l[3]) == 0 {
			f.doomed = append(f.doomed, id)
		}
	}
	if !b.erodes() {
		f.stacked = true
		b.findBrinks()
	}
	region := resize(b.regions.of, len(f.all))
	clear(region)
	region[0], b.regions.of = wall, region
	for _, id := range f.doomed {
		for side, other := range f.links[id] {
			f.links[other][side^2] = 0
		}
		f.links[id], region[id] = [4]int32{}, wall
	}
}

// erodes reports whether every floor that lacks a link will be removed.
func (g *grid) erodes() bool { return g.radius > 0 }

// findBrinks dooms each floor that is right beside a lower one and not linked to it. With no erosion
// their polygons would touch in plan, and a level joins those that touch and are near in height.
func (b *baker) findBrinks() {
	f := &b.floors
	for id := 1; id < len(f.all); id++ {
		p := &f.all[id]
		for side, linked := range f.links[id] {
			x, z := int32(p.x)+sideX[side], int32(p.z)+sideZ[side]
			if linked != 0 || min(x, z) < 0 || max(x, z) >= b.width {
				continue
			}
			column := z*b.width + x
			for _, q := range f.all[f.start[column]:f.start[column+1]] {
				if q.y <= p.y && p.y-q.y < b.height+b.climb {
					f.doomed = append(f.doomed, int32(id))
				}
			}
		}
	}
}

// cornerHeight returns the height of the ground where one side of a floor starts, going anticlockwise,
// and the difference between the highest and the lowest floor there. All the floors that are linked
// round a corner give the same, in whichever tile they are.
func (f *floors) cornerHeight(id int32, side int) (y, spread int32) {
	before := (side + 3) & 3
	a, c := f.links[id][side], f.links[id][before]
	diagonal := max(f.links[a][before], f.links[c][side])
	if a == 0 {
		a = f.links[diagonal][before^2]
	}
	if c == 0 {
		c = f.links[diagonal][side^2]
	}
	sum, count, low, high := int64(0), int64(0), int32(math.MaxInt32), int32(math.MinInt32)
	for _, other := range [4]int32{id, a, c, diagonal} {
		if other != 0 {
			y := f.all[other].y
			sum, count, low, high = sum+int64(y), count+1, min(low, y), max(high, y)
		}
	}
	return int32(sum / count), high - low
}
