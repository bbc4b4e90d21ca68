package links

import (
	"sync"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Apply returns a level after an edit. If the level has [Settings], links are generated again round
// each change. Either way, those that no longer hold are gone.
func Apply(l *graph.Level, edit graph.Edit) (*graph.Level, error) {
	file := fileLinksOf(l.Base())
	if file == nil {
		return l.Apply(edit, nil)
	}
	return l.Apply(edit, newLinker(l.Base(), file))
}

// The fileLinks are what every edit needs to know of a base.
type fileLinks struct {
	options   Options
	blocks    blockGrid
	generated map[graph.Tile][]graph.LinkID // by their start
	arcs      map[block][]graph.Arc         // of every link, by their start
	sampled   sync.Map                      // the []candidate of each block that a solid has come near
}

type fileLinksKey struct{}

// fileLinksOf returns nil for a base that has no settings.
func fileLinksOf(base *graph.Level) *fileLinks {
	return base.Derived(fileLinksKey{}, func(base *graph.Level) any { return newFileLinks(base) }).(*fileLinks)
}

func newFileLinks(base *graph.Level) *fileLinks {
	o := Settings(base)
	if o == nil {
		return nil
	}
	f := &fileLinks{options: *o, generated: map[graph.Tile][]graph.LinkID{}, arcs: map[block][]graph.Arc{}}
	f.blocks = newBlockGrid(base, max(16*base.Metre(), newJumpFinder(base, o).reach, 2*o.apart(base.Metre())))
	for id, link := range base.Links() {
		if t := base.TileAt(link.From); link.Generated {
			f.generated[t] = append(f.generated[t], graph.LinkID(id))
		}
	}
	for _, arc := range base.Arcs() {
		b := f.blocks.of(base.TileAt(arc.From.Pos))
		f.arcs[b] = append(f.arcs[b], arc)
	}
	return f
}

// spares returns a block's candidates on the base, which are found when first asked for.
func (f *fileLinks) spares(b block, find func() []candidate) []candidate {
	found, ok := f.sampled.Load(b)
	if !ok {
		found, _ = f.sampled.LoadOrStore(b, find())
	}
	return found.([]candidate)
}
