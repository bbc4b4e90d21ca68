package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Query asks for the cheapest way from a spot to any of some others.
type Query struct {
	From  graph.Spot
	Goals []graph.Spot // at least one
	// Jump, if not nil, is the link that the asker is crossing. From.Pos is then a point in the
	// air, and the path goes on from the landing, unless a shut gate bars the rest of the jump.
	Jump *graph.Arc
	// Within ends the path where it first comes this close to its goal, in a straight line.
	Within float64
	// Ground adds the waypoints that are needed to follow the ground's height.
	Ground bool
	// Budget is the most vertices that [Searcher.Search] may expand. Zero means no limit.
	Budget int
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
	// Expanded is the number of vertices that were searched.
	Expanded int
}

// A Crossing says that the segment from Points[Segment] to the next point is a link.
type Crossing struct {
	Segment int
	Arc     graph.Arc
}

// A Searcher reuses its memory between queries. The zero value is ready. Keep one per goroutine.
type Searcher struct {
	terrain *Terrain
	weights *Weights // nil when searching
	lowest  float64  // of the field
	query   Query
	budget  int
	reader  reader
	reach   reach
	targets []target

	// The coarse way: from one of starts, by steps, to one of ends.
	starts, ends []seed
	faces        [2]int32 // that starts and ends are on
	first        int32
	steps        []step

	climbs       [2]climb
	way, nextWay []via
	frontier
	stack []int32

	band
	writer
	best    Path
	fetched int32
}

// A seed is a vertex on the face of the start or the goal, and the cost between the two.
type seed struct {
	vertex int32
	cost   float64
}

// A step takes an arc to a vertex.
type step struct{ arc, to int32 }

// A target is where the search for one goal ends.
type target struct {
	goal   int
	spot   graph.Spot   // on open ground
	beyond []graph.Spot // the way from the goal out to spot, if a gate blocks the goal's cell
	gap    float64      // from the path's end to the goal
	bound  float64      // no path to it costs less
}

// Search answers a query by A*, reading the field, which may be nil, only where it goes.
// The path is valid until the Searcher's next call.
func (s *Searcher) Search(t *Terrain, field Field, q Query) *Path {
	s.terrain, s.weights, s.lowest = t, nil, 0
	if field != nil {
		s.lowest = field.Lowest()
	}
	s.reader.begin(t.network, field, nil)
	return s.answer(q)
}

// LookUp answers a query from the hierarchy. The path is valid until the Searcher's next call.
func (s *Searcher) LookUp(w *Weights, q Query) *Path {
	s.terrain, s.weights, s.lowest = w.terrain, w, w.lowest
	s.reader.begin(w.terrain.network, nil, w)
	return s.answer(q)
}

func (s *Searcher) answer(q Query) *Path {
	t := s.terrain
	s.query, s.budget = q, cmp.Or(q.Budget, math.MaxInt)
	before := s.budget
	s.best = Path{Points: s.best.Points[:0], Links: s.best.Links[:0], Cost: math.Inf(1)}

	start := q.From
	barred := false
	if q.Jump != nil {
		start, barred = q.Jump.To, t.barsJump(q.From.Pos, q.Jump)
	}
	var exit []graph.Spot
	if barred {
		s.query.Jump = nil
		s.stand()
	} else if t.open(start.Cell) {
		s.findTargets(start)
	} else if !s.stayInside(start) {
		if exit = t.escape(start); exit == nil {
			s.stand()
		} else {
			start = exit[len(exit)-1]
			s.findTargets(start)
		}
	}

	for i := range s.targets {
		if to := &s.targets[i]; to.bound < s.best.Cost && s.budget >= 0 {
			s.try(exit, start, to)
		}
	}
	s.best.Expanded = before - max(s.budget, 0)
	s.rest()
	return &s.best
}

// rest lets go of all that the query brought, which an idle Searcher must not keep alive.
func (s *Searcher) rest() {
	s.targets, s.terrain, s.weights, s.query = s.targets[:0], nil, nil, Query{}
	s.reader.begin(nil, nil, nil)
}

// findTargets lists the goals that can be reached, the most promising first. If there are none,
// it lists the reachable point that is closest to any of them.
func (s *Searcher) findTargets(start graph.Spot) {
	t, q := s.terrain, &s.query
	s.reach.from(t, t.island(start))
	fallback := target{gap: math.Inf(1)}
	for i, goal := range q.Goals {
		to := target{goal: i, spot: goal}
		if t.besideGate(goal) {
			if way := t.escape(goal); way != nil {
				to.spot, to.beyond = way[len(way)-1], way
			}
		}
		if !t.open(to.spot.Cell) || !s.reach.has[t.island(to.spot)] {
			if q.Within == 0 && len(s.targets) > 0 {
				continue
			}
			to.spot, to.beyond = s.reach.closest(t, goal.Pos), nil
			if to.gap = max(to.spot.Pos.Dist(goal.Pos), math.SmallestNonzeroFloat64); to.gap > q.Within {
				if to.gap < fallback.gap {
					fallback = to
				}
				continue
			}
		}
		if len(q.Goals) > 1 {
			e := t.estimate(forward, goal.Pos, s.lowest)
			to.bound = e.at(start.Pos) - float64(e.rate*q.Within)
		}
		s.targets = append(s.targets, to)
	}
	if len(s.targets) == 0 {
		s.targets = append(s.targets, fallback)
	}
	slices.SortStableFunc(s.targets, func(a, b target) int { return cmp.Compare(a.bound, b.bound) })
}

