package graph

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Linker generates links where the ground has changed.
type Linker interface {
	// Margin returns how far from a solid or a patch, in plan, generated links can differ from the file's.
	Margin() float64
	// Generate returns all the generated links that start in a tile. They must depend only on the
	// ground and the solids within the margin. The level's arcs are not ready.
	Generate(l *Level, t Tile) []Link
}

// A liveLink is a link of the file, of a patch, or generated anew.
type liveLink struct {
	Link
	id   LinkID
	box  Box
	hash uint64
}

func (link *liveLink) Box() *Box    { return &link.box }
func (link *liveLink) Hash() uint64 { return link.hash }

func newLiveLink(link Link, id LinkID) *liveLink {
	link.fillCost()
	var h hasher
	h.vec(link.From)
	h.vec(link.To)
	h.add(math.Float64bits(link.Cost), uint64(link.Kind), uint64(link.Layers))
	h.flag(link.TwoWay)
	h.flag(link.Generated)
	return &liveLink{link, id, geom.BoxOf(link.From, link.To), uint64(h)}
}

// The linkChanges say how the generated links that start in a tile differ from the file's.
type linkChanges struct{ dropped, added []*liveLink }

// eachLink visits the links, dropped ones included, whose boxes overlap b.
func (l *Level) eachLink(b Box, visit func(*liveLink) bool) bool {
	return l.lazy.fileLinks().Overlapping(b, visit) && l.extraLinks.Overlapping(b, visit)
}

// relink generates links anew near what has changed, and then redoes the arcs of each link that came,
// went, has an end on changed ground, or passes a changed solid.
func (e *editor) relink(linker Linker) {
	var removed, added []*liveLink
	for _, p := range e.changedPatches {
		if e.hasPatch(p) {
			added = append(added, p.links...)
		} else {
			removed = append(removed, p.links...)
		}
	}
	affected := map[*liveLink]bool{}
	if linker != nil {
		for _, at := range e.tilesNearChanges(linker.Margin()) {
			was, _ := e.relinked.Get(at)
			was, is := cmp.Or(was, new(linkChanges)), e.generate(linker, at)
			removed, added = append(removed, was.added...), append(added, is.added...)
			for _, link := range slices.Concat(was.dropped, is.dropped) {
				affected[link] = true
			}
			if len(is.dropped)+len(is.added) == 0 {
				e.relinked = e.relinked.Delete(at)
			} else {
				e.relinked = e.relinked.Set(at, is)
			}
		}
	}
	e.extraLinks, _ = e.extraLinks.With(removed, added)
	if len(e.links) == 0 && e.extraLinks.Empty() && e.old.extraLinks.Empty() {
		return
	}

	// Equal links may have several addresses, so each level is asked for its own in the same places.
	var places []Box
	for _, link := range slices.Concat(removed, added) {
		places = append(places, geom.BoxOf(link.From))
	}
	reach := e.DefaultReach()
	for _, s := range e.recuts {
		places = append(places, s.bounds(e.Level).Grown(2*reach.Side, 2*reach.Vertical))
	}
	linksOf := func(l *Level) []*liveLink {
		found := maps.Clone(affected)
		for _, b := range places {
			l.eachLink(b, func(link *liveLink) bool {
				if b.Meets(link.From, link.From) || b.Meets(link.To, link.To) {
					found[link] = true
				}
				return true
			})
		}
		for _, s := range e.changedSolids {
			b := s.feet.Bounds.Grown(reach.Side, reach.Vertical)
			l.eachLink(b, func(link *liveLink) bool {
				if b.Meets(link.From, link.To) {
					found[link] = true
				}
				return true
			})
		}
		return slices.Collect(maps.Keys(found))
	}
	edits := map[CellID]*[2][]Arc{} // to take from each cell, and to give it
	for which, l := range [2]*Level{e.old, e.Level} {
		for _, link := range linksOf(l) {
			for _, arc := range l.arcsOf(link) {
				c := arc.From.Cell
				if which == 0 && (e.fresh[c] || e.cells.at(uint32(c)) == deadCell) {
					continue
				}
				if edits[c] == nil {
					edits[c] = new([2][]Arc)
				}
				edits[c][which] = append(edits[c][which], arc)
			}
		}
	}
	for c, edit := range edits {
		e.editArcs(c, edit[0], edit[1])
	}
}

// fewTiles is the most tiles that are quicker to take than to search for ground.
const fewTiles = 1024

// tilesNearChanges returns the tiles that may have or have had ground within margin of a changed solid or patch.
func (e *editor) tilesNearChanges(margin float64) []Tile {
	tiles := map[Tile]bool{}
	add := func(changed Box) {
		near := changed.Grown(margin, math.Inf(1))
		low, high := e.TileAt(near.Min), e.TileAt(near.Max)
		if (float64(high.X)-float64(low.X)+1)*(float64(high.Z)-float64(low.Z)+1) <= fewTiles {
			for z := low.Z; z <= high.Z; z++ {
				for x := low.X; x <= high.X; x++ {
					tiles[Tile{x, z}] = true
				}
			}
			return
		}
		whole := e.TileBounds(low)
		whole.Max = e.TileBounds(high).Max
		note := func(s source) bool {
			b := s.bounds(e.Level).Grown(joinTolerance*e.metre, 0)
			first, last := e.TileAt(b.Min), e.TileAt(b.Max)
			for z := max(first.Z, low.Z); z <= min(last.Z, high.Z, first.Z+2); z++ {
				for x := max(first.X, low.X); x <= min(last.X, high.X, first.X+2); x++ {
					tiles[Tile{x, z}] = true
				}
			}
			return true
		}
		whole = whole.Grown(joinTolerance*e.metre, 0)
		e.eachSource(whole, note)
		e.old.patches.Overlapping(whole, func(p *Patch) bool { return p.eachSource(whole, note) })
	}
	for _, s := range e.changedSolids {
		add(s.box)
	}
	for _, p := range slices.Concat(e.changedPatches, e.changedGeometry) {
		add(p.box)
	}
	return slices.SortedFunc(maps.Keys(tiles), Tile.Compare)
}

