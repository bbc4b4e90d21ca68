package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A portalGraph is what searches run on, for one set of shut gates. Its vertices
// are a few points on each portal of a coarse mesh, and the ends of links. Straight arcs join the
// vertices of each face. Vertices are numbered by their rank in the hierarchy, lowest first.
type portalGraph struct {
	*coarseMesh
	vertices []vertex
	ofFace   csr.Lists[int32] // each face's vertices, ascending
	arcs     csr.Lists[arc]   // by the vertex that they leave
	// owner is, by arc, the face that it crosses or, for a link, the complement of its index in
	// the level's Arcs.
	owner []int32
	// A vertex's arcs into dead ends come last, from its entry in deadEndArcs on.
	deadEndArcs []int32
	deadEndExit []int32 // by face; see findDeadEnds
	// probes are the nodes at which arcs read the field. Arcs and vertices refer to them by their
	// places in this list. It ascends up to deadEndProbes, and again through those that only dead ends read.
	probes        []graph.NodeID
	deadEndProbes int
	inner         []int32 // the probes between the ends of arcs

	hierarchy func() *cch.Hierarchy
}

type vertex struct {
	pos graph.Vec
	// faces are the faces on either side, and portals the sides by which they are left here.
	// The end of a link has one face and no portal.
	faces, portals [2]int32
	probe          int32
}

type arc struct {
	to     int32
	length float32 // of a link, its cost
	inner  int32   // the first of its inner probes
	count  uint8   // of inner probes
	area   graph.AreaID
	// link holds the kind of a link, and is empty for a walk. A link is also listed at the
	// vertex where it lands, as incoming.
	link     graph.LinkKinds
	incoming bool
}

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
func (m *coarseMesh) finestVertexGap() float64 {
	spacing := m.level.Spacing()
	gap := min(spacing/2, m.level.Metre())
	for ; gap < 4*spacing; gap *= 1.25 {
		arcs := 0
		for f := int32(0); int(f) < len(m.faces) && arcs <= arcBudget; f++ {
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

// Much of a navmesh is dead ends: trees of faces that hang off the rest by one portal. No way
// leads through one, so a search enters only those that lead to its start or its goal.

// findDeadEnds returns, for each face in a dead end, the neighbour that leads out of it, and none for
// any other face. It peels off faces with one portal until there are none.
func findDeadEnds(m *coarseMesh) []int32 {
	const kept = 1 << 20 // more portals than peeling can take away
	out, portals := slices.Repeat([]int32{none}, len(m.faces)), make([]int32, len(m.faces))
	for _, a := range m.level.Arcs() {
		for _, f := range [2]int32{m.faceOf[a.From.Cell], m.faceOf[a.To.Cell]} {
			if f != none {
				portals[f] = kept
			}
		}
	}
	for f := range int32(len(m.faces)) {
		for _, s := range m.outline(f) {
			// Along a border between areas, a step aside can pay.
			if s.across != none && m.faces[s.across].area != m.faces[f].area {
				portals[f] = kept
			} else if s.across != none {
				portals[f]++
			}
		}
	}
	for seed := range int32(len(m.faces)) {
		for f := seed; portals[f] == 1; f = out[f] {
			for _, s := range m.outline(f) {
				if s.across != none && out[s.across] == none {
					out[f] = s.across
				}
			}
			portals[f] = 0
			if out[f] == none {
				break
			}
			portals[out[f]]--
		}
	}
	return out
}

// inDeadEnd reports whether a vertex is in a dead end or at its mouth.
func (g *portalGraph) inDeadEnd(v int32) bool {
	f := g.vertices[v].faces
	return g.deadEndExit[f[0]] != none || f[1] != none && g.deadEndExit[f[1]] != none
}
