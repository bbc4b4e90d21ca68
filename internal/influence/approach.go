package influence

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Zone is a place from which a walk to some point is at least Spent long. The point itself is
// one. Any other is the start of a link that costs less than its length, such as a teleporter.
type Zone struct {
	At    graph.Vec
	Spent float64
	// Landing is where the last such link of the walk ends.
	Landing graph.Vec
}

// An approach is what links add to the ways to one point.
type approach struct {
	zones    []Zone
	reversed []graph.Arc // those that a way may take, each from its end to its start
	near     []*graph.Arc

	// landings has the arcs that end in each square that has been asked about on this level.
	landings map[square][]graph.Arc
}

type square struct{ x, z int64 }

const (
	landingSquareMetres = 32
	// Past this many squares, the landings are forgotten and found afresh.
	maxLandingSquares = 1 << 14
)

// Zones returns the zones of a point, for walks of at most reach through some kinds of link. No
// walk to the point is shorter than the least of Spent plus the straight line to At. The point's
// own zone is first. The result is valid until p's next call.
func (p *Propagator) Zones(to graph.Vec, links graph.LinkKinds, reach float64) []Zone {
	a := &p.approach
	a.zones, a.reversed = append(a.zones[:0], Zone{At: to, Landing: to}), a.reversed[:0]
	for i := 0; links != 0 && i < len(a.zones); i++ {
		for j := i + 1; j < len(a.zones); j++ {
			if a.zones[j].Spent < a.zones[i].Spent {
				a.zones[i], a.zones[j] = a.zones[j], a.zones[i]
			}
		}
		zone := a.zones[i]
		for _, arc := range p.arcsEndingNear(zone.At, reach-zone.Spent) {
			next := Zone{arc.From.Pos, zone.Spent + zone.At.Dist(arc.To.Pos) + arc.Cost, zone.Landing}
			if !links.Has(arc.Kind) || next.Spent > reach {
				continue
			}
			if i == 0 {
				next.Landing = arc.To.Pos
			}
			if !slices.ContainsFunc(a.zones, func(z Zone) bool { return z.Spent+z.At.Dist(next.At) <= next.Spent+p.Walker.tolerance }) {
				a.zones = append(a.zones, next)
			}
			back := *arc
			back.From, back.To = arc.To, arc.From
			a.reversed = append(a.reversed, back)
		}
	}
	return a.zones
}

// arcsEndingNear returns the open arcs that end within a distance of a point, until p's next call.
func (p *Propagator) arcsEndingNear(at graph.Vec, distance float64) []*graph.Arc {
	a, side := &p.approach, float64(landingSquareMetres*p.level.Metre())
	squareOf := func(x, z float64) square { return square{int64(math.Floor(x / side)), int64(math.Floor(z / side))} }
	if a.near = a.near[:0]; a.landings == nil || len(a.landings) > maxLandingSquares {
		a.landings = map[square][]graph.Arc{}
	}
	low, high := squareOf(at.X-distance, at.Z-distance), squareOf(at.X+distance, at.Z+distance)
	for s := low; s.z <= high.z; s.z++ {
		for s.x = low.x; s.x <= high.x; s.x++ {
			arcs, known := a.landings[s]
			if !known {
				box := p.level.Bounds()
				box.Min.X, box.Max.X, box.Min.Z, box.Max.Z = float64(s.x)*side, float64(s.x+1)*side, float64(s.z)*side, float64(s.z+1)*side
				arcs = slices.DeleteFunc(p.level.AppendArcsOver(nil, box.Grown(p.level.Metre(), p.level.Metre()), 0), func(arc graph.Arc) bool {
					return squareOf(arc.To.Pos.X, arc.To.Pos.Z) != s
				})
				a.landings[s] = arcs
			}
			for i := range arcs {
				if gap := arcs[i].To.Pos.Sub(at); gap.Dot(gap) <= distance*distance {
					a.near = append(a.near, &arcs[i])
				}
			}
		}
	}
	return a.near
}

// byCell returns the reversed arcs, sorted for arcsFrom.
func (a *approach) byCell() []graph.Arc {
	slices.SortStableFunc(a.reversed, func(x, y graph.Arc) int { return cmp.Compare(x.From.Cell, y.From.Cell) })
	return a.reversed
}

// arcsFrom returns those of some arcs, in order of starting cell, that start in one.
func arcsFrom(arcs []graph.Arc, cell graph.CellID) []graph.Arc {
	first, _ := slices.BinarySearchFunc(arcs, cell, func(a graph.Arc, c graph.CellID) int { return cmp.Compare(a.From.Cell, c) })
	end := first
	for end < len(arcs) && arcs[end].From.Cell == cell {
		end++
	}
	return arcs[first:end]
}
