package graph

import "slices"

// Blocked is an immutable set of the cells that shut gates block. A nil *Blocked blocks nothing.
type Blocked struct {
	bits  []uint64
	cells []CellID
	boxes []Box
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
	b := &Blocked{bits: make([]uint64, (l.NumCells()+63)/64), boxes: slices.Clone(boxes)}
	for _, box := range boxes {
		box = l.blockingVolume(box)
		l.cellTree.overlapping(box, func(i int) bool {
			if c := CellID(i); !b.Has(c) && l.groundIn(c, box) {
				b.bits[c/64] |= 1 << (c % 64)
				b.cells = append(b.cells, c)
			}
			return true
		})
	}
	slices.Sort(b.cells)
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
	var part []Vec
	for _, e := range l.Edges(c) {
		part = append(part, e.A)
	}
	touch := float64(weldTolerance * l.metre)
	for _, axis := range []planAxis{alongX, alongZ} {
		if _, part = split(part, axis, axis.of(box.Min), touch); part == nil {
			return false
		}
		if part, _ = split(part, axis, axis.of(box.Max), touch); part == nil {
			return false
		}
		if extent := boxOf(part...); axis.of(extent.Max) <= axis.of(box.Min)+touch {
			return false
		}
	}
	ground := emptyBox
	for _, p := range part {
		ground.include(Vec{p.X, l.Height(c, p.X, p.Z), p.Z})
	}
	return ground.Overlaps(box)
}

// Has reports whether a cell is blocked. NoCell is not.
func (b *Blocked) Has(c CellID) bool {
	return b != nil && int(c/64) < len(b.bits) && b.bits[c/64]&(1<<(c%64)) != 0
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
