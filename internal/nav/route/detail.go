package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Source is something of so short a range that the nodes round it misstate it.
type Source struct {
	At    graph.Vec
	Range float64
}

// A Detail gives what a field's nodes cannot show.
type Detail interface {
	// AppendSources appends, shortest first, the sources whose range comes within margin of a segment.
	// Where more than most have like ranges it leaves those out, and returns the least such range, or +Inf.
	AppendSources(dst []Source, a, b graph.Vec, margin float64, most int) (sources []Source, crowd float64)
	// Shortest returns a range that no source is below, unless a link has carried it.
	Shortest() float64
	// At returns the field's exact value, and about how many sources it took to find it.
	At(spot graph.Spot) (value float64, work int)
}

const (
	// haloSpacings is how far past its range the nodes can show a source: it is moved to a node, and
	// interpolated over the cells round that.
	haloSpacings = 2.2
	// A source is fine if its range is below fineSpacings: even exact values at the nodes cannot steer round it.
	fineSpacings = 1.3
	// A path with more than maxNear sources within their halos is in a crowd, and reads the longest of
	// them from the nodes. Those of up to mineMetres it still reads exactly, unless it passes within
	// a metre of more than maxMines.
	maxNear    = 64
	mineMetres = 2
	maxMines   = 128
	// Sources are looked up by blocks of 1<<blockShift squares a side, or by faces. One with more
	// than maxInBlock of like range takes no note of them.
	blockShift = 2
	maxInBlock = 1024
	// surveySpacings is the longest stretch of a path whose sources are asked for at once.
	surveySpacings = 8
)

// A reading says how an estimate reads the field near sources.
type reading uint8

const (
	atNodesOnly reading = iota
	hopefully           // at its lowest, wherever the nodes may overstate a fine source
	roughly             // from exact values on a lattice round each source, which are kept
	closely             // exactly, at a few points across each source
)

// A closeUp is what one query has found out about the sources of its field.
type closeUp struct {
	detail  Detail
	below   float64 // sources of a shorter range are read exactly; 0 until a survey finds some
	refits  bool    // planes are fitted to exact values
	reading reading
	work    int // that is left; see maxWork

	sources  []nearSource
	indexOf  map[Source]int32
	cells    map[graph.CellID]cellSources
	lists    []int32
	blocks   map[block][2]int32 // where each one's sources begin and end in inBlocks
	inBlocks []Source
	atNodes  map[graph.NodeID]float32 // exact values
	faces    map[int32]bool           // whether each has a fine source within its halo
	lattice  map[latticePoint]float32
	touched  []int32 // the sources to steer round that estimates have crossed, in that order

	found  []Source
	ranges []float64
	cuts   []float64
}

// A block is a cube of the level, whose side is 1<<blockShift spacings.
type block struct{ x, y, z int32 }

type nearSource struct {
	Source
	touched bool
}

// cellSources lists the sources that reach into a cell, shortest first.
type cellSources struct {
	first, end int32 // in closeUp.lists
	// inHalo says that the nodes may misstate the field there, and fine that a fine source is the cause.
	inHalo, fine bool
}

func (c *closeUp) begin(d Detail) {
	c.detail, c.below, c.refits, c.reading = d, 0, false, atNodesOnly
	if d == nil {
		return
	}
	if c.indexOf == nil {
		c.indexOf, c.cells, c.blocks = map[Source]int32{}, map[graph.CellID]cellSources{}, map[block][2]int32{}
		c.faces, c.lattice, c.atNodes = map[int32]bool{}, map[latticePoint]float32{}, map[graph.NodeID]float32{}
	}
	c.forgetSources()
	clear(c.cells)
	clear(c.faces)
	clear(c.lattice)
	clear(c.blocks)
	clear(c.atNodes)
	c.lists, c.inBlocks, c.touched = c.lists[:0], c.inBlocks[:0], c.touched[:0]
}

func (c *closeUp) forgetSources() {
	clear(c.indexOf)
	c.sources = c.sources[:0]
}

func (c *closeUp) index(s Source) int32 {
	i, ok := c.indexOf[s]
	if !ok {
		i = int32(len(c.sources))
		c.indexOf[s], c.sources = i, append(c.sources, nearSource{Source: s})
	}
	return i
}

func (c *closeUp) touch(i int32) {
	if !c.sources[i].touched {
		c.sources[i].touched, c.touched = true, append(c.touched, i)
	}
}

func (m *costModel) halo() float64 { return float64(haloSpacings * m.terrain.level.Spacing()) }

// fineBelow returns the range below which sources are steered round on the exact field.
func (m *costModel) fineBelow() float64 {
	return min(m.close.below, fineSpacings*m.terrain.level.Spacing())
}

// survey decides which sources are read exactly for a path, and returns the range below which they are,
// and the shortest range among those near it, or +Inf.
func (m *costModel) survey(points []graph.Vec, links []Crossing) (below, shortest float64) {
	metre := m.terrain.level.Metre()
	below, shortest = m.count(points, links, m.halo(), maxNear, 0)
	if mine := math.Nextafter(mineMetres*metre, math.Inf(1)); below < mine {
		sparse, least := m.count(points, links, metre, maxMines, below)
		below, shortest = max(below, min(sparse, mine)), min(shortest, least, below)
	}
	if shortest >= below {
		shortest = math.Inf(1)
	}
	return below, shortest
}

