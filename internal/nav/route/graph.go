package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A portalGraph is what searches run on. Its vertices are a few points on each portal of a mesh, and
// the ends of links. Straight arcs join the vertices of each face. Like its mesh, it is immutable and
// persistent, and no result may depend on the IDs of its vertices.
type portalGraph struct {
	*mesh
	vertexGap float64 // the distance between the vertices on a portal

	// A vertex is in three arrays, so that the hot loops each read only what they need.
	vertices   paged.Array[vertex]
	searched   paged.Array[searchVertex]
	portals    paged.Array[vertexPortal]
	vertexIDs  idPool
	ofFace     paged.Array[[]int32] // each face's vertices, in order of place
	exits      paged.Array[int32]   // by face: one more than its way out of a dead end
	shortLinks []shortLink          // the cheapest for its length first

	// A probe is a node at which arcs read the field. The graph of the level as it was loaded lists its
	// own, so that they can be read without the nodes between them: first the others, and then those that
	// only dead ends read, each padded with NoNode. Past the list, probe len(probes)+n is node n.
	probes []graph.NodeID

	// tree has an element for each face. Past maxWork, it is too dense to be a hierarchy.
	tree    *cch.Tree
	maxWork float64
}

type vertex struct {
	pos graph.Vec
	// arcs has those across the first face up to split, and then those across the second.
	// The end of a link has only one face, and its links come second.
	arcs  arcs
	faces [2]int32
	split int32
	probe int32
}

// A searchVertex is what A* needs of a vertex, away from the ends of its path.
type searchVertex struct {
	// first has the first arcs that lead into no dead end, and its spare capacity has the second.
	first arcs
	pos   point
	probe int32
}

// sides says which of a vertex's arcs are meant.
type sides uint8

const (
	bothSides sides = iota
	firstSide
	secondSide
)

func (v *searchVertex) all() arcs { return v.first[:cap(v.first)] }

func (v *searchVertex) on(which sides) arcs {
	from, to := 0, cap(v.first)
	if which == firstSide {
		to = len(v.first)
	}
	if which == secondSide {
		from = len(v.first)
	}
	return v.first[from:to]
}

// A point is measured from the grid's origin.
type point struct{ x, y, z float32 }

func (g *grid) point(p graph.Vec) point {
	return point{float32(p.X - g.origin.X), float32(p.Y), float32(p.Z - g.origin.Z)}
}

func (p point) dist(q point) float32 {
	x, y, z := p.x-q.x, p.y-q.y, p.z-q.z
	return sqrt32(float32(x*x) + float32(y*y) + float32(z*z))
}

