package world

import (
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxEntries bounds the live entries of each kind.
var maxEntries = [snapshot.NumKinds]int{snapshot.Gate: msg.MaxGates, snapshot.Obstacle: msg.MaxObstacles, snapshot.Patch: msg.MaxPatches}

// An entryChange is one row of an update about gates, obstacles or patches, once it has been checked.
type entryChange struct {
	batch.GroundRow
	entry snapshot.Entry // as the row would have it, but for its versions
}

// changeEntries takes in an update about gates, obstacles or patches.
func (w *World) changeEntries(u *msg.Update, by ordering.Author, b *unacked, nowMS int64) {
	before := w.gates.next
	for row := range batch.GroundLen(u) {
		change, err := w.readEntry(u, row, nowMS)
		was := w.gates.next.Get(change.entry.Key)
		var is *snapshot.Entry
		if err == nil {
			is, err = w.changeEntry(was, &change, by, was != before.Get(change.entry.Key))
		}
		if err == nil {
			err = w.checkRoom(was, is)
		}
		if err != nil {
			b.refuse(row, err)
			continue
		}
		w.gates.put(is, b.arrival)
		b.entries = append(b.entries, entryRow{row, is.Key, change.Remove})
		if change.Remove && was == nil && is.Kind != snapshot.Gate {
			b.warnings = batch.AddRow(b.warnings, row, msg.Errorf(msg.CodeUnknownName, "there was no %s of that name to remove", is.Kind))
		}
	}
}

// readEntry checks a row by itself.
func (w *World) readEntry(u *msg.Update, row int, nowMS int64) (c entryChange, err *msg.Error) {
	c.GroundRow = batch.Ground(u, row)
	e := &c.entry
	switch e.Name = c.Name; {
	case len(u.Obstacles) > 0:
		e.Kind = snapshot.Obstacle
	case len(u.Patches) > 0:
		e.Kind = snapshot.Patch
	}
	switch {
	case !msg.ValidName(c.Name):
		return c, msg.Errorf(msg.CodeInvalid, "the %s's name must be 1 to %d letters, digits, '_' or '-'", e.Kind, msg.MaxNameBytes)
	case c.Remove:
		return c, nil
	case c.TTLMS < 0 || c.TTLMS > msg.MaxTTLMS:
		return c, msg.Errorf(msg.CodeInvalid, "the time to live must be from 0 to %d days", msg.MaxTTLMS/(24*3600*1000))
	case c.TTLMS > 0:
		e.ExpiresMS = nowMS + c.TTLMS
	}
	e.Owned = c.Owned
	switch e.Kind {
	case snapshot.Gate:
		g := &u.Gates[row]
		if e.Shut = g.Shut; c.Places {
			err = w.readSolid(e, &msg.ObstacleChange{Min: g.Min, Max: g.Max, Yaw: g.Yaw, Round: g.Round, Blocks: g.Blocks})
			e.Keys = w.Config().KeysFor(e.Name)
		} else if g.Yaw != 0 || g.Round || g.Blocks != msg.BlocksAll || g.TTLMS != 0 || g.Owned {
			err = msg.Errorf(msg.CodeInvalid, "a gate's yaw, round, blocks, time to live and owner are set with its min and max; give those too")
		}
	case snapshot.Obstacle:
		e.Shut, err = true, w.readSolid(e, &u.Obstacles[row])
	default:
		err = w.readPatch(e, &u.Patches[row])
	}
	return c, err
}

// readSolid gives a gate or obstacle its shape, and what it blocks.
func (w *World) readSolid(e *snapshot.Entry, o *msg.ObstacleChange) *msg.Error {
	if o.Min == nil || o.Max == nil {
		return msg.Errorf(msg.CodeInvalid, "the %s needs both min and max", e.Kind)
	}
	up := w.Config().Level.Up()
	e.Shape = graph.Shape{Box: graph.Box{Min: up.In(*o.Min), Max: up.In(*o.Max)}, Yaw: o.Yaw, Round: o.Round}
	if err := e.Check(); err != nil {
		return msg.Errorf(msg.CodeInvalid, "the %s has a bad shape: %v", e.Kind, err)
	}
	switch o.Blocks {
	case msg.BlocksAll:
		e.Blocks = graph.BlocksAll
	case msg.BlocksWalk:
		e.Blocks = graph.BlocksWalk
	case msg.BlocksSight:
		e.Blocks = graph.BlocksSight
	default:
		return msg.Errorf(msg.CodeInvalid, "blocks is %.16q; give walk or sight, or leave it out for both", o.Blocks)
	}
	return nil
}

// changeEntry returns an entry as a change leaves it. was may be nil, and ours says that an earlier
// row of the same update made it. Where a gate is and whether it is shut are ordered apart, so
// a shutting that overtakes a move keeps both.
func (w *World) changeEntry(was *snapshot.Entry, c *entryChange, by ordering.Author, ours bool) (*snapshot.Entry, *msg.Error) {
	is := &snapshot.Entry{Key: c.entry.Key}
	if was != nil {
		*is = *was
	}
	against := func(last snapshot.Version) ordering.Verdict {
		if verdict := by.Against(last); verdict != ordering.Repeated || ours || was == nil {
			return verdict
		}
		return ordering.Superseded // a retry neither renews a time to live nor brings back what has left
	}
	state, place := against(is.Version), ordering.Superseded
	if c.Places {
		place = against(is.Placed)
	}
	if c.Places && is.Owned && is.Placed.Writer != by.Writer && !c.Claim {
		// A copy of an update that was refused while another owned the entry may come after that owner has let go.
		if was.Live() {
			return nil, msg.Errorf(msg.CodeNotOwner, "another client owns the %s; claim it to take it over", is.Kind)
		} else if by.Tick+ordering.Horizon < is.ForgetAt {
			place = ordering.Concurrent
		}
	}
	switch {
	case state == ordering.Concurrent || place == ordering.Concurrent:
		return nil, ordering.ErrConflict
	case place == ordering.Newer || place == ordering.Repeated && state != ordering.Superseded:
		if err := w.placeEntry(is, c); err != nil {
			return nil, err
		}
		if is.Placed = by.After(is.Placed, w.head.Tick+1); was != nil && was.Owned && !is.Owned {
			is.Placed.Since = w.head.Tick + 1 // letting go starts a generation
		}
	case state != ordering.Superseded && !was.Live():
		return nil, w.unknownGate(is.Name)
	}
	if state != ordering.Superseded {
		is.Shut, is.Version = c.entry.Shut && is.Live(), by.After(is.Version, w.head.Tick+1)
	}
	return is, nil
}

// placeEntry adds, moves or removes an entry.
func (w *World) placeEntry(e *snapshot.Entry, c *entryChange) *msg.Error {
	switch {
	case e.Declared && c.Remove:
		return msg.Errorf(msg.CodeInvalid, "gate %q is in the world file; remove it there", e.Name)
	case e.Declared && (c.Owned || c.TTLMS != 0):
		return msg.Errorf(msg.CodeInvalid, "gate %q is in the world file, so it can have no owner and no time to live", e.Name)
	case e.Declared:
		e.Solid = c.entry.Solid
	case c.Remove:
		*e = *w.tombstone(e)
	default:
		placed := c.entry
		placed.Shut, placed.Version, placed.Placed = e.Shut, e.Version, e.Placed
		*e = placed
	}
	return nil
}

func (w *World) unknownGate(name string) *msg.Error {
	var names []string
	for _, gate := range w.gates.next.Sorted(snapshot.Gate, "") {
		names = append(names, gate.Name)
	}
	return msg.Errorf(msg.CodeUnknownName, "a new gate needs a min and a max; %s", suggest.Unknown("gate", name, names))
}

// checkRoom refuses an entry that would take the world past a limit.
func (w *World) checkRoom(was, is *snapshot.Entry) *msg.Error {
	if limit := maxEntries[is.Kind]; is.Live() && !was.Live() && w.gates.next.Count(is.Kind) >= limit {
		return msg.Errorf(msg.CodeLimit, "there is no room for the %s: the world has %d already; remove some", is.Kind, limit)
	}
	bytes, cells := w.gates.next.PatchSize()
	wasBytes, wasCells := was.Size()
	isBytes, isCells := is.Size()
	if isBytes > wasBytes && bytes+isBytes-wasBytes > msg.MaxTotalPatchBytes || isCells > wasCells && cells+isCells-wasCells > msg.MaxTotalPatchCells {
		return msg.Errorf(msg.CodeLimit, "the world's patches would have over %d MiB or %d cells; remove some, or load a new level file", msg.MaxTotalPatchBytes>>20, msg.MaxTotalPatchCells)
	}
	return nil
}
