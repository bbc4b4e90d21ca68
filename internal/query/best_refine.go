package query

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// A climb ends when its step is this short, in metres; after maxProbes; or when it has spent climbWork.
	finestStep = 0.02
	maxProbes  = 96
	// climbs is how many candidates the first spot is climbed to from, where there are small peaks.
	climbs = 3
	// The edge of sight is looked for towards so many hidden neighbours, by so many halvings.
	sightEdges    = 3
	sightHalvings = 6
	// defaultSlack is the share of the best score by which a held spot may be worse.
	defaultSlack = 0.2
)

// refineBest looks closer round c, the best of the candidates, and returns what to pick.
func (sf *spotFinder) refineBest(c candidate) (candidate, bool) {
	for !sf.agrees(c) {
		var ok bool
		if c, ok = sf.next(); !ok {
			return c, false
		}
	}
	best := sf.refine(c)
	for n := 1; n < climbs && sf.peaks && len(sf.picks) == 0 && best.merit != c.merit; n++ {
		other, ok := sf.next()
		if !ok || !sf.agrees(other) {
			break
		}
		if other = sf.refine(other); sf.beats(&other, &best) {
			best, other = other, best
		}
		sf.push(other)
	}
	if best.index != c.index {
		sf.push(c)
	}
	if sf.worthMoving(best) {
		return best, true
	}
	sf.heap = slices.DeleteFunc(sf.heap, func(c candidate) bool { return !sf.worthMoving(c) })
	sf.heapify()
	if c, ok := sf.next(); ok && sf.worthMoving(c) {
		return c, true
	}
	return sf.here, sf.free(sf.me.Pos, false)
}

// agrees reports whether a sample at a candidate would read its score. At a node on a step, or between
// two areas, it may not.
func (sf *spotFinder) agrees(c candidate) bool {
	if !sf.detail || int(c.index) >= len(sf.nodes) {
		return true
	}
	spot, ok := sf.level.Snap(sf.level.NodePos(sf.nodes[c.index]), sf.asker.snapshot.Config.Reach)
	if !ok {
		return false
	}
	if math.Abs(sf.meritAt(spot, math.Inf(-1))-c.merit) <= 1e-6*max(1, math.Abs(c.merit)) {
		return true
	}
	if place, ok := sf.try(spot, math.Inf(-1)); ok && !sf.q.Random {
		sf.push(place)
	}
	return false
}

// refine returns the best place that it finds near a usable candidate.
func (sf *spotFinder) refine(c candidate) candidate {
	c = sf.toEdgeOfSight(c)
	if !sf.detail {
		return c
	}
	// A pattern search: try six directions, and halve the step when none is better.
	from, finest := sf.spotOf(c.index), float64(finestStep*sf.level.Metre())
	direction, step, until := sf.bearing(from.Pos), sf.level.Spacing()/2, sf.eval.work()+climbWork
	for probes, failed := 0, 0; probes < maxProbes && step >= finest && sf.eval.work() < until; probes++ {
		if better, ok := sf.probe(c, from, from.Pos.Add(direction.Scale(step).At(0))); ok {
			c, from, failed = better, sf.spotOf(better.index), 0
		} else if failed++; failed < 6 {
			direction = direction.Scale(0.5).Add(direction.Left().Scale(math.Sqrt(3) / 2))
		} else {
			direction, step, failed = turned(direction, 83), step/2, 0 // new directions find the way along an edge
		}
	}
	return c
}

// toEdgeOfSight moves a candidate towards neighbours that would be better but for sight, as far as sight allows.
func (sf *spotFinder) toEdgeOfSight(c candidate) candidate {
	from, best, edges, outcome := sf.spotOf(c.index), c, 0, 0
	for i := 0; i < len(sf.hidden) && edges < sightEdges; i++ {
		good, bad := from.Pos, sf.spotOf(sf.hidden[i].index).Pos
		if good.Dist(bad) > 1.5*sf.level.Spacing() || !sf.beats(&sf.hidden[i], &c) {
			continue
		}
		if edges++; edges == 1 {
			outcome = sf.cast(from.Pos)
		}
		for range sightHalvings {
			if middle := good.Lerp(bad, 0.5); sf.cast(middle) == outcome {
				good = middle
			} else {
				bad = middle
			}
		}
		if better, ok := sf.probe(best, from, good); ok && good != from.Pos {
			best = better
		}
	}
	return best
}

