package demo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	baseMetres = 25 // newcomers appear within this walk of their base
	// A soldier is made as strong as gives this threat where an army is spread
	// evenly over its half of the field, so that any number on any level fight
	// alike. reachArea is the square metres that one's threat adds up to.
	armyThreat = 2.5
	reachArea  = 450
	// One in reserveShare starts at its base, and marches out by the gate, while there are reserveRoom
	// squares of its radius for each.
	reserveShare, reserveRoom = 5, 25
	// Bodies are made smaller where they would cover more than bodiesShare of the field.
	bodyMetres, bodiesShare = 0.4, 0.05
	// A newcomer's middle is this many of its radii from any other's.
	elbowRoom = 2.5
	// The armies start with this share of the field empty between them.
	noMansLand = 0.14
)

// muster draws up two armies, of npcs in all, each on its own half of the field.
func (b *Battle) muster(ctx context.Context, npcs int) (err error) {
	f, metre := b.field, b.level.Metre()
	wanted := int(math.Ceil(float64(npcs) / (1 - noMansLand)))
	points, err := f.ground.points(ctx, b.api, b.rng.Uint64(), max(msg.MaxRandomPoints, 2*wanted))
	if err != nil {
		return err
	}
	b.goals = slices.Clone(points[:msg.MaxRandomPoints])
	density := float64(npcs) / f.ground.area(b.goals)
	strength := min(1, max(1.0/256, armyThreat/(density*reachArea)))
	b.radius = min(bodyMetres, math.Sqrt(bodiesShare/(math.Pi*density))) * metre
	b.strength = map[*role]*float64{guard: nil}
	for _, r := range []*role{soldier, raider, tank} {
		b.strength[r] = new(r.might * strength)
	}

	room := newStandingRoom(elbowRoom * b.radius)
	take := func(points []graph.Vec, count int) (places []graph.Vec) {
		for _, p := range points {
			if len(places) < count && room.take(p) {
				places = append(places, p)
			}
		}
		return places
	}
	var reserves [2][]graph.Vec
	for side := range reserves {
		inBase, err := f.base(side).points(ctx, b.api, b.rng.Uint64(), msg.MaxRandomPoints)
		if err != nil {
			return err
		}
		fit := f.base(side).area(inBase) * metre * metre / (reserveRoom * b.radius * b.radius)
		reserves[side] = take(inBase, min(int(fit), npcs/2/reserveShare))
	}
	places := take(points, wanted)
	if len(places) < npcs {
		return fmt.Errorf("the level has room for about %d NPCs; give fewer", len(places))
	}
	slices.SortStableFunc(places, func(p, q graph.Vec) int { return cmp.Compare(f.depth(0, p), f.depth(0, q)) })
	halves := [2][]graph.Vec{places[:(npcs+1)/2], places[len(places)-npcs/2:]}
	for _, half := range halves {
		b.rng.Shuffle(len(half), func(i, j int) { half[i], half[j] = half[j], half[i] })
	}
	for i := range npcs {
		n := &npc{role: roleOf(i / 2), id: msg.AgentID(i + 1), side: i % 2}
		start := halves[n.side][i/2]
		if n.lane = f.lateral(start); i/2%reserveShare == 0 && i/2/reserveShare < len(reserves[n.side]) {
			start = reserves[n.side][i/2/reserveShare]
		}
		b.enter(n, start)
		b.npcs = append(b.npcs, n)
	}
	return nil
}

// reinforce brings back the fallen whose time has come, at random places in their base where nobody is near.
// One that finds no such place tries again the next time.
func (b *Battle) reinforce(ctx context.Context) error {
	const everySeconds, mostAtOnce = 0.5, 1024
	// By the time that a newcomer is in the world, those near it have walked on.
	const walkedMetres = 1.5
	if b.now < b.reinforceAt {
		return nil
	}
	b.reinforceAt = b.now + everySeconds
	var due [2][]*npc
	for _, n := range b.npcs {
		if n.task == fallen && b.now >= n.planAt && len(due[n.side]) < mostAtOnce {
			due[n.side] = append(due[n.side], n)
		}
	}
	apart := elbowRoom * b.radius
	room := newStandingRoom(apart)
	for side, waiting := range due {
		if len(waiting) == 0 {
			continue
		}
		random, err := ask(ctx, b, b.api.Random, []msg.RandomQuery{b.field.base(side).query(b.rng.Uint64(), 4*len(waiting))})
		if err != nil {
			return err
		}
		queries := make([]msg.NearbyQuery, len(random[0].Points))
		for i := range queries {
			queries[i] = msg.NearbyQuery{At: &random[0].Points[i], Radius: apart + walkedMetres*b.radius/bodyMetres, Count: 1}
		}
		neighbours, err := ask(ctx, b, b.api.Nearby, queries)
		if err != nil {
			return err
		}
		for i := range neighbours {
			if at := b.level.Up().In(*queries[i].At); len(waiting) > 0 && len(neighbours[i].Agents) == 0 && room.take(at) {
				b.tally.Returned++
				b.enter(waiting[0], at)
				waiting = waiting[1:]
			}
		}
	}
	return nil
}

// enter brings an NPC onto the field, whole.
func (b *Battle) enter(n *npc, at graph.Vec) {
	n.pos, n.health, n.state = at, 1, msg.MoverStopped
	b.updates = append(b.updates, b.agent(n))
	n.thinkAt = b.now + thinkSeconds*b.rng.Float64()
	b.assign(n, n.duty)
}
