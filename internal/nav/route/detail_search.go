package route

import (
	"cmp"
	"math"
)

const (
	// maxWork bounds each of the refinement of a path, a second search, and the refinement of what that
	// finds. A cell crossed counts for 1, and each source in an exact value for sampleWork. Past it, refinement
	// keeps what it has, and the search reads the nodes.
	maxWork    = 300_000
	sampleWork = 5
	// A path is smoothed again on exact values at the nodes if it is no longer than either of these.
	refitSpacings = 32
	refitMetres   = 64
	// secondBudget is the most vertices that a second search expands. Past it, the first path stands.
	secondBudget = 1 << 15
	// worthSearching is the share of its cost that a path must stand to gain from a second search.
	worthSearching = 0.01
)

// lookCloser makes s.best, which was found and priced on the nodes, right for the exact field.
func (s *Searcher) lookCloser(q Query) {
	m, c := &s.model, &s.model.close
	below, shortest := m.survey(s.best.Points, s.best.Links)
	if below <= c.detail.Shortest() {
		return
	}
	c.below, c.work = below, maxWork
	if c.refits = s.best.Length <= max(refitSpacings*m.terrain.level.Spacing(), refitMetres*m.terrain.level.Metre()); c.refits {
		m.planes = nil
		m.forgetPlanes()
	}
	onNodes := s.best.Cost
	if shortest < below {
		if s.best.Points = s.best.Points[:0]; len(s.finder.targets) > 1 {
			s.tryTargets(q)
		} else {
			s.keep(s.follow(&s.corridor, q))
		}
	}
	if s.best.Status == OverBudget || c.detail.Shortest() >= m.fineBelow() || s.best.Length == 0 {
		return
	}
	hidden := shortest < m.fineBelow() && s.best.Cost > onNodes*(1+worthSearching)
	if hidden || s.mayBeScaredOff(q) {
		m.metric, c.reading, c.work = nil, roughly, maxWork
		q.Budget = min(cmp.Or(q.Budget, secondBudget), secondBudget)
		s.tryTargets(q)
	}
}

// mayBeScaredOff reports whether the shortest way would beat s.best if the fine sources near it cost
// nothing. The nodes can make a mine seem to fill a corridor that it hardly narrows.
func (s *Searcher) mayBeScaredOff(q Query) bool {
	m, c, t := &s.model, &s.model.close, s.model.terrain
	start, end, toBeat := s.best.Points[0], s.best.Points[len(s.best.Points)-1], s.best.Cost*(1-worthSearching)
	longest, straight := toBeat/(t.cheapest*rate(m.lowest)), start.Dist(end)
	if len(q.Goals) > 1 {
		end, straight = start, -longest // any goal that near may do
	} else if longest <= straight {
		return false
	}
	// Any cheaper walk lies in an ellipse.
	width := math.Sqrt(float64(longest*longest)-float64(straight*math.Abs(straight))) / math.Sqrt2
	if found, crowd := c.detail.AppendSources(c.found[:0], start, end, min(width, t.level.Bounds().Max.Dist(t.level.Bounds().Min))+m.halo(), 0); crowd >= m.fineBelow() && len(found) == 0 {
		return false
	}

	field := m.costs
	defer func() { m.costs, c.reading = field, atNodesOnly }()
	plain := costs{metric: t.Plain().metric}
	m.costs = plain
	s.finder.begin(q)
	for i := range s.finder.targets {
		if m.costs, c.reading = plain, atNodesOnly; !s.finder.find(&s.corridor, &s.finder.targets[i], math.Inf(1), true) {
			continue
		}
		cost, near := -float64(q.Within*t.cheapest*rate(field.lowest)), false
		for _, l := range s.corridor.legs {
			if cost += float64(l.link.Cost * l.share); l.kind != overOpenGround {
				continue
			}
			m.costs, c.reading = plain, atNodesOnly
			line := s.smoother.smooth(&s.corridor, &l).waypoints
			m.costs, c.reading = field, hopefully
			for k := 1; k < len(line) && cost < toBeat; k++ {
				s.smoother.estimate(&line[k-1], line[k].at)
				cost, near = cost+line[k-1].cost, near || line[k-1].nearSource
			}
		}
		if near && cost < toBeat {
			return true
		}
	}
	return false
}

// arcCost returns the cost of an arc from v across a face in a second search, given what the nodes make it.
// It need not be right if it cannot be below toBeat.
func (s *astar) arcCost(v int32, a arcs, onNodes float32, toBeat float64) float32 {
	t := s.terrain
	f, from, to := t.vertex(v).faces[a.second()], t.vertex(v).pos, t.vertex(a.to()).pos
	if s.close.work <= 0 || !(onNodes <= maxArcCost) || from.Dist(to)*s.heuristics[forward].rate >= toBeat || !s.nearFineSource(f) {
		return onNodes
	}
	arc := waypoint{at: from.XZ(), face: f}
	if s.estimator.estimate(s.costModel, &arc, to.XZ(), nil); !arc.nearSource {
		return onNodes
	}
	return float32(min(arc.mean*from.Dist(to), maxArcCost))
}
