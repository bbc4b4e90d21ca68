package mapcache

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Ground is a Level that maps are computed on. It knows how much of that each map depends on.
// It never changes, and may be used from several goroutines.
type Ground struct {
	Level *graph.Level
	// shortcuts are the arcs that cost less than the ground they cover, and no more than linkRange,
	// in order of their starts' X. Past one, influence may turn up anywhere.
	shortcuts []graph.Arc
	linkRange float64
}

// NewGround returns the ground of emissions that flow through links up to that range, which is 0 if none does.
func NewGround(level *graph.Level, linkRange float64) *Ground {
	g := &Ground{Level: level, linkRange: linkRange}
	if linkRange > 0 {
		g.addShortcuts(level.Arcs())
		g.sortShortcuts()
	}
	return g
}

// Next returns the ground of another Level of the same base.
func (g *Ground) Next(level *graph.Level) *Ground {
	next := &Ground{Level: level, linkRange: g.linkRange}
	if g.linkRange == 0 {
		return next
	}
	changed := level.AppendChangedCells(nil, g.Level)
	slices.Sort(changed)
	next.shortcuts = slices.DeleteFunc(slices.Clone(g.shortcuts), func(arc graph.Arc) bool {
		_, found := slices.BinarySearch(changed, arc.From.Cell)
		return found
	})
	for _, c := range changed {
		if int(c) < level.NumCells() {
			next.addShortcuts(level.ArcsFrom(c))
		}
	}
	next.sortShortcuts()
	return next
}

func (g *Ground) addShortcuts(arcs []graph.Arc) {
	for i := range arcs {
		if arc := &arcs[i]; arc.Cost <= g.linkRange && arc.Cost < arc.From.Pos.DistXZ(arc.To.Pos) {
			g.shortcuts = append(g.shortcuts, *arc)
		}
	}
}

func (g *Ground) sortShortcuts() {
	slices.SortFunc(g.shortcuts, func(a, b graph.Arc) int { return cmp.Compare(a.From.Pos.X, b.From.Pos.X) })
}

// Shortcuts returns the arcs by which a map may depend on ground that is past its Extent.
func (g *Ground) Shortcuts() []graph.Arc { return g.shortcuts }

// Key returns the key of the map at an anchor.
func (g *Ground) Key(e *influence.Emission, anchor influence.Pose) Key {
	k := Key{Anchor: anchor}
	if g.Level.GroundHash() == 0 {
		return k
	}
	at, reach := e.Extent(g.Level, anchor)
	if e.Spread == influence.Walk || e.Spread == influence.Radial {
		k.Ground = g.Level.HashGroundNear(at, reach)
	} else {
		k.Ground = g.Level.HashNear(at, reach)
	}
	if len(g.shortcuts) > 0 {
		for exit, left := range g.Exits(e, at, reach) {
			k.Ground += g.Level.HashGroundNear(exit, left)
		}
	}
	return k
}

// Exits yields the far end of each shortcut that influence from a point may take, with the most
// that can be left of its reach there.
func (g *Ground) Exits(e *influence.Emission, from graph.Vec, reach float64) iter.Seq2[graph.Vec, float64] {
	return func(yield func(graph.Vec, float64) bool) {
		if !e.TakesLinks() {
			return
		}
		most := map[int]float64{}
		g.followShortcuts(e.Links, from, reach, most)
		for i, left := range most {
			if !yield(g.shortcuts[i].To.Pos, left) {
				return
			}
		}
	}
}

// followShortcuts raises most, by shortcut, to what is left past it. It goes on from the one with
// the most left, so from each only once.
func (g *Ground) followShortcuts(kinds graph.LinkKinds, from graph.Vec, reach float64, most map[int]float64) {
	var open []int
	for {
		first := sort.Search(len(g.shortcuts), func(i int) bool { return g.shortcuts[i].From.Pos.X >= from.X-reach })
		for i := first; i < len(g.shortcuts) && g.shortcuts[i].From.Pos.X <= from.X+reach; i++ {
			arc := &g.shortcuts[i]
			left := reach - from.DistXZ(arc.From.Pos) - arc.Cost
			if was, seen := most[i]; left > was && kinds.Has(arc.Kind) {
				if most[i] = left; !seen {
					open = append(open, i)
				}
			}
		}
		if len(open) == 0 {
			return
		}
		best := slices.MaxFunc(open, func(a, b int) int { return cmp.Compare(most[a], most[b]) })
		open = slices.DeleteFunc(open, func(i int) bool { return i == best })
		from, reach = g.shortcuts[best].To.Pos, most[best]
	}
}
