package query

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxLazySights is how many visible terms are cast only on demand. Each doubles the scores that are
// kept for a place, so any more are cast everywhere.
const maxLazySights = 3

// A spotFinder answers one best query in three stages. It scores the nodes in reach, and places
// between them where the formula has detail (best_places.go). It takes those best first
// (best_ranking.go), and only then reads short ranges (best_estimates.go), casts rays, tests for room and
// looks closer (best_refine.go).
type spotFinder struct {
	level *graph.Level
	asker *asker
	eval  *evaluator
	path  *pathFinder

	q         *msg.BestQuery
	formula   *compiled
	me        graph.Spot
	sign      float64 // a merit is a score times this
	clearance float64
	body      *route.Weights // the ground that is wide enough for the route's body, if it has one
	taken     []claims.Area  // those near enough to matter
	extent    float64        // nothing in reach is further in a straight line; 0 until it is needed

	// The candidates are the nodes, in ascending order, and then the places, of which the asker's own is first.
	nodes     []graph.NodeID
	places    []graph.Spot
	distances []float32 // by candidate
	// scores are by outcome and then by candidate. An outcome has a bit for each of sights: is the place seen?
	scores [1 << maxLazySights][]float64
	sights []int // terms
	// fixed says that the formula has one value under an outcome, as a product has where a factor is 0.
	fixed  [1 << maxLazySights]formula.Bounds
	detail bool // the formula can change between nodes, and not only by sight
	peaks  bool // and may have many small peaks

	// estimates says that the scores are from the layers, but for the places from firstOfSources to endOfMeasured.
	estimates                     bool
	firstOfSources, endOfMeasured int
	doubted                       int // the work spent on measuring since the estimates were last lowered

	ranking
	sources []shortSource
	around  []graph.NodeID
	spots   []graph.Spot
}

func (sf *spotFinder) walker() *influence.Walker { return sf.eval.influence.propagator().Walker }

// begin takes a row, whose formula is bound, and finds the nodes in its reach.
func (sf *spotFinder) begin(q *msg.BestQuery, f *compiled, me graph.Spot, by *config.Route, taken []claims.Area) {
	sf.q, sf.formula, sf.me, sf.sign, sf.extent = q, f, me, 1, 0
	if q.Lowest {
		sf.sign = -1
	}
	sf.clearance, sf.body = max(clearanceOf(sf.level, q), sf.asker.radius), sf.bodyOf(by)

	walked := sf.eval.walkFrom(me, q.Radius)
	sf.nodes, sf.distances = sf.nodes[:0], sf.distances[:0]
	for i, distance := range walked.Distances {
		if distance <= float32(q.Radius) {
			sf.nodes, sf.distances = append(sf.nodes, walked.Nodes[i]), append(sf.distances, distance)
		}
	}
	sf.places, sf.distances = append(sf.places[:0], me), append(sf.distances, 0)

	sf.taken = sf.taken[:0]
	for _, c := range taken {
		if c.Radius = max(c.Radius, q.Claim); me.Pos.DistXZ(c.At) <= sf.reach()+c.Radius {
			sf.taken = append(sf.taken, c)
		}
	}
}

// reach returns how far from the asker a candidate can be. Links can make that more than the radius.
func (sf *spotFinder) reach() float64 {
	if sf.extent == 0 {
		sf.extent = sf.q.Radius
		for i, n := range sf.nodes {
			sf.extent = max(sf.extent, sf.me.Pos.Dist(sf.level.NodePos(n))+sf.q.Radius-float64(sf.distances[i]))
		}
	}
	return sf.extent
}

// distanceTo returns the walk to a spot, and whether it is a candidate at all.
func (sf *spotFinder) distanceTo(spot graph.Spot) (float32, bool) {
	distance := sf.eval.walked.Distance(spot)
	return float32(distance), distance <= sf.q.Radius && sf.level.Closed(spot.Cell) == 0
}

