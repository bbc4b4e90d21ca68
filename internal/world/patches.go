package world

import (
	"errors"
	"fmt"
	"sync"

	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// readPatch gives an entry its patch. One that a reload under way could not keep is refused.
func (w *World) readPatch(e *snapshot.Entry, change *msg.PatchChange) *msg.Error {
	level := w.Config().Level
	source, why := patchSource(change, level.Up())
	if why != nil {
		return why
	}
	e.Source = snapshot.NewSource(source)
	if was := w.gates.next.Get(e.Key); e.Source.Same(was.LiveSource()) {
		e.Source, e.Patch, e.Shape = was.Source, was.Patch, was.Shape
		return nil
	}
	var err error
	if e.Patch, err = newPatch(level, e.Name, source); err != nil {
		return msg.Errorf(msg.CodeInvalid, "the patch is bad: %v", err)
	}
	e.Shape = e.Patch.Bounds()
	if coming := w.Coming(); coming != nil && coming.Level != level {
		if _, err := w.rebuilt.on(coming.Level, e, level.Up()); err != nil {
			return msg.Errorf(msg.CodeInvalid, "the world is moving to a new level that the patch does not suit: %v", err)
		}
	}
	return nil
}

// newPatch is Level.NewPatch that also refuses geometry which the level cannot be baked with.
func newPatch(level *graph.Level, name string, source []byte) (*graph.Patch, error) {
	p, err := level.NewPatch(name, source)
	if err == nil && p.Kind() == graph.GeometryPatch {
		if _, err := bakejob.TilesOf(level, p); err != nil {
			return nil, err
		}
	}
	return p, err
}

// rebuiltPatches keeps what a coming level has made of patches, since a reload asks in each of its passes.
// It is safe for concurrent use.
type rebuiltPatches struct {
	mu      sync.Mutex
	patches map[patchOn]*graph.Patch
}

type patchOn struct {
	source *snapshot.Source
	level  *graph.Level
}

func (r *rebuiltPatches) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.patches = nil
}

// on returns what a level makes of an entry's patch, whose own level had that up axis.
func (r *rebuiltPatches) on(level *graph.Level, e *snapshot.Entry, up graph.Axis) (*graph.Patch, error) {
	if up != level.Up() {
		return nil, errors.New("the level has another up axis")
	}
	key := patchOn{e.Source, level}
	r.mu.Lock()
	defer r.mu.Unlock()
	if patch := r.patches[key]; patch != nil {
		return patch, nil
	}
	if r.patches == nil || len(r.patches) > 2*msg.MaxPatches {
		r.patches = map[patchOn]*graph.Patch{}
	}
	patch, err := newPatch(level, e.Name, e.Source.Bytes)
	r.patches[key] = patch
	return patch, err
}

// move returns a table with its patches made for another level.
func (r *rebuiltPatches) move(t snapshot.Table, up graph.Axis, to *graph.Level) (snapshot.Table, error) {
	for _, was := range t.Sorted(snapshot.Patch, "") {
		patch, err := r.on(to, was, up)
		if err != nil {
			return t, fmt.Errorf("its level does not suit patch %q: %w; remove that patch first", was.Name, err)
		}
		e := *was
		e.Patch = patch
		t = t.With(&e)
	}
	if _, cells := t.PatchSize(); cells > msg.MaxTotalPatchCells {
		return t, fmt.Errorf("its level would cut the patches into over %d cells; remove some first", msg.MaxTotalPatchCells)
	}
	return t, nil
}
