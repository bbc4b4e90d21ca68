package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// Blocked is an immutable set of shut gates, and the one judge of what they block. Whatever moves is
// stopped by a gate's volume: its box, taken a step further down and made at least 0.02 m thick.
// Sight is stopped by the box itself. A nil *Blocked blocks nothing.
type Blocked struct {
	level   *Level
	bits    []uint64
	cells   []CellID
	boxes   []Box
	volumes []Box        // by box
	tree    geom.BoxTree // each leaf holds that box and its volume
}

// Block returns the cells that the boxes block, or nil if there are no boxes.
//
// A box blocks the whole of each cell that it reaches into in plan, if the ground there is in the
// box or less than a step below it. Touching a cell's outline does not block it, but a box with no
// thickness counts as 0.02 m thick.
func (l *Level) Block(boxes []Box) *Blocked {
	if len(boxes) == 0 {
		return nil
	}
	b := &Blocked{level: l, bits: make([]uint64, (l.NumCells()+63)/64), boxes: slices.Clone(boxes)}
	for _, box := range boxes {
		box = l.blockingVolume(box)
		b.volumes = append(b.volumes, box)
		l.cellTree.Overlapping(box, func(i int) bool {
			if c := CellID(i); !b.Has(c) && l.groundIn(c, box) {
				b.bits[c/64] |= 1 << (c % 64)
				b.cells = append(b.cells, c)
			}
			return true
		})
	}
	slices.Sort(b.cells)
	b.tree = geom.NewBoxTree(b.volumes)
	return b
}

func (l *Level) blockingVolume(box Box) Box {
	half := float64(joinTolerance * l.metre)
	if box.Max.X-box.Min.X < 2*half {
		box.Min.X, box.Max.X = box.Min.X-half, box.Max.X+half
	}
	if box.Max.Z-box.Min.Z < 2*half {
		box.Min.Z, box.Max.Z = box.Min.Z-half, box.Max.Z+half
	}
	box.Min.Y -= l.climb
	return box
}

// groundIn reports whether some of a cell's ground is inside box.
func (l *Level) groundIn(c CellID, box Box) bool {
	part := l.appendCorners(nil, c)
	touch := float64(weldTolerance * l.metre)
	for _, axis := range []geom.PlanAxis{geom.AlongX, geom.AlongZ} {
		if _, part = geom.SplitAt(part, axis, axis.Of(box.Min), touch); part == nil {
			return false
		}
		if part, _ = geom.SplitAt(part, axis, axis.Of(box.Max), touch); part == nil {
			return false
		}
		if extent := geom.BoxOf(part...); axis.Of(extent.Max) <= axis.Of(box.Min)+touch {
			return false
		}
	}
	ground := geom.EmptyBox
	for _, p := range part {
		ground.Include(p.XZ().At(l.Height(c, p.X, p.Z)))
	}
	return ground.Overlaps(box)
}

// Has reports whether a cell is blocked. NoCell is not.
func (b *Blocked) Has(c CellID) bool {
	return b != nil && int(c/64) < len(b.bits) && b.bits[c/64]&(1<<(c%64)) != 0
}

// BlocksWalk reports whether a straight walk over the ground of one cell touches a gate.
// The heights of p and q are not read.
func (b *Blocked) BlocksWalk(c CellID, p, q Vec) bool {
	if !b.Has(c) {
		return false
	}
	return b.anyNear(geom.BoxOf(p, q).Grown(0, math.Inf(1)), func(i int) bool {
		volume := b.volumes[i]
		enter, leave, meets := volume.Grown(0, math.Inf(1)).Clip(p, q)
		if !meets {
			return false
		}
		from, to := p.Lerp(q, enter), p.Lerp(q, leave)
		y0, y1 := b.level.Height(c, from.X, from.Z), b.level.Height(c, to.X, to.Z)
		return min(y0, y1) <= volume.Max.Y && max(y0, y1) >= volume.Min.Y
	})
}

// BlocksLink reports whether the straight line of a link, or of the rest of one, touches a gate.
func (b *Blocked) BlocksLink(p, q Vec) bool {
	return b != nil && b.anyNear(geom.BoxOf(p, q), func(i int) bool { return b.volumes[i].Meets(p, q) })
}

// BlocksSight reports whether a line of sight touches a gate.
func (b *Blocked) BlocksSight(p, q Vec) bool {
	return b != nil && b.anyNear(geom.BoxOf(p, q), func(i int) bool { return b.boxes[i].Meets(p, q) })
}

// anyNear reports whether test holds for any of the gates that may overlap a box.
func (b *Blocked) anyNear(near Box, test func(gate int) bool) bool {
	return !b.tree.Overlapping(near, func(i int) bool { return !test(i) })
}

// Leaving returns the gates as they block someone who sets out from p. A gate that p is in shrinks
// to the sheet through its middle, so that they leave it on their own side.
func (b *Blocked) Leaving(p Vec) *Blocked {
	if !b.BlocksLink(p, p) {
		return b
	}
	out := *b
	out.volumes = slices.Clone(b.volumes)
	for i := range out.volumes {
		v := &out.volumes[i]
		if !v.Meets(p, p) {
			continue
		}
		middle := v.Centre()
		if size := v.Max.Sub(v.Min); size.X < size.Z {
			v.Min.X, v.Max.X = middle.X, middle.X
		} else {
			v.Min.Z, v.Max.Z = middle.Z, middle.Z
		}
		if v.Meets(p, p) {
			*v = geom.EmptyBox
		}
	}
	return &out
}

// Any reports whether the gates block any cell or link.
func (b *Blocked) Any() bool {
	return b != nil && (len(b.cells) > 0 || slices.ContainsFunc(b.level.Arcs(), func(a Arc) bool { return b.BlocksLink(a.From.Pos, a.To.Pos) }))
}

// Cells returns the blocked cells in ascending order.
func (b *Blocked) Cells() []CellID {
	if b == nil {
		return nil
	}
	return b.cells
}

// Boxes returns the boxes that were given to [Level.Block].
func (b *Blocked) Boxes() []Box {
	if b == nil {
		return nil
	}
	return b.boxes
}
