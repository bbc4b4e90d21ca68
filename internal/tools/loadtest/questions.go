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

// An asker is one of the cast, about to ask something.
type asker struct {
	msg.Asker
	at     *msg.Point // nil when the cluster knows where the agent is
	spot   graph.Spot
	danger string // the formula that it fears
}

// A request is one batch of queries of one type, ready to send.
type request func(context.Context, client.API) outcome

// An outcome is what came of a request.
type outcome struct {
	errs     []error // one for each query that failed
	statuses map[msg.PathStatus]int
}

// A questioner makes up the queries that a cast asks.
type questioner struct {
	cast    *Cast
	rng     *rand.Rand
	dangers map[*squad][]string // by faction
}

func newQuestioner(c *Cast, seed uint64) *questioner {
	q := &questioner{cast: c, rng: rand.New(rand.NewPCG(seed, 2)), dangers: map[*squad][]string{}}
	for _, s := range c.squads {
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
func (q *questioner) pick(byID bool) asker {
	i := q.rng.IntN(q.cast.size)
	squads := q.cast.squads
	for ; i >= squads[0].crowd.Len(); squads = squads[1:] {
		i -= squads[0].crowd.Len()
	}
	s, factions := squads[0], q.cast.world.Factions
	a := asker{spot: s.crowd.Spot(i)}
	faction := i % len(factions)
	if byID && s.present == 0 {
		a.Agent = new(s.agents[i].ID)
		faction = int(uint64(*a.Agent) % uint64(len(factions)))
	} else {
		a.Faction = factions[faction].Name
		a.at = new(msg.Point(s.up.Out(a.spot.Pos)))
	}
	a.danger = q.dangers[s][faction]
	return a
}

// make returns n queries of one question.
func (q *questioner) make(question *Question, n int, byID bool) request {
	level := q.cast.world.Level
	within := question.Within * level.Metre()
	next := func() asker {
		a := q.pick(byID)
		if question.Formula != "" || question.Route != "" {
			a.danger = question.Formula
		}
		return a
	}
	switch question.Type {
	case msg.QueryPath:
		return batch(n, client.API.Path, func() msg.PathQuery {
			a := next()
			goal := level.Up().Out(wander.Near(level, a.spot, within, q.rng).Pos)
			return msg.PathQuery{Asker: a.Asker, From: a.at, To: goal, Avoid: a.danger, Route: question.Route}
		}, func(a *msg.PathAnswer) (*msg.Error, msg.PathStatus) { return a.Error, a.Status })
	case msg.QueryBest:
		return batch(n, client.API.Best, func() msg.BestQuery {
			a := next()
			return msg.BestQuery{Asker: a.Asker, At: a.at, Formula: a.danger, Radius: within, Lowest: true}
		}, func(a *msg.BestAnswer) (*msg.Error, msg.PathStatus) { return a.Error, "" })
	}
	return batch(n, client.API.Sample, func() msg.SampleQuery {
		a := next()
		return msg.SampleQuery{Asker: a.Asker, At: a.at, Formula: a.danger}
	}, func(a *msg.SampleAnswer) (*msg.Error, msg.PathStatus) { return a.Error, "" })
}

func batch[Q, A any](
	n int,
	call func(client.API, context.Context, []Q) ([]A, error),
	next func() Q,
	judge func(*A) (*msg.Error, msg.PathStatus),
) request {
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
			} else if refusal, status := judge(&answers[i]); refusal != nil {
				out.errs = append(out.errs, refusal)
			} else if status != "" {
				out.statuses[status]++
			}
		}
		return out
	}
}