// probe returns the place that a straight walk towards a point ends at, or the nearest with room, if it is better than c.
func (sf *spotFinder) probe(c candidate, from graph.Spot, to geom.Vec) (candidate, bool) {
	spot, _ := sf.level.Ray(from, to, 0)
	for range 2 {
		distance, ok := sf.distanceTo(spot)
		if !ok || !sf.free(spot.Pos, true) {
			break
		}
		merit := sf.meritAt(spot, c.merit)
		if merit < c.merit || merit == c.merit && float64(c.distance-distance) < finestStep/4*sf.level.Metre() {
			break
		}
		clear, ok := sf.walker().StepClear(spot, sf.clearance, sf.asker.filter)
		if ok && clear == spot && sf.bodyReaches(spot) {
			return sf.newPlace(spot, merit, distance), true
		} else if !ok || clear == spot {
			break
		}
		spot = clear
	}
	return c, false
}

// try makes a candidate of a spot, if it is in reach, has room and has at least some merit.
func (sf *spotFinder) try(spot graph.Spot, least float64) (candidate, bool) {
	distance, ok := sf.distanceTo(spot)
	if !ok {
		return candidate{}, false
	}
	merit := sf.meritAt(spot, least)
	if merit < least || !sf.hasRoom(spot) {
		return candidate{}, false
	}
	return sf.newPlace(spot, merit, distance), true
}

func (sf *spotFinder) newPlace(spot graph.Spot, merit float64, distance float32) candidate {
	sf.places = append(sf.places, spot)
	return candidate{merit, distance, int32(len(sf.nodes) + len(sf.places) - 1), usable}
}

func (sf *spotFinder) hasRoom(spot graph.Spot) bool {
	return sf.walker().HasClearance(spot, sf.clearance, sf.asker.filter) && sf.bodyReaches(spot)
}

// keep makes the spot that the asker holds its first pick, if that is still free and about as good as
// the best. scores is what choose reported: in a full ring, the held spot may be the only gap.
func (sf *spotFinder) keep(held graph.Vec, scores bool) bool {
	spot, ok := sf.ground(held, 0)
	for _, c := range sf.taken {
		ok = ok && !c.Loosened().Covers(held)
	}
	if !ok {
		return false
	}
	least := math.Inf(-1)
	if scores {
		best := sf.picks[0].merit
		if least = best - float64(defaultSlack*math.Abs(best)); sf.q.Hold.Slack != nil {
			least = best - *sf.q.Hold.Slack
		}
	}
	c := sf.here
	if spot.Pos.Dist(sf.me.Pos) > stirMetres*sf.level.Metre()/10 {
		c, ok = sf.try(spot, least)
	} else if spot.Pos != sf.me.Pos {
		sf.places[0] = spot // an agent's place is rounded
		c.merit = sf.meritAt(spot, least)
	}
	if !ok || c.merit < least || !sf.scoresEnough(c.merit) || c.merit <= 0 && !scores && sf.zeroIsNothing() {
		sf.places[0] = sf.me
		return false
	}
	if !scores {
		sf.picks = sf.picks[:0]
	}
	others := slices.DeleteFunc(sf.picks, func(other candidate) bool {
		return spot.Pos.Dist(sf.spotOf(other.index).Pos) < max(sf.q.Apart, finestStep*sf.level.Metre())
	})
	sf.picks = slices.Insert(others[:min(len(others), max(1, sf.q.Count)-1)], 0, c)
	return true
}

// bodyOf returns the weights by which a route's body takes the shortest way, or nil if a point's walk serves.
func (sf *spotFinder) bodyOf(r *config.Route) *route.Weights {
	if r == nil || r.Rules.Radius == 0 {
		return nil
	}
	rules := r.Rules
	rules.AreaCosts = slices.Clone(rules.AreaCosts)
	for area, cost := range rules.AreaCosts {
		if !math.IsInf(cost, 1) {
			rules.AreaCosts[area] = 1
		}
	}
	return sf.path.routes.router.Terrain(sf.level, rules).Plain()
}

// bodyWalk returns how far the route's body walks to a spot, or +Inf if it cannot.
func (sf *spotFinder) bodyWalk(to graph.Spot) float64 {
	sf.spots = append(sf.spots[:0], to)
	path := sf.path.searcher.LookUp(sf.body, route.Query{From: sf.me, Goals: sf.spots})
	if path.Status != route.Complete {
		return math.Inf(1)
	}
	return path.Length
}

func (sf *spotFinder) bodyReaches(spot graph.Spot) bool {
	return sf.body == nil || sf.bodyWalk(spot) <= sf.q.Radius
}
