package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/arena"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// affordableWork is the most [cch.Tree.Work] that a change may cost the hierarchy, unless the level
// itself is so open that it needs more. It is some tens of milliseconds.
const affordableWork = 3e8

// newPortalGraph returns the graph of a mesh of a level as it was loaded, given all its faces.
func newPortalGraph(m *mesh, faces []int32, vertexGap float64) *portalGraph {
	// What is close in the hierarchy will then be close in memory.
	slices.SortFunc(faces, func(f, g int32) int { return m.detail(f).key.Compare(&m.detail(g).key) })
	g := (&portalGraph{vertexGap: vertexGap, maxWork: affordableWork}).follow(m, faces)
	g.listProbes()
	g.vertices, g.searched, g.portals, g.ofFace = inOnePiece(g.vertices), inOnePiece(g.searched), inOnePiece(g.portals), inOnePiece(g.ofFace)
	if !hasManyLongLinks(m.level) {
		g.maxWork = min(g.maxWork+2*g.tree.Work(), cch.MaxWork)
	}
	return g
}

// A graphBuilder makes the next version of a graph.
type graphBuilder struct {
	*portalGraph
	old         *portalGraph
	newVertices draft[vertex]
	newSearched draft[searchVertex]
	newPortals  draft[vertexPortal]
	newOfFace   draft[[]int32]
	// The touched faces get new vertices. The rebuilt ones, which add their neighbours, get new arcs.
	touched, rebuilt idSet
	changes          []cch.Element

	arcs       arena.Arena[int32]
	searchArcs arena.Arena[int32]
	lists      arena.Arena[int32]
	mentions   arena.Arena[cch.Vertex]
	stream     arcs
	listed     []cch.Vertex
}

// follow returns the graph of a mesh that differs from g's in the touched faces.
func (g *portalGraph) follow(m *mesh, touched []int32) *portalGraph {
	b := &graphBuilder{portalGraph: new(*g), old: g}
	b.mesh, b.newVertices, b.newOfFace = m, newDraft(&b.vertices), newDraft(&b.ofFace)
	b.newSearched, b.newPortals = newDraft(&b.searched), newDraft(&b.portals)
	if g.mesh == nil {
		b.arcs.Chunk, b.searchArcs.Chunk, b.lists.Chunk, b.mentions.Chunk = 8*wholeLevelChunk, 8*wholeLevelChunk, wholeLevelChunk, wholeLevelChunk
	}
	b.touched.addAll(touched)
	b.listRebuilt()
	b.removeVertices()
	changed := b.rebuilt.list
	b.findDeadEnds()
	// Few paths read the vertices in dead ends, so those come after the others.
	for _, f := range changed {
		b.addPortalVertices(f, false)
		b.addLinkVertices(f)
	}
	for _, f := range changed {
		b.addPortalVertices(f, true)
	}
	for _, f := range changed {
		list := b.newOfFace.write(f)
		slices.SortFunc(*list, func(v, w int32) int { return b.compareVertices(f, v, w) })
		*list = b.lists.Clone(*list)
	}
	b.changes = slices.Grow(b.changes, len(changed))
	for _, f := range changed {
		b.changes = append(b.changes, b.element(f))
	}
	b.tree = b.tree.With(b.changes)
	var vertices idSet
	for _, f := range b.rebuilt.list {
		vertices.addAll(b.verticesOf(f))
	}
	for _, v := range vertices.list {
		b.setArcs(v)
	}
	b.listShortLinks()
	return b.portalGraph
}

func (b *graphBuilder) had(f int32) bool {
	return b.old.mesh != nil && f < b.old.faceIDs.next && b.old.exists(f)
}

func (b *graphBuilder) listRebuilt() {
	for _, f := range b.touched.list {
		if b.exists(f) {
			b.rebuilt.add(f)
		}
	}
	for _, f := range b.rebuilt.list {
		b.addNeighbours(&b.rebuilt, f)
		for _, k := range b.detail(f).links {
			b.rebuilt.add(k.ends[0].face)
			b.rebuilt.add(k.ends[1].face)
		}
	}
}

