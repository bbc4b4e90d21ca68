package world

import (
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A renumbering carries records from one config to another, by name.
type renumbering struct {
	factionNames, profileNames []string // the old ones
	factions, profiles         []int    // their new indexes; -1 where the name is gone
	from, to                   graph.Axis
}

func newRenumbering(from, to *config.Config) renumbering {
	return renumber(from.Names().Factions, from.ProfileNames(), from.Level.Up(), to)
}

func renumber(factions, profiles []string, up graph.Axis, to *config.Config) renumbering {
	r := renumbering{factionNames: factions, profileNames: profiles, from: up, to: to.Level.Up()}
	for _, name := range factions {
		r.factions = append(r.factions, slices.Index(to.Names().Factions, name))
	}
	for _, name := range profiles {
		r.profiles = append(r.profiles, slices.Index(to.ProfileNames(), name))
	}
	return r
}

func (r *renumbering) check(record *snapshot.Traits) error {
	switch {
	case !record.State.Live():
	case r.factions[record.Faction] < 0:
		return fmt.Errorf("it drops faction %q, which agent %d is in; remove such agents first", r.factionNames[record.Faction], record.ID)
	case r.profiles[record.Profile] < 0:
		return fmt.Errorf("it drops profile %q, which agent %d has; remove such agents first", r.profileNames[record.Profile], record.ID)
	}
	return nil
}

func (r *renumbering) apply(record snapshot.Record) snapshot.Record {
	if record.State.Live() {
		record.Faction, record.Profile = uint8(r.factions[record.Faction]), uint8(r.profiles[record.Profile])
		record.Pos = geom.Fix(r.to.In(r.from.Out(record.Vec())))
	}
	return record
}
