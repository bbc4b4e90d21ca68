package links

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A linker is the [graph.Linker] for one edit. A tile's links are those of the file that still
// hold, and then those that the changes nearby call for.
type linker struct {
	file   *fileLinks
	base   *graph.Level
	onBase *jumpFinder
	apart  float64

	level    *graph.Level // the changed level, which the rest is about
	finder   *jumpFinder
	holding  map[graph.LinkID]heldLink
	proposed map[block][]jump // by their samples
	placed   map[block][]jump // by their starts
	solids   []graph.Solid    // scratch
}

func newLinker(base *graph.Level, file *fileLinks) *linker {
	return &linker{file: file, base: base, onBase: newJumpFinder(base, &file.options), apart: file.options.apart(base.Metre())}
}

// rivalry returns how far from a link's start the samples are whose jumps can decide whether it is
// placed. Half of the reach leads to its middle, and half from the last rival's middle to a sample.
// The rivals are in a chain of up to four squares: see [linker.compare].
func (k *linker) rivalry() float64 { return k.onBase.reach + float64(5*k.apart) }

// Margin adds to the rivalry what a sample's jump depends on: the segments of its block, and the short walks between its ends.
func (k *linker) Margin() float64 {
	s := k.onBase
	longest := geom.Vec2{X: s.reach, Z: s.deepest}.Len()
	return k.rivalry() + max(k.file.blocks.size()+float64(wholeSegment*s.metre)+k.base.Spacing(), float64(2*longest), float64(3*k.apart)+s.reach) + s.o.AgentRadius + s.metre
}

// Generate returns the generated links that start in a tile.
func (k *linker) Generate(l *graph.Level, t graph.Tile) []graph.Link {
	if k.level != l {
		k.level, k.finder = l, newJumpFinder(l, &k.file.options)
		k.holding, k.proposed, k.placed = map[graph.LinkID]heldLink{}, map[block][]jump{}, map[block][]jump{}
	}
	var links []graph.Link
	for _, id := range k.file.generated[t] {
		if k.held(id).holds {
			links = append(links, l.Links()[id])
		}
	}
	b := k.file.blocks.of(t)
	placed, known := k.placed[b]
	if !known {
		placed = k.place(b)
		k.placed[b] = placed
	}
	for _, j := range placed {
		if l.TileAt(j.from.Pos) == t {
			links = append(links, j.link())
		}
	}
	return links
}

// place returns the new links that start in a block.
func (k *linker) place(b block) (placed []jump) {
	l := k.level
	startsHere := func(j jump) bool { return k.file.blocks.of(l.TileAt(j.from.Pos)) == b }
	if !slices.ContainsFunc(k.proposedNear(b, k.finder.reach+l.Metre()), startsHere) {
		return nil
	}
	jumps := k.proposedNear(b, k.rivalry()+l.Metre())
	slices.SortFunc(jumps, k.compare)
	grid := newLinkGrid(l, k.finder.o)
	for _, j := range jumps {
		if !grid.covers(j) {
			if grid.add(j); startsHere(j) {
				placed = append(placed, j)
			}
		}
	}
	return placed
}

// compare gives the order in which new jumps are placed, each unless it repeats an earlier one.
//
// In any plain order, one jump could displace the next all along a ledge, and blocks would have to agree
// about the far end of it. So the squares that hold the jumps' middles are given four colours, and taken
// colour by colour. Repeats are in one square or in neighbours, which differ in colour, so a chain of
// them visits at most four.
func (k *linker) compare(a, b jump) int {
	rank := func(j *jump) []float64 {
		middle := j.from.Pos.Lerp(j.to.Pos, 0.5)
		x, z := int(math.Floor(middle.X/k.apart)), int(math.Floor(middle.Z/k.apart))
		oneWay := 1.0
		if j.twoWay {
			oneWay = 0
		}
		from, to := j.from.Pos, j.to.Pos
		return []float64{float64(x&1 + z&1*2), float64(min(j.keys, 1)), oneWay, from.X, from.Z, from.Y, to.X, to.Z, to.Y}
	}
	return cmp.Or(slices.Compare(rank(&a), rank(&b)), cmp.Compare(a.kind, b.kind))
}

// proposedNear returns the jumps that are proposed by the blocks within a distance of one.
func (k *linker) proposedNear(b block, distance float64) (jumps []jump) {
	for at := range k.file.blocks.overlapping(k.level, k.file.blocks.bounds(b).Grown(distance, 0)) {
		proposed, known := k.proposed[at]
		if !known {
			proposed = k.propose(at)
			k.proposed[at] = proposed
		}
		jumps = append(jumps, proposed...)
	}
	return jumps
}

