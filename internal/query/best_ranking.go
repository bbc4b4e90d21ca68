package query

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A move of under stirMetres is not worth a gain of under stirShare of the score.
	stirMetres = 0.05
	stirShare  = 0.02
	// Places between nodes are this many spacings apart, if the query does not say.
	defaultApart = 0.25
)

// A candidate is a node or a place.
type candidate struct {
	merit    float64 // the score, negated if the lowest is wanted; until it is sighted, the most that it can be
	distance float32
	index    int32
	stage    stage
}

// A stage says how much is known of a candidate.
type stage uint8

const (
	estimated stage = iota // its merit is a guess from the layers
	bounded
	sighted // its merit is known
	usable  // it can be stood on
)

// A ranking holds the candidates that are left, and those that have been picked.
type ranking struct {
	heap    []candidate // the best first
	near    []candidate // those near the best, for a random pick
	hidden  []candidate // those that sight has let down, in the order of their hopes
	picks   []candidate
	here    candidate
	canStay bool
	// outbid says that a place that scores something was passed over for the margin.
	outbid bool
}

// beats orders candidates by merit, then by nearness, then by where they are, with the
// asker's own place first.
func (sf *spotFinder) beats(c, other *candidate) bool {
	if c.merit != other.merit {
		return c.merit > other.merit
	}
	if c.distance != other.distance {
		return c.distance < other.distance
	}
	switch nodes := int32(len(sf.nodes)); {
	case c.index == nodes || other.index == nodes:
		return other.index != nodes
	case c.index < nodes && other.index < nodes:
		return sf.level.CompareNodes(sf.nodes[c.index], sf.nodes[other.index]) < 0
	}
	a, b := sf.spotOf(c.index).Pos, sf.spotOf(other.index).Pos
	return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Z, b.Z), cmp.Compare(a.Y, b.Y)) < 0
}

func (sf *spotFinder) compare(a, b candidate) int {
	switch {
	case sf.beats(&a, &b):
		return -1
	case sf.beats(&b, &a):
		return 1
	}
	return 0
}

// choose sets sf.picks, and reports whether they score anything.
func (sf *spotFinder) choose() bool {
	q := sf.q
	sf.rank()
	var random rand.PCG
	random.Seed(q.Seed, 0x6b65686169)
	for len(sf.picks) < max(1, q.Count) {
		c, ok := sf.next()
		if ok && !q.Random {
			c, ok = sf.refineBest(c)
		}
		if !ok || !sf.scoresEnough(c.merit) {
			break
		}
		if len(sf.picks) == 0 && c.merit == 0 && sf.zeroIsNothing() {
			sf.picks = append(sf.picks, c)
			return false
		}
		if q.Random {
			c = sf.pickNear(c, &random)
		}
		sf.picks = append(sf.picks, c)
	}
	if !q.Random {
		slices.SortFunc(sf.picks, sf.compare) // a closer look may have found more at a later one
	}
	return len(sf.picks) > 0
}

// scoresEnough reports whether a merit may be among the picks.
func (sf *spotFinder) scoresEnough(merit float64) bool {
	if sf.q.MinScore != nil {
		return merit >= *sf.q.MinScore
	}
	return merit > 0 || len(sf.picks) == 0 || sf.picks[0].merit <= 0
}

// zeroIsNothing reports whether a best score of 0 means that nothing was found. It does not where
// 0 is good: for the lowest, or beside negative scores.
func (sf *spotFinder) zeroIsNothing() bool {
	switch q := sf.q; {
	case q.Lowest || q.MinScore != nil || sf.outbid:
		return false
	case q.Random:
		return sf.formula.lowest >= 0 && len(sf.eval.terms) > 0
	}
	return !sf.anyNegative()
}

// rank builds the heap of candidates.
func (sf *spotFinder) rank() {
	q, own := sf.q, int32(len(sf.nodes))
	sf.picks, sf.hidden, sf.outbid = sf.picks[:0], sf.hidden[:0], false
	sf.here = sf.bound(own)
	sf.sight(&sf.here)
	sf.here.stage = usable // even against a wall
	sf.canStay = !sf.claimed(sf.me.Pos) && sf.scoresEnough(sf.here.merit)
	// For one spot there is no use for what is no better than staying, unless a closer look may better it.
	floor := math.Inf(-1)
	if sf.canStay && q.Count <= 1 && !q.Random && !sf.detail {
		floor = sf.here.merit
	}
	sf.heap = append(sf.heap[:0], sf.here)
	for i, score := range sf.scores[0] {
		c := candidate{float64(sf.sign * score), sf.distances[i], int32(i), sighted}
		if len(sf.sights) > 0 {
			c = sf.bound(int32(i))
		}
		if sf.isEstimate(c.index) {
			c.merit, c.stage = c.merit+float64(doubtShare*math.Abs(c.merit)), estimated
		}
		if c.merit > floor && c.index != own {
			sf.heap = append(sf.heap, c)
		}
	}
	sf.heapify()
}

// bound returns a candidate with the best merit that sight can give it.
func (sf *spotFinder) bound(index int32) candidate {
	c := candidate{float64(sf.sign * sf.scores[0][index]), sf.distances[index], index, sighted}
	for _, scores := range sf.scores[1:sf.outcomes()] {
		if merit := float64(sf.sign * scores[index]); merit != c.merit {
			c.merit, c.stage = max(c.merit, merit), bounded
		}
	}
	return c
}

