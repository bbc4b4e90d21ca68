package query

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const recomputedBytes = 16 << 20

// A recomputer computes what a snapshot does not hold: one agent's own map, and walking distances.
type recomputer struct {
	shared *Shared
	level  *graph.Level
	made   *influence.Propagator // on first use, since it is as large as the level
	buffer []byte

	keepsWalks bool
}

func (src *recomputer) propagator() *influence.Propagator {
	if src.made == nil {
		src.made = influence.NewPropagator(src.level)
		src.made.KeepWalks(src.keepsWalks)
	}
	src.made.SetLevel(src.level)
	return src.made
}

// keepWalks says whether many spots are about to be read, and makes them independent of those read so far.
func (src *recomputer) keepWalks(keep bool) {
	if src.keepsWalks = keep; src.made != nil {
		src.made.KeepWalks(keep)
	}
}

type mapKey struct {
	emission *influence.Emission
	anchor   influence.Pose
	ground   uint64 // a hash of the changes that it may depend on
}

// agentMap returns the map of one kind that an agent has in this tick's layers,
// computed again from its key. It is nil if the agent gives off none.
func (src *recomputer) agentMap(s *snapshot.Snapshot, agent *snapshot.Place, kind int) influence.Map {
	e := emissionOf(s.Config, agent, kind)
	if e == nil {
		return nil
	}
	anchor, ok := e.Anchor(agent.Pose)
	if !ok {
		return nil
	}
	key := mapKey{e, anchor, s.Level.GroundHash()}
	if key.ground != 0 && !e.TakesLinks() {
		key.ground = s.Level.HashNear(e.Extent(s.Level, anchor))
	}
	m, ok := src.shared.maps.Get(key)
	if !ok {
		src.buffer = src.propagator().AppendMap(src.buffer[:0], e, anchor)
		m = slices.Clone(src.buffer)
		src.shared.maps.Put(key, m, entryBytes+len(m))
	}
	return m
}

func emissionOf(cfg *config.Config, agent *snapshot.Place, kind int) *influence.Emission {
	emits := cfg.Profiles[agent.Profile].Emits
	for i := range emits {
		if emits[i].Kind == kind {
			return &emits[i].Emission
		}
	}
	return nil
}

// scaleOf returns the value that a weight of 1 in an agent's map stands for.
func scaleOf(agent *snapshot.Place) float64 { return float64(agent.Strength) * snapshot.Unit }
