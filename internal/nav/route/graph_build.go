package route

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func newPortalGraph(m *coarseMesh, o order) *portalGraph {
	g := &portalGraph{coarseMesh: m, deadEndExit: findDeadEnds(m)}
	b := graphBuilder{portalGraph: g, order: o}
	b.addPortalVertices()
	b.addLinkVertices()
	b.rank()
	g.ofFace = csr.Group(len(m.faces), func(add func(int32, int32)) {
		for v := range g.vertices {
			for _, f := range g.vertices[v].faces {
				if f != none {
					add(f, int32(v))
				}
			}
		}
	})
	b.addArcs()
	b.numberProbes()
	g.hierarchy = sync.OnceValue(func() *cch.Hierarchy { return cch.Contract(len(g.vertices), g.appendNeighbours) })
	return g
}

// appendNeighbours appends the vertices that the hierarchy must join to v. Joining all of a face's
// vertices puts them on one line of ancestors, so a query can start from them together.
func (g *portalGraph) appendNeighbours(dst []int32, v int32) []int32 {
	for _, a := range g.arcs.Of(v) {
		dst = append(dst, a.to)
	}
	for _, f := range g.vertices[v].faces {
		if f != none {
			dst = append(dst, g.ofFace.Of(f)...)
		}
	}
	return dst
}

type graphBuilder struct {
	*portalGraph
	order order
	ranks []rank // by vertex, until they are sorted
	links []linkArc
}

// A rank names the set of regions whose halves a vertex separates: those whose codes agree with
// last in the first depth bits.
type rank struct {
	last    uint64
	depth   int32
	vertex  int32
	deadEnd bool
}

// A linkArc is one of the level's Arcs, with both ends on open ground.
type linkArc struct{ from, to, index int32 }

func (b *graphBuilder) rankBetween(f, g, v int32) rank {
	code := b.order[b.faces[f].region]
	depth := bits.LeadingZeros64(code ^ b.order[b.faces[g].region])
	return rank{code | math.MaxUint64>>depth, int32(depth), v, b.inDeadEnd(v)}
}

func (b *graphBuilder) addVertex(at graph.Spot, faces, portals [2]int32) int32 {
	v := int32(len(b.vertices))
	b.vertices = append(b.vertices, vertex{at.Pos, faces, portals, int32(b.level.NearestNode(at))})
	// A portal's second face is its higher one, and the end of a link has none.
	b.ranks = append(b.ranks, b.rankBetween(faces[0], max(faces[0], faces[1]), v))
	return v
}

func (b *graphBuilder) addPortalVertices() {
	b.vertices = make([]vertex, 0, 2*len(b.faces))
	b.ranks = make([]rank, 0, 2*len(b.faces))
	for f := range int32(len(b.faces)) {
		for i := b.faces[f].first; i < b.faces[f].end; i++ {
			s := &b.sides[i]
			if s.across < f {
				continue
			}
			count := portalVertices(s.a.Dist(s.b), b.vertexGap)
			for k := range count {
				p := s.a.Lerp(s.b, (float64(k)+0.5)/float64(count))
				if back := b.portal(s.across, f, p); back != none {
					b.addVertex(b.spot(f, p), [2]int32{f, s.across}, [2]int32{i, back})
				}
			}
		}
	}
}

func (b *graphBuilder) addLinkVertices() {
	known := map[graph.Spot]int32{}
	end := func(at graph.Spot) int32 {
		v, ok := known[at]
		if !ok {
			v = b.addVertex(at, [2]int32{b.faceOf[at.Cell], none}, [2]int32{none, none})
			known[at] = v
		}
		return v
	}
	for i, a := range b.level.Arcs() {
		f, g := b.faceOf[a.From.Cell], b.faceOf[a.To.Cell]
		if f == none || g == none || a.From == a.To || b.shut.BlocksLink(a.From.Pos, a.To.Pos) {
			continue
		}
		l := linkArc{end(a.From), end(a.To), int32(i)}
		b.links = append(b.links, l)
		// One end is enough to separate the link's two regions.
		v := min(l.from, l.to)
		if r := b.rankBetween(f, g, v); r.depth < b.ranks[v].depth {
			b.ranks[v] = r
		}
	}
}

// rank renumbers the vertices so that each separator follows the two halves that it separates.
// Those in dead ends come first of all, which keeps the ones that searches visit together in memory.
func (b *graphBuilder) rank() {
	slices.SortFunc(b.ranks, func(x, y rank) int {
		if x.deadEnd != y.deadEnd {
			if x.deadEnd {
				return -1
			}
			return 1
		}
		if x.last != y.last {
			return cmp.Compare(x.last, y.last)
		}
		if x.depth != y.depth {
			return int(y.depth - x.depth)
		}
		return int(x.vertex - y.vertex)
	})
	number := make([]int32, len(b.ranks))
	sorted := make([]vertex, len(b.ranks))
	for v, r := range b.ranks {
		number[r.vertex], sorted[v] = int32(v), b.vertices[r.vertex]
	}
	b.vertices = sorted
	for i, l := range b.links {
		b.links[i].from, b.links[i].to = number[l.from], number[l.to]
	}
}

