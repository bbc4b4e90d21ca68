// Package oracle sums a world's layers from nothing: one carving, one cold snap and one
// fresh map for each agent, added node by node. It shares the propagation with
// a running world and none of its caching, ordering or subtraction, so it is
// what those are checked against.
package oracle

import (
	"fmt"
	"runtime"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	worldagents "github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Checksum returns the msg.Status.Checksum of a world that holds just these
// agents, whose ids are distinct, and these gates and obstacles.
func Checksum(cfg *config.Config, gates []msg.Gate, agents []msg.Agent, obstacles ...msg.Obstacle) (string, error) {
	return checksum(cfg, editOf(cfg, gates, obstacles), agents)
}

// editOf returns the edit that puts gates and obstacles on the config's level.
func editOf(cfg *config.Config, gates []msg.Gate, obstacles []msg.Obstacle) (edit graph.Edit) {
	add := func(low, high msg.Point, yaw float64, round bool, blocks msg.Blocks) {
		up := cfg.Level.Up()
		edit.Add = append(edit.Add, graph.Solid{
			Shape:  graph.Shape{Box: graph.Box{Min: up.In(low), Max: up.In(high)}, Yaw: yaw, Round: round},
			Blocks: map[msg.Blocks]graph.Blocks{msg.BlocksAll: graph.BlocksAll, msg.BlocksWalk: graph.BlocksWalk, msg.BlocksSight: graph.BlocksSight}[blocks],
		})
	}
	for _, g := range gates {
		if g.Shut {
			add(g.Min, g.Max, g.Yaw, g.Round, g.Blocks)
			edit.Add[len(edit.Add)-1].Keys = cfg.KeysFor(g.Name)
		}
	}
	for _, o := range obstacles {
		add(o.Min, o.Max, o.Yaw, o.Round, o.Blocks)
	}
	return edit
}

// checksum carves the config's level with one edit, and sums on that.
func checksum(cfg *config.Config, edit graph.Edit, agents []msg.Agent) (string, error) {
	level, err := links.Apply(cfg.Level, edit)
	if err != nil {
		return "", err
	}
	const perWorker = 256 // fewer agents than this are not worth another set of layers
	summers := make([]summer, min(runtime.GOMAXPROCS(0), 1+len(agents)/perWorker))
	for i := range summers {
		summers[i] = summer{
			cfg: cfg, level: level, propagator: influence.NewPropagator(level),
			sums: make([]int64, len(cfg.Kinds)*len(cfg.Factions)*level.NumNodes()),
		}
	}
	parallel.For(len(summers), len(agents), func(worker, i int) {
		if s := &summers[worker]; s.err == nil {
			s.err = s.add(&agents[i])
		}
	})
	for _, s := range summers {
		if s.err != nil {
			return "", s.err
		}
	}
	return snapshot.Checksum(cfg, level, func(layer, node int) (sum int64) {
		for i := range summers {
			sum += summers[i].sums[layer*level.NumNodes()+node]
		}
		return sum
	}), nil
}

// Of returns the checksum that a snapshot's layers should have, going by its own
// agents, gates, obstacles and patches.
func Of(s *snapshot.Snapshot) (string, error) {
	return checksum(s.Config, s.Table.Edit(snapshot.Table{}), s.PublicAgents())
}

type summer struct {
	cfg        *config.Config
	level      *graph.Level
	propagator *influence.Propagator
	buffer     []byte
	sums       []int64 // layer after layer
	err        error
}

func (s *summer) add(agent *msg.Agent) error {
	cfg, level := s.cfg, s.level
	faction, err := cfg.Faction(agent.Faction)
	if err != nil {
		return fmt.Errorf("agent %d: %w", agent.ID, err)
	}
	profile, err := cfg.Profile(agent.Profile)
	if err != nil {
		return fmt.Errorf("agent %d: %w", agent.ID, err)
	}
	strength := int64(influence.StrengthOne)
	if agent.Strength != nil {
		strength = int64(worldagents.FixStrength(*agent.Strength))
	}
	pose := influence.Pose{Pos: geom.Fix(level.Up().In(agent.At)), Node: graph.NoNode, Facing: worldagents.FixFacing(agent.Facing)}
	if spot, ok := level.Snap(pose.Vec(), cfg.Reach); ok {
		pose.Node = level.NearestNode(spot)
	}
	for i := range cfg.Profiles[profile].Emits {
		e := &cfg.Profiles[profile].Emits[i]
		anchor, ok := e.Anchor(pose)
		if !ok {
			continue
		}
		s.buffer = s.propagator.AppendMap(s.buffer[:0], &e.Emission, anchor)
		sums := s.sums[(e.Kind*len(cfg.Factions)+faction)*level.NumNodes():]
		for node, weight := range influence.Map(s.buffer).All() {
			sums[node] += int64(weight) * strength
		}
	}
	return nil
}
