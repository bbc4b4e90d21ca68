package links

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// prune returns the links for the jumps that are worth having beside the given links.
// Two-way jumps are considered first, and otherwise earlier ones.
func prune(l *graph.Level, o *Options, given []graph.Link, jumps []jump) []graph.Link {
	placed := newLinkGrid(l, o)
	for _, link := range given {
		// A level's links always have both ends on its mesh.
		from, _ := l.Snap(link.From, l.DefaultReach())
		to, _ := l.Snap(link.To, l.DefaultReach())
		placed.add(jump{from: from, to: to, twoWay: link.TwoWay})
	}
	var links []graph.Link
	for _, twoWay := range []bool{true, false} {
		for _, j := range jumps {
			if j.twoWay != twoWay || placed.covers(j) {
				continue
			}
			if l.Component(j.from.Cell) != l.Component(j.to.Cell) || !canWalk(l, j.from, j.to, j.shortWalk(l), 0) {
				placed.add(j)
				links = append(links, j.link())
			}
		}
	}
	return links
}

// shortWalk returns the longest walk that makes a jump pointless. The link costs twice its length,
// so it must save more than that to be of any use.
func (j *jump) shortWalk(l *graph.Level) float64 {
	return float64(2*j.from.Pos.Dist(j.to.Pos)) + l.Metre()
}

// apart returns the distance within which the ends of two links are duplicates.
func (o *Options) apart(metre float64) float64 {
	if o.Divisions > 0 {
		return max(o.AgentRadius, 0.25*metre)
	}
	// Samples on a segment are at least three quarters of the spacing apart, so they all stay.
	return 0.7 * o.Spacing
}

// A linkGrid holds each direction of the links placed so far, by the grid square of its start.
type linkGrid struct {
	level  *graph.Level
	apart  float64 // ends closer than this are duplicates; also the size of a square
	starts map[[2]int][]jump
}

func newLinkGrid(l *graph.Level, o *Options) *linkGrid {
	return &linkGrid{level: l, apart: o.apart(l.Metre()), starts: map[[2]int][]jump{}}
}

func (g *linkGrid) square(p graph.Vec) [2]int {
	return [2]int{int(math.Floor(p.X / g.apart)), int(math.Floor(p.Z / g.apart))}
}

func (g *linkGrid) add(j jump) {
	key := g.square(j.from.Pos)
	g.starts[key] = append(g.starts[key], j)
	if j.twoWay {
		g.add(jump{from: j.to, to: j.from, keys: j.keys})
	}
}

// covers reports whether every direction of j nearly repeats one that is placed.
func (g *linkGrid) covers(j jump) bool {
	if j.twoWay && !g.covers(jump{from: j.to, to: j.from, keys: j.keys}) {
		return false
	}
	near := func(a, b graph.Spot) bool {
		return a.Pos.Dist(b.Pos) < g.apart && canWalk(g.level, a, b, 2*g.apart, j.keys)
	}
	repeats := func(other jump) bool {
		servesAll := other.keys == 0 || j.keys != 0 && j.keys&^other.keys == 0
		return servesAll && near(j.from, other.from) && near(j.to, other.to)
	}
	centre := g.square(j.from.Pos)
	for x := centre[0] - 1; x <= centre[0]+1; x++ {
		for z := centre[1] - 1; z <= centre[1]+1; z++ {
			if slices.ContainsFunc(g.starts[[2]int{x, z}], repeats) {
				return true
			}
		}
	}
	return false
}