// coarseSlack is how many times dearer than the finished path its coarse way is taken to be, at most.
const coarseSlack = 1.5

// try finds the path to a target, and keeps it if it is the best so far.
func (s *Searcher) try(exit []graph.Spot, start graph.Spot, to *target) {
	t := s.terrain
	limit := math.Inf(1)
	if s.query.Within == 0 && s.best.Length > 0 {
		// A short coarse way may also go a whole region out of its way.
		limit = s.best.Cost * (coarseSlack + regionSquares*t.level.Spacing()/s.best.Length)
	}
	found, spent := s.findCoarse(start, to.spot, limit)
	if len(s.best.Points) > 0 && (spent || !found) {
		return
	}
	if !found && !spent {
		// The islands promised a way, so it must cost more than a number can hold.
		s.stand()
		return
	}

	s.begin(to.goal)
	s.walkThrough(exit)
	end := to.spot
	if spent {
		end = s.coarseEnd(start)
	}
	s.followCoarse(start, end)
	if !spent {
		s.walkBack(to.beyond)
	}
	switch {
	case s.arrived:
	case spent:
		s.path.Status = OverBudget
	case to.gap > s.query.Within:
		s.path.Status = Partial
	}
	s.keep()
}

// keep makes the path just written the answer, if it is cheaper than the one before.
func (s *Searcher) keep() {
	if len(s.best.Points) == 0 || s.path.Cost < s.best.Cost {
		s.best, s.path = s.path, s.best
	}
}

// findCoarse finds the coarse way between two spots, if one costs less than limit.
// With s.first none, the way is a straight line.
func (s *Searcher) findCoarse(start, end graph.Spot, limit float64) (found, spent bool) {
	t := s.terrain
	from, to := t.faceOf[start.Cell], t.faceOf[end.Cell]
	s.first, s.steps = none, s.steps[:0]
	if from == to {
		e := t.estimate(forward, end.Pos, s.lowest)
		direct := s.priceIn(from, start.Pos, end.Pos)
		if direct <= e.at(start.Pos)*(1+1e-9) {
			return true, false
		}
		found, limit = direct < limit, min(limit, direct)
	}
	s.starts, s.ends = s.appendSeeds(s.starts[:0], from, start.Pos), s.appendSeeds(s.ends[:0], to, end.Pos)
	s.faces = [2]int32{from, to}
	var cost float64
	if s.weights != nil {
		cost = s.lookUp(s.weights, limit)
	} else {
		cost, spent = s.search(start.Pos, end.Pos, limit)
	}
	if spent && found {
		s.first, s.steps, spent = none, s.steps[:0], false
	}
	return found || cost < limit, spent
}

func (s *Searcher) appendSeeds(seeds []seed, f int32, p graph.Vec) []seed {
	for _, v := range s.terrain.ofFace.of(f) {
		seeds = append(seeds, seed{v, s.priceIn(f, p, s.terrain.vertices[v].pos)})
	}
	return seeds
}

// coarseEnd returns the spot at which an unfinished coarse way stops.
func (s *Searcher) coarseEnd(start graph.Spot) graph.Spot {
	t := s.terrain
	if s.first == none {
		return start
	}
	if len(s.steps) == 0 {
		return t.spot(t.faceOf[start.Cell], plan(t.vertices[s.first].pos))
	}
	last := s.steps[len(s.steps)-1]
	if t.owner[last.arc] < 0 {
		return t.level.Arcs()[^t.owner[last.arc]].To
	}
	return t.spot(t.owner[last.arc], plan(t.vertices[last.to].pos))
}

// followCoarse straightens each walk between the links of the coarse way, and writes the path.
func (s *Searcher) followCoarse(start, end graph.Spot) {
	t := s.terrain
	s.startBand(start)
	s.fetchCoarse()
	at := s.first
	for _, next := range s.steps {
		if t.owner[next.arc] >= 0 {
			s.enter(at, t.owner[next.arc])
		} else {
			link := &t.level.Arcs()[^t.owner[next.arc]]
			s.enter(at, t.faceOf[link.From.Cell])
			s.finishBand(link.From)
			s.jump(link, 1)
			s.startBand(link.To)
		}
		at = next.to
	}
	s.enter(at, t.faceOf[end.Cell])
	s.finishBand(end)
}
