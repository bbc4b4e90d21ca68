package query

import (
	"maps"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An asker is a row's msg.Asker, checked against a snapshot. It resolves the names that the row uses.
type asker struct {
	snapshot *snapshot.Snapshot // the tick that answers the row

	given   msg.Asker
	faction int // or compose.NoFaction
	isAgent bool
	agent   snapshot.Record
	// me is the place that formulas call "me". It starts as the agent's.
	me    graph.Vec
	hasMe bool
	// filter says where interest() may walk.
	filter influence.Filter
	radius float64 // what its body needs beyond the level's own margin
}

// resolve makes a the given asker, in one tick.
func (a *asker) resolve(s *snapshot.Snapshot, given *msg.Asker) *msg.Error {
	*a = asker{snapshot: s, given: *given, faction: compose.NoFaction}
	a.keepTo(&s.Config.Plain)
	if given.Faction != "" {
		var err error
		if a.faction, err = s.Config.Faction(given.Faction); err != nil {
			return msg.Errorf(msg.CodeUnknownName, "%v", err)
		}
	}
	if given.Agent != nil {
		var err *msg.Error
		if a.agent, err = a.findAgent(*given.Agent); err != nil {
			return err
		}
		if own := int(a.agent.Faction); given.Faction != "" && a.faction != own {
			return msg.Errorf(msg.CodeInvalid, "agent %d is of faction %q, not %q; give one or the other", a.agent.ID, s.Config.Factions[own].Name, given.Faction)
		}
		a.faction, a.isAgent = int(a.agent.Faction), true
		a.setMe(a.agent.Vec())
	}
	if len(given.Points)+len(given.Agents)+len(given.Facings) == 0 {
		return nil
	}
	return a.checkNamed(given)
}

// keepTo keeps the asker's walks to the gates, links and areas that the rules allow.
func (a *asker) keepTo(rules *route.Rules) {
	filter := &a.filter
	a.radius = rules.Radius
	filter.Keys, filter.Links, filter.Layers, filter.Exclude = rules.Keys, rules.Links, rules.Layers, nil
	for area, cost := range rules.AreaCosts {
		if math.IsInf(cost, 1) {
			filter.Exclude = append(filter.Exclude, graph.AreaID(area))
		}
	}
}

// findRoute returns the route of a name, or nil if the name is empty.
func (a *asker) findRoute(name string) (*config.Route, *msg.Error) {
	if name == "" {
		return nil, nil
	}
	index, err := a.snapshot.Config.Route(name)
	if err != nil {
		return nil, msg.Errorf(msg.CodeUnknownName, "%v", err)
	}
	return &a.snapshot.Config.Routes[index], nil
}

// setMe says where the asker is. It must come before bind.
func (a *asker) setMe(at graph.Vec) { a.me, a.hasMe = at, true }

func (a *asker) findAgent(id msg.AgentID) (snapshot.Record, *msg.Error) {
	agent, ok := a.snapshot.Agents.Find(id)
	if !ok {
		return agent, msg.Errorf(msg.CodeUnknownAgent, "there is no agent %d in tick %d", id, a.snapshot.Tick)
	}
	return agent, nil
}

// names returns the names of the request's points and agents, in order.
func (a *asker) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.given.Points)), maps.Keys(a.given.Agents))
	slices.Sort(names)
	return names
}

// checkNamed checks the points, agents and facings that a request names.
func (a *asker) checkNamed(given *msg.Asker) *msg.Error {
	if n := max(len(given.Points)+len(given.Agents), len(given.Facings)-1); n > msg.MaxNamed {
		return msg.Errorf(msg.CodeLimit, "the query names %d points and agents; the limit is %d", n, msg.MaxNamed)
	}
	names := a.names()
	for i, name := range names {
		if formula.Reserved(name) {
			return msg.Errorf(msg.CodeInvalid, "%q is reserved in formulas; give the point or agent another name", name)
		}
		if i > 0 && names[i-1] == name {
			return msg.Errorf(msg.CodeInvalid, "%.80q names both a point and an agent", name)
		}
		if p, isPoint := given.Points[name]; isPoint {
			if _, err := checkPoint(a.snapshot.Config.Level, "a point", p); err != nil {
				return msg.Errorf(err.Code, "%.80q: %s", name, err.Message)
			}
		} else if slices.Contains(a.snapshot.Config.Names().Factions, name) {
			return msg.Errorf(msg.CodeInvalid, "%q is a faction; give the agent another name", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given.Facings)) {
		if name != "me" && !slices.Contains(names, name) {
			return msg.Errorf(msg.CodeUnknownName, "facings: %s", suggest.Unknown("point", name, append(names, "me")))
		}
		if facing := given.Facings[name]; math.IsNaN(facing) || math.IsInf(facing, 0) {
			return msg.Errorf(msg.CodeInvalid, "the facing of %.80q is %v; give a number of degrees", name, facing)
		}
	}
	return nil
}

// A subject is the asker, or a point or agent that the request names.
type subject struct {
	at      graph.Vec
	facing  float64 // 0 to 360 degrees
	isAgent bool
	agent   snapshot.Record
}

// subjectOf returns what a term's "me" or name stands for.
func (a *asker) subjectOf(p *formula.Program, t *formula.Term) (subject, *msg.Error) {
	name := t.Name
	var s subject
	if t.Who == formula.Me {
		if !a.hasMe {
			return s, msg.Errorf(msg.CodeInvalid, "formula: column %d: %s needs an asker with a place", t.Column, t.Text)
		}
		s, name = subject{at: a.me, isAgent: a.isAgent, agent: a.agent}, "me"
	} else if id, ok := a.given.Agents[name]; ok {
		agent, err := a.findAgent(id)
		if err != nil {
			return s, err
		}
		s = subject{at: agent.Vec(), isAgent: true, agent: agent}
	} else if point, ok := a.given.Points[name]; ok {
		s.at = a.snapshot.Config.Level.Up().In(point)
	} else {
		return s, badFormula(p.UnknownName(t, a.names()))
	}
	if s.isAgent {
		s.facing = s.agent.Degrees()
	}
	if facing, ok := a.given.Facings[name]; ok {
		s.facing = math.Mod(math.Mod(facing, 360)+360, 360)
	}
	return s, nil
}
