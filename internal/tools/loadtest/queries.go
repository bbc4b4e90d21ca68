package loadtest

import (
	"context"
	"math/rand/v2"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An asker is an agent, about to ask something.
type asker struct {
	msg.Asker
	at      *msg.Point // nil when the cluster knows where the agent is
	spot    graph.Spot
	faction int
	danger  string // the formula that it fears
}

// A request is one batch of queries of one type, ready to send.
type request func(context.Context, client.API) outcome

// An outcome is what came of a request.
type outcome struct {
	errs     []error // one for each query that failed
	statuses map[msg.PathStatus]int
}

// A queryGenerator makes up the queries that a population asks.
type queryGenerator struct {
	population *Population
	rng        *rand.Rand
	dangers    map[*agentBatch][]string // by faction
}

func newQueryGenerator(c *Population, seed uint64) *queryGenerator {
	q := &queryGenerator{population: c, rng: rand.New(rand.NewPCG(seed, 2)), dangers: map[*agentBatch][]string{}}
	for _, s := range c.batches {
		for _, f := range c.world.Factions {
			q.dangers[s] = append(q.dangers[s], danger(c.world, s.profile, f))
		}
	}
	return q
}

// danger returns the formula that a faction avoids when a scenario gives none:
// the enemies' threat, or else whatever of the profile reaches farthest.
func danger(w *config.Config, p *config.Profile, f config.Faction) string {
	if len(p.Emits) == 0 {
		return "0"
	}
	feared := p.Emits[0]
	for _, e := range p.Emits {
		if w.Kinds[e.Kind].Name == "threat" {
			feared = e
			break
		}
		if e.Range > feared.Range {
			feared = e
		}
	}
	if len(f.Enemies) == 0 {
		return w.Kinds[feared.Kind].Name + "(all)"
	}
	return w.Kinds[feared.Kind].Name + "(enemies)"
}

// pick returns a random agent. It asks by its id if byID is set and it is sure
// to be in the world, and otherwise by its faction and place.
func (q *queryGenerator) pick(byID bool) asker { return q.asker(q.rng.IntN(q.population.size), byID) }

// asker is pick for the agent at an index of the population.
func (q *queryGenerator) asker(i int, byID bool) asker {
	batches := q.population.batches
	for ; i >= batches[0].walkers.Len(); batches = batches[1:] {
		i -= batches[0].walkers.Len()
	}
	s, factions := batches[0], q.population.world.Factions
	a := asker{spot: s.spot(i)}
	faction := i % len(factions)
	if byID && s.present == 0 {
		a.Agent = new(s.agents[i].ID)
		faction = int(uint64(*a.Agent) % uint64(len(factions)))
	} else {
		a.Faction = factions[faction].Name
		a.at = new(msg.Point(s.up.Out(a.spot.Pos)))
	}
	a.faction, a.danger = faction, q.dangers[s][faction]
	return a
}

// next returns n queries of one entry of the mix.
func (q *queryGenerator) next(spec *QuerySpec, n int, byID bool) request {
	level := q.population.world.Level
	within := spec.Within * level.Metre()
	nextAsker := func() asker {
		a := q.pick(byID)
		if spec.Formula != "" || spec.Route != "" {
			a.danger = spec.Formula
		}
		return a
	}
	switch spec.Type {
	case msg.QueryPath:
		return newRequest(n, client.API.Path, func() msg.PathQuery {
			a := nextAsker()
			goal := level.Up().Out(wander.Near(level, a.spot, within, q.rng).Pos)
			return msg.PathQuery{Asker: a.Asker, From: a.at, To: goal, Avoid: a.danger, Route: spec.Route}
		})
	case msg.QueryBest:
		return newRequest(n, client.API.Best, func() msg.BestQuery {
			a := nextAsker()
			return msg.BestQuery{Asker: a.Asker, At: a.at, Formula: a.danger, Radius: within, Lowest: true}
		})
	}
	return newRequest(n, client.API.Sample, func() msg.SampleQuery {
		a := nextAsker()
		return msg.SampleQuery{Asker: a.Asker, At: a.at, Formula: a.danger}
	})
}

func newRequest[Q, A any, PA msg.Answer[A]](n int, call func(client.API, context.Context, []Q) ([]A, error), next func() Q) request {
	queries := make([]Q, n)
	for i := range queries {
		queries[i] = next()
	}
	return func(ctx context.Context, api client.API) outcome {
		out := outcome{statuses: map[msg.PathStatus]int{}}
		answers, err := call(api, ctx, queries)
		for i := range queries {
			if err != nil {
				out.errs = append(out.errs, err)
			} else if refusal := PA(&answers[i]).Stamped().Error; refusal != nil {
				out.errs = append(out.errs, refusal)
			} else if path, ok := any(&answers[i]).(*msg.PathAnswer); ok {
				out.statuses[path.Status]++
			}
		}
		return out
	}
}
