package sim

import (
	"bytes"
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A disk models a state file, which a coordinator leaves to the one that replaces it.
type disk struct {
	summary *statefile.Summary // nil while it is empty
	tick    *committed
}

// save does what statefile.File.Save does. A nil disk keeps nothing.
func (d *disk) save(t *committed, self string) {
	if d == nil || t == nil {
		return
	}
	if was := d.summary; was != nil {
		sameButSteps := t.Config == d.tick.Config && bytes.Equal(stored(t.Table, true), stored(d.tick.Table, true)) &&
			slices.EqualFunc(ownerless(t), ownerless(d.tick), func(a, b snapshot.Record) bool { return a.Seq == b.Seq && a.Traits == b.Traits }) &&
			maps.EqualFunc(savedMovers(t), savedMovers(d.tick), func(a, b snapshot.Mover) bool { return a.Version == b.Version })
		unchanged := sameButSteps && (t.TimeMS-was.TimeMS < statefile.StepsMS || slices.Equal(ownerless(t), ownerless(d.tick)))
		if !t.After(was.TickID) || unchanged && was.StandsFor(&t.Head) {
			return
		}
	}
	d.summary, d.tick = &statefile.Summary{Head: t.Head, ByLeader: t.Leader == self}, t
}

func ownerless(t *committed) (records []snapshot.Record) {
	for chunk := range column.Chunks(t.Agents.Slots()) {
		records = slices.AppendSeq(records, t.Ownerless(chunk))
	}
	return records
}

// savedMovers returns the tick's movers, which are all ownerless.
func savedMovers(t *committed) map[msg.AgentID]snapshot.Mover {
	saved := map[msg.AgentID]snapshot.Mover{}
	for id, m := range moversOf(t.Snapshot) {
		saved[id] = m.Mover
	}
	return saved
}

func (d *disk) restore(cfg *config.Config) (*snapshot.Snapshot, error) {
	t, table := d.tick, d.tick.Table
	for _, e := range t.Table.Diff(snapshot.Table{}) {
		if !statefile.Keeps(e) {
			table = table.Without(e.Key)
		}
	}
	return world.Restore(&world.SavedState{
		Head: t.Head, Up: t.Config.Level.Up(), Factions: t.Config.Names().Factions, Profiles: t.Config.ProfileNames(),
		Agents: ownerless(t), Movers: savedMovers(t), Table: table,
	}, cfg, 1)
}

// restoredFrom returns what stands for the parent of a tick that goes on from a disk: the
// saved tick, less its owned agents.
func restoredFrom(saved *committed) *committed {
	bare := *saved.Snapshot
	bare.Owners = nil
	t := &committed{Snapshot: &bare, parent: saved, versions: saved.versions}
	for k, v := range t.versions {
		if v != nil && v.live && v.call.owned() {
			t.versions[k] = &version{call: v.call, prev: v}
		}
	}
	return t
}

// checkNoSilentLoss checks, once every disk is back, that a lineage has all the
// ownerless changes that were ever acknowledged in it.
func (s *sim) checkNoSilentLoss() {
	latest := s.history.latest
	for _, t := range s.history.acknowledged {
		if t.Lineage != latest.Lineage {
			continue
		}
		for k, was := range t.versions {
			if was == nil || !was.live || was.call.owned() {
				continue
			}
			v := latest.versions[k]
			for v != nil && v.call != was.call {
				v = v.prev
			}
			if v == nil {
				s.fail(NotSilent, "%v was in tick %d and is lost, and the lineage is the same", was.call, t.Tick)
			}
		}
	}
}

// stored returns a table's entries as bytes: all, or only those that a state file keeps.
func stored(t snapshot.Table, onDisk bool) (data []byte) {
	for _, e := range t.Diff(snapshot.Table{}) {
		if !onDisk || statefile.Keeps(e) {
			data = e.AppendBinary(data)
		}
	}
	return data
}
