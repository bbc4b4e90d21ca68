package sim

import (
	"maps"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The crowd's ids come after those that the clients share, and fill three chunks of the agent table.
const (
	firstInCrowd = 100
	crowdSize    = 3*column.ChunkLen - 2*numAgents
)

// A crowd is a client that puts and removes long runs of agents of its own, one call at a time. The
// shared agents then lie in several chunks, and chunks fill, empty and change apart from each other.
type crowd struct {
	*client
	seq uint64
	x   map[msg.AgentID]float64 // of each agent that it has put
}

func (s *sim) newCrowd() *crowd {
	c := &crowd{client: &client{process: s.newProcess("crowd")}, x: map[msg.AgentID]float64{}}
	c.after(s.between(0, time.Second), c.play)
	return c
}

func (c *crowd) play() {
	s := c.sim
	if s.healed {
		return
	}
	first, x, put := s.rng.IntN(crowdSize/2), float64(s.rng.IntN(80))/4, s.chance(0.7)
	agents := make([]msg.Agent, 1+s.rng.IntN(crowdSize-first))
	for i := range agents {
		id := msg.AgentID(firstInCrowd + first + i)
		// Few have any strength, which keeps the sum from scratch quick.
		agents[i] = msg.Agent{ID: id, At: msg.Point{x, 0, 6}, Faction: "red", Profile: "soldier", Strength: new(float64(id % 256 / 255))}
		if c.x[id] = x; !put {
			delete(c.x, id)
		}
	}
	u, _ := batch.Pack(agents, 0)
	if u.Op = msg.OpPut; !put {
		u = msg.Update{Op: msg.OpRemove, IDs: u.IDs}
	}
	c.seq++
	c.open, u.Seq = 1, c.seq
	c.deliver(u)
}

func (c *crowd) deliver(u msg.Update) {
	s := c.sim
	u.Tick = c.tick
	c.send(u, nil, nil, nil, func(reply msg.UpdateReply, _ int) {
		if codeOf(&reply) == msg.CodeStale {
			c.deliver(u)
			return
		}
		if c.open = 0; reply.Error != nil || reply.Refused != nil {
			s.fail(NotSilent, "the crowd's update is refused: %+v", reply)
		}
		c.check()
		c.after(s.between(0, 2*time.Second), c.play)
	})
}

// check compares the newest tick with what the crowd has had acknowledged.
func (c *crowd) check() {
	s, t := c.sim, c.sim.history.latest
	if s.history.mayLose {
		return
	}
	got := map[msg.AgentID]float64{}
	for r := range t.Agents.All() {
		if r.ID >= firstInCrowd && r.ID < firstMover {
			got[r.ID] = r.Vec().X
		}
	}
	if !maps.Equal(got, c.x) {
		s.fail(Acknowledged, "tick %d has %d of the crowd, which are not the %d that it put", t.Tick, len(got), len(c.x))
	}
	if t.Agents.Slots() >= 3*column.ChunkLen {
		s.count("crowd checked in three chunks")
	}
}
