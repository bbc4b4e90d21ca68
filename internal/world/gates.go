package world

import (
	"encoding/binary"
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A gateTable holds the gates. Its slices are in order of name, and are copied
// before a change, since snapshots share them.
type gateTable struct {
	applied []snapshot.Gate  // what the layers are summed under
	next    []snapshot.Gate  // with every accepted change
	since   ordering.Arrival // the earliest update in next that no transition has taken up
}

func gateIndex(gates []snapshot.Gate, name string) int {
	return slices.IndexFunc(gates, func(g snapshot.Gate) bool { return g.Name == name })
}

// countGates counts the gates, with recent removals but not those that have left the world file.
func countGates(gates []snapshot.Gate) (n int) {
	for _, g := range gates {
		if g.ForgetAt != snapshot.Never {
			n++
		}
	}
	return n
}

func (w *World) changeGates(changes []msg.GateChange, by ordering.Author, b *unacked) {
	gates := slices.DeleteFunc(slices.Clone(w.gates.next), func(g snapshot.Gate) bool {
		return g.ForgetAt != 0 && g.ForgetAt < w.head.Tick
	})
	for row, change := range changes {
		gate := snapshot.Gate{Name: change.Name}
		i := gateIndex(gates, change.Name)
		if i >= 0 {
			gate = gates[i]
		}
		err := w.changeGate(&gate, change, by, gates)
		if err == nil && (i < 0 || gates[i].ForgetAt == snapshot.Never) && countGates(gates) >= msg.MaxGates {
			err = msg.Errorf(msg.CodeLimit, "the world has %d gates already, counting recent removals; remove some", msg.MaxGates)
		}
		switch {
		case err != nil:
			b.refuse(row, err)
			continue
		case i >= 0:
			gates[i] = gate
		default:
			gates = append(gates, gate)
		}
		if change.Shut && gate.Shut && !w.Config().Level.Block([]graph.Box{gate.Box}).Any() {
			b.offMesh = binary.LittleEndian.AppendUint32(b.offMesh, uint32(row))
		}
	}
	snapshot.SortGates(gates)
	if !slices.Equal(gates, w.gates.next) {
		w.gates.next, w.gates.since = gates, ordering.Earlier(w.gates.since, b.arrival)
	}
}

// changeGate applies a change to a copy of a gate, which is just a name if there is none. Where a
// gate is and whether it is shut are ordered apart, so a shutting that overtakes a move keeps both.
func (w *World) changeGate(gate *snapshot.Gate, change msg.GateChange, by ordering.Author, all []snapshot.Gate) *msg.Error {
	if !msg.ValidName(change.Name) {
		return msg.Errorf(msg.CodeInvalid, "a gate's name must be 1 to %d letters, digits, '_' or '-'", msg.MaxNameBytes)
	}
	state, place := by.Against(gate.Version), ordering.Superseded
	if change.Remove || change.Min != nil || change.Max != nil {
		place = by.Against(gate.Placed)
	}
	switch {
	case state == ordering.Concurrent || place == ordering.Concurrent:
		return ordering.ErrConflict
	case place == ordering.Newer || place == ordering.Repeated && state != ordering.Superseded:
		if err := w.placeGate(gate, change); err != nil {
			return err
		}
		gate.Placed = by.After(gate.Placed, w.head.Tick+1)
	case state != ordering.Superseded && (gate.ForgetAt != 0 || gateIndex(all, change.Name) < 0):
		var names []string
		for _, g := range all {
			if g.ForgetAt == 0 {
				names = append(names, g.Name)
			}
		}
		return msg.Errorf(msg.CodeUnknownName, "a new gate needs a min and a max; %s", suggest.Unknown("gate", change.Name, names))
	}
	if state != ordering.Superseded {
		gate.Shut, gate.Version = change.Shut && !change.Remove, by.After(gate.Version, w.head.Tick+1)
	}
	return nil
}

// placeGate adds, moves or removes a gate.
func (w *World) placeGate(gate *snapshot.Gate, change msg.GateChange) *msg.Error {
	switch {
	case change.Remove && gate.Declared:
		return msg.Errorf(msg.CodeInvalid, "gate %q is in the world file; remove it there", change.Name)
	case change.Remove:
		gate.Box, gate.Shut, gate.ForgetAt = graph.Box{}, false, w.head.Tick+ordering.Horizon+1
	case change.Min == nil || change.Max == nil:
		return msg.Errorf(msg.CodeInvalid, "a gate needs both min and max, or neither")
	default:
		low, high := *change.Min, *change.Max
		if !inRange(low[0], low[1], low[2]) || !inRange(high[0], high[1], high[2]) || low[0] > high[0] || low[1] > high[1] || low[2] > high[2] {
			return msg.Errorf(msg.CodeInvalid, "a gate's corners must be finite, with min no greater than max on each axis")
		}
		up := w.Config().Level.Up()
		gate.Box, gate.ForgetAt = graph.Box{Min: up.In(low), Max: up.In(high)}, 0
	}
	if !gate.Declared {
		gate.FileBox, gate.WasShut = graph.Box{}, false
	}
	return nil
}
