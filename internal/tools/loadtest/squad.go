package loadtest

import (
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A squad is the agents of one group that travel in one batch. All but the
// atomic fields belong to the goroutine that keeps the schedule.
type squad struct {
	crowd   *wander.Crowd
	up      graph.Axis
	profile *config.Profile
	turns   bool    // its facing matters, so it is sent
	stride  float64 // how far it walks in a frame
	// In frames, and 0 for never: between teleports, and the lengths of a life
	// and of the gap after it.
	teleport, present, absent int

	frame  int
	agents []msg.Agent // as last sent; empty while the squad is absent

	// owed holds when each skipped update was due. Those become visible with
	// the next one sent, and are timed as such.
	owed     []time.Time
	inFlight atomic.Int32
	// confirmed says whether the last update was acknowledged.
	confirmed *atomic.Bool
}

// act numbers the stretches of a squad's time: it is present in the even ones.
func (s *squad) act(frame int) int {
	if s.present == 0 {
		return 0
	}
	cycle := s.present + s.absent
	if frame%cycle < s.present {
		return 2 * (frame / cycle)
	}
	return 2*(frame/cycle) + 1
}

// jumps returns the number of teleports up to a frame.
func (s *squad) jumps(frame int) int {
	if s.teleport == 0 {
		return 0
	}
	return frame / s.teleport
}

// upheaval reports whether the squad arrives, leaves or teleports between two frames.
func (s *squad) upheaval(from, to int) bool {
	return s.act(from) != s.act(to) || s.jumps(from) != s.jumps(to)
}

// hasNews reports whether the squad has anything to send in a frame.
func (s *squad) hasNews(frame int) bool {
	return s.stride > 0 && len(s.agents) > 0 || s.upheaval(s.frame, frame)
}

// locate copies the walkers' places to the agents.
func (s *squad) locate() {
	for i := range s.agents {
		s.agents[i].At = s.up.Out(s.crowd.Spot(i).Pos)
		if s.turns {
			s.agents[i].Facing = s.crowd.Facing(i)
		}
	}
}
