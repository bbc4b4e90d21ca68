package snapshot

import (
	"iter"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The columns of the agent table. Those before firstTrait change with a move.
const (
	colX = iota
	colY
	colZ
	colNode
	colFacing
	colSeq
	colID
	colWriter
	colSince
	colExpires
	colStrength
	colFaction
	colProfile
	colState
	numColumns
	firstTrait = colID
)

var columnNames = [numColumns]string{
	"x", "y", "z", "node", "facing", "seq",
	"id", "writer", "since", "expires", "strength", "faction", "profile", "state",
}

// Agents is the agent table of one tick. An agent keeps its slot while it lives.
type Agents struct {
	Count   int // live agents
	OffMesh int // of those, the ones that don't snap
	columns [numColumns]column.Column
	byID    *idIndex
	places  *Places
}

// An idIndex is built by the first lookup, and shared by all the ticks that
// have the same ids in the same slots.
type idIndex struct {
	once  sync.Once
	slots idmap.Map
}

// Slots returns the size of the table, a whole number of chunks.
func (a *Agents) Slots() int { return len(a.columns[colID]) << column.ChunkShift }

// Record returns what a slot holds.
func (a *Agents) Record(slot int) Record {
	c := &a.columns
	return Record{
		Pose: influence.Pose{
			Pos:    a.pos(slot),
			Node:   graph.NodeID(c[colNode].At(slot) - 1),
			Facing: uint16(c[colFacing].At(slot)),
		},
		Seq: uint64(c[colSeq].At(slot)),
		Traits: Traits{
			ID:       msg.AgentID(c[colID].At(slot)),
			Writer:   uint64(c[colWriter].At(slot)),
			Since:    msg.Tick(c[colSince].At(slot)),
			Expires:  c[colExpires].At(slot),
			Strength: int32(c[colStrength].At(slot)),
			Faction:  uint8(c[colFaction].At(slot)),
			Profile:  uint8(c[colProfile].At(slot)),
			State:    a.state(slot),
		},
	}
}

func (a *Agents) pos(slot int) [3]int64 {
	return [3]int64{a.columns[colX].At(slot), a.columns[colY].At(slot), a.columns[colZ].At(slot)}
}

func (a *Agents) state(slot int) State { return State(a.columns[colState].At(slot)) }

// Find returns the live agent with that id.
func (a *Agents) Find(id msg.AgentID) (Record, bool) {
	slot, ok := a.Slot(id)
	if !ok {
		return Record{}, false
	}
	return a.Record(slot), true
}

// Slot returns the slot of the live agent with that id.
func (a *Agents) Slot(id msg.AgentID) (int, bool) {
	if a.Count == 0 {
		return 0, false
	}
	a.byID.once.Do(func() {
		a.byID.slots = idmap.New(a.Count)
		for slot := range a.Slots() {
			if a.state(slot).Live() {
				a.byID.slots.Set(msg.AgentID(a.columns[colID].At(slot)), int32(slot))
			}
		}
	})
	slot, ok := a.byID.slots.Get(id)
	return int(slot), ok
}

// All yields every live agent, in the order of their slots.
func (a *Agents) All() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for slot := range a.Slots() {
			if a.state(slot).Live() && !yield(a.Record(slot)) {
				return
			}
		}
	}
}

// Changed reports whether one chunk's states differ from those in another table, and whether anything in it does.
func (a *Agents) Changed(other *Agents, chunk int) (states, anything bool) {
	if chunk<<column.ChunkShift >= min(a.Slots(), other.Slots()) {
		return true, true
	}
	differs := func(col int) bool { return a.columns[col][chunk].Hash() != other.columns[col][chunk].Hash() }
	for col := range numColumns {
		anything = anything || differs(col)
	}
	return differs(colState), anything
}

// Resized returns a copy of the table with that many chunks, for the next tick.
// Its owner calls Pack on the chunks that changed and then Seal.
func (a *Agents) Resized(chunks int) Agents {
	next := *a
	for i, col := range a.columns {
		next.columns[i] = col.Resized(chunks)
	}
	return next
}

// Seal ends the making of a table that follows prev.
func (a *Agents) Seal(prev *Agents) {
	a.byID = prev.byID
	if a.byID == nil || !slices.Equal(a.columns[colID], prev.columns[colID]) ||
		!slices.Equal(a.columns[colState], prev.columns[colState]) {
		a.byID = new(idIndex)
	}
	a.places = prev.places
	for _, col := range [...]int{colX, colY, colZ, colNode, colFacing, colID, colStrength, colFaction, colProfile, colState} {
		if a.places == nil || !slices.Equal(a.columns[col], prev.columns[col]) {
			a.places = new(Places)
			break
		}
	}
}
