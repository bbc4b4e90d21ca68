package route

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

func newNetwork(fl *floor, o order) *network {
	n := &network{floor: fl, outOfNook: findNooks(fl), islands: map[areaSet]*islands{}}
	b := networkBuilder{network: n, order: o}
	b.addPortalVertices()
	b.addLinkVertices()
	b.rank()
	n.ofFace = groupBy(len(fl.faces), func(add func(int32, int32)) {
		for v := range n.vertices {
			for _, f := range n.vertices[v].faces {
				if f != none {
					add(f, int32(v))
				}
			}
		}
	})
	b.addArcs()
	b.numberProbes()
	n.hierarchy = sync.OnceValue(func() *hierarchy { return contract(n) })
	return n
}

type networkBuilder struct {
	*network
	order order
	ranks []rank // by vertex, until they are sorted
	jumps []jump
}

// A rank names the set of regions whose halves a vertex separates: those whose codes agree with
// last in the first depth bits.
type rank struct {
	last   uint64
	depth  int32
	vertex int32
	nook   bool
}

// A jump is one of the level's Arcs, with both ends on open ground.
type jump struct{ from, to, index int32 }

func (b *networkBuilder) rankBetween(f, g, v int32) rank {
	code := b.order[b.faces[f].region]
	depth := bits.LeadingZeros64(code ^ b.order[b.faces[g].region])
	return rank{code | math.MaxUint64>>depth, int32(depth), v, b.inNook(v)}
}

func (b *networkBuilder) addVertex(at graph.Spot, faces, portals [2]int32) int32 {
	v := int32(len(b.vertices))
	b.vertices = append(b.vertices, vertex{at.Pos, faces, portals, int32(b.level.NearestNode(at))})
	other := faces[1]
	if other == none {
		other = faces[0]
	}
	b.ranks = append(b.ranks, b.rankBetween(faces[0], other, v))
	return v
}

func (b *networkBuilder) addPortalVertices() {
	b.vertices = make([]vertex, 0, 2*len(b.faces))
	b.ranks = make([]rank, 0, 2*len(b.faces))
	for f := range int32(len(b.faces)) {
		for i := b.faces[f].first; i < b.faces[f].end; i++ {
			s := &b.sides[i]
			if s.across < f {
				continue
			}
			count := b.portalVertices(s)
			for k := range count {
				p := s.a.lerp(s.b, (float64(k)+0.5)/float64(count))
				if back := b.portal(s.across, f, p); back != none {
					b.addVertex(b.spot(f, p), [2]int32{f, s.across}, [2]int32{i, back})
				}
			}
		}
	}
}

func (b *networkBuilder) addLinkVertices() {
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
		if f == none || g == none || a.From == a.To || b.shut.BarsJump(a.From.Pos, a.To.Pos) {
			continue
		}
		j := jump{end(a.From), end(a.To), int32(i)}
		b.jumps = append(b.jumps, j)
		// One end is enough to separate the link's two regions.
		v := min(j.from, j.to)
		if r := b.rankBetween(f, g, v); r.depth < b.ranks[v].depth {
			b.ranks[v] = r
		}
	}
}

