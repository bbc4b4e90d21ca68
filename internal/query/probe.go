package query

import (
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/probe"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A prober is a probe that keeps to a row's route.
type prober struct {
	probe.Probe
	rules    *route.Rules // those that the Probe is set to
	excluded graph.AreaSet

	picker probe.Picker
	spots  []graph.Spot
	table  *graph.AreaTable // for rules; nil until it is needed
}

// keepTo sets the probe to a tick's ground and one of its routes, or to none if the name is empty.
func (p *prober) keepTo(s *snapshot.Snapshot, name string) *msg.Error {
	rules := &s.Config.Plain
	if name != "" {
		index, err := s.Config.Route(name)
		if err != nil {
			return msg.Errorf(msg.CodeUnknownName, "%v", err)
		}
		rules = &s.Config.Routes[index].Rules
	}
	if p.Level = s.Level; rules == p.rules {
		return nil
	}
	var areas []graph.AreaID
	p.rules, p.table, p.Radius, p.Filter = rules, nil, rules.Radius, graph.Filter{Keys: rules.Keys}
	for area, cost := range rules.AreaCosts {
		if math.IsInf(cost, 1) {
			areas, p.Filter.Exclude = append(areas, graph.AreaID(area)), &p.excluded
		}
	}
	p.excluded = graph.AreaSetOf(areas)
	return nil
}

func (p *prober) release() {
	p.Level, p.rules, p.table = nil, nil, nil
	p.picker.Release()
}

// stand is snap for the probe's keys and areas.
func (p *prober) stand(s *snapshot.Snapshot, field string, at graph.Vec, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	spot, ok := p.standAt(at, s.Config.Reach)
	if !ok {
		if _, err := snap(s, field, at, stamp); err != nil {
			return spot, err
		}
		return spot, msg.Errorf(msg.CodeOffMesh, "%s is %v, which is more than %g inside ground that the route may not use", field, s.Level.Up().Out(at), s.Config.Reach.Side)
	}
	stamp.Snapped = stamp.Snapped || spot.Pos.Dist(at) > 0.01*s.Level.Metre()
	return spot, nil
}

func (p *prober) standAt(at graph.Vec, reach graph.Reach) (graph.Spot, bool) {
	l := p.Level
	spot, ok := l.SnapWith(at, reach, p.Filter.Keys)
	if ok && p.Filter.Exclude != nil && !l.Allows(spot.Cell, p.Filter) {
		return l.Nearest(spot.Pos, reach.Side, p.Filter)
	}
	return spot, ok
}

// ends sets the probe to a route, and checks the two points of a ray or a slide.
func (p *prober) ends(s *snapshot.Snapshot, route string, from, to *msg.Point) (a, b graph.Vec, err *msg.Error) {
	if a, err = checkPoint(s.Level, "from", *from); err != nil {
		return a, b, err
	}
	if b, err = checkPoint(s.Level, "to", *to); err != nil {
		return a, b, err
	}
	return a, b, p.keepTo(s, route)
}

// maxPassed is how many points along a line are prefetched. Few rays get further.
const maxPassed = 12

// prefetchLines returns a function that prefetches the ground under some queries' lines.
func prefetchLines[Q any](ends func(*Q) (from, to *msg.Point)) func(*scratch, []Q) {
	return func(w *scratch, run []Q) {
		var (
			snapped [prefetchedRows]graph.Vec
			room    [prefetchedRows * maxPassed]graph.Vec
		)
		l, passed := w.snapshot.Level, room[:0]
		for i := range run {
			from, to := ends(&run[i])
			a, b := l.Up().In(*from), l.Up().In(*to)
			snapped[i] = a
			steps := math.Ceil(2 * a.DistXZ(b) / l.Spacing())
			for k := 1.0; k <= steps && k <= maxPassed; k++ {
				passed = append(passed, a.Lerp(b, k/steps))
			}
		}
		l.Prefetch(snapped[:len(run)], passed)
	}
}

// Nearest returns the nearest open ground to each query's point.
func (a *Answerer) Nearest(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.NearestQuery) []msg.NearestAnswer {
	prefetch := prefetchLines(func(q *msg.NearestQuery) (from, to *msg.Point) { return &q.At, &q.At })
	return answerRuns(ctx, a, s, now, qs, nil, prefetch, func(w *scratch, q *msg.NearestQuery, out *msg.NearestAnswer) *msg.Error {
		l, within := s.Level, q.Within
		at, err := checkPoint(l, "at", q.At)
		if err == nil {
			err = w.probe.keepTo(s, q.Route)
		}
		switch {
		case err != nil:
			return err
		case !(within >= 0):
			return msg.Errorf(msg.CodeInvalid, "within is %v; give a distance, or 0 for any", within)
		case within == 0:
			within = math.Inf(1)
		}
		spot, ok := w.probe.Nearest(at, within)
		if !ok {
			return noGroundNear(q)
		}
		out.At, out.Distance, out.Area = l.Up().Out(spot.Pos), spot.Pos.Dist(at), l.Areas()[l.CellArea(spot.Cell)]
		out.Snapped = out.Distance > 0.01*l.Metre()
		return nil
	})
}

func noGroundNear(q *msg.NearestQuery) *msg.Error {
	if q.Within > 0 {
		return msg.Errorf(msg.CodeOffMesh, "there is no %s within %g of %v", groundOf(q.Route), q.Within, q.At)
	}
	return msg.Errorf(msg.CodeOffMesh, "no %s was found near %v", groundOf(q.Route), q.At)
}

// groundOf names the ground that a query keeps to.
func groundOf(route string) string {
	if route == "" {
		return "open ground"
	}
	return "ground that route \"" + route + "\" may use and has room on"
}

// Ray follows each query's line, along the ground or through the air.
func (a *Answerer) Ray(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.RayQuery) []msg.RayAnswer {
	prefetch := prefetchLines(func(q *msg.RayQuery) (from, to *msg.Point) { return &q.From, &q.To })
	return answerRuns(ctx, a, s, now, qs, nil, prefetch, func(w *scratch, q *msg.RayQuery, out *msg.RayAnswer) *msg.Error {
		p := &w.probe
		from, to, err := p.ends(s, q.Route, &q.From, &q.To)
		if err != nil {
			return err
		}
		if q.Sight {
			return p.sight(s, from, to, q, out)
		}
		start, err := p.stand(s, "from", from, &out.Stamp)
		if err != nil {
			return err
		}
		end, wall, clear := p.Ray(start, to)
		normal := wall.At(0)
		if clear && !p.SameStorey(end, to, s.Config.Reach) {
			if clear, normal = false, start.Pos.Sub(to).XZ().At(0); normal.Len() == 0 {
				normal.Y = start.Pos.Y - to.Y
			}
			normal = normal.Scale(1 / normal.Len())
		}
		out.Clear, out.At, out.Normal = clear, s.Level.Up().Out(end.Pos), outward(s.Level, normal)
		return nil
	})
}

// outward returns a direction in the level's own axes. Adding 0 turns -0 into 0.
func outward(l *graph.Level, v graph.Vec) msg.Point { return l.Up().Out(v.Add(graph.Vec{})) }

func (p *prober) sight(s *snapshot.Snapshot, from, to graph.Vec, q *msg.RayQuery, out *msg.RayAnswer) *msg.Error {
	if q.Route != "" {
		return msg.Errorf(msg.CodeInvalid, "the query has both sight and route, but a route changes nothing that is seen; leave it out")
	}
	l, reach := s.Level, s.Config.Reach
	var under graph.Spot
	if !l.HasGeometry() {
		var ok bool
		if under, ok = l.SnapWith(from, reach, graph.MasterKey); !ok {
			return msg.Errorf(msg.CodeOffMesh, "from is %v, which is not within %g sideways and %g up or down of the mesh; to see from there, import the level with --geometry", q.From, reach.Side, reach.Vertical)
		}
		out.Snapped = under.Pos.DistXZ(from) > 0.01*l.Metre()
	}
	share, normal, clear := p.Sight(under, from, to, reach)
	if out.Clear, out.At = clear, q.To; !clear {
		out.At, out.Normal = l.Up().Out(from.Lerp(to, share)), outward(l, normal)
	}
	return nil
}

// Slide returns where each query's body ends.
func (a *Answerer) Slide(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.SlideQuery) []msg.SlideAnswer {
	prefetch := prefetchLines(func(q *msg.SlideQuery) (from, to *msg.Point) { return &q.From, &q.To })
	return answerRuns(ctx, a, s, now, qs, nil, prefetch, func(w *scratch, q *msg.SlideQuery, out *msg.SlideAnswer) *msg.Error {
		from, to, err := w.probe.ends(s, q.Route, &q.From, &q.To)
		if err != nil {
			return err
		}
		start, err := w.probe.stand(s, "from", from, &out.Stamp)
		if err == nil {
			out.At = s.Level.Up().Out(w.probe.Slide(start, to).Pos)
		}
		return err
	})
}