// removeVertices takes away those of the touched faces, and gives each rebuilt face its own list of the rest.
func (b *graphBuilder) removeVertices() {
	var gone idSet
	for _, f := range b.touched.list {
		if *b.newOfFace.write(f) = nil; b.had(f) {
			gone.addAll(b.old.verticesOf(f))
			b.changes = append(b.changes, cch.Removal(b.old.detail(f).key))
		}
	}
	for _, v := range slices.Backward(gone.list) {
		*b.newVertices.write(v), *b.newSearched.write(v), *b.newPortals.write(v) = vertex{}, searchVertex{}, vertexPortal{}
		b.vertexIDs.give(v)
	}
	for _, f := range b.rebuilt.list {
		list := b.newOfFace.write(f)
		*list = slices.DeleteFunc(append(make([]int32, 0, len(*list)+len(b.outline(f))), *list...), gone.has)
	}
}

func (b *graphBuilder) probeAt(s graph.Spot) int32 {
	return int32(len(b.probes)) + int32(b.level.NearestNode(s))
}

func (b *graphBuilder) addVertex(at graph.Spot, faces [2]int32, sides [2]*side) {
	v := b.vertexIDs.take()
	*b.newPortals.write(v) = vertexPortal{sides: sides, firstFace: faces[0]}
	*b.newVertices.write(v) = vertex{pos: at.Pos, faces: faces, probe: b.probeAt(at)}
	for _, f := range faces {
		if f != none {
			list := b.newOfFace.write(f)
			*list = append(*list, v)
		}
	}
}

// precedes reports whether one face's key is below another's. What two faces share belongs to the first.
func (m *mesh) precedes(f, g int32) bool { return m.detail(f).key.Compare(&m.detail(g).key) < 0 }

func (b *graphBuilder) addPortalVertices(f int32, inDeadEnd bool) {
	outline := b.outline(f)
	for i := range outline {
		s := &outline[i]
		faces := [2]int32{f, s.across}
		if s.across == none || b.inDeadEnd(faces) != inDeadEnd || !b.touched.has(f) && !b.touched.has(s.across) || !b.precedes(f, s.across) {
			continue
		}
		count := s.vertices(b.vertexGap)
		for k := range count {
			p := s.vertexAt(k, count)
			if back := b.portal(s.across, f, p); back != none {
				b.addVertex(b.spot(f, p), faces, [2]*side{s, &b.outline(s.across)[back]})
			}
		}
	}
}

func (b *graphBuilder) addLinkVertices(f int32) {
	for _, k := range b.detail(f).links {
		for _, end := range k.ends {
			if end.face == f && b.vertexAt(end) == none {
				b.addVertex(end.Spot, [2]int32{f, none}, [2]*side{})
			}
		}
	}
}

// vertexAt returns the vertex at an end of a link, or none.
func (g *portalGraph) vertexAt(end place) int32 {
	for _, v := range g.verticesOf(end.face) {
		if g.vertex(v).isAt(end) {
			return v
		}
	}
	return none
}

func (v *vertex) isAt(end place) bool { return v.faces == [2]int32{end.face, none} && v.pos == end.Pos }

// compareVertices orders two vertices of a face by place, and then by their other faces.
func (g *portalGraph) compareVertices(f, v, w int32) int {
	p, q := g.vertex(v), g.vertex(w)
	if order := comparePoints(p.pos, q.pos); order != 0 {
		return order
	}
	first, second := p.faces[0]^p.faces[1]^f, q.faces[0]^q.faces[1]^f
	if first == none || second == none {
		return cmp.Compare(first, second)
	}
	return g.detail(first).key.Compare(&g.detail(second).key)
}

