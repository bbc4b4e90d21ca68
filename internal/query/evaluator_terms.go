package query

import (
	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A boundTerm is a term of the bound formula, with what the row supplies for it.
type boundTerm struct {
	*formula.Term
	// If hasAgent, weights times scale is added to a layer term: one agent's map, or with a
	// negative scale the asker's own, which is left out of its allies.
	hasAgent bool
	agent    snapshot.Place
	weights  influence.Map // once mapped
	mapped   bool
	scale    float64

	centre graph.Spot // of a shape; its Cell is NoCell where that does not matter
	cone   influence.Cone
	facing float64 // of a cone, in degrees
	walk   *walk   // from the centre of a distance
	// assumed makes a visible term read as seen says, with no ray cast.
	assumed, seen bool
}

// bindTerms finds what each of a formula's terms refers to in this row.
func (e *evaluator) bindTerms(p *formula.Program) *msg.Error {
	terms := p.Terms()
	e.terms, e.measured = resized(e.terms, len(terms)), 0
	for i := range terms {
		t := &e.terms[i]
		*t = boundTerm{Term: &terms[i]}
		if t.Who == formula.Allies && e.asker.isAgent && e.asker.snapshot.Config.Kinds[t.Kind].HalfLife == 0 {
			e.bindAgent(t, &e.asker.agent, -1)
		}
		if !t.NeedsAsker() {
			continue
		}
		s, err := e.asker.subjectOf(p, t.Term)
		if err == nil {
			err = e.bindSubject(t, &s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluator) bindAgent(t *boundTerm, agent *snapshot.Record, sign float64) {
	t.hasAgent, t.agent, t.mapped = true, agent.Place(), false
	t.scale = sign * scaleOf(&t.agent)
}

// agentMap returns the map of a term's agent. A short range is mostly read without it.
func (e *evaluator) agentMap(t *boundTerm) influence.Map {
	if !t.mapped {
		t.weights, t.mapped = e.influence.agentMap(e.asker.snapshot, &t.agent, t.Kind), true
	}
	return t.weights
}

func (e *evaluator) bindSubject(t *boundTerm, s *subject) *msg.Error {
	t.centre = graph.Spot{Pos: s.at, Cell: graph.NoCell}
	switch t.Reads {
	case formula.Layer:
		if !s.isAgent {
			return msg.Errorf(msg.CodeInvalid, "formula: column %d: %s reads an agent's own map, and is given only a place", t.Column, t.Text)
		}
		e.bindAgent(t, &s.agent, 1)
	case formula.Cone:
		t.cone, t.facing = influence.NewCone(s.at, s.facing, t.Degrees), s.facing
	case formula.Interest, formula.Visible, formula.Distance:
		if t.Reads == formula.Distance {
			t.walk = e.newWalk(t)
		} else if err := checkRadius(e.level, "the radius of interest", t.Far); err != nil {
			return err
		}
		spot, err := snap(e.asker.snapshot, "the centre of the term", s.at, new(msg.Stamp))
		if err == nil {
			t.centre = spot
		} else if t.Reads != formula.Visible || !e.level.HasGeometry() {
			return msg.Errorf(err.Code, "formula: column %d: %s: %s", t.Column, t.Text, err.Message)
		}
	}
	return nil
}

// Amend implements compose.Asker.
func (e *evaluator) Amend(dst []float64, term int, nodes []graph.NodeID) {
	t := &e.terms[term]
	switch t.Reads {
	case formula.Layer, formula.NamedMap:
		if t.hasAgent {
			e.agentMap(t).AddValues(dst, nodes, t.scale)
		}
	case formula.Interest:
		e.walkFrom(t.centre, t.Far).interest(dst, nodes, t.Far)
	case formula.Distance:
		e.distances(dst, t, nodes)
	case formula.Area: // the reader has it
	default:
		for i, n := range nodes {
			dst[i] = e.shapeAt(t, graph.Spot{Pos: e.level.NodePos(n), Cell: graph.NoCell})
		}
	}
}

// shapeAt returns the value of a term that is not a map. Rings, cones and sight
// do not need the spot's cell.
func (e *evaluator) shapeAt(t *boundTerm, at graph.Spot) float64 {
	var inside bool
	switch t.Reads {
	case formula.Interest:
		if at == t.centre {
			return 1
		}
		return max(0, 1-e.walkFrom(t.centre, t.Far).Distance(at)/t.Far)
	case formula.Distance:
		return e.distanceAt(t, at)
	case formula.Area:
		inside = e.level.CellArea(at.Cell) == graph.AreaID(t.Area)
	case formula.Ring:
		distance := t.centre.Pos.Dist(at.Pos)
		inside = t.Near <= distance && distance <= t.Far
	case formula.Cone:
		inside = t.cone.Contains(at.Pos)
	case formula.Visible:
		inside = t.assumed && t.seen || !t.assumed && influence.Sees(e.level, t.centre, influence.DefaultEye*e.level.Metre(), at.Pos)
	}
	if inside {
		return 1
	}
	return 0
}
