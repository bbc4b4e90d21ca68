package loadtest

import (
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An agentBatch is the agents of one group that travel in one batch. All but the
// atomic fields belong to the goroutine that keeps the schedule.
type agentBatch struct {
	walkers *wander.Walkers
	up      graph.Axis
	profile *config.Profile
	turns   bool    // its facing matters, so it is sent
	stride  float64 // how far it walks in a frame
	// In frames, and 0 for never: between teleports, and the lengths of a life
	// and of the gap after it.
	teleport, present, absent int

	// orders is set if Kehai moves it, and herd then knows where to.
	orders *marching
	herd   *herd

	frame  int
	agents []msg.Agent // as last sent; empty while the batch is absent

	// skipped holds when each skipped update was due. Those become visible with
	// the next one sent, and are timed as such.
	skipped  []time.Time
	inFlight atomic.Int32
	// confirmed says whether the last update was acknowledged.
	confirmed *atomic.Bool
}

// interval numbers the stretches of a batch's time: it is present in the even ones.
func (b *agentBatch) interval(frame int) int {
	if b.present == 0 {
		return 0
	}
	cycle := b.present + b.absent
	if frame%cycle < b.present {
		return 2 * (frame / cycle)
	}
	return 2*(frame/cycle) + 1
}

// teleports returns the number of teleports up to a frame.
func (b *agentBatch) teleports(frame int) int {
	if b.teleport == 0 {
		return 0
	}
	return frame / b.teleport
}

// bursts reports whether the batch arrives, leaves or teleports between two frames.
func (b *agentBatch) bursts(from, to int) bool {
	return b.interval(from) != b.interval(to) || b.teleports(from) != b.teleports(to)
}

// hasUpdate reports whether the batch has anything to send in a frame.
func (b *agentBatch) hasUpdate(frame int) bool {
	return b.stride > 0 && b.orders == nil && len(b.agents) > 0 || b.bursts(b.frame, frame)
}

// spot returns where agent i is.
func (b *agentBatch) spot(i int) graph.Spot {
	if b.herd != nil {
		return b.herd.spot(b.agents[i].ID)
	}
	return b.walkers.Spot(i)
}

// locate copies the walkers' places to the agents.
func (b *agentBatch) locate() {
	up, ahead := 1, 2
	if b.up == graph.UpZ {
		up, ahead = 2, 1
	}
	for i := range b.agents {
		at, pos := &b.agents[i].At, b.walkers.Pos(i) // a whole point would be copied through memory
		at[0], at[up], at[ahead] = pos.X, pos.Y, pos.Z
		if b.turns {
			b.agents[i].Facing = b.walkers.Facing(i)
		}
	}
}
