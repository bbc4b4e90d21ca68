package main

import (
	"context"
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// surround asks for a place of the guard's own beside its target. The held claim keeps the others off it, and
// moves with the target. Once the guard stops asking, it runs out. The last term spreads the guards round the ring,
// who would otherwise all take the side that they came from.
func (g *guard) surround() msg.BestQuery {
	return msg.BestQuery{
		Asker:   msg.Asker{Agent: &g.id, Agents: map[string]msg.AgentID{"target": g.target}},
		Formula: "ring(target, 1.5, 2.5) * visible(target) * interest(60) / (1 + proximity(allies))", Radius: 40,
		Claim: 1.8, Hold: &msg.Hold{Key: fmt.Sprint(g.id), Group: fmt.Sprint(g.target), Follow: "target", TTLMS: 1000},
	}
}

// flee asks for the nearest place that no enemy threatens.
func (g *guard) flee() msg.BestQuery {
	return msg.BestQuery{Asker: msg.Asker{Agent: &g.id}, Formula: "-threat(enemies)", Radius: 20}
}

// position asks, in one batch, where each guard that fights or flees should stand, and sends it there.
func (d *dungeon) position(ctx context.Context) error {
	var guards []*guard
	var queries []msg.BestQuery
	for _, g := range d.guards {
		var q msg.BestQuery
		switch g.state {
		case fighting:
			q = g.surround()
		case fleeing:
			q = g.flee()
		default:
			continue
		}
		q.Fresh = d.fresh
		guards, queries = append(guards, g), append(queries, q)
	}
	answers, err := d.world.Best(ctx, queries)
	if err != nil {
		return err
	}
	var placeless []*guard
	for i, answer := range answers {
		g := guards[i]
		switch {
		case answer.Error != nil:
			return answer.Error
		case g.state == fleeing:
			d.orders = append(d.orders, msg.Order{ID: g.id, To: answer.Spots[0].At, Route: "careful"})
		case answer.Status != msg.BestNone:
			d.orders = append(d.orders, msg.Order{ID: g.id, To: answer.Spots[0].At})
		default:
			placeless = append(placeless, g)
		}
	}
	return d.standBy(ctx, placeless)
}

// standBy is for guards that got no place in the ring. Either it is full, and they wait their turn nearby, or they have no way there.
func (d *dungeon) standBy(ctx context.Context, guards []*guard) error {
	queries := make([]msg.PathQuery, len(guards))
	for i, g := range guards {
		queries[i] = msg.PathQuery{Fresh: d.fresh, Asker: msg.Asker{Agent: &g.id}, To: d.hero.at}
	}
	paths, err := d.world.Path(ctx, queries)
	if err != nil {
		return err
	}
	for i, g := range guards {
		if paths[i].Error != nil {
			return paths[i].Error
		}
		g.cutOff = paths[i].Status == msg.PathPartial
		d.orders = append(d.orders, msg.Order{ID: g.id, Kind: msg.OrderFollow, Target: g.target, Within: 4})
	}
	return nil
}
