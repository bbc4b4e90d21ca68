package world

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A SavedState is what no client could send again: all that has no owner.
type SavedState struct {
	snapshot.Head
	Up graph.Axis // of the level that the positions are on
	// Factions and Profiles are what the agents' indexes refer to.
	Factions, Profiles []string
	Agents             []snapshot.Record
	Movers             map[msg.AgentID]snapshot.Mover
	Table              snapshot.Table
}

// Restore returns the tick that has a saved state under a config, computing its maps on that
// many cores. The config counts as an Edit of the one that the state was saved under.
func Restore(saved *SavedState, cfg *config.Config, cores int) (*snapshot.Snapshot, error) {
	now := time.UnixMilli(saved.TimeMS)
	table, err := restoreTable(saved, cfg, cores)
	if err != nil {
		return nil, err
	}
	from, err := snapshot.Empty(cfg, table)
	if err != nil {
		return nil, err
	}
	head := saved.Head
	head.Kernel = influence.Version
	w := Resume(from, head, mapcache.New(mapcache.DefaultBytes), now, Options{Workers: cores, Prompt: true})
	names := renumber(saved.Factions, saved.Profiles, saved.Up, cfg)
	for _, record := range saved.Agents {
		if err := names.check(&record.Traits); err != nil {
			return nil, err
		}
		w.table.Insert(names.apply(record), w.arrival)
	}
	w.movers.Restore(saved.Movers, saved.Tick)
	w.Begin(now)
	w.Complete(mapcache.NewPool(cores))
	restored := w.Finish(now).Snapshot
	restored.TickID = saved.TickID
	return restored, nil
}
