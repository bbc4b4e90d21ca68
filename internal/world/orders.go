package world

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/movers"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// PathsPerTick is the usual budget of a tick for movers' path queries.
const PathsPerTick = 1024

var warnMoverOffMesh = msg.Errorf(msg.CodeOffMesh, "the agent is off the mesh, so it cannot walk until an update puts it there; check its position, axes and units")

// giveOrders takes in an update of orders.
func (w *World) giveOrders(u *msg.Update, by ordering.Author, b *unacked) {
	names := w.resolve(u.Routes, func(cfg *config.Config, name string) (int, error) {
		if name == "" {
			return 0, nil
		}
		return cfg.Route(name)
	})
	routes := make([]snapshot.RouteID, max(len(u.Routes), 1))
	for i, name := range u.Routes {
		routes[i] = snapshot.RouteNamed(name)
	}
	var order msg.Order
	var motion snapshot.Motion
	prev := int32(agents.NoSlot)
	for row := range u.Len() {
		slot, route := int32(agents.NoSlot), batch.RouteIndex(u, row)
		err := batch.ReadOrder(u, row, &order)
		if err == nil && len(names) > 0 {
			err = names[route].Err
		}
		if err == nil {
			slot, err = w.movers.Give(&order, routes[route], by, w.head.Tick+1, prev+1)
		}
		if err != nil {
			b.refuse(row, err)
		} else {
			if prev = slot; w.movers.OffMesh(slot) {
				b.warnings = batch.AddRow(b.warnings, row, warnMoverOffMesh)
			}
			if w.table.Lead(slot, &motion) {
				slot = agents.NoSlot // the next tick has the order, whatever maps are missing
			}
		}
		b.slots = append(b.slots, slot)
	}
}

// BeginStep is Begin for a tick in which the movers take a step, of one tick period.
func (w *World) BeginStep(now time.Time) {
	w.open(now)
	w.movers.Step(1/w.Config().TickRate, w.arrival, w.options.Workers)
	w.Advance()
}

// AskPaths returns up to limit of the path queries that movers want answered, or nil if there are none.
func (w *World) AskPaths(limit int) *movers.PathBatch {
	w.settleMovers()
	return w.movers.AskPaths(limit)
}

// AnswerPaths takes the answers to a batch, at any time. Any that are missing will be asked for again.
func (w *World) AnswerPaths(b *movers.PathBatch, answers []msg.PathAnswer) {
	w.settleMovers()
	w.movers.AnswerPaths(b, answers)
}

// MoverStats counts a world's movers.
type MoverStats struct {
	Movers  int
	Waiting int // for a path
}

// MoverStats returns the present counts.
func (w *World) MoverStats() MoverStats { return MoverStats{w.movers.Len(), w.movers.Waiting()} }

// settleMovers puts the movers on the ground and under the config of the tick being made.
func (w *World) settleMovers() { w.movers.MoveTo(w.Config(), w.level(), w.head.Tick+1) }
