package loadtest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A group is sent as at least minBatches batches of at most maxBatchRows rows.
// They take turns through the tick period, like game servers whose frames are
// not in step, so no result depends on where in a tick the run began.
const (
	minBatches   = 8
	maxBatchRows = 16384
)

// A Population is a scenario's agents on one world, frame by frame.
type Population struct {
	world     *config.Config
	batches   []*agentBatch
	marchings []*marching // of the groups that are movers
	size      int
	nextID    msg.AgentID
}

// NewPopulation places npcs agents, with ids from firstID up.
func NewPopulation(w *config.Config, s *Scenario, npcs int, seed uint64, firstID msg.AgentID) (*Population, error) {
	return newPopulation(w, s, npcs, seed, firstID, minBatches)
}

// newPopulation is NewPopulation for groups of at least that many batches.
func newPopulation(w *config.Config, s *Scenario, npcs int, seed uint64, firstID msg.AgentID, batches int) (*Population, error) {
	if len(w.Factions) == 0 || len(w.Profiles) == 0 {
		return nil, errors.New("a load needs a world file with a faction and a profile")
	}
	p := &Population{world: w, size: npcs, nextID: firstID}
	for i, size := range groupSizes(s.Groups, npcs) {
		if err := p.addGroup(&s.Groups[i], size, batches, seed); err != nil {
			return nil, fmt.Errorf("scenario %s: group %d: %w", s.Name, i+1, err)
		}
	}
	return p, nil
}

// groupSizes serves the groups that have a size first. The others share the
// rest; if there are none, all do.
func groupSizes(groups []Group, npcs int) []int {
	sizes := make([]int, len(groups))
	var open, all []int
	for i, g := range groups {
		sizes[i] = min(int(g.NPCs), npcs)
		npcs -= sizes[i]
		if all = append(all, i); g.NPCs == 0 {
			open = append(open, i)
		}
	}
	if open == nil {
		open = all
	}
	for n, i := range open {
		sizes[i] += part(npcs, n, len(open))
	}
	return sizes
}

// part returns the size of part i when total is split into n.
func part(total, i, n int) int { return total*(i+1)/n - total*i/n }

func (p *Population) addGroup(g *Group, size, leastBatches int, seed uint64) error {
	profile, err := pickProfile(p.world, g)
	if err != nil {
		return err
	}
	ground, err := groundFor(p.world, g)
	if err != nil {
		return err
	}
	var orders *marching
	if metre := p.world.Level.Metre(); g.Orders > 0 {
		if _, err := p.world.Route(g.Route); g.Route != "" && err != nil {
			return err
		}
		orders = &marching{radius: g.Orders * metre, speed: g.Speed * metre, route: g.Route, every: g.OrderEvery}
		if p.marchings = append(p.marchings, orders); g.Courtyard > 0 {
			orders.ground = ground
		}
	}
	batches := min(size, max(leastBatches, (size+maxBatchRows-1)/maxBatchRows))
	for i := range batches {
		b := &agentBatch{
			walkers:  wander.New(ground, part(size, i, batches), seed<<16+uint64(len(p.batches))),
			up:       p.world.Level.Up(),
			profile:  profile,
			turns:    emits(p.world, profile, "cone"),
			stride:   g.Speed * p.world.Level.Metre() / p.world.TickRate,
			teleport: p.frames(g.TeleportEvery),
			present:  p.frames(g.Present),
			absent:   p.frames(g.Absent),
			orders:   orders,
		}
		p.spawn(b)
		p.batches = append(p.batches, b)
	}
	return nil
}

// frames returns a time as a number of frames: at least 1, unless it is zero.
func (p *Population) frames(d time.Duration) int {
	return int(math.Ceil(d.Seconds()*p.world.TickRate - 1e-9))
}

// spawn fills a batch with agents that have never been seen.
func (p *Population) spawn(b *agentBatch) {
	b.agents = slices.Grow(b.agents[:0], b.walkers.Len())
	for range b.walkers.Len() {
		faction := p.world.Factions[uint64(p.nextID)%uint64(len(p.world.Factions))]
		b.agents = append(b.agents, msg.Agent{ID: p.nextID, Faction: faction.Name, Profile: b.profile.Name})
		p.nextID++
	}
	b.locate()
}

// advance takes one batch to a later frame, and returns the agents that left.
// A frame lasts one tick period.
func (p *Population) advance(b *agentBatch, frame int) (left []msg.AgentID) {
	from := b.frame
	b.frame = frame
	switch {
	case b.interval(frame) != b.interval(from):
		for i := range b.agents {
			left = append(left, b.agents[i].ID)
		}
		b.agents = b.agents[:0]
		if b.interval(frame)%2 == 0 {
			b.walkers.Scatter()
			p.spawn(b)
		}
	case b.teleports(frame) != b.teleports(from):
		b.walkers.Scatter()
		b.locate()
	case len(b.agents) > 0:
		b.walkers.Step(b.stride * float64(frame-from))
		b.locate()
	}
	return left
}

// AppendAgents appends the agents that are present.
func (p *Population) AppendAgents(dst []msg.Agent) []msg.Agent {
	for _, b := range p.batches {
		dst = append(dst, b.agents...)
	}
	return dst
}

func groundFor(w *config.Config, g *Group) (*wander.Ground, error) {
	radius := g.Courtyard * w.Level.Metre()
	switch {
	case radius == 0:
		return wander.Everywhere(w.Level), nil
	case g.At == nil:
		return wander.Courtyard(w.Level, radius), nil
	}
	centre, ok := w.Level.Snap(w.Level.Up().In([3]float64(g.At)), w.Reach)
	if !ok {
		return nil, fmt.Errorf("at %v is off the mesh; give a point on the ground, in the level's own coordinates", g.At)
	}
	return wander.Around(w.Level, centre, radius), nil
}
