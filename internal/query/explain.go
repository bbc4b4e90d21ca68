package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	defaultContributors = 5
	// maxExplained bounds an answer: past this many terms, named maps are given
	// their value but not opened up.
	maxExplained = 128
)

// Explain returns each query's value at its point, the value there of each of
// its terms, and the agents that add most to them.
func (a *Answerer) Explain(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.ExplainQuery) []msg.ExplainAnswer {
	return answerAll(ctx, a, s, now, qs, nil, explain)
}

func explain(w *scratch, q *msg.ExplainQuery, out *msg.ExplainAnswer) *msg.Error {
	if err := checkCount("top", q.Top, msg.MaxContributors); err != nil {
		return err
	}
	spot, err := beginSample(w, &q.SampleQuery, &out.Stamp)
	if err != nil {
		return err
	}
	w.eval.measureInFull()
	out.Value, out.Terms = w.eval.valueAt(spot, wholeFormula), []msg.Term{}

	var named []string // the maps to open up, in order of first mention
	list := func(in string) {
		for i := range w.eval.terms {
			t := &w.eval.terms[i]
			term := msg.Term{Term: t.Text, In: in, Value: w.eval.valueAt(spot, i)}
			if t.Reads == formula.Layer {
				all := contributions(&w.eval, t, spot)
				term.Contributors = len(all)
				term.Agents = slices.Clone(all[:min(len(all), cmp.Or(q.Top, defaultContributors))])
			}
			if t.Reads == formula.NamedMap && !slices.Contains(named, t.Name) {
				named = append(named, t.Name)
			}
			out.Terms = append(out.Terms, term)
		}
	}
	list("")
	// A named map serves a whole faction, so it leaves nobody out.
	w.asker.isAgent = false
	cfg := w.snapshot.Config
	for i := 0; i < len(named) && len(out.Terms) < maxExplained; i++ {
		if _, err := w.eval.bind(cfg.Maps[compose.MapIndex(cfg, named[i])].Formula.String()); err != nil {
			return err
		}
		list(named[i])
	}
	return nil
}

// contributions returns what each agent adds to a layer term at a spot, the
// largest first.
func contributions(e *evaluator, t *boundTerm, spot graph.Spot) []msg.Contribution {
	var all []msg.Contribution
	s, around := e.asker.snapshot, &e.around
	around.surround(e.level, spot)
	add := func(id msg.AgentID, weights influence.Map, scale float64) {
		clear(around.values)
		weights.AddValues(around.values, around.nodes, scale)
		if value := around.interpolate(); value > 0 {
			all = append(all, msg.Contribution{ID: id, Value: value})
		}
	}
	if t.NeedsAsker() {
		add(t.agent, t.weights, t.scale)
		return all
	}
	cfg := s.Config
	factions := compose.AppendFactions(nil, cfg, t.Term, e.asker.faction)
	for place := range s.Places().Within(sourceBounds(cfg, t.Kind, spot)) {
		agent, _ := s.Agents.Find(place.ID)
		leftOut := t.weights != nil && agent.ID == t.agent
		if !leftOut && slices.Contains(factions, int(agent.Faction)) && mayReach(s, &agent, t.Kind, spot) {
			add(agent.ID, e.influence.agentMap(s, &agent, t.Kind), scaleOf(&agent))
		}
	}
	slices.SortFunc(all, func(a, b msg.Contribution) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// sourceBounds returns a box that holds every agent whose influence of one kind
// can reach a spot's cell.
func sourceBounds(cfg *config.Config, kind int, spot graph.Spot) graph.Box {
	reach := 0.0
	for _, profile := range cfg.Profiles {
		for _, e := range profile.Emits {
			if e.Kind == kind {
				reach = max(reach, e.Range)
			}
			if e.Kind == kind && e.Links != 0 {
				reach = 4 * msg.MaxCoordinate // a link can bring influence from anywhere
			}
		}
	}
	// An agent snaps to a cell and then to a node of it, and the spot reads the
	// nodes of its own cell.
	reach += cfg.Reach.Side + float64(3*cfg.Level.Spacing())
	return graph.Box{Min: spot.Pos, Max: spot.Pos}.Grown(reach, reach)
}

// mayReach is a quick test that spares computing the maps of distant agents.
func mayReach(s *snapshot.Snapshot, agent *snapshot.Record, kind int, spot graph.Spot) bool {
	e := emissionOf(s.Config, agent, kind)
	if e == nil {
		return false
	}
	centre, radius := e.Extent(s.Level, agent.Pose)
	return e.TakesLinks() || centre.DistXZ(spot.Pos) <= radius+float64(1.5*s.Level.Spacing())
}