// rank renumbers the vertices so that each separator follows the two halves that it separates.
// Those in nooks come first of all, which keeps the ones that searches visit together in memory.
func (b *networkBuilder) rank() {
	slices.SortFunc(b.ranks, func(x, y rank) int {
		if x.nook != y.nook {
			if x.nook {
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
	for i, j := range b.jumps {
		b.jumps[i].from, b.jumps[i].to = number[j.from], number[j.to]
	}
}

func (b *networkBuilder) addArcs() {
	jumps := groupBy(len(b.vertices), func(add func(int32, jump)) {
		for _, j := range b.jumps {
			add(j.from, j)
			add(j.to, j)
		}
	})
	most := len(jumps.items)
	for f := range int32(len(b.faces)) {
		k := len(b.ofFace.of(f))
		most += k * (k - 1)
	}
	b.arcs = groups[arc]{start: make([]int32, 1, len(b.vertices)+1), items: make([]arc, 0, most)}
	b.owner = make([]int32, 0, most)
	b.nookArcs = make([]int32, len(b.vertices))
	nook := make([]bool, len(b.vertices))
	for v := range nook {
		nook[v] = b.inNook(int32(v))
	}
	addWalks := func(v int32, intoNooks bool) {
		for _, f := range b.vertices[v].faces {
			if f == none {
				continue
			}
			for _, w := range b.ofFace.of(f) {
				if nook[w] == intoNooks && b.worthWalking(v, w) {
					b.arcs.items, b.owner = append(b.arcs.items, b.walk(v, w, f)), append(b.owner, f)
				}
			}
		}
	}
	for v := range int32(len(b.vertices)) {
		addWalks(v, false)
		for _, j := range jumps.of(v) {
			link := b.level.Arcs()[j.index]
			a := arc{to: j.to, length: float32(min(link.Cost, mostArcCost)), link: 1 << link.Kind}
			if j.to == v {
				a.to, a.incoming = j.from, true
			}
			b.arcs.items, b.owner = append(b.arcs.items, a), append(b.owner, ^j.index)
		}
		b.nookArcs[v] = int32(len(b.arcs.items))
		addWalks(v, true)
		b.arcs.start = append(b.arcs.start, int32(len(b.arcs.items)))
	}
}

// worthWalking reports whether two vertices of a face get an arc. Walking along a portal can
// only pay if the ground on one side is cheaper.
func (b *networkBuilder) worthWalking(v, w int32) bool {
	from, to := &b.vertices[v], &b.vertices[w]
	if from.portals[0] == none || from.portals != to.portals {
		return v != w
	}
	return v != w && b.faces[from.faces[0]].area != b.faces[from.faces[1]].area
}

// walk returns the arc from v to w across face f, with a probe every spacing or two.
func (b *networkBuilder) walk(v, w, f int32) arc {
	if w < v {
		for i := b.arcs.start[w]; i < b.arcs.start[w+1]; i++ {
			if back := b.arcs.items[i]; back.to == v && b.owner[i] == f {
				back.to = w
				return back
			}
		}
	}
	from, to := b.vertices[v].pos, b.vertices[w].pos
	gap := clamp(b.pitch/3, b.level.Spacing(), 1.5*b.level.Spacing())
	steps := min(max(int(from.DistXZ(to)/gap+0.5), 1), math.MaxUint8)
	a := arc{to: w, length: float32(from.Dist(to)), inner: int32(len(b.inner)), count: uint8(steps - 1), area: b.faces[f].area}
	for i := 1; i < steps; i++ {
		p := from.Lerp(to, float64(i)/float64(steps))
		b.inner = append(b.inner, int32(b.level.NearestNode(graph.Spot{Pos: p, Cell: b.cellAt(f, plan(p))})))
	}
	return a
}

// numberProbes replaces the nodes that vertices and arcs have named so far by places in probes.
func (b *networkBuilder) numberProbes() {
	const inNook, outside = 1, 2
	kinds := make([]uint8, b.level.NumNodes())
	for v := range int32(len(b.vertices)) {
		kind := uint8(outside)
		if b.inNook(v) {
			kind = inNook
		}
		kinds[b.vertices[v].probe] = max(kinds[b.vertices[v].probe], kind)
		for i := b.arcs.start[v]; i < b.arcs.start[v+1]; i++ {
			if i == b.nookArcs[v] {
				kind = inNook
			}
			for _, node := range b.inner[b.arcs.items[i].inner:][:b.arcs.items[i].count] {
				kinds[node] = max(kinds[node], kind)
			}
		}
	}
	place := make([]int32, len(kinds))
	for _, wanted := range [...]uint8{outside, inNook} {
		b.nookProbes = len(b.probes)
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
