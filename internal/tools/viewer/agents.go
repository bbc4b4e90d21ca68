package viewer

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxShown is the most agents in a frame. Of more, an even sample is sent, which
// is chosen by id so that it does not flicker.
const maxShown = 200_000

// agentsInfo describes the agents of a frame. For each, "places" has x, y and z as
// uint16 shares of the box, and then the facing as a share of a turn. "ids" has a
// uint64 and "looks" has a byte each for faction and profile; these two are left
// out when they are as before.
type agentsInfo struct {
	Shown  int        `json:"shown"`
	InView int        `json:"inView"`
	Min    [3]float64 `json:"min"` // the box, in scene coordinates
	Size   [3]float64 `json:"size"`
}

type agentColumns struct {
	agentsInfo
	places, ids, looks []byte
}

// An agentStream is the agents that a page holds, and memory for the next frame's.
type agentStream struct{ sent, next agentColumns }

// addChanges adds the agents in view, unless the page has just those.
func (c *agentStream) addChanges(f *frame, s *snapshot.Snapshot, scene *scene, view graph.Box, wanted bool) {
	next, sent := &c.next, &c.sent
	next.reset()
	if wanted {
		next.gather(s, scene, view, maxShown)
	}
	sameAgents := bytes.Equal(next.ids, sent.ids) && bytes.Equal(next.looks, sent.looks)
	if sameAgents && next.agentsInfo == sent.agentsInfo && bytes.Equal(next.places, sent.places) {
		return
	}
	f.ShownAgents = new(next.agentsInfo)
	f.add("places", next.places)
	if !sameAgents {
		f.add("ids", next.ids)
		f.add("looks", next.looks)
	}
	c.sent, c.next = c.next, c.sent
}

func (c *agentColumns) reset() {
	*c = agentColumns{places: c.places[:0], ids: c.ids[:0], looks: c.looks[:0]}
}

// gather fills c with at most limit of the agents in view.
func (c *agentColumns) gather(s *snapshot.Snapshot, scene *scene, view graph.Box, limit int) {
	low, high := view.Min, view.Max
	if low.X >= high.X || low.Z >= high.Z {
		return
	}
	c.Min, c.Size = graph.UpY.Out(low), graph.UpY.Out(high.Sub(low))
	box := graph.Box{Min: scene.out(low), Max: scene.out(high)}
	size := box.Max.Sub(box.Min)
	perX, perY, perZ := math.MaxUint16/size.X, math.MaxUint16/size.Y, math.MaxUint16/size.Z

	keep := uint64(math.MaxUint64)
	if s.Agents.Count > limit {
		inView := 0
		for range s.Places().Within(box) {
			inView++
		}
		for ; inView > limit; inView /= 2 {
			keep /= 2
		}
	}
	for agent := range s.Places().Within(box) {
		if c.InView++; scatter(agent.ID) > keep || c.Shown == limit {
			continue
		}
		c.Shown++
		p := agent.Vec().Sub(box.Min)
		facing := uint64(agent.Facing) << 16 / 36000
		c.places = binary.LittleEndian.AppendUint64(c.places, share(p.X*perX)|share(p.Y*perY)<<16|share(p.Z*perZ)<<32|facing<<48)
		c.ids = binary.LittleEndian.AppendUint64(c.ids, uint64(agent.ID))
		c.looks = append(c.looks, agent.Faction, agent.Profile)
	}
}

// scatter spreads ids evenly, by 2^64 over the golden ratio.
func scatter(id msg.AgentID) uint64 { return uint64(id) * 0x9e3779b97f4a7c15 }

// share rounds x to a uint16.
func share(x float64) uint64 { return uint64(max(0, min(int64(x+0.5), math.MaxUint16))) }

// selected is the agent that a page has chosen.
type selected struct {
	msg.Agent
	Kinds []string   `json:"kinds"` // those it gives off
	Order *orderInfo `json:"order,omitempty"`
}

// selectedOf returns nil if id is nil or the agent is not in the tick.
func selectedOf(s *snapshot.Snapshot, id *msg.AgentID) *selected {
	if id == nil {
		return nil
	}
	slot, ok := s.Agents.Slot(*id)
	if !ok {
		return nil
	}
	record := s.Agents.Record(slot)
	agent := &selected{Agent: s.PublicAgent(record), Kinds: []string{}, Order: orderOf(s, slot)}
	for _, e := range s.Config.Profiles[record.Profile].Emits {
		agent.Kinds = append(agent.Kinds, s.Config.Kinds[e.Kind].Name)
	}
	return agent
}
