package sim

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The clients share a few agents, gates, obstacles and patches, so that they often collide.
const (
	numAgents = 8
	probeID   = numAgents - 1 // kept for the probe of a recovery
	numKeys   = numAgents + len(groundNames)
)

// groundNames are the world file's gate, and a gate, two obstacles and two patches that clients add.
var groundNames = [...]string{"door", "wall", "crate", "rock", "deck", "ramp"}

// A key is an agent's id or, after those, one of groundNames.
type key int

func groundKey(name string) key { return key(numAgents + slices.Index(groundNames[:], name)) }

func (k *call) String() string {
	if k == nil {
		return "nothing"
	}
	return fmt.Sprintf("%s's %s %d", k.client.id, k.op, k.seq)
}

// update packs some of a call's rows.
func (k *call) update(rows []int) (u msg.Update) {
	var agents []msg.Agent
	var ids []msg.AgentID
	if k.ground == nil {
		for _, row := range rows {
			agents, ids = append(agents, k.agents[row]), append(ids, k.agents[row].ID)
		}
	}
	switch {
	case k.ground != nil:
		u = batch.Select(k.ground, rows)
	case k.op == msg.OpRemove:
		u, _ = batch.PackIDs(ids, 0)
	default:
		u, _ = batch.Pack(agents, 0)
	}
	u.Op, u.Seq, u.Tick = k.op, k.seq, k.tick
	if k.owned() {
		u.Session = k.session.id
	}
	return u
}

// play makes calls, alone and in bursts and without waiting for answers, until the faults end.
func (c *client) play() {
	s := c.sim
	if s.healed || c.leaving {
		return
	}
	if c.open < 8 {
		c.start(c.drawCall())
	}
	c.after(s.between(0, pick(s, 2*ms, 600*ms, 2*time.Second)), c.play)
}

func (c *client) drawCall() *call {
	s := c.sim
	if s.chance(0.25) {
		u := s.drawGround()
		return &call{op: u.Op, ground: u}
	}
	k := &call{op: pick(s, msg.OpUpsert, msg.OpUpsert, msg.OpUpsert, msg.OpClaim, msg.OpPut, msg.OpRemove, msg.OpRemove)}
	for _, id := range s.rng.Perm(probeID)[:1+s.rng.IntN(3)] {
		k.agents = append(k.agents, s.drawAgent(msg.AgentID(id)))
	}
	return k
}

// drawAgent returns an agent that is now and then off the mesh, short-lived or invalid.
func (s *sim) drawAgent(id msg.AgentID) msg.Agent {
	agent := msg.Agent{
		ID: id, At: msg.Point{float64(s.rng.IntN(100)) / 4, 0, float64(s.rng.IntN(48)) / 4},
		Faction: pick(s, "red", "blue"), Profile: pick(s, "soldier", "soldier", "soldier", "guard", "guard", "blast"),
		Strength: new(pick(s, 1, 1, 1, 0, 0.5, 1000)), Facing: pick(s, 0, 90, 225.5),
	}
	switch s.rng.IntN(30) {
	case 0:
		agent.At[0] = math.NaN()
	case 1:
		agent.Faction = "amber"
	case 2, 3, 4:
		agent.TTL = s.between(ms, 2*time.Second)
	}
	return agent
}