func (b *graphBuilder) addArcs() {
	links := csr.Group(len(b.vertices), func(add func(int32, linkArc)) {
		for _, l := range b.links {
			add(l.from, l)
			add(l.to, l)
		}
	})
	most := len(links.Items)
	for f := range int32(len(b.faces)) {
		k := len(b.ofFace.Of(f))
		most += k * (k - 1)
	}
	b.arcs = csr.Make[arc](len(b.vertices), most)
	b.owner = make([]int32, 0, most)
	b.deadEndArcs = make([]int32, len(b.vertices))
	deadEnd := make([]bool, len(b.vertices))
	for v := range deadEnd {
		deadEnd[v] = b.inDeadEnd(int32(v))
	}
	addWalks := func(v int32, intoDeadEnds bool) {
		for _, f := range b.vertices[v].faces {
			if f == none {
				continue
			}
			for _, w := range b.ofFace.Of(f) {
				if deadEnd[w] == intoDeadEnds && b.worthWalking(v, w) {
					b.arcs.Items, b.owner = append(b.arcs.Items, b.walk(v, w, f)), append(b.owner, f)
				}
			}
		}
	}
	for v := range int32(len(b.vertices)) {
		addWalks(v, false)
		for _, l := range links.Of(v) {
			link := b.level.Arcs()[l.index]
			a := arc{to: l.to, length: float32(min(link.Cost, maxArcCost)), link: 1 << link.Kind}
			if l.to == v {
				a.to, a.incoming = l.from, true
			}
			b.arcs.Items, b.owner = append(b.arcs.Items, a), append(b.owner, ^l.index)
		}
		b.deadEndArcs[v] = int32(len(b.arcs.Items))
		addWalks(v, true)
		b.arcs.EndList()
	}
}

// worthWalking reports whether two vertices of a face get an arc. Walking along a portal can
// only pay if the ground on one side is cheaper.
func (b *graphBuilder) worthWalking(v, w int32) bool {
	from, to := &b.vertices[v], &b.vertices[w]
	alongPortal := from.portals[0] != none && from.portals == to.portals
	return v != w && (!alongPortal || b.faces[from.faces[0]].area != b.faces[from.faces[1]].area)
}

// walk returns the arc from v to w across face f, with a probe every spacing or two.
func (b *graphBuilder) walk(v, w, f int32) arc {
	if w < v {
		for i := b.arcs.Start[w]; i < b.arcs.Start[w+1]; i++ {
			if back := b.arcs.Items[i]; back.to == v && b.owner[i] == f {
				back.to = w
				return back
			}
		}
	}
	from, to := b.vertices[v].pos, b.vertices[w].pos
	gap := geom.Clamp(b.vertexGap/3, b.level.Spacing(), 1.5*b.level.Spacing())
	steps := min(max(int(from.DistXZ(to)/gap+0.5), 1), math.MaxUint8)
	a := arc{to: w, length: float32(from.Dist(to)), inner: int32(len(b.inner)), count: uint8(steps - 1), area: b.faces[f].area}
	for i := 1; i < steps; i++ {
		p := from.Lerp(to, float64(i)/float64(steps))
		b.inner = append(b.inner, int32(b.level.NearestNode(graph.Spot{Pos: p, Cell: b.cellAt(f, p.XZ())})))
	}
	return a
}

// numberProbes replaces the nodes that vertices and arcs have named so far by places in probes.
func (b *graphBuilder) numberProbes() {
	const inDeadEnd, outside = 1, 2
	kinds := make([]uint8, b.level.NumNodes())
	for v := range int32(len(b.vertices)) {
		kind := uint8(outside)
		if b.inDeadEnd(v) {
			kind = inDeadEnd
		}
		kinds[b.vertices[v].probe] = max(kinds[b.vertices[v].probe], kind)
		for i := b.arcs.Start[v]; i < b.arcs.Start[v+1]; i++ {
			if i == b.deadEndArcs[v] {
				kind = inDeadEnd
			}
			for _, node := range b.inner[b.arcs.Items[i].inner:][:b.arcs.Items[i].count] {
				kinds[node] = max(kinds[node], kind)
			}
		}
	}
	place := make([]int32, len(kinds))
	for _, wanted := range [...]uint8{outside, inDeadEnd} {
		b.deadEndProbes = len(b.probes)
		for node, kind := range kinds {
			if kind == wanted {
				place[node] = int32(len(b.probes))
				b.probes = append(b.probes, graph.NodeID(node))
			}
		}
	}
	for v := range b.vertices {
		b.vertices[v].probe = place[b.vertices[v].probe]
	}
	for i, node := range b.inner {
		b.inner[i] = place[node]
	}
}
