package world

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// redeclare returns a table, which is of the level from, as it is under a new config, or why it can't be.
// It may be called on any goroutine.
func (w *World) redeclare(t snapshot.Table, from *graph.Level, to *config.Config, cause ReloadCause) (_ snapshot.Table, err error) {
	if from != to.Level {
		if t, err = w.rebuilt.move(t, from.Up(), to.Level); err != nil {
			return t, err
		}
	}
	return redeclareGates(reorient(t, from.Up(), to.Level.Up()), to, cause)
}

// redeclareNext moves the accepted changes to a config that checkReload has passed.
func (w *World) redeclareNext(from *graph.Level, to *config.Config, cause ReloadCause) {
	next, _ := w.redeclare(w.gates.next, from, to, cause)
	w.gates.moveTo(next)
}

// restoreTable returns a saved table as it is under a config.
func restoreTable(saved *SavedState, cfg *config.Config, cores int) (snapshot.Table, error) {
	t, err := new(rebuiltPatches).move(saved.Table, saved.Up, cfg.Level)
	if err == nil {
		t, err = rebake(t, saved.Table, cfg.Level, cores)
	}
	if err != nil {
		return t, err
	}
	return redeclareGates(reorient(t, saved.Up, cfg.Level.Up()), cfg, Edit)
}

// reorient keeps gates and obstacles where they are in the level's own axes, when another of those is up.
func reorient(t snapshot.Table, from, to graph.Axis) snapshot.Table {
	if from == to {
		return t
	}
	turn := func(b graph.Box) graph.Box {
		return graph.Box{Min: to.In(from.Out(b.Min)), Max: to.In(from.Out(b.Max))}
	}
	for _, was := range t.Diff(snapshot.Table{}) {
		e := *was
		e.Box, e.File.Box = turn(e.Box), turn(e.File.Box)
		t = t.With(&e)
	}
	return t
}

// redeclareGates gives a table the gates and keys of a config. What clients have done to a gate stays,
// but that an Edit of its shape moves it. A gate that leaves the file is remembered, since the file may
// be half saved, or an older one. The table is good even with an error.
func redeclareGates(t snapshot.Table, to *config.Config, cause ReloadCause) (snapshot.Table, error) {
	inFile := make(map[string]bool, len(to.Gates))
	for _, g := range to.Gates {
		file := snapshot.DeclaredGate(to, g)
		t, inFile[g.Name] = t.With(declare(t.Get(file.Key), file, cause)), true
	}
	var gone []*snapshot.Entry
	for was := range t.All(snapshot.Gate) {
		switch g := *was; {
		case inFile[g.Name] || g.Removed():
		case g.ForgetAt == snapshot.Never:
			gone = append(gone, was)
		case !g.Declared:
			g.Keys = to.KeysFor(g.Name)
			t = t.With(&g)
		case g.Writer == 0:
			t = t.Without(g.Key)
		default:
			g.Declared, g.ForgetAt, g.Shut, g.WasShut = false, snapshot.Never, false, g.Shut
			t, gone = t.With(&g), append(gone, &g)
		}
	}
	// Past MaxGates, those whose present writer came first are forgotten.
	slices.SortStableFunc(gone, func(a, b *snapshot.Entry) int { return cmp.Compare(b.Since, a.Since) })
	for _, g := range gone[min(len(gone), msg.MaxGates):] {
		t = t.Without(g.Key)
	}
	if t.Count(snapshot.Gate) > msg.MaxGates {
		return t, fmt.Errorf("with those added at run time it has over %d gates; remove some", msg.MaxGates)
	}
	return t, nil
}

// declare returns a gate, which may be nil, as it is once a world file has it.
func declare(was, file *snapshot.Entry, cause ReloadCause) *snapshot.Entry {
	if was == nil {
		return file
	}
	g := *file
	g.Version, g.Placed = was.Version, was.Placed
	if was.Writer == 0 || was.Removed() {
		return &g
	}
	g.Shut = was.Shut || was.WasShut
	moved := was.Shape != was.File.Shape || was.Blocks != was.File.Blocks
	if moved && (cause != Edit || file.File == was.File) {
		g.Shape, g.Blocks = was.Shape, was.Blocks
	}
	return &g
}
