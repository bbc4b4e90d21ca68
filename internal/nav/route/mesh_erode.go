package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/internal/nav/route/erode"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An erosion is what a mesh with a radius has of its own. Its faces are parts of those of the whole
// ground, and keep their cells and tables.
type erosion struct {
	radius float64
	whole  *mesh
	parts  paged.Array[faceParts] // by face of whole
}

// faceParts are what a radius leaves of a face. The labels of their edges are faces of the whole ground.
type faceParts struct {
	outlines []erode.Polygon
	faces    []int32
}

// ground returns the mesh without its radius.
func (m *mesh) ground() *mesh {
	if m.radius > 0 {
		return m.whole
	}
	return m
}

func (m *mesh) partsOf(whole int32) *faceParts { return m.parts.At(uint32(whole)) }

// An erosionBuilder makes the next version of a mesh that has a radius.
type erosionBuilder struct {
	*meshDraft
	newParts draft[faceParts]
	eroder   erode.Eroder
	// Of the whole ground's faces, replaced are those that have new parts, and outlined those whose parts may have new neighbours.
	replaced, outlined idSet

	near    idSet
	polygon erode.Polygon
	walls   []erode.Segment
	edges   []erode.Edge
	merged  []side
}

// erode returns the mesh of a level as it was loaded, less all that is within a radius of a wall, and lists its faces.
func (m *mesh) erode(radius float64) (*mesh, []int32) {
	all := make([]int32, m.faceIDs.next)
	for f := range all {
		all[f] = int32(f)
	}
	return (&mesh{regions: m.regions, erosion: erosion{radius: radius}}).followEroded(m, all)
}

// followEroded is follow, given the whole ground and the faces of it that were touched.
func (m *mesh) followEroded(whole *mesh, touched []int32) (*mesh, []int32) {
	b := &erosionBuilder{meshDraft: newMeshDraft(m, whole.level)}
	b.whole, b.keys, b.newParts = whole, whole.keys, newDraft(&b.parts)
	b.eroder = erode.Eroder{Radius: m.radius, Excess: min(0.05*whole.level.Metre(), 0.09*m.radius), Slack: 2 * m.inset, Seam: m.seam}
	for _, f := range touched {
		b.replace(f, b.erodeFace(f))
	}
	for _, f := range b.around(touched, b.wallReach()) {
		if !b.replaced.has(f) {
			if outlines := b.erodeFace(f); !slices.EqualFunc(outlines, b.partsOf(f).outlines, slices.Equal) {
				b.replace(f, outlines)
			}
		}
	}
	for _, f := range b.outlined.list {
		b.traceParts(f)
	}
	b.markWalls()
	b.refit(slices.Concat(b.replaced.list, b.around(b.replaced.list, b.stepReach(endStep))))
	return b.done()
}

func (b *erosionBuilder) wallReach() float64 { return b.radius + b.eroder.Excess + b.seam }

// around returns the faces of the whole ground from which a flood over some distance could reach one of
// the given faces, unless those are all that there are.
func (b *erosionBuilder) around(faces []int32, distance float64) []int32 {
	if b.first {
		return nil
	}
	type block struct {
		box   graph.Box
		faces []int32
	}
	var blocks []*block
	bySquare := map[square]*block{}
	for _, f := range faces {
		if b.whole.exists(f) {
			low := b.whole.face(f).low
			at := square{low.x / regionSquares, low.z / regionSquares}
			if bySquare[at] == nil {
				bySquare[at] = &block{box: geom.EmptyBox}
				blocks = append(blocks, bySquare[at])
			}
			bySquare[at].box.Merge(&b.whole.detail(f).bounds)
			bySquare[at].faces = append(bySquare[at].faces, f)
		}
	}
	var found idSet
	for _, k := range blocks {
		box := k.box.Grown(distance+b.seam, math.Inf(1))
		b.whole.flood(&b.near, box, distance+b.seam+float64((regionSquares+1)*b.level.Spacing()), k.faces...)
		for _, f := range b.near.list {
			if box.Overlaps(b.whole.detail(f).bounds) {
				found.add(f)
			}
		}
	}
	return found.list
}