func sqrt32(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// A vertexPortal is the portal that a vertex is on, as a side of each of its faces.
type vertexPortal struct {
	sides     [2]*side
	firstFace int32
	inDeadEnd bool
}

// leaving returns the side by which a face is left.
func (p *vertexPortal) leaving(f int32) *side {
	second := 0
	if f != p.firstFace {
		second = 1
	}
	return p.sides[second]
}

func (g *portalGraph) vertex(v int32) *vertex { return g.vertices.At(uint32(v)) }

func (g *portalGraph) verticesOf(f int32) []int32 { return *g.ofFace.At(uint32(f)) }

// arcsIn returns the vertex's arcs across one of its faces or, for none, its links.
func (v *vertex) arcsIn(f int32) arcs {
	if f == v.faces[0] {
		return v.arcs[:v.split]
	}
	return v.arcs[v.split:]
}

// arcs are packed one after another, so that a search reads them in one stream. Each is the vertex that
// it leads to, the bits of the step between its probes, a word of flags, and then its inner probes. A link has
// its cost for a step, and its layers and the area at its other end for probes. Its methods read the first.
type arcs []int32

const (
	arcHead     = 3
	areaShift   = 8 // below it is the number of probes
	kindShift   = 16
	incomingBit = 1 << 24 // a link is also listed at the vertex where it lands
	deadEndBit  = 1 << 25
	passageBit  = 1 << 26 // it is the one way through its face
	secondShift = 27      // the bit that says that it is among the vertex's second arcs
	onwardShift = 28      // the sides of the vertex that it leads to which go on from it
)

func (a arcs) with(to int32, step float64, flags int32) arcs {
	return append(a, to, int32(math.Float32bits(float32(min(step, maxArcCost)))), flags)
}

func (a arcs) to() int32               { return a[0] }
func (a arcs) step() float32           { return math.Float32frombits(uint32(a[1])) }
func (a arcs) area() graph.AreaID      { return graph.AreaID(a[2] >> areaShift) }
func (a arcs) kind() graph.LinkKinds   { return graph.LinkKinds(a[2] >> kindShift) } // empty for a walk
func (a arcs) incoming() bool          { return a[2]&incomingBit != 0 }
func (a arcs) intoDeadEnd() bool       { return a[2]&deadEndBit != 0 }
func (a arcs) inPassage() bool         { return a[2]&passageBit != 0 }
func (a arcs) second() int32           { return a[2] >> secondShift & 1 }
func (a arcs) onward() sides           { return sides(a[2] >> onwardShift) }
func (a arcs) probes() int             { return int(uint8(a[2])) }
func (a arcs) inner() []int32          { return a[arcHead : arcHead+a.probes()] }
func (a arcs) layers() graph.Layers    { return graph.Layers(a[arcHead]) }
func (a arcs) otherArea() graph.AreaID { return graph.AreaID(a[arcHead+1]) }
func (a arcs) rest() arcs              { return a[arcHead+a.probes():] }

// node returns the node that a probe reads.
func (g *portalGraph) node(probe int32) graph.NodeID {
	if int(probe) < len(g.probes) {
		return g.probes[probe]
	}
	return graph.NodeID(int(probe) - len(g.probes))
}

// A shortLink is one that costs less than shortLinkRate for each unit of its length, and so may beat
// any walk. Generated links do not.
type shortLink struct {
	rate float64
	*link
}

const shortLinkRate = 1.9

const (
	// A portal has at most so many vertices. A wide one that a wall meets has more, at twice the gap, since it chooses
	// between ways round.
	maxOpenVertices   = 4
	maxWalledVertices = 8
	// A graph has about arcBudget arcs at most, less arcsForFace for each face, since a level with more has longer
	// paths. One that is too large for that has the fewest vertices.
	arcBudget   = 350_000
	arcsForFace = 14
)

// vertices returns the number of vertices on a portal, at about some gap.
func (s *side) vertices(gap float64) int {
	gaps := s.a.Dist(s.b) / gap
	count := geom.Clamp(math.Ceil(gaps), 1, maxOpenVertices)
	if s.wallAtA || s.wallAtB {
		count = geom.Clamp(math.Ceil(gaps/2), count, maxWalledVertices)
	}
	return int(count)
}

// vertexAt returns the place of one of so many vertices. They lean towards walls, whose corners short paths touch.
func (s *side) vertexAt(k, count int) geom.Vec2 {
	margin := func(wall bool) float64 {
		if wall && count > 2 {
			return 0.35
		}
		return 0.5
	}
	return s.a.Lerp(s.b, (float64(k)+margin(s.wallAtA))/(float64(count-1)+margin(s.wallAtA)+margin(s.wallAtB)))
}

// finestVertexGap returns the least distance between a portal's vertices that keeps the graph
// within arcBudget. More vertices choose better between ways round, and a small level can afford them.
func (m *mesh) finestVertexGap() float64 {
	spacing := m.level.Spacing()
	gap := min(spacing/2, m.level.Metre())
	for ; gap < 4*spacing; gap *= 1.25 {
		arcs := arcsForFace * int(m.faceIDs.next)
		for f := int32(0); f < m.faceIDs.next && arcs <= arcBudget; f++ {
			all := 0
			for _, s := range m.outline(f) {
				if s.across != none {
					count := s.vertices(gap)
					arcs, all = arcs+2*all*count, all+count
				}
			}
		}
		if arcs <= arcBudget {
			break
		}
	}
	return gap
}

// isLarge reports whether the level is too large to afford several vertices on a portal of a few spacings.
func (g *portalGraph) isLarge() bool {
	return g.vertexGap > max(3*g.level.Spacing(), 8*g.level.Metre())
}
