package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pageAgents is the number of agents on one page. With the longest
// names a page is about 250 KiB on the wire.
const pageAgents = 1024

// SortGates puts gates in order of name.
func SortGates(gates []Gate) {
	slices.SortFunc(gates, func(a, b Gate) int { return strings.Compare(a.Name, b.Name) })
}

// Checksum hashes the sums that sum(layer, node) gives: for each layer that is
// not all zero its name, and then each node whose sum is not zero, and that sum.
func Checksum(cfg *config.Config, sum func(layer, node int) int64) string {
	hash := sha256.New()
	var buf []byte
	for layer := range len(cfg.Kinds) * len(cfg.Factions) {
		buf = buf[:0]
		for node := range cfg.Level.NumNodes() {
			if v := sum(layer, node); v != 0 {
				buf = binary.LittleEndian.AppendUint32(buf, uint32(node))
				buf = binary.LittleEndian.AppendUint64(buf, uint64(v))
			}
		}
		if len(buf) > 0 {
			hash.Write(binary.LittleEndian.AppendUint64([]byte(LayerName(cfg, layer)+"\x00"), uint64(len(buf))))
			hash.Write(buf)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Checksum hashes the layers' exact sums.
func (s *Snapshot) Checksum() string {
	return Checksum(s.Config, func(layer, node int) int64 { return s.Layers[layer].Sums.At(node) })
}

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
		Stamp: s.Stamp(now, q.Fresh), World: cfg.Name, TickRate: cfg.TickRate,
		Agents: s.Agents.Count, OffMesh: s.Agents.OffMesh, Owners: len(s.Owners), Gates: s.PublicGates(),
		Checksum: s.Checksum(), LevelHash: cfg.Level.Hash(), ConfigHash: cfg.Hash,
		Lineage: s.Lineage, Leader: s.Leader, Epoch: s.Epoch,
	}
	if s.LostLately() {
		status.Problems = []msg.Problem{{Code: msg.ProblemStateLost, Message: fmt.Sprintf(
			"acknowledged changes from before %s may have been lost; put ownerless agents and set gates again",
			time.UnixMilli(s.LostMS).UTC().Format(time.RFC3339))}}
	}
	return status
}

// LostLately reports whether acknowledged changes may have been lost in the last hour.
func (h *Head) LostLately() bool {
	return h.LostMS != 0 && h.TimeMS-h.LostMS < time.Hour.Milliseconds()
}

// PublicGates returns the gates that exist, in the level's own axes.
func (s *Snapshot) PublicGates() []msg.Gate {
	up := s.Config.Level.Up()
	gates := []msg.Gate{}
	for _, g := range s.Gates {
		if g.Forget == 0 {
			gates = append(gates, msg.Gate{Name: g.Name, Min: up.Out(g.Box.Min), Max: up.Out(g.Box.Max), Shut: g.Shut})
		}
	}
	return gates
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
		page.Error = msg.Errorf(msg.CodeInvalid, "cursor is %d; give 0, or the previous page's next", q.Cursor)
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
