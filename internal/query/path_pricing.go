package query

import (
	"math"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A pricing says what a path query's ground and links cost.
type pricing struct {
	route   *config.Route // nil unless the query names one
	avoid   *compiled     // the route's formula, if it has one
	keys    graph.Keys
	terrain *route.Terrain
	// precomputed says that the route's own weights answer the query, with no search.
	precomputed bool
	weights     *route.Weights
}

// choosePricing checks a query's options, and finds its route and terrain.
func (pf *pathFinder) choosePricing(q *msg.PathQuery) *msg.Error {
	if err := checkPath(q); err != nil {
		return err
	}
	named, err := pf.asker.findRoute(q.Route)
	if err != nil {
		return err
	}
	pf.pricing = pricing{route: named}
	cfg := pf.asker.snapshot.Config
	rules := cfg.Plain
	if named != nil {
		rules = named.Rules
	}
	kinds, err := linkKinds(q.Links)
	if err != nil {
		return err
	}
	if pf.route != nil && pf.route.Avoid != nil {
		if pf.avoid, err = pf.eval.formulas.compile(cfg, pf.route.Avoid.String()); err != nil {
			return err
		}
		if t := pf.avoid.factionTerm; t != nil && pf.asker.faction == compose.NoFaction {
			return msg.Errorf(msg.CodeInvalid, "route %q avoids %s, which depends on who asks; give a faction or an agent", q.Route, t.Text)
		}
		pf.precomputed = rules.Links&kinds == rules.Links && q.Along == nil
	}
	rules.Links &= kinds
	pf.keys, pf.links.keys = rules.Keys, rules.Keys
	pf.wait(func() { pf.terrain = pf.routes.router.Terrain(pf.asker.snapshot.Level, rules) })
	return nil
}

func checkPath(q *msg.PathQuery) *msg.Error {
	switch {
	case q.Avoid != "" && q.Route != "":
		return msg.Errorf(msg.CodeInvalid, "the query has both avoid and route; give one or the other")
	case !(q.Within >= 0) || math.IsInf(q.Within, 1):
		return msg.Errorf(msg.CodeInvalid, "within is %v; give a distance, or 0 to go all the way", q.Within)
	case q.Sight && q.Within == 0:
		return msg.Errorf(msg.CodeInvalid, "sight needs within; give the distance from which the goal is to be seen")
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
func (pf *pathFinder) bindAvoid(q *msg.PathQuery) (route.Field, *msg.Error) {
	f := pf.avoid
	switch {
	case q.Avoid != "":
		var err *msg.Error
		if f, err = pf.eval.bind(q.Avoid); err != nil {
			return nil, err
		}
	case f != nil:
		pf.eval.bindRoute(f)
	default:
		return nil, nil
	}
	pf.eval.normalizeOverLevel(f)
	if d := pf.detail(true); d != nil {
		return d, nil
	}
	pf.field = formulaField{&pf.eval.reader, f.lowest}
	return &pf.field, nil
}

// A formulaField gives the router the formula that a reader is bound to.
type formulaField struct {
	reader *compose.Reader
	lowest float64
}

func (f *formulaField) Read(dst []float64, nodes []graph.NodeID) { f.reader.Values(dst, nodes) }

func (f *formulaField) Lowest() float64 { return f.lowest }

// routeEntry returns the entry for the route and faction of the query.
func (pf *pathFinder) routeEntry() *routeEntry {
	key := routeKey{pf.route, compose.NoFaction}
	if pf.avoid.factionTerm != nil {
		key.faction = pf.asker.faction
	}
	return pf.routes.entry(key, pf.began)
}

// awaitWeights gets the route's weights for the asker's tick, making them if need be.
func (pf *pathFinder) awaitWeights() {
	pf.wait(func() { pf.weights = pf.routes.update(pf.routeEntry(), pf.asker.snapshot).weights })
}
