package graph

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// overheadWeight is how much more height counts when the ground is above a point than when it is
// below, so that a jumping agent stays on its own floor.
const overheadWeight = 3

// Snap returns the nearest point of the mesh that is within reach of p.
//
// Each cell's candidate is its nearest point in plan, on its ground. The nearest candidate wins, where
// ground above p counts as three times as far as it is, and a tie goes to the first cell.
// If that is inside a solid, the result is the nearest open ground round the solid.
func (l *Level) Snap(p Vec, r Reach) (Spot, bool) { return l.SnapWith(p, r, 0) }

// SnapWith is [Level.Snap] for someone who may be on the closed ground that some keys open.
func (l *Level) SnapWith(p Vec, r Reach, keys Keys) (Spot, bool) {
	c, _, sure := l.locator.find(l, p, r, NoCell)
	if sure {
		return Spot{p.XZ().At(l.Height(c, p.X, p.Z)), c}, true
	}
	return l.search(p, r, keys, c)
}

// Locate returns the cell that [Level.Snap] gives for p and that spot's [Level.NearestNode],
// or NoCell and NoNode if p is off the mesh. The hint never changes the answer, and may be any
// value, but the call is several times quicker if p is in or near that cell.
func (l *Level) Locate(p Vec, r Reach, hint CellID) (CellID, NodeID) {
	c, n, _ := l.locate(p, r, hint)
	return c, n
}

// locate is Locate that also reports whether p is sure to be right over open ground.
func (l *Level) locate(p Vec, r Reach, hint CellID) (CellID, NodeID, bool) {
	c, n, sure := l.locator.find(l, p, r, hint)
	if sure {
		if n == NoNode {
			n = l.NearestNode(Spot{p, c})
		}
		return c, n, true
	}
	s, ok := l.search(p, r, 0, c)
	if !ok {
		return NoCell, NoNode, false
	}
	return s.Cell, l.NearestNode(s), false
}

// LocateAll is [Level.Locate] for many points. It takes each hint from cells and replaces it with the
// answer; cells and nodes must be as long as points. On a large level it is a few times quicker than
// separate calls, which spend most of their time waiting for memory one after another.
//
// Unless inside is nil, it is called with the index of each point that is [Level.Inside] a solid.
func (l *Level) LocateAll(points []Vec, r Reach, cells []CellID, nodes []NodeID, inside func(int)) {
	for first := 0; first < len(points); first += locateBatch {
		end := min(first+locateBatch, len(points))
		l.locateFew(points[first:end], r, cells[first:end], nodes[first:end], func(i int) {
			if inside != nil && l.Inside(points[first+i]) {
				inside(first + i)
			}
		})
	}
}

// locateBatch is the number of points whose packed cells are fetched together. They fit the fastest cache.
const locateBatch = 256

// locateFew calls doubt for each point that may not be right over open ground.
func (l *Level) locateFew(points []Vec, r Reach, cells []CellID, nodes []NodeID, doubt func(int)) {
	alone := func(i int) {
		var sure bool
		if cells[i], nodes[i], sure = l.locate(points[i], r, cells[i]); !sure {
			doubt(i)
		}
	}
	// Those that have left their cells are tested together against the cells that they left for.
	var moved struct {
		indexes [locateBatch / 2]uint8
		points  [locateBatch / 2]Vec
		cells   [locateBatch / 2]CellID
		nodes   [locateBatch / 2]NodeID
	}
	v, n := l.locator.testEach(l, points, r, cells, nodes), 0
	for k, word := range v.outside {
		for ; word != 0 && n < len(moved.indexes); word &= word - 1 {
			moved.indexes[n] = uint8(k*64 + bits.TrailingZeros64(word))
			n++
		}
		v.sure[k] |= v.outside[k] &^ word
	}
	for _, i := range moved.indexes[:n] {
		if node := int(nodes[i]); node < len(l.nodeCells) {
			prefetch.Line(&l.nodeCells[node])
		}
	}
	for j, i := range moved.indexes[:n] {
		moved.points[j], moved.cells[j] = points[i], l.across(cells[i], nodes[i])
	}
	again := l.locator.testEach(l, moved.points[:n], r, moved.cells[:n], moved.nodes[:n])
	for j, i := range moved.indexes[:n] {
		if moved.cells[j] != NoCell {
			cells[i], nodes[i] = moved.cells[j], moved.nodes[j]
		}
		if again.sure[j/64]>>(j%64)&1 == 0 {
			if again.outside[j/64]>>(j%64)&1 != 0 {
				cells[i] = l.across(cells[i], nodes[i])
			}
			alone(int(i))
		}
	}
	for k, word := range v.sure {
		for rest := ^word; rest != 0 && k*64+bits.TrailingZeros64(rest) < len(points); rest &= rest - 1 {
			alone(k*64 + bits.TrailingZeros64(rest))
		}
	}
}

