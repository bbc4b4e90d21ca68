package query

import (
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A spotFinder scores the nodes round an asker, and picks the best that can be stood on.
type spotFinder struct {
	level *graph.Level
	asker *asker
	eval  *evaluator

	// These describe the nodes within the radius, in ascending order.
	nodes     []graph.NodeID
	distances []float32
	scores    []float64
	here      float64 // the score of the asker's own place

	// places are the candidates that are not nodes, with their scores and walking distances.
	places       []graph.Spot
	placeScores  []float64
	placeLengths []float64

	extent []graph.NodeID
	heap   []candidate // the best first
	near   []candidate // those near the best, for a random pick
	claims []claim     // those near enough to matter
	chosen []graph.Vec
}

// A candidate is a node. With NoNode it is one of the places, or else where the asker stands.
type candidate struct {
	merit    float64 // the score, negated if the lowest is wanted
	distance float32
	node     graph.NodeID
	place    int32 // 1 + its index in places, or 0
}

func (c *candidate) isHere() bool { return c.node == graph.NoNode && c.place == 0 }

// beats orders candidates by merit, then by nearness, then by node, with the
// asker's own place first.
func (sf *spotFinder) beats(c, other *candidate) bool {
	if c.merit != other.merit {
		return c.merit > other.merit
	}
	if c.distance != other.distance {
		return c.distance < other.distance
	}
	switch {
	case c.isHere() || other.isHere():
		return c.isHere()
	case c.place != other.place:
		return c.place < other.place
	}
	return sf.level.CompareNodes(c.node, other.node) < 0
}

// score evaluates the bound formula at the asker's place and at every node
// within the radius.
func (sf *spotFinder) score(q *msg.BestQuery, f *compiled, me graph.Spot) {
	walked := sf.eval.walkFrom(me, q.Radius)
	sf.nodes, sf.distances = sf.nodes[:0], sf.distances[:0]
	for i, distance := range walked.Distances {
		if distance <= float32(q.Radius) {
			sf.nodes, sf.distances = append(sf.nodes, walked.Nodes[i]), append(sf.distances, distance)
		}
	}
	if f.Normalizes() {
		// The asker's place takes its value from the nodes of its cell, which
		// a radius smaller than the cell may leave out.
		sf.eval.around.surround(sf.level, me)
		sf.extent = append(append(sf.extent[:0], sf.nodes...), sf.eval.around.nodes...)
		sf.eval.normalizeOver(sf.extent)
	}
	sf.scores = resized(sf.scores, len(sf.nodes))
	if sf.eval.readsShort() {
		for i, n := range sf.nodes {
			sf.scores[i] = sf.eval.valueAt(sf.eval.nodeSpot(n), wholeFormula)
		}
	} else {
		sf.eval.reader.Values(sf.scores, sf.nodes)
	}
	sf.here = sf.eval.valueAt(me, wholeFormula)
	sf.scorePlaces(q, me)
}

// choose picks the spots from the scores.
func (sf *spotFinder) choose(q *msg.BestQuery, me graph.Vec, claims []claim) (msg.BestStatus, []msg.Spot) {
	sf.chosen = sf.chosen[:0]
	sf.gatherClaims(q, me, claims)
	sign, count, status := 1.0, max(1, q.Count), msg.BestFound
	if q.Lowest {
		sign = -1
	}
	if !q.Lowest && !q.Random && sf.here == 0 && len(sf.places) == 0 && !slices.ContainsFunc(sf.scores, func(s float64) bool { return s != 0 }) {
		count, status = 1, msg.BestNone
	}
	canStay := !sf.claimed(me)
	sf.rank(sign, q.Margin, canStay, canStay && count == 1 && !q.Random)

	var random rand.PCG
	random.Seed(q.Seed, 0x6b65686169)
	spots := make([]msg.Spot, 0, min(count, len(sf.heap)))
	for len(spots) < count && len(sf.heap) > 0 {
		// Only here is a candidate tested, since few get this far.
		c := sf.pop()
		if !sf.usable(q, me, c) {
			continue
		}
		if q.Random {
			c = sf.pickNear(q, me, c, &random)
		}
		if c.isHere() && len(spots) == 0 && status == msg.BestFound {
			status = msg.BestStay
		}
		at := sf.spotOf(c, me).Pos
		sf.chosen = append(sf.chosen, at)
		spots = append(spots, msg.Spot{At: sf.level.Up().Out(at), Score: positiveZero(sign * c.merit), Distance: float64(c.distance)})
	}
	if len(spots) == 0 {
		status = msg.BestNone
	}
	return status, spots
}

// rank builds the heap of candidates. The margin counts only if the asker can
// stay. With mustBeat, there is no use for nodes that are no better than that.
func (sf *spotFinder) rank(sign, margin float64, canStay, mustBeat bool) {
	here := float64(sign * sf.here)
	sf.heap = append(sf.heap[:0], candidate{merit: here, node: graph.NoNode})
	worthwhile := func(merit float64) bool {
		return !(mustBeat && merit <= here || canStay && margin > 0 && merit-here < margin)
	}
	for i, score := range sf.scores {
		if merit := float64(sign * score); worthwhile(merit) {
			sf.heap = append(sf.heap, candidate{merit, sf.distances[i], sf.nodes[i], 0})
		}
	}
	for i, score := range sf.placeScores {
		if merit := float64(sign * score); worthwhile(merit) {
			sf.heap = append(sf.heap, candidate{merit, float32(sf.placeLengths[i]), graph.NoNode, int32(i + 1)})
		}
	}
	sf.heapify()
}

// usable reports whether a candidate can be stood on.
func (sf *spotFinder) usable(q *msg.BestQuery, me graph.Vec, c candidate) bool {
	spot := sf.spotOf(c, me)
	at := spot.Pos
	for _, other := range sf.chosen {
		if distance := at.Dist(other); distance < q.Apart || distance == 0 {
			return false
		}
	}
	if sf.claimed(at) {
		return false
	}
	return c.isHere() || sf.eval.influence.propagator().Walker.HasClearance(spot, max(clearanceOf(sf.level, q), sf.asker.radius), sf.asker.filter)
}

// pickNear returns, with equal chances, one of the usable candidates whose merit
// is within q.Within of best's, and leaves the others in the heap.
func (sf *spotFinder) pickNear(q *msg.BestQuery, me graph.Vec, best candidate, random *rand.PCG) candidate {
	sf.near = append(sf.near[:0], best)
	sf.heap = slices.DeleteFunc(sf.heap, func(c candidate) bool {
		isNear := c.merit >= best.merit-q.Within
		if isNear {
			sf.near = append(sf.near, c)
		}
		return isNear
	})
	if sf.level != sf.level.Base() {
		// The heap's order follows the nodes' IDs, which on changed ground follow its history.
		slices.SortFunc(sf.near[1:], func(a, b candidate) int {
			if sf.beats(&a, &b) {
				return -1
			}
			return 1
		})
	}
	for {
		i, last := random.Uint64()%uint64(len(sf.near)), len(sf.near)-1
		c := sf.near[i]
		sf.near[i], sf.near = sf.near[last], sf.near[:last]
		if c == best || sf.usable(q, me, c) {
			sf.heap = append(sf.heap, sf.near...)
			sf.heapify()
			return c
		}
	}
}

func (sf *spotFinder) spotOf(c candidate, me graph.Vec) graph.Spot {
	switch {
	case c.isHere():
		return graph.Spot{Pos: me, Cell: graph.NoCell}
	case c.place != 0:
		return sf.places[c.place-1]
	}
	return graph.Spot{Pos: sf.level.NodePos(c.node), Cell: sf.level.NodeCells(c.node)[0]}
}

// gatherClaims keeps the claims that can rule out a candidate, each with the
// radius that counts for this query.
func (sf *spotFinder) gatherClaims(q *msg.BestQuery, me graph.Vec, claims []claim) {
	sf.claims = sf.claims[:0]
	if len(claims) == 0 {
		return
	}
	farthest := 0.0 // links can make this more than the radius
	for _, n := range sf.nodes {
		farthest = max(farthest, me.Dist(sf.level.NodePos(n)))
	}
	for _, place := range sf.places {
		farthest = max(farthest, me.Dist(place.Pos))
	}
	for _, c := range claims {
		if c.radius = max(c.radius, q.Claim); me.Dist(c.at) <= farthest+c.radius {
			sf.claims = append(sf.claims, c)
		}
	}
}

func (sf *spotFinder) claimed(at graph.Vec) bool {
	return slices.ContainsFunc(sf.claims, func(c claim) bool { return at.Dist(c.at) < c.radius })
}

func (sf *spotFinder) heapify() {
	for i := len(sf.heap)/2 - 1; i >= 0; i-- {
		sf.sink(i)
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