// propose returns the jumps from a block's boundary that the changes make possible or useful, and
// that none of the file's links repeats.
func (k *linker) propose(b block) (proposed []jump) {
	l := k.level
	var found []candidate
	if round := k.file.blocks.bounds(b).Grown(k.finder.reach, 0); k.anyPatchIn(round) {
		found = k.candidates(k.finder, b, wholeSegment*l.Metre())
	} else if k.anySolidIn(round) {
		// Solids make no ledges, so the jumps are those of the base.
		found = k.file.spares(b, func() []candidate { return k.candidates(k.onBase, b, 0) })
	}
	for _, c := range found {
		if c.spare && !k.changedNear(&c.jump) {
			continue
		}
		j, ok := k.admit(c.jump)
		if !ok || k.repeatsFile(l, j) {
			continue
		}
		limit := j.shortWalk(l)
		if c.hadShortWalk {
			limit *= detour
		}
		if !canWalk(l, j.from, j.to, limit, j.keys) {
			proposed = append(proposed, j)
		}
	}
	return proposed
}

// wholeSegment is the longest segment, in metres, that is sampled whole near a patch. So a broken
// bridge's leaps are where an import would put them, even on the border of a block.
const wholeSegment = 12.5

// detour is how much longer than a short walk one must become before the jump that it replaced is
// placed. Walks are estimated cell by cell, so without it a cut cell could make a link by itself.
const detour = 1.15

func (k *linker) anyPatchIn(b graph.Box) bool { return len(k.level.AppendPatchesIn(nil, b)) > 0 }

func (k *linker) anySolidIn(b graph.Box) bool {
	k.solids = k.level.AppendSolidsIn(k.solids[:0], b)
	return slices.ContainsFunc(k.solids, func(s graph.Solid) bool { return s.Blocks&graph.BlocksWalk != 0 })
}

// changedNear reports whether a change is near enough to a jump to stop a short walk between its ends,
// or a link that it repeats. It looks no further from the jump's start than the reach.
func (k *linker) changedNear(j *jump) bool {
	side := max(j.shortWalk(k.level)/2, float64(2*k.apart)+k.finder.o.AgentRadius)
	b := geom.BoxOf(j.from.Pos, j.to.Pos).Grown(side, side)
	start, _ := j.ends()
	limit := geom.BoxOf(start.Pos).Grown(k.finder.reach-k.level.Metre(), 0)
	b.Min.X, b.Min.Z = max(b.Min.X, limit.Min.X), max(b.Min.Z, limit.Min.Z)
	b.Max.X, b.Max.Z = min(b.Max.X, limit.Max.X), min(b.Max.Z, limit.Max.Z)
	return k.anySolidIn(b) || k.anyPatchIn(b)
}

// A candidate is a jump that the level file does not have, for a reason that a change can take away.
type candidate struct {
	jump
	// A spare is a jump on the base too, where it was pruned, perhaps for a short walk.
	spare, hadShortWalk bool
}

// candidates samples the boundary of a block, on the base or on the changed level. It leaves out a
// jump that would be just as possible and useful on the base. The import did without that one because
// its samples fell elsewhere, which no change is a reason to undo.
func (k *linker) candidates(s *jumpFinder, b block, whole float64) (found []candidate) {
	l := s.level
	for sample, outward := range k.file.blocks.samples(l, s.o, b, whole) {
		for _, j := range s.appendJumps(nil, sample, outward) {
			c := candidate{jump: j}
			if old, ok := k.jumpOnBase(s, j); ok {
				c.spare, c.hadShortWalk = true, canWalk(k.base, old.from, old.to, old.shortWalk(l), 0)
				if !c.hadShortWalk && !k.repeatsFile(k.base, old) {
					continue
				}
			}
			c.from.Pos, c.to.Pos = steady(l, j.from.Pos), steady(l, j.to.Pos)
			found = append(found, c)
		}
	}
	return found
}

func (k *linker) jumpOnBase(foundBy *jumpFinder, j jump) (jump, bool) {
	if foundBy == k.onBase {
		return j, true
	}
	return k.onBase.findAgain(j)
}

// steady rounds a point to about a tenth of a millimetre. A solid that cuts the cell of a link's end
// changes how the end is worked out, and must not change its last digits.
func steady(l *graph.Level, p graph.Vec) graph.Vec {
	round := func(v float64) float64 { return math.Round(v/l.Metre()*1e4) / (1e4 / l.Metre()) }
	return graph.Vec{X: round(p.X), Y: round(p.Y), Z: round(p.Z)}
}

// repeatsFile reports whether a jump repeats links of the file, on the base or on the changed level.
func (k *linker) repeatsFile(l *graph.Level, j jump) bool {
	placed := newLinkGrid(l, &k.file.options)
	for _, end := range [...]graph.Vec{j.from.Pos, j.to.Pos} {
		for b := range k.file.blocks.overlapping(l, geom.BoxOf(end).Grown(k.apart, 0)) {
			for _, arc := range k.file.arcs[b] {
				if arc.From.Pos.Dist(end) >= k.apart {
					continue
				}
				if l == k.base {
					placed.add(jump{from: arc.From, to: arc.To})
				} else if link := k.held(arc.Link); link.holds {
					placed.add(link.jump)
				}
			}
		}
	}
	return placed.covers(j)
}
