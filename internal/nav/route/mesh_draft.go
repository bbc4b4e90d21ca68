package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/arena"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A meshDraft makes the next version of a mesh.
type meshDraft struct {
	*mesh
	old        *mesh
	newFaces   draft[face]
	newDetails draft[faceDetail]
	// touched are the faces that were removed or added, or whose outlines or links have changed.
	touched idSet
	linked  idSet // those whose lists of links are no longer the old mesh's
	first   bool  // there is no old ground
	sides   arena.Arena[side]
}

func newMeshDraft(old *mesh, l *graph.Level) *meshDraft {
	d := &meshDraft{mesh: new(*old), old: old, first: old.level == nil}
	d.level, d.newFaces, d.newDetails = l, newDraft(&d.faces), newDraft(&d.details)
	if d.first {
		d.sides.Chunk = wholeLevelChunk
	}
	return d
}

// had reports whether the old mesh had a face with an ID.
func (d *meshDraft) had(f int32) bool { return !d.first && f < d.old.faceIDs.next && d.old.exists(f) }

// remove takes a face away. Its links must have gone.
func (d *meshDraft) remove(f int32) {
	d.ofArea[d.face(f).area]--
	*d.newFaces.write(f), *d.newDetails.write(f) = face{}, faceDetail{}
	d.touched.add(f)
}

// add puts in a face that has no sides yet.
func (d *meshDraft) add(f int32, fc face, detail faceDetail) {
	d.ofArea[fc.area]++
	*d.newFaces.write(f), *d.newDetails.write(f) = fc, detail
	d.touched.add(f)
}

// setOutline gives a face a copy of some sides, unless it has those already.
func (d *meshDraft) setOutline(f int32, sides []side) {
	if !slices.EqualFunc(sides, d.outline(f), func(s, t side) bool { return s.a == t.a && s.b == t.b && s.across == t.across }) {
		d.newFaces.write(f).sides = d.sides.Clone(sides)
		d.touched.add(f)
	}
}

// done returns the mesh and the faces that were touched.
func (d *meshDraft) done() (*mesh, []int32) {
	if d.first {
		d.faces = inOnePiece(d.faces)
	}
	return d.mesh, d.touched.list
}

// markWalls notes where walls meet the portals of the touched faces, and of those that share a corner with them.
func (d *meshDraft) markWalls() {
	var near, all idSet
	for _, f := range d.touched.list {
		if d.first {
			all.add(f)
		} else if d.exists(f) {
			d.flood(&near, d.detail(f).bounds, 2*d.seam, f)
			all.addAll(near.list)
		}
	}
	for _, f := range all.list {
		outline := d.outline(f)
		shared := d.had(f) && &d.old.outline(f)[0] == &outline[0]
		for i := range outline {
			walled := d.wallMeets(f, &outline[i])
			if walled == outline[i].wallAtA {
				continue
			}
			if shared {
				outline, shared = slices.Clone(outline), false
				d.newFaces.write(f).sides = outline
				d.touched.add(f)
			}
			outline[i].wallAtA, outline[(i+len(outline)-1)%len(outline)].wallAtB = walled, walled
		}
	}
}

// wallMeets reports whether a wall meets the corner at which a side of face f starts,
// by going round the corner from face to face.
func (m *mesh) wallMeets(f int32, s *side) bool {
	const maxFaces = 64
	corner, from := s.a, f
	for range maxFaces {
		if s.across == none {
			return true
		}
		if s.across == f {
			return false
		}
		outline, back := m.outline(s.across), m.portal(s.across, from, corner)
		if back == none {
			return true
		}
		from, s = s.across, &outline[(back+1)%len(outline)]
	}
	return true
}
