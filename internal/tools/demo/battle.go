package demo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// MaxNPCs is the largest battle.
const MaxNPCs = 200_000

const (
	returnAfter  = 4 // seconds from falling to appearing at the base
	bodyLingers  = time.Second
	fleeingHaste = 1.4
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

// A Battle is a game server in miniature, on Kehai's public API alone. Its NPCs know their own health and where
// the bases are. All that they know of the ground, friends, enemies and fire comes through that API, which
// also moves them. On an engine, one seed gives one battle.
type Battle struct {
	field *Battlefield
	level *graph.Level // for its axes and its unit
	api   client.AsyncAPI
	rng   *rand.Rand

	now      float64 // seconds
	npcs     []*npc  // by id, from 1
	strength map[*role]*float64
	radius   float64     // of a body
	goals    []graph.Vec // random places all over the field
	tally    Tally

	shellAt, wallAt, breachAt, reinforceAt float64

	frame   msg.Frame
	updates []msg.Agent // newcomers, turning guards, bodies and blasts, for the end of the frame
	ordered []*npc      // and those that have new orders
	unacked []change    // oldest first

	// mu is held while orders are sent, so that none of the battle's overtakes a user's that it has not seen.
	mu        sync.Mutex
	commanded []*npc // by the user, since the last frame
}

// NewBattle draws up two armies, of npcs in all, and returns once the world has them.
func NewBattle(ctx context.Context, field *Battlefield, api client.AsyncAPI, npcs int, seed uint64) (*Battle, error) {
	if err := CheckNPCs(npcs); err != nil {
		return nil, err
	}
	b := &Battle{
		field: field, level: field.World.Level, api: api, rng: rand.New(rand.NewPCG(seed, 0)),
		tally: Tally{Links: map[string]int{}}, breachAt: firstBreach,
	}
	if err := b.muster(ctx, npcs); err != nil {
		return nil, err
	}
	return b, b.publish(ctx, 0)
}

// CheckNPCs reports whether a battle can have that many NPCs.
func CheckNPCs(npcs int) error {
	if npcs < 1 || npcs > MaxNPCs {
		return fmt.Errorf("npcs is %d; give 1 to %d, or use `kehai load` for more", npcs, MaxNPCs)
	}
	return nil
}

// npc returns the NPC that an agent is, or nil.
func (b *Battle) npc(id msg.AgentID) *npc {
	if id < 1 || id > msg.AgentID(len(b.npcs)) {
		return nil
	}
	return b.npcs[id-1]
}

// Tally returns the counts so far. Its map is good until the next Step.
func (b *Battle) Tally() Tally { return b.tally }

// Step plays one frame. Failed calls are counted, and the NPCs carry on with
// what they know; the error is the first of them.
func (b *Battle) Step(ctx context.Context, frame time.Duration) error {
	b.now += frame.Seconds()
	err := cmp.Or(b.look(ctx), b.think(ctx), b.reinforce(ctx))
	for _, n := range b.npcs {
		if n.task == patrolling && n.state == msg.MoverReleased && n.order.Kind == msg.OrderRelease {
			const degreesASecond = 40
			n.facing = math.Mod(n.facing+degreesASecond*frame.Seconds(), 360)
			b.updates = append(b.updates, b.agent(n))
		}
	}
	return cmp.Or(err, b.changeGround(ctx), b.shell(ctx), b.publish(ctx, maxUnacked))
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
