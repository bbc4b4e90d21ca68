package route

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A link is an arc of the level that is open to a mesh. It is immutable, and listed by the faces at both its ends.
type link struct {
	graph.Arc
	// ends are where it leaves the mesh and comes back: its own ends, unless a radius keeps paths from those.
	ends [2]place
}

// cost includes the steps between the link's own ends and the mesh.
func (k *link) cost() float64 {
	return k.Cost + k.ends[0].Pos.Dist(k.From.Pos) + k.ends[1].Pos.Dist(k.To.Pos)
}

func comparePoints(p, q graph.Vec) int {
	if p.X != q.X {
		return cmp.Compare(p.X, q.X)
	}
	return cmp.Or(cmp.Compare(p.Z, q.Z), cmp.Compare(p.Y, q.Y))
}

func compareLinks(a, b *link) int {
	if order := comparePoints(a.From.Pos, b.From.Pos); order != 0 {
		return order
	}
	return cmp.Or(comparePoints(a.To.Pos, b.To.Pos), cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Layers, b.Layers), cmp.Compare(a.Link, b.Link), cmp.Compare(a.Closed, b.Closed))
}

// ownLinks returns a face's list of links, for writing.
func (d *meshDraft) ownLinks(f int32) *[]*link {
	links := &d.newDetails.write(f).links
	if d.linked.add(f) {
		*links = slices.Clone(*links)
	}
	d.touched.add(f)
	return links
}

func (d *meshDraft) attach(k *link) {
	for i, end := range k.ends {
		if i == 0 || end.face != k.ends[0].face {
			links := d.ownLinks(end.face)
			at, _ := slices.BinarySearchFunc(*links, k, compareLinks)
			*links = slices.Insert(*links, at, k)
		}
	}
}

func (d *meshDraft) detach(k *link) {
	for _, end := range k.ends {
		links := d.ownLinks(end.face)
		*links = slices.DeleteFunc(*links, func(other *link) bool { return other == k })
	}
}

// relink gives the mesh the links that start in some cells, unless it has them. A link that has
// changed started in a cell that did, and went with that cell's face.
func (b *meshBuilder) relink(cells []int32) {
	for _, id := range cells {
		c := graph.CellID(id)
		f := b.faceOf(c)
		if f == none {
			continue
		}
		for _, arcs := range [...][]graph.Arc{b.level.ArcsFrom(c), b.level.KeyedArcsFrom(c)} {
			for _, a := range arcs {
				to := b.faceOf(a.To.Cell)
				if to == none || a.From == a.To || a.Closed != 0 && a.Closed&b.keys == 0 {
					continue
				}
				if !slices.ContainsFunc(b.detail(f).links, func(k *link) bool { return k.Arc == a }) {
					b.attach(&link{a, [2]place{{a.From, f}, {a.To, to}}})
				}
			}
		}
	}
}