// sight gives a candidate its true merit, and reports whether that is all that it hoped for.
func (sf *spotFinder) sight(c *candidate) bool {
	if c.stage != bounded {
		return true
	}
	hoped := *c
	c.merit, c.stage = float64(sf.sign*sf.scores[sf.cast(sf.spotOf(c.index).Pos)][c.index]), sighted
	if c.merit < hoped.merit {
		sf.hidden = append(sf.hidden, hoped)
	}
	return c.merit == hoped.merit
}

// next takes the best candidate that can be stood on. Only here is one tested, since few get this far.
func (sf *spotFinder) next() (candidate, bool) {
	for len(sf.heap) > 0 {
		c := sf.pop()
		if !sf.detail && !sf.scoresEnough(c.merit) {
			break
		}
		switch spot := sf.spotOf(c.index); {
		case !sf.free(spot.Pos, int(c.index) > len(sf.nodes)):
		case c.stage == estimated:
			sf.push(sf.measure(c))
			sf.doubtEstimates()
		case !sf.sight(&c):
			sf.push(c)
		case sf.q.Random && !sf.worthMoving(c):
		case c.stage == usable:
			return c, true
		default:
			clear, ok := sf.walker().StepClear(spot, sf.clearance, sf.asker.filter)
			if ok && clear != spot {
				if moved, ok := sf.try(clear, math.Inf(-1)); ok {
					sf.push(moved)
				}
			} else if ok && sf.bodyReaches(spot) {
				c.stage = usable
				return c, true
			}
		}
	}
	return candidate{}, false
}

// worthMoving reports whether a candidate is far enough ahead of the asker's own place, or is that place.
func (sf *spotFinder) worthMoving(c candidate) bool {
	if !sf.canStay || c.index == sf.here.index {
		return true
	}
	gain := c.merit - sf.here.merit
	if sf.q.Margin > 0 && gain < sf.q.Margin {
		sf.outbid = sf.outbid || c.merit > 0
		return false
	}
	return !sf.detail || float64(c.distance) > stirMetres*sf.level.Metre() || gain > stirShare*math.Abs(c.merit)
}

// free reports whether a point is clear of the claims, and of the picks so far.
func (sf *spotFinder) free(at graph.Vec, betweenNodes bool) bool {
	apart := sf.q.Apart
	if apart == 0 && betweenNodes {
		apart = defaultApart * sf.level.Spacing()
	}
	for _, other := range sf.picks {
		if distance := at.Dist(sf.spotOf(other.index).Pos); distance < apart || distance == 0 {
			return false
		}
	}
	return !sf.claimed(at)
}

func (sf *spotFinder) claimed(at graph.Vec) bool {
	return slices.ContainsFunc(sf.taken, func(c claims.Area) bool { return c.Covers(at) })
}

// pickNear returns, with equal chances, one of the usable candidates whose merit
// is within q.Within of best's, and leaves the others in the heap.
func (sf *spotFinder) pickNear(best candidate, random *rand.PCG) candidate {
	isNear := func(c candidate) bool {
		return c.merit >= best.merit-sf.q.Within && sf.scoresEnough(c.merit) && (c.merit > 0 || best.merit <= 0 || sf.q.MinScore != nil)
	}
	sf.near = append(sf.near[:0], best)
	sf.heap = slices.DeleteFunc(sf.heap, func(c candidate) bool {
		if isNear(c) {
			sf.near = append(sf.near, c)
		}
		return isNear(c)
	})
	if sf.level != sf.level.Base() {
		// The heap's order follows the nodes' IDs, which on changed ground follow its history.
		slices.SortFunc(sf.near[1:], sf.compare)
	}
	for {
		i, last := random.Uint64()%uint64(len(sf.near)), len(sf.near)-1
		c := sf.near[i]
		sf.near[i], sf.near = sf.near[last], sf.near[:last]
		spot := sf.spotOf(c.index)
		c = sf.measure(c)
		if sf.sight(&c); !isNear(c) {
			sf.heap = append(sf.heap, c)
		} else if c == best || sf.worthMoving(c) && sf.free(spot.Pos, int(c.index) > len(sf.nodes)) && (c.stage == usable || sf.hasRoom(spot)) && sf.agrees(c) {
			sf.heap = append(sf.heap, sf.near...)
			sf.heapify()
			return c
		}
	}
}

// write puts the picks in an answer.
func (sf *spotFinder) write(scores bool, out *msg.BestAnswer) {
	switch {
	case !scores:
		out.Status = msg.BestNone
	case sf.picks[0].index == sf.here.index:
		out.Status = msg.BestStay
	default:
		out.Status = msg.BestFound
	}
	out.Spots = make([]msg.Spot, len(sf.picks))
	for i, c := range sf.picks {
		spot, distance := sf.spotOf(c.index), float64(c.distance)
		if sf.body != nil && c.index != sf.here.index {
			distance = sf.bodyWalk(spot)
		}
		out.Spots[i] = msg.Spot{At: sf.level.Up().Out(spot.Pos), Score: positiveZero(sf.sign * c.merit), Distance: distance}
	}
}

func (sf *spotFinder) heapify() {
	for i := len(sf.heap)/2 - 1; i >= 0; i-- {
		sf.sink(i)
	}
}

func (sf *spotFinder) push(c candidate) {
	sf.heap = append(sf.heap, c)
	for heap, i := sf.heap, len(sf.heap)-1; i > 0 && sf.beats(&heap[i], &heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (sf *spotFinder) pop() candidate {
	top, last := sf.heap[0], len(sf.heap)-1
	sf.heap[0] = sf.heap[last]
	sf.heap = sf.heap[:last]
	sf.sink(0)
	return top
}

func (sf *spotFinder) sink(i int) {
	heap := sf.heap
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && sf.beats(&heap[child+1], &heap[child]) {
			child++
		}
		if !sf.beats(&heap[child], &heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
