package demo

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// What NPCs ask the world.
const (
	dangerFormula  = "threat(enemies) + 8 * fire(all)"
	supportFormula = "threat(allies)"
	// The front is where tension is high and the asker's side is still the
	// stronger. It is best where few friends stand already, and nothing burns.
	frontFormula = "tension * (threat(allies) > 1.5 * threat(enemies)) / (0.2 + proximity(allies))^2 * (fire(all) < 0.1)"
	// A shell is best spent on a knot of enemies with no friend among them.
	targetFormula = "proximity(enemies) * (proximity(allies) < 0.05) * ring(me, 12, 40) * visible(me)"
)

const (
	thinkSeconds = 1.0
	watchSeconds = 3.0  // between thoughts on the front, where it stands still and samples cost most
	shiftSeconds = 3.0  // in flight
	standSeconds = 12.0 // on the front
	shellSeconds = 0.7
	obeySeconds  = 10.0 // where a user has sent it

	contact       = 0.3 // the danger at which an advance stops
	badlyHurt     = 0.4
	harmPerSecond = 0.09 // where danger and support are even
	healPerSecond = 0.06

	arrivedMetres = 4
	shiftMetres   = 14
	looseMetres   = 2.5
	flightMetres  = 28
	shellMetres   = 40
	blastLasts    = time.Second
)

// think lets each NPC whose turn it is sample its surroundings, decide and ask the way.
func (b *Battle) think(ctx context.Context) error {
	var thinkers []*npc
	for _, n := range b.npcs {
		if n.task != fallen && n.thinkAt <= b.now && n.state != msg.MoverOnLink {
			thinkers = append(thinkers, n)
		}
	}
	dangers, err := b.sample(ctx, thinkers, dangerFormula)
	if dangers == nil {
		return err
	}
	// Only those in danger need to know how their friends stand.
	var threatened, seekers []*npc
	for i, n := range thinkers {
		if dangers[i].Value > 0 {
			threatened = append(threatened, n)
		}
	}
	supports, later := b.sample(ctx, threatened, supportFormula)
	if err = cmp.Or(err, later); len(supports) < len(threatened) {
		return err
	}
	for i, n := range thinkers {
		support := 0.0
		if dangers[i].Value > 0 {
			support, supports = supports[0].Value, supports[1:]
		}
		b.decide(n, dangers[i].Value, support)
		if n.thinkAt = max(n.thinkAt+n.pause(), b.now); n.task == fallen || n.task == obeying || n.planAt > b.now {
			continue
		}
		if n.task == holding || n.task == fleeing {
			seekers = append(seekers, n)
		} else {
			n.planAt = math.Inf(1) // its order stands until it has another goal
			b.march(n)
		}
	}
	return cmp.Or(err, b.seek(ctx, seekers))
}

// pause returns the seconds from one of an NPC's thoughts to the next.
func (n *npc) pause() float64 {
	if n.task == holding {
		return watchSeconds
	}
	return thinkSeconds
}

// sample asks for a formula where each of some NPCs stands.
func (b *Battle) sample(ctx context.Context, npcs []*npc, formula string) ([]msg.SampleAnswer, error) {
	queries := make([]msg.SampleQuery, len(npcs))
	for i, n := range npcs {
		queries[i].Formula = formula
		queries[i].Asker, queries[i].At = b.asker(n)
	}
	return ask(ctx, b, b.api.Sample, queries)
}

// asker names an NPC by side and place, which is right even before a tick holds it.
func (b *Battle) asker(n *npc) (msg.Asker, *msg.Point) {
	return msg.Asker{Faction: factions[n.side]}, new(msg.Point(b.level.Up().Out(n.pos)))
}

// decide deals the harm of the last while, and changes the NPC's task if need be.
func (b *Battle) decide(n *npc, danger, support float64) {
	odds := danger / (danger + support + 0.5) // a half where the sides are even
	if danger > 0 {
		n.health -= 2 * odds * harmPerSecond * n.pause() / n.armour * (0.5 + b.rng.Float64())
	} else {
		n.health = min(1, n.health+healPerSecond*n.pause())
	}
	arrived := n.pos.Dist(n.goal) < arrivedMetres*b.level.Metre()
	switch {
	case n.health <= 0:
		b.fall(n)
	case n.task == obeying:
		if n.state == msg.MoverWaiting || n.state == msg.MoverWalking {
			n.planAt = b.now + obeySeconds
		} else if b.now >= n.planAt {
			b.assign(n, n.duty)
		}
	case n.task == fleeing:
		if danger < contact && n.health > badlyHurt {
			b.assign(n, n.duty)
		}
	case n.task == flanking:
		if arrived {
			b.tally.Raids++
			b.assign(n, flanking)
		}
	case danger > contact && (odds > 0.65 || n.role == guard || n.health < badlyHurt && b.rng.IntN(8) == 0):
		b.tally.Flights++
		b.assign(n, fleeing)
	case n.task == advancing && danger > contact:
		b.assign(n, holding)
	case n.task == holding && danger < contact/3, n.task != holding && arrived:
		b.assign(n, n.duty)
	}
}

