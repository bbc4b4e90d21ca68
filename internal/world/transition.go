package world

import (
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/config"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/reducer"
	"github.com/kehai-mesh/kehai/internal/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A transition changes the gates, or the whole config. It re-keys every agent
// that it affects in one tick: the first in which all their maps are at hand.
type transition struct {
	rules *reducer.Rules
	gates []snapshot.Gate
	since arrival // the earliest gate update that it stands for
	// rebuilt is set for a new config. It is the live agents, in slot order, as
	// they will be; the layers are then summed afresh.
	rebuilt []snapshot.Record
}

// Reload moves the world to a new config, and so perhaps a new level, at a
// coming tick. It refuses one that drops a faction or profile in use.
func (w *World) Reload(cfg *config.World) error {
	now := w.Config()
	if cfg.Name != now.Name {
		return fmt.Errorf("it renames the world from %q to %q; start a new world instead", now.Name, cfg.Name)
	}
	names := newRenumbering(now, cfg)
	for _, b := range w.table.blocks {
		for i := range b.next {
			if err := names.check(&b.next[i].Traits); err != nil {
				return err
			}
			if err := names.check(&b.applied.Traits[i]); err != nil {
				return err
			}
		}
	}
	for i := range w.table.staged {
		if err := names.check(&w.table.staged[i].record.Traits); err != nil {
			return err
		}
	}
	if len(redeclare(w.gates.next, now, cfg)) > msg.MaxGates {
		return fmt.Errorf("with those added at run time it has over %d gates; remove some", msg.MaxGates)
	}
	w.reload = cfg
	return nil
}

// Coming returns the configs that the world is about to move to.
func (w *World) Coming() []*config.World {
	var coming []*config.World
	if w.change != nil && w.change.rebuilt != nil {
		coming = append(coming, w.change.rules.Config)
	}
	if w.reload != nil {
		coming = append(coming, w.reload)
	}
	return coming
}

// switchRules starts and ends a transition, as far as it can. It reports
// whether none is under way.
func (w *World) switchRules() bool {
	if w.change == nil && !w.admitted {
		w.change = w.planTransition()
	}
	change := w.change
	if change == nil {
		return true
	}
	if change.rebuilt != nil {
		if !w.rebuild(change) {
			return false
		}
	} else if !w.reducer.Rekey(change.rules, w.table.liveRecords()) {
		return false
	}
	if !slices.Equal(snapshot.ShutBoxes(change.gates), snapshot.ShutBoxes(w.gates.applied)) {
		w.head.GatesTick = w.head.Tick + 1
	}
	w.gates.applied, w.change = change.gates, nil
	return true
}

func (w *World) planTransition() *transition {
	now, cfg := w.Config(), w.reload
	w.reload = nil
	if cfg == nil || cfg.Hash == now.Hash && cfg.Level.Hash() == now.Level.Hash() {
		cfg = now
	}
	// Another version's maps can't be subtracted, so its layers are summed afresh.
	rebuild := cfg != now || w.head.Kernel != influence.Version
	if !rebuild && w.gates.since == 0 {
		return nil
	}
	change := &transition{gates: w.gates.next, since: w.gates.since}
	w.gates.since = 0
	if rebuild {
		change.gates = redeclare(change.gates, now, cfg)
		change.rebuilt = make([]snapshot.Record, 0, w.table.live)
		names := newRenumbering(now, cfg)
		for record := range w.table.liveRecords() {
			moved := names.apply(*record)
			_, moved.Node = cfg.Level.Locate(moved.Vec(), cfg.Reach, graph.NoCell)
			change.rebuilt = append(change.rebuilt, moved)
		}
	}
	change.rules = reducer.NewRules(w.cache, cfg, snapshot.ShutBoxes(change.gates))
	return change
}

// rebuild sums the layers under a new config and moves the table to it, unless
// a map is missing.
func (w *World) rebuild(change *transition) bool {
	fresh := reducer.Restart(change.rules, w.last)
	if !fresh.Fill(change.rebuilt) {
		return false
	}
	from, to := w.Config(), change.rules.Config
	t := &w.table
	for _, row := range t.staged {
		t.unstage(row)
	}
	t.staged = t.staged[:0]
	names, rebuilt := newRenumbering(from, to), change.rebuilt
	for _, b := range t.blocks {
		for i := range int32(snapshot.ChunkLen) {
			b.next[i], b.cells[i] = names.apply(b.next[i]), graph.NoCell
			if b.applied.Traits[i].State.Live() {
				t.set(b, i, &rebuilt[0])
				rebuilt = rebuilt[1:]
			}
		}
	}
	w.gates.next = redeclare(w.gates.next, from, to)
	w.reducer, w.head.Kernel = fresh, influence.Version
	w.cache.Retain(change.rules)
	return true
}

// A renumbering carries records from one config to another, by name.
type renumbering struct {
	from, to           *config.World
	factions, profiles []int // -1 where the name is gone
}

func newRenumbering(from, to *config.World) renumbering {
	r := renumbering{from: from, to: to}
	for _, f := range from.Factions {
		r.factions = append(r.factions, slices.IndexFunc(to.Factions, func(g config.Faction) bool { return g.Name == f.Name }))
	}
	for _, p := range from.Profiles {
		r.profiles = append(r.profiles, slices.IndexFunc(to.Profiles, func(q config.Profile) bool { return q.Name == p.Name }))
	}
	return r
}

func (r *renumbering) check(record *snapshot.Traits) error {
	switch {
	case !record.State.Live():
	case r.factions[record.Faction] < 0:
		return fmt.Errorf("it drops faction %q, which agent %d is in; remove such agents first", r.from.Factions[record.Faction].Name, record.ID)
	case r.profiles[record.Profile] < 0:
		return fmt.Errorf("it drops profile %q, which agent %d has; remove such agents first", r.from.Profiles[record.Profile].Name, record.ID)
	}
	return nil
}

func (r *renumbering) apply(record snapshot.Record) snapshot.Record {
	if record.State.Live() {
		record.Faction, record.Profile = uint8(r.factions[record.Faction]), uint8(r.profiles[record.Profile])
		record.Pos = influence.Fix(reorient(record.Vec(), r.from, r.to))
	}
	return record
}
