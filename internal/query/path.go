package query

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Path returns the cheapest way for each query. With Options.Background, a path
// by a named route may come from a tick a little before s, which it then names.
func (a *Answerer) Path(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.PathQuery) []msg.PathAnswer {
	return answerAll(ctx, a, s, now, qs, func(w *worker, q *msg.PathQuery, out *msg.PathAnswer) *msg.Error {
		defer w.endPath(s)
		w.path.began = time.Now()
		if err := w.setAsker(&q.Asker); err != nil {
			return err
		}
		if err := w.choosePricing(q); err != nil {
			return err
		}
		if w.path.byWeights && !w.borrowWeights(q, now, &out.Stamp) {
			w.awaitWeights()
		}
		if q.Along != nil {
			return w.reprice(q, out)
		}
		return w.findPath(q, out)
	})
}

// pathToSpot sets out.Path to the way from me to the first spot, in the same tick.
func (w *worker) pathToSpot(best *msg.BestQuery, me graph.Spot, out *msg.BestAnswer) *msg.Error {
	defer w.endPath(w.snapshot)
	w.path.began = time.Now()
	from := msg.Point(w.level.Up().Out(me.Pos))
	q := msg.PathQuery{From: &from, To: out.Spots[0].At, Avoid: best.Avoid, Route: best.Route}
	if err := w.choosePricing(&q); err != nil {
		return err
	}
	if w.path.byWeights {
		w.awaitWeights()
	}
	out.Path = &msg.PathAnswer{Stamp: out.Stamp}
	return w.findPath(&q, out.Path)
}

// pathScratch is a worker's memory for paths, and how the present one is priced.
type pathScratch struct {
	began   time.Time // moved on by any time spent waiting
	route   *config.Route
	terrain *route.Terrain
	// byWeights says that the route's own weights answer the query, with no search.
	byWeights bool
	partisan  bool // the route's formula depends on the faction
	weights   *route.Weights
	field     boundField

	searcher route.Searcher
	goals    []graph.Spot
	indexes  []int // of each of goals among the query's
}

// A boundField is the formula that a reader is bound to.
type boundField struct {
	reader *compose.Reader
	lowest float64
}

func (f *boundField) Read(dst []float64, nodes []graph.NodeID) { f.reader.Values(dst, nodes) }

func (f *boundField) Lowest() float64 { return f.lowest }

// endPath puts back the batch's snapshot, and lets go of what an idle worker must not keep alive.
func (w *worker) endPath(s *snapshot.Snapshot) {
	w.snapshot, w.path.route, w.path.terrain, w.path.weights = s, nil, nil, nil
}

// wait runs f off the query's clock.
func (p *pathScratch) wait(f func()) {
	stopped := time.Now()
	f()
	p.began = p.began.Add(time.Since(stopped))
}

// choosePricing checks a query's options, and finds its route and terrain.
func (w *worker) choosePricing(q *msg.PathQuery) *msg.Error {
	if err := checkPath(q); err != nil {
		return err
	}
	p, cfg := &w.path, w.snapshot.Config
	p.route, p.weights = nil, nil
	rules := cfg.Plain
	if q.Route != "" {
		index, err := cfg.Route(q.Route)
		if err != nil {
			return msg.Errorf(msg.CodeUnknownName, "%v", err)
		}
		p.route = &cfg.Routes[index]
		rules = p.route.Rules
	}
	kinds, err := linkKinds(q.Links)
	if err != nil {
		return err
	}
	p.byWeights = false
	if p.route != nil && p.route.Avoid != nil {
		f, err := w.parse(p.route.Avoid.String())
		if err != nil {
			return err
		}
		if p.partisan = f.partisan != nil; p.partisan && w.asker.faction == compose.NoFaction {
			return msg.Errorf(msg.CodeInvalid, "route %q avoids %s, which depends on who asks; give a faction or an agent", q.Route, f.partisan.Text)
		}
		p.byWeights = rules.Links&kinds == rules.Links && q.Along == nil
	}
	rules.Links &= kinds
	p.wait(func() { p.terrain = w.answerer.routes.terrain(w.snapshot, rules) })
	return nil
}

func checkPath(q *msg.PathQuery) *msg.Error {
	switch {
	case q.Avoid != "" && q.Route != "":
		return msg.Errorf(msg.CodeInvalid, "the query has both avoid and route; give one or the other")
	case !(q.Within >= 0) || math.IsInf(q.Within, 1):
		return msg.Errorf(msg.CodeInvalid, "within is %v; give a distance, or 0 to go all the way", q.Within)
	case len(q.Or) >= msg.MaxGoals:
		return msg.Errorf(msg.CodeLimit, "the query has %d goals; the limit is %d", len(q.Or)+1, msg.MaxGoals)
	case q.Budget < 0:
		return msg.Errorf(msg.CodeInvalid, "budget is %d; give a number of nodes, or 0 for the default", q.Budget)
	}
	return nil
}

var linkChoices = []string{graph.Drop.String(), graph.Climb.String(), graph.Leap.String(), graph.Custom.String(), "none"}

