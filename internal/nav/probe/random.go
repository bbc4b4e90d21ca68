package probe

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Random points are found by rejection: throws are even over more ground than is wanted, and a point
// is the first of its throws that is kept. First they are aimed by a graph.Scatter, which costs
// little to set up. A point that keeps missing is then aimed at a list of just the cells in question.
// Either way what is kept is even, so the mixture is too. Each point has its own stream of numbers.
const (
	levelThrows  = 1024 // by the Scatter, over a whole level
	nearThrows   = 48   // by the Scatter, round a spot
	nearRounds   = 3    // walks to judge those
	listedThrows = 4096 // at the listed cells. After that there is taken to be no room.
)

// A stream is the random numbers of one point, by SplitMix.
type stream uint64

func streamOf(seed uint64, index int) stream { return stream(geom.Mix(geom.Mix(seed) + uint64(index))) }

func (s *stream) next() float64 {
	*s += 0x9e3779b97f4a7c15
	return float64(float64(geom.Mix(uint64(*s))>>11) / (1 << 53))
}

// A Picker finds random spots, even by area in plan. Point i of a seed is the same however many are
// asked for. A Picker reuses its memory, so keep one per goroutine.
type Picker struct {
	scatter graph.Scatter
	listed  cellList
	cover   influence.Cover

	pending   []pick
	targets   []graph.Spot
	distances []float64
}

// A pick is a point that has yet to be found.
type pick struct {
	index  int
	stream stream
}

// Release drops what would keep a level's patches alive.
func (k *Picker) Release() { k.scatter.Reset() }

// Anywhere fills dst with a seed's points from first on, over all the ground where the body fits.
// The table must be for the Probe's excluded areas. It reports whether there is such ground.
func (k *Picker) Anywhere(dst []graph.Spot, p *Probe, table *graph.AreaTable, seed uint64, first int) bool {
	k.scatter.Everywhere(p.Level, table)
	k.listed.reset()
	for i := range dst {
		s, found := streamOf(seed, first+i), false
		for throw := 0; throw < levelThrows+listedThrows && !found; throw++ {
			if throw < levelThrows {
				dst[i], found = k.scatter.Throw(p.Level, s.next(), s.next(), s.next())
			} else if k.listAll(p) {
				dst[i], found = k.listed.throw(p.Level, &s), true
			}
			found = found && p.Fits(dst[i])
		}
		if !found {
			return false
		}
	}
	return true
}

// listAll lists every allowed cell, once. Only a level that is nearly all closed comes to this.
func (k *Picker) listAll(p *Probe) bool {
	if !k.listed.whole {
		k.listed.whole = true
		everything := graph.Box{}.Grown(math.Inf(1), math.Inf(1))
		for _, c := range p.Level.AppendCellsWith(nil, p.Level.Bounds(), p.Filter.Keys) {
			if p.Level.Allows(c, p.Filter) {
				k.listed.add(p.Level, c, everything)
			}
		}
	}
	return len(k.listed.cells) > 0
}

// A Walk says what is within a walking distance of a spot.
type Walk struct {
	From   graph.Spot
	Limit  float64
	Filter influence.Filter
	Walker func() *influence.Walker // on the Probe's level; called only if a straight line does not settle it
}

// Around is Anywhere for the ground that a walk reaches. The Probe must have no radius, and must
// allow the walk's start. If that ground has no area, every point is the start.
func (k *Picker) Around(dst []graph.Spot, p *Probe, table *graph.AreaTable, walk *Walk, seed uint64, first int) {
	k.pending = k.pending[:0]
	for i := range dst {
		k.pending = append(k.pending, pick{i, streamOf(seed, first+i)})
	}
	l, from := p.Level, walk.From
	if walk.Filter.Links == 0 || !l.AnyLinkNear(from.Pos, walk.Limit) { // a link may lead any distance
		k.scatter.Around(l, table, from.Pos, walk.Limit)
		for range nearRounds {
			k.round(dst, p, walk, func(s *stream) (graph.Spot, bool) {
				for range nearThrows / nearRounds {
					if spot, hit := k.scatter.Throw(l, s.next(), s.next(), s.next()); hit && spot.Pos.Dist(from.Pos) <= walk.Limit && p.Fits(spot) {
						return spot, true
					}
				}
				return graph.Spot{}, false
			})
		}
	}
	if len(k.pending) == 0 {
		return
	}
	walk.Walker().Cover(&k.cover, from, walk.Limit, walk.Filter)
	k.listed.reset()
	for _, c := range k.cover.Cells {
		k.listed.add(l, c.Cell, c.Box)
	}
	for throw := 0; throw < listedThrows && len(k.pending) > 0 && len(k.listed.cells) > 0; throw++ {
		k.round(dst, p, walk, func(s *stream) (graph.Spot, bool) { return k.listed.throw(l, s), true })
	}
	for _, left := range k.pending {
		dst[left.index] = from
	}
}

