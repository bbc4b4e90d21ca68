package loadtest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A group is sent as at least minSquads batches of at most maxSquadSize rows.
// They take turns through the tick period, like game servers whose frames are
// not in step, so no result depends on where in a tick the run began.
const (
	minSquads    = 8
	maxSquadSize = 16384
)

// A Cast is a scenario's agents on one world, frame by frame.
type Cast struct {
	world  *config.Config
	squads []*squad
	size   int
	nextID msg.AgentID
}

// NewCast places npcs agents, with ids from firstID up.
func NewCast(w *config.Config, s *Scenario, npcs int, seed uint64, firstID msg.AgentID) (*Cast, error) {
	if len(w.Factions) == 0 || len(w.Profiles) == 0 {
		return nil, errors.New("a load needs a world file with a faction and a profile")
	}
	c := &Cast{world: w, size: npcs, nextID: firstID}
	for i, size := range groupSizes(s.Groups, npcs) {
		if err := c.addGroup(&s.Groups[i], size, seed); err != nil {
			return nil, fmt.Errorf("scenario %s: group %d: %w", s.Name, i+1, err)
		}
	}
	return c, nil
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

func (c *Cast) addGroup(g *Group, size int, seed uint64) error {
	profile, err := pickProfile(c.world, g)
	if err != nil {
		return err
	}
	ground, err := groundFor(c.world, g)
	if err != nil {
		return err
	}
	squads := min(size, max(minSquads, (size+maxSquadSize-1)/maxSquadSize))
	for i := range squads {
		s := &squad{
			crowd:    wander.New(ground, part(size, i, squads), seed<<16+uint64(len(c.squads))),
			up:       c.world.Level.Up(),
			profile:  profile,
			turns:    emits(c.world, profile, "cone"),
			stride:   g.Speed * c.world.Level.Metre() / c.world.TickRate,
			teleport: c.frames(g.TeleportEvery),
			present:  c.frames(g.Present),
			absent:   c.frames(g.Absent),
		}
		c.enlist(s)
		c.squads = append(c.squads, s)
	}
	return nil
}

// frames returns a time as a number of frames: at least 1, unless it is zero.
func (c *Cast) frames(d time.Duration) int {
	return int(math.Ceil(d.Seconds()*c.world.TickRate - 1e-9))
}

// enlist fills a squad with agents that have never been seen.
func (c *Cast) enlist(s *squad) {
	s.agents = slices.Grow(s.agents[:0], s.crowd.Len())
	for range s.crowd.Len() {
		faction := c.world.Factions[uint64(c.nextID)%uint64(len(c.world.Factions))]
		s.agents = append(s.agents, msg.Agent{ID: c.nextID, Faction: faction.Name, Profile: s.profile.Name})
		c.nextID++
	}
	s.locate()
}

// advance takes one squad to a later frame, and returns the agents that left.
// A frame lasts one tick period.
func (c *Cast) advance(s *squad, frame int) (left []msg.AgentID) {
	from := s.frame
	s.frame = frame
	switch {
	case s.act(frame) != s.act(from):
		for i := range s.agents {
			left = append(left, s.agents[i].ID)
		}
		s.agents = s.agents[:0]
		if s.act(frame)%2 == 0 {
			s.crowd.Scatter()
			c.enlist(s)
		}
	case s.jumps(frame) != s.jumps(from):
		s.crowd.Scatter()
		s.locate()
	case len(s.agents) > 0:
		s.crowd.Step(s.stride * float64(frame-from))
		s.locate()
	}
	return left
}

// AppendAgents appends the agents that are present.
func (c *Cast) AppendAgents(dst []msg.Agent) []msg.Agent {
	for _, s := range c.squads {
		dst = append(dst, s.agents...)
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

// pickProfile returns the profile that a group names. Or else, of those that
// emit all that it asks for, it prefers one with no exact anchor, then the one
// with the most kinds, then the first by name.
func pickProfile(w *config.Config, g *Group) (*config.Profile, error) {
	if g.Profile != "" {
		i, err := w.Profile(g.Profile)
		if err != nil {
			return nil, err
		}
		return &w.Profiles[i], nil
	}
	known := slices.Concat([]string{"cone", "exact", "fading"}, influence.SpreadNames, w.Names().Kinds)
	for _, trait := range g.Emits {
		if !slices.Contains(known, trait) {
			return nil, fmt.Errorf("emits: %s", suggest.Unknown("trait or kind", trait, known))
		}
	}
	rank := func(p *config.Profile) int {
		if emits(w, p, "exact") {
			return len(p.Emits)
		}
		return len(p.Emits) + len(w.Kinds)
	}
	var best *config.Profile
	for i := range w.Profiles {
		if p := &w.Profiles[i]; emits(w, p, g.Emits...) && (best == nil || rank(p) > rank(best)) {
			best = p
		}
	}
	switch {
	case best != nil:
		return best, nil
	case slices.Contains(g.Emits, "cone"):
		return nil, fmt.Errorf("no profile of the world file emits [%s]; add one such as "+
			"`guard: {vision: {range: 25, spread: sight, anchor: exact, cone: 120}}`", strings.Join(g.Emits, ", "))
	}
	return nil, fmt.Errorf("no profile of the world file emits [%s]; add one, or name another with profile", strings.Join(g.Emits, ", "))
}

// emits reports whether one of a profile's emissions has all the traits.
func emits(w *config.Config, p *config.Profile, traits ...string) bool {
	return slices.ContainsFunc(p.Emits, func(e config.Emit) bool {
		kind := w.Kinds[e.Kind]
		has := map[string]bool{"cone": e.Cone > 0, "exact": e.Exact, "fading": kind.HalfLife > 0}
		has[e.Spread.String()], has[kind.Name] = true, true
		return !slices.ContainsFunc(traits, func(trait string) bool { return !has[trait] })
	})
}
