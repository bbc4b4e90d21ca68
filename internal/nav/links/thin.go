package links

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// thin returns the links for the jumps that are worth having beside the given links.
// Two-way jumps are considered first, and otherwise earlier ones.
func thin(l *graph.Level, o *Options, given []graph.Link, jumps []jump) []graph.Link {
	// Samples on a stretch are at least three quarters of the spacing apart, so they all stay.
	placed := register{level: l, apart: 0.7 * o.Spacing, starts: map[[2]int][]jump{}}
	if o.Divisions > 0 {
		placed.apart = max(o.AgentRadius, 0.25*l.Metre())
	}
	for _, link := range given {
		// A level's links always have both ends on its mesh.
		from, _ := l.Snap(link.From, l.DefaultReach())
		to, _ := l.Snap(link.To, l.DefaultReach())
		placed.add(jump{from: from, to: to, twoWay: link.TwoWay})
	}
	var links []graph.Link
	for _, twoWay := range []bool{true, false} {
		for _, j := range jumps {
			// The link costs twice its length, so it must save more than that to be of any use.
			pointless := 2*j.from.Pos.Dist(j.to.Pos) + l.Metre()
			if j.twoWay != twoWay || placed.covers(j) || canWalk(l, j.from, j.to, pointless) {
				continue
			}
			placed.add(j)
			links = append(links, graph.Link{From: j.from.Pos, To: j.to.Pos, Kind: j.kind, TwoWay: j.twoWay, Generated: true})
		}
	}
	return links
}

// A register holds each direction of the links placed so far, by the grid square of its start.
type register struct {
	level  *graph.Level
	apart  float64 // ends closer than this are duplicates; also the size of a square
	starts map[[2]int][]jump
}

func (r *register) square(p graph.Vec) [2]int {
	return [2]int{int(math.Floor(p.X / r.apart)), int(math.Floor(p.Z / r.apart))}
}

func (r *register) add(j jump) {
	key := r.square(j.from.Pos)
	r.starts[key] = append(r.starts[key], j)
	if j.twoWay {
		r.add(jump{from: j.to, to: j.from})
	}
}

// covers reports whether every direction of j nearly repeats one that is placed.
func (r *register) covers(j jump) bool {
	if j.twoWay && !r.covers(jump{from: j.to, to: j.from}) {
		return false
	}
	near := func(a, b graph.Spot) bool { return a.Pos.Dist(b.Pos) < r.apart && canWalk(r.level, a, b, 2*r.apart) }
	repeats := func(other jump) bool { return near(j.from, other.from) && near(j.to, other.to) }
	centre := r.square(j.from.Pos)
	for x := centre[0] - 1; x <= centre[0]+1; x++ {
		for z := centre[1] - 1; z <= centre[1]+1; z++ {
			if slices.ContainsFunc(r.starts[[2]int{x, z}], repeats) {
				return true
			}
		}
	}
	return false
}

// maxWalkSteps bounds one search for a short walk. Past it there is taken to be none.
const maxWalkSteps = 2000

// canWalk reports whether it finds a walk no longer than limit. It crosses each edge at the point
// that best suits the goal, so coarse cells do not make a short walk look long.
func canWalk(l *graph.Level, from, goal graph.Spot, limit float64) bool {
	if l.Component(from.Cell) != l.Component(goal.Cell) {
		return false
	}
	type step struct {
		graph.Spot
		walked, estimate float64
	}
	open := []step{{from, 0, from.Pos.Dist(goal.Pos)}} // the lowest estimate last
	crossed := map[graph.NodeID]bool{}
	for n := 0; n < maxWalkSteps && len(open) > 0; n++ {
		at := open[len(open)-1]
		open = open[:len(open)-1]
		if at.Cell == goal.Cell {
			return at.estimate <= limit
		}
		edges := l.Edges(at.Cell)
		for i, e := range edges {
			if e.Across == graph.NoCell || crossed[e.Node] {
				continue
			}
			p := bestCrossing(e.A, edges[(i+1)%len(edges)].A, at.Pos, goal.Pos)
			next := step{Spot: graph.Spot{Pos: p, Cell: e.Across}, walked: at.walked + at.Pos.Dist(p)}
			if next.estimate = next.walked + p.Dist(goal.Pos); next.estimate > limit {
				continue
			}
			crossed[e.Node] = true
			place := len(open)
			for place > 0 && open[place-1].estimate < next.estimate {
				place--
			}
			open = slices.Insert(open, place, next)
		}
	}
	return false
}

// bestCrossing returns the point of the edge a-b that makes the way from p to q shortest in plan.
func bestCrossing(a, b, p, q graph.Vec) graph.Vec {
	offP, offQ := math.Abs(geom.Turn(a, b, p)), math.Abs(geom.Turn(a, b, q))
	if offP > 0 {
		p = p.Lerp(q, offP/(offP+offQ))
	}
	return a.Lerp(b, p.XZ().Project(a.XZ(), b.XZ()))
}
