package graph

import "math"

// Nearest returns the nearest point that a filter allows, if it is within a distance of p, which
// may be infinite. Each cell offers its nearest point in plan, on its ground, and a tie goes to the
// first cell. Unlike [Level.Snap], it counts up and down alike, and looks past solids and walls.
func (l *Level) Nearest(p Vec, within float64, f Filter) (Spot, bool) {
	if c, _, sure := l.locator.find(l, p, Reach{within, within}, NoCell); sure && (f.Exclude == nil || l.Allows(c, f)) {
		return Spot{p.XZ().At(l.Height(c, p.X, p.Z)), c}, true
	}
	return l.NearestOf(p, within, func(c CellID) (Vec, bool) {
		if !l.Allows(c, f) {
			return Vec{}, false
		}
		return l.ClosestIn(c, p).Pos, true
	})
}

// NearestOf is [Level.Nearest] for any choice of points. It asks the cells that could win, open or
// closed, to offer a point on their ground, in an order that does not depend on the level's history.
func (l *Level) NearestOf(p Vec, within float64, offer func(CellID) (Vec, bool)) (Spot, bool) {
	best := Spot{Cell: NoCell}
	if outOfRange(p) {
		return best, false
	}
	weigh := func(c CellID) bool {
		if at, ok := offer(c); ok {
			if d := at.Dist(p); d < within || d == within && l.winsTie(c, best.Cell) {
				best, within = Spot{at, c}, d
			}
		}
		return true
	}
	pad := float64(weldTolerance * l.metre) // covers rounding in the bounds
	search := func(patch *Patch) {
		source{patch: patch}.of(l).cellTree.Nearest(p, within+pad, func(c int) float64 {
			l.eachPiece(source{patch, CellID(c)}, weigh)
			return within + pad
		})
	}
	// Patches that are right here come first: they may have replaced the base for a long way round.
	eachPatch := func(reach float64) {
		l.patches.Overlapping(Box{Min: p, Max: p}.Grown(reach, reach), func(patch *Patch) bool {
			if patch.level != nil {
				search(patch)
			}
			return true
		})
	}
	eachPatch(pad)
	search(nil)
	eachPatch(math.Min(within+pad, 4e9))
	return best, best.Cell != NoCell
}