// setArcs gives a vertex its arcs across the rebuilt faces, and keeps any others.
func (b *graphBuilder) setArcs(v int32) {
	at := b.newVertices.write(v)
	b.stream = b.stream[:0]
	split := 0
	for _, f := range at.faces {
		switch split = len(b.stream); {
		case f == none:
			b.addLinks(at)
		case b.rebuilt.has(f):
			b.addWalks(v, f)
		default:
			b.stream = append(b.stream, at.arcsIn(f)...)
		}
	}
	for a := b.stream[split:]; len(a) > 0; a = a.rest() {
		a[2] |= 1 << secondShift
	}
	at.arcs, at.split = b.arcs.Clone(b.stream), int32(split)

	dead := b.inDeadEnd(at.faces)
	b.stream, split = b.stream[:0], 0
	for a := at.arcs; len(a) > 0 && !dead; a = a.rest() {
		if !a.intoDeadEnd() {
			if b.stream = append(b.stream, a[:len(a)-len(a.rest())]...); a.second() == 0 {
				split = len(b.stream)
			}
		}
	}
	*b.newSearched.write(v) = searchVertex{b.searchArcs.Clone(b.stream)[:split], b.grid.point(at.pos), at.probe}
	b.newPortals.write(v).inDeadEnd = dead
}

// addWalks adds the arcs from v across a face, with a probe every spacing or two. Each has the same
// probes, in the same order, as the arc that comes back.
func (b *graphBuilder) addWalks(v, f int32) {
	here, area, passed := b.vertex(v), b.face(f).area, false
	gap := geom.Clamp(b.vertexGap/3, b.level.Spacing(), 1.5*b.level.Spacing())
	// Walking along a portal can only pay if the ground on one side is cheaper.
	alongPortal := here.faces[1] == none || b.face(here.faces[0]).area != b.face(here.faces[1]).area
	passage := b.isPassage(f)
	for _, w := range b.verticesOf(f) {
		there := b.vertex(w)
		if passed = passed || w == v; w == v || there.faces == here.faces && !alongPortal {
			continue
		}
		from, to := there.pos, here.pos
		if passed {
			from, to = to, from
		}
		steps := min(max(int32(from.DistXZ(to)/gap+0.5), 1), math.MaxUint8)
		flags := (steps - 1) | int32(area)<<areaShift
		if there.faces[0] == f {
			flags |= int32(secondSide) << onwardShift
		} else {
			flags |= int32(firstSide) << onwardShift
		}
		if b.inDeadEnd(there.faces) {
			flags |= deadEndBit
		} else if passage {
			flags |= passageBit
		}
		b.stream = b.stream.with(w, from.Dist(to)/float64(steps), flags)
		for i := int32(1); i < steps; i++ {
			p := from.Lerp(to, float64(i)/float64(steps))
			b.stream = append(b.stream, b.probeAt(graph.Spot{Pos: p, Cell: b.cellAt(f, p.XZ())}))
		}
	}
}

// isPassage reports whether there is one way through a face: it has no link, and just two vertices outside dead ends.
func (g *portalGraph) isPassage(f int32) bool {
	count := 0
	for _, v := range g.verticesOf(f) {
		if !g.inDeadEnd(g.vertex(v).faces) {
			if count++; count > 2 {
				return false
			}
		}
	}
	return count == 2 && len(g.detail(f).links) == 0
}

func (b *graphBuilder) addLinks(at *vertex) {
	f := at.faces[0]
	for _, k := range b.detail(f).links {
		for i, end := range k.ends {
			if other := k.ends[1-i]; at.isAt(end) && !at.isAt(other) {
				flags := 2 | int32(b.face(f).area)<<areaShift | 1<<k.Kind<<kindShift | int32(i)*incomingBit
				b.stream = append(b.stream.with(b.vertexAt(other), k.cost(), flags), int32(k.Layers), int32(b.face(other.face).area))
			}
		}
	}
}