// search is Snap without the short cut: it weighs the candidate point of every cell in reach. Unless
// near is NoCell it is weighed first, and then nothing that is further away need be.
func (l *Level) search(p Vec, r Reach, keys Keys, near CellID) (Spot, bool) {
	best, bestScore := Spot{Cell: NoCell}, math.Inf(1)
	if outOfRange(p) {
		return best, false
	}
	weigh := func(c CellID) bool {
		s := l.ClosestIn(c, p)
		side, rise := s.Pos.DistXZ(p), s.Pos.Y-p.Y
		up := max(float64(overheadWeight*rise), -rise)
		score := float64(side*side) + float64(up*up)
		if side <= r.Side && math.Abs(rise) <= r.Vertical && (score < bestScore || score == bestScore && l.winsTie(c, best.Cell)) {
			best, bestScore = s, score
		}
		return true
	}
	pad := float64(weldTolerance * l.metre) // covers rounding in the bounds
	if near != NoCell {
		weigh(near)
	}
	l.eachSource(Box{Min: p, Max: p}.Grown(min(r.Side, math.Sqrt(bestScore))+pad, r.Vertical+pad), func(s source) bool {
		b := s.bounds(l)
		gapX, gapZ := max(0, b.Min.X-p.X-pad, p.X-b.Max.X-pad), max(0, b.Min.Z-p.Z-pad, p.Z-b.Max.Z-pad)
		return geom.Vec2{X: gapX, Z: gapZ}.LenSquared() > bestScore || l.eachPiece(s, weigh)
	})
	if best.Cell != NoCell && !keys.open(l.Closed(best.Cell)) {
		best = l.stepOut(p, best.Cell, r.Side, keys)
	}
	return best, best.Cell != NoCell
}

func (l *Level) winsTie(c, other CellID) bool {
	return other == NoCell || cmp.Or(cmp.Compare(l.Closed(c), l.Closed(other)), l.CompareCells(c, other)) < 0
}

// maxStepOut is the most closed cells that are looked through for a way out of a solid.
const maxStepOut = 1024

// stepOut returns the nearest spot in plan that is open to the keys and can be reached from p, in a
// closed cell, over closed ground. So it is never on another storey, nor behind a wall. Its Cell is
// NoCell if there is none within side.
func (l *Level) stepOut(p Vec, from CellID, side float64, keys Keys) Spot {
	best := Spot{Cell: NoCell}
	var room [32]CellID
	inside := append(room[:0], from)
	for next := 0; next < len(inside); next++ {
		edges := l.Edges(inside[next])
		for i := range edges {
			c := l.Beyond(inside[next], &edges[i])
			if c == NoCell || slices.Contains(inside, c) {
				continue
			}
			s := l.ClosestIn(c, p)
			switch d := s.Pos.DistXZ(p); {
			case d > side:
			case !keys.open(l.Closed(c)):
				if len(inside) < maxStepOut {
					inside = append(inside, c)
				}
			case d < side || l.winsTie(c, best.Cell):
				best, side = s, d
			}
		}
	}
	return best
}

// ClosestIn returns the point of a cell that is nearest to p in plan, on the cell's ground.
func (l *Level) ClosestIn(c CellID, p Vec) Spot {
	edges := l.Edges(c)
	best := p
	if !contains(edges, p) {
		// Every edge is tried: of several on one line, rounding may put p outside only a distant one.
		least, a := math.Inf(1), edges[len(edges)-1].A
		for i := range edges {
			q, _ := p.ClosestXZ(a, edges[i].A)
			if d := q.XZ().Sub(p.XZ()).LenSquared(); d < least {
				best, least = q, d
			}
			a = edges[i].A
		}
	}
	best.Y = l.Height(c, best.X, best.Z)
	return Spot{best, c}
}

// NearestNode returns the node of the edge of s's cell whose midpoint is nearest to s in plan.
// A tie goes to the first, as [Level.CompareNodes] has them.
func (l *Level) NearestNode(s Spot) NodeID {
	edges := l.Edges(s.Cell)
	best, bestDist := edges[0].Node, math.Inf(1)
	for i, e := range edges {
		mid := e.A.Lerp(edgeEnd(edges, i), 0.5)
		d := mid.XZ().Sub(s.Pos.XZ()).LenSquared()
		if d < bestDist || (d == bestDist && l.CompareNodes(e.Node, best) < 0) {
			best, bestDist = e.Node, d
		}
	}
	return best
}