// linkKinds returns the kinds that a query's list allows.
func linkKinds(names []string) (graph.LinkKinds, *msg.Error) {
	if len(names) == 0 {
		return graph.AllLinks, nil
	}
	var kinds graph.LinkKinds
	for _, name := range names {
		if kind, err := graph.ParseLinkKind(name); err == nil {
			kinds |= 1 << kind
		} else if !strings.EqualFold(name, "none") {
			return 0, msg.Errorf(msg.CodeUnknownName, "links: %s", suggest.Unknown("link kind", name, linkChoices))
		}
	}
	return kinds, nil
}

// bindAvoid binds the formula that prices the path, and returns it as a field, or nil if there is none.
func (w *worker) bindAvoid(q *msg.PathQuery) (route.Field, *msg.Error) {
	var f *parsed
	var err *msg.Error
	switch r := w.path.route; {
	case q.Avoid != "":
		f, err = w.bind(q.Avoid)
	case r != nil && r.Avoid != nil:
		// A route is the same for a whole faction, so the asker's own map stays in it.
		if f, err = w.parse(r.Avoid.String()); err == nil {
			w.terms = w.terms[:0]
			w.reader.Bind(w.snapshot, f.Program, w.asker.faction, nil)
		}
	}
	if f == nil || err != nil {
		return nil, err
	}
	w.spanLevel(f)
	w.path.field = boundField{&w.reader, f.lowest}
	return &w.path.field, nil
}

func (w *worker) findPath(q *msg.PathQuery, out *msg.PathAnswer) *msg.Error {
	p := &w.path
	ask, onMesh, err := w.placePath(q, &out.Stamp)
	if err != nil {
		return err
	}
	var field route.Field
	if p.weights == nil || q.Costs {
		if field, err = w.bindAvoid(q); err != nil {
			return err
		}
	}
	if !onMesh {
		w.writePath(nil, out)
		return nil
	}
	// With nothing to avoid, the weights never change. Only a budget then calls for a search.
	if p.weights == nil && field == nil && (q.Budget == 0 || p.route != nil) {
		p.wait(func() { p.weights = p.terrain.Plain() })
	}

	var path *route.Path
	if p.weights != nil {
		path = p.searcher.LookUp(p.weights, ask)
	} else {
		path = p.searcher.Search(p.terrain, field, ask)
	}
	out.Goal = p.indexes[path.Goal]
	w.writePath(path, out)
	if q.Costs {
		_, out.Costs = p.searcher.Reprice(nil, p.terrain, field, w.locate(path.Points), path.Links)
	}
	return nil
}

// placePath snaps a query's start and goals, and reports whether the start and any goal are on the mesh.
func (w *worker) placePath(q *msg.PathQuery, stamp *msg.Stamp) (ask route.Query, onMesh bool, err *msg.Error) {
	p := &w.path
	from, err := w.position("from", q.From)
	if err != nil {
		return ask, false, err
	}
	p.goals, p.indexes = p.goals[:0], p.indexes[:0]
	for i := range len(q.Or) + 1 {
		given, name := q.To, "to"
		if i > 0 {
			given, name = q.Or[i-1], "a goal in or"
		}
		goal, err := w.point(name, given)
		if err != nil {
			return ask, false, err
		}
		if spot, err := w.snap(name, goal, stamp); err == nil {
			p.goals, p.indexes = append(p.goals, spot), append(p.indexes, i)
		}
	}

	ask = route.Query{Goals: p.goals, Within: q.Within, Ground: q.Ground, Budget: msg.MaxPathBudget}
	if q.Budget > 0 {
		ask.Budget = min(q.Budget, msg.MaxPathBudget)
	}
	var moved msg.Stamp
	start, offMesh := w.snap("from", from, &moved)
	if q.OnLink != nil {
		if ask.Jump, err = w.onLink(q.OnLink, from); err != nil {
			return ask, false, err
		}
	} else if offMesh != nil || start.Pos.DistXZ(from) > w.airborne() {
		ask.Jump = w.jumpAt(from, p.goals)
	}
	if ask.From = start; ask.Jump != nil {
		ask.From, offMesh = graph.Spot{Pos: from, Cell: graph.NoCell}, nil
	} else {
		stamp.Snapped = stamp.Snapped || moved.Snapped
	}
	if !w.asker.isAgent {
		if w.setMe(from); offMesh == nil {
			w.setMe(ask.From.Pos)
		}
	}
	return ask, offMesh == nil && len(p.goals) > 0, nil
}

var pathStatuses = [...]msg.PathStatus{
	route.Complete: msg.PathComplete, route.Partial: msg.PathPartial, route.OverBudget: msg.PathOverBudget,
}

// writePath copies a path into an answer. A nil one is off the mesh.
func (w *worker) writePath(path *route.Path, out *msg.PathAnswer) {
	out.Status, out.Points, out.Links = msg.PathOffMesh, []msg.Point{}, []msg.PathLink{}
	if path != nil {
		out.Status, out.Points = pathStatuses[path.Status], make([]msg.Point, len(path.Points))
		for i, p := range path.Points {
			out.Points[i] = w.level.Up().Out(p)
		}
		for _, c := range path.Links {
			out.Links = append(out.Links, w.markLink(&c))
		}
		out.Length, out.Cost, out.Exposure = path.Length, path.Cost, positiveZero(path.Exposure)
	}
	out.Metre = w.level.Metre()
	out.Micros = float64(time.Since(w.path.began)) / float64(time.Microsecond)
}