// element returns a face as the hierarchy knows it. A link belongs to the first of its two faces.
func (b *graphBuilder) element(f int32) cch.Element {
	detail := b.detail(f)
	e := cch.Element{Key: detail.key, ID: f, Own: int32(len(b.verticesOf(f))), Bounds: detail.bounds}
	b.listed = b.listed[:0]
	for _, v := range b.verticesOf(f) {
		b.listed = append(b.listed, b.mention(v))
	}
	for _, k := range detail.links {
		far := k.ends[0]
		if far.face == f {
			far = k.ends[1]
		}
		if b.precedes(far.face, f) {
			continue
		}
		e.HasLinks = true
		if v := b.mention(b.vertexAt(far)); !slices.Contains(b.listed, v) {
			b.listed = append(b.listed, v)
		}
	}
	e.Vertices = b.mentions.Clone(b.listed)
	return e
}

// mention returns a vertex with its depth, which the faces that list it decide.
func (g *portalGraph) mention(v int32) cch.Vertex {
	at := g.vertex(v)
	own := &g.detail(at.faces[0]).key
	if at.faces[1] != none {
		return cch.Vertex{ID: v, Depth: own.Shared(&g.detail(at.faces[1]).key)}
	}
	depth := own.Shared(own)
	for _, k := range g.detail(at.faces[0]).links {
		for i, end := range k.ends {
			if other := k.ends[1-i].face; at.isAt(end) && g.precedes(other, end.face) {
				depth = min(depth, own.Shared(&g.detail(other).key))
			}
		}
	}
	return cch.Vertex{ID: v, Depth: depth}
}

func (b *graphBuilder) listShortLinks() {
	var added []shortLink
	for _, f := range b.touched.list {
		for _, k := range b.detail(f).links {
			if rate := k.cost() / k.ends[0].Pos.Dist(k.ends[1].Pos); k.ends[0].face == f && rate < shortLinkRate {
				added = append(added, shortLink{rate, k})
			}
		}
	}
	stale := func(k shortLink) bool { return b.touched.has(k.ends[0].face) }
	if len(added) > 0 || slices.ContainsFunc(b.shortLinks, stale) {
		b.shortLinks = append(slices.DeleteFunc(slices.Clone(b.shortLinks), stale), added...)
		slices.SortFunc(b.shortLinks, func(x, y shortLink) int { return cmp.Compare(x.rate, y.rate) })
	}
}

// listProbes lists the nodes that a new graph reads, and renumbers its probes in place.
func (g *portalGraph) listProbes() {
	each := func(visit func(probe *int32, dead bool)) {
		for v := range g.vertexIDs.next {
			at, searched := g.vertex(v), g.searched.At(uint32(v))
			dead := g.inDeadEnd(at.faces)
			visit(&at.probe, dead)
			visit(&searched.probe, dead)
			for _, a := range [...]arcs{at.arcs, searched.all()} {
				for ; len(a) > 0 && a.kind() == 0; a = a.rest() {
					for i := range a.inner() {
						visit(&a.inner()[i], dead || a.intoDeadEnd())
					}
				}
			}
		}
	}
	const inDeadEnd, outside = 1, 2
	kinds := make([]uint8, g.level.NumNodes())
	each(func(node *int32, dead bool) {
		if !dead {
			kinds[*node] = outside
		}
		kinds[*node] = max(kinds[*node], inDeadEnd)
	})
	place := make([]int32, len(kinds))
	for _, wanted := range [...]uint8{outside, inDeadEnd} {
		for node, kind := range kinds {
			if kind == wanted {
				place[node] = int32(len(g.probes))
				g.probes = append(g.probes, graph.NodeID(node))
			}
		}
		// Each part is whole runs, for a run's nodes must ascend.
		for len(g.probes)%(1<<runShift) != 0 {
			g.probes = append(g.probes, graph.NoNode)
		}
	}
	each(func(node *int32, _ bool) { *node = place[*node] })
}
