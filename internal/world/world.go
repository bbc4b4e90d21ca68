// Package world is the state machine of one world: it takes updates, orders
// them, and turns them into one snapshot after another. It does no I/O and
// reads no clock, and it serves both the coordinator and the in-process engine.
//
// A tick is Begin, which asks the cache for the maps that it lacks, and then
// Finish. Whoever drives the world supplies those maps in between, or later:
// a row whose maps are missing waits for another tick, unacknowledged.
package world

import (
	"cmp"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/movers"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// DefaultMaxAgents is the usual Options.MaxAgents.
const DefaultMaxAgents = 2_000_000

// Options bound a world.
type Options struct {
	// MaxAgents counts tombstones too. Past it, new ids are refused.
	// Zero means DefaultMaxAgents.
	MaxAgents int
	// OwnerTimeout is how long an owner may be silent. Zero means for ever.
	OwnerTimeout time.Duration
	// MaxReloadBytes bounds the maps that a reload may still need; past it, it is refused. Zero
	// means four times the cache's size or limit, and at least 1 GiB.
	MaxReloadBytes int64
	// Workers is the number of cores that a tick uses.
	Workers int
	// Aside, if set, has long work done while ticks go on. The work is safe on another goroutine.
	Aside func(work func())
	// Prompt has a tick take up every change of ground, however long that takes, so that only
	// reloads are prepared aside.
	Prompt bool
}

// A World is not safe for concurrent use.
type World struct {
	options  Options
	cache    *mapcache.Cache
	reducer  *reducer.Reducer
	composer compose.Composer

	// last is the newest snapshot. head is that of the tick being made, but
	// its Tick is still that of the one before.
	last *snapshot.Snapshot
	head snapshot.Head

	table    *agents.Table
	movers   *movers.Set
	sessions sessions
	gates    gateTable
	rebuilt  rebuiltPatches
	change   *transition // the change of ground that is under way, if any
	reload   *reload     // the config that is being prepared, if any
	upgrade  *rebuild    // while the layers are another version's

	arrival  ordering.Arrival // of the latest update
	waiting  []*unacked
	idle     []*unacked // for reuse
	rowsHeld int        // in waiting
	backlog  backlog

	ticking    bool           // between Begin and Finish
	admitted   bool           // this tick has taken in the pending rows
	applied    int            // rows, in this tick
	toPrefetch *reducer.Rekey // the last transition, until Prefetch
	rekeyable  int            // how many more agents of a transition this tick may take up
	changedMS  int64          // the world time of an instance's last change
	refused    error          // why this tick gave up a reload
}

// Resume returns a world that goes on from a snapshot; snapshot.New gives an
// empty one. The next tick is head.Tick+1, under head's epoch and leader. It
// starts from the snapshot's layers, and asks for an old map only when it must
// subtract it.
func Resume(from *snapshot.Snapshot, head snapshot.Head, cache *mapcache.Cache, now time.Time, o Options) *World {
	o.MaxAgents, o.Workers = cmp.Or(o.MaxAgents, DefaultMaxAgents), max(o.Workers, 1)
	w := &World{options: o, cache: cache, last: from, head: head, arrival: 1}
	w.reducer = reducer.Resume(reducer.NewResolver(cache, from.Config, from.Level), from.Layers)
	cache.Join(w)
	cache.Prune() // an earlier leader here may have asked for maps of a level that nobody has now
	w.gates = resumeGates(from.Table)
	w.restartBaking(0)
	w.sessions.resume(from.Owners, now)
	w.table = agents.Resume(&from.Agents, from.Level, o.MaxAgents)
	w.movers = movers.Resume(from, w.table, w.arrival)
	w.removeOrphans()
	return w
}

// Close lets the cache drop the world's maps.
func (w *World) Close() {
	w.table.Close()
	for _, r := range w.resolvers() {
		r.Close()
	}
	w.cache.Leave(w)
}

// Tick returns the number of the last tick made.
func (w *World) Tick() msg.Tick { return w.head.Tick }

// Lineage returns that of the tick being made.
func (w *World) Lineage() string { return w.head.Lineage }

// Overtake makes the next tick later than a tick of a later epoch. It does
// nothing for any other.
func (w *World) Overtake(id snapshot.TickID) {
	if id.Epoch > w.head.Epoch {
		w.head.BeginEpoch(snapshot.TickID{Epoch: id.Epoch + 1, Tick: max(id.Tick, w.head.Tick)}, w.head.TickID)
	}
}

// Lose starts a new lineage, because acknowledged changes may have been lost. It ends every
// session, since a lost removal would leave a ghost; owners send their agents again.
func (w *World) Lose(lineage string, now time.Time) {
	w.head.Lineage, w.head.LostMS = lineage, max(w.head.TimeMS, now.UnixMilli())
	for writer := range w.sessions.byWriter {
		w.sessions.close(writer)
	}
	w.removeOrphans()
}

// Waiting returns how many rows are held over for maps.
func (w *World) Waiting() int { return w.table.NumStaged() }
