package world

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// redeclare returns the gates, whose boxes are on a level with that up axis, as they are under a new
// config. What clients have done to a gate stays, but that an Edit of its box moves it. A gate that
// leaves the file is remembered, since the file may be half saved, or an older one.
func redeclare(gates []snapshot.Gate, up graph.Axis, to *config.Config, cause ReloadCause) []snapshot.Gate {
	declared := make(map[string]config.Gate, len(to.Gates))
	for _, g := range to.Gates {
		declared[g.Name] = g
	}
	reorient := func(b graph.Box) graph.Box {
		return graph.Box{Min: to.Level.Up().In(up.Out(b.Min)), Max: to.Level.Up().In(up.Out(b.Max))}
	}
	var out, gone []snapshot.Gate
	for _, g := range gates {
		g.Box, g.FileBox = reorient(g.Box), reorient(g.FileBox)
		switch file, inFile := declared[g.Name]; {
		case inFile:
			out = append(out, declare(g, file, cause))
			delete(declared, g.Name)
		case g.ForgetAt == snapshot.Never:
			gone = append(gone, g)
		case !g.Declared:
			out = append(out, g)
		case g.Writer != 0:
			g.Declared, g.ForgetAt, g.Shut, g.WasShut = false, snapshot.Never, false, g.Shut
			gone = append(gone, g)
		}
	}
	for _, file := range declared {
		out = append(out, declare(snapshot.Gate{Name: file.Name}, file, cause))
	}
	// Past MaxGates, those whose present writer came first are forgotten.
	slices.SortStableFunc(gone, func(a, b snapshot.Gate) int { return cmp.Compare(b.Since, a.Since) })
	out = append(out, gone[:min(len(gone), msg.MaxGates)]...)
	snapshot.SortGates(out)
	return out
}

// declare returns a gate as it is once a world file has it.
func declare(g snapshot.Gate, file config.Gate, cause ReloadCause) snapshot.Gate {
	removed := g.ForgetAt != 0 && g.ForgetAt != snapshot.Never
	moved := g.Writer != 0 && !removed && g.Box != g.FileBox
	if !moved || cause == Edit && file.Shape.Box != g.FileBox {
		g.Box = file.Shape.Box
	}
	switch {
	case g.Writer == 0 || removed:
		g.Shut = file.Shut
	case g.ForgetAt == snapshot.Never:
		g.Shut = g.WasShut
	}
	g.Declared, g.FileBox, g.ForgetAt, g.WasShut = true, file.Shape.Box, 0, false
	return g
}

// withFileBoxes returns gates with the FileBox that a stored tick need not have.
func withFileBoxes(gates []snapshot.Gate, cfg *config.Config) []snapshot.Gate {
	gates = slices.Clone(gates)
	for _, file := range cfg.Gates {
		if i := gateIndex(gates, file.Name); i >= 0 {
			gates[i].FileBox = file.Shape.Box
		}
	}
	return gates
}
