package graph

import (
	"errors"
	"fmt"
	"sync"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A PatchKind says what a patch does to a level.
type PatchKind uint8

// The kinds of patch. Their values are stored.
const (
	// NavmeshPatch replaces ground, and the collision geometry stays as it was.
	NavmeshPatch PatchKind = iota
	// GeometryPatch adds collision triangles, and replaces no ground by itself.
	GeometryPatch
	// BakedPatch replaces ground by what was baked of the level's geometry and the geometry patches.
	BakedPatch
)

// patchGeometry is the triangles of a GeometryPatch.
type patchGeometry struct {
	triangles [][3]Vec
	areas     []AreaID
	// tree is built when the patch is first put on a level, which one that is only baked never is.
	tree geom.TriangleTree
	once sync.Once
}

// Kind returns what the patch does.
func (p *Patch) Kind() PatchKind { return p.kind }

// Triangles returns those of a GeometryPatch, and the level's area of each.
func (p *Patch) Triangles() ([][3]Vec, []AreaID) { return p.geometry.triangles, p.geometry.areas }

// AppendTrianglesIn is [Level.AppendTrianglesIn] for the triangles of a patch that is on a level.
func (p *Patch) AppendTrianglesIn(dst []int, b Box) []int {
	return p.geometry.tree.AppendOverlapping(dst, b)
}

func (l *Level) readGeometry(p *Patch, m *Mesh) error {
	if len(m.Polygons) == 0 || len(m.Links) > 0 {
		return errors.New("geometry needs triangles, and takes no links")
	}
	if err := l.adoptAreas(m); err != nil {
		return err
	}
	g := &p.geometry
	g.triangles, g.areas, p.box = make([][3]Vec, len(m.Polygons)), make([]AreaID, len(m.Polygons)), geom.EmptyBox
	for i, face := range m.Polygons {
		if len(face.Corners) != 3 || triangleOutOfRange([3]Vec(face.Corners)) {
			return fmt.Errorf("face %d is not a triangle within 1,000,000,000 of the origin", i+1)
		}
		g.triangles[i], g.areas[i] = [3]Vec(face.Corners), face.Area
		p.box.Merge(new(geom.BoxOf(face.Corners...)))
	}
	return nil
}

func (g *patchGeometry) index() { g.once.Do(func() { g.tree = geom.NewTriangleTree(g.triangles) }) }

func splitGeometry(patches []*Patch) (ground, geometry []*Patch) {
	for _, p := range patches {
		if p.kind == GeometryPatch {
			geometry = append(geometry, p)
		} else {
			ground = append(ground, p)
		}
	}
	return ground, geometry
}

// cast is [geom.TriangleTree.CastAt] over the level's collision geometry and that of its patches.
func (l *Level) cast(a, b Vec, anyHit bool) (share float64, triangle *[3]Vec) {
	share, triangle = l.geometry.CastAt(a, b.Sub(a), anyHit)
	if l.geometryPatches.Empty() || anyHit && triangle != nil {
		return share, triangle
	}
	l.geometryPatches.Along(a, b, func(p *Patch) bool {
		if at, hit := p.geometry.tree.CastAt(a, b.Sub(a), anyHit); hit != nil && at < share {
			share, triangle = at, hit
		}
		return !anyHit || triangle == nil
	})
	return share, triangle
}