// score evaluates the formula at every candidate, under every outcome of sight.
func (sf *spotFinder) score() {
	e := sf.eval
	e.influence.keepWalks(true)
	if sf.formula.Normalizes() {
		// The asker's place takes its value from the nodes of its cell, which
		// a radius smaller than the cell may leave out.
		e.around.surround(sf.level, sf.me)
		sf.around = append(append(sf.around[:0], sf.nodes...), e.around.nodes...)
		e.normalizeOver(sf.around)
	}
	sf.findPlaces()
	sf.findSights()
	sf.estimates = e.readsShort()
	e.rough = sf.estimates
	for outcome := range sf.outcomes() {
		scores := resized(sf.scores[outcome], len(sf.distances))
		if fixed := sf.fixed[outcome]; fixed.Low == fixed.High {
			for i := range scores {
				scores[i] = fixed.Low
			}
		} else {
			sf.assume(outcome)
			e.reader.Values(scores, sf.nodes)
			e.valuesAt(scores[len(sf.nodes):], sf.places)
		}
		sf.scores[outcome] = scores
	}
	if e.rough = false; sf.estimates {
		sf.measureSources()
	}
}

func (sf *spotFinder) outcomes() int { return 1 << len(sf.sights) }

// findSights lists the visible terms that are to be cast on demand.
func (sf *spotFinder) findSights() {
	terms := sf.eval.terms
	sf.sights, sf.fixed[0] = sf.sights[:0], formula.Bounds{Low: -formula.MaxValue, High: formula.MaxValue}
	for i := range terms {
		if terms[i].Reads == formula.Visible && len(sf.sights) < maxLazySights {
			sf.sights, terms[i].assumed = append(sf.sights, i), true
		}
	}
	for outcome := 0; len(sf.sights) > 0 && outcome < sf.outcomes(); outcome++ {
		sf.assume(outcome)
		sf.fixed[outcome] = sf.formula.BoundsOver(func(i int) formula.Bounds {
			switch t := &terms[i]; {
			case !t.assumed:
				return t.Bounds(nil)
			case t.seen:
				return formula.Bounds{Low: 1, High: 1}
			}
			return formula.Bounds{}
		})
		if sf.formula.NormalizesAny(sf.sights) { // its highest value is over both outcomes
			sf.fixed[outcome].High = math.Inf(1)
		}
	}
}

func (sf *spotFinder) assume(outcome int) {
	for bit, term := range sf.sights {
		sf.eval.terms[term].seen = outcome>>bit&1 != 0
	}
}

// cast returns the true outcome at a point.
func (sf *spotFinder) cast(at graph.Vec) (outcome int) {
	for bit, term := range sf.sights {
		if influence.Sees(sf.level, sf.eval.terms[term].centre, influence.DefaultEye*sf.level.Metre(), at) {
			outcome |= 1 << bit
		}
	}
	return outcome
}

func (sf *spotFinder) scoreAt(spot graph.Spot, outcome int) float64 {
	if fixed := sf.fixed[outcome]; fixed.Low == fixed.High {
		return fixed.Low
	}
	sf.assume(outcome)
	return sf.eval.valueAt(spot, wholeFormula)
}

// meritAt returns the merit of any spot. If that is sure to be below least, it may return another
// number below least, and cast no ray.
func (sf *spotFinder) meritAt(spot graph.Spot, least float64) float64 {
	var room [1 << maxLazySights]float64
	merits := room[:sf.outcomes()]
	for outcome := range merits {
		merits[outcome] = float64(sf.sign * sf.scoreAt(spot, outcome))
	}
	if most := slices.Max(merits); most < least || most == slices.Min(merits) {
		return most
	}
	return merits[sf.cast(spot.Pos)]
}

// anyNegative reports whether some candidate scores below 0. If so, 0 is a score like any other.
func (sf *spotFinder) anyNegative() bool {
	for outcome := 0; sf.formula.lowest < 0 && outcome < sf.outcomes(); outcome++ {
		for i, score := range sf.scores[outcome] {
			if score < 0 && sf.cast(sf.spotOf(int32(i)).Pos) == outcome {
				return true
			}
		}
	}
	return false
}

func (sf *spotFinder) spotOf(index int32) graph.Spot {
	if int(index) < len(sf.nodes) {
		return sf.eval.nodeSpot(sf.nodes[index])
	}
	return sf.places[int(index)-len(sf.nodes)]
}
