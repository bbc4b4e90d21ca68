package query

import (
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/probe"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Random returns each query's random points.
func (a *Answerer) Random(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.RandomQuery) []msg.RandomAnswer {
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.RandomQuery, out *msg.RandomAnswer) *msg.Error {
		p := &w.probe
		if err := checkRandom(s.Level, q); err != nil {
			return err
		}
		if err := p.keepTo(s, q.Route); err != nil {
			return err
		}
		if p.table == nil {
			p.table = w.shared.areaTable(p.excluded)
		}
		if p.spots = resized(p.spots, max(1, q.Count)); q.At != nil {
			if err := w.pickAround(q, &out.Stamp); err != nil {
				return err
			}
		} else if !p.picker.Anywhere(p.spots, &p.Probe, p.table, q.Seed, q.Skip) {
			return msg.Errorf(msg.CodeOffMesh, "the level has no %s", groundOf(q.Route))
		}
		out.Points = make([]msg.Point, len(p.spots))
		for i, spot := range p.spots {
			out.Points[i] = s.Level.Up().Out(spot.Pos)
		}
		return nil
	})
}

func checkRandom(l *graph.Level, q *msg.RandomQuery) *msg.Error {
	switch {
	case q.At == nil && q.Radius != 0:
		return msg.Errorf(msg.CodeInvalid, "the query has a radius and no at; give both, or neither for the whole level")
	case q.At != nil && !(q.Radius > 0):
		return msg.Errorf(msg.CodeInvalid, "radius is %v; with at, give a walking distance above 0", q.Radius)
	case q.Count > msg.MaxRandomPoints:
		return msg.Errorf(msg.CodeLimit, "count is %d; the limit is %d, so ask for the rest with skip", q.Count, msg.MaxRandomPoints)
	}
	if err := checkCount("count", q.Count, msg.MaxRandomPoints); err != nil {
		return err
	}
	if err := checkCount("skip", q.Skip, math.MaxInt32); err != nil {
		return err
	}
	return checkRadius(l, "radius", q.Radius)
}

func (w *scratch) pickAround(q *msg.RandomQuery, stamp *msg.Stamp) *msg.Error {
	p, s := &w.probe, w.snapshot
	at, err := checkPoint(s.Level, "at", *q.At)
	if err != nil {
		return err
	}
	walk := probe.Walk{Limit: q.Radius, Walker: w.walker}
	if walk.Filter, err = w.walkFilter(q.Route); err != nil {
		return err
	}
	if walk.From, err = p.stand(s, "at", at, stamp); err == nil {
		p.picker.Around(p.spots, &p.Probe, p.table, &walk, q.Seed, q.Skip)
	}
	return err
}

// walker returns the scratch's Walker, on the tick's ground.
func (w *scratch) walker() *influence.Walker {
	w.standOn(w.snapshot.Level)
	return w.eval.influence.propagator().Walker
}

// walkFilter returns where a walk may go on the route that the probe keeps to.
func (w *scratch) walkFilter(route string) (influence.Filter, *msg.Error) {
	if w.probe.Radius > 0 {
		return influence.Filter{}, msg.Errorf(msg.CodeInvalid,
			"route %q has a radius, and walking distance cannot allow for one; name a route without it, or ask for paths", route)
	}
	w.asker.keepTo(w.probe.rules)
	return w.asker.filter, nil
}

// maxAreaTables is the most sets of excluded areas whose tables a level keeps.
const maxAreaTables = 64

// areaTable returns the level's table for some excluded areas. The first call for them makes it.
func (s *Shared) areaTable(excluded graph.AreaSet) *graph.AreaTable {
	return s.areaTables.FindOrPut(
		func(key graph.AreaSet) bool { return key == excluded },
		func() (graph.AreaSet, *graph.AreaTable) { return excluded, s.level.NewAreaTable(new(excluded)) })
}