// assign stops an NPC and gives it a task, and a goal if the task needs one.
func (b *Battle) assign(n *npc, t task) {
	n.task, n.planAt = t, b.now
	b.halt(n)
	f := b.field
	near := func(depth float64) func(graph.Vec) float64 {
		return func(p graph.Vec) float64 { return -math.Abs(f.depth(n.side, p) - depth) }
	}
	switch t {
	case advancing:
		ahead, lane := near(min(0.85, f.depth(n.side, n.pos)+0.3)), n.lane
		if n.pos.Dist(f.bases[n.side]) <= baseMetres*b.level.Metre() {
			lane = 0 // straight out by the gate: a side door is too small for a whole flank
		}
		n.goal = b.pick(40, func(p graph.Vec) float64 { return ahead(p) - math.Abs(f.lateral(p)-lane) })
	case flanking:
		n.goal = b.pick(12, func(p graph.Vec) float64 { return near(0.75)(p) + math.Abs(f.lateral(p))/2 })
	case patrolling:
		n.goal = b.pick(12, func(p graph.Vec) float64 {
			return near(0.2)(p) - p.Dist(n.pos)/(200*b.level.Metre())
		})
		n.planAt += shiftSeconds // it looks about first
	}
}

// pick returns the one of several random places at which score is highest.
func (b *Battle) pick(several int, score func(graph.Vec) float64) (best graph.Vec) {
	highest := math.Inf(-1)
	for range several {
		p := b.goals[b.rng.IntN(len(b.goals))]
		if s := score(p); s > highest {
			best, highest = p, s
		}
	}
	return best
}

// seek asks where each NPC should stand, on the front or away from it, and sends it there.
func (b *Battle) seek(ctx context.Context, npcs []*npc) error {
	metre := b.level.Metre()
	queries := make([]msg.BestQuery, len(npcs))
	for i, n := range npcs {
		q := msg.BestQuery{Route: n.route, Claim: metre, Formula: frontFormula, Radius: shiftMetres * metre}
		if n.task == fleeing {
			q.Formula, q.Radius, q.Lowest = dangerFormula, flightMetres*metre, true
		}
		q.Asker, q.At = b.asker(n)
		queries[i] = q
	}
	answers, err := ask(ctx, b, b.api.Best, queries)
	for i, a := range answers {
		n := npcs[i]
		b.halt(n)
		stay := shiftSeconds
		if n.task == holding {
			stay = standSeconds
		}
		n.planAt = b.now + stay*(0.5+b.rng.Float64())
		if a.Status != msg.BestFound {
			continue
		}
		n.goal = b.level.Up().In(a.Spots[0].At)
		b.march(n)
		if n.task == holding {
			b.tally.Stands++
		}
	}
	return err
}

// shell lets one of the tanks on the front fire, now and then.
func (b *Battle) shell(ctx context.Context) error {
	if b.now < b.shellAt {
		return nil
	}
	b.shellAt = b.now + shellSeconds
	gunners := b.holding(tank, 1)
	if len(gunners) == 0 {
		return nil
	}
	n := gunners[0]
	asker, at := b.asker(n)
	answers, err := ask(ctx, b, b.api.Best, []msg.BestQuery{{Asker: asker, At: at, Formula: targetFormula, Radius: shellMetres * b.level.Metre()}})
	if err == nil && answers[0].Status == msg.BestFound {
		b.tally.Shells++
		b.updates = append(b.updates, blast(firstShellID+msg.AgentID(b.tally.Shells), factions[n.side], answers[0].Spots[0].At, 1, blastLasts))
	}
	return err
}

// holding returns up to some of the NPCs of a role that are on the front, at random.
func (b *Battle) holding(r *role, most int) []*npc {
	var ready []*npc
	for _, n := range b.npcs {
		if n.role == r && n.task == holding && n.state != msg.MoverOnLink {
			ready = append(ready, n)
		}
	}
	b.rng.Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
	return ready[:min(most, len(ready))]
}

// The ids of what isn't an NPC start at these.
const (
	firstShellID  msg.AgentID = 1_000_000_000
	firstThreatID msg.AgentID = 2_000_000_000
)

func blast(id msg.AgentID, faction string, at msg.Point, strength float64, lasts time.Duration) msg.Agent {
	return msg.Agent{ID: id, At: at, Faction: faction, Profile: "blast", Strength: &strength, TTL: lasts}
}

// ask sends a batch of queries and counts it. The answers are nil if the whole
// batch failed; the error is that, or else the first refusal. That a point is off the mesh is no
// error, since the user may put an obstacle on anything: the answer is then empty.
func ask[Q, A any, P msg.Answer[A]](ctx context.Context, b *Battle, call func(context.Context, []Q) ([]A, error), queries []Q) ([]A, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	answers, err := call(ctx, queries)
	b.tally.Queries += len(queries)
	if err != nil {
		b.tally.QueryErrors += len(queries)
		return nil, err
	}
	for i := range answers {
		if refusal := P(&answers[i]).Stamped().Error; refusal != nil && refusal.Code != msg.CodeOffMesh {
			b.tally.QueryErrors++
			err = cmp.Or(err, error(refusal))
		}
	}
	return answers, err
}
