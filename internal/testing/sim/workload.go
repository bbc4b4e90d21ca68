package sim

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The clients share a few agents and gates, so that they often collide.
const (
	numAgents = 8
	probeID   = numAgents - 1 // kept for the probe of a recovery
	numKeys   = numAgents + len(gateNames)
)

// gateNames are the world file's gate and one that clients add.
var gateNames = [...]string{"door", "wall"}

// A key is an agent's id or, after those, a gate.
type key int

func gateKey(name string) key { return key(numAgents + slices.Index(gateNames[:], name)) }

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
	for _, row := range rows {
		if k.op == msg.OpGates {
			u.Gates = append(u.Gates, k.gates[row])
		} else {
			agents, ids = append(agents, k.agents[row]), append(ids, k.agents[row].ID)
		}
	}
	switch k.op {
	case msg.OpGates:
	case msg.OpRemove:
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
	k := &call{op: pick(s, msg.OpUpsert, msg.OpUpsert, msg.OpUpsert, msg.OpClaim, msg.OpPut, msg.OpRemove, msg.OpRemove, msg.OpGates)}
	if k.op == msg.OpGates {
		change := msg.GateChange{Name: pick(s, gateNames[:]...), Shut: s.chance(0.6)}
		if change.Name == "wall" {
			x := pick(s, 1.0, 5, 17)
			change.Min, change.Max, change.Remove = &msg.Point{x, 0, 0}, &msg.Point{x + 2, 3, 7}, s.chance(0.3)
		}
		k.gates = []msg.GateChange{change}
		return k
	}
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