// erodeFace returns what is left of a face by the walls that are near it over the ground, and so on its own storey.
func (b *erosionBuilder) erodeFace(f int32) []erode.Polygon {
	whole := b.whole
	if !whole.exists(f) {
		return nil
	}
	b.polygon, b.walls = b.polygon[:0], b.walls[:0]
	for _, s := range whole.outline(f) {
		b.polygon = append(b.polygon, erode.Corner{At: s.a, Label: erode.Label(s.across)})
	}
	whole.flood(&b.near, whole.detail(f).bounds, b.wallReach(), f)
	for _, g := range b.near.list {
		for _, s := range whole.outline(g) {
			if s.across == none {
				b.walls = append(b.walls, erode.Segment{A: s.a, B: s.b})
			}
		}
	}
	return b.eroder.Erode(b.polygon, b.walls)
}

// replace gives a face of the whole ground new parts.
func (b *erosionBuilder) replace(whole int32, outlines []erode.Polygon) {
	b.replaced.add(whole)
	parts := b.newParts.write(whole)
	for _, f := range parts.faces {
		for len(b.detail(f).links) > 0 {
			b.detach(b.detail(f).links[0])
		}
		b.remove(f)
		b.faceIDs.give(f)
	}
	*parts = faceParts{outlines, make([]int32, len(outlines))}
	fc, of := *b.whole.face(whole), b.whole.detail(whole)
	b.outlined.add(whole)
	b.whole.addNeighbours(&b.outlined, whole)
	fc.sides = nil
	for i, outline := range outlines {
		detail := faceDetail{cells: of.cells, bounds: geom.EmptyBox}
		for _, c := range outline {
			detail.bounds.Include(c.At.At(0))
		}
		detail.bounds.Min.Y, detail.bounds.Max.Y = of.bounds.Min.Y, of.bounds.Max.Y
		detail.key = cch.Key{of.key[0], b.grid.zOrder(of.bounds.Centre().XZ()), hashOf(of.key[:]...)<<16 + uint64(i)}
		parts.faces[i] = b.faceIDs.take()
		b.add(parts.faces[i], fc, detail)
	}
}

// traceParts gives the parts of a face their sides.
func (b *erosionBuilder) traceParts(whole int32) {
	own := b.partsOf(whole)
	for i, outline := range own.outlines {
		b.merged = b.merged[:0]
		for k, c := range outline {
			others, label := own, c.Label.Twin()
			if c.Label == erode.Wall {
				others = new(faceParts)
			} else if !c.Label.IsCut() {
				others, label = b.partsOf(int32(c.Label)), erode.Label(whole)
			}
			b.edges = erode.AppendEdges(b.edges[:0], outline, k, others.outlines, label, b.inset/2)
			for _, e := range b.edges {
				s := side{a: e.A, b: e.B, across: none}
				if e.Across >= 0 {
					s.across = others.faces[e.Across]
				}
				b.merged = append(b.merged, s)
			}
		}
		b.setOutline(own.faces[i], b.mergeSides(b.merged))
	}
}

// refit attaches the links of some faces of the whole ground where they now fit.
func (b *erosionBuilder) refit(faces []int32) {
	fitted := map[*link][2]place{}
	var links []*link
	for _, f := range faces {
		for _, k := range b.whole.detail(f).links {
			if _, ok := fitted[k]; !ok {
				fitted[k], links = [2]place{b.enter(k.From, endStep, nil), b.enter(k.To, endStep, nil)}, append(links, k)
			}
		}
	}
	for _, f := range faces {
		if b.first || f >= b.old.whole.faceIDs.next {
			continue
		}
		for _, k := range b.old.whole.detail(f).links {
			if was := b.attached(k, b.old.enter(k.From, endStep, nil).face); was != nil && was.ends != fitted[k] {
				b.detach(was)
			}
		}
	}
	for _, k := range links {
		if ends := fitted[k]; ends[0].face != none && ends[1].face != none && b.attached(k, ends[0].face) == nil {
			b.attach(&link{k.Arc, ends})
		}
	}
}

// attached returns the link that a face has for one of the whole ground's, or nil.
func (m *mesh) attached(k *link, f int32) *link {
	if f != none {
		for _, other := range m.detail(f).links {
			if other.Arc == k.Arc {
				return other
			}
		}
	}
	return nil
}
