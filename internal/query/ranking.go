package query

import (
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A ranking is the scratch memory of a best query.
type ranking struct {
	// These describe the nodes within the radius, in ascending order.
	nodes     []graph.NodeID
	distances []float32
	scores    []float64
	here      float64 // the score of the asker's own place

	extent []graph.NodeID
	heap   []candidate // the best first
	near   []candidate // those near the best, for a random pick
	claims []claim     // those near enough to matter
	chosen []graph.Vec
}

// A candidate is a node, or with NoNode the asker's own place.
type candidate struct {
	merit    float64 // the score, negated if the lowest is wanted
	distance float32
	node     graph.NodeID
}

// beats orders candidates by merit, then by nearness, then by node, with the
// asker's own place first.
func (c *candidate) beats(other *candidate) bool {
	if c.merit != other.merit {
		return c.merit > other.merit
	}
	if c.distance != other.distance {
		return c.distance < other.distance
	}
	return c.node+1 < other.node+1
}

// choose picks the spots from the scores in w.best.
func (w *worker) choose(q *msg.BestQuery, me graph.Vec, claims []claim) (msg.BestStatus, []msg.Spot) {
	r := &w.best
	r.chosen = r.chosen[:0]
	w.gatherClaims(q, me, claims)
	sign, count, status := 1.0, max(1, q.Count), msg.BestFound
	if q.Lowest {
		sign = -1
	}
	if !q.Lowest && !q.Random && r.here == 0 && !slices.ContainsFunc(r.scores, func(s float64) bool { return s != 0 }) {
		count, status = 1, msg.BestNone
	}
	canStay := !r.claimed(me)
	r.rank(sign, q.Margin, canStay, canStay && count == 1 && !q.Random)

	var random rand.PCG
	random.Seed(q.Seed, 0x6b65686169)
	spots := make([]msg.Spot, 0, min(count, len(r.heap)))
	for len(spots) < count {
		c, ok := w.nextUsable(q, me)
		if !ok {
			break
		}
		if q.Random {
			c = w.pickNear(q, me, c, &random)
		}
		if c.node == graph.NoNode && len(spots) == 0 && status == msg.BestFound {
			status = msg.BestStay
		}
		at := w.placeOf(c, me)
		r.chosen = append(r.chosen, at)
		spots = append(spots, msg.Spot{At: w.level.Up().Out(at), Score: positiveZero(sign * c.merit), Distance: float64(c.distance)})
	}
	if len(spots) == 0 {
		status = msg.BestNone
	}
	return status, spots
}

// rank builds the heap of candidates. The margin counts only if the asker can
// stay. With mustBeat, there is no use for nodes that are no better than that.
func (r *ranking) rank(sign, margin float64, canStay, mustBeat bool) {
	here := float64(sign * r.here)
	r.heap = append(r.heap[:0], candidate{merit: here, node: graph.NoNode})
	for i, score := range r.scores {
		merit := float64(sign * score)
		if mustBeat && merit <= here || canStay && margin > 0 && merit-here < margin {
			continue
		}
		r.heap = append(r.heap, candidate{merit, r.distances[i], r.nodes[i]})
	}
	r.heapify()
}

// nextUsable removes and returns the best candidate that can be stood on. The
// tests are made only here, since few candidates get this far.
func (w *worker) nextUsable(q *msg.BestQuery, me graph.Vec) (candidate, bool) {
	for len(w.best.heap) > 0 {
		if c := w.best.pop(); w.usable(q, me, c) {
			return c, true
		}
	}
	return candidate{}, false
}

func (w *worker) usable(q *msg.BestQuery, me graph.Vec, c candidate) bool {
	at := w.placeOf(c, me)
	for _, other := range w.best.chosen {
		if distance := at.Dist(other); distance < q.Apart || distance == 0 {
			return false
		}
	}
	if w.best.claimed(at) {
		return false
	}
	return c.node == graph.NoNode || w.propagator().Clear(c.node, w.clearance(q), w.asker.ground)
}

// pickNear returns, with equal chances, one of the usable candidates whose merit
// is within q.Within of best's, and leaves the others in the heap.
func (w *worker) pickNear(q *msg.BestQuery, me graph.Vec, best candidate, random *rand.PCG) candidate {
	r := &w.best
	r.near = append(r.near[:0], best)
	r.heap = slices.DeleteFunc(r.heap, func(c candidate) bool {
		isNear := c.merit >= best.merit-q.Within
		if isNear {
			r.near = append(r.near, c)
		}
		return isNear
	})
	for {
		i, last := random.Uint64()%uint64(len(r.near)), len(r.near)-1
		c := r.near[i]
		r.near[i], r.near = r.near[last], r.near[:last]
		if c == best || w.usable(q, me, c) {
			r.heap = append(r.heap, r.near...)
			r.heapify()
			return c
		}
	}
}

func (w *worker) placeOf(c candidate, me graph.Vec) graph.Vec {
	if c.node == graph.NoNode {
		return me
	}
	return w.level.NodePos(c.node)
}

// gatherClaims keeps the claims that can rule out a candidate, each with the
// radius that counts for this query.
func (w *worker) gatherClaims(q *msg.BestQuery, me graph.Vec, claims []claim) {
	r := &w.best
	r.claims = r.claims[:0]
	if len(claims) == 0 {
		return
	}
	farthest := 0.0 // links can make this more than the radius
	for _, n := range r.nodes {
		farthest = max(farthest, me.Dist(w.level.NodePos(n)))
	}
	for _, c := range claims {
		if c.radius = max(c.radius, q.Claim); me.Dist(c.at) <= farthest+c.radius {
			r.claims = append(r.claims, c)
		}
	}
}

func (r *ranking) claimed(at graph.Vec) bool {
	return slices.ContainsFunc(r.claims, func(c claim) bool { return at.Dist(c.at) < c.radius })
}

func (r *ranking) heapify() {
	for i := len(r.heap)/2 - 1; i >= 0; i-- {
		r.sink(i)
	}
}

func (r *ranking) pop() candidate {
	top, last := r.heap[0], len(r.heap)-1
	r.heap[0] = r.heap[last]
	r.heap = r.heap[:last]
	r.sink(0)
	return top
}

func (r *ranking) sink(i int) {
	heap := r.heap
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].beats(&heap[child]) {
			child++
		}
		if !heap[child].beats(&heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
