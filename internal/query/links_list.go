package query

import (
	"fmt"
	"slices"
	"sync"
	"weak"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A linkEntry is a link of the level file, of a changed level, or of both.
type linkEntry struct {
	msg.Link
	inFile  bool
	present bool
	closed  graph.Keys
	hash    uint64
}

func (e *linkEntry) openTo(keys graph.Keys) bool {
	return e.present && (e.closed == 0 || e.closed&keys != 0)
}

// The linkLists keep the entries of the last level that was asked about, so that polling an unchanged
// world costs little. The zero value is ready.
type linkLists struct {
	changed, all linkList
}

type linkList struct {
	mu      sync.Mutex
	level   weak.Pointer[graph.Level]
	entries []linkEntry
}

// of returns, in order, the links that may differ from the level file's. With all, it takes the file to have none.
func (c *linkLists) of(l *graph.Level, all bool) []linkEntry {
	list, build := &c.changed, changedLinks
	if all {
		list, build = &c.all, allLinks
	}
	list.mu.Lock()
	defer list.mu.Unlock()
	if list.level.Value() != l {
		list.level, list.entries = weak.Make(l), mergeEntries(build(l))
	}
	return list.entries
}

func allLinks(l *graph.Level) (entries []linkEntry) {
	for c := range graph.CellID(l.NumCells()) {
		entries = appendLinksFrom(entries, l, c)
	}
	return entries
}

func changedLinks(l *graph.Level) (entries []linkEntry) {
	base := l.Base()
	cells := l.AppendChangedCells(nil, base)
	for _, c := range cells {
		if int(c) < base.NumCells() {
			entries = appendLinksFrom(entries, base, c)
		}
	}
	for i := range entries {
		entries[i].inFile, entries[i].present = true, false
	}
	for _, c := range cells {
		if int(c) < l.NumCells() {
			entries = appendLinksFrom(entries, l, c)
		}
	}
	return entries
}

// appendLinksFrom appends the links that start in a cell.
func appendLinksFrom(entries []linkEntry, l *graph.Level, c graph.CellID) []linkEntry {
	for _, arcs := range [...][]graph.Arc{l.ArcsFrom(c), l.KeyedArcsFrom(c)} {
		for i := range arcs {
			if a := &arcs[i]; !a.Back {
				entries = append(entries, linkEntry{Link: publicLink(l, a), present: true, closed: a.Closed})
			}
		}
	}
	return entries
}

// publicLink returns the link of an arc that is not its way back.
func publicLink(l *graph.Level, a *graph.Arc) msg.Link {
	link := msg.Link{From: l.Up().Out(a.From.Pos), To: l.Up().Out(a.To.Pos), Kind: a.Kind.String(), Cost: a.Cost, ID: linkID(a)}
	if a.Link == graph.NoLink {
		isBack := func(b graph.Arc) bool {
			return b.Back && b.Link == a.Link && b.From == a.To && b.To == a.From && b.Cost == a.Cost
		}
		link.TwoWay = slices.ContainsFunc(l.ArcsFrom(a.To.Cell), isBack) || slices.ContainsFunc(l.KeyedArcsFrom(a.To.Cell), isBack)
		return link
	}
	// A cut cell can change the last digits of an end, which must not make it another link.
	given, base := &l.Links()[a.Link], l.Base()
	from, _ := base.Snap(given.From, base.DefaultReach())
	to, _ := base.Snap(given.To, base.DefaultReach())
	if max(from.Pos.Dist(a.From.Pos), to.Pos.Dist(a.To.Pos)) <= samePlace/2*l.Metre() {
		link.From, link.To = l.Up().Out(from.Pos), l.Up().Out(to.Pos)
	}
	link.TwoWay = given.TwoWay
	return link
}

// mergeEntries puts entries in order, makes one of those that are the same link, and hashes them.
func mergeEntries(entries []linkEntry) []linkEntry {
	slices.SortFunc(entries, func(a, b linkEntry) int { return a.Compare(b.Link) })
	merged := entries[:0]
	var text []byte
	for _, e := range entries {
		if n := len(merged) - 1; n >= 0 && merged[n].Link == e.Link {
			m := &merged[n]
			m.inFile, m.present, m.closed = m.inFile || e.inFile, m.present || e.present, m.closed|e.closed
			continue
		}
		text = fmt.Append(text[:0], e.Link)
		e.hash = xxhash.Sum64(text)
		merged = append(merged, e)
	}
	return merged
}
