package world

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// resolve looks names up. One that a reload under way is about to drop is refused.
func (w *World) resolve(names []string, find func(*config.Config, string) (int, error)) []agents.Name {
	resolved := make([]agents.Name, len(names))
	for i, text := range names {
		index, err := find(w.Config(), text)
		if coming := w.Coming(); coming != nil && err == nil {
			_, err = find(coming, text)
		}
		resolved[i].Index = uint8(index)
		if err != nil {
			resolved[i].Err = msg.Errorf(msg.CodeUnknownName, "%v", err)
		}
	}
	return resolved
}

func (w *World) changeAgents(u *msg.Update, by ordering.Author, b *unacked, nowMS int64) {
	rows := agents.Rows{
		Update: u, Up: w.Config().Level.Up(), NowMS: nowMS, State: snapshot.Owned,
		Factions: w.resolve(u.Factions, (*config.Config).Faction),
		Profiles: w.resolve(u.Profiles, (*config.Config).Profile),
	}
	switch u.Op {
	case msg.OpPut:
		rows.State = snapshot.Ownerless
	case msg.OpRemove:
		rows.State, rows.ForgetAt = snapshot.Tombstone, int64(w.head.Tick)+ordering.Horizon+1
	}
	b.slots = slices.Grow(b.slots, u.Len())[:u.Len()]
	change := agents.Change{Author: by, Claim: u.Op == msg.OpClaim, Arrival: b.arrival, NextTick: w.head.Tick + 1}
	if !w.ticking && w.reload == nil && w.head.Kernel == influence.Version { // or else rows may have to wait
		change.Early = w.reducer
	}
	w.table.Write(&rows, change, b.slots, w.options.Workers, b.refuse)
}
