package query

import (
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxRegret is the share of its cost that a path from an older ground may lose against the present one.
const maxRegret = 0.02

// pathByOlderWeights answers a query wholly from the tick of the weights that the background last made,
// if that tick will do, and reports whether it did.
func (w *scratch) pathByOlderWeights(q *msg.PathQuery, now time.Time, out *msg.PathAnswer) bool {
	pf, s := &w.path, w.snapshot
	if !pf.routes.background {
		return false
	}
	entry := pf.routeEntry()
	ready := entry.current.Load()
	if ready == nil || ready.snapshot == s || ready.snapshot.Lineage != s.Lineage || s.TimeMS-ready.snapshot.TimeMS > maxLagMS {
		return false
	}
	other, present, terrain := ready.snapshot, w.asker, pf.terrain
	answer := msg.PathAnswer{Stamp: other.Stamp(now, q.Fresh)}
	w.standOn(other.Level)
	pf.terrain, pf.weights = ready.weights.Terrain(), ready.weights
	ok := answer.Error == nil && w.asker.resolve(other, &q.Asker) == nil && w.asker.faction == present.faction && pf.find(q, &answer) == nil

	w.standOn(s.Level)
	if w.asker, pf.terrain = present, terrain; ok && other.Level != s.Level && !other.After(s.TickID) {
		ok = pf.stillHolds(q, &answer, ready.carriedTo(entry.key, s, terrain))
	}
	if w.asker, pf.weights = present, nil; ok {
		*out = answer
	}
	return ok
}

// carriedWeights take a tick's weights onto a later ground, with the field as it was wherever the
// ground is too. They belong to no tick, so they answer nothing, but they tell what the change is worth.
type carriedWeights struct {
	level   *graph.Level
	changes func() []graph.Box
	weights func() *route.Weights
}

func (t *tickWeights) carriedTo(key routeKey, s *snapshot.Snapshot, terrain *route.Terrain) *carriedWeights {
	c := t.carried.Load()
	if c != nil && c.level == s.Level {
		return c
	}
	level := s.Level
	c = &carriedWeights{
		level:   level,
		changes: sync.OnceValue(func() []graph.Box { return level.ChangedSince(t.snapshot.Level) }),
		weights: sync.OnceValue(func() *route.Weights {
			var reader compose.Reader
			reader.Bind(s, key.route.Avoid, key.faction, nil)
			reader.SetMaxima(t.maxima)
			return terrain.Weigh(&formulaField{&reader, compose.Lowest(s.Config, key.route.Avoid)}, t.weights, nil)
		}),
	}
	t.carried.Store(c)
	return c
}

// stillHolds reports whether an answer from an older ground is right on the present one: it is complete,
// it can still be walked, and no change has opened a better way. pf.weights and pf.goals must be the answer's.
func (pf *pathFinder) stillHolds(q *msg.PathQuery, answer *msg.PathAnswer, carried *carriedWeights) bool {
	// Smoke changes what is seen and leaves the ground as it was.
	if answer.Status != msg.PathComplete || q.Sight {
		return false
	}
	up, reach := pf.level.Up(), pf.asker.snapshot.Config.Reach
	start, margin := up.In(answer.Points[0]), 2*reach.Side+2*pf.route.Rules.Radius+q.Within
	matters := func(b graph.Box) bool {
		return pf.terrain.MayPass(b.Grown(margin, 0), start, pf.goals, compose.Lowest(pf.asker.snapshot.Config, pf.route.Avoid), answer.Cost)
	}
	// A link may fly over a change, and a goal that was off the mesh may now be on it.
	if len(answer.Links) == 0 && len(pf.goals) > len(q.Or) && !slices.ContainsFunc(carried.changes(), matters) {
		return true
	}

	var walked, best msg.PathAnswer
	avoid := pf.avoid
	pf.avoid = nil // whether a path can be walked does not depend on the field
	err := pf.reprice(&msg.PathQuery{Along: &msg.Waypoints{Points: answer.Points, Links: answer.Links}}, &walked)
	if pf.avoid = avoid; err != nil || walked.Status != msg.PathComplete {
		return false
	}
	again := *q
	if again.Costs = false; q.From == nil {
		again.From = &answer.Points[0] // the agent may have moved since
	}
	pf.wait(func() { pf.weights = carried.weights() })
	return pf.find(&again, &best) == nil && best.Status == msg.PathComplete && best.Goal == answer.Goal &&
		best.Cost >= (1-maxRegret)*answer.Cost && pf.sameEnds(q, answer, &best)
}

// sameEnds reports whether two answers start in one place and, unless they stop short, end in one.
func (pf *pathFinder) sameEnds(q *msg.PathQuery, a, b *msg.PathAnswer) bool {
	same := func(p, q msg.Point) bool { return pf.links.coincide(pf.level.Up().In(p), pf.level.Up().In(q)) }
	return same(a.Points[0], b.Points[0]) && (q.Within > 0 || same(a.Points[len(a.Points)-1], b.Points[len(b.Points)-1]))
}
