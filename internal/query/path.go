package query

import (
	"context"
	"time"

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
		if pf.precomputed && !pf.borrowWeights(q, now, &out.Stamp) {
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
	field formulaField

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

	var path *route.Path
	if pf.weights != nil {
		path = pf.searcher.LookUp(pf.weights, ask)
	} else {
		path = pf.searcher.Search(pf.terrain, field, ask)
	}
	out.Goal = pf.indexes[path.Goal]
	pf.write(path, out)
	if q.Costs {
		_, out.Costs = pf.searcher.Reprice(nil, pf.terrain, field, locate(pf.level, path.Points), path.Links)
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
	for i := range len(q.Or) + 1 {
		given, name := q.To, "to"
		if i > 0 {
			given, name = q.Or[i-1], "a goal in or"
		}
		goal, err := checkPoint(pf.level, name, given)
		if err != nil {
			return ask, false, err
		}
		if spot, err := snap(pf.asker.snapshot, name, goal, stamp); err == nil {
			pf.goals, pf.indexes = append(pf.goals, spot), append(pf.indexes, i)
		}
	}

	ask = route.Query{Goals: pf.goals, Within: q.Within, Ground: q.Ground, Budget: msg.MaxPathBudget}
	if q.Budget > 0 {
		ask.Budget = min(q.Budget, msg.MaxPathBudget)
	}
	var moved msg.Stamp
	start, offMesh := snap(pf.asker.snapshot, "from", from, &moved)
	if q.OnLink != nil {
		if ask.Jump, err = pf.links.onLink(q.OnLink, from); err != nil {
			return ask, false, err
		}
	} else if offMesh != nil || start.Pos.DistXZ(from) > pf.links.airborne() {
		ask.Jump = pf.links.jumpAt(from, pf.goals)
	}
	if ask.From = start; ask.Jump != nil {
		ask.From, offMesh = graph.Spot{Pos: from, Cell: graph.NoCell}, nil
	} else {
		stamp.Snapped = stamp.Snapped || moved.Snapped
	}
	if !pf.asker.isAgent {
		if pf.asker.setMe(from); offMesh == nil {
			pf.asker.setMe(ask.From.Pos)
		}
	}
	return ask, offMesh == nil && len(pf.goals) > 0, nil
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
