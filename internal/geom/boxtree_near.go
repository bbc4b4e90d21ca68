package geom

// gapSquared returns the square of the distance from p to the box.
func (b *Box) gapSquared(p *Vec) float64 {
	x, y, z := p.X-Clamp(p.X, b.Min.X, b.Max.X), p.Y-Clamp(p.Y, b.Min.Y, b.Max.Y), p.Z-Clamp(p.Z, b.Min.Z, b.Max.Z)
	return float64(x*x) + float64(y*y) + float64(z*z)
}

// Nearest visits the leaves within a distance of p, near ones early. Each visit returns that distance anew.
func (t *BoxTree) Nearest(p Vec, within float64, visit func(leaf int) float64) {
	t.nearest(len(t.tiers)-1, 0, &p, within*within, visit)
}

// nearest takes and returns the square of the distance.
func (t *BoxTree) nearest(tier, first int, p *Vec, limit float64, visit func(int) float64) float64 {
	var gaps [treeFanOut]float64
	var order [treeFanOut]int
	boxes, n := t.tiers[tier], 0
	for i := first; i < min(first+treeFanOut, len(boxes)); i++ {
		gap := boxes[i].gapSquared(p)
		if gap > limit {
			continue
		}
		at := n
		for n++; at > 0 && gaps[at-1] > gap; at-- {
			gaps[at], order[at] = gaps[at-1], order[at-1]
		}
		gaps[at], order[at] = gap, i
	}
	for i := 0; i < n && gaps[i] <= limit; i++ {
		if tier > 0 {
			limit = t.nearest(tier-1, order[i]<<treeShift, p, limit, visit)
		} else {
			within := visit(order[i])
			limit = within * within
		}
	}
	return limit
}

// Cover visits ranges of leaves that hold all those within radius of p, in ascending order. It does
// not look into a box that is no wider than the radius, so they are few.
func (t *BoxTree) Cover(p Vec, radius float64, visit func(first, end int)) {
	t.cover(len(t.tiers)-1, 0, &p, radius, visit)
}

func (t *BoxTree) cover(tier, first int, p *Vec, radius float64, visit func(first, end int)) {
	boxes := t.tiers[tier]
	for i := first; i < min(first+treeFanOut, len(boxes)); i++ {
		switch b := &boxes[i]; {
		case b.Min.X > p.X+radius || b.Max.X < p.X-radius || b.Min.Z > p.Z+radius || b.Max.Z < p.Z-radius || b.gapSquared(p) > radius*radius:
		case tier == 0 || b.Max.X-b.Min.X <= radius && b.Max.Z-b.Min.Z <= radius:
			visit(i<<(tier*treeShift), min((i+1)<<(tier*treeShift), len(t.tiers[0])))
		default:
			t.cover(tier-1, i<<treeShift, p, radius, visit)
		}
	}
}