// generate returns how a tile's generated links differ from the file's.
func (e *editor) generate(linker Linker, at Tile) *linkChanges {
	square, changes := e.TileBounds(at), new(linkChanges)
	reachesTile := func(b *Box) bool {
		near := b.Grown(linker.Margin(), 0)
		low, high := e.TileAt(near.Min), e.TileAt(near.Max)
		return low.X <= at.X && at.X <= high.X && low.Z <= at.Z && at.Z <= high.Z
	}
	round := square.Grown(linker.Margin()+e.spacing, 0)
	apart := func(p *Patch) bool { return !reachesTile(&p.box) }
	if e.patches.Overlapping(round, apart) && e.geometryPatches.Overlapping(round, apart) &&
		e.solids.Overlapping(round, func(s *placed) bool { return s.Blocks&BlocksWalk == 0 || !reachesTile(&s.box) }) {
		return changes
	}
	for _, link := range linker.Generate(e.Level, at) {
		link.Generated = true
		changes.added = append(changes.added, newLiveLink(link, NoLink))
	}
	e.lazy.fileLinks().Overlapping(square, func(link *liveLink) bool {
		if !link.Generated || e.TileAt(link.From) != at {
			return true
		}
		if i := slices.IndexFunc(changes.added, func(other *liveLink) bool { return other.Link == link.Link }); i >= 0 {
			changes.added = slices.Delete(changes.added, i, i+1)
		} else {
			changes.dropped = append(changes.dropped, link)
		}
		return true
	})
	return changes
}

// arcsOf returns the directions of a link that anyone can take on this level.
func (l *Level) arcsOf(link *liveLink) []Arc {
	if changes, ok := l.relinked.Get(l.TileAt(link.From)); ok && slices.Contains(changes.dropped, link) {
		return nil
	}
	from, startIsOn := l.groundAt(link, link.From)
	to, endIsOn := l.groundAt(link, link.To)
	if !startIsOn || !endIsOn {
		return nil
	}
	closed := both(both(l.Closed(from.Cell), l.Closed(to.Cell)), l.barring(from.Pos, to.Pos))
	if closed == MasterKey {
		return nil
	}
	arcs := link.appendArcs(nil, link.id, from, to)
	for i := range arcs {
		arcs[i].Closed = closed
	}
	return arcs
}

// groundAt returns the ground, open or closed, that an end of a link is on. An end of one of the
// file's stays where it is, or follows a patch a little way: it does not move round a solid.
func (l *Level) groundAt(link *liveLink, end Vec) (Spot, bool) {
	reach := l.DefaultReach()
	if link.id != NoLink {
		spot, _ := l.Base().Snap(end, reach)
		if l.cells.at(uint32(spot.Cell)) != deadCell {
			return spot, true
		}
		end, reach = spot.Pos, Reach{Side: l.metre, Vertical: min(2*l.climb, reach.Vertical) + float64(joinTolerance*l.metre)}
	}
	if link.Generated {
		reach.Side = float64(joinTolerance * l.metre)
	}
	return l.SnapWith(end, reach, MasterKey)
}

// editArcs takes some arcs from a cell and gives it others.
func (e *editor) editArcs(c CellID, take, give []Arc) {
	was := slices.Concat(e.ArcsFrom(c), e.KeyedArcsFrom(c))
	arcs := slices.Clone(was)
	for _, arc := range take {
		if i := slices.Index(arcs, arc); i >= 0 {
			arcs = slices.Delete(arcs, i, i+1)
		}
	}
	arcs = append(arcs, give...)
	slices.SortFunc(arcs, compareArcs)
	if slices.Equal(arcs, was) && !slices.ContainsFunc(arcs, func(a Arc) bool { return e.fresh[a.To.Cell] }) {
		return
	}
	open := slices.IndexFunc(arcs, func(a Arc) bool { return a.Closed != 0 })
	if open < 0 {
		open = len(arcs)
	}
	v := e.own(c)
	v.more = &cellExtras{v.more.overflow, arcs[:open:open], arcs[open:]}
	e.tile(e.tileOf(v.source))
}

// compareArcs puts open arcs first, and the file's in its order.
func compareArcs(a, b Arc) int {
	rank := func(arc Arc) int {
		if arc.Back {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.Closed, b.Closed), cmp.Compare(a.Link, b.Link), cmp.Compare(rank(a), rank(b)),
		compareVecs(a.From.Pos, b.From.Pos), compareVecs(a.To.Pos, b.To.Pos),
		cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Layers, b.Layers))
}

// sameWay reports whether two arcs are the same but for the IDs of their cells.
func sameWay(a, b Arc) bool { return compareArcs(a, b) == 0 }
