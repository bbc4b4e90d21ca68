package world

import (
	"encoding/binary"
	"slices"

	"github.com/kehai-mesh/kehai/internal/config"
	"github.com/kehai-mesh/kehai/internal/snapshot"
	"github.com/kehai-mesh/kehai/internal/suggest"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A gateBook holds the gates. Its slices are in order of name, and are copied
// before a change, since snapshots share them.
type gateBook struct {
	applied []snapshot.Gate // what the layers are summed under
	next    []snapshot.Gate // with every accepted change
	since   arrival         // the earliest update in next that no transition has taken up
}

func gateIndex(gates []snapshot.Gate, name string) int {
	return slices.IndexFunc(gates, func(g snapshot.Gate) bool { return g.Name == name })
}

func (w *World) changeGates(changes []msg.GateChange, by author, b *batch) {
	gates := slices.DeleteFunc(slices.Clone(w.gates.next), func(g snapshot.Gate) bool {
		return g.Forget != 0 && g.Forget < w.head.Tick
	})
	for row, change := range changes {
		gate := snapshot.Gate{Name: change.Name}
		i := gateIndex(gates, change.Name)
		if i >= 0 {
			gate = gates[i]
		}
		err := w.changeGate(&gate, change, by, gates)
		if err == nil && i < 0 && len(gates) >= msg.MaxGates {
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
			b.stray = binary.LittleEndian.AppendUint32(b.stray, uint32(row))
		}
	}
	snapshot.SortGates(gates)
	if !slices.Equal(gates, w.gates.next) {
		w.gates.next, w.gates.since = gates, earlier(w.gates.since, b.arrival)
	}
}

// changeGate applies a change to a copy of a gate, which is just a name if there is none.
func (w *World) changeGate(gate *snapshot.Gate, change msg.GateChange, by author, all []snapshot.Gate) *msg.Error {
	if !msg.ValidName(change.Name) {
		return msg.Errorf(msg.CodeInvalid, "a gate's name must be 1 to %d letters, digits, '_' or '-'", msg.MaxNameBytes)
	}
	switch by.against(gate.Writer, gate.Seq, gate.Since) {
	case concurrent:
		return errConflict
	case superseded:
		return nil
	case newer, repeated:
	}
	switch {
	case change.Remove && gate.Declared:
		return msg.Errorf(msg.CodeInvalid, "gate %q is in the world file; remove it there", change.Name)
	case change.Remove:
		gate.Box, gate.Forget = graph.Box{}, w.head.Tick+Horizon+1
	case change.Min != nil && change.Max != nil:
		low, high := *change.Min, *change.Max
		if !inRange(low[0], low[1], low[2]) || !inRange(high[0], high[1], high[2]) || low[0] > high[0] || low[1] > high[1] || low[2] > high[2] {
			return msg.Errorf(msg.CodeInvalid, "a gate's corners must be finite, with min no greater than max on each axis")
		}
		up := w.Config().Level.Up()
		gate.Box, gate.Forget = graph.Box{Min: up.In(low), Max: up.In(high)}, 0
	case change.Min != nil || change.Max != nil:
		return msg.Errorf(msg.CodeInvalid, "a gate needs both min and max, or neither")
	case gate.Forget != 0 || gateIndex(all, change.Name) < 0:
		var names []string
		for _, g := range all {
			if g.Forget == 0 {
				names = append(names, g.Name)
			}
		}
		return msg.Errorf(msg.CodeUnknownName, "a new gate needs a min and a max; %s", suggest.Unknown("gate", change.Name, names))
	}
	if gate.Writer != by.writer {
		gate.Since = w.head.Tick + 1
	}
	gate.Shut, gate.Writer, gate.Seq = change.Shut && !change.Remove, by.writer, by.seq
	return nil
}

// redeclare returns the gates as they are under a new config. Its boxes win,
// and a gate that a client has opened or shut stays that way.
func redeclare(gates []snapshot.Gate, from, to *config.World) []snapshot.Gate {
	var out []snapshot.Gate
	for _, g := range to.Gates {
		gate := snapshot.Gate{Name: g.Name, Shut: g.Shut}
		if i := gateIndex(gates, g.Name); i >= 0 && gates[i].Writer != 0 {
			gate = gates[i]
		}
		gate.Box, gate.Declared, gate.Forget = g.Box, true, 0
		out = append(out, gate)
	}
	for _, g := range gates {
		if !g.Declared && gateIndex(out, g.Name) < 0 {
			g.Box = graph.Box{Min: reorient(g.Box.Min, from, to), Max: reorient(g.Box.Max, from, to)}
			out = append(out, g)
		}
	}
	snapshot.SortGates(out)
	return out
}

// reorient returns the point that users call by the same coordinates on another config's level.
func reorient(v graph.Vec, from, to *config.World) graph.Vec {
	return to.Level.Up().In(from.Level.Up().Out(v))
}
