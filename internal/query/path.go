package query

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Path returns the cheapest way for each query. With Options.Background, a path
// by a named route may come from a tick a little before s, which it then names.
func (a *Answerer) Path(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.PathQuery) []msg.PathAnswer {
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.PathQuery, out *msg.PathAnswer) *msg.Error {
		pf := &w.path
		pf.began = time.Now()
		if err := w.begin(&q.Asker); err != nil {
			return err
		}
		if err := pf.choosePricing(q); err != nil {
			return err
		}
		if pf.precomputed {
			if w.pathByOlderWeights(q, now, out) {
				return nil
			}
			pf.awaitWeights()
		}
		if q.Along != nil {
			return pf.reprice(q, out)
		}
		return pf.find(q, out)
	})
}

// A pathFinder turns a path query into a search, and its result into an answer.
type pathFinder struct {
	level  *graph.Level
	asker  *asker
	eval   *evaluator
	links  linkMatcher
	routes *routeWeights

	began time.Time // moved on by any time spent waiting
	pricing
	field    formulaField
	detailed detailedField

	searcher route.Searcher
	goals    []graph.Spot
	indexes  []int // of each of goals among the query's
}

// toSpot sets out.Path to the way from me to the first spot, in the same tick.
func (pf *pathFinder) toSpot(best *msg.BestQuery, me graph.Spot, out *msg.BestAnswer) *msg.Error {
	pf.began = time.Now()
	from := msg.Point(pf.level.Up().Out(me.Pos))
	q := msg.PathQuery{From: &from, To: out.Spots[0].At, Avoid: best.Avoid, Route: best.Route}
	if err := pf.choosePricing(&q); err != nil {
		return err
	}
	if pf.precomputed {
		pf.awaitWeights()
	}
	out.Path = &msg.PathAnswer{Stamp: out.Stamp}
	return pf.find(&q, out.Path)
}

// wait runs f off the query's clock.
func (pf *pathFinder) wait(f func()) {
	stopped := time.Now()
	f()
	pf.began = pf.began.Add(time.Since(stopped))
}

func (pf *pathFinder) find(q *msg.PathQuery, out *msg.PathAnswer) *msg.Error {
	ask, onMesh, err := pf.placeEnds(q, &out.Stamp)
	if err != nil {
		return err
	}
	var field route.Field
	if pf.weights == nil || q.Costs {
		if field, err = pf.bindAvoid(q); err != nil {
			return err
		}
	}
	if !onMesh {
		pf.write(nil, out)
		return nil
	}
	// With nothing to avoid, the weights never change. Only a budget then calls for a search.
	if pf.weights == nil && field == nil && (q.Budget == 0 || pf.route != nil) {
		pf.wait(func() { pf.weights = pf.terrain.Plain() })
	}

	ask.Detail = pf.detailOf(field)
	var path *route.Path
	if pf.weights != nil {
		path = pf.searcher.LookUp(pf.weights, ask)
	} else {
		path = pf.searcher.Search(pf.terrain, field, ask)
	}
	out.Goal = pf.indexes[path.Goal]
	pf.write(path, out)
	if q.Costs {
		_, out.Costs = pf.searcher.Reprice(nil, pf.terrain, field, pf.locate(path.Points), path.Links)
	}
	return nil
}

// placeEnds snaps a query's start and goals, and reports whether the start and any goal are on the mesh.
func (pf *pathFinder) placeEnds(q *msg.PathQuery, stamp *msg.Stamp) (ask route.Query, onMesh bool, err *msg.Error) {
	from, err := pf.asker.position("from", q.From)
	if err != nil {
		return ask, false, err
	}
	pf.goals, pf.indexes = pf.goals[:0], pf.indexes[:0]
	pf.level.Prefetch([]graph.Vec{from, pf.level.Up().In(q.To)}, nil)
	for i := range len(q.Or) + 1 {
		given, name := q.To, "to"
		if i > 0 {
			given, name = q.Or[i-1], "a goal in or"
		}
		goal, err := checkPoint(pf.level, name, given)
		if err != nil {
			return ask, false, err
		}
		if spot, ok := pf.snap(goal, &stamp.Snapped); ok {
			pf.goals, pf.indexes = append(pf.goals, spot), append(pf.indexes, i)
		}
	}

	ask = route.Query{Goals: pf.goals, Within: q.Within, Ground: q.Ground, Budget: msg.MaxPathBudget}
	if q.Sight {
		ask.Sight = sightOn{pf.level}
	}
	if q.Budget > 0 {
		ask.Budget = min(q.Budget, msg.MaxPathBudget)
	}
	moved := false
	start, onMesh := pf.snap(from, &moved)
	if q.OnLink != nil {
		if ask.Jump, err = pf.links.onLink(q.OnLink, from); err != nil {
			return ask, false, err
		}
	} else if !onMesh || start.Pos.DistXZ(from) > pf.links.airborne() {
		ask.Jump = pf.links.jumpAt(from, pf.goals)
	}
	if ask.From = start; ask.Jump != nil {
		ask.From, onMesh = graph.Spot{Pos: from, Cell: graph.NoCell}, true
	} else {
		stamp.Snapped = stamp.Snapped || moved
	}
	if !pf.asker.isAgent {
		if pf.asker.setMe(from); onMesh {
			pf.asker.setMe(ask.From.Pos)
		}
	}
	return ask, onMesh && len(pf.goals) > 0, nil
}

// sightOn judges sight of a goal as visible() does.
type sightOn struct{ level *graph.Level }

func (s sightOn) Sees(goal graph.Spot, from graph.Vec) bool {
	return influence.Sees(s.level, goal, influence.DefaultEye*s.level.Metre(), from)
}

// snap puts an end of a path on the ground, and notes if that moved it by more than a centimetre.
// One that is in a solid's own shape, or too deep in its margin to snap out, stays on the closed ground.
func (pf *pathFinder) snap(p graph.Vec, moved *bool) (graph.Spot, bool) {
	l, reach := pf.level, pf.asker.snapshot.Config.Reach
	spot, ok := l.SnapWith(p, reach, graph.MasterKey)
	if ok && l.Closed(spot.Cell) != 0 && !l.Inside(spot.Pos) {
		if out, near := l.SnapWith(p, reach, pf.keys); near {
			spot = out
		}
	}
	*moved = *moved || ok && spot.Pos.Dist(p) > 0.01*l.Metre()
	return spot, ok
}

var pathStatuses = [...]msg.PathStatus{
	route.Complete: msg.PathComplete, route.Partial: msg.PathPartial, route.OverBudget: msg.PathOverBudget,
}

// write copies a path into an answer. A nil one is off the mesh.
func (pf *pathFinder) write(path *route.Path, out *msg.PathAnswer) {
	out.Status, out.Points, out.Links = msg.PathOffMesh, []msg.Point{}, []msg.PathLink{}
	if path != nil {
		out.Status, out.Points = pathStatuses[path.Status], make([]msg.Point, len(path.Points))
		for i, p := range path.Points {
			out.Points[i] = pf.level.Up().Out(p)
		}
		for _, c := range path.Links {
			out.Links = append(out.Links, pf.links.markLink(&c))
		}
		out.Length, out.Cost, out.Exposure = path.Length, path.Cost, positiveZero(path.Exposure)
	}
	out.Metre = pf.level.Metre()
	out.Micros = float64(time.Since(pf.began)) / float64(time.Microsecond)
}
