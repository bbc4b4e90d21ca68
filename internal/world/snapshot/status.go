package snapshot

import (
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pageAgents is the number of agents on one page. With the longest
// names a page is about 250 KiB on the wire.
const pageAgents = 1024

// Stamp returns the stamp of an answer from this tick, with an Error if the
// tick is not as fresh as f asks.
func (s *Snapshot) Stamp(now time.Time, f msg.Fresh) msg.Stamp {
	stamp := msg.Stamp{Tick: s.Tick, AgeMS: s.AgeMS(now)}
	switch {
	case !(f.MaxAgeMS >= 0):
		stamp.Error = msg.Errorf(msg.CodeInvalid, "max_age_ms is %v; give a positive number, or 0 for any age", f.MaxAgeMS)
	case f.MinTick > s.Tick:
		stamp.Error = msg.Errorf(msg.CodeNotReady, "min_tick is %d, but the newest tick is %d", f.MinTick, s.Tick)
	case f.MaxAgeMS > 0 && stamp.AgeMS > f.MaxAgeMS && s.HeldSinceMS != 0:
		stamp.Error = msg.Errorf(msg.CodeTooOld, "the newest tick lacks updates from %.0f ms ago, and max_age_ms is %v; the world's status says why", stamp.AgeMS, f.MaxAgeMS)
	case f.MaxAgeMS > 0 && stamp.AgeMS > f.MaxAgeMS:
		stamp.Error = msg.Errorf(msg.CodeTooOld, "the newest tick is %.0f ms old, and max_age_ms is %v", stamp.AgeMS, f.MaxAgeMS)
	}
	return stamp
}

// Status describes the tick. It knows nothing of a cluster's members.
func (s *Snapshot) Status(now time.Time, q msg.StatusQuery) msg.Status {
	cfg := s.Config
	status := msg.Status{
		Stamp: s.Stamp(now, q.Fresh), World: cfg.Name, Instance: s.Instance.ID, TickRate: cfg.TickRate,
		Agents: s.Agents.Count, OffMesh: s.Agents.OffMesh, Movers: s.Movers.Count(), Owners: len(s.Owners), Gates: s.PublicGates(),
		Obstacles: s.Table.Count(Obstacle), Patches: s.Table.Count(Patch),
		Checksum: s.Checksum(), LevelHash: cfg.Level.Hash(), ConfigHash: cfg.Hash,
		Up: cfg.Level.Up().String(), Metre: cfg.Level.Metre(), Areas: slices.Clone(cfg.Level.Areas()),
		Min: s.Level.Up().Out(s.Level.Bounds().Min), Max: s.Level.Up().Out(s.Level.Bounds().Max), AgentRadius: cfg.Level.AgentRadius(),
		Lineage: s.Lineage, Leader: s.Leader, Epoch: s.Epoch,
	}
	if s.LostLately() {
		status.Problems = []msg.Problem{{Code: msg.ProblemStateLost, Message: fmt.Sprintf(
			"acknowledged changes from before %s may have been lost; put ownerless agents, obstacles and patches, and set gates, again",
			time.UnixMilli(s.LostMS).UTC().Format(time.RFC3339))}}
	}
	return status
}

// PublicInstance describes the instance whose tick it is.
func (s *Snapshot) PublicInstance() msg.Instance {
	return msg.Instance{ID: s.Instance.ID, Agents: s.Agents.Count, Tick: s.Tick, Leader: s.Leader, TTLMS: s.Instance.TTLMS}
}

// PublicAgent returns a live record as users know it.
func (s *Snapshot) PublicAgent(r Record) msg.Agent {
	cfg := s.Config
	agent := msg.Agent{
		ID: r.ID, At: cfg.Level.Up().Out(r.Vec()), Facing: float64(r.Facing) / 100,
		Faction: cfg.Factions[r.Faction].Name, Profile: cfg.Profiles[r.Profile].Name,
	}
	if r.Strength != influence.StrengthOne {
		agent.Strength = new(float64(r.Strength) / influence.StrengthOne)
	}
	return agent
}

// PublicAgents returns every agent.
func (s *Snapshot) PublicAgents() []msg.Agent {
	agents := make([]msg.Agent, 0, s.Agents.Count)
	for record := range s.Agents.All() {
		agents = append(agents, s.PublicAgent(record))
	}
	return agents
}

// Page returns one page of the agents.
func (s *Snapshot) Page(now time.Time, q msg.AgentsQuery) msg.AgentsAnswer {
	page := msg.AgentsAnswer{Stamp: s.Stamp(now, q.Fresh)}
	if q.Cursor < 0 {
		page.Error = errCursor(q.Cursor)
	}
	if page.Error != nil {
		return page
	}
	for slot := q.Cursor; slot < s.Agents.Slots(); slot++ {
		if len(page.Agents) == pageAgents {
			page.Next = slot
			break
		}
		if s.Agents.state(slot).Live() {
			page.Agents = append(page.Agents, s.PublicAgent(s.Agents.Record(slot)))
		}
	}
	return page
}

func errCursor(cursor int) *msg.Error {
	return msg.Errorf(msg.CodeInvalid, "cursor is %d; give 0, or the previous page's next", cursor)
}
