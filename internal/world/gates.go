package world

import (
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A tombstone is kept for ordering.Horizon ticks. Past maxTombstones, the oldest are forgotten
// once they are minTombstoneTicks old, and updates from before them are refused as stale. Past
// tombstoneLimit, which takes that many removals in so few ticks, updates are refused as overloaded.
const (
	maxTombstones     = 1 << 16
	minTombstoneTicks = 10
	tombstoneLimit    = 1 << 20
)

// A gateTable holds the gates, obstacles and patches.
type gateTable struct {
	applied snapshot.Table   // what the layers are summed under
	next    snapshot.Table   // with every accepted change, and no baked tiles
	since   ordering.Arrival // the earliest change that a transition could take up, and none has
	baking  bakeQueue        // the changes to patches that none can yet

	// The rest are indexes of next.
	expiries   schedule                             // by world time
	tombstones schedule                             // by the tick after which each is forgotten
	owned      map[uint64]map[snapshot.Key]struct{} // by writer
}

func resumeGates(t snapshot.Table) gateTable {
	g := gateTable{applied: t, owned: map[uint64]map[snapshot.Key]struct{}{}}
	g.moveTo(t)
	return g
}

// moveTo makes a table the next, and brings the indexes up to date.
func (g *gateTable) moveTo(t snapshot.Table) {
	t = t.WithAll(snapshot.BakedTile, snapshot.Table{})
	for was, is := range t.Diff(g.next) {
		g.index(was, is)
	}
	g.next = t
}

// put makes an entry the next of its key.
func (g *gateTable) put(e *snapshot.Entry, by ordering.Arrival) {
	if was := g.next.Get(e.Key); was == nil || *was != *e {
		g.index(was, e)
		g.next = g.next.With(e)
		g.changed(e.Kind, by)
	}
}

// changed notes that next has a change that the ground lacks.
func (g *gateTable) changed(kind snapshot.Kind, by ordering.Arrival) {
	if kind == snapshot.Patch {
		g.baking.since = ordering.Earlier(g.baking.since, by)
	} else {
		g.since = ordering.Earlier(g.since, by)
	}
}

// takeable returns the table that a transition would move to now.
func (g *gateTable) takeable() snapshot.Table {
	return g.next.WithAll(snapshot.Patch, g.baking.ready).WithAll(snapshot.BakedTile, g.baking.ready)
}

// index notes that one entry has replaced another. Either may be nil.
func (g *gateTable) index(was, is *snapshot.Entry) {
	if was != nil {
		g.expiries.remove(was.Key)
		g.tombstones.remove(was.Key)
		if delete(g.owned[was.Placed.Writer], was.Key); len(g.owned[was.Placed.Writer]) == 0 {
			delete(g.owned, was.Placed.Writer)
		}
	}
	if is.Removed() {
		g.tombstones.add(is.Key, int64(is.ForgetAt))
	}
	if is.Live() && is.ExpiresMS != 0 {
		g.expiries.add(is.Key, is.ExpiresMS)
	}
	if is.Live() && is.Owned {
		if g.owned[is.Placed.Writer] == nil {
			g.owned[is.Placed.Writer] = map[snapshot.Key]struct{}{}
		}
		g.owned[is.Placed.Writer][is.Key] = struct{}{}
	}
}

// tombstone returns what stands for an entry that is removed now.
func (w *World) tombstone(e *snapshot.Entry) *snapshot.Entry {
	return &snapshot.Entry{Key: e.Key, Owned: e.Owned, ForgetAt: w.head.Tick + ordering.Horizon + 1, Version: e.Version, Placed: e.Placed}
}

// expireEntries removes the entries whose time is up, and forgets old tombstones.
func (w *World) expireEntries() {
	g := &w.gates
	if w.Coming() == nil {
		w.rebuilt.forget()
	}
	for key, at := range g.expiries.earliest {
		e := g.next.Get(key)
		if at > w.head.TimeMS || !g.applied.Get(key).Live() { // even the briefest is in one tick
			break
		}
		g.put(w.tombstone(e), w.arrival)
	}
	for key, at := range g.tombstones.earliest {
		if !g.applied.Get(key).Removed() { // a tombstone too is in one tick
			break
		}
		if forgetAt := msg.Tick(at); forgetAt >= w.head.Tick {
			removedIn := forgetAt - ordering.Horizon
			if g.tombstones.Len() <= maxTombstones || removedIn+minTombstoneTicks > w.head.Tick {
				break
			}
			g.next.Floor = max(g.next.Floor, removedIn)
		}
		g.tombstones.remove(key)
		g.next = g.next.Without(key)
		g.changed(key.Kind, w.arrival)
	}
}

// removeOrphanedEntries removes the entries whose owner has no session.
func (w *World) removeOrphanedEntries() {
	for writer, keys := range w.gates.owned {
		if w.sessions.byWriter[writer] != nil {
			continue
		}
		for key := range keys {
			w.gates.put(w.tombstone(w.gates.next.Get(key)), w.arrival)
		}
	}
}