// round gives each pending point one candidate, and settles those that the walk reaches.
func (k *Picker) round(dst []graph.Spot, p *Probe, walk *Walk, throw func(*stream) (graph.Spot, bool)) {
	const settled = -1
	var cast graph.Raycast
	k.targets = k.targets[:0]
	for i := range k.pending {
		point := &k.pending[i]
		spot, hit := throw(&point.stream)
		if dst[point.index] = spot; !hit {
			dst[point.index].Cell = graph.NoCell
			continue
		}
		if spot.Pos.Dist(walk.From.Pos) <= walk.Limit {
			if end, clear := p.cast(&cast, walk.From, spot.Pos.XZ()); clear && end.Cell == spot.Cell {
				point.index = settled
				continue
			}
		}
		k.targets = append(k.targets, spot)
	}
	if len(k.targets) > 0 {
		k.distances = walk.Walker().AppendDistances(k.distances[:0], walk.From, k.targets, walk.Limit, walk.Filter)
	}
	measured := 0
	k.pending = slices.DeleteFunc(k.pending, func(point pick) bool {
		if point.index == settled || dst[point.index].Cell == graph.NoCell {
			return point.index == settled
		}
		measured++
		return k.distances[measured-1] <= walk.Limit
	})
}

// A cellList is some cells, or parts of them, to throw at.
type cellList struct {
	whole    bool // it has all of a level's
	cells    []listedCell
	upTo     []float64 // upTo[i] is the area of cells[:i+1]
	outlines []graph.Edge
	corners  []graph.Vec
}

type listedCell struct {
	cell       graph.CellID
	first, end int // in outlines
}

func (c *cellList) reset() {
	c.whole, c.cells, c.upTo, c.outlines = false, c.cells[:0], c.upTo[:0], c.outlines[:0]
}

// add lists the part of a cell that is in a box in plan.
func (c *cellList) add(l *graph.Level, cell graph.CellID, box graph.Box) {
	c.corners = c.corners[:0]
	for _, e := range l.Edges(cell) {
		c.corners = append(c.corners, e.A)
	}
	part, bounds := c.corners, geom.BoxOf(c.corners...)
	for _, axis := range [...]geom.PlanAxis{geom.AlongX, geom.AlongZ} {
		if low := axis.Of(box.Min); part != nil && low > axis.Of(bounds.Min) {
			_, part = geom.SplitAt(part, axis, low, 0)
		}
		if high := axis.Of(box.Max); part != nil && high < axis.Of(bounds.Max) {
			part, _ = geom.SplitAt(part, axis, high, 0)
		}
	}
	first := len(c.outlines)
	for _, corner := range part {
		c.outlines = append(c.outlines, graph.Edge{A: corner})
	}
	if area := graph.AreaOf(c.outlines[first:]); area > 0 {
		c.upTo, c.cells = append(c.upTo, c.before(len(c.cells))+area), append(c.cells, listedCell{cell, first, len(c.outlines)})
	}
}

// before returns the area of the first n cells.
func (c *cellList) before(n int) float64 {
	if n == 0 {
		return 0
	}
	return c.upTo[n-1]
}

func (c *cellList) throw(l *graph.Level, s *stream) graph.Spot {
	share := float64(s.next() * c.before(len(c.cells)))
	i, _ := slices.BinarySearch(c.upTo, share)
	listed := c.cells[i]
	p := graph.PointIn(c.outlines[listed.first:listed.end], share-c.before(i), s.next(), s.next())
	return graph.Spot{Pos: p.XZ().At(l.Height(listed.cell, p.X, p.Z)), Cell: listed.cell}
}