// count returns the range below which at most so many sources come within a margin of a path's walks,
// and the shortest range among them. It gives up once that limit is known to be no more than floor.
func (m *costModel) count(points []graph.Vec, links []Crossing, margin float64, most int, floor float64) (below, shortest float64) {
	c, stretch := &m.close, surveySpacings*m.terrain.level.Spacing()
	c.forgetSources()
	c.ranges, below = c.ranges[:0], math.Inf(1)
	for i := 1; i < len(points); i++ {
		if len(links) > 0 && links[0].Segment == i-1 {
			links = links[1:]
			continue
		}
		a, b := points[i-1], points[i]
		for k, n := 0.0, math.Ceil(a.DistXZ(b)/stretch); k < n && below > max(floor, c.detail.Shortest()); k++ {
			var crowd float64
			c.found, crowd = c.detail.AppendSources(c.found[:0], a.Lerp(b, k/n), a.Lerp(b, (k+1)/n), margin, most)
			below = min(below, crowd)
			for _, s := range c.found {
				if known := len(c.sources); s.Range < below && int(c.index(s)) == known {
					c.ranges = append(c.ranges, s.Range)
				}
			}
			if len(c.ranges) > most {
				slices.Sort(c.ranges)
				below, c.ranges = min(below, c.ranges[most]), c.ranges[:most]
			}
		}
	}
	c.forgetSources()
	if len(c.ranges) == 0 {
		return below, math.Inf(1)
	}
	return below, slices.Min(c.ranges)
}

// sourcesAround returns the sources that are read exactly and whose halo comes within a distance of a
// point. They are valid until the next call.
func (m *costModel) sourcesAround(p graph.Vec, distance float64) []Source {
	c := &m.close
	c.found, _ = c.detail.AppendSources(c.found[:0], p, p, distance+m.halo(), maxInBlock)
	c.work -= 4*sampleWork + len(c.found)
	return slices.DeleteFunc(c.found, func(s Source) bool { return s.Range >= c.below })
}

// sourcesOfBlock returns the sources whose halo may reach a cell whose middle is p.
func (m *costModel) sourcesOfBlock(p graph.Vec) []Source {
	c, spacing := &m.close, m.terrain.level.Spacing()
	side := float64(spacing * (1 << blockShift))
	key := block{floor(p.X / side), floor(p.Y / side), floor(p.Z / side)}
	span, ok := c.blocks[key]
	if !ok {
		middle := graph.Vec{X: float64(key.x) + 0.5, Y: float64(key.y) + 0.5, Z: float64(key.z) + 0.5}.Scale(side)
		span[0] = int32(len(c.inBlocks))
		c.inBlocks = append(c.inBlocks, m.sourcesAround(middle, (side+spacing)/math.Sqrt2)...)
		span[1] = int32(len(c.inBlocks))
		c.blocks[key] = span
	}
	return c.inBlocks[span[0]:span[1]]
}

// gapTo returns the distance in plan from a box to a point.
func gapTo(b *graph.Box, p graph.Vec) float64 {
	return p.XZ().Dist(geom.Vec2{X: geom.Clamp(p.X, b.Min.X, b.Max.X), Z: geom.Clamp(p.Z, b.Min.Z, b.Max.Z)})
}

func (m *costModel) sourcesIn(cell graph.CellID) cellSources {
	c := &m.close
	in, ok := c.cells[cell]
	if ok {
		return in
	}
	bounds := m.terrain.level.CellBounds(cell)
	in.first = int32(len(c.lists))
	for _, s := range m.sourcesOfBlock(bounds.Min.Lerp(bounds.Max, 0.5)) {
		gap, rise := gapTo(&bounds, s.At), max(bounds.Min.Y-s.At.Y, s.At.Y-bounds.Max.Y)
		if max(gap, rise) > s.Range+m.halo() {
			continue
		}
		in.inHalo, in.fine = true, in.fine || s.Range < m.fineBelow()
		if gap < s.Range && rise < s.Range+float64(2*m.terrain.level.Metre()) {
			c.lists = append(c.lists, c.index(s))
		}
	}
	in.end = int32(len(c.lists))
	c.cells[cell] = in
	return in
}

// nearFineSource reports whether a face is within the halo of a fine source.
func (m *costModel) nearFineSource(f int32) bool {
	c := &m.close
	near, ok := c.faces[f]
	if !ok {
		b := &m.terrain.detail(f).bounds
		near = slices.ContainsFunc(m.sourcesAround(b.Min.Lerp(b.Max, 0.5), b.Min.Dist(b.Max)/2), func(s Source) bool {
			return s.Range < m.fineBelow() && gapTo(b, s.At) <= s.Range+m.halo()
		})
		c.faces[f] = near
	}
	return near
}

// readExactly stores the exact field at the nodes of a cell in dst.
func (m *costModel) readExactly(dst []float32, cell graph.CellID, edges []graph.Edge) {
	for i := range edges {
		value, ok := m.close.atNodes[edges[i].Node]
		if !ok {
			value = float32(m.exactly(cell, m.terrain.level.NodePos(edges[i].Node).XZ()))
			m.close.atNodes[edges[i].Node] = value
		}
		dst[i] = value
	}
}
