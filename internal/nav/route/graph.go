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

	vertices   paged.Array[vertex]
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
// it leads to, the bits of its length, a word of flags, and then its inner probes. A link has its cost
// for a length, and its layers and the area at its other end for probes. Its methods read the first.
type arcs []int32

const (
	arcHead     = 3
	areaShift   = 8 // below it is the number of probes
	kindShift   = 16
	incomingBit = 1 << 24 // a link is also listed at the vertex where it lands
	deadEndBit  = 1 << 25
)

func (a arcs) with(to int32, length float64, flags int32) arcs {
	return append(a, to, int32(math.Float32bits(float32(min(length, maxArcCost)))), flags)
}

func (a arcs) to() int32               { return a[0] }
func (a arcs) length() float32         { return math.Float32frombits(uint32(a[1])) }
func (a arcs) area() graph.AreaID      { return graph.AreaID(a[2] >> areaShift) }
func (a arcs) kind() graph.LinkKinds   { return graph.LinkKinds(a[2] >> kindShift) } // empty for a walk
func (a arcs) incoming() bool          { return a[2]&incomingBit != 0 }
func (a arcs) intoDeadEnd() bool       { return a[2]&deadEndBit != 0 }
func (a arcs) inner() []int32          { return a[arcHead : arcHead+int(uint8(a[2]))] }
func (a arcs) layers() graph.Layers    { return graph.Layers(a[arcHead]) }
func (a arcs) otherArea() graph.AreaID { return graph.AreaID(a[arcHead+1]) }
func (a arcs) rest() arcs              { return a[arcHead+int(uint8(a[2])):] }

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
	maxPortalVertices = 4
	// arcBudget is about the most arcs that a graph has, unless its level is too large for that.
	arcBudget = 130_000
)

// portalVertices returns the number of vertices on a portal of some width, at about that gap.
func portalVertices(width, gap float64) int {
	if width <= gap {
		return 1
	}
	return int(geom.Clamp(math.Ceil(width/gap), 1, maxPortalVertices))
}

// finestVertexGap returns the least distance between a portal's vertices that keeps the graph
// within arcBudget. More vertices choose better between ways round, and a small level can afford them.
func (m *mesh) finestVertexGap() float64 {
	spacing := m.level.Spacing()
	gap := min(spacing/2, m.level.Metre())
	for ; gap < 4*spacing; gap *= 1.25 {
		arcs := 0
		for f := int32(0); f < m.faceIDs.next && arcs <= arcBudget; f++ {
			all := 0
			for _, s := range m.outline(f) {
				if s.across != none {
					count := portalVertices(s.a.Dist(s.b), gap)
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
