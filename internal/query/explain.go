package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/formula"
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
				all := contributions(&w.eval, t, i, spot)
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
func contributions(e *evaluator, t *boundTerm, term int, spot graph.Spot) []msg.Contribution {
	added := map[msg.AgentID]float64{}
	cfg := e.asker.snapshot.Config
	switch factions := compose.AppendFactions(nil, cfg, t.Term, e.asker.faction); {
	case t.NeedsAsker():
		added[t.agent.ID] = e.valueAt(spot, term)
	case cfg.Kinds[t.Kind].HalfLife == 0:
		addContributions(added, e, choose(t, factions), spot)
	default: // each faction's layer is read apart
		for i := range factions {
			addContributions(added, e, choose(t, factions[i:i+1]), spot)
		}
	}
	var all []msg.Contribution
	for id, value := range added {
		if value > 0 {
			all = append(all, msg.Contribution{ID: id, Value: value})
		}
	}
	slices.SortFunc(all, func(a, b msg.Contribution) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// addContributions adds what the chosen agents give a spot, by themselves and through the layers.
func addContributions(added map[msg.AgentID]float64, e *evaluator, who choice, spot graph.Spot) {
	s, r := e.asker.snapshot, &e.short
	_, layered := r.read(&who, spot)
	for i, n := range r.near {
		added[n.id] = r.added(i)
	}
	if layered == 0 {
		return
	}
	e.moveTo(spot)
	around := e.surrounding()
	for agent := range s.Places().Within(sourceBounds(s.Config, who.kind, spot)) {
		share := 1.0
		for i, band := range s.Config.Kinds[who.kind].Short {
			if band.Emissions[agent.Profile] != nil {
				share = r.shares[i]
			}
		}
		if share > 0 && who.has(agent) && mayReach(s, agent, who.kind, spot) {
			clear(around.values)
			e.influence.agentMap(s, agent, who.kind).AddValues(around.values, around.nodes, scaleOf(agent))
			added[agent.ID] += float64(share * around.interpolate())
		}
	}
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
func mayReach(s *snapshot.Snapshot, agent *snapshot.Place, kind int, spot graph.Spot) bool {
	e := emissionOf(s.Config, agent, kind)
	if e == nil {
		return false
	}
	centre, radius := e.Extent(s.Level, agent.Pose)
	return e.TakesLinks() || centre.DistXZ(spot.Pos) <= radius+float64(1.5*s.Level.Spacing())
}
