package oracle

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Sightings says who sees whom in a world that stands still, with no use of its index of agents.
type Sightings struct {
	cfg    *config.Config
	level  *graph.Level
	agents []msg.Agent // in order of x
}

// NewSightings carves the ground from scratch.
func NewSightings(cfg *config.Config, gates []msg.Gate, agents []msg.Agent, obstacles []msg.Obstacle) (*Sightings, error) {
	level, err := links.Apply(cfg.Level, editOf(cfg, gates, obstacles))
	byX := func(a, b msg.Agent) int { return cmp.Compare(a.At[0], b.At[0]) }
	return &Sightings{cfg, level, slices.SortedFunc(slices.Values(agents), byX)}, err
}

// From returns the distance to each agent that is within radius of a place, and in sight of it.
func (s *Sightings) From(place msg.Point, radius float64, counts func(*msg.Agent) bool) map[msg.AgentID]float64 {
	seen, up := map[msg.AgentID]float64{}, s.level.Up()
	from := up.In(place)
	eye, onMesh := s.level.Snap(from, s.cfg.Reach)
	if !onMesh && !s.level.HasGeometry() {
		return seen
	} else if !onMesh {
		eye = graph.Spot{Pos: from, Cell: graph.NoCell}
	}
	first, _ := slices.BinarySearchFunc(s.agents, place[0]-radius, func(a msg.Agent, x float64) int { return cmp.Compare(a.At[0], x) })
	for i := first; i < len(s.agents) && s.agents[i].At[0] <= place[0]+radius; i++ {
		a := &s.agents[i]
		if to := up.In(a.At); to.Dist(from) <= radius && counts(a) && s.sees(eye, to) {
			seen[a.ID] = to.Dist(from)
		}
	}
	return seen
}

func (s *Sightings) sees(eye graph.Spot, agent graph.Vec) bool {
	height := influence.DefaultEye * s.level.Metre()
	ground, snaps := s.level.SnapWith(agent, s.cfg.Reach, graph.MasterKey)
	return influence.Sees(s.level, eye, height, agent) || !s.level.HasGeometry() && snaps && influence.Sees(s.level, eye, height, ground.Pos)
}
