package query

import (
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// shortTermHere returns the value, at the spot being read, of a term whose kind has a short range.
func (e *evaluator) shortTermHere(b *binding, term int) float64 {
	s, t, r := e.asker.snapshot, &b.terms[term], &e.short
	if t.NeedsAsker() {
		if emission := emissionOf(s.Config, &t.agent, t.Kind); emission != nil && s.Config.IsShort(emission) {
			return r.alone(&t.agent, t.Kind, emission, e.at)
		}
		return e.interpolated(b, term)
	}
	r.factions = compose.AppendFactions(r.factions[:0], s.Config, t.Term, e.asker.faction)
	if s.Config.Kinds[t.Kind].HalfLife == 0 {
		return e.presentHere(t, r.factions)
	}
	sum := 0.0
	for i, faction := range r.factions {
		present, around := e.presentHere(t, r.factions[i:i+1]), e.surrounding()
		for k, n := range around.nodes {
			around.values[k] = s.Layer(t.Kind, faction).Past(n, s.TimeMS)
		}
		sum += max(present, around.interpolate())
	}
	return sum
}

// presentHere returns what the agents of some factions now add to a term at the spot being read.
//
// The layers hold every agent's map. A band that is not crowded is read from its agents, so their
// maps are taken out again, unless the layers hold nothing else and need not be read at all.
func (e *evaluator) presentHere(t *boundTerm, factions []int) float64 {
	s, r := e.asker.snapshot, &e.short
	who := choose(t, factions)
	exact, layered := r.read(&who, e.at)
	if layered == 0 {
		return exact
	}
	around := e.surrounding()
	clear(around.values)
	for _, faction := range factions {
		sums := s.Layer(t.Kind, faction).Sums
		for i, n := range around.nodes {
			around.values[i] += float64(float64(sums.At(int(n))) * snapshot.Unit)
		}
	}
	if t.hasAgent {
		e.agentMap(t).AddValues(around.values, around.nodes, t.scale)
	}
	r.takeOut(&who, around, e.at, layered)
	return exact + float64(layered*max(around.interpolate(), 0))
}

// A choice says which agents a term sums.
type choice struct {
	kind     int
	factions [4]uint64 // one bit each
	// One agent may be left out of those, or be the only one.
	leaves, only bool
	agent        msg.AgentID
}

func choose(t *boundTerm, factions []int) choice {
	c := choice{kind: t.Kind, leaves: t.hasAgent, only: t.NeedsAsker(), agent: t.agent.ID}
	for _, faction := range factions {
		c.factions[faction/64] |= 1 << (faction % 64)
	}
	return c
}

func (c *choice) has(p *snapshot.Place) bool {
	if c.leaves && p.ID == c.agent {
		return c.only
	}
	return c.factions[p.Faction/64]&(1<<(p.Faction%64)) != 0 && p.Strength != 0
}
