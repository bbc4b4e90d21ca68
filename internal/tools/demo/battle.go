package demo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// MaxNPCs is the largest battle.
const MaxNPCs = 200_000

const (
	baseMetres   = 25 // newcomers appear this close to their base
	returnAfter  = 4  // seconds from falling to appearing there
	bodyLingers  = time.Second
	maxUnacked   = 3 // frames
	fleeingHaste = 1.4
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
)

// A Tally counts what has happened in a battle.
type Tally struct {
	Queries      int `json:"queries"`
	QueryErrors  int `json:"query_errors"`
	UpdateErrors int `json:"update_errors"` // in rows

	Flights  int            `json:"flights"`  // NPCs that turned and ran
	Stands   int            `json:"stands"`   // places taken on the front
	Raids    int            `json:"raids"`    // raiders that reached the enemy's rear
	Detours  int            `json:"detours"`  // goals given up because the way was blocked
	Links    map[string]int `json:"links"`    // jumps and climbs, by kind
	Shells   int            `json:"shells"`   // fired by tanks
	Walls    int            `json:"walls"`    // raised on the front
	Breaches int            `json:"breaches"` // of the bridge
	Fallen   int            `json:"fallen"`   // casualties
	Returned int            `json:"returned"` // respawns
}

// A Battle is a game server in miniature. Its NPCs know their own health and the lie of the
// land. All that they know of friends, enemies and fire comes through a client.API, which
// also moves them. On an engine, one seed gives one battle.
type Battle struct {
	field *Battlefield
	level *graph.Level
	api   client.API
	rng   *rand.Rand

	now                       float64 // seconds
	npcs                      []*npc
	strength                  map[*role]*float64
	radius                    float64 // of a body
	bases                     [2]*wander.Ground
	shellAt, wallAt, breachAt float64
	tally                     Tally

	frame   msg.Frame
	updates []msg.Agent // newcomers, turning guards, bodies and blasts, for the end of the frame
	ordered []*npc      // and those that have new orders
	unacked [][2]func() (msg.Ack, error)
}

// NewBattle draws up two armies, of npcs in all, each on its own half of the field.
func NewBattle(field *Battlefield, api client.API, npcs int, seed uint64) (*Battle, error) {
	if err := CheckNPCs(npcs); err != nil {
		return nil, err
	}
	level := field.World.Level
	b := &Battle{
		field: field, level: level, api: api, rng: rand.New(rand.NewPCG(seed, 0)),
		tally: Tally{Links: map[string]int{}}, breachAt: firstBreach,
	}
	density := float64(npcs) * level.Metre() * level.Metre() / field.ground.Area()
	strength := min(1, max(1.0/256, armyThreat/(density*reachArea)))
	b.radius = min(bodyMetres, math.Sqrt(bodiesShare/(math.Pi*density))) * level.Metre()
	b.strength = map[*role]*float64{guard: nil}
	for _, r := range []*role{soldier, raider, tank} {
		b.strength[r] = new(r.might * strength)
	}
	for side, base := range field.bases {
		b.bases[side] = wander.Around(level, base, baseMetres*level.Metre())
	}
	for i := range npcs {
		n := &npc{role: roleOf(i / 2), id: msg.AgentID(i + 1), side: i % 2}
		start := field.pick(b.rng, 16, func(p graph.Vec) float64 { return -max(0.43, field.depth(n.side, p)) })
		if n.lane = field.lateral(start); i/2%reserveShare == 0 && float64(i/2/reserveShare) < b.bases[n.side].Area()/(reserveRoom*b.radius*b.radius) {
			start = b.bases[n.side].Pick(b.rng).Pos
		}
		b.enter(n, start)
		b.npcs = append(b.npcs, n)
	}
	return b, nil
}

// CheckNPCs reports whether a battle can have that many NPCs.
func CheckNPCs(npcs int) error {
	if npcs < 1 || npcs > MaxNPCs {
		return fmt.Errorf("npcs is %d; give 1 to %d, or use `kehai load` for more", npcs, MaxNPCs)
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

// Tally returns the counts so far. Its map is good until the next Step.
func (b *Battle) Tally() Tally { return b.tally }

// Step plays one frame. Failed calls are counted, and the NPCs carry on with
// what they know; the error is the first of them.
func (b *Battle) Step(ctx context.Context, frame time.Duration) error {
	b.now += frame.Seconds()
	err := cmp.Or(b.look(ctx), b.think(ctx))
	for _, n := range b.npcs {
		switch {
		case n.task == fallen && b.now >= n.planAt:
			b.tally.Returned++
			b.enter(n, b.bases[n.side].Pick(b.rng).Pos)
		case n.task == patrolling && n.state == msg.MoverReleased && n.order.Kind == msg.OrderRelease:
			const degreesASecond = 40
			n.facing = math.Mod(n.facing+degreesASecond*frame.Seconds(), 360)
			b.updates = append(b.updates, b.agent(n))
		}
	}
	return cmp.Or(err, b.shell(ctx), b.publish(ctx), b.changeGround(ctx))
}

// fall takes an NPC out of the battle. Its body stays a moment, and has no influence.
func (b *Battle) fall(n *npc) {
	b.tally.Fallen++
	n.task, n.planAt = fallen, b.now+returnAfter
	b.halt(n)
	body := b.agent(n)
	body.Strength, body.TTL = new(0.0), bodyLingers
	b.updates = append(b.updates, body)
}
