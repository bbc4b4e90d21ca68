package snapshot

import (
	"iter"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Table holds a world's gates, obstacles and patches. It never changes: With and Without return
// a version that shares nearly all its memory. Two that are == are the same version. The zero value is empty.
type Table struct {
	// Floor is the oldest tick that a change may be stamped with. It is 0 unless
	// tombstones have been forgotten early.
	Floor msg.Tick

	entries [NumKinds]pmap.Map[pmap.String, *Entry]
	totals  [NumKinds]totals
}

// The totals are of a kind's live entries.
type totals struct{ live, sources, bytes, cells int }

// Count returns the number of live entries of a kind.
func (t Table) Count(kind Kind) int { return t.totals[kind].live }

// Sources returns the number of live entries that have a Source.
func (t Table) Sources() int { return t.totals[Patch].sources + t.totals[BakedTile].sources }

// PatchSize returns the sum of each patch's Entry.Size.
func (t Table) PatchSize() (bytes, cells int) { return t.totals[Patch].bytes, t.totals[Patch].cells }

// BakedBytes returns the size of the baked tiles' sources.
func (t Table) BakedBytes() int { return t.totals[BakedTile].bytes }

// WithAll returns the table with another's entries of a kind in the place of its own.
func (t Table) WithAll(kind Kind, of Table) Table {
	t.entries[kind], t.totals[kind] = of.entries[kind], of.totals[kind]
	return t
}

// Only returns a table of nothing but t's entries of some kinds.
func (t Table) Only(kinds ...Kind) (only Table) {
	for _, kind := range kinds {
		only = only.WithAll(kind, t)
	}
	return only
}

// Get returns an entry, or nil.
func (t Table) Get(key Key) *Entry {
	e, _ := t.entries[key.Kind].Get(pmap.String(key.Name))
	return e
}

// With returns the table with an entry added, or in the place of that of its key.
func (t Table) With(e *Entry) Table {
	if was := t.Get(e.Key); was == nil || *was != *e {
		t.count(was, -1)
		t.count(e, 1)
		t.entries[e.Kind] = t.entries[e.Kind].Set(pmap.String(e.Name), e)
	}
	return t
}

// Without returns the table with no trace of an entry.
func (t Table) Without(key Key) Table {
	t.count(t.Get(key), -1)
	t.entries[key.Kind] = t.entries[key.Kind].Delete(pmap.String(key.Name))
	return t
}

func (t *Table) count(e *Entry, sign int) {
	if e.Live() {
		bytes, cells := e.Size()
		sum := &t.totals[e.Kind]
		sum.live, sum.bytes, sum.cells = sum.live+sign, sum.bytes+sign*bytes, sum.cells+sign*cells
		if e.Source != nil {
			sum.sources += sign
		}
	}
}

// All yields the entries of a kind, tombstones too, in an order that depends only on their names.
func (t Table) All(kind Kind) iter.Seq[*Entry] { return values(t.entries[kind].All()) }

// Group is All for one of the pmap.Groups.
func (t Table) Group(kind Kind, group int) iter.Seq[*Entry] {
	return values(t.entries[kind].Group(group))
}

func values(pairs iter.Seq2[pmap.String, *Entry]) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		pairs(func(_ pmap.String, e *Entry) bool { return yield(e) })
	}
}

// Sorted returns the live entries of a kind whose names start with prefix, in order of name.
func (t Table) Sorted(kind Kind, prefix string) []*Entry {
	entries := appendMatches(nil, t.All(kind), prefix)
	slices.SortFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func appendMatches(dst []*Entry, entries iter.Seq[*Entry], prefix string) []*Entry {
	for e := range entries {
		if e.Live() && strings.HasPrefix(e.Name, prefix) {
			dst = append(dst, e)
		}
	}
	return dst
}

// Diff yields each entry that differs from old's, as it was and as it is. One of the two is nil if
// its table lacks it. Between versions of one table, the cost follows the difference.
func (t Table) Diff(old Table) iter.Seq2[*Entry, *Entry] {
	return func(yield func(was, is *Entry) bool) {
		for kind := range NumKinds {
			for _, change := range t.entries[kind].Diff(old.entries[kind]) {
				if !yield(change.Old, change.New) {
					return
				}
			}
		}
	}
}

// Edit returns what turns the ground of old into that of t. Both must be of one base level.
func (t Table) Edit(old Table) (edit graph.Edit) {
	for was, is := range t.Diff(old) {
		if was.Blocking() && is.Blocking() && was.Solid == is.Solid {
			continue
		}
		if was.Blocking() {
			edit.Remove = append(edit.Remove, was.Solid)
		}
		if is.Blocking() {
			edit.Add = append(edit.Add, is.Solid)
		}
		switch source := is.LiveSource(); {
		case source.Same(was.LiveSource()):
		case source == nil:
			edit.RemovePatches = append(edit.RemovePatches, was.Name)
		default:
			edit.AddPatches = append(edit.AddPatches, is.Patch)
		}
	}
	return edit
}

// Carve returns the ground of t, given that of old. numbering is as in a graph.Edit.
func (t Table) Carve(old Table, ground *graph.Level, numbering graph.Numbering) (*graph.Level, error) {
	edit := t.Edit(old)
	edit.Numbering = numbering
	return links.Apply(ground, edit)
}
