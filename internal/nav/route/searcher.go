package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Query asks for the cheapest way from a spot to any of some others.
type Query struct {
	// From and Goals may be in closed cells. A path steps out of a solid, and ends beside a goal that is in one.
	From  graph.Spot
	Goals []graph.Spot // at least one
	// Jump, if not nil, is the link that the asker is crossing. From.Pos is then a point in the
	// air, and the path goes on from the landing, unless a solid bars the rest of the jump.
	Jump *graph.Arc
	// Within ends the path where it first comes this close to its goal, in a straight line.
	Within float64
	// Sight, if not nil, makes it go on until it also sees the goal. If it never does, it is Partial.
	Sight Sight
	// Ground adds the waypoints that are needed to follow the ground's height.
	Ground bool
	// Budget is the most vertices that [Searcher.Search] may expand. Zero means no limit.
	Budget int
	// Detail, if not nil, belongs to the field or the weights. Near its sources, it steers and prices the path.
	Detail Detail
}

// A Status says how far a path gets.
type Status uint8

// The statuses.
const (
	Complete   Status = iota // it reaches a goal
	Partial                  // no goal can be reached; it ends at the closest point that can
	OverBudget               // a goal may be reachable, but the search was stopped
)

// A Path answers a Query.
type Path struct {
	Status Status
	Goal   int // the goal that it leads to, or towards
	Points []graph.Vec
	Links  []Crossing
	// Length is in 3D, links included. Cost and Exposure are integrals along the waypoints,
	// and a link adds its own cost and no exposure.
	Length, Cost, Exposure float64
}

// beats reports whether p is the better answer to a query.
func (p *Path) beats(other *Path) bool {
	if (p.Status == Partial) != (other.Status == Partial) {
		return other.Status == Partial
	}
	return p.Cost < other.Cost
}

// A Crossing says that the segment from Points[Segment] to the next point is a link.
type Crossing struct {
	Segment int
	Arc     graph.Arc
}

// A Searcher takes queries through the stages, each of which reuses its memory. The zero value is
// ready. Keep one per goroutine.
type Searcher struct {
	model    costModel
	finder   finder
	corridor corridor
	smoother smoother
	pricer   pricer
	best     Path
}

// Search answers a query by A*, reading the field, which may be nil, only where it goes.
// The path is valid until the Searcher's next call.
func (s *Searcher) Search(t *Terrain, field Field, q Query) *Path {
	s.begin(t, field, nil)
	return s.findPath(q)
}

// LookUp answers a query from the hierarchy, if the terrain has one, and minds no budget.
// The path is valid until the Searcher's next call.
func (s *Searcher) LookUp(w *Weights, q Query) *Path {
	s.begin(w.terrain, nil, w)
	q.Budget = 0
	return s.findPath(q)
}

func (s *Searcher) begin(t *Terrain, field Field, w *Weights) {
	m := &s.model
	m.begin(t, field, w)
	s.finder.costModel, s.smoother.costModel, s.pricer.costModel = m, m, m
}

// release lets go of all that the query brought, which an idle Searcher must not keep alive.
func (s *Searcher) release() {
	s.model.begin(nil, nil, nil)
	s.finder.query, s.pricer.query = Query{}, Query{}
	s.finder.reach.reset(none)
}

func (s *Searcher) findPath(q Query) *Path {
	s.best.Points = s.best.Points[:0]
	if s.tryTargets(q); q.Detail != nil {
		s.model.close.begin(q.Detail)
		s.lookCloser(q)
	}
	s.release()
	return &s.best
}

// tryTargets takes each target that may beat s.best through all the stages. A path with no points is none.
func (s *Searcher) tryTargets(q Query) {
	if len(s.best.Points) == 0 {
		s.best = Path{Points: s.best.Points, Links: s.best.Links[:0], Cost: math.Inf(1)}
	}
	s.finder.begin(q)
	for i := range s.finder.targets {
		to, first := &s.finder.targets[i], len(s.best.Points) == 0
		if (to.bound < s.best.Cost || s.best.Status == Partial) && s.finder.budget >= 0 && s.finder.find(&s.corridor, to, s.searchLimit(&q), first) {
			s.keep(s.follow(&s.corridor, q))
		}
	}
}

// keep makes the pricer's path s.best, if it is better.
func (s *Searcher) keep(path *Path) {
	if len(s.best.Points) == 0 || path.beats(&s.best) {
		s.best, *path = *path, s.best
	}
}

// searchSlack is how many times the cost of the finished path the search is taken to find, at most.
const searchSlack = 1.5

// searchLimit returns the cost past which a search cannot lead to a better path than the best.
func (s *Searcher) searchLimit(q *Query) float64 {
	if q.Within == 0 && s.best.Length > 0 {
		// A short way over the graph may also go a whole region out of its way.
		return s.best.Cost * (searchSlack + regionSquares*s.model.terrain.level.Spacing()/s.best.Length)
	}
	return math.Inf(1)
}

// follow smooths each walk of a corridor, and prices the whole.
func (s *Searcher) follow(c *corridor, q Query) *Path {
	p, near := &s.pricer, &s.model.close
	work := maxWork / len(s.finder.targets)
	defer func(before int) { near.work = before }(near.work)
	p.begin(q, c.goal, len(c.legs) > 0 && c.legs[0].kind == overLink)
	for i := 0; i < len(c.legs) && !p.arrived; i++ {
		switch l := &c.legs[i]; l.kind {
		case overOpenGround:
			line := s.smoother.smooth(c, l)
			if near.below > 0 && near.detail.Shortest() < s.model.fineBelow() {
				near.work = work
				s.smoother.refine()
				work = near.work
			}
			p.addPolyline(line, l.to)
		case overClosedGround:
			p.addClosed(l.to, c.pieces[l.first:l.end])
		case overLink:
			p.addLink(&l.link, l.share)
		}
	}
	if !p.arrived {
		if p.path.Status = c.status; c.status == Complete && q.Sight != nil && !p.closeEnough(p.last()) {
			p.path.Status = Partial
		}
	}
	return &p.path
}
